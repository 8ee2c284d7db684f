"""Clauses about one slot: in the domain's own phrases where it has some, and in the templates otherwise."""

import re

from ..queries import ROLE_WORDS
from ..text import DONTCARE, label_key, name_as_words
from . import system_templates as system
from . import templates as say
from .invented_values import slot_kind
from .ledger import Goal
from .wording import YES, Wording

_OWN_PHRASE = 0.8
_EMBEDDED_QUESTION = re.compile(r"(whether|when|where|how|why|which|what|who)\b", re.IGNORECASE)
_COUNTING = re.compile(r"^(number of|num|no of|n|total) | (count|number)$")


class Clauses(Wording):
    slots: list[str]  # those of the task at hand

    def fill(self, templates: list[str], slot: str = "", value: str = "", by_user: bool = True, **others: str) -> str:
        """`old` and `other`, among `others`, are further values of the slot."""
        template = self.pick(templates)
        if value and self.is_yes_or_no(slot):  # its name is in the value: "no breakfast"
            template = template.replace("{value} {slot}", "{value}").replace("{slot} {value}", "{value}")
        for name, own in (("value", value), ("old", others.get("old")), ("other", others.get("other"))):
            if own and f"{{{name}}}" in template:
                others[name] = self.value_name(slot, own, by_user)
        name = self.slot_name(slot, by_user) if "{slot}" in template else ""
        others |= {key: self.pick(words) for key, words in say.FILLERS.items() if f"{{{key}}}" in template}
        return template.format(slot=name, thing=self.pick(say.THINGS), **others)

    def slot_name(self, slot: str, by_user: bool = True) -> str:
        if self.ontology.slot_aliases.get(slot) and self.chance(0.5):
            return self.pick(self.ontology.slot_aliases[slot])
        words = self.spoken(slot).split()
        if len(words) > 1 and self.chance(0.3):
            word = self.pick(words)
            if len(word) > 3 and sum(word in other.lower() for other in {*self.slots, *self.ontology.requestable}) == 1:
                words = [word]
        return self.mistype(" ".join(words)) if by_user else " ".join(words)

    def spoken(self, slot: str) -> str:
        task = self.ontology.slots[slot].task if slot in self.ontology.slots else None
        name = name_as_words(slot).removeprefix(f"{name_as_words(task)} " if task else "")
        return re.sub(r"^(is|has|needs?|wants?|with) ", "", name)

    def value_name(self, slot: str, value: str, by_user: bool = True) -> str:
        if self.is_yes_or_no(slot):
            return self.fill(say.FEATURE if value.lower() in YES else say.NO_FEATURE, slot, by_user=by_user)
        return self.words_for(slot, value, by_user)

    def own_clause(self, slot: str, value: str) -> str | None:
        """One that stands alone and makes the slot clear, if the phrases or the slot's kind give one."""
        phrases, definition = self.phrases_of(slot), self.ontology.slots[slot]
        if self.is_yes_or_no(slot):
            own = phrases.yes if value.lower() in YES else phrases.no
            return self.pick(own) if own and self.chance(_OWN_PHRASE) else None
        if phrases.values.get(value) and self.chance(0.2):
            return self.words_for(slot, value, paraphrased=1.0)
        if phrases.say and self.chance(0.5 if self.kind(slot) == "thing" else _OWN_PHRASE):
            return self.pick(phrases.say).replace("{v}", self.words_for(slot, value))
        if (preposition := self.preposition(slot)) and self.chance(0.9):
            return f"{preposition} {self.words_for(slot, value)}"
        if definition.type == "integer" and self.chance(0.7):
            return self.fill(say.COUNT, slot, value, unit=_COUNTING.sub("", self.spoken(slot)))
        if (kind := self.kind(slot)) in say.SAY_BY_KIND and self.is_only_one(slot) and self.chance(0.8):
            return self.fill(say.SAY_BY_KIND[kind], slot, value)
        return self.fill(say.NAMED_CLAUSE, slot, value) if definition.parsed else None

    def further_goal(self, slot: str, value: str) -> str:
        """A clause that can follow any other."""
        if own := self.own_clause(slot, value):
            return f"{self.pick(say.JOINTS)} {own}".strip()
        if self.is_yes_or_no(slot):
            return self.fill(say.WITH_FEATURE if value.lower() in YES else say.WITHOUT_FEATURE, slot)
        return self.fill(say.MORE_NAMED_GOAL if self.needs_name(slot, value) else say.MORE_GOAL, slot, value)

    def question(self, slot: str) -> str:
        definition, own = self.ontology.slots[slot], self.phrases_of(slot).ask
        if own and self.chance(_OWN_PHRASE):
            return self.pick(own)
        if definition.description and self.chance(0.35):
            about = definition.description[0].lower() + definition.description[1:].rstrip(".")
            about = re.sub(r"\bthe (user|customer|caller)'s\b", "your", about)
            return self.fill(system.ASK_EMBEDDED if _EMBEDDED_QUESTION.match(about) else system.ASK_FOR, about=about)
        if self.is_yes_or_no(slot):
            return self.fill(system.ASK_FEATURE, slot, by_user=False)
        if (preposition := self.preposition(slot)) in ("from", "to") and self.chance(0.6):
            return self.fill(system.ASK_WHERE, preposition=preposition or "")
        if definition.type == "integer" and self.chance(0.7):
            return self.fill(system.ASK_COUNT, unit=_COUNTING.sub("", self.spoken(slot)))
        if (kind := self.kind(slot)) in system.ASK_BY_KIND and self.is_only_one(slot) and self.chance(0.7):
            return self.fill(system.ASK_BY_KIND[kind])
        return self.fill(system.ASK, slot, by_user=False)

    def restate(self, goals: list[Goal]) -> str:
        """As the system lists values. Naming a slot here is no question about it."""
        parts = []
        for slot, value in (goal for goal in goals if goal[1] not in ("", DONTCARE)):
            words, kind = self.value_name(slot, value, by_user=False), self.ontology.slots[slot].type
            if preposition := self.preposition(slot) or {"date": "on", "time": "at"}.get(kind or ""):
                words = f"{preposition} {words}"
            elif not self.is_yes_or_no(slot) and (kind == "integer" or self.chance(0.4)):
                words = f"{words} {self.slot_name(slot, by_user=False)}"
            parts.append(words)
        return self.pick([" ", ", ", " and "]).join(parts) or "suitable"

    def kind(self, slot: str) -> str:
        return slot_kind(self.ontology.slots[slot], self.phrases_of(slot))

    def is_only_one(self, slot: str) -> bool:
        return sum(self.kind(other) == self.kind(slot) for other in self.slots) == 1

    def needs_name(self, slot: str, value: str) -> bool:
        """Whether the value alone would not say which slot of the task is meant."""
        if self.is_yes_or_no(slot) or self.ontology.slots[slot].parsed:
            return True
        if value.lower() not in self.listed:
            return not self.is_only_one(slot) or self.chance(0.5)
        return any(self.ontology.listed(other, label_key(value)) for other in self.slots if other != slot)

    def preposition(self, slot: str) -> str | None:
        """The word that goes before the slot's value, where its name tells: one says "to Leeds", not "Leeds to"."""
        words = self.spoken(slot).split()
        if words[0] in say.PREPOSITIONS:
            return words[0]
        return None if self.ontology.slots[slot].parsed else ROLE_WORDS.get(words[0]) or ROLE_WORDS.get(words[-1])
