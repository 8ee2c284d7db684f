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
        _, self._first_values, self._slots = np.unique(slots, return_index=True, return_inverse=True)
        self._names = lexicon.phrase_vectors(names).T.copy() if names else None

    def compare(self, words: np.ndarray, said: np.ndarray, utterances: np.ndarray) -> np.ndarray:
        """[turns, standing candidates, PARAPHRASE_FEATURES]. `said` [turns, positions, 1] is 1 at the user's `words`,
        and `utterances` are the directions of their sums."""
        features = np.zeros((len(words), self._standing, PARAPHRASE_FEATURES), np.float32)
        if self._names is not None:
            cosines = np.array([np.where(said, words @ self._names, -1).max(1), utterances @ self._names])
            nearest, whole = np.maximum.reduceat(cosines, self._first_names, 2)
            odds = np.exp(_SHARPNESS * (nearest + whole))
            shares = odds / np.add.reduceat(odds, self._first_values, 1).take(self._slots, 1)
            features[:, self._rows] = np.array([nearest, whole, shares]).transpose(1, 2, 0) * said.max(1, keepdims=True)
        return features
