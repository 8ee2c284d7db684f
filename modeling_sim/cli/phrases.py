"""`sim-dst phrases`"""

from argparse import Namespace

from ..dialogue import printable
from ..training.corpus import read_ontology
from ..training.phrases import prompt


def run(args: Namespace) -> None:
    print("\n".join(map(printable, prompt(read_ontology(args.ontology)).splitlines())))
