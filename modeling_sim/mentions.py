"""Where a turn may speak of a value."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from .text import DONTCARE

USER, SYSTEM, ACT = range(3)
SIDES = 3
# A listed value is named whole, nearly, in part, inside a longer name, or by a word of like meaning. Dates,
# numbers and the like are parsed. Any other words are proposed by the tagger.
WHOLE, NEAR, PART, INSIDE, ALIKE, PARSED, PROPOSED = range(7)
MENTION_KINDS = 7

# The tagger gives each word a probability of starting a value, of being within one, and of ending one.
STARTS, WITHIN, ENDS = range(3)
MAX_SPAN_WORDS = 24
_LEAST_PROBABILITY = 0.03  # low, since the scorer can turn down a bad proposal but cannot use one that is missing
_CHOICES_OF_END = 3

MAX_STANDING_VALUES = 16  # the values of a list this short are always candidates, so any paraphrase can be learned
UNSET = ""  # the key of the candidate that clears a slot
SPECIAL_KEYS = (UNSET, DONTCARE)


class Candidate(NamedTuple):
    """A value that a slot might take."""

    slot: int  # its row among the queries
    key: str  # the value's `label_key`


class Passage(NamedTuple):
    """One text of a turn: a hypothesis of the user's words, the system's words, or an act."""

    text: str
    side: int
    weight: float  # a hypothesis's probability; otherwise 1
    first: int  # the position of its first word in the turn
    offsets: list[tuple[int, int]]  # of each word in `text`
    forms: list[str]  # each word's matching form

    @property
    def end(self) -> int:
        return self.first + len(self.offsets)

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """Where in `text` the words from position `start` up to `end` are."""
        return self.offsets[start - self.first][0], self.offsets[end - 1 - self.first][1]

    def positions(self, start: int, end: int) -> tuple[int, int]:
        """The reverse of `characters`."""
        first = bisect_right(self.offsets, start, key=lambda word: word[1])
        return self.first + first, self.first + bisect_left(self.offsets, end, key=lambda word: word[0])


class Mention(NamedTuple):
    passage: Passage
    start: int  # positions in the turn
    end: int
    kind: int
    strength: float  # from 0 to 1: the share of a name, a cosine, or the tagger's probability
    candidates: tuple[Candidate, ...]
    values: tuple[str, ...] = ()  # where the value is not the text itself: its readings, the candidates' first

    @property
    def text(self) -> str:
        start, end = self.passage.characters(self.start, self.end)
        return self.passage.text[start:end]


class Misfit(NamedTuple):
    """Words that are about a slot but give it no value: a number out of range, or a part of several names."""

    mention: Mention
    slot: int
    fitting: tuple[Candidate, ...] = ()


def propose_spans(passages: list[Passage], tags: np.ndarray) -> dict[tuple[int, int], float]:
    """Start and end of the likely values, each with its weakest tag, from `tags` [positions, 3]. They may overlap."""
    spans: dict[tuple[int, int], float] = {}
    for passage in passages:
        if passage.side == ACT:
            continue
        rows = tags[passage.first : passage.end].tolist()
        for index in [index for index, row in enumerate(rows) if row[STARTS] > _LEAST_PROBABILITY]:
            start, weakest, ends = passage.first + index, rows[index][STARTS], []
            for end, row in enumerate(rows[index : index + MAX_SPAN_WORDS], start + 1):
                weakest = min(weakest, row[WITHIN])
                if weakest <= _LEAST_PROBABILITY:
                    break
                if row[ENDS] > _LEAST_PROBABILITY:
                    ends.append((min(weakest, row[ENDS]), end))
            spans.update({(start, end): probability for probability, end in sorted(ends)[-_CHOICES_OF_END:]})
    return spans


def without_ambiguous(mentions: list[Mention], misfits: list[Misfit]) -> list[Mention]:
    """Words that are part of several names of one slot name none of them, unless more words, or the system, single
    one out. They are added to `misfits` instead."""
    parts: dict[tuple[int, int], dict[Candidate, list[Mention]]] = {}
    for mention in mentions:
        if mention.kind == PART:
            [candidate] = mention.candidates
            parts.setdefault((mention.passage.first, candidate.slot), {}).setdefault(candidate, []).append(mention)
    if all(len(by_value) < 2 for by_value in parts.values()):
        return mentions
    offered = {c for m in mentions if m.kind == WHOLE and m.passage.side != USER for c in m.candidates}
    kept = [mention for mention in mentions if mention.kind != PART]
    for (_, slot), by_value in parts.items():
        by_words: dict[frozenset[str], list[Candidate]] = {}
        for candidate, own in by_value.items():
            by_words.setdefault(frozenset(m.passage.forms[m.start - m.passage.first] for m in own), []).append(
                candidate
            )
        for words, fitting in by_words.items():
            if any(words < more for more in by_words):
                continue
            fitting = [candidate for candidate in fitting if candidate in offered] or fitting
            own = by_value[fitting[0]]
            if len(fitting) == 1:
                kept += own
            elif own[0].passage.side == USER:
                misfits.append(Misfit(own[0]._replace(end=own[-1].end), slot, tuple(fitting)))
    return kept
