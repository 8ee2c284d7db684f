"""Values for an open slot of a generated dialogue."""

import random
import string
from collections.abc import Sequence

from ..slot import Slot

_COUNT = 60
_CODE_PATTERNS = ("AA9999", "99999", "AAA-999", "99aa-99aa", "A9A9A9", "9999-9999")
_CODE_CHARACTERS = {"A": string.ascii_uppercase, "a": string.ascii_lowercase, "9": string.digits}


def invent_values(slot: Slot, labels: Sequence[str], words: Sequence[str], rng: random.Random) -> list[str]:
    """Its examples and labels, among made-up names, words and codes, so that no one spelling is learned."""

    def syllables() -> str:
        return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(2, 3)))

    def invented() -> str:
        if rng.random() < 0.2:
            return "".join(rng.choice(_CODE_CHARACTERS.get(mark, mark)) for mark in rng.choice(_CODE_PATTERNS))
        parts = (
            rng.choice(words) if words and rng.random() < 0.5 else syllables()
            for _ in range(rng.choice([1, 1, 2, 2, 3]))
        )
        name = " ".join(parts)
        return name.title() if rng.random() < 0.6 else name

    known = [*slot.examples, *labels]
    share = 0.8 if labels else 0.3
    count = min(_COUNT, len(slot.values) // 2 + 1) if slot.values else _COUNT
    return [rng.choice(known) if known and rng.random() < share else invented() for _ in range(count)]
