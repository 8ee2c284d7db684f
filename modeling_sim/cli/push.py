"""`sim-dst push`"""

import shlex
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..training.checkpoints import beside, load_model
from ..training.corpus import read_ontology
from ..training.notes import note
from ..uploading import require_token, upload_folder


def run(args: Namespace) -> None:
    require_token(args.token, args.repo)
    model = load_model(args.checkpoint, trust_remote_code=args.trust_remote_code, token=args.token)
    if args.ontology:
        model.processor = model.processor.with_ontology(read_ontology(args.ontology))
    push(model, args.repo, args, args.checkpoint, args.ontology)


def push(model: Any, repo: str, args: Namespace, checkpoint: str, ontology: Any = None) -> None:
    try:
        commit = _upload(model, repo, private=args.private, token=args.token, revision=args.revision)
    except Exception as error:  # the Hub's client raises errors of several unrelated families
        # Without any of these, the retry would publish something else, or to other people.
        retry = ["sim-dst", "push", checkpoint, repo, *(["--private"] if args.private else [])]
        if getattr(args, "trust_remote_code", False):
            retry.append("--trust-remote-code")
        for flag, value in {"--revision": args.revision, "--ontology": ontology, "--token": args.token}.items():
            if value:
                retry += [flag, "TOKEN" if flag == "--token" else str(value)]
        raise OSError(
            f"the upload failed: {error}. The checkpoint is whole; try again with `{shlex.join(retry)}`"
        ) from None
    note(f"Uploaded: {commit.commit_url}")


def _upload(model: Any, repo: str, **options: Any) -> Any:
    if model.config.scorer != "mention":
        return model.push_to_hub(repo, **options)
    # The checkpoint's own code saves it, but would leave a new repository's main empty.
    note("This checkpoint is from release 0.2.0 or earlier: its vocabulary has training words, which will be uploaded.")
    with tempfile.TemporaryDirectory() as folder:

        def write(full_name: str, _: str | None) -> Path:
            beside(model, "checkpoint").save_checkpoint(model, model.processor, folder, full_name)
            return Path(folder)

        return upload_folder(repo, write, "model", **options)
