"""Puts an ontology's slots and values into words, for the dialogue that the generator is writing."""

import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..ontology import Ontology
from ..text import label_key, matching_form, name_as_words
from . import templates as say
from .invented_values import invent_values

Goal = dict[str, str]

YES, NO = ("yes", "true"), ("no", "false")
_ENDINGS = ("s", "ly", "er", "ed", "ish", "ern")
_NAMING = (say.NAMED_GOAL, say.MORE_NAMED_GOAL)
_SPELT = {matching_form(word): word for word in say.NUMBERS}


class Phrasing:
    def __init__(
        self, ontology: Ontology, rng: random.Random, stray_words: Sequence[str], labels: Mapping[str, Sequence[str]]
    ) -> None:
        self.ontology, self.rng, self.stray_words = ontology, rng, stray_words
        self.all_values = {
            name: slot.values + (invent_values(slot, labels.get(name, ()), stray_words, rng) if slot.open else [])
            for name, slot in ontology.slots.items()
            if slot.values or slot.open
        }
        if not self.all_values:
            raise ValueError("dialogues cannot be generated for an ontology with no values")
        self.requestable, self.slot_aliases = ontology.requestable, ontology.slot_aliases
        self.listed = {value.lower() for values in ontology.informable.values() for value in values}
        self.values = self.all_values  # those of the task at hand
        self.task: str | None = None
        self.goals: Goal = {}  # of every task
        self.dropped: Goal = {}  # the values that the user has since replaced

    @property
    def state(self) -> Goal:
        return {slot: value for slot, value in self.goals.items() if slot in self.values}

    def babble(self, fewest: int, most: int) -> str:
        words = self.rng.choices(self.stray_words, k=self.rng.randint(fewest, most))
        return " ".join(word for word in words if word not in self.listed)

    def further_goal(self, slot: str, value: str) -> str:
        if value.lower() in YES + NO:
            return self.fill(say.WITH_FEATURE if value.lower() in YES else say.WITHOUT_FEATURE, slot)
        return self.fill(say.MORE_NAMED_GOAL if self.needs_name(slot, value) else say.MORE_GOAL, slot, value)

    def needs_name(self, slot: str, value: str) -> bool:
        """Whether the value alone would not say which slot of the task is meant."""
        if value.lower() not in self.listed:
            return sum(self.ontology.slots[other].open for other in self.values) > 1 or self.chance(0.5)
        owners = (self.ontology.listed(other, label_key(value)) for other in self.values if other != slot)
        return value.lower() in YES + NO or any(owners)

    def summary(self, goal: Goal) -> str:
        """Naming a slot here is no question about it."""
        parts = [f"{v} {self.slot_name(s)}" if self.chance(0.4) else v for s, v in goal.items() if v != "dontcare"]
        return self.pick([" ", ", ", " and "]).join(parts) or "suitable"

    def fill(self, templates: list[str], slot: str = "", value: str = "", **others: str) -> str:
        template = self.pick(templates)
        if value.lower() in YES + NO:  # its name is in the value: "no breakfast"
            template = template.replace("{value} {slot}", "{value}").replace("{slot} {value}", "{value}")
        elif value and templates in _NAMING and (preposition := self.preposition(slot)) and self.chance(0.9):
            before = self.pick(say.BEFORE_PREPOSITION) if templates is say.NAMED_GOAL else ""
            template = f"{before} {preposition} {{value}}".strip()
        return template.format(
            slot=self.slot_name(slot) if "{slot}" in template else "",
            value=self.value_name(slot, value) if value else "",
            thing=self.pick(say.THINGS),
            **others,
        )

    def slot_name(self, slot: str) -> str:
        if self.slot_aliases.get(slot) and self.chance(0.5):
            return self.pick(self.slot_aliases[slot])
        words = self.spoken(slot).split()
        if len(words) > 1 and self.chance(0.3):
            word = self.pick(words)
            if len(word) > 3 and sum(word in other.lower() for other in {*self.values, *self.requestable}) == 1:
                words = [word]
        return self.vary(" ".join(words))

    def value_name(self, slot: str, value: str) -> str:
        if self.ontology.slots[slot].open and value.lower() not in self.listed:
            return value  # it is tracked as it is typed
        if value.lower() in YES + NO:
            return self.pick(say.FEATURE if value.lower() in YES else say.NO_FEATURE).format(slot=self.slot_name(slot))
        if value in _SPELT and self.chance(0.4):
            return _SPELT[value]
        return self.vary(self.pick(self.ontology.spellings(slot, value)).replace("_", " "))

    def preposition(self, slot: str) -> str | None:
        """The word that goes before the slot's value, where its name tells: one says "to Leeds", not "Leeds to"."""
        words = self.spoken(slot).split()
        return words[0] if words[0] in say.PREPOSITIONS else say.ROLE_PREPOSITIONS.get(words[-1])

    def spoken(self, slot: str) -> str:
        task = self.ontology.slots[slot].task if slot in self.ontology.slots else None
        return name_as_words(slot).removeprefix(f"{name_as_words(task)} " if task else "")

    def vary(self, name: str) -> str:
        """People inflect words and mistype them."""
        if len(name) < 4 or not name[-4:].isalpha() or self.chance(0.88):
            return name
        at = self.rng.randrange(len(name) - 3, len(name))
        typos = [name[:at] + name[at + 1 :], name[: at - 1] + name[at] + name[at - 1] + name[at + 1 :]]
        varied = name + self.pick(_ENDINGS) if self.chance(0.6) else self.pick(typos)
        return name if varied.lower() in self.listed else varied

    def polish(self, text: str) -> str:
        if self.chance(0.12):
            text = f"{self.pick(say.GREETINGS)} {text}"
        if self.chance(0.15) and len(text) > 20 and text[-1].isalnum():
            text = f"{text} {self.pick(say.COURTESIES)}"
        if self.chance(0.3):
            text = text.rstrip("?.") if text[-1] in "?." else f"{text}."
        return re.sub(r" (?=[,.] )", "", text)

    def new_value(self, slot: str, unlike: str = "") -> str:
        for value in self.rng.sample(self.values[slot], min(3, len(self.values[slot]))):
            if value != (unlike or self.state.get(slot)):
                break
        return value

    def some_slots(self, count: int) -> list[str]:
        return self.rng.sample(list(self.values), min(count, len(self.values)))

    def pick(self, choices: Any) -> Any:
        return self.rng.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability
