"""Reads a checkpoint's files, and refuses those that do not belong together. It needs no torch."""

import hashlib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import numpy as safetensors
from tokenizers import Tokenizer

from .lexicon import Lexicon

FORMAT_VERSION = 3
BASE_FOLDER = Path(__file__).parent / "base"
WEIGHTS_FILE = "model.safetensors"
LEXICON_FILES = ("vocabulary.json", "vectors.safetensors")
GRAPH_FILES = ("ontology.onnx", "encoder.onnx", "step.onnx")

Source = str | os.PathLike[str]


def resolve_base(source: Source) -> Source:
    """`base` names the ready model, unless the working directory has a folder of that name."""
    return BASE_FOLDER if os.fspath(source) == "base" and not Path(source).is_dir() else source


def has_graphs(digests: Mapping[str, str] | None) -> bool:
    """Going by config.json, since a graph that it does not vouch for is left over from an earlier save."""
    return all(name in (digests or ()) for name in GRAPH_FILES)


def file_in(folder: Source, name: str) -> Path:
    if not Path(folder, name).is_file():
        raise OSError(f"{folder} is not a whole checkpoint: it has no {name}")
    return Path(folder, name)


@dataclass
class CheckpointReader:
    source: Source
    find: Callable[[str], Path]  # from a file's name to its place on this machine
    digests: Mapping[str, str] | None = None  # those of config.json; formats 1 and 2 recorded none

    def read(self, name: str, parse: Callable[[bytes], Any] = bytes) -> Any:
        content, digest = self.find(name).read_bytes(), (self.digests or {}).get(name)
        if digest and hashlib.sha256(content).hexdigest() != digest:
            raise ValueError(
                f"{self.source}: {name} is damaged, or comes from another save than config.json; copy it again"
            )
        try:
            return parse(content)
        except Exception as error:  # tokenizers raises nothing narrower
            raise ValueError(f"{self.source}: {name} is damaged: {error}") from None

    def lexicon(self) -> Lexicon:
        vocabulary, vectors = LEXICON_FILES
        return Lexicon(self.read(vocabulary, Tokenizer.from_buffer), self.read(vectors, safetensors.load)["vectors"])

    def graphs(self) -> dict[str, bytes]:
        return {name: self.read(name) for name in GRAPH_FILES} if has_graphs(self.digests) else {}
