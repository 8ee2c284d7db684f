"""Turns what the parsers find, and what a caller's own extractor found, into mentions."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from .dialogue import Proposal
from .mentions import PARSED, USER, Candidate, Mention, Misfit, Passage
from .ontology import Ontology, within
from .text import label_key
from .typed_values import compile_grammars, find_values

_UNSURE = 0.4  # the strength of words that are often something else, as "4" is as a time


class ParsedMentions:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology, self._slots = ontology, list(ontology.slots.values())
        self._rows: dict[str, list[int]] = {}
        for row, slot in enumerate(self._slots):
            if slot.parsed:
                self._rows.setdefault(slot.type or "", []).append(row)
        if "integer" in self._rows:  # a fraction is an answer that it cannot hold
            self._rows.setdefault("number", [])
        self.is_needed = bool(self._rows)
        if self.is_needed:
            compile_grammars()

    def find(
        self, passage: Passage, places: list[re.Match[str]], now: datetime | None, misfits: list[Misfit]
    ) -> Iterator[tuple[str, Mention]]:
        """Each with its type. A user's number that a slot cannot hold is added to `misfits`."""
        for parsed in find_values(passage.text, self._rows, now or datetime.now(), places):
            start, end = passage.positions(parsed.start, parsed.end)
            if start >= end:
                continue
            value, rows = parsed.values[0], self._rows[parsed.type]
            fitting = [row for row in rows if self._slots[row].unlisted(value)]
            candidates = tuple(Candidate(row, label_key(value)) for row in fitting)
            mention = Mention(passage, start, end, PARSED, 1.0 if parsed.sure else _UNSURE, candidates, parsed.values)
            if rows:
                yield parsed.type, mention
            if passage.side == USER and parsed.sure:
                is_fraction = parsed.type == "number" and all("." in own for own in parsed.values)
                addressed = rows + self._rows.get("integer", []) if is_fraction else rows
                misfits += [Misfit(mention, row) for row in addressed if row not in fitting]

    def proposed(self, passage: Passage, proposals: Iterable[Proposal], misfits: list[Misfit]) -> Iterator[Mention]:
        """A value that its slot cannot hold is added to `misfits`."""
        for name, value, text in proposals:
            with within("'candidates'"):
                slot = self._ontology.slot(name)
                words = r"\s+".join(map(re.escape, text.split()))
                whole = re.search(rf"(?<!\w){words}(?!\w)", passage.text, re.IGNORECASE)
                found = whole or re.search(words, passage.text, re.IGNORECASE)
                start, end = passage.positions(*found.span()) if found else (0, 0)
                if start >= end:
                    raise ValueError(f"the text given for {slot!r} is not in the user's words")
            row, held = list(self._ontology.slots).index(slot), self._ontology.find_value(slot, value)
            if held:
                yield Mention(passage, start, end, PARSED, 1.0, (Candidate(row, label_key(held)),), (held,))
            else:
                misfits.append(Misfit(Mention(passage, start, end, PARSED, 1.0, ()), row))


def in_context(mentions: list[Mention], remembered: Collection[Candidate]) -> list[Mention]:
    """Reads "4:45" as the 16:45 that was offered, and "Tuesday" as the Tuesday that was.

    A user's date goes only by what the system has just said, since "Friday" often replaces an earlier Friday.
    """
    if all(len(mention.values) < 2 for mention in mentions):
        return mentions
    earlier, offered, settled = {key for _, key in remembered}, set[str](), list(mentions)
    for index in sorted(range(len(mentions)), key=lambda index: mentions[index].passage.side == USER):
        mention = mentions[index]
        by_user = mention.passage.side == USER
        if len(mention.values) > 1:
            known = (offered, earlier) if by_user and ":" in mention.values[0] else (offered if by_user else earlier,)
            value = next((value for keys in known for value in mention.values if value in keys), mention.values[0])
            candidates = tuple(Candidate(slot, label_key(value)) for slot, _ in mention.candidates)
            settled[index] = mention = mention._replace(candidates=candidates, values=(value,))
        if not by_user:
            offered.update(mention.values)
    return settled
