"""Inputs of the mention scorer: a turn is one row of words, with a query per slot and per value that it mentions."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .configuration_sim import SimConfig
from .dialogue import Turn
from .lexicon import CACHED_WORDS, WORD, Lexicon, normalize, split_words
from .matching import INSIDE, NEAR, PART, WHOLE, NameIndex, Reading
from .ontology import BLOCK, DONTCARE, MAX_SLOTS, Ontology, label_key, name_as_words

# A word's code, as one query sees it, has a bit for each way of matching the query's value (WHOLE, NEAR, PART,
# INSIDE) and for each of these. Code 0 is a gap.
SLOT_NAME, SLOT_PART, SLOT_VALUE = range(4, 7)
MATCH_KINDS = 7
USER, SYSTEM, ACT, SENTINEL = range(7, 11)
CODE_BITS = 11
SIDES = 3
CELL_KINDS = 3  # cleared, dontcare, value

MAX_QUERY_WORDS = 20_000_000
_SLOT_KINDS = {WHOLE: SLOT_NAME, NEAR: SLOT_NAME, INSIDE: SLOT_PART}


class MentionTurn(NamedTuple):
    vectors: list[bytes]  # the sentinel, the hypotheses (best first), the system's text, its acts
    runs: list[float]  # flat (length, code, weight) of each stretch of words
    hits: list[float]  # flat (query, position, kind, share)
    cells: list[int]  # the mentioned values, whose queries follow the slots'
    doubt: float  # the probability that the N-best list leaves to other hypotheses


class MentionFeaturizer:
    def __init__(self, config: SimConfig, lexicon: Lexicon, ontology: Ontology) -> None:
        self.config, self.lexicon, self.ontology = config, lexicon, ontology
        self._reads_text, self._reads_acts = config.system_text, config.system_acts  # a config is slow to read
        # A slot that is both informable and requestable has one query.
        self._slots = {label_key(slot): slot for slot in [*ontology.informable, *ontology.requestable]}
        self._query_of = {key: query for query, key in enumerate(self._slots)}
        self._goal_slots = {label_key(slot) for slot in ontology.informable}
        self._block_slots = ontology.block_slots.tolist()
        self._slot_words = [split_words(name_as_words(slot)) for slot in self._slots.values()]
        self._value_words = {
            cell: [_value_words(name) for name in ontology.spellings(slot, value)]
            for (slot, value), cell in ontology.cells.items()
            if value is not None and value != DONTCARE
        }
        values = ((words, cell) for cell, names in self._value_words.items() for words in names)
        self._values = NameIndex(values, config.near_matches)
        slots = [(words, query) for query, words in enumerate(self._slot_words)]
        for slot, aliases in ontology.slot_aliases.items():
            slots += [(_value_words(alias), self._query_of[label_key(slot)]) for alias in aliases]
        self._names = NameIndex(slots, config.near_matches, max_shared=MAX_SLOTS, min_part=1)
        # "dontcare" is no word of the user's, and in an act only the slot tells whose it is.
        self._dontcare_cells = {
            label_key(slot): ontology.cells[slot, DONTCARE] for slot in ontology.informable if config.dontcare_acts
        }
        self._read = lru_cache(CACHED_WORDS)(self._read_word)
        self._act_text = lru_cache(256)(name_as_words)

    def ontology_inputs(self) -> dict[str, np.ndarray]:
        ontology = self.ontology
        cells = np.zeros((len(self._block_slots) * BLOCK, CELL_KINDS + self.lexicon.size), np.float32)
        for kind, value in enumerate([None, DONTCARE]):
            cells[[ontology.cells[slot, value] for slot in ontology.informable], kind] = 1
        values = list(self._value_words)
        cells[values, 2] = 1
        cells[values, CELL_KINDS:] = self.lexicon.phrase_vectors([names[0] for names in self._value_words.values()])
        return {
            "slot_vectors": self.lexicon.phrase_vectors(self._slot_words),
            "cell_vectors": cells.reshape(-1, BLOCK, cells.shape[1]),
            "request_slots": np.array([self._query_of[label_key(slot)] for slot in ontology.requestable], np.int64),
        }

    def featurize(self, turns: Sequence[Turn]) -> list[MentionTurn]:
        return [self._featurize(turn) for turn in turns]

    def cost(self, turn: MentionTurn) -> tuple[int, int]:
        """A turn's words, and the numbers that each word adds to the largest tensors."""
        return len(turn.vectors), 4 * (len(self._slots) + len(turn.cells))

    def mentions(self, text: str) -> list[tuple[int, int, tuple[str, str | None]]]:
        """The goals that a text names in full, with the range of words of each."""
        entries = list(map(self._read, WORD.findall(text)))
        spans = self._values.spans([entry[1] for entry in entries], [entry[2] for entry in entries])
        goals = self.ontology.goal_of_cell
        return [(start, end, goals[cell]) for start, end, kind, cells in spans if kind != INSIDE for cell in cells]

    def stated(self, turn: Turn, features: MentionTurn) -> dict[str, str]:
        """The goals of the turn's state that its best hypothesis names in full."""
        runs = features.runs
        end = 1 + runs[3] if len(runs) > 3 and runs[4] == 1 << USER else 0
        hits = zip(features.hits[::4], features.hits[1::4], features.hits[2::4], strict=True)
        queries = {int(query) for query, position, kind in hits if kind in (WHOLE, NEAR) and position < end}
        named = {self.ontology.goal_of_cell[features.cells[query - len(self._slots)]] for query in queries}
        return {slot: value for slot, value in (turn.state or {}).items() if (slot, value) in named}

    def collate(self, turns: Sequence[MentionTurn]) -> dict[str, np.ndarray]:
        slots = len(self._slots)
        vectors = self.lexicon.pad([turn.vectors for turn in turns])
        size, length = vectors.shape[:2]
        queries = slots + max(1, *(len(turn.cells) for turn in turns))
        runs: list[float] = []
        hits: list[float] = []
        cells: list[int] = []
        for turn in turns:
            runs += turn.runs
            runs += (length - len(turn.vectors), 0, 1)
            hits += turn.hits
            cells += turn.cells
            # Spare queries point one cell past the grid, which the scorer drops.
            cells += [len(self._block_slots) * BLOCK] * (queries - slots - len(turn.cells))

        run_table = np.array(runs, np.float32).reshape(-1, 3)
        per_word = np.repeat(run_table, run_table[:, 0].astype(np.int64), 0).reshape(size, length, 3)
        sides, weights = per_word[:, :, 1].astype(np.int64), per_word[:, :, 2]
        mention_cells = np.array(cells, np.int64).reshape(size, -1)
        mention_slots = self.ontology.block_slots.take(mention_cells // BLOCK, mode="clip")

        hit_table = np.array(hits, np.float32).reshape(-1, 4)
        query, position, kind = hit_table[:, :3].astype(np.int64).T
        row = np.repeat(np.arange(size), [len(turn.hits) // 4 for turn in turns])
        codes = np.zeros((size, queries, length), np.int64)
        np.bitwise_or.at(codes, (row, query, position), 1 << kind)
        masses = np.zeros((size, queries, SIDES * MATCH_KINDS), np.float32)
        side = sides[row, position] >> (USER + 1)  # the bits USER, SYSTEM and ACT become 0, 1 and 2
        np.add.at(masses, (row, query, side * MATCH_KINDS + kind), hit_table[:, 3] * weights[row, position])

        # A mention's query also sees what its slot's query sees.
        rows = np.arange(size)[:, None]
        codes[:, :slots] |= sides[:, None]
        codes[:, slots:] |= codes[rows, mention_slots]
        masses[:, slots:] += masses[rows, mention_slots]
        np.minimum(masses, 1, out=masses)
        faint = np.log1p(masses[:, :, :MATCH_KINDS] * 200) / 5  # tells 0.1% from 1% in an N-best list
        doubts = np.array([[[turn.doubt]] for turn in turns], np.float32).repeat(queries, 1)
        query_ids = np.empty((size, queries), np.int64)
        query_ids[:, :slots], query_ids[:, slots:] = np.arange(slots), mention_slots + slots
        return {
            "word_vectors": vectors,
            "word_codes": np.bitwise_or.reduce(codes, 1),
            "word_priors": np.log(weights)[:, None, None],
            "query_ids": query_ids,
            "query_codes": codes,
            "query_masses": np.concatenate([masses, faint, doubts], 2),
            "mention_cells": mention_cells,
        }

    def attended(
        self, turn: Turn, features: MentionTurn, attention: np.ndarray, goal: tuple[str, str | None]
    ) -> list[tuple[int, int, float]]:
        """Start, end and weight of each word of the best hypothesis, from `attention` [1, queries, heads, words]."""
        cell = self.ontology.cells[goal]
        if cell in features.cells:
            weights = attention[0, len(self._slots) + features.cells.index(cell), 0]
        else:
            weights = attention[0, self._block_slots[cell // BLOCK], :2].mean(0)
        words = WORD.finditer(turn.hypotheses()[0][0])
        return [(*word.span(), float(weights[position])) for position, word in enumerate(words, 1)]

    def _read_word(self, text: str) -> tuple[bytes, str, Reading | None, Reading | None]:
        word = normalize(text)
        vector, in_dictionary = self.lexicon.look_up(word)
        if not self.config.match_features:
            return vector, word, None, None
        return vector, word, self._values.read(word, in_dictionary), self._names.read(word, in_dictionary)

    def _featurize(self, turn: Turn) -> MentionTurn:
        vectors = [self.lexicon.blank]
        runs: list[float] = [1, 1 << SENTINEL, 1]
        hits: list[float] = []
        queries: dict[int, int] = {}
        for text, side, weight, dontcare in self._stretches(turn):
            entries = list(map(self._read, WORD.findall(text)))
            if not entries:
                continue
            if len(vectors) > 1:
                vectors.append(self.lexicon.blank)
                runs += (1, 0, 1)
            word_vectors, words, values, names = zip(*entries, strict=True)
            if any(values):
                self._add_value_hits(hits, queries, len(vectors), words, values, side == USER)
            if any(names):
                self._add_slot_hits(hits, len(vectors), words, names)
            vectors += word_vectors
            if dontcare is not None:
                query, last = queries.setdefault(dontcare, len(self._slots) + len(queries)), len(vectors) - 1
                hits += (query, last, WHOLE, 1, self._block_slots[dontcare // BLOCK], last, SLOT_VALUE, 1)
            runs += (len(words), 1 << side, weight)
        if (len(self._slots) + len(queries)) * len(vectors) > MAX_QUERY_WORDS:
            raise ValueError(
                f"the turn has {len(vectors):,} words for {len(self._slots) + len(queries):,} slots and mentioned "
                f"values; the limit on their product is {MAX_QUERY_WORDS:,}"
            )
        doubt = 0.0 if turn.user or not turn.asr else max(0.0, 1 - sum(score for _, score in turn.asr))
        return MentionTurn(vectors, runs, hits, list(queries), doubt)

    def _stretches(self, turn: Turn) -> list[tuple[str, int, float, int | None]]:
        """Text, side, weight, and the `dontcare` cell that an act names."""
        stretches: list[Any] = [(text, USER, weight, None) for text, weight in turn.hypotheses()]
        if turn.system and self._reads_text:
            stretches.append((turn.system, SYSTEM, 1.0, None))
        if turn.system_acts and self._reads_acts:
            for act, slot, value in turn.system_acts:
                # An address or a phone number says nothing about the goal.
                key = label_key(slot or "")
                said = value if value and key in self._goal_slots else ""
                dontcare = self._dontcare_cells.get(key) if said and label_key(said) == DONTCARE else None
                stretches.append((f"{self._act_text(act)} {self._act_text(slot or '')} {said}", ACT, 1.0, dontcare))
        return stretches

    def _add_value_hits(
        self,
        hits: list[float],
        queries: dict[int, int],
        offset: int,
        words: Sequence[str],
        readings: Sequence[Any],
        parts: bool,
    ) -> None:
        first_query = len(self._slots)
        named: set[int] = set()
        for start, end, kind, cells in self._values.spans(words, readings):
            share = 1 / (end - start)
            named.update(range(start, end))
            for cell in cells:
                query = queries.setdefault(cell, first_query + len(queries))
                for position in range(offset + start, offset + end):
                    hits += (query, position, kind, share)
                    if kind != INSIDE:
                        hits += (self._block_slots[cell // BLOCK], position, SLOT_VALUE, share)
        if parts:
            for position in compress(range(len(words)), readings):
                if position not in named:
                    for cell, share in readings[position].parts:
                        hits += (queries.setdefault(cell, first_query + len(queries)), offset + position, PART, share)

    def _add_slot_hits(self, hits: list[float], offset: int, words: Sequence[str], readings: Sequence[Any]) -> None:
        for start, end, kind, queries in self._names.spans(words, readings):
            for query in queries:
                for position in range(offset + start, offset + end):
                    hits += (query, position, _SLOT_KINDS[kind], 1 / (end - start))
        for position in compress(range(len(words)), readings):
            for query, share in readings[position].parts:
                hits += (query, offset + position, SLOT_PART, share)


def _value_words(name: str) -> list[str]:
    """A value's words; `extra_large` is said "extra large"."""
    return split_words(name.replace("_", " ")) or [name]
