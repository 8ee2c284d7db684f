"""The model: either recipe's network in the role of a Hugging Face model."""

import os
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .backends import TorchBackend
from .checkpoint import checkpoint_files, read_card, reader_of, write_folder
from .checkpoint_reading import WEIGHTS_FILE, resolve_base
from .configuration_sim import SimConfig
from .graphs import trace_graphs
from .inputs import STEP_INPUTS
from .layers import MASKED
from .network import CandidateNetwork
from .onnx_backend import OnnxBackend
from .onnx_model import bind_network
from .paper_scorer import PaperScorer
from .paper_stepper import PaperStepper
from .processing_sim import ONTOLOGY_PREFIX, SimProcessor
from .tracking import Tracker
from .uploading import upload_checkpoint


@dataclass
class SimOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None


class SimModel(PreTrainedModel):
    config_class = SimConfig

    def __init__(self, config: SimConfig, processor: SimProcessor | None = None) -> None:
        super().__init__(config)
        self.scorer: Any = PaperScorer(config) if config.scorer == "pair" else CandidateNetwork(config)
        # Kept here so that saving or pushing the model alone gives a whole checkpoint.
        self.processor = processor
        self.card = ""
        self.graphs: dict[str, bytes] = {}  # the checkpoint's, which hold no weights
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        # PyTorch's own initialization, not the N(0, 0.02) of transformers. Loading sets every weight, or fails.
        reset = getattr(module, "reset_parameters", None)
        if reset and not any(getattr(weight, "_is_hf_initialized", False) for weight in module.parameters()):
            reset()

    def forward(self, labels: Tensor | None = None, **inputs: Tensor) -> SimOutput:
        """Score a processor's batch of single turns: `logits` is [turns, pairs], as in `processor.ontology.pairs`.

        `labels` has the same shape, with 1 for what a turn informs or requests.
        """
        if self.dtype != torch.float32:
            if labels is not None and torch.is_grad_enabled():
                raise ValueError(f"the weights are {self.dtype}; to train them, load them as float32")
            return self._in_full_precision()(labels, **inputs)
        names = [name for name in inputs if name.startswith(ONTOLOGY_PREFIX)]
        ontology = {name.removeprefix(ONTOLOGY_PREFIX): inputs.pop(name) for name in names}
        if self.config.scorer == "pair":
            logits = self.scorer(self.scorer.encode_ontology(**ontology), **inputs)[0]
        else:
            logits = self._score_candidates(ontology, inputs)
        if labels is None:
            return SimOutput(logits=logits)
        losses = F.binary_cross_entropy_with_logits(logits, labels.to(logits.dtype), reduction="none")
        return SimOutput(loss=(losses * (logits > MASKED)).sum() / len(logits), logits=logits)

    def _score_candidates(self, ontology: dict[str, Tensor], inputs: dict[str, Tensor]) -> Tensor:
        """A listed value that is no candidate in its turn gets the logit MASKED."""
        named = {**inputs, **self.scorer.scorer.encode_ontology(**ontology)._asdict()}
        named["states"] = self.scorer.encoder(inputs["words"])[0]
        outputs = self.scorer.step_flat(*(named[name] for name in STEP_INPUTS))
        logits = F.pad(outputs.odds[:, 0].clamp(min=torch.finfo().tiny).log(), (0, 1), value=MASKED)
        return torch.cat([logits[inputs["pair_candidates"]], outputs.requests[:, inputs["request_rows"]]], 1)

    def _in_full_precision(self) -> SimModel:
        """Odds overflow half precision, and beliefs are products of small numbers, which it loses."""
        return self if self.dtype == torch.float32 else deepcopy(self, {id(self.processor): self.processor}).float()

    @property
    def suits_onnx(self) -> bool:
        return self.device.type == "cpu" and self.config.scorer != "pair"

    def binder(self, backend: str = "torch") -> Callable[[SimProcessor], Tracker]:
        """A function that gives a tracker for any processor's ontology. The trackers share one backend."""
        if backend == "onnx" and not self.suits_onnx:
            raise ValueError('backend="onnx" runs checkpoints of the tuned recipe, with device="cpu"')
        model = self._in_full_precision()
        if self.config.scorer == "pair":
            return lambda processor: Tracker(PaperStepper(model, processor.featurizer), processor.ontology, self.config)
        weights = {name: weight.cpu().contiguous().numpy() for name, weight in model.state_dict().items()}
        # PyTorch shares out each operation itself. ONNX Runtime gets a group per thread, and releases the GIL.
        if backend == "torch":
            return bind_network(TorchBackend(model.scorer, model.device), weights, self.config, lambda: 1)
        self.graphs = self.graphs or trace_graphs(model.scorer, self._processor_for(None))
        return bind_network(OnnxBackend(self.graphs, weights), weights, self.config, lambda: torch.get_num_threads())

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        source = resolve_base(pretrained_model_name_or_path)
        # Mapped weights would change, or vanish, when someone copies another checkpoint over this one.
        options = {"disable_mmap": True, "ignore_mismatched_sizes": True, "output_loading_info": True}
        try:
            model, report = super().from_pretrained(source, *args, **{**kwargs, **options})
        except SafetensorError as error:
            raise ValueError(f"{source}: model.safetensors is damaged: {error}") from None
        reader = reader_of(source, model.config, kwargs)
        reader.read(WEIGHTS_FILE)
        misshapen = (name for name, *_ in report["mismatched_keys"])
        if wrong := sorted({*report["missing_keys"], *report["unexpected_keys"], *misshapen}):
            raise ValueError(f"{source}: the weights do not fit config.json, at {wrong[0]} and {len(wrong) - 1} more")
        model.processor = SimProcessor.from_pretrained(source, **{**kwargs, "config": model.config})
        model.card, model.graphs = read_card(source, kwargs), reader.graphs()
        return (model, report) if kwargs.get("output_loading_info") else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], ontology: Any = None, **options: Any) -> None:
        """Write a whole checkpoint: weights, processor, code and card. `ontology` replaces the one it tracks."""
        if options.get("push_to_hub"):
            raise ValueError("save_pretrained does not upload: call push_to_hub")
        write_folder(checkpoint_files(self, self._processor_for(ontology)), save_directory)

    def push_to_hub(self, repo_id: str, ontology: Any = None, **options: Any) -> Any:
        """Upload a whole checkpoint. Options: `private`, `token`, `revision`, `commit_message`, `create_pr`."""
        return upload_checkpoint(self, self._processor_for(ontology), repo_id, **options)

    def _processor_for(self, ontology: Any) -> SimProcessor:
        if self.processor is None:
            raise ValueError("a checkpoint needs a processor: build the model as SimModel(config, processor)")
        return self.processor if ontology is None else self.processor.with_ontology(ontology)
