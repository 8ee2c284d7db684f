"""Gives any word a frozen vector."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

CACHED_WORDS = 10_000
_DEVIATION = 0.4  # of the numbers in a rare word's vector; a common word's is shorter


def joined_floats(rows: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(bytearray().join(rows), np.float32)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(_lengths(vectors), 1e-6)


def row_products(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`, a row at a time. One large product would wake BLAS's threads, which then spin on every core."""
    return (rows[:, None] @ matrix)[:, 0]


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(-1, keepdims=True))


class Lexicon:
    """A table of word pieces (or of whole words, for GloVe). Row 0 is the unknown piece, and all zeros."""

    def __init__(self, pieces: Tokenizer, table: np.ndarray) -> None:
        self.pieces = pieces
        self.table = table
        self.size = table.shape[1]
        self.full_length = _DEVIATION * self.size**0.5
        self.blank = bytes(4 * self.size)
        self.look_up = lru_cache(CACHED_WORDS)(self._look_up)

    def __reduce__(self) -> tuple[type, tuple[Tokenizer, np.ndarray]]:
        return type(self), (self.pieces, self.table)  # without the cache, which holds users' words

    def _look_up(self, word: str) -> tuple[bytes, bool]:
        """A word's vector, and whether the table holds the word whole. Bytes, because joining them is fast."""
        rows = self.pieces.encode(word, add_special_tokens=False).ids or [0]
        if len(rows) == 1:
            return self.table[rows[0]].astype(np.float32).tobytes(), rows[0] > 0
        return (self.table[rows].astype(np.float32).sum(0) / np.float32(len(rows) ** 0.5)).tobytes(), False

    def stack(self, vectors: Iterable[bytes]) -> np.ndarray:
        return joined_floats(vectors).reshape(-1, self.size)

    def weights(self, vectors: np.ndarray) -> np.ndarray:
        """[words, 1]: how much each word says, from 0 to 1."""
        return np.minimum(_lengths(vectors) / self.full_length, 1)

    def pad(self, sequences: list[list[bytes]]) -> np.ndarray:
        """[sequences, longest, size], padded with zeros."""
        longest = max(map(len, sequences))
        vectors: list[bytes] = []
        for sequence in sequences:
            vectors += sequence
            vectors += [self.blank] * (longest - len(sequence))
        return self.stack(vectors).reshape(len(sequences), longest, self.size)

    def phrase_vectors(self, phrases: list[list[str]]) -> np.ndarray:
        """[phrases, size]: the direction of each phrase's summed word vectors."""
        rows: dict[str, int] = {}
        indices = [[rows.setdefault(word, len(rows)) for word in phrase] for phrase in phrases]
        words = self.stack(self.look_up(word)[0] for word in rows)
        lengths = np.array([len(phrase) for phrase in phrases])
        sums = np.zeros((len(phrases), self.size), np.float32)
        for length in np.unique(lengths[lengths > 0]):
            group = np.flatnonzero(lengths == length)
            sums[group] = words[[indices[phrase] for phrase in group]].sum(1)
        return unit_rows(sums)
