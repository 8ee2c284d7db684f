"""Draws an ontology's values and puts them into words, for the dialogue that is being written."""

import random
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from ..dialogue import Span
from ..ontology import Ontology
from ..slot import NUMERIC_TYPES
from ..text import DONTCARE, label_key, matching_words
from .invented_values import invent_value
from .ledger import Exchange, Ledger
from .phrases import Phrases, SlotPhrases
from .value_writing import random_value, write_value

YES, NO = ("yes", "true"), ("no", "false")
_ENDINGS = ("s", "s", "ly", "er", "ed", "ish", "ern")
_EARLIEST, _MINUTES = datetime(2024, 1, 1), 5 * 365 * 24 * 60
_ATTEMPTS = 8
_NO_PHRASES = SlotPhrases()
_IDLE_PREPOSITION = re.compile(
    r"\b(?:on|at) (?=today|tonight|tomorrow|tmrw|yesterday|next |this |last |in (?:\d|a |an |half)|the day after)", re.I
)


class Wording:
    def __init__(
        self,
        ontology: Ontology,
        phrases: Phrases,
        rng: random.Random,
        stray_words: Sequence[str] = (),
        labels: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`stray_words` stand for all that the phrases lack; `labels` are values that open slots have in real data."""
        self.ontology, self.phrases, self.rng = ontology, phrases, rng
        self.stray_words, self._labels = stray_words, labels or {}
        self.pick = rng.choice
        self.listed = {value.lower() for values in ontology.informable.values() for value in values}
        self.begin(ontology)

    def begin(self, tracked: Ontology) -> None:
        """Starts a dialogue, whose labels are those that `tracked` has slots for."""
        self.ledger = Ledger(tracked, _EARLIEST + timedelta(minutes=self.rng.randrange(_MINUTES)))
        self.turn = Exchange()

    def finish_turn(self) -> None:
        self.turn.user, self.turn.system = (_IDLE_PREPOSITION.sub("", t) for t in (self.turn.user, self.turn.system))
        self.ledger.record(self.turn)
        self.turn = Exchange()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def phrases_of(self, slot: str) -> SlotPhrases:
        return self.phrases.slots.get(slot, _NO_PHRASES)

    def draw(self, slot: str, unlike: Collection[str] = ()) -> str:
        """A value that the slot can hold and, as far as it has any, none of `unlike`."""
        definition, avoided = self.ontology.slots[slot], set(map(label_key, unlike))
        for _ in range(_ATTEMPTS):
            if definition.parsed:
                value = random_value(definition.type or "", self.rng, self.ledger.now, definition.min, definition.max)
            elif definition.open and (not definition.values or self.chance(0.35)):
                value = invent_value(
                    definition, self.phrases_of(slot), self._labels.get(slot, ()), self.stray_words, self.rng
                )
            else:
                values = self.rng.sample(definition.values, min(len(definition.values), len(avoided) + 1))
                value = next((value for value in values if label_key(value) not in avoided), values[0])
            if label_key(value) not in avoided:
                break
        return self.ontology.value(slot, value)

    def draw_outside(self, slot: str) -> str | None:
        """Words for a value that the slot cannot hold, if there can be any."""
        definition = self.ontology.slots[slot]
        if definition.type in NUMERIC_TYPES and definition.max is not None:
            return str(int(definition.max) + self.rng.randint(1, max(2, int(abs(definition.max)))))
        if definition.type in NUMERIC_TYPES and definition.min is not None:
            return str(int(definition.min) - 1)
        if definition.open or definition.type or self.is_yes_or_no(slot):
            return None
        if all(map(str.isdigit, definition.values)):
            text = str(self.rng.randint(1, 2 * max(map(int, definition.values)) + 9))
        elif lists := [own for own in (*[self.phrases_of(slot).outside] * 4, self.stray_words) if own]:
            text = self.pick(self.pick(lists))
        else:
            return None
        return None if text.lower() in self.listed else text

    def is_yes_or_no(self, slot: str) -> bool:
        values = self.ontology.slots[slot].values
        return len(values) == 2 and all(value.lower() in YES + NO for value in values)

    def words_for(self, slot: str, value: str, by_user: bool = True, paraphrased: float = 0.3) -> str:
        """One way to say the value. The turn gets a span for it."""
        definition = self.ontology.slots[slot]
        self.turn.spans.append(Span("user" if by_user else "system", slot, value))
        if definition.parsed:
            return write_value(definition.type or "", value, self.rng, self.ledger.now, not by_user)
        if value == DONTCARE or not self.ontology.listed(slot, label_key(value)):
            return value  # it is tracked as it is typed
        if value.isdigit():
            written = write_value("integer", value, self.rng, self.ledger.now, not by_user)
            return written if matching_words(written) == [value] else value
        if not by_user:
            return value.replace("_", " ")
        if (others := self.phrases_of(slot).values.get(value)) and self.chance(paraphrased):
            return self.pick(others)
        name = self.pick(self.ontology.spellings(slot, value)).replace("_", " ")
        return name if definition.open else self.mistype(name)

    def mistype(self, name: str) -> str:
        """People inflect words and mistype them."""
        if len(name) < 4 or not name[-4:].isalpha() or self.chance(0.88):
            return name
        at = self.rng.randrange(len(name) - 3, len(name))
        typos = [name[:at] + name[at + 1 :], name[: at - 1] + name[at] + name[at - 1] + name[at + 1 :]]
        varied = name + self.pick(_ENDINGS) if self.chance(0.6) else self.pick(typos)
        return name if varied.lower() in self.listed else varied
