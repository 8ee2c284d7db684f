"""Finds an ontology's names in text through indexes, so that the cost does not grow with the ontology."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

from .mentions import INSIDE, NEAR, WHOLE

MAX_SHARED = 8  # a word in more names than this, or a near spelling of more words, identifies none of them
MIN_STEM = 4
_LONG = 7  # a word this long is still recognisable with both an edit and another ending

Trie = dict[Any, Any]  # word -> Trie, and None -> the targets whose name ends here
Span = tuple[int, int, int, Sequence[Any]]  # start, end, kind, targets


class Reading(NamedTuple):
    """What one word of a text can be in the index."""

    forms: tuple[tuple[str, bool], ...]  # (indexed word, whether only nearly)
    starts: tuple[tuple[Trie, bool], ...]
    parts: tuple[tuple[Any, float], ...]  # (target, this word's share of its name)
    joins: str  # the word itself, if a longer indexed word starts with it


class NameIndex:
    """Maps names, each a list of words, to targets."""

    def __init__(
        self, names: Iterable[tuple[list[str], Any]], near: bool, max_shared: int = MAX_SHARED, min_part: int = MIN_STEM
    ) -> None:
        """One word counts as part of a name if it has `min_part` letters: "the" is no sign of "the americas"."""
        self._trie: Trie = {}
        self._max_shared, self._min_part = max_shared, min_part
        self._names_of: dict[str, list[tuple[list[Any], float]]] = defaultdict(list)
        for words, target in names:
            node = self._trie
            for word in words:
                node = node.setdefault(word, {})
            if None not in node:
                node[None] = []
                for word in dict.fromkeys(words):
                    self._names_of[word].append((node[None], 1 / len(words)))
            if target not in node[None]:
                node[None].append(target)

        self._by_edit: dict[str, list[str]] = defaultdict(list)
        self._by_prefix: dict[str, list[str]] = defaultdict(list)
        for word in self._names_of:
            if near and len(word) >= MIN_STEM and word.isalpha():
                for key in _deletions(word):
                    self._by_edit[key].append(word)
                for end in range(3, len(word) + 1):
                    self._by_prefix[word[:end]].append(word)

    def targets(self, words: Sequence[str]) -> list[Any]:
        """Those of exactly this name."""
        node = self._trie
        for word in words:
            node = node.get(word, {})
        return node.get(None, [])

    def read(self, word: str, means: Callable[[str], bool] | None = None) -> Reading | None:
        """`means` is given for a dictionary word, which is no slip for another unless it also means that other."""
        forms = [(word, False)] if word in self._names_of else []
        if not forms and word.isalpha():
            forms = [(form, True) for form in self._near(word, means is not None) if not means or means(form)]
        joins = word if any(longer != word for longer in self._by_prefix.get(word, ())) else ""
        if not forms and not joins:
            return None
        parts = tuple(
            (target, share)
            for form, _ in forms
            if len(names := self._names_of[form]) <= self._max_shared and len(form) >= self._min_part and form.isalnum()
            for targets, share in names
            if share < 1
            for target in targets
        )
        starts = tuple((self._trie[form], near) for form, near in forms if form in self._trie)
        return Reading(tuple(forms), starts, parts, joins)

    def spans(self, words: Sequence[str], readings: Sequence[Reading | None]) -> list[Span]:
        """Every whole name in a text, marked INSIDE where a longer one covers it."""
        found: list[Span] = []
        size, covered = len(words), 0
        for start in compress(range(size), readings):
            _, starts, _, joins = readings[start]  # type: ignore[misc]
            paths = []
            for node, near in starts:
                paths.append((start + 1, near, node))
            if joins and start + 1 < size and (joined := self._trie.get(joins + words[start + 1])):
                paths.append((start + 2, True, joined))
            longest = 0
            for end, near, node in paths:  # grows as names continue
                if end > longest and None in node:
                    longest = end
                if end < size and (following := readings[end]):
                    for form, edited in following.forms:
                        if form in node:
                            paths.append((end + 1, near or edited, node[form]))
            if longest:
                for end, near, node in paths:
                    if None in node:
                        kind = INSIDE if end < longest or end <= covered else NEAR if near else WHOLE
                        found.append((start, end, kind, node[None]))
                covered = max(covered, longest)
        return found

    def _near(self, word: str, in_dictionary: bool) -> list[str]:
        """Typing errors, other endings ("cheaply"), and compounds that end in an indexed word."""
        near: set[str] = set()
        # A short dictionary word one edit away is another word: "best" is not "west".
        if len(word) >= (6 if in_dictionary else 3):
            keys = _deletions(word)
            for end in range(max(_LONG, len(word) - 2), len(word)):
                keys += _deletions(word[:end])
            for forms in filter(None, map(self._by_edit.get, keys)):
                if len(forms) <= MAX_SHARED:
                    near.update(forms)
        for end in range(MIN_STEM, len(word) + 1):
            if not (forms := self._by_prefix.get(word[:end], [])):
                break
            for form in forms if len(forms) <= MAX_SHARED else ():
                shorter = min(len(word), len(form))
                if end >= min(shorter - 2, max(_LONG - 1, shorter / 2)):
                    near.add(form)
        if self._by_edit:
            near.update(word[start:] for start in range(3, len(word) - MIN_STEM) if word[start:] in self._names_of)
        return sorted(near) if len(near) <= MAX_SHARED else []


def _deletions(word: str) -> list[str]:
    """Two words one edit apart share one of these keys."""
    return [word, *[word[:position] + word[position + 1 :] for position in range(len(word))]]
