"""What a word is to one ontology, whatever its context. Each is worked out once, and kept."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .lexicon import CACHED_WORDS, Lexicon, row_products, unit_rows
from .matching import NameIndex, Reading
from .mentions import MAX_STANDING_VALUES, Candidate
from .ontology import MAX_SLOTS, Ontology
from .queries import LIKE_VALUES, RELATIONS, SHAPED_AS_EXAMPLE, Queries
from .text import label_key, matching_form, matching_words, plain_form, plain_words

# The columns that follow a word's vector. The first three are the sides USER, SYSTEM and ACT; a gap has none.
CAPITALIZED, ALL_CAPITALS, HAS_DIGIT, IS_MARK, IS_RARE, LIKE_OPEN_VALUE, SHAPED_AS_OPEN_VALUE = range(3, 10)
JOINED, IN_VALUE, IN_NAME, IN_QUESTION, IN_NUMBER, IN_DATE, IN_TIME, IN_CONTACT = range(10, 18)
FIRST_OPTION, LAST_OPTION = range(18, 20)  # among the system's values for one slot
# Whether any open slot takes common words, going by its examples, and whether any has no examples to go by. Without
# these, the tagger could not tell when a plain noun may be a value.
WANTS_COMMON_WORDS, WANTS_ANYTHING = range(20, 22)
WORD_FLAGS = 22

_CACHED_RELATIONS = 2_000_000  # words times queries
_NEW_WORDS_AT_ONCE = 256
_MAX_COMPARED_VALUES = 1_000  # a longer list is a catalogue of names, which only their spelling identifies
_MAX_SHARED_VALUES = 50
_ALIKE_VALUES = 2
_ALIKE_COSINE = 0.42
_SHORTEST_ALIKE = 3  # shorter words, such as "I" and "no", are all alike
# A dictionary word that is spelt nearly like a value must also mean nearly the same: "Easter" is not "east". Less
# likeness will do where the two differ only by an ending, as "moderately" and "moderate" do.
_NEAR_COSINE, _ENDING_COSINE, _ENDING_LETTERS = 0.7, 0.4, 3
_COMMON_WORDS = re.compile(r"[^A-Z]*[a-z]{3}[^A-Z]*")
_YES_AND_NO = {"yes", "no", "true", "false"}


class Word(NamedTuple):
    inputs: bytes  # float32 [vector size + WORD_FLAGS]; bytes, because joining them is fast
    relations: bytes  # float32 [queries, RELATIONS]
    meaning: bytes  # float32 [vector size]: its direction, shorter if the word says little
    form: str
    as_value: Reading | None
    as_name: Reading | None
    alike: tuple[tuple[Candidate, float], ...]


class WordReader:
    def __init__(
        self,
        lexicon: Lexicon,
        ontology: Ontology,
        spellings: Callable[[str, str], list[str]],
        queries: Queries,
        near_matches: bool,
    ) -> None:
        self._lexicon, self._queries = lexicon, queries
        self._open_slots = [row for row, slot in enumerate(ontology.slots.values()) if slot.open]
        examples = [slot.examples or slot.values for slot in ontology.slots.values() if slot.open]
        self._wants = (any(_COMMON_WORDS.fullmatch(example) for own in examples for example in own), not all(examples))
        # A "yes" in the text is about no one slot, so where it is a candidate anyway, only its aliases mention it.
        names = [
            (name, Candidate(row, label_key(value)), len(slot.values) <= _MAX_COMPARED_VALUES)
            for row, slot in enumerate(ontology.slots.values())
            for value in slot.values
            for name in spellings(slot.name, value)
            if name.lower() not in _YES_AND_NO or len(slot.values) > MAX_STANDING_VALUES
        ]
        listed = ((matching_words(name), target) for name, target, _ in names)
        self.values = NameIndex(listed, near_matches, _MAX_SHARED_VALUES)
        spoken = ((matching_words(name), row) for row, query in enumerate(self._queries.all) for name in query.names)
        self.names = NameIndex(spoken, near_matches, max_shared=MAX_SLOTS, min_part=1)
        compared: dict[str, list[Candidate]] = {}
        for name, target, is_compared in names:
            # All numbers are alike.
            if is_compared and len(name) >= _SHORTEST_ALIKE and not any(map(str.isdigit, name)):
                compared.setdefault(name.lower(), []).append(target)
        self._compared_names = sorted(compared)
        self._compared = [compared[name] for name in self._compared_names]
        self._compared_vectors = lexicon.phrase_vectors([plain_words(name) for name in self._compared_names])

        sizes = (lexicon.size + WORD_FLAGS, len(self._queries) * RELATIONS)
        self.gap = Word(bytes(4 * sizes[0]), bytes(4 * sizes[1]), lexicon.blank, "", None, None, ())
        self._known: dict[str, Word] = {}

    def look_up(self, texts: set[str]) -> dict[str, Word]:
        known = self._known  # replaced when full, and never emptied, since other threads may be reading it
        new = sorted(texts.difference(known))
        for start in range(0, len(new), _NEW_WORDS_AT_ONCE):
            known.update(self._read_words(new[start : start + _NEW_WORDS_AT_ONCE]))
        if len(known) > min(CACHED_WORDS, _CACHED_RELATIONS // len(self._queries)):
            self._known = {}
        return known

    def _read_words(self, texts: list[str]) -> Iterator[tuple[str, Word]]:
        plain_forms = list(map(plain_form, texts))
        entries = list(map(self._lexicon.look_up, plain_forms))
        vectors = self._lexicon.stack(vector for vector, _ in entries)
        flags = np.zeros((len(texts), WORD_FLAGS), np.float32)
        flags[:, CAPITALIZED : IS_RARE + 1] = [
            (text[0].isupper(), text.isupper() and len(text) > 1, text[0].isdigit() or text[-1].isdigit(),
             not text[0].isalnum(), not in_dictionary)
            for text, (_, in_dictionary) in zip(texts, entries, strict=True)
        ]  # fmt: skip
        # In single precision, a word's cosines would depend in their last digit on which words were new with it,
        # and a resumed run would drift from an unbroken one.
        directions = unit_rows(vectors.astype(np.float64))
        relations = self._queries.relate(plain_forms, directions)
        if self._open_slots:
            best = relations.take(self._open_slots, 1).max(1, initial=0)
            flags[:, LIKE_OPEN_VALUE], flags[:, SHAPED_AS_OPEN_VALUE] = best[:, LIKE_VALUES], best[:, SHAPED_AS_EXAMPLE]
        flags[:, WANTS_COMMON_WORDS:] = self._wants
        inputs = np.concatenate([self._lexicon.full_length * directions, flags], 1, dtype=np.float32)
        cosines = row_products(directions.astype(np.float32), self._compared_vectors.T)
        meanings = (directions * self._lexicon.weights(vectors)).astype(np.float32)
        alike: list[list[tuple[float, int]]] = [[] for _ in texts]
        for row, column in zip(*(cosines > _ALIKE_COSINE).nonzero(), strict=True):
            # A word that starts with a value owes its likeness to that, and counts only as a near spelling.
            if len(texts[row]) >= _SHORTEST_ALIKE and not texts[row].lower().startswith(self._compared_names[column]):
                alike[row].append((float(directions[row] @ self._compared_vectors[column]), column))

        for row, (text, (_, in_dictionary)) in enumerate(zip(texts, entries, strict=True)):
            means = partial(self._means, text, directions[row])
            form, nearest = matching_form(text), sorted(alike[row])[-_ALIKE_VALUES:]
            as_value = self.values.read(form, means if in_dictionary else None)
            as_name = self.names.read(form, means if in_dictionary else None)
            similar = tuple((candidate, cosine) for cosine, column in nearest for candidate in self._compared[column])
            meaning = meanings[row].tobytes() if text[0].isalpha() else self._lexicon.blank
            arrays = inputs[row].tobytes(), relations[row].tobytes(), meaning
            yield text, Word(*arrays, form, as_value, as_name, similar)

    def _means(self, word: str, direction: np.ndarray, other: str) -> bool:
        cosine = direction @ unit_rows(self._lexicon.stack([self._lexicon.look_up(other)[0]]))[0]
        return cosine > (_ENDING_COSINE if abs(len(word) - len(other)) <= _ENDING_LETTERS else _NEAR_COSINE)
