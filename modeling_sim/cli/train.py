"""`sim-dst train`"""

from argparse import Namespace

from ..training.checkpoints import load_model
from ..training.notes import is_first_process
from ..training.options import TrainingOptions
from ..training.run import train
from ..uploading import require_token
from .loading import options_of
from .push import push


def run(args: Namespace) -> None:
    if args.push_to_hub:
        require_token(args.token, args.push_to_hub)
    train(**options_of(args, TrainingOptions))
    if args.push_to_hub and is_first_process():
        push(load_model(args.output_dir), args.push_to_hub, args, str(args.output_dir))
