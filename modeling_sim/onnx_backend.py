"""Calls the network with numpy arrays, in ONNX Runtime.

The graphs hold no weights, only their names. So a checkpoint stores its weights once, and no graph can have old ones.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .candidates import Candidates
from .checkpoint_reading import GRAPH_FILES
from .inputs import STEP_INPUTS, StepOutputs, ontology_arrays

ENCODER_INPUTS = ("words",)
_ERRORS_ONLY = 3


class OnnxBackend:
    def __init__(self, graphs: Mapping[str, bytes], weights: Mapping[str, np.ndarray]) -> None:
        self._weights = {name: weight.copy() for name, weight in weights.items()}  # ONNX Runtime may point into them
        self._ontology, self._encoder, self._step = (_Graph(graphs[name], self._weights) for name in GRAPH_FILES)

    def encode_ontology(self, candidates: Candidates) -> Sequence[np.ndarray]:
        arrays = ontology_arrays(candidates)
        return self._ontology.run(list(arrays), list(arrays.values()))

    def encode(self, words: np.ndarray) -> Sequence[np.ndarray]:
        return self._encoder.run(ENCODER_INPUTS, (words,))

    def step(self, *arrays: np.ndarray) -> StepOutputs:
        return StepOutputs(*self._step.run(STEP_INPUTS, arrays))


class _Graph:
    def __init__(self, graph: bytes, weights: Mapping[str, np.ndarray]) -> None:
        runtime = _import_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # a turn is too small to share out, and the host's threads stay its own
        options.enable_mem_pattern = False  # it would plan, and keep, a layout for every new shape of input
        options.log_severity_level = _ERRORS_ONLY
        # To the graph each weight is a file. Being constants, they are folded and packed once, here.
        sizes = [weight.nbytes for weight in weights.values()]
        options.add_external_initializers_from_files_in_memory(list(weights), list(weights.values()), sizes)
        self._session = runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = {entry.name for entry in self._session.get_inputs()}
        self._outputs = [entry.name for entry in self._session.get_outputs()]

    def run(self, names: Sequence[str], arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        # The exporter leaves out any input that the network does not read.
        read = {name: array for name, array in zip(names, arrays, strict=True) if name in self._inputs}
        return self._session.run(self._outputs, read)


def _import_runtime() -> Any:
    try:  # hidden from transformers' import check: a checkpoint's own code can run on torch alone
        import onnxruntime
    except ImportError:
        raise ImportError('backend="onnx" needs ONNX Runtime: pip install onnxruntime') from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime
