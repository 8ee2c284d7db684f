"""`sim-dst push`"""

import shlex
from argparse import Namespace
from typing import Any

from ..uploading import require_token
from .loading import load_model, note, read_ontology


def run(args: Namespace) -> None:
    require_token(args.token, args.repo)
    model = load_model(args.checkpoint, token=args.token)
    if args.ontology:
        model.processor = model.processor.with_ontology(read_ontology(args.ontology))
    push(model, args.repo, args, args.checkpoint, args.ontology)


def push(model: Any, repo: str, args: Namespace, checkpoint: str, ontology: Any = None) -> None:
    try:
        commit = model.push_to_hub(repo, private=args.private, token=args.token, revision=args.revision)
    except Exception as error:  # the Hub's client raises errors of several unrelated families
        # Without any of these, the retry would publish something else, or to other people.
        retry = ["sim-dst", "push", checkpoint, repo, *(["--private"] if args.private else [])]
        for flag, value in {"--revision": args.revision, "--ontology": ontology, "--token": args.token}.items():
            if value:
                retry += [flag, "TOKEN" if flag == "--token" else str(value)]
        raise OSError(
            f"the upload failed: {error}. The checkpoint is whole; try again with `{shlex.join(retry)}`"
        ) from None
    note(f"Uploaded: {commit.commit_url}")
