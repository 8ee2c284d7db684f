"""Calls the network with numpy arrays, in PyTorch: the reference, and the way to a GPU.

A turn is some hundreds of tiny operations, so Python between them would cost more than they do. Hence they are traced.
The ontology is an input of each trace, so a new one needs no new trace.
"""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from .candidates import Candidates
from .inputs import StepOutputs, ontology_arrays

_TRACING = threading.Lock()  # the tracer has global state


@contextmanager
def tracing() -> Iterator[None]:
    # torch warns that its tracer is deprecated; pyproject.toml says why it is still used, and bounds the version.
    with _TRACING, warnings.catch_warnings(), torch.inference_mode(False), torch.no_grad():
        warnings.simplefilter("ignore")
        yield


class NetworkMethod(torch.nn.Module):
    """One of the network's methods as a module, whose weights have the names that they have in a checkpoint."""

    def __init__(self, network: torch.nn.Module, method: Callable[..., Any]) -> None:
        super().__init__()
        self.scorer, self._method = network, method
        self.eval()

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self._method(*inputs))


class TorchBackend:
    """Each of the two graphs is traced when it is first called."""

    def __init__(self, network: Any, device: torch.device) -> None:
        self._network, self._device = network, device
        self._graphs: dict[str, Any] = {}

    def encode_ontology(self, candidates: Candidates) -> Sequence[np.ndarray]:
        return self._call(self._network.scorer.encode_ontology, list(ontology_arrays(candidates).values()))

    def encode(self, words: np.ndarray) -> Sequence[np.ndarray]:
        return self._run("encoder", self._network.encode, (words,))

    def step(self, *arrays: np.ndarray) -> StepOutputs:
        return StepOutputs(*self._run("step", self._network.step_flat, arrays))

    def _run(self, name: str, method: Any, arrays: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        if name not in self._graphs:
            with tracing():
                traced = torch.jit.trace(NetworkMethod(self._network, method), self._tensors(arrays), check_trace=False)
                self._graphs[name] = torch.jit.freeze(traced)
        return self._call(self._graphs[name], arrays)

    def _call(self, function: Any, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        # Optimizing would compile the graph again for each new length of turn.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            return [output.cpu().numpy() for output in function(*self._tensors(arrays))]

    def _tensors(self, arrays: Sequence[np.ndarray]) -> tuple[torch.Tensor, ...]:
        return tuple(torch.as_tensor(array, device=self._device) for array in arrays)
