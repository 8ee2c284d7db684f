"""What several commands load from their arguments."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

from ..training.checkpoints import load
from ..training.corpus import read_ontology


def options_of(args: Namespace, kind: Any) -> dict[str, Any]:
    """The arguments that are fields of the dataclass `kind`."""
    return {field.name: getattr(args, field.name) for field in fields(kind)}


def load_pipeline(args: Namespace) -> Any:
    """The pipeline or, where the checkpoint allows it, the same tracker without torch."""
    return load(
        args.checkpoint,
        read_ontology(args.ontology) if args.ontology else None,
        revision=args.revision,
        backend=args.backend,
        device=args.device,
        trust_remote_code=args.trust_remote_code,
    )
