"""Runs `SimModel.step` in ONNX Runtime, exported from the PyTorch module itself."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

_EXPORTING = threading.Lock()  # the exporter has global state


class _Step(torch.nn.Module):
    def __init__(self, model: Any, ontology: dict[str, torch.Tensor], names: list[str]) -> None:
        super().__init__()
        self.model, self.ontology, self.names = model, ontology, names

    def forward(self, belief: torch.Tensor, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.model.step(self.ontology, belief, dict(zip(self.names, inputs, strict=True)))[:2]


def onnx_step(
    model: Any, ontology: dict[str, torch.Tensor], belief: np.ndarray, sample: dict[str, np.ndarray]
) -> Callable[[np.ndarray, dict[str, np.ndarray]], Sequence[np.ndarray]]:
    try:  # hidden from transformers' import check: this backend is optional
        import onnx  # noqa: F401
        import onnxruntime
    except ImportError:
        raise ImportError('backend="onnx" needs two more packages: pip install onnx onnxruntime') from None
    if model.device.type != "cpu" or model.config.scorer != "mention":
        raise ValueError('backend="onnx" runs checkpoints of the tuned recipe, with device="cpu"')

    arrays = {"belief": belief, **sample}
    graph: Any = io.BytesIO()
    # The tracing exporter takes a fraction of a second, where torch.export takes many; it warns of that choice.
    with _EXPORTING, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Step(model, ontology, list(sample)).eval(),
            tuple(map(torch.from_numpy, arrays.values())),
            graph,
            input_names=list(arrays),
            dynamic_axes={name: _free_axes(name, array) for name, array in arrays.items()},
            dynamo=False,
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a turn is too small to share out, and the host's threads stay its own
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph.getvalue(), options, providers=["CPUExecutionProvider"])
    return lambda belief, inputs: session.run(None, {"belief": belief, **inputs})


def _free_axes(name: str, array: np.ndarray) -> dict[int, str]:
    fixed = {"belief": (1, 2), "word_vectors": (2,), "word_priors": (1, 2), "query_masses": (2,)}.get(name, ())
    return {axis: f"{name}_{axis}" if axis else "turns" for axis in range(array.ndim) if axis not in fixed}
