"""Values for an open slot of a generated dialogue."""

import random
import re
import string
from collections.abc import Sequence
from functools import cache

from faker import Faker

from ..slot import Slot
from ..text import name_as_words
from .phrases import SlotPhrases

_POOL_SIZE = 1_500
# Not it_IT, whose towns come in another order in every process, so that no seed could repeat a run.
_LOCALES = ("en_US", "en_GB", "en_IE", "en_IN", "es_MX", "de_DE", "fr_FR", "yo_NG")
_CODE_PATTERNS = ("AA9999", "99999", "AAA-999", "99aa-99aa", "A9A9A9", "9999-9999", "9999", "AA-99999", "A99 9AA")
_CODE_CHARACTERS = {"A": string.ascii_uppercase, "a": string.ascii_lowercase, "9": string.digits}
# What a slot's name says of its values, where nothing else does.
_KIND_WORDS = {
    "code": r"\b(number|code|id|ref|reference|no)$",
    "address": r"\baddress\b",
    "place": r"\b(city|town|destination|origin|from|to|location|station)$",
    "person": r"\b(name|recipient|customer|contact|person|guest)$",
}


def kind_of(slot: Slot, phrases: SlotPhrases) -> str:
    if phrases.kind or phrases.pattern or phrases.pool:
        return phrases.kind or ("code" if phrases.pattern else "text")
    examples = slot.examples or slot.values
    if examples and all(re.fullmatch(r"\S*\d\S*", example) for example in examples):
        return "code"
    named = next((kind for kind, words in _KIND_WORDS.items() if re.search(words, name_as_words(slot.name))), "text")
    return "text" if named in ("person", "place") and any(map(str.islower, examples)) else named


def are_things(examples: Sequence[str]) -> bool:
    """As "desk lamp" is, unlike a name, a code or a message."""
    return bool(examples) and all(re.fullmatch(r"[a-z-]+( [a-z-]+){0,2}", example) for example in examples)


def invent_value(
    slot: Slot, phrases: SlotPhrases, known: Sequence[str], words: Sequence[str], rng: random.Random
) -> str:
    """One of its pool, its `known` labels or its examples, or a made-up one, so that no one spelling is learned."""
    kind, given = kind_of(slot, phrases), [*phrases.pool, *known]
    if given and rng.random() < (0.85 if kind == "text" else 0.5):
        return rng.choice(given)
    if slot.examples and rng.random() < 0.1:
        return rng.choice(slot.examples)
    if kind == "code":
        if slot.examples and not phrases.pattern:
            return re.sub(r"\d", lambda _: rng.choice(string.digits), rng.choice(slot.examples))
        return _code(phrases.pattern or rng.choice(_CODE_PATTERNS), rng)
    if kind != "text":
        return rng.choice(_pool(kind))
    model = rng.choice(
        given or slot.examples or slot.values or [rng.choice(["Two Words", "Word", "word", "two words"])]
    )
    if not (given or slot.examples or slot.values) and rng.random() < 0.2:
        return _code(rng.choice(_CODE_PATTERNS), rng)
    if model[0].isupper() and rng.random() < 0.4:
        return rng.choice(_pool(rng.choice(["place", "company"])))
    text = " ".join(_word(words, rng) for _ in model.split()[:3])
    return text.title() if model[0].isupper() else text


def _code(pattern: str, rng: random.Random) -> str:
    return "".join(rng.choice(_CODE_CHARACTERS.get(mark, mark)) for mark in pattern)


def _word(words: Sequence[str], rng: random.Random) -> str:
    if words and rng.random() < 0.8:
        return rng.choice(words)
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(2, 3)))


@cache
def _pool(kind: str) -> list[str]:
    rng = random.Random(kind)
    fakers = [_faker(locale) for locale in (_LOCALES if kind in ("person", "place") else _LOCALES[:2])]
    for faker in fakers:
        faker.seed_instance(kind)

    def make(faker: Faker) -> str:
        if kind == "person":
            return faker.first_name() + (f" {faker.last_name()}" if rng.random() < 0.75 else "")
        if kind == "address":
            street = f"{rng.choice([rng.randint(1, 99), rng.randint(1, 2999)])} {faker.street_name().title()}"
            flat = f"{rng.choice(['Flat', 'Apt', 'Unit', 'Suite'])} {rng.randint(1, 30)}{rng.choice(['', '', 'B'])}"
            house = f"{faker.last_name()} {rng.choice(['Farm', 'House', 'Cottage', 'School', 'Court', 'Lodge'])}"
            forms = {street: 9, f"{street}, {flat}": 1, f"{flat}, {street}": 1, f"{street}, {faker.city()}": 1}
            forms |= {f"{street} {faker.postcode()}": 1, f"{house}, {faker.city()}": 1, house: 1}
            return rng.choices(list(forms), list(forms.values()))[0]
        return faker.city() if kind == "place" else faker.company().replace(",", "")

    return [" ".join(make(rng.choice(fakers)).split()) for _ in range(_POOL_SIZE)]


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale, use_weighting=False)


def slot_kind(slot: Slot, phrases: SlotPhrases) -> str:
    """Its type, "listed", "thing" where it takes common nouns, or the kind of its other values."""
    if not slot.open:
        return slot.type or "listed"
    kind = kind_of(slot, phrases)
    return "thing" if kind == "text" and are_things(slot.examples) else kind
