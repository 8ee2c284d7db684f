"""What several commands load from their arguments."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

from ..training.corpus import read_ontology


def options_of(args: Namespace, kind: Any) -> dict[str, Any]:
    """The arguments that are fields of the dataclass `kind`."""
    return {field.name: getattr(args, field.name) for field in fields(kind)}


def load_pipeline(args: Namespace) -> Any:
    import torch

    from ..training.checkpoints import beside, load_model

    try:
        torch.empty(0, device=args.device)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"--device {args.device}: {error}") from None
    ontology = read_ontology(args.ontology) if args.ontology else None
    model = load_model(args.checkpoint, args.revision, args.trust_remote_code)
    return beside(model, "pipeline_sim").SimPipeline(model, backend=args.backend, ontology=ontology, device=args.device)
