"""The model: a scorer that reads one turn, and a belief update that carries the state across turns."""

import os
from dataclasses import dataclass
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .checkpoint import checkpoint_files, read_card, read_checked, write_folder
from .configuration_sim import SimConfig
from .layers import Scores
from .mention_scorer import MentionScorer
from .pair_scorer import PairScorer
from .processing_sim import ONTOLOGY_PREFIX, SimProcessor
from .uploading import upload_checkpoint

_TURN_LOSS_WEIGHT = 0.3  # beside a loss on the belief, which is what gets scored


@dataclass
class SimOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None


class SimModel(PreTrainedModel):
    config_class = SimConfig
    main_input_name = "word_vectors"

    def __init__(self, config: SimConfig, processor: SimProcessor | None = None) -> None:
        super().__init__(config)
        self.scorer = PairScorer(config) if config.scorer == "pair" else MentionScorer(config)
        # Kept here so that saving or pushing the model alone gives a whole checkpoint.
        self.processor = processor
        self.card = ""
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        # PyTorch's own initialization, not the N(0, 0.02) of transformers. Loading sets every weight, or fails.
        reset = getattr(module, "reset_parameters", None)
        if reset and not any(getattr(weight, "_is_hf_initialized", False) for weight in module.parameters()):
            reset()

    def encode_ontology(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return self.scorer.encode_ontology(**inputs)

    def step(self, ontology: dict[str, Tensor], belief: Tensor, inputs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        """Advance a batch of dialogues by one turn: the new belief, the request logits, the attention."""
        scores = self.scorer.forward(ontology, **inputs)
        belief = self.scorer.update.forward(ontology, belief, scores.goals, *scores.controls)
        return belief, scores.requests, scores.attention

    def forward(
        self,
        labels: Tensor | None = None,
        state_labels: Tensor | None = None,
        step_sizes: list[int] | None = None,
        **inputs: Tensor,
    ) -> SimOutput:
        """Score a processor's batch: `logits` is [turns, pairs], in the order of `processor.ontology.pairs`.

        `labels` has the same shape, with 1 for what a turn informs or requests. For whole dialogues, longest first and
        interleaved (`step_sizes[i]` of them have a turn i), `state_labels` [turns, slots] adds a loss on the belief.
        """
        inputs = {name: part.to(self.dtype) if part.is_floating_point() else part for name, part in inputs.items()}
        names = [name for name in inputs if name.startswith(ONTOLOGY_PREFIX)]
        ontology_inputs = {name.removeprefix(ONTOLOGY_PREFIX): inputs.pop(name) for name in names}
        goal_cells, empty_belief = ontology_inputs.pop("goal_cells"), ontology_inputs.pop("empty_belief")
        ontology = self.encode_ontology(ontology_inputs)
        scores: Scores = self.scorer(ontology, **inputs)
        goals, requests = scores.goals.float(), scores.requests.float()
        logits = torch.cat([goals.flatten(1).index_select(1, goal_cells), requests], 1)
        if labels is None:
            return SimOutput(logits=logits)

        goal_labels, request_labels = labels.float().split([len(goal_cells), requests.shape[1]], 1)
        cell_labels = goals.new_zeros(goals.flatten(1).shape).index_copy(1, goal_cells, goal_labels).view_as(goals)
        with torch.autocast(goals.device.type, enabled=False):
            loss = self.scorer.update.loss(ontology, goals, cell_labels)
            if state_labels is not None and step_sizes:
                belief, beliefs = empty_belief.expand(step_sizes[0], -1, -1), []
                parts = (part.float() if part.is_floating_point() else part for part in (goals, *scores.controls))
                for step in zip(*(part.split(step_sizes) for part in parts), strict=True):
                    belief = self.scorer.update(ontology, belief[: len(step[0])], *step)
                    beliefs.append(belief)
                right = torch.cat(beliefs).flatten(1).gather(1, state_labels.clamp(min=0))
                loss = _TURN_LOSS_WEIGHT * loss - ((right + 1e-4).log() * (state_labels >= 0)).sum()
            loss = loss + F.binary_cross_entropy_with_logits(requests, request_labels, reduction="sum")
        return SimOutput(loss=loss / len(logits), logits=logits)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        source = pretrained_model_name_or_path
        # Mapped weights would change, or vanish, when someone copies another checkpoint over this one.
        options = {"disable_mmap": True, "ignore_mismatched_sizes": True, "output_loading_info": True}
        try:
            model, report = super().from_pretrained(source, *args, **{**kwargs, **options})
        except SafetensorError as error:
            raise ValueError(f"{source}: model.safetensors is damaged: {error}") from None
        read_checked(source, "model.safetensors", model.config, kwargs)
        misshapen = (name for name, *_ in report["mismatched_keys"])
        if wrong := sorted({*report["missing_keys"], *report["unexpected_keys"], *misshapen}):
            raise ValueError(f"{source}: the weights do not fit config.json, at {wrong[0]} and {len(wrong) - 1} more")
        model.processor = SimProcessor.from_pretrained(source, **{**kwargs, "config": model.config})
        model.card = read_card(source, kwargs)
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
