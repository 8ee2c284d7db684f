"""Calls the network with numpy arrays, through graphs that are traced from the PyTorch module itself.

A turn is some hundreds of tiny operations, so Python between them would cost more than they do. The ontology is an
input of each graph, so a new one needs no new trace.
"""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from .candidates import Candidates
from .inputs import STEP_INPUTS, StepOutputs, ontology_arrays

Graph = Callable[[Sequence[np.ndarray]], Sequence[np.ndarray]]

_TRACING = threading.Lock()  # the tracer has global state
# How many of an input's leading axes vary. Every other input has one that does.
_FREE_AXES = dict.fromkeys(("queries", "kinds", "task_rows", "words", "log_weights", "peaks", "states", "topics"), 2)
_FREE_AXES["relations"] = 3


class _Method(torch.nn.Module):
    def __init__(self, network: torch.nn.Module, method: Callable[..., Any]) -> None:
        super().__init__()
        self.network, self._method = network, method

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self._method(*inputs))


class TorchBackend:
    """Each of the two graphs is traced when it is first called."""

    def __init__(self, network: Any, device: torch.device) -> None:
        self._network, self._device = network, device
        self._graphs: dict[Sequence[str], Graph] = {}

    def encode_ontology(self, candidates: Candidates) -> Sequence[np.ndarray]:
        return self._call(self._network.scorer.encode_ontology, list(ontology_arrays(candidates).values()))

    def encode(self, words: np.ndarray) -> Sequence[np.ndarray]:
        return self._run(self._network.encoder.forward, ("words",), (words,))

    def step(self, *arrays: np.ndarray) -> StepOutputs:
        return StepOutputs(*self._run(self._network.step_flat, STEP_INPUTS, arrays))

    def _run(self, method: Any, names: Sequence[str], arrays: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        if names not in self._graphs:
            # Tracing takes a fraction of a second, where torch.export takes many; torch warns of that choice.
            with _TRACING, warnings.catch_warnings(), torch.inference_mode(False), torch.no_grad():
                warnings.simplefilter("ignore")
                module = _Method(self._network, method).eval()
                self._graphs[names] = self._trace(module, names, self._tensors(arrays))
        return self._graphs[names](arrays)

    def _trace(self, module: torch.nn.Module, names: Sequence[str], sample: tuple[torch.Tensor, ...]) -> Graph:
        graph = torch.jit.freeze(torch.jit.trace(module, sample, check_trace=False))
        return lambda arrays: self._call(graph, arrays)

    def _call(self, function: Any, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        # Optimizing would compile the graph again for each new length of turn.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            return [output.cpu().numpy() for output in function(*self._tensors(arrays))]

    def _tensors(self, arrays: Sequence[np.ndarray]) -> tuple[torch.Tensor, ...]:
        return tuple(torch.as_tensor(array, device=self._device) for array in arrays)


class OnnxBackend(TorchBackend):
    def __init__(self, network: Any, device: torch.device) -> None:
        try:  # hidden from transformers' import check: this backend is optional
            import onnx  # noqa: F401
            import onnxruntime
        except ImportError:
            raise ImportError('backend="onnx" needs two more packages: pip install onnx onnxruntime') from None
        super().__init__(network, device)
        self._runtime = onnxruntime

    def _trace(self, module: torch.nn.Module, names: Sequence[str], sample: tuple[torch.Tensor, ...]) -> Graph:
        graph: Any = io.BytesIO()
        axes = {name: {axis: f"{name}_{axis}" for axis in range(_FREE_AXES.get(name, 1))} for name in names}
        torch.onnx.export(module, sample, graph, input_names=list(names), dynamic_axes=axes, dynamo=False)
        options = self._runtime.SessionOptions()
        options.intra_op_num_threads = 1  # a turn is too small to share out, and the host's threads stay its own
        options.log_severity_level = 3
        session = self._runtime.InferenceSession(graph.getvalue(), options, providers=["CPUExecutionProvider"])
        return lambda arrays: session.run(None, dict(zip(names, arrays, strict=True)))
