"""Uploads checkpoints and datasets to the Hub."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, get_token
from huggingface_hub.utils import validate_repo_id

from .checkpoint import checkpoint_files, write_folder
from .dialogue import printable


def require_token(token: str | bool | None, repo_id: str) -> None:
    """What can be known of an upload without the network."""
    validate_repo_id(repo_id)
    if not isinstance(token, str) and not get_token():
        raise ValueError("no Hugging Face token: run `hf auth login` or set HF_TOKEN")


def announce_exposure(processor: Any, private: bool | None) -> None:
    """Says what of the training data an upload will show to others."""
    warn = logging.getLogger("sim-dst").warning
    audience = "visible to all who can read the repository" if private else "public"
    if processor.labelled_slots:
        slots = ", ".join(f"{slot} ({len(processor.ontology.informable[slot]):,})" for slot in processor.labelled_slots)
        warn(
            f"The values of these slots came from the training labels, and will become {audience}: {printable(slots)}. "
            "To leave them out, upload with another ontology."
        )
    if processor.config.vocabulary_from_data:
        warn(f"This vocabulary is from release 0.2.0 or earlier, and has training words, which will become {audience}.")


def upload_checkpoint(model: Any, processor: Any, repo_id: str, **options: Any) -> Any:
    checkpoint_files(model, processor)  # whatever is wrong with it stops the upload before a repository is made
    announce_exposure(processor, options.get("private"))
    # A fresh copy, so that nothing else in the user's folder is published.
    with tempfile.TemporaryDirectory() as folder:

        def write(full_name: str, revision: str | None) -> Path:
            write_folder(checkpoint_files(model, processor, full_name, revision), folder)
            return Path(folder)

        return upload_folder(repo_id, write, "model", **options)


def upload_folder(
    repo_id: str,
    write: Callable[[str, str | None], Path],
    repo_type: str,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    **options: Any,
) -> Any:
    """`write` is given the repository's full name and the branch, and returns the folder to upload."""
    require_token(token, repo_id)
    hub = HfApi(token=token)
    repo_id = hub.create_repo(repo_id, repo_type=repo_type, private=private, exist_ok=True).repo_id
    repo: Any = hub.repo_info(repo_id, repo_type=repo_type)
    if private and not repo.private:
        raise ValueError(f"{repo_id} already exists and is public: make it private first, or choose another name")

    def upload(branch: str | None) -> Any:
        folder = write(repo_id, branch)
        return hub.upload_folder(repo_id=repo_id, repo_type=repo_type, folder_path=folder, revision=branch, **options)

    if revision and revision != "main" and not revision.startswith("refs/"):
        # A repository's page, and every reader that names no revision, look at main.
        if all(file.rfilename == ".gitattributes" for file in repo.siblings or ()):
            upload(None)
        hub.create_branch(repo_id, repo_type=repo_type, branch=revision, exist_ok=True)
    return upload(revision)
