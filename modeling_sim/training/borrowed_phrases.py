"""Wording for an ontology that comes without any, borrowed from whatever in the phrase bank is most like it."""

from collections.abc import Sequence

import numpy as np

from ..lexicon import Lexicon
from ..ontology import Ontology
from ..slot import Slot
from ..text import name_as_words, plain_words
from .invented_values import are_things, slot_kind
from .phrase_bank import read_bank
from .phrases import Phrases, SlotPhrases

_SAME_VALUE, _SAME_REQUEST, _SAME_SLOT = 0.85, 0.7, 0.6  # least cosines
_SAME_NAME = 0.999
_UNLIKE = 0.5  # the greatest cosine
_MOST_LENDERS = 6
_MOST_VALUES = 50  # a longer list is a catalogue of names


def with_borrowed(phrases: Phrases, ontology: Ontology, lexicon: Lexicon) -> Phrases:
    """Whatever `phrases` has is kept, and only what it lacks is borrowed."""
    domains = read_bank()
    slots = [(d.ontology.slots[name], own) for d in domains for name, own in d.phrases.slots.items()]
    values = _Shelf([(value, others) for _, own in slots for value, others in own.values.items()], lexicon)
    requests = _Shelf([(name_as_words(n), own) for d in domains for n, own in d.phrases.requests.items()], lexicon)
    by_kind: dict[str, list[tuple[str, SlotPhrases]]] = {}
    for slot, own in slots:
        by_kind.setdefault(slot_kind(slot, own), []).append((_about(slot), own))
    shelves = {kind: _Shelf(entries, lexicon) for kind, entries in by_kind.items() if kind != "boolean"}
    things = [value for slot, own in slots if are_things(slot.examples) for value in own.pool if are_things([value])]

    borrowed = Phrases(phrases.openers, dict(phrases.requests), dict(phrases.slots))
    for name in (name for name in ontology.requestable if name not in phrases.requests):
        names = [name_as_words(name), *ontology.slot_aliases.get(name, ())]
        borrowed.requests[name] = [text for own in requests.near(names, _SAME_REQUEST) for text in own]
    for name, slot in ((name, slot) for name, slot in ontology.slots.items() if name not in phrases.slots):
        own = borrowed.slots[name] = SlotPhrases()
        kind = slot_kind(slot, own)
        # Among slots of one kind, a borrowed phrase could as well be about the other.
        rivals = [other for other in ontology.slots.values() if other.task in (None, slot.task) and other is not slot]
        if kind in shelves and not any(slot_kind(r, own) == kind and r.values == slot.values for r in rivals):
            lenders = shelves[kind].near([_about(slot)], _SAME_SLOT)
            own.ask = [text for lent in lenders for text in lent.ask]
            own.say = [text for lent in lenders for text in lent.say]
            answers = [text for lent in lenders for text in (*lent.values, *lent.outside)]
            own.outside = _unlike(answers, slot, ontology, lexicon)
        if are_things(slot.examples):
            own.kind, own.pool = "text", things
        for value in slot.values if len(slot.values) <= _MOST_VALUES and not slot.type and not slot.open else ():
            # A value of the very same name is the safer lender: "too expensive" is put otherwise than "expensive".
            spellings = ontology.spellings(name, value)
            alike = values.near(spellings, _SAME_NAME) or values.near(spellings, _SAME_VALUE)
            others = (text for lent in alike for text in lent)
            own.values[value] = [text for text in others if not ontology.find_value(name, text)]
    return borrowed


def _unlike(texts: list[str], slot: Slot, ontology: Ontology, lexicon: Lexicon) -> list[str]:
    """Those that are far from every value of a closed list, and so are answers outside it."""
    if not texts or slot.open or slot.type or not 0 < len(slot.values) <= _MOST_VALUES:
        return []
    names = _Shelf([(name, name) for value in slot.values for name in ontology.spellings(slot.name, value)], lexicon)
    return [text for text in texts if not names.near([text], _UNLIKE)]


def _about(slot: Slot) -> str:
    return f"{name_as_words(slot.name)} {slot.description}"


class _Shelf[Lent]:
    def __init__(self, entries: Sequence[tuple[str, Lent]], lexicon: Lexicon) -> None:
        self._lent, self._lexicon = [lent for _, lent in entries], lexicon
        self._vectors = lexicon.phrase_vectors([plain_words(text) for text, _ in entries])

    def near(self, names: list[str], least: float) -> list[Lent]:
        cosines = (self._vectors @ self._lexicon.phrase_vectors(list(map(plain_words, names))).T).max(1)
        return [self._lent[row] for row in np.argsort(-cosines, kind="stable")[:_MOST_LENDERS] if cosines[row] > least]
