"""Dialogues in the many domains of bank/, each under a varied ontology, since no two engineers describe slots alike."""

import json
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..dialogue import Dialogue, Turn
from ..ontology import Ontology, within
from ..slot import Slot
from ..text import DONTCARE, matching_words, name_as_words
from .generator import ID_PREFIX, Writer
from .phrases import Phrases, SlotPhrases, paraphrases_in, read_phrases
from .scripts import Script, ScriptWriter, read_labels
from .withholding import withhold_paraphrases

BANK = Path(__file__).parent / "bank"
HELD_OUT = BANK / "held_out"  # domains that no training sees, for choosing and calibrating

_SCRIPTED = 0.75  # of the dialogues in a domain that has conversations
_EVERYDAY = 0.15  # of the domains
_SHORT_RANGE = 12
_TO_LIST, _LIST_TO_TEXT, _SHORTENED = 0.12, 0.15, 0.25  # for each slot
_LONG_ENOUGH = 6  # values, to lose two


class Domain(NamedTuple):
    name: str
    ontology: Ontology
    phrases: Phrases
    conversations: list[Script]


@cache
def read_bank(folder: Path = BANK) -> list[Domain]:
    domains = []
    for path in sorted(folder.glob("*.json")):
        with within(path.name):
            content = json.loads(path.read_bytes())
            ontology = Ontology(content["ontology"])
            phrases = read_phrases(content["phrases"], ontology)
        domains.append(Domain(path.stem, ontology, phrases, content.get("conversations", [])))
    return domains


@cache
def everyday_words() -> frozenset[str]:
    """Those that users say in many domains, in matching form."""
    domains = read_bank()
    said = (" ".join(user for script in domain.conversations for _, user, _ in script) for domain in domains)
    counts = Counter(word for text in said for word in set(matching_words(text)))
    return frozenset(word for word, count in counts.items() if count > _EVERYDAY * len(domains))


def held_out_dialogues(renderings: int = 1) -> list[Dialogue]:
    """Every conversation of the held-out domains, under its ontology as written."""
    dialogues = []
    for name, ontology, phrases, conversations in read_bank(HELD_OUT):
        writer = ScriptWriter(ontology, phrases, random.Random(name))
        for number, script in enumerate(conversations * renderings):
            dialogues.append(Dialogue(f"{ID_PREFIX}{name}-{number}", writer.dialogue(script, ontology), ontology))
    return dialogues


def bank_dialogues(
    count: int, rng: random.Random, stray_words: Sequence[str], with_paraphrases: bool = False
) -> tuple[Ontology, list[list[Turn]]]:
    """Some dialogues in one domain, and their ontology, which may be given some of the domain's paraphrases."""
    domains = read_bank()
    [domain] = rng.choices(domains, [4 + len(domain.conversations) for domain in domains])
    content, phrases = _retyped(domain, rng)
    spoken, tracked = Ontology(content), _redescribed(content, rng)
    if with_paraphrases:
        phrases, tracked = withhold_paraphrases(
            paraphrases_in(phrases, tracked), phrases, tracked, everyday_words(), rng
        )
    scripts = ScriptWriter(spoken, phrases, rng, stray_words)
    writer = Writer(spoken, phrases if rng.random() < 0.85 else _values_only(phrases), rng, stray_words)
    dialogues = []
    for script in rng.sample(domain.conversations, min(count, len(domain.conversations))):
        if rng.random() < _SCRIPTED and _can_render(script, domain, spoken):
            dialogues.append(scripts.dialogue(script, tracked))
    return tracked, dialogues + [writer.dialogue(tracked) for _ in range(count - len(dialogues))]


def _values_only(phrases: Phrases) -> Phrases:
    slots = {
        n: SlotPhrases(pool=own.pool, outside=own.outside, kind=own.kind, pattern=own.pattern)
        for n, own in phrases.slots.items()
    }
    return Phrases(slots=slots)


def _is_named(slot: Slot) -> bool:
    """Unlike a reason, which people put in their own words."""
    is_reason = re.search("reason|why|problem|issue|fault", f"{slot.name} {slot.description}".lower())
    return len(slot.values) > 3 and not is_reason and all(len(value) > 2 for value in slot.values)


def _can_render(script: Script, domain: Domain, spoken: Ontology) -> bool:
    """A shortened list may lack a value of the script's, and one that has become text takes none that is implied."""
    text = " ".join(words for turn in script for words in turn[:2]).lower()
    for mark, name, _, value in (label for turn in script for label in read_labels(turn[2])):
        slot, is_literal = name.partition(".")[0], value not in ("", DONTCARE) and not value.startswith("{")
        if mark in ("?", "@"):
            continue
        if spoken.slots[slot].type == "text" != domain.ontology.slots[slot].type:
            # A value that is carried over from a list may have been said in other words.
            if mark == "~" or value.startswith("{") or (is_literal and value.lower() not in text):
                return False
        elif is_literal and mark != "~" and not spoken.find_value(slot, value):
            return False
    return True


def _retyped(domain: Domain, rng: random.Random) -> tuple[dict[str, Any], Phrases]:
    """Numbers and booleans become lists, lists become text or lose values, and aliases come and go."""
    content, phrases = domain.ontology.to_dict(), replace(domain.phrases, slots=dict(domain.phrases.slots))
    aliases = content["aliases"] = content.get("aliases", {}) if rng.random() < 0.7 else {}
    for name, slot in domain.ontology.slots.items():
        slot, own = replace(slot), phrases.slots.get(name, SlotPhrases())
        whole = range(int(slot.min or 0), int(slot.max or _SHORT_RANGE) + 1)
        if slot.type == "boolean" and rng.random() < _TO_LIST:
            slot.type = None
        elif slot.type == "integer" and slot.max and len(whole) <= _SHORT_RANGE and rng.random() < _TO_LIST:
            slot = replace(slot, type=None, values=list(map(str, whole)), min=None, max=None)
        elif not slot.type and _is_named(slot) and rng.random() < _LIST_TO_TEXT:
            short = [other for others in own.values.values() for other in others if len(other.split()) < 3]
            pool = slot.values + own.outside + own.pool + short
            phrases.slots[name] = replace(own, pool=pool, values={}, kind="text")
            slot = replace(slot, type="text", values=[], examples=rng.sample(slot.values, 2))
        elif not slot.open and len(slot.values) >= _LONG_ENOUGH and rng.random() < _SHORTENED:
            dropped = rng.sample(slot.values, 2)
            slot.values = [value for value in slot.values if value not in dropped]
            phrases.slots[name] = replace(own, outside=dropped)
        kept = {value: others for value, others in aliases.get(name, {}).items() if value in slot.values}
        aliases[name] = kept | {
            v: [rng.choice(own.values[v])] for v in slot.values if own.values.get(v) and rng.random() < 0.1
        }
        definition = slot.definition()
        content["informable"][name] = definition if isinstance(definition, dict) else {"values": definition}
    return content, phrases


def _redescribed(content: dict[str, Any], rng: random.Random) -> Ontology:
    """Less is said of the slots, and some are not tracked at all."""
    slots = {name: dict(entry) for name, entry in content["informable"].items()}
    if rng.random() < 0.25:
        share = rng.choice([0.3, 0.75, 0.75])
        slots = {name: slots[name] for name in slots if rng.random() < share} or slots
    dropped = [key for key, share in (("description", 0.2), ("examples", 0.3)) if rng.random() < share]
    spoken_names = {}
    tasks = content.get("tasks", {})
    if rng.random() < (0.6 if len(tasks) == 1 else 0.15):  # then only its name tells a slot's task
        spoken_names = {
            n: f"{e['task']} {name_as_words(n)}" for n, e in slots.items() if "task" in e and len(tasks) > 1
        }
        dropped, tasks = [*dropped, "task"], {}
    known = {*slots, *content["requestable"]}
    ontology = Ontology(
        {
            "tasks": tasks,
            "informable": {name: {k: v for k, v in entry.items() if k not in dropped} for name, entry in slots.items()},
            "requestable": content["requestable"],
            **{
                key: {n: v for n, v in content.get(key, {}).items() if n in known}
                for key in ("aliases", "slot_aliases")
            },
        }
    )
    ontology.spoken_names = spoken_names
    return ontology
