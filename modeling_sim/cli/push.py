"""`sim-dst push`"""

from argparse import Namespace
from typing import Any

from ..checkpoint import require_token
from .loading import load_model, note, read_ontology


def run(args: Namespace) -> None:
    require_token(args.token, args.repo)
    model = load_model(args.checkpoint, token=args.token)
    if args.ontology:
        model.processor = model.processor.with_ontology(read_ontology(args.ontology))
    push(model, args.repo, args, args.checkpoint)


def push(model: Any, repo: str, args: Namespace, checkpoint: str) -> None:
    try:
        commit = model.push_to_hub(repo, private=args.private, token=args.token, revision=args.revision)
    except Exception as error:  # the Hub's client raises errors of several unrelated families
        raise OSError(
            f"the upload failed: {error}. The checkpoint is whole; try again with `sim-dst push {checkpoint} {repo}`"
        ) from None
    note(f"Uploaded: {commit.commit_url}")
