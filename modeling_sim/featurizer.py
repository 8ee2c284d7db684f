"""Reads a turn against one ontology: its words, how each relates to each query, and the listed values it mentions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .dialogue import Turn
from .lexicon import CACHED_WORDS, Lexicon, unit_rows
from .matching import NameIndex, Reading
from .mentions import (
    ACT,
    ALIKE,
    INSIDE,
    MAX_STANDING_VALUES,
    NEAR,
    PART,
    PROPOSED,
    SYSTEM,
    USER,
    WHOLE,
    Candidate,
    Mention,
    Passage,
)
from .ontology import MAX_SLOTS, Ontology
from .queries import IS_NAME, IS_VALUE, RELATIONS, Queries
from .slot import MAX_NAME_CHARACTERS
from .text import WORD, label_key, matching_form, matching_words, name_as_words, plain_form, plain_words

# The columns that follow a word's vector. The first three are the sides USER, SYSTEM and ACT; a gap has none.
CAPITALIZED, ALL_CAPITALS, HAS_DIGIT, IS_MARK, IS_RARE, JOINED, IN_VALUE, IN_NAME = range(3, 11)
WORD_FLAGS = 11

MAX_QUERY_WORDS = 20_000_000
MAX_LINKS = 1_000_000
_CACHED_RELATIONS = 2_000_000  # words times queries
_NEW_WORDS_AT_ONCE = 256
_MAX_COMPARED_VALUES = 1_000  # a longer list is a catalogue of names, which only their spelling identifies
_ALIKE_VALUES = 2
_ALIKE_COSINE = 0.42
_SHORTEST_ALIKE = 3  # shorter words, such as "I" and "no", are all alike
# A dictionary word that is spelt nearly like a value must also mean nearly the same: "Easter" is not "east". Less
# likeness will do where the two differ only by an ending, as "moderately" and "moderate" do.
_NEAR_COSINE, _ENDING_COSINE, _ENDING_LETTERS = 0.7, 0.4, 3
_YES_AND_NO = {"yes", "no", "true", "false"}


class Word(NamedTuple):
    inputs: bytes  # float32 [vector size + WORD_FLAGS]; bytes, because joining them is fast
    relations: bytes  # float32 [queries, RELATIONS]
    form: str
    as_value: Reading | None
    as_name: Reading | None
    alike: tuple[tuple[Candidate, float], ...]


class TurnFeatures(NamedTuple):
    """The passages lie end to end with gaps around them: the user's hypotheses, best first, then the rest."""

    featurizer: "Featurizer"
    passages: list[Passage]
    words: np.ndarray  # [positions, vector size + WORD_FLAGS]
    relations: np.ndarray  # [positions, queries, RELATIONS]
    weights: np.ndarray  # [positions]: that of the word's passage
    system_start: int  # the gap after the user's last word
    doubt: float  # the probability that an N-best list leaves to other hypotheses
    mentions: list[Mention]


class Featurizer:
    def __init__(self, config: Any, lexicon: Lexicon, ontology: Ontology) -> None:
        self.lexicon, self.ontology = lexicon, ontology
        # Copied, because a config is slow to read.
        self._reads_text, self._reads_acts, self._matches = (
            config.system_text,
            config.system_acts,
            config.match_features,
        )
        self.queries = Queries(ontology, lexicon)
        self.slots = list(ontology.slots)
        self.slot_rows = {slot: row for row, slot in enumerate(self.slots)}
        self.open_slots = [row for row, slot in enumerate(ontology.slots.values()) if slot.open]

        # A "yes" in the text is about no one slot, so where it is a candidate anyway, only its aliases mention it.
        names = [
            (name, Candidate(row, label_key(value)), len(slot.values) <= _MAX_COMPARED_VALUES)
            for row, slot in enumerate(ontology.slots.values())
            for value in slot.values
            for name in ontology.spellings(slot.name, value)
            if name.lower() not in _YES_AND_NO or len(slot.values) > MAX_STANDING_VALUES
        ]
        self._values = NameIndex(((matching_words(name), target) for name, target, _ in names), config.near_matches)
        spoken = ((matching_words(name), row) for row, query in enumerate(self.queries.all) for name in query.names)
        self._names = NameIndex(spoken, config.near_matches, max_shared=MAX_SLOTS, min_part=1)
        compared: dict[str, list[Candidate]] = {}
        for name, target, is_compared in names:
            if (
                is_compared and len(name) >= _SHORTEST_ALIKE and not any(map(str.isdigit, name))
            ):  # all numbers are alike
                compared.setdefault(name.lower(), []).append(target)
        self._compared = [compared[name] for name in sorted(compared)]
        self._compared_vectors = lexicon.phrase_vectors([plain_words(name) for name in sorted(compared)])

        self._gap = Word(
            bytes(4 * (lexicon.size + WORD_FLAGS)), bytes(4 * len(self.queries) * RELATIONS), "", None, None, ()
        )
        self._known: dict[str, Word] = {}

    def read(self, turns: Sequence[Turn]) -> list[TurnFeatures]:
        texts = [[(*part, list(WORD.finditer(part[0]))) for part in self._texts(turn)] for turn in turns]
        for parts in texts:
            if (size := sum(len(found) for *_, found in parts)) * len(self.queries) > MAX_QUERY_WORDS:
                raise ValueError(
                    f"the turn has {size:,} words for {len(self.queries):,} slots and tasks; the limit on their "
                    f"product is {MAX_QUERY_WORDS:,}"
                )
        words = self._look_up({match[0] for parts in texts for *_, found in parts for match in found})
        return [self._read_turn(turn, parts, words) for turn, parts in zip(turns, texts, strict=True)]

    def with_proposals(self, turn: TurnFeatures, spans: Mapping[tuple[int, int], float]) -> list[Mention]:
        """The turn's mentions, and one for each proposed span that an open slot could take as it is typed."""
        named = {(m.start, m.end, c.slot) for m in turn.mentions if m.kind == WHOLE for c in m.candidates}
        mentions = list(turn.mentions)
        for (start, end), probability in sorted(spans.items()):
            passage = next(passage for passage in turn.passages if end <= passage.end)
            mention = Mention(passage, start, end, PROPOSED, probability, ())
            key = label_key(mention.text)
            candidates = tuple(Candidate(slot, key) for slot in self.open_slots if (start, end, slot) not in named)
            if candidates and key and len(mention.text) <= MAX_NAME_CHARACTERS:
                mentions.append(mention._replace(candidates=candidates))
        _check_links(mentions)
        return mentions

    def _texts(self, turn: Turn) -> Iterator[tuple[str, int, float, tuple[int, str] | None]]:
        """Text, side, weight, and the slot and value that an act names."""
        for text, weight in turn.hypotheses():
            yield text, USER, weight, None
        if turn.system and self._reads_text:
            yield turn.system, SYSTEM, 1.0, None
        for act, name, value in turn.system_acts if self._reads_acts else ():
            slot, text = self.ontology.find_slot(name or ""), f"{name_as_words(act)} {name_as_words(name or '')}"
            # The value of a slot that is no goal, such as an address, says nothing about the goal.
            yield (
                (f"{text} {value}", ACT, 1.0, (self.slot_rows[slot], value))
                if slot and value
                else (text, ACT, 1.0, None)
            )

    def _read_turn(self, turn: Turn, parts: list[Any], known: dict[str, Word]) -> TurnFeatures:
        words, passages, mentions = [self._gap], [], []
        names: list[tuple[int, int, int, float]] = []
        for text, side, weight, goal, found in parts:
            own = [known[match[0]] for match in found]
            if not own and side != USER:
                continue
            passage = Passage(text, side, weight, len(words), [m.span() for m in found], [word.form for word in own])
            passages.append(passage)
            words += own
            words.append(self._gap)
            if self._matches:
                names += self._find_names(passage, own)
                mentions += self._act_mention(passage, *goal) if goal else self._find_values(passage, own)

        _check_links(mentions)
        inputs = np.frombuffer(bytearray().join([word.inputs for word in words]), np.float32).reshape(len(words), -1)
        relations = np.frombuffer(bytearray().join([word.relations for word in words]), np.float32)
        relations = relations.reshape(len(words), -1, RELATIONS)
        flags, weights = inputs[:, -WORD_FLAGS:], np.ones(len(words), np.float32)
        for passage in passages:
            flags[passage.first : passage.end, passage.side] = 1
            if passage.weight < 1:
                weights[passage.first : passage.end] = passage.weight
            for position, (before, word) in enumerate(zip(passage.offsets, passage.offsets[1:]), passage.first + 1):  # noqa: B905
                if before[1] == word[0] or passage.text[before[1]] == "-":
                    flags[position, JOINED] = 1
        for start, end, query, share in names:
            flags[start:end, IN_NAME] = 1
            relations[start:end, query, IS_NAME] = share
        for mention in mentions:
            if mention.kind in (WHOLE, NEAR):
                flags[mention.start : mention.end, IN_VALUE] = 1
                for slot, _ in mention.candidates:
                    relations[mention.start : mention.end, slot, IS_VALUE] = 1
        system_start = max(passage.end for passage in passages if passage.side == USER)
        doubt = 0.0 if turn.user or not turn.asr else max(0.0, 1 - sum(score for _, score in turn.asr))
        return TurnFeatures(self, passages, inputs, relations, weights, system_start, doubt, mentions)

    def _find_names(self, passage: Passage, words: list[Word]) -> list[tuple[int, int, int, float]]:
        """Start, end, query, and the share of its name that is there. Whole names come last, to override parts."""
        readings, first = [word.as_name for word in words], passage.first
        if not any(readings):
            return []
        found = [
            (position, position + 1, query, share)
            for position, reading in enumerate(readings, first)
            if reading
            for query, share in reading.parts
        ]
        for start, end, kind, queries in self._names.spans(passage.forms, readings):
            found += [(first + start, first + end, query, 0.5 if kind == INSIDE else 1.0) for query in queries]
        return sorted(found, key=lambda name: name[-1])

    def _find_values(self, passage: Passage, words: list[Word]) -> list[Mention]:
        readings, first = [word.as_value for word in words], passage.first
        if passage.side == ACT:
            return []
        mentions, named = [], set[int]()
        for start, end, kind, candidates in self._values.spans(passage.forms, readings):
            mentions.append(Mention(passage, first + start, first + end, kind, 1.0, tuple(candidates)))
            named.update(range(start, end))
        for index in compress(range(len(words)), [word.as_value or word.alike for word in words]):
            if index in named:
                continue
            word, start = words[index], first + index
            parts = dict(word.as_value.parts) if word.as_value else {}
            mentions += [Mention(passage, start, start + 1, PART, share, (c,)) for c, share in parts.items()]
            if passage.side == USER:
                alike = [(c, cosine) for c, cosine in word.alike if c not in parts]
                mentions += [Mention(passage, start, start + 1, ALIKE, cosine, (c,)) for c, cosine in alike]
        return mentions

    def _act_mention(self, passage: Passage, slot: int, value: str) -> list[Mention]:
        """An act says which slot its value is for, and the value ends its text."""
        forms = matching_words(value)
        listed = [candidate for candidate in self._values.targets(forms) if candidate.slot == slot]
        held = self.ontology.find_value(self.slots[slot], value)
        candidates = tuple(listed) or ((Candidate(slot, label_key(held)),) if held else ())
        start = max(passage.end - len(forms), passage.first)
        return [Mention(passage, start, passage.end, WHOLE, 1.0, candidates)] if forms and candidates else []

    def _look_up(self, texts: set[str]) -> dict[str, Word]:
        known = self._known  # replaced when full, and never emptied, since other threads may be reading it
        new = sorted(texts.difference(known))
        for start in range(0, len(new), _NEW_WORDS_AT_ONCE):
            known.update(self._read_words(new[start : start + _NEW_WORDS_AT_ONCE]))
        if len(known) > min(CACHED_WORDS, _CACHED_RELATIONS // len(self.queries)):
            self._known = {}
        return known

    def _read_words(self, texts: list[str]) -> Iterator[tuple[str, Word]]:
        entries = [self.lexicon.look_up(plain_form(text)) for text in texts]
        vectors = self.lexicon.stack(vector for vector, _ in entries)
        flags = np.zeros((len(texts), WORD_FLAGS), np.float32)
        flags[:, CAPITALIZED : IS_RARE + 1] = [
            (text[0].isupper(), text.isupper() and len(text) > 1, text[0].isdigit() or text[-1].isdigit(),
             not text[0].isalnum(), not in_dictionary)
            for text, (_, in_dictionary) in zip(texts, entries, strict=True)
        ]  # fmt: skip
        # In single precision, a word's cosines would depend in their last digit on which words were new with it,
        # and a resumed run would drift from an unbroken one.
        inputs, directions = np.concatenate([vectors, flags], 1), unit_rows(vectors.astype(np.float64))
        relations, cosines = self.queries.relate(directions), directions.astype(np.float32) @ self._compared_vectors.T
        alike: list[list[tuple[float, int]]] = [[] for _ in texts]
        for row, column in zip(*np.nonzero(cosines > _ALIKE_COSINE), strict=True):
            if len(texts[row]) >= _SHORTEST_ALIKE:
                alike[row].append((float(directions[row] @ self._compared_vectors[column]), column))

        for row, (text, (_, in_dictionary)) in enumerate(zip(texts, entries, strict=True)):
            means = partial(self._means, text, directions[row])
            form, nearest = matching_form(text), sorted(alike[row])[-_ALIKE_VALUES:]
            as_value = self._values.read(form, means if in_dictionary else None)
            as_name = self._names.read(form, means if in_dictionary else None)
            similar = tuple((candidate, cosine) for cosine, column in nearest for candidate in self._compared[column])
            yield text, Word(inputs[row].tobytes(), relations[row].tobytes(), form, as_value, as_name, similar)

    def _means(self, word: str, direction: np.ndarray, other: str) -> bool:
        cosine = direction @ unit_rows(self.lexicon.stack([self.lexicon.look_up(other)[0]]))[0]
        return cosine > (_ENDING_COSINE if abs(len(word) - len(other)) <= _ENDING_LETTERS else _NEAR_COSINE)


def _check_links(mentions: list[Mention]) -> None:
    if (size := sum(len(mention.candidates) for mention in mentions)) > MAX_LINKS:
        raise ValueError(f"the turn's mentions could fill a slot in {size:,} ways; the limit is {MAX_LINKS:,}")
