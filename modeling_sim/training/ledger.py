"""Keeps the labels of a dialogue that is being generated."""

from dataclasses import dataclass, field
from datetime import datetime

from ..dialogue import Act, Span, Turn
from ..ontology import Ontology
from ..text import DONTCARE, join_values, label_key

Goal = tuple[str, str]  # a slot and a value


@dataclass
class Exchange:
    """What is said in one turn, and what the user does by it."""

    system: str = ""
    user: str = ""
    acts: list[Act] = field(default_factory=list)
    goals: list[Goal] = field(default_factory=list)  # an empty value clears the slot
    refusals: list[Goal] = field(default_factory=list)
    unclear: dict[str, str] = field(default_factory=dict)
    requests: list[str] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)


class Ledger:
    def __init__(self, ontology: Ontology, now: datetime) -> None:
        self._slots, self.now = ontology.slots, now
        self._is_timed = any(slot.type in ("date", "time") for slot in self._slots.values())
        self._is_marked = any(slot.open or slot.parsed for slot in self._slots.values())
        self.held: dict[str, list[str]] = {}
        self._refused: dict[str, list[str]] = {}
        self.task = "" if ontology.tasks else None  # an empty task says that there is none yet
        self.turns: list[Turn] = []

    def record(self, exchange: Exchange) -> None:
        """Labels of slots that the ontology lacks are dropped, so their words become ones to read past."""
        for slot, value in exchange.refusals:
            self.held[slot] = _without(self.held.get(slot, []), value)
            if slot in self._slots and self._slots[slot].type != "boolean":
                self._refused[slot] = [*_without(self._refused.get(slot, []), value), value]
        for slot, value in exchange.goals:
            adds = slot in self._slots and self._slots[slot].multiple and value not in ("", DONTCARE)
            others = _without(self.held.get(slot, []), DONTCARE) if adds else []
            self.held[slot] = [*_without(others, value), value] if value else []
            self._refused[slot] = _without(self._refused.get(slot, []), value)
        spans = tuple(dict.fromkeys(span for span in exchange.spans if span.slot in self._slots))
        self.turns.append(
            Turn(
                exchange.user,
                system=exchange.system,
                system_acts=tuple(exchange.acts),
                state=self._joined(self.held),
                requests=tuple(dict.fromkeys(exchange.requests)),
                task=self.task,
                spans=spans if self._is_marked else None,
                now=self.now if self._is_timed else None,
                refused=self._joined(self._refused),
                unclear={slot: text for slot, text in exchange.unclear.items() if slot in self._slots},
            )
        )

    def _joined(self, by_slot: dict[str, list[str]]) -> dict[str, str]:
        return {slot: join_values(values) for slot, values in by_slot.items() if values and slot in self._slots}


def _without(values: list[str], value: str) -> list[str]:
    return [other for other in values if label_key(other) != label_key(value)]
