"""Takes dialogues through one turn as the paper does: a slot's best value above a threshold replaces the last."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from .dialogue import Turn
from .ontology import Pair
from .paper_features import PaperFeaturizer, PaperTurn
from .stepping import Belief, Step, WeighedWord


class PaperStepper:
    """Its memory is the belief itself."""

    def __init__(self, model: Any, featurizer: PaperFeaturizer) -> None:
        self._scorer, self._device, self._threshold = model.scorer, model.device, model.config.threshold
        self._featurizer, self._ontology = featurizer, featurizer.ontology
        with torch.inference_mode():
            self._pairs = self._scorer.encode_ontology(**self._tensors(featurizer.ontology_inputs()))
        self._slot_ends = np.cumsum([len(values) + 2 for values in self._ontology.informable.values()]).tolist()
        self.start: Belief = {slot: {None: 1.0} for slot in self._ontology.informable}

    def read(self, turns: Sequence[Turn]) -> list[PaperTurn]:
        return self._featurizer.read(turns)

    def cost(self, turn: PaperTurn) -> tuple[int, int]:
        return self._featurizer.cost(turn)

    def step(self, memories: Sequence[Belief], turns: Sequence[PaperTurn]) -> list[Step]:
        with torch.inference_mode():
            logits, attention = self._scorer(self._pairs, **self._tensors(self._featurizer.collate(turns)))
        pairs, steps, first_reading = self._ontology.pairs, [], 0
        rows = zip(memories, turns, logits.cpu().numpy(), logits.sigmoid().cpu().numpy(), strict=True)
        for memory, turn, scores, probabilities in rows:
            belief = dict(memory)
            for start, end in zip([0, *self._slot_ends], self._slot_ends, strict=False):
                best = start + scores[start:end].argmax()
                if probabilities[best] > self._threshold:
                    belief[pairs[best].slot] = {pairs[best].value: float(probabilities[best])}
            asked = zip(self._ontology.requestable, scores[self._slot_ends[-1] :], strict=True)
            steps.append(
                Step(belief, [name for name, score in asked if score > 0], None, (turn, attention[first_reading:]))
            )
            first_reading += sum(len(utterance.patterns) for utterance in turn.utterances)
        return steps

    def evidence(self, step: Step, slot: str, values: list[str]) -> list[WeighedWord]:
        turn, attention = step.detail
        best, pair = turn.utterances[0], self._ontology.pairs.index(Pair(slot, values[0] if values else None))
        weights = attention[best.pair_readings[pair], pair].tolist()
        return [(t.start, t.start + len(t.text), weight) for t, weight in zip(best.tokens, weights, strict=False)]

    def belief(self, memory: Belief) -> Belief:
        return memory

    def assign(self, memory: Belief, slot: str, values: list[str]) -> Belief:
        return memory | {slot: {values[0] if values else None: 1.0}}

    def save(self, memory: Belief) -> dict[str, Any]:
        return {}

    def restore(self, saved: Mapping[str, Any], belief: Belief) -> Belief:
        return self.start | belief

    def _tensors(self, arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
        return {name: torch.as_tensor(array, device=self._device) for name, array in arrays.items()}
