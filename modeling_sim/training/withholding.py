"""Teaches a model how far to trust a likeness to the paraphrases that its checkpoint keeps.

Real users seldom say what was written down for them, so generated ones must not either.
"""

import copy
import random
from collections.abc import Collection
from dataclasses import replace

from ..ontology import Ontology, ValueParaphrases
from ..text import matching_form
from . import templates as say
from .phrases import Phrases, SlotPhrases

_WITHHELD = 0.3  # of a value's paraphrases
_UNAIDED = 0.25  # of the slots, that are read without any, so that the weights learn the wording too
_LOOSENED = 3  # of the others, that users come close to


def withhold_paraphrases(
    paraphrases: ValueParaphrases, phrases: Phrases, ontology: Ontology, everyday: Collection[str], rng: random.Random
) -> tuple[Phrases, Ontology]:
    """Phrases to write dialogues with, and an ontology to read them with, which lacks some of the `paraphrases`."""
    spoken, read = replace(phrases, slots=dict(phrases.slots)), copy.copy(ontology)
    read.paraphrases = {}
    for slot, by_value in paraphrases.items():
        said, read.paraphrases[slot] = {}, {}
        share = 1.0 if rng.random() < _UNAIDED else _WITHHELD
        for value, texts in by_value.items():
            shuffled, count = rng.sample(texts, len(texts)), round(share * len(texts))
            withheld, known = shuffled[:count], shuffled[count:]
            said[value] = [*withheld, *(_loosened(text, everyday, rng) for text in known[:_LOOSENED])]
            read.paraphrases[slot][value] = known
        spoken.slots[slot] = replace(phrases.slots.get(slot, SlotPhrases()), values=said)
    return spoken, read


def _loosened(text: str, everyday: Collection[str], rng: random.Random) -> str:
    """It keeps one telling word for certain, and each other word may be dropped or give way to a little one."""
    words = text.split()
    telling = [word for word in words if matching_form(word) not in everyday]
    kept = rng.choice(telling) if telling else max(words, key=len)
    varied = (word if word == kept else rng.choice([word, word, "", rng.choice(say.LITTLE_WORDS)]) for word in words)
    return " ".join(filter(None, varied))
