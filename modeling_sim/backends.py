"""Calls the network with numpy arrays, in PyTorch: the reference, and the way to a GPU."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch

from .candidates import Candidates
from .inputs import StepOutputs, ontology_arrays


class TorchBackend:
    def __init__(self, network: Any, device: torch.device) -> None:
        # A copy, as ONNX Runtime has, so that a session goes on as it began while the model is trained or moved.
        self._network, self._device = deepcopy(network).eval(), device
        self._network.encoder.lstm.flatten_parameters()  # cuDNN wants them in one piece, which a copy is not

    def encode_ontology(self, candidates: Candidates) -> Sequence[np.ndarray]:
        return self._call(self._network.scorer.encode_ontology, ontology_arrays(candidates).values())

    def encode(self, words: np.ndarray) -> Sequence[np.ndarray]:
        return self._call(self._network.encode, [words])

    def step(self, *arrays: np.ndarray) -> StepOutputs:
        return StepOutputs(*self._call(self._network.step_flat, arrays))

    @torch.inference_mode()
    def _call(self, method: Callable[..., Any], arrays: Iterable[np.ndarray]) -> list[np.ndarray]:
        with torch.autocast(self._device.type, enabled=False):  # a caller's half precision would lose small beliefs
            outputs = method(*(torch.as_tensor(array, device=self._device) for array in arrays))
        return [output.cpu().numpy() for output in outputs]
