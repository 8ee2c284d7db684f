"""Traces the network as three ONNX graphs. Weights and the ontology are no part of them, so new ones need no trace."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch

from .candidate_stepper import CandidateStepper
from .candidates import Candidates
from .checkpoint_reading import GRAPH_FILES
from .dialogue import read_dialogue
from .inputs import STEP_INPUTS, StepOutputs, ontology_arrays
from .onnx_backend import ENCODER_INPUTS

_OPSET = 20
_TRACING = threading.Lock()  # the tracer has global state
_ONTOLOGY, _ENCODER, _STEP = GRAPH_FILES

# Two ontologies, each with a batch of turns, that differ in every count. That shows which axes vary.
_SAMPLES = (
    ({"informable": {"colour": ["red", "green"], "size": ["small"]}}, ["a red one", "small"]),
    (
        {
            "tasks": {"train": "Book a train", "hotel": "Book a room"},
            "informable": {
                "from": {"values": ["London", "Leeds"], "open": True, "task": "train"},
                "class": {"values": ["standard", "first"], "task": "train"},
                "parking": {"type": "boolean", "task": "hotel"},
                "guest name": {"type": "text"},
            },
            "requestable": ["price"],
        },
        [
            {"system": "Standard or first class?", "user": "First, from Leeds and not London. What is the price?"},
            {"system": "What name?", "user": "Ada Lovelace"},
            {"asr": [{"text": "from London", "score": 0.6}, {"text": "no parking", "score": 0.3}]},
        ],
    ),
)

Inputs = dict[str, np.ndarray]


def trace_graphs(network: Any, processor: Any) -> dict[str, bytes]:
    """Each of GRAPH_FILES. The processor lends only its word vectors."""
    with _TRACING, warnings.catch_warnings(), torch.inference_mode(False), torch.no_grad():
        warnings.simplefilter("ignore")  # that the tracer is deprecated; pyproject.toml says why it is still used
        network = deepcopy(network).to("cpu", torch.float32).eval()
        small, large = (_Recorder(network).play(processor.with_ontology(own), turns) for own, turns in _SAMPLES)
        return {
            name: _export(_NetworkMethod(network, method), large[name], small[name])
            for name, method in _methods(network).items()
        }


def _methods(network: Any) -> dict[str, Callable[..., Any]]:
    return {_ONTOLOGY: network.scorer.encode_ontology, _ENCODER: network.encode, _STEP: network.step_flat}


class _NetworkMethod(torch.nn.Module):
    """One of the network's methods as a module, whose weights have the names that they have in a checkpoint."""

    def __init__(self, network: torch.nn.Module, method: Callable[..., Any]) -> None:
        super().__init__()
        self.scorer, self._method = network, method
        self.eval()

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self._method(*inputs))


class _Recorder:
    """A backend that notes what the stepper gives to each graph."""

    def __init__(self, network: Any) -> None:
        self._methods = _methods(network)
        self._inputs: dict[str, Inputs] = {}

    def play(self, processor: Any, turns: list[Any]) -> dict[str, Inputs]:
        stepper = CandidateStepper(self, processor.candidates, "")
        stepper.step([stepper.start] * len(turns), stepper.read(read_dialogue(turns)))
        return self._inputs

    def encode_ontology(self, candidates: Candidates) -> Sequence[np.ndarray]:
        return self._call(_ONTOLOGY, ontology_arrays(candidates))

    def encode(self, words: np.ndarray) -> Sequence[np.ndarray]:
        return self._call(_ENCODER, dict.fromkeys(ENCODER_INPUTS, words))

    def step(self, *arrays: np.ndarray) -> StepOutputs:
        return StepOutputs(*self._call(_STEP, dict(zip(STEP_INPUTS, arrays, strict=True))))

    def _call(self, graph: str, inputs: Inputs) -> list[np.ndarray]:
        self._inputs[graph] = inputs
        return [output.numpy() for output in self._methods[graph](*map(torch.tensor, inputs.values()))]


def _export(module: _NetworkMethod, sample: Inputs, other: Inputs) -> bytes:
    try:  # hidden from transformers' import check: a checkpoint's own code can run on torch alone
        import onnx
    except ImportError:
        raise ImportError("tracing a model's ONNX graphs needs one more package: pip install onnx") from None
    # A first axis always varies. The others stay fixed where they can, which lets ONNX Runtime fuse more.
    axes = {
        name: {
            axis: f"{name}_{axis}"
            for axis, size in enumerate(array.shape)
            if not axis or size != other[name].shape[axis]
        }
        for name, array in sample.items()
    }
    content: Any = io.BytesIO()
    torch.onnx.export(
        module,
        tuple(map(torch.tensor, sample.values())),
        content,
        input_names=list(sample),
        dynamic_axes=axes,
        opset_version=_OPSET,
        dynamo=False,
        # These three leave each weight as an input, under its own name.
        export_params=False,
        do_constant_folding=False,
        keep_initializers_as_inputs=True,
    )
    model, weights = onnx.load_from_string(content.getvalue()), module.state_dict()
    for entry in [entry for entry in model.graph.input if entry.name in weights]:
        model.graph.input.remove(entry)
        weight = model.graph.initializer.add(name=entry.name, data_type=entry.type.tensor_type.elem_type)
        weight.dims.extend(weights[entry.name].shape)
        weight.data_location = onnx.TensorProto.EXTERNAL
        weight.external_data.add(key="location", value=entry.name)
    return model.SerializeToString()
