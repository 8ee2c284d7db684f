"""Opens the checkpoint that a command names.

This package's code runs it, except a `tuned` one of format 1 or 2, whose scorer only the checkpoint itself still has.
"""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from transformers.utils import logging

from ..checkpoint import find_file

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


def load_model(
    checkpoint: Any, revision: str | None = None, trust_remote_code: bool = False, token: str | None = None
) -> Any:
    """From a folder, REPO or REPO@REVISION."""
    source, options = _locate(str(checkpoint), revision, token)
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # what its loading report would say is raised, in one line
    if not needs_own_code(checkpoint, revision, token):
        return importlib.import_module("..modeling_sim", __package__).SimModel.from_pretrained(source, **options)
    package = _import_carried_code(source, options, trust_remote_code)
    return importlib.import_module(f"{package}.modeling_sim").SimModel.from_pretrained(
        source, disable_mmap=True, **options
    )


def beside(model: Any, module: str) -> Any:
    """A module of the same code as the model's, be that this package or the checkpoint's own."""
    return importlib.import_module(f"{type(model).__module__.rpartition('.')[0]}.{module}")


def needs_own_code(checkpoint: Any, revision: str | None = None, token: str | None = None) -> bool:
    source, options = _locate(str(checkpoint), revision, token)
    try:
        return json.loads(find_file(source, "config.json", options).read_bytes()).get("scorer") == "mention"
    except (ValueError, AttributeError) as error:
        raise ValueError(f"{source}: config.json is damaged: {error}") from None


def _locate(checkpoint: str, revision: str | None, token: str | None) -> tuple[str, dict[str, Any]]:
    if not Path(checkpoint).exists() and "@" in checkpoint:
        checkpoint, _, revision = checkpoint.partition("@")
    path = Path(checkpoint)
    if not (path / "config.json").exists() and (path.exists() or len(path.parts) != 2 or path.parent.exists()):
        raise ValueError(f"{checkpoint}: no finished checkpoint there")
    if revision and path.exists():
        raise ValueError(f"{checkpoint} is a folder; --revision goes with a Hub repository")
    return checkpoint, {"revision": revision, "token": token}


def _import_carried_code(source: str, options: dict[str, Any], trusted: bool) -> str:
    """The very bytes that were checked are imported, from a private copy, so nothing else in the folder can run."""
    code = {f"{name}.py": find_file(source, f"{name}.py", options).read_bytes() for name in _RELEASED_FILES}
    if b"from .confidence " in code["tracking.py"]:
        code["confidence.py"] = find_file(source, "confidence.py", options).read_bytes()
    digest = hashlib.sha256(b"".join(hashlib.sha256(code[name]).digest() for name in sorted(code))).hexdigest()
    if digest not in _RELEASES:
        if not trusted:
            raise ValueError(
                f"{source} has an earlier format, which needs the code that it carries, and that code is not a "
                "release's. Read it, then pass --trust-remote-code"
            )
        code |= {path.name: path.read_bytes() for path in find_file(source, "config.json", options).parent.glob("*.py")}
    package = f"sim_dst_carried_{digest[:16]}"
    if package not in sys.modules:
        _CODE_FOLDERS.append(folder := tempfile.TemporaryDirectory(prefix="sim-dst-"))
        for name, content in code.items():
            Path(folder.name, name).write_bytes(content)
        spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [folder.name]
        sys.modules[package] = importlib.util.module_from_spec(spec)
    return package
