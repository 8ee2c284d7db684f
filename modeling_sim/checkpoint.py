"""Writes and uploads whole checkpoints; the stock methods of transformers leave out the processor and the pipeline."""

import copy
import html
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from huggingface_hub import HfApi, get_token
from huggingface_hub.utils import validate_repo_id
from safetensors.torch import save
from transformers.utils import cached_file

from .dialogue import printable
from .ontology import Ontology

if TYPE_CHECKING:
    # transformers copies only the files that imports reach, and a loaded model must be able to save the pipeline.
    from .pipeline_sim import SimPipeline  # noqa: F401

TASK = "dialogue-state-tracking"
AUTO_MAP = {
    "AutoConfig": "configuration_sim.SimConfig",
    "AutoModel": "modeling_sim.SimModel",
    "AutoProcessor": "processing_sim.SimProcessor",
}
_HUB_OPTIONS = ("cache_dir", "force_download", "token", "revision", "local_files_only", "subfolder")
_SHOWN = 8


def hub_options(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {name: kwargs[name] for name in _HUB_OPTIONS if kwargs.get(name) is not None}


def find_file(source: str | os.PathLike[str], name: str, kwargs: dict[str, Any]) -> Path:
    path = cached_file(source, name, **hub_options(kwargs))
    if path is None:
        raise OSError(f"{source} is not a whole checkpoint: it has no {name}")
    return Path(path)


def read_card(source: str | os.PathLike[str], kwargs: dict[str, Any]) -> str:
    path = cached_file(source, "README.md", _raise_exceptions_for_missing_entries=False, **hub_options(kwargs))
    return Path(path).read_text(encoding="utf-8") if path else ""


def save_code(config: Any, folder: Path) -> None:
    """The code, and the config.json that points to it."""
    for path in Path(__file__).parent.glob("*.py"):
        if path.name != "__init__.py":
            shutil.copyfile(path, folder / path.name)
    config = copy.deepcopy(config)
    config.auto_map, config.architectures = AUTO_MAP, ["SimModel"]
    config.custom_pipelines = {TASK: {"impl": "pipeline_sim.SimPipeline", "pt": ["AutoModel"], "type": "text"}}
    config.to_json_file(folder / "config.json")


def save_checkpoint(
    model: Any, processor: Any, destination: str | os.PathLike[str], repo_id: str = ".", **options: Any
) -> None:
    """However it is interrupted, the folder is left with the old checkpoint, the new one, or none that loads."""
    if options.get("push_to_hub"):
        raise ValueError("save_pretrained does not upload: call push_to_hub")
    folder = Path(destination)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as name:
        staging = Path(name)
        processor.save_pretrained(staging)
        weights = {key: value.detach().cpu().clone() for key, value in model.state_dict().items()}
        (staging / "model.safetensors").write_bytes(save(weights, {"format": "pt"}))
        if model.card:
            (staging / "README.md").write_text(_fill_card(model.card, processor.ontology, repo_id), encoding="utf-8")
        (folder / "config.json").unlink(missing_ok=True)
        for path in sorted(staging.iterdir(), key=lambda path: path.name == "config.json"):
            path.replace(folder / path.name)


def require_token(token: str | bool | None, repo_id: str) -> None:
    """What can be known of an upload without the network."""
    validate_repo_id(repo_id)
    if not isinstance(token, str) and not get_token():
        raise ValueError("no Hugging Face token: run `hf auth login` or set HF_TOKEN")


def upload_checkpoint(model: Any, processor: Any, repo_id: str, **options: Any) -> Any:
    # A fresh copy, so that nothing else in the user's folder is published.
    with tempfile.TemporaryDirectory() as folder:

        def write(full_name: str) -> Path:
            save_checkpoint(model, processor, folder, full_name)
            return Path(folder)

        return upload_folder(repo_id, write, "model", **options)


def upload_folder(
    repo_id: str,
    write: Callable[[str], Path],
    repo_type: str,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    **options: Any,
) -> Any:
    """`write` is given the repository's full name, and returns the folder to upload."""
    require_token(token, repo_id)
    hub = HfApi(token=token)
    repo_id = hub.create_repo(repo_id, repo_type=repo_type, private=private, exist_ok=True).repo_id
    if private and not hub.repo_info(repo_id, repo_type=repo_type).private:
        raise ValueError(f"{repo_id} already exists and is public: make it private first, or choose another name")
    if revision and revision != "main" and not revision.startswith("refs/"):
        hub.create_branch(repo_id, repo_type=repo_type, branch=revision, exist_ok=True)
    folder = write(repo_id)
    return hub.upload_folder(repo_id=repo_id, repo_type=repo_type, folder_path=folder, revision=revision, **options)


def markdown_text(text: str) -> str:
    """Text that Markdown and HTML show as it is."""
    escaped = html.escape(printable(text), quote=False)
    return re.sub(r"[\\`*_\[\]()|~$:@!]", lambda match: f"&#{ord(match[0])};", escaped)


def _fill_card(card: str, ontology: Ontology, repo_id: str) -> str:
    """Brings up to date the parts of a card that saving can change: where the checkpoint is, and its ontology."""
    lines = ["| Slot | Values | For example |", "|---|---|---|"]
    for slot, values in list(ontology.informable.items())[: 5 * _SHOWN]:
        lines.append(f"| {markdown_text(slot)} | {len(values):,} | {markdown_text(', '.join(values[:_SHOWN]))} |")
    requestable = markdown_text(", ".join(ontology.requestable[: 5 * _SHOWN])) or "none"
    lines += ["", f"{len(ontology.informable)} informable slots in all. Requestable: {requestable}."]
    section = "<!-- ontology -->\n\n" + "\n".join(lines) + "\n\n<!-- /ontology -->"
    card = re.sub(r"(?s)<!-- ontology -->.*?<!-- /ontology -->", lambda _: section, card)
    return re.sub(r'(?m)^checkpoint = ".*"', lambda _: f'checkpoint = "{repo_id}"', card)
