"""Renders the conversations of the phrase bank, with fresh values each time. bank/README.md has their notation."""

import re

from ..dialogue import Span, Turn
from ..ontology import Ontology
from ..text import DONTCARE
from .wording import Wording

Script = list[list[str]]  # for each turn: the system's words, the user's, and the labels

_PLACEHOLDER = re.compile(r"\{([^{}.]+)(?:\.(\w+))?\}")
_LABEL = re.compile(r"([-~?@]?)([^=]+)(?:(=)(.*))?")
_MIN_MARKED = 3  # a shorter listed value, such as "s", is in any text


def read_labels(text: str) -> list[tuple[str, str, str, str]]:
    """Each label's mark, name, equals sign and value, of which all but the name may be empty."""
    return [_LABEL.findall(label.strip())[0] for label in text.split(";") if label.strip()]


class ScriptWriter(Wording):
    def dialogue(self, script: Script, tracked: Ontology) -> list[Turn]:
        self.begin(tracked)
        labels = [read_labels(turn[2]) for turn in script]
        self._literals = [
            (name.partition(".")[0], value)
            for own in labels
            for mark, name, _, value in own
            if mark in ("", "-") and value not in ("", DONTCARE) and not value.startswith("{")
        ]
        self._values = self._draw_values(" ".join(text for turn in script for text in turn[:2]))
        for (system, user, _), own in zip(script, labels, strict=True):
            self.turn.system, self.turn.user = self._render(system, by_user=False), self._render(user, by_user=True)
            for mark, name, equals, value in own:
                self._label(mark, name, value if equals else f"{{{name}}}", tracked)
            self.finish_turn()
        return self.ledger.turns

    def _draw_values(self, text: str) -> dict[tuple[str, str], str]:
        """All different, as far as the slots allow."""
        values: dict[tuple[str, str], str] = {}
        for slot, variant in sorted({(slot, "" if v == "first" else v) for slot, v in _PLACEHOLDER.findall(text)}):
            if variant == "out":
                values[slot, variant] = self.draw_outside(slot) or self.pick(self.phrases_of(slot).outside or ["other"])
                continue
            taken = [(own, value) for (own, _), value in values.items()] + self._literals
            value = self.draw(slot, [value for _, value in taken])
            if (slot, value) in taken:
                value = self.draw(slot, [value for own, value in taken if own == slot])
            values[slot, variant] = value
        for slot in (name for name, slot in self.ontology.slots.items() if slot.type in ("date", "time")):
            if "late" in text or self.chance(0.5):  # so that "the later one" is true
                keys = [key for key in values if key[0] == slot and key[1] != "out"]
                values |= dict(zip(keys, sorted(map(values.__getitem__, keys)), strict=True))
        return values

    def _render(self, text: str, by_user: bool) -> str:
        def fill(match: re.Match[str]) -> str:
            slot, variant = match[1], match[2] or ""
            if variant == "first":
                return self._values[slot, ""].split()[0]
            value = self._values[slot, variant]
            return value if variant == "out" else self.words_for(slot, value, by_user, paraphrased=0.2)

        # Words that the script spells out are marked where they can only be about one slot.
        named = [(slot, value) for slot, values in self.ontology.informable.items() for value in values]
        named = [
            goal for goal in named if goal[1] not in self.ontology.ambiguous_values and len(goal[1]) >= _MIN_MARKED
        ]
        named += [(slot, value) for slot, value in self._literals if self.ontology.slots[slot].open]
        plain = _PLACEHOLDER.sub(" ", text).lower()
        speaker = "user" if by_user else "system"
        self.turn.spans += [Span(speaker, slot, value) for slot, value in named if value.lower() in plain]
        return _PLACEHOLDER.sub(fill, text)

    def _label(self, mark: str, name: str, value: str, tracked: Ontology) -> None:
        turn, slot = self.turn, name.partition(".")[0]
        if mark == "@":
            self.ledger.task = self.ontology.task(name) if tracked.tasks else None
        elif mark == "?":
            turn.requests.append(self.ontology.request(name))
        elif mark == "~":
            turn.unclear[slot] = self._values[slot, "out"] if _PLACEHOLDER.fullmatch(value) else value
        else:
            if placeholder := _PLACEHOLDER.fullmatch(value):
                value = self._values[placeholder[1], placeholder[2] or ""]
            # A value that is carried over from another slot may be one that this slot cannot hold.
            held = self.ontology.find_value(slot, value)
            if held or not value:
                (turn.refusals if mark else turn.goals).append((slot, held or ""))
