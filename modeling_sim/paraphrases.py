"""How near the user's words come in meaning to each value of a short list."""

from collections.abc import Callable

import numpy as np

from .lexicon import Lexicon
from .mentions import MAX_STANDING_VALUES, SPECIAL_KEYS
from .ontology import Ontology
from .text import plain_words

# The cosine of the nearest word, that of the whole utterance, and the value's share of both among its slot's values.
NEAREST_WORD, UTTERANCE, SHARE = range(3)
PARAPHRASE_FEATURES = 3
_SHARPNESS = 8.0


class Paraphrases:
    """Its rows are the standing candidates, in the order of `Candidates`."""

    def __init__(self, ontology: Ontology, spellings: Callable[[str, str], list[str]], lexicon: Lexicon) -> None:
        names: list[list[str]] = []
        rows, first_names, slots, self._standing = [], [], [], 0
        for number, slot in enumerate(ontology.slots.values()):
            self._standing += len(SPECIAL_KEYS)
            for value in slot.values if len(slot.values) <= MAX_STANDING_VALUES else ():
                if slot.type != "boolean" and not any(map(str.isdigit, value)):  # all numbers are alike
                    rows.append(self._standing)
                    slots.append(number)
                    first_names.append(len(names))
                    names += map(plain_words, spellings(slot.name, value))
                self._standing += 1
        self._rows, self._first_names = np.array(rows, np.int64), np.array(first_names, np.int64)
        self._slots = np.array(slots, np.int64)
        self._names = lexicon.phrase_vectors(names).T.copy() if names else None

    def compare(self, words: np.ndarray, utterance: np.ndarray) -> np.ndarray:
        """[standing candidates, PARAPHRASE_FEATURES], from the words' vectors and the direction of their sum."""
        features = np.zeros((self._standing, PARAPHRASE_FEATURES), np.float32)
        if self._names is not None and len(words):
            cosines = np.array([(words @ self._names).max(0), utterance @ self._names])
            nearest, whole = np.maximum.reduceat(cosines, self._first_names, 1)
            odds = np.exp(_SHARPNESS * (nearest + whole))
            features[self._rows] = np.array([nearest, whole, odds / np.bincount(self._slots, odds)[self._slots]]).T
        return features
