"""What tracking needs of either recipe."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from .dialogue import Turn

Belief = dict[str, dict[str | None, float]]  # by slot and value; None is "not set"
WeighedWord = tuple[int, int, float]  # start, end and weight, in the text of the best hypothesis


class Step(NamedTuple):
    """A dialogue after one more turn."""

    memory: Any
    requests: list[str]
    task: str | None
    detail: Any  # what `Stepper.evidence` needs


class Stepper(Protocol):
    """A model bound to one ontology. A memory is immutable, and only its stepper knows what is in it."""

    start: Any

    def read(self, turns: Sequence[Turn]) -> Sequence[Any]: ...

    def cost(self, turn: Any) -> tuple[int, int]:
        """A turn's words, and the numbers that each word adds to the largest tensors."""

    def step(self, memories: Sequence[Any], turns: Sequence[Any]) -> list[Step]: ...

    def evidence(self, step: Step, slot: str, value: str | None) -> list[WeighedWord]: ...

    def belief(self, memory: Any) -> Belief: ...

    def assign(self, memory: Any, slot: str, value: str | None) -> Any:
        """As if the user had clearly said so."""

    def with_belief(self, memory: Any, belief: Belief) -> Any:
        """Replaces the belief in the slots that are given."""

    def save(self, memory: Any) -> dict[str, Any]:
        """What a saved session needs beside the belief."""

    def restore(self, saved: Mapping[str, Any]) -> Any: ...
