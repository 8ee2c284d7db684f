"""Teaches a model how far to trust a likeness to the paraphrases that its checkpoint keeps.

Real users seldom say what was written down for them, so generated ones must not either.
"""

import copy
import random
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from ..ontology import Ontology, ValueParaphrases
from ..text import matching_form, matching_words
from . import templates as say
from .phrases import Phrases, SlotPhrases

_WITHHELD = 0.3  # of a value's paraphrases
_UNAIDED = 0.25  # of the slots, that are read without any, so that the weights learn the wording too
_LOOSENED = 3  # of the others, that users come close to
_NEGATION = re.compile(r"no|not|non|none|never|nothing|nobody|without|cannot|\w+n['’]t|(do|does|wo|ca|is)nt", re.I)


def withhold_paraphrases(
    paraphrases: ValueParaphrases, phrases: Phrases, ontology: Ontology, everyday: Collection[str], rng: random.Random
) -> tuple[Phrases, Ontology]:
    """Phrases to write dialogues with, and an ontology to read them with, which lacks some of the `paraphrases`."""
    spoken, read = replace(phrases, slots=dict(phrases.slots)), copy.copy(ontology)
    read.paraphrases = {}
    for slot, by_value in paraphrases.items():
        said, read.paraphrases[slot] = {}, {}
        share = 1.0 if rng.random() < _UNAIDED else _WITHHELD
        named_by = _values_by_word(ontology, slot)
        for value, texts in by_value.items():
            shuffled, count = rng.sample(texts, len(texts)), round(share * len(texts))
            withheld, known = shuffled[:count], shuffled[count:]
            said[value] = withheld
            for text in known[:_LOOSENED]:
                # "Off white" is cream only while it is whole, if white is a value too.
                names_another = any(named_by[word] - {value} for word in matching_words(text))
                said[value].append(text if names_another else _loosened(text, everyday, rng))
            read.paraphrases[slot][value] = known
        spoken.slots[slot] = replace(phrases.slots.get(slot, SlotPhrases()), values=said)
    return spoken, read


def _values_by_word(ontology: Ontology, slot: str) -> defaultdict[str, set[str]]:
    values = defaultdict[str, set[str]](set)
    for value in ontology.informable[slot]:
        for word in matching_words(" ".join(ontology.spellings(slot, value))):
            values[word].add(value)
    return values


def _loosened(text: str, everyday: Collection[str], rng: random.Random) -> str:
    """It keeps any negation and one telling word. Each other word may be dropped, or give way to a little one."""
    words = text.split()
    telling = [word for word in words if matching_form(word) not in everyday]
    kept = {rng.choice(telling) if telling else max(words, key=len), *filter(_NEGATION.fullmatch, words)}
    varied = (word if word in kept else rng.choice([word, word, "", rng.choice(say.LITTLE_WORDS)]) for word in words)
    return " ".join(filter(None, varied))
