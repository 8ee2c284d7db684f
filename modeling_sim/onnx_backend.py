"""Calls the network with numpy arrays, in ONNX Runtime.

The graphs hold no weights, only their names. So a checkpoint stores its weights once, and no graph can have old ones.
"""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from .candidates import Candidates
from .checkpoint_reading import GRAPH_FILES
from .inputs import ONTOLOGY_INPUTS, STEP_INPUTS, StepOutputs, ontology_arrays

ENCODER_INPUTS = ("words",)
_ERRORS_ONLY = 3


class OnnxBackend:
    def __init__(self, graphs: Mapping[str, bytes], weights: Mapping[str, np.ndarray]) -> None:
        self._weights = {name: weight.copy() for name, weight in weights.items()}  # ONNX Runtime may point into them
        self._ontology, self._encoder, self._step = (
            _Graph(graphs[name], inputs, self._weights)
            for name, inputs in zip(GRAPH_FILES, (ONTOLOGY_INPUTS, ENCODER_INPUTS, STEP_INPUTS), strict=True)
        )

    def encode_ontology(self, candidates: Candidates) -> Sequence[np.ndarray]:
        return self._ontology.run(*ontology_arrays(candidates).values())

    def encode(self, words: np.ndarray) -> Sequence[np.ndarray]:
        return self._encoder.run(words)

    def step(self, *arrays: np.ndarray) -> StepOutputs:
        return StepOutputs(*self._step.run(*arrays))


class _Graph:
    def __init__(self, graph: bytes, inputs: Sequence[str], weights: Mapping[str, np.ndarray]) -> None:
        runtime = _import_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # a turn is too small to share out, and the host's threads stay its own
        options.enable_mem_pattern = False  # it would plan, and keep, a layout for every new shape of input
        options.log_severity_level = _ERRORS_ONLY
        # To the graph each weight is a file. Being constants, they are folded and packed once, here.
        sizes = [weight.nbytes for weight in weights.values()]
        options.add_external_initializers_from_files_in_memory(list(weights), list(weights.values()), sizes)
        self._session = runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        read = {entry.name for entry in self._session.get_inputs()}
        self._is_read = [name in read for name in inputs]  # the exporter leaves out any that the network does not read
        self._inputs = list(compress(inputs, self._is_read))
        self._outputs = [entry.name for entry in self._session.get_outputs()]

    def run(self, *arrays: np.ndarray) -> list[np.ndarray]:
        return self._session.run(self._outputs, dict(zip(self._inputs, compress(arrays, self._is_read), strict=True)))


def _import_runtime() -> Any:
    try:  # hidden from transformers' import check: a checkpoint's own code can run on torch alone
        import onnxruntime
    except ImportError:
        raise ImportError('backend="onnx" needs ONNX Runtime: pip install onnxruntime') from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime
