"""What several commands load from their arguments."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from convert.json_files import read_json

from ..dialogue import printable
from ..ontology import Ontology


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def note(message: str) -> None:
    """Tells the user, once however many processes there are. Standard output is for results."""
    if is_first_process():
        print(printable(message), file=sys.stderr)


def read_ontology(path: Path) -> Ontology:
    content = read_json(path)
    try:
        return Ontology(content)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def load_model(checkpoint: str, revision: str | None = None, **options: Any) -> Any:
    """A folder, REPO or REPO@REVISION, with this package's code; the checkpoint's own copy is not run."""
    from transformers.utils import logging

    from ..modeling_sim import SimModel

    if not Path(checkpoint).exists() and "@" in checkpoint:
        checkpoint, _, revision = checkpoint.partition("@")
    path = Path(checkpoint)
    if not (path / "config.json").exists() and (path.exists() or len(path.parts) != 2 or path.parent.exists()):
        raise ValueError(f"{checkpoint}: no finished checkpoint there")
    if revision and path.exists():
        raise ValueError(f"{checkpoint} is a folder; --revision goes with a Hub repository")
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # what its loading report would say is raised, in one line
    return SimModel.from_pretrained(checkpoint, revision=revision, **options)


def load_pipeline(args: Namespace) -> Any:
    import torch

    from ..pipeline_sim import SimPipeline

    try:
        torch.empty(0, device=args.device)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"--device {args.device}: {error}") from None
    ontology = read_ontology(args.ontology) if args.ontology else None
    return SimPipeline(
        load_model(args.checkpoint, args.revision), backend=args.backend, ontology=ontology, device=args.device
    )
