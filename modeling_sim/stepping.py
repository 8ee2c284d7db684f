"""What tracking needs of either recipe."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from .dialogue import Turn
from .text import DONTCARE

# By slot and value; None is "not set". In a `multiple` slot, each value has a probability of its own.
Belief = dict[str, dict[str | None, float]]
WeighedWord = tuple[int, int, float]  # start, end and weight, in the text of the best hypothesis


_TIE = 0.999


def decode(belief: Mapping[str | None, float], multiple: bool) -> tuple[list[str], float]:
    """The values that a slot holds, and the probability that it holds just those."""
    if multiple and belief.get(DONTCARE, 0) <= 0.5:
        held = [value for value, probability in belief.items() if value and probability > 0.5]
        return held, math.prod(max(probability, 1 - probability) for value, probability in belief.items() if value)
    if len(belief) == 1:
        [(best, probability)] = belief.items()
    else:
        # Values can tie, and rounding errors must not choose between them.
        least = _TIE * max(belief.values(), default=0)
        tied = [value for value, probability in belief.items() if probability >= least]
        best = tied[0] if len(tied) == 1 else min(tied, key=str, default=None)
        probability = belief.get(best, 0.0)
    return [best] if best else [], probability


class Step(NamedTuple):
    """A dialogue after one more turn."""

    memory: Any
    requests: list[str]
    task: str | None
    detail: Any  # what `Stepper.evidence` needs
    unclear: Mapping[str, dict[str, Any]] = {}
    refused: Mapping[str, list[str]] = {}
    task_probability: float = 1.0


class Stepper(Protocol):
    """A model bound to one ontology. A memory is immutable, and only its stepper knows what is in it."""

    start: Any

    def read(self, turns: Sequence[Turn]) -> Sequence[Any]: ...

    def cost(self, turn: Any) -> tuple[int, int]:
        """A turn's words, and the numbers that each word adds to the largest tensors."""

    def step(self, memories: Sequence[Any], turns: Sequence[Any]) -> list[Step]: ...

    def evidence(self, step: Step, slot: str, values: list[str]) -> list[WeighedWord]: ...

    def belief(self, memory: Any) -> Belief: ...

    def assign(self, memory: Any, slot: str, values: list[str]) -> Any:
        """As if the user had clearly said so."""

    def save(self, memory: Any) -> dict[str, Any]:
        """What a saved session needs beside the belief."""

    def restore(self, saved: Mapping[str, Any], belief: Belief) -> Any:
        """`belief` is the part of the saved one that the ontology still allows, in the ontology's spelling."""
