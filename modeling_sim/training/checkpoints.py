"""Opens the checkpoint that a command or `modeling_sim.load` names.

This package's code runs it, except a `tuned` one of format 1 or 2, whose scorer only the checkpoint itself still has.
torch and transformers take seconds to import, so they are imported only for a checkpoint that needs them.
"""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from ..checkpoint_reading import CheckpointReader, file_in, resolve_base
from ..onnx_model import open_without_torch, read_config, why_torch_is_needed

_RELEASED_FILES = (
    *("belief", "checkpoint", "configuration_sim", "dialogue", "layers", "lexicon", "matching", "mention_features"),
    *("mention_scorer", "modeling_sim", "onnx_backend", "ontology", "pair_features", "pair_scorer", "pipeline_sim"),
    *("processing_sim", "session", "tagger", "tracking"),
)
# The digest of all the code that each release puts in a checkpoint.
_RELEASES = {
    "92f791e04a267cbd22115d3f07ba1ec709febbe1994241c5d39d75c92e77373f": "0.1.0",
    "8d938167872d591c0a8230bbfe2fcf8c80addf304307ee9529f059612adf2acb": "0.2.0",
}
_CODE_FOLDERS: list[tempfile.TemporaryDirectory[str]] = []  # carried code saves itself from where it was imported


def load(
    checkpoint: Any,
    ontology: Any = None,
    *,
    revision: str | None = None,
    token: str | None = None,
    threads: int | None = None,
    backend: str | None = None,
    device: str = "cpu",
    trust_remote_code: bool = False,
) -> Any:
    """A tracker for `base`, a folder, REPO or REPO@REVISION. It is the pipeline only where torch is needed.

    Without torch, a large batch uses up to `threads`. `trust_remote_code` runs an old checkpoint's altered code.
    """
    reader = open_reader(checkpoint, revision, token)
    if backend in (None, "onnx") and device == "cpu" and not why_torch_is_needed(read_config(reader)):
        return open_without_torch(reader, ontology, threads)
    import torch

    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"--device {device}: {error}") from None
    model = load_model(checkpoint, revision, trust_remote_code, token)
    chosen = {"backend": backend} if backend else {}  # each release's pipeline has its own default
    return beside(model, "pipeline_sim").SimPipeline(model, ontology=ontology, device=device, **chosen)


def load_model(
    checkpoint: Any, revision: str | None = None, trust_remote_code: bool = False, token: str | None = None
) -> Any:
    """From `base`, a folder, REPO or REPO@REVISION."""
    from transformers.utils import logging

    source, options = _locate(str(checkpoint), revision, token)
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # what its loading report would say is raised, in one line
    if not needs_own_code(checkpoint, revision, token):
        return importlib.import_module("..modeling_sim", __package__).SimModel.from_pretrained(source, **options)
    package = _import_carried_code(open_reader(checkpoint, revision, token), trust_remote_code)
    return importlib.import_module(f"{package}.modeling_sim").SimModel.from_pretrained(
        source, disable_mmap=True, **options
    )


def beside(model: Any, module: str) -> Any:
    """A module of the same code as the model's, be that this package or the checkpoint's own."""
    return importlib.import_module(f"{type(model).__module__.rpartition('.')[0]}.{module}")


def needs_own_code(checkpoint: Any, revision: str | None = None, token: str | None = None) -> bool:
    return getattr(read_config(open_reader(checkpoint, revision, token)), "scorer", None) == "mention"


def open_reader(checkpoint: Any, revision: str | None = None, token: str | None = None) -> CheckpointReader:
    source, options = _locate(str(checkpoint), revision, token)
    if Path(source).is_dir():
        return CheckpointReader(source, partial(file_in, source))
    from huggingface_hub import hf_hub_download

    return CheckpointReader(source, lambda name: Path(hf_hub_download(source, name, **options)))


def _locate(checkpoint: str, revision: str | None, token: str | None) -> tuple[str, dict[str, Any]]:
    checkpoint = str(resolve_base(checkpoint))
    if not Path(checkpoint).exists() and "@" in checkpoint:
        checkpoint, _, revision = checkpoint.partition("@")
    path = Path(checkpoint)
    if not (path / "config.json").exists() and (path.exists() or len(path.parts) != 2 or path.parent.exists()):
        raise ValueError(f"{checkpoint}: no finished checkpoint there")
    if revision and path.exists():
        raise ValueError(f"{checkpoint} is a folder; --revision goes with a Hub repository")
    return checkpoint, {"revision": revision, "token": token}


def _import_carried_code(reader: CheckpointReader, trusted: bool) -> str:
    """The very bytes that were checked are imported, from a private copy, so nothing else in the folder can run."""
    code = {f"{name}.py": reader.read(f"{name}.py") for name in _RELEASED_FILES}
    if b"from .confidence " in code["tracking.py"]:
        code["confidence.py"] = reader.read("confidence.py")
    digest = hashlib.sha256(b"".join(hashlib.sha256(code[name]).digest() for name in sorted(code))).hexdigest()
    if digest not in _RELEASES:
        if not trusted:
            raise ValueError(
                f"{reader.source} has an earlier format, which needs the code that it carries, and that code is not "
                "a release's. Read it, then pass --trust-remote-code"
            )
        code |= {path.name: path.read_bytes() for path in reader.find("config.json").parent.glob("*.py")}
    package = f"sim_dst_carried_{digest[:16]}"
    if package not in sys.modules:
        _CODE_FOLDERS.append(folder := tempfile.TemporaryDirectory(prefix="sim-dst-"))
        for name, content in code.items():
            Path(folder.name, name).write_bytes(content)
        spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [folder.name]
        sys.modules[package] = importlib.util.module_from_spec(spec)
    return package
