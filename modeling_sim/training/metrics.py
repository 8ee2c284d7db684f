"""Exact-match scores. A gold value outside the ontology can never be predicted, so it counts as an error."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from ..confidence import platt
from ..dialogue import Dialogue, Turn, read_values
from ..ontology import Ontology
from ..text import label_key
from ..tracking import Result
from .labels import all_turns, changes, single_goals

MEASURES = ("joint_goal", "turn_request", "turn_inform")
SURE = 0.8  # the joint confidence from which a turn counts as sure


class Outcomes:
    """Whether each turn was right, by measure and by slot. `slots` restricts the goal to a subset."""

    def __init__(
        self, dialogues: list[Dialogue], results: list[list[Result]], ontology: Ontology, slots: Sequence[str] = ()
    ) -> None:
        self.dialogues, self.results, self.ontology = dialogues, results, ontology
        turns, flat = all_turns(dialogues), [result for dialogue in results for result in dialogue]
        self._ontologies = [dialogue.ontology or ontology for dialogue in dialogues for _ in dialogue.turns]
        self._tracked = dict.fromkeys(slot for own in dict.fromkeys(self._ontologies) for slot in own.slots)
        self.slots = list(slots or self._tracked | dict.fromkeys(slot for turn in turns for slot in turn.state or {}))
        self._is_scored = set(self.slots).__contains__
        self.gold = [self._scored(turn.state or {}) for turn in turns]
        self.predicted = [self._scored(_as_labelled(r["state"], turn)) for turn, r in zip(turns, flat, strict=True)]
        self.turn_numbers = np.array([number for d in dialogues for number in range(1, len(d.turns) + 1)])
        self.confidence = np.array([result["joint_confidence"] for result in flat])
        states = list(zip(self.gold, self.predicted, strict=True))
        earlier = [({}, {}) if number == 1 else states[turn - 1] for turn, number in enumerate(self.turn_numbers)]
        self.right = {
            "joint_goal": np.array([gold == predicted for gold, predicted in states]),
            "turn_request": np.array([set(t.requests) == set(r["requests"]) for t, r in zip(turns, flat, strict=True)]),
            "turn_inform": np.array(
                [changes(a[0], b[0]) == changes(a[1], b[1]) for a, b in zip(earlier, states, strict=True)]
            ),
        }
        tasks = [turn.task == result.get("task") for turn, result in zip(turns, flat, strict=True) if turn.task]
        self.task_accuracy = _mean(tasks)
        pairs = list(zip(turns, flat, strict=True))
        self._refusals = [_same_refusals(t.refused, r.get("refused", {})) for t, r in pairs if t.refused is not None]
        self._unclear = [t.unclear.keys() == r.get("unclear", {}).keys() for t, r in pairs if t.unclear is not None]
        self.slot_right = {slot: np.array([g.get(slot) == p.get(slot) for g, p in states]) for slot in self.slots}

    def scores(self) -> dict[str, Any]:
        outside: Counter[tuple[str, str]] = Counter()
        for turn, state, ontology in zip(all_turns(self.dialogues), self.gold, self._ontologies, strict=True):
            outside.update(goal for goal in state.items() if not ontology.find_value(*goal))
            outside.update(("request", name) for name in turn.requests if not ontology.find_request(name))
        whole = self._tracked.keys() <= set(self.slots)  # joint confidence covers every slot
        return {
            **{measure: float(right.mean()) for measure, right in self.right.items()},
            "task_accuracy": self.task_accuracy,
            "slot_accuracy": {slot: float(right.mean()) for slot, right in self.slot_right.items()},
            "slot_f1": self._slot_f1(),
            "refused_accuracy": _mean(self._refusals),
            "unclear_accuracy": _mean(self._unclear),
            "sure_share": _mean(self.confidence >= SURE),
            "sure_joint_goal": _mean(self.right["joint_goal"][self.confidence >= SURE]),
            "calibration_error": calibration_error(self.confidence, self.right["joint_goal"]) if whole else None,
            "turns": len(self.gold),
            "dialogues": len(self.dialogues),
            "outside_ontology": [{"slot": s, "value": v, "turns": count} for (s, v), count in outside.most_common()],
        }

    def interval(self, right: np.ndarray, samples: int = 1000) -> tuple[float, float]:
        """A 95% interval from resampling whole dialogues, since an error lasts for the rest of its dialogue."""
        starts = np.flatnonzero(self.turn_numbers == 1)
        hits, sizes = np.add.reduceat(right.astype(int), starts), np.diff([*starts, len(right)])
        rng = np.random.default_rng(0)
        draws = (rng.integers(len(starts), size=len(starts)) for _ in range(samples))
        low, high = np.percentile([hits[draw].sum() / sizes[draw].sum() for draw in draws], [2.5, 97.5])
        return float(low), float(high)

    def _slot_f1(self) -> dict[str, float]:
        """Over the values that each turn's state holds. A slot that is never set, and never predicted, has none."""
        shared, total = Counter[str](), Counter[str]()
        for states in zip(self.gold, self.predicted, strict=True):
            gold, predicted = ({(s, label_key(value)) for s, value in single_goals(state)} for state in states)
            shared.update(slot for slot, _ in gold & predicted)
            total.update(slot for slot, _ in (*gold, *predicted))
        return {slot: 2 * shared[slot] / total[slot] for slot in self.slots if total[slot]}

    def _scored(self, state: dict[str, str]) -> dict[str, str]:
        return {slot: value for slot, value in state.items() if self._is_scored(slot)}


def _mean(outcomes: Any) -> float | None:
    return float(np.mean(outcomes)) if len(outcomes) else None


def _same_refusals(gold: dict[str, str], predicted: dict[str, list[Any]]) -> bool:
    keys = {slot: label_key(read_values(values, slot)) for slot, values in predicted.items()}
    return keys == {slot: label_key(values) for slot, values in gold.items()}


def _as_labelled(state: dict[str, Any], turn: Turn) -> dict[str, str]:
    """A predicted state, with each value that is right, in any accepted spelling or letter case, spelt as the label."""
    gold, spelt = turn.state or {}, {}
    for slot, typed in state.items():
        value = read_values(typed, slot)
        if slot in gold and value != gold[slot]:
            accepted = [gold[slot], *(other for name, other in turn.also if name == slot)]
            value = gold[slot] if label_key(value) in map(label_key, accepted) else value
        spelt[slot] = value
    return spelt


def calibration_bins(confidence: np.ndarray, right: np.ndarray) -> list[tuple[int, float, float]]:
    """Turns, mean confidence and accuracy in each tenth of the confidence range that has any turn."""
    bins = np.minimum(confidence * 10, 9).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [(int(m.sum()), float(confidence[m].mean()), float(right[m].mean())) for m in members]


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    return sum(turns * abs(said - was) for turns, said, was in calibration_bins(confidence, right)) / len(right)


def fit_confidence(beliefs: Sequence[Sequence[float]], right: np.ndarray) -> tuple[float, float]:
    """The likeliest slope and scale, given each slot's top belief in each turn, and which turns were wholly right."""
    flat, starts = np.minimum(np.concatenate(beliefs), 1), np.cumsum([0, *map(len, beliefs[:-1])])

    def likelihood(slope: float, scale: float) -> float:
        joint = np.clip(np.multiply.reduceat(platt(flat, slope, scale), starts), 1e-3, 1 - 1e-3)
        prior = -2 * np.log(slope) ** 2 - np.log(scale) ** 2 / 2  # keeps a small validation set from an extreme choice
        return np.log(np.where(right, joint, 1 - joint)).sum() + prior

    choices = product(np.geomspace(0.2, 2, 41), np.geomspace(0.1, 10, 47))
    slope, scale = max(choices, key=lambda choice: likelihood(*choice))
    return round(float(slope), 4), round(float(scale), 4)
