"""`sim-dst export`: a checkpoint and the code that runs it without torch, as a package for `pip install`."""

import json
import keyword
import re
import shutil
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from ..checkpoint_reading import GRAPH_FILES, LEXICON_FILES, WEIGHTS_FILE, CheckpointReader
from ..onnx_model import open_without_torch
from ..training.checkpoints import open_reader
from ..training.corpus import read_ontology
from ..training.notes import note

_DEPENDENCIES = ("numpy>=2.6", "onnxruntime>=1.32", "safetensors", "tokenizers>=0.23,<1")
_CODE_FOLDER = Path(__file__).parent.parent
_FIRST_LINE = "# Written by `sim-dst export`, for the package {name}.\n"  # tells an earlier export from a user's files

_PROJECT = """
[build-system]
requires = ["setuptools>=77"]
build-backend = "setuptools.build_meta"

[project]
name = "{name}"
version = "1.0.0"
description = "A dialogue state tracker, exported by sim-dst"
requires-python = ">=3.14"
dependencies = {dependencies}

[tool.setuptools]
packages = ["{name}", "{name}.checkpoint"]
package-data = {{ "{name}.checkpoint" = ["*"] }}
"""

_ENTRY = '''"""A dialogue state tracker, exported by sim-dst, whose code is under the Apache License 2.0."""

from functools import partial
from pathlib import Path

from .checkpoint_reading import CheckpointReader, file_in
from .onnx_model import open_without_torch


def load(ontology=None, *, threads=None):
    """The tracker: call it with dialogues, or start a `session()`. `ontology` replaces the one that it has."""
    folder = Path(__file__).parent / "checkpoint"
    return open_without_torch(CheckpointReader(folder, partial(file_in, folder)), ontology, threads)
'''


def run(args: Namespace) -> None:
    name, folder = args.name, args.output_dir
    _check_name(name)
    _check_folder(folder, name, args.overwrite)
    reader = open_reader(args.checkpoint, args.revision)
    files = _checkpoint_files(reader, args.ontology) | _code_reached_from(_ENTRY) | {"__init__.py": _ENTRY.encode()}
    project = (_FIRST_LINE + _PROJECT).format(name=name, dependencies=json.dumps(_DEPENDENCIES))

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pyproject.toml").write_text(project, encoding="utf-8")
    # Staged, so that a failure cannot leave half a package to be installed.
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as staging:
        Path(staging, name, "checkpoint").mkdir(parents=True)
        for path, content in files.items():
            Path(staging, name, path).write_bytes(content)
        if (folder / name).exists():
            shutil.rmtree(folder / name)
        Path(staging, name).rename(folder / name)
    note(f"Exported to {folder}. After `pip install {folder.resolve()}`, {name}.load() gives the tracker.")


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?", name) or keyword.iskeyword(name):
        raise ValueError(f"--name {name!r} cannot be imported: use letters, digits and _, as in trip_tracker")
    needed = {requirement.partition(">")[0] for requirement in _DEPENDENCIES}
    # pip builds in the folder `build`, beside the package.
    if name.lower() in {*sys.stdlib_module_names, *needed, "modeling_sim", "sim_dst", "convert", "build"}:
        raise ValueError(f"--name {name!r} is taken, by Python or by a library: choose another")


def _check_folder(folder: Path, name: str, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; --output-dir needs a folder")
    if not folder.exists() or not any(folder.iterdir()):
        return
    project = folder / "pyproject.toml"
    if not project.is_file() or not project.read_bytes().startswith(_FIRST_LINE.format(name=name).strip().encode()):
        raise ValueError(f"{folder} holds other files: choose another --output-dir")
    if not overwrite:
        raise ValueError(f"{folder} holds an earlier export: choose another --output-dir, or pass --overwrite")


def _checkpoint_files(reader: CheckpointReader, ontology: Path | None) -> dict[str, bytes]:
    """Only what tracking reads. Opening it first refuses a checkpoint that is damaged, or that needs torch."""
    tracker = open_without_torch(reader, ontology and read_ontology(ontology))
    files = {name: reader.read(name) for name in ("config.json", WEIGHTS_FILE, *GRAPH_FILES, *LEXICON_FILES)}
    files["ontology.json"] = json.dumps(tracker.processor.ontology.to_dict(), indent=1, ensure_ascii=False).encode()
    return {f"checkpoint/{name}": content for name, content in files.items()}


def _code_reached_from(source: str) -> dict[str, bytes]:
    code: dict[str, bytes] = {}
    unread = [source]
    while unread:
        for module in re.findall(r"(?m)^\s*from \.(\w+) import", unread.pop()):
            if (name := f"{module}.py") not in code:
                code[name] = (_CODE_FOLDER / name).read_bytes()
                unread.append(code[name].decode())
    return code
