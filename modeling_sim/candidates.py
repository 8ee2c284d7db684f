"""The values that each slot might take at a turn, and what a dialogue remembers of them."""

from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from .featurizer import Featurizer
from .mentions import MAX_STANDING_VALUES, SPECIAL_KEYS, UNSET, USER, Candidate, Mention
from .stepping import Belief, decode
from .text import DONTCARE, label_key, plain_words

# What is remembered of a candidate, each from 0 to 1.
BELIEF = 0  # the probability that the slot holds it
SAID, OFFERED = 1, 2  # that it is the last value that the user, or the system, gave for this slot
FITS = 3  # that it was mentioned in a way that suits this slot, in whichever task
USER_RECENCY, SYSTEM_RECENCY = 4, 5  # 1 when just mentioned, then fading
REFUSED = 6  # that the user has ruled it out, and not asked for it since
TRACES = 7

# The columns that follow a value's vector.
IS_UNSET, IS_DONTCARE, IS_STANDING, IS_LISTED, IS_TRUE, IS_FALSE = range(6)
VALUE_FLAGS = 6
# The first rows of `value_vectors` stand for every value that is a candidate only because it was mentioned.
_UNLISTED_ROW, _LISTED_ROW = range(2)

MAX_REMEMBERED_VALUES = 32
_FORGOTTEN = 1e-3
_ROUNDING = 0.05
_WORTH = np.array([8, 1, 1, 1, 1, 1, 4], np.float32)  # of each trace, when values must be forgotten


class Memory(NamedTuple):
    """All that a dialogue carries from one turn to the next."""

    mentioned: dict[Candidate, str]  # the candidates that follow the standing ones, each with its spelling
    traces: np.ndarray  # [candidates, TRACES]
    topics: np.ndarray  # [queries, topic size + 1]: each query's recurrent state, then a task's probability


class Candidates:
    """The candidates that every turn has: unset, `dontcare` and the values of short lists. Mentions add the others."""

    def __init__(self, featurizer: Featurizer, topic_size: int) -> None:
        self.featurizer, self.ontology = featurizer, featurizer.ontology
        self.standing: dict[Candidate, str] = {}
        for row, slot in enumerate(self.ontology.slots.values()):
            values = slot.values if len(slot.values) <= MAX_STANDING_VALUES else []
            self.standing |= {Candidate(row, label_key(value)): value for value in (*SPECIAL_KEYS, *values)}
        self.rows = {candidate: row for row, candidate in enumerate(self.standing)}
        self._first_rows: dict[str, int] = {}
        for candidate, row in self.rows.items():
            self._first_rows.setdefault(candidate.key, row)
        keys = {key: number for number, key in enumerate(self._first_rows, _LISTED_ROW + 1)}
        self._multiple = [slot.multiple for slot in self.ontology.slots.values()]
        self._standing_columns = np.array(
            [
                (s, self._first_rows[key], keys[key], self._multiple[s] and key not in SPECIAL_KEYS)
                for s, key in self.standing
            ],
            np.int64,
        )

        flags = np.zeros((len(keys) + 2, VALUE_FLAGS), np.float32)
        flags[_LISTED_ROW:, IS_LISTED] = flags[_LISTED_ROW + 1 :, IS_STANDING] = 1
        marked = {
            UNSET: IS_UNSET,
            DONTCARE: IS_DONTCARE,
            "true": IS_TRUE,
            "yes": IS_TRUE,
            "false": IS_FALSE,
            "no": IS_FALSE,
        }
        for key in marked.keys() & keys.keys():
            flags[keys[key], marked[key]] = 1
        phrases = [[], [], *([] if key in marked else plain_words(key) for key in keys)]
        self.value_vectors = np.concatenate([featurizer.lexicon.phrase_vectors(phrases), flags], 1)

        traces = np.zeros((len(self.standing), TRACES), np.float32)
        traces[:, BELIEF] = [key == UNSET for _, key in self.standing]
        self.start = Memory({}, traces, np.zeros((len(featurizer.queries), topic_size + 1), np.float32))

    def columns(self, mentioned: Iterable[Candidate]) -> np.ndarray:
        """[candidates, 4]: its slot, the first candidate that has the same value, its row of `value_vectors`, and
        whether its slot can hold other values beside it."""
        first_rows: dict[str, int] = {}
        listed, slots = self.ontology.listed, self.featurizer.slots
        columns: list[int] = []
        for row, (slot, key) in enumerate(mentioned, len(self.standing)):
            first = self._first_rows.get(key) or first_rows.setdefault(key, row)
            columns += (slot, first, _LISTED_ROW if listed(slots[slot], key) else _UNLISTED_ROW, self._multiple[slot])
        if not columns:
            return self._standing_columns
        return np.concatenate([self._standing_columns, np.array(columns, np.int64).reshape(-1, 4)])

    def with_mentions(self, memory: Memory, mentions: Iterable[Mention]) -> Memory:
        """New candidates go at the end, with no traces yet."""
        mentioned = dict(memory.mentioned)
        typed: dict[Candidate, str] = {}
        for mention in mentions:
            text = mention.values[0] if mention.values else mention.text
            for candidate in mention.candidates:
                if candidate not in self.standing:
                    listed = self.ontology.listed(self.featurizer.slots[candidate.slot], candidate.key)
                    mentioned.setdefault(candidate, listed or text)
                    if not listed and mention.passage.side == USER:
                        typed.setdefault(candidate, text)
        if typed:
            # The user's latest way of typing a value counts. But lower case is mostly haste, and leaves a held one.
            beliefs = dict(zip(memory.mentioned, memory.traces[len(self.standing) :, BELIEF].tolist(), strict=True))
            mentioned |= {c: text for c, text in typed.items() if beliefs.get(c, 0) < 0.5 or text != text.lower()}
        return self.extended(memory, mentioned)

    def extended(self, memory: Memory, mentioned: dict[Candidate, str]) -> Memory:
        traces = np.zeros((len(self.standing) + len(mentioned), TRACES), np.float32)
        traces[: len(memory.traces)] = memory.traces
        return Memory(mentioned, traces, memory.topics)

    def forget(self, memory: Memory) -> Memory:
        """Keeps the values that slots hold, and up to MAX_REMEMBERED_VALUES others that have not faded."""
        if not memory.mentioned:
            return memory
        traces = memory.traces[len(self.standing) :]
        worth = (traces @ _WORTH).tolist()
        by_value: dict[str, float] = {}
        for (_, key), own in zip(memory.mentioned, worth, strict=True):
            if own > by_value.get(key, _FORGOTTEN):
                by_value[key] = own
        if len(by_value) > MAX_REMEMBERED_VALUES:
            held = set[str]().union(*self.held(memory).values())
            others = sorted(by_value.keys() - held, key=lambda key: (-by_value[key], key))
            by_value = {key: by_value[key] for key in [*held & by_value.keys(), *others[:MAX_REMEMBERED_VALUES]]}
        kept = [key in by_value for _, key in memory.mentioned]
        if all(kept):
            return memory
        mentioned = {c: spelling for c, spelling in memory.mentioned.items() if c.key in by_value}
        return Memory(mentioned, np.concatenate([memory.traces[: len(self.standing)], traces[kept]]), memory.topics)

    def belief(self, memory: Memory) -> Belief:
        belief: Belief = {slot: {} for slot in self.featurizer.slots}
        for slot, value, probability in self.traced(memory, BELIEF):
            belief[slot][value or None] = probability
        if memory.traces[:, REFUSED].any():
            # What a refusal has taken from a value goes to "not set".
            for slot in {slot for slot, _, _ in self.traced(memory, REFUSED) if not self.ontology.slots[slot].multiple}:
                if (rest := 1 - sum(belief[slot].values())) > _ROUNDING:
                    belief[slot][None] = belief[slot].get(None, 0.0) + rest
        return belief

    def items(self, memory: Memory) -> Iterator[tuple[Candidate, str]]:
        """Each candidate with its spelling, in the order of the traces."""
        return chain(self.standing.items(), memory.mentioned.items())

    def traced(self, memory: Memory, trace: int, least: float = 0.0) -> list[tuple[str, str, float]]:
        """Slot, value and trace of each candidate whose trace is above `least`."""
        slots, traced = self.featurizer.slots, zip(self.items(memory), memory.traces[:, trace].tolist(), strict=True)
        return [(slots[candidate.slot], value, own) for (candidate, value), own in traced if own > least]

    def held(self, memory: Memory) -> dict[str, set[str]]:
        """The keys of each slot's values."""
        slots, belief = self.ontology.slots, self.belief(memory)
        return {name: set(map(label_key, decode(belief[name], slot.multiple)[0])) for name, slot in slots.items()}

    def rows_of(self, memory: Memory) -> dict[Candidate, int]:
        return self.rows | dict(zip(memory.mentioned, count(len(self.standing))))
