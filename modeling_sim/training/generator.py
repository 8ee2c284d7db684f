"""Writes labelled dialogues for any ontology."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from ..dialogue import Dialogue, Turn
from ..ontology import Ontology
from ..text import DONTCARE, name_as_words
from . import system_templates as system
from . import templates as say
from .exchanges import Exchanges
from .labels import as_record
from .phrases import Phrases

ID_PREFIX = "generated-"


def generate_dialogues(
    ontology: Ontology,
    count: int,
    seed: int | str = 0,
    stray_words: Sequence[str] = (),
    labels: Mapping[str, Sequence[str]] | None = None,
    phrases: Phrases | None = None,
) -> list[Dialogue]:
    """The arguments are those of `Wording`."""
    writer = Writer(ontology, phrases or Phrases(), random.Random(seed), stray_words, labels)
    return [Dialogue(f"{ID_PREFIX}{number}", writer.dialogue(ontology)) for number in range(count)]


def generate(ontology: Any, count: int, seed: int | str = 0) -> list[dict[str, Any]]:
    """As records."""
    return list(map(as_record, generate_dialogues(Ontology.load(ontology), count, seed)))


class Writer(Exchanges):
    """Plans a dialogue: for each of its tasks, an opening and some exchanges."""

    def dialogue(self, tracked: Ontology) -> list[Turn]:
        self.begin(tracked)
        tasks = list(self.ontology.tasks)
        chosen: list[Any] = self.rng.sample(tasks, min(len(tasks), self.pick([1, 1, 2]))) or [None]
        for task in chosen:
            self._episode(task, last=task == chosen[-1])
        return self.ledger.turns

    def _slots_of(self, task: str | None) -> list[str]:
        slots = self.ontology.slots.items()
        return [name for name, slot in slots if slot.task in (task, None) and (slot.values or slot.open or slot.parsed)]

    def _episode(self, task: str | None, last: bool) -> None:
        self.task, self.slots = task, self._slots_of(task)
        if not self.slots and not task:
            raise ValueError("dialogues cannot be generated for an ontology with no values")
        self._dropped, self._just_given, self._waiting = [], [], None
        exchanges = {self.ask: 28 + 3 * len(self.slots), self.ask_two: 3 + len(self.slots), self.list_options: 8}
        exchanges |= {self.confirm: 14, self.propose: 12, self.summarize: 5, self.fail: 9, self.revise: 12}
        exchanges |= {self.offer: 20 if len(self.slots) < 5 else 6, self.chat: 10}
        exchanges |= {self.describe: 18 if len(self.slots) < 5 else 6}
        plan = self.rng.choices(
            list(exchanges), list(exchanges.values()), k=self.rng.randint(2, 3 + min(len(self.slots), 9) // 3)
        )
        if self.chance(0.1):  # a correction must outlast a system that goes on as before
            plan = [self.revise, *[self.offer] * 3]
        if not self.slots:  # a task such as asking for a person
            plan, last = [], False
        greets = [self.small_talk] if not self.ledger.turns and self.chance(0.08) else []
        closes = [self.closing] if last and self.chance(0.35) else []
        for exchange in [*greets, self.opening, *plan, *closes]:
            self.turn.user = self.polish(self.late_answer() if self._waiting else exchange())
            before, self._just_given = self.held, self.turn.goals
            self.finish_turn()
            self._dropped += [goal for goal in before if goal not in self.held and goal[1] != DONTCARE]

    def opening(self) -> str:
        """The user names the task, and may give goals, or ask for one that an earlier task has."""
        earlier = [(slot, values[0]) for slot, values in self.ledger.held.items() if values and slot not in self.slots]
        if earlier or self.chance(0.25):
            self.turn.system = self.fill(system.ANYTHING_ELSE if earlier else system.WELCOME)
        if self.ledger.task is not None:
            self.ledger.task = self.task
        openers = self.phrases.openers.get(self.task)
        things = [slot for slot in self.slots if self.kind(slot) == "thing"]
        if len(things) == 1 and not earlier and self.chance(0.35):  # people start with what they have come about
            return self.inform(
                [*things, *(slot for slot in self.free_slots(self.pick([0, 1, 2])) if slot not in things)]
            )
        if not (self.task or openers):
            vague = {
                lambda: self.fill(say.INFORM, wish=f"a {self.pick(say.THINGS)}"): 10,
                self.request: 3,
                self.ask_about: 3,
                self.request_with_goal: 5,
            }
            return self.one_of({**vague, self.indifference: 2, lambda: self.addition(self.pick([1, 1, 2, 2, 3])): 82})
        if not earlier and self.chance(0.25):
            slots = self.free_slots(self.pick([1, 2, 3]))
            if not self.task or (self.phrases.slots and any(self.ontology.slots[slot].task for slot in slots)):
                return self.inform(slots)
        description = self.ontology.tasks.get(self.task or "", "").lower()
        if openers and self.chance(0.85):
            parts = [self.pick(openers).rstrip("?.!")]
        elif description and self.chance(0.5):
            parts = [self.fill(say.TASK, wish=description).rstrip("?")]
        else:
            parts = [self.fill(say.INFORM, wish=f"a {name_as_words(self.task or self.pick(say.THINGS))}").rstrip("?")]
        shared = [
            (slot, other, value)
            for other, value in earlier
            for slot in self.slots
            if self._can_share(slot, other, value)
        ]
        if shared and self.chance(0.4):
            slot, other, value = self.pick(shared)
            self.want(slot, value)
            is_date = self.ontology.slots[slot].type == "date"
            parts.append(self.fill(say.SAME_DAY) if is_date else self.fill(say.SAME, other))
        return " ".join([*parts, *map(self.more, self.free_slots(self.pick([0, 0, 1, 1, 2, 3])))])

    def _can_share(self, slot: str, other: str, value: str) -> bool:
        dates = [own for own in self.ledger.held if self.ontology.slots[own].type == "date" and self.ledger.held[own]]
        is_the_day = dates == [other] and self.kind(slot) == "date" and self.is_only_one(slot)
        is_namesake = self.spoken(slot).split()[-1] == self.spoken(other).split()[-1] and not self.is_yes_or_no(slot)
        return value != DONTCARE and (is_the_day or is_namesake) and bool(self.ontology.find_value(slot, value))
