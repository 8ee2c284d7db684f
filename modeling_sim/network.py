"""The `tuned` recipe's network."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from .belief import BeliefUpdate
from .candidates import Candidates
from .configuration_sim import SimConfig
from .encoder import TurnEncoder
from .inputs import Array, CandidateInputs, TurnInputs
from .scorer import USER_HEADS, EncodedOntology, Scorer


class StepOutputs(NamedTuple):
    traces: Array  # [C, TRACES]
    topics: Array  # [N, Q, topic size + 1]
    requests: Array  # [N, Q] logits
    odds: Array  # [C, 1]
    roles: Array  # [L]
    attention: Array  # [N, USER_HEADS, Q, T]


class CandidateNetwork(nn.Module):
    """A turn takes two calls, `encoder` and `step`, since the tagger's proposals become candidates in between."""

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.encoder, self.scorer, self.update = TurnEncoder(config), Scorer(config), BeliefUpdate(config)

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
            *(ontology.kinds, ontology.task_rows, scores.readings, scores.evidence, scores.values, scores.heard),
            *(candidates.candidate_query, candidates.candidate_twin, traces, topics),
        )
        attention = scores.attention[:, :USER_HEADS]
        return StepOutputs(updated.traces, updated.topics, scores.requests, updated.odds, scores.roles, attention)

    def step_flat(self, *tensors: Tensor) -> StepOutputs:
        """`step`, with the fields of its arguments one after another, as STEP_INPUTS names them."""
        named = dict(zip(STEP_INPUTS, tensors, strict=True))
        ontology, turns, candidates = (
            kind(*(named[field] for field in kind._fields)) for kind in (EncodedOntology, TurnInputs, CandidateInputs)
        )
        return self.step(ontology, turns, candidates, named["states"], named["traces"], named["topics"])  # type: ignore[arg-type]


STEP_INPUTS = (*EncodedOntology._fields, *TurnInputs._fields, *CandidateInputs._fields, "states", "traces", "topics")


def ontology_arrays(candidates: Candidates) -> dict[str, np.ndarray]:
    """The arguments of `Scorer.encode_ontology`."""
    queries = candidates.featurizer.queries
    arrays = {"vectors": queries.vectors, "kinds": queries.kinds, "task_rows": queries.task_rows}
    return {**{name: array[None] for name, array in arrays.items()}, "values": candidates.value_vectors}
