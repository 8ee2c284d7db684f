"""Ontologies of random words: only matching can track them, which is what a slot added later needs."""

import random
from typing import Any

from ..ontology import Ontology
from ..slot import PARSED_TYPES
from .phrases import Phrases, SlotPhrases

# The members of a family have vectors as close as those of synonyms, yet none is another way to say the rest.
_FAMILIES = {
    "cuisine|food|language|style|nationality": """french german italian spanish greek turkish chinese japanese korean
        thai indian mexican polish russian dutch swedish portuguese vietnamese brazilian lebanese moroccan irish""",
    "country|market|region": "france germany italy spain greece turkey china japan india mexico poland canada peru",
    "city|branch|office": "london paris berlin madrid rome lisbon dublin boston chicago denver tokyo leeds oslo vienna",
    "colour|color|shade": "red blue green yellow black white orange purple pink brown grey silver",
    "day|weekday": "monday tuesday wednesday thursday friday saturday sunday",
    "month": "january february march april june july august september october november december",
    "side|area|wing": "north south east west",
    "fruit|flavour": "apple pear cherry mango peach lemon banana strawberry raspberry plum melon",
    "animal|pet": "dog cat rabbit horse hamster parrot goat lizard ferret",
    "sport|activity": "football tennis golf rugby hockey cricket basketball volleyball badminton squash",
    "instrument": "piano guitar violin cello flute trumpet drums clarinet saxophone",
    "material|finish": "oak pine steel copper brass glass leather cotton wool silk marble",
}
_FAMILY_WEIGHTS = [4] + [1] * (len(_FAMILIES) - 1)  # the first is by far the commonest in ontologies


def invent_ontology(function_words: list[str], words: list[str], rng: random.Random) -> tuple[Ontology, Phrases]:
    def name() -> str:
        return " ".join(rng.choices(words, k=rng.choice([1, 1, 1, 2])))

    def some(most: int) -> range:
        return range(rng.randint(1, most))

    slots: dict[str, Any] = {name(): [name() for _ in range(rng.randint(2, 12))] for _ in some(2)}
    for values in slots.values():
        values.append(f"{rng.choice(rng.choice(list(slots.values())))} {rng.choice(words)}")
        values += [f"{word} {rng.choice(words)}" for word in rng.choices(function_words, k=3)]
        values.append(f"{rng.choice(words)} {rng.choice(function_words[:15])} {rng.choice(words)}")
    requestable, phrases = [name(), name(), *slots], Phrases()
    for family in rng.choices(list(_FAMILIES), _FAMILY_WEIGHTS, k=rng.choice([0, 1, 2, 2])):
        slot, members = rng.choice(family.split("|")), _FAMILIES[family].split()
        rng.shuffle(members)
        listed = rng.randint(2, min(8, len(members) - 1))
        slots[slot], phrases.slots[slot] = members[:listed], SlotPhrases(outside=members[listed:])
    if rng.random() < 0.25:
        slots |= {name(): list(range(1, 9)) for _ in some(2)}
    if rng.random() < 0.3:
        slots |= {name(): rng.choice([["yes", "no"], [True, False], {"type": "boolean"}]) for _ in some(3)}
    if rng.random() < 0.25:
        shared, noun = [name() for _ in range(rng.randint(2, 8))], rng.choice(["", f" {rng.choice(words)}"])
        slots |= {end + noun: shared for end in rng.choice([("from", "to"), ("origin", "destination")])}
    if rng.random() < 0.3:
        slots |= {rng.choice([kind, name()]): {"type": kind} for kind in rng.choices(PARSED_TYPES, k=len(some(3)))}
    if rng.random() < 0.2:
        slots[name()] = {"values": [name() for _ in range(rng.randint(3, 8))], "multiple": True}
    if rng.random() < 0.3:
        slots |= {rng.choice([name(), name(), "name", "town", "reference"]): {"type": "text"} for _ in some(2)}
    aliases = {slot: [name()] for slot in requestable if rng.random() < 0.3}  # they match, but resemble nothing
    return Ontology({"informable": slots, "requestable": requestable, "slot_aliases": aliases}), phrases
