"""The `tuned` recipe's network."""

from typing import Any

from torch import Tensor, nn

from .belief import BeliefUpdate
from .configuration_sim import SimConfig
from .encoder import TurnEncoder
from .inputs import STEP_INPUTS, CandidateInputs, EncodedOntology, StepOutputs, TurnInputs
from .scorer import Scorer


class CandidateNetwork(nn.Module):
    """A turn takes two calls, `encode` and `step`, since the tagger's proposals become candidates in between."""

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.encoder, self.scorer, self.update = TurnEncoder(config), Scorer(config), BeliefUpdate(config)

    def encode(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """The states, and the tags as probabilities."""
        states, tag_logits = self.encoder.forward(words)
        return states, tag_logits.sigmoid()

    def step(
        self,
        ontology: EncodedOntology,
        turns: TurnInputs,
        candidates: CandidateInputs,
        states: Tensor,
        traces: Tensor,
        topics: Tensor,
    ) -> StepOutputs:
        scores = self.scorer.forward(ontology, states, turns, candidates)
        updated = self.update.forward(
            *(ontology.task_mask, ontology.has_task, ontology.task_rows),
            *(scores.readings, scores.evidence, scores.values, scores.heard),
            *(candidates.candidate_query, candidates.candidate_twin, candidates.candidate_adds, traces, topics),
        )
        return StepOutputs(
            updated.traces,
            updated.topics,
            scores.requests,
            updated.unclear,
            updated.odds,
            scores.roles,
            scores.attention,
        )

    def step_flat(self, *tensors: Tensor) -> StepOutputs:
        """`step`, with the fields of its arguments one after another, as STEP_INPUTS names them."""
        named = dict(zip(STEP_INPUTS, tensors, strict=True))

        def group(kind: Any) -> Any:
            return kind(*(named[field] for field in kind._fields))

        ontology, turns, candidates = map(group, (EncodedOntology, TurnInputs, CandidateInputs))
        return self.step(ontology, turns, candidates, named["states"], named["traces"], named["topics"])
