"""A `tuned` checkpoint without torch or transformers: what `modeling_sim.load` and an exported package run."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from .candidate_stepper import CandidateStepper
from .candidates import Candidates
from .checkpoint_reading import FORMAT_VERSION, WEIGHTS_FILE, CheckpointReader, has_graphs
from .featurizer import Featurizer
from .lexicon import Lexicon
from .onnx_backend import OnnxBackend
from .ontology import Ontology
from .runtime import SimTracker
from .tracking import Tracker

_MAX_THREADS = 3  # beyond this they wait for the GIL
_ID_DIGITS = 16


@dataclass
class OnnxProcessor:
    """As much of `SimProcessor` as tracking needs."""

    config: Any
    lexicon: Lexicon
    ontology: Ontology

    def with_ontology(self, ontology: Any) -> OnnxProcessor:
        return replace(self, ontology=Ontology.load(ontology))

    @property
    def candidates(self) -> Candidates:
        return Candidates(Featurizer(self.config, self.lexicon, self.ontology), self.config.topic_size)


@dataclass
class OnnxModel:
    """As much of `SimModel` as tracking needs."""

    config: Any
    graphs: Mapping[str, bytes]
    weights: Mapping[str, np.ndarray]
    threads: int

    def binder(self) -> Callable[[Any], Tracker]:
        return bind_network(OnnxBackend(self.graphs, self.weights), self.weights, self.config, lambda: self.threads)


def bind_network(
    backend: Any, weights: Mapping[str, np.ndarray], config: Any, threads: Callable[[], int]
) -> Callable[[Any], Tracker]:
    """A function that gives a tracker for any processor's ontology. The trackers share the backend."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(weights[name].data)

    def bind(processor: Any) -> Tracker:
        stepper = CandidateStepper(backend, processor.candidates, digest.hexdigest()[:_ID_DIGITS])
        return Tracker(stepper, processor.ontology, config, lambda: min(threads(), _MAX_THREADS))

    return bind


def read_config(reader: CheckpointReader) -> SimpleNamespace:
    return reader.read("config.json", lambda content: SimpleNamespace(**json.loads(content)))


def why_torch_is_needed(config: Any) -> str | None:
    version = getattr(config, "format_version", None)
    if getattr(config, "scorer", None) == "pair":
        return "it is a checkpoint of the paper recipe"
    if version != FORMAT_VERSION:
        return f"it has format version {version}, not {FORMAT_VERSION}"
    return None if has_graphs(getattr(config, "digests", None)) else "it was saved without its ONNX graphs"


def open_without_torch(reader: CheckpointReader, ontology: Any = None, threads: int | None = None) -> SimTracker:
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    config = read_config(reader)
    if reason := why_torch_is_needed(config):
        raise ValueError(f"{reader.source} cannot run without torch: {reason}")
    reader = replace(reader, digests=config.digests)
    weights = {
        name: weight.astype(np.float32, copy=False) if weight.dtype.kind == "f" else weight
        for name, weight in reader.read(WEIGHTS_FILE, safetensors.load).items()
    }
    model = OnnxModel(config, reader.graphs(), weights, threads or _default_threads())
    tracked = Ontology.load(reader.find("ontology.json") if ontology is None else ontology)
    return SimTracker(model, OnnxProcessor(config, reader.lexicon(), tracked), ontology is not None)


def _default_threads() -> int:
    """As torch chooses them."""
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(limit), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
