"""Reads and writes whole checkpoints; the stock methods of transformers leave out the processor and the pipeline."""

import copy
import hashlib
import html
import json
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors.torch import save
from transformers.utils import cached_file

from .checkpoint_reading import GRAPH_FILES, LEXICON_FILES, WEIGHTS_FILE, CheckpointReader
from .dialogue import printable
from .graphs import trace_graphs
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
_MARK = "processor_config.json"  # written first: it shows that even a half-saved folder is ours
# The ontology and the card are left out, because any will do and users edit them.
_BELONG_TOGETHER = (WEIGHTS_FILE, *GRAPH_FILES, *LEXICON_FILES, "tagger.json", "tagger.msgpack")
_SHOWN = 8


def hub_options(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {name: kwargs[name] for name in _HUB_OPTIONS if kwargs.get(name) is not None}


def find_file(source: str | os.PathLike[str], name: str, kwargs: dict[str, Any]) -> Path:
    path = cached_file(source, name, **hub_options(kwargs))
    if path is None:
        raise OSError(f"{source} is not a whole checkpoint: it has no {name}")
    return Path(path)


def reader_of(source: str | os.PathLike[str], config: Any, kwargs: dict[str, Any]) -> CheckpointReader:
    return CheckpointReader(source, lambda name: find_file(source, name, kwargs), config.digests)


def read_card(source: str | os.PathLike[str], kwargs: dict[str, Any]) -> str:
    """Tracking does not need the card, so bytes that are not UTF-8 are kept, and refused only by a save."""
    path = cached_file(source, "README.md", _raise_exceptions_for_missing_entries=False, **hub_options(kwargs))
    return Path(path).read_text(encoding="utf-8-sig", errors="surrogateescape") if path else ""


def code_files() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(__file__).parent.glob("*.py") if path.name != "__init__.py"}


def with_config(files: dict[str, bytes], config: Any) -> dict[str, bytes]:
    """Adds the code, and the config.json that points to it and vouches for the files that belong together."""
    config = copy.deepcopy(config)
    config.auto_map, config.architectures = AUTO_MAP, ["SimModel"]
    config.custom_pipelines = {TASK: {"impl": "pipeline_sim.SimPipeline", "pt": ["AutoModel"], "type": "text"}}
    config.digests = {name: hashlib.sha256(files[name]).hexdigest() for name in _BELONG_TOGETHER if name in files}
    return {**files, **code_files(), "config.json": config.to_json_string().encode()}


def checkpoint_files(model: Any, processor: Any, repo_id: str = ".", revision: str | None = None) -> dict[str, bytes]:
    weights = {key: value.detach().cpu().clone() for key, value in model.state_dict().items()}
    # numpy has no bfloat16. Widening it loses nothing, and config.json still names the type to load.
    weights |= {key: value.float() for key, value in weights.items() if value.dtype == torch.bfloat16}
    files = {**processor.files(), WEIGHTS_FILE: save(weights, {"format": "pt"}), **_graph_files(model, processor)}
    if stray := re.search("[\udc80-\udcff]", model.card):
        line = model.card.count("\n", 0, stray.start()) + 1
        raise ValueError(f"the checkpoint's README.md is not UTF-8 text, at line {line}: save it as UTF-8")
    if model.card:
        files["README.md"] = _fill_card(model.card, processor.ontology, repo_id, revision).encode()
    return with_config(files, model.config)


def _graph_files(model: Any, processor: Any) -> dict[str, bytes]:
    if model.config.scorer == "pair":
        return {}
    # Only a checkpoint's own code runs without onnx, and the graphs that came with that code were traced from it.
    return model.graphs if model.graphs and not find_spec("onnx") else trace_graphs(model.scorer, processor)


def refuse_to_replace_others(folder: Path, names: Iterable[str]) -> None:
    """A checkpoint may replace a checkpoint, but no file of the user's that happens to have the same name."""
    try:
        holds_checkpoint = json.loads((folder / _MARK).read_bytes())["processor_class"] == "SimProcessor"
    except OSError, ValueError, KeyError, TypeError:
        holds_checkpoint = False
    if not holds_checkpoint and (taken := sorted(name for name in names if (folder / name).exists())):
        raise ValueError(
            f"{folder} holds no checkpoint, and saving one would replace its {', '.join(taken)}: "
            "move that away, or choose another folder"
        )


def write_folder(files: Mapping[str, bytes], destination: str | os.PathLike[str]) -> None:
    """However it is interrupted, the folder is left with the old checkpoint, the new one, or none that loads."""
    folder = Path(destination)
    refuse_to_replace_others(folder, files)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as staging:
            for name, content in files.items():
                Path(staging, name).write_bytes(content)
            (folder / "config.json").unlink(missing_ok=True)
            for name in sorted(files, key=lambda name: (name == "config.json", name != _MARK)):
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise OSError(error.errno, f"cannot save the checkpoint in {folder}: {error.strerror or error}") from None


def markdown_text(text: str) -> str:
    """Text that Markdown and HTML show as it is."""
    escaped = html.escape(printable(text), quote=False)
    return re.sub(r"[\\`*_\[\]()|~$:@!]", lambda match: f"&#{ord(match[0])};", escaped)


def _fill_card(card: str, ontology: Ontology, repo_id: str, revision: str | None) -> str:
    """Brings up to date the parts of a card that saving can change: where the checkpoint is, and its ontology."""
    lines = ["| Slot | Values | For example |", "|---|---|---|"]
    for slot in list(ontology.slots.values())[: 5 * _SHOWN]:
        size = slot.type or f"{len(slot.values):,}{', and others' if slot.open else ''}"
        examples = ", ".join([*slot.values[:_SHOWN], *slot.examples][:_SHOWN])
        lines.append(f"| {markdown_text(slot.name)} | {size} | {markdown_text(examples)} |")
    requestable = markdown_text(", ".join(ontology.requestable[: 5 * _SHOWN])) or "none"
    lines += ["", f"{len(ontology.informable)} informable slots in all. Requestable: {requestable}."]
    section = "<!-- ontology -->\n\n" + "\n".join(lines) + "\n\n<!-- /ontology -->"
    card = re.sub(r"(?s)<!-- ontology -->.*?<!-- /ontology -->", lambda _: section, card)
    source = f"model=checkpoint, revision={json.dumps(revision)}, " if revision else "model=checkpoint, "
    card = re.sub(r'model=checkpoint, (revision=".*?", )?', lambda _: source, card)
    return re.sub(r'(?m)^checkpoint = ".*"', lambda _: f'checkpoint = "{repo_id}"', card)
