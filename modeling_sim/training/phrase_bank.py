"""Dialogues in the many domains of bank/, each under a varied ontology, since no two engineers describe slots alike."""

import json
import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..dialogue import Dialogue, Turn
from ..ontology import Ontology, within
from ..text import name_as_words
from .generator import ID_PREFIX, Writer
from .phrases import Phrases, read_phrases
from .scripts import Script, ScriptWriter

BANK = Path(__file__).parent / "bank"
HELD_OUT = BANK / "held_out"  # domains that no training sees, for choosing and calibrating

_SCRIPTED = 0.65  # of the dialogues in a domain that has conversations
_SHORT_RANGE = 12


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


def held_out_dialogues(renderings: int = 1) -> list[Dialogue]:
    """Every conversation of the held-out domains, under its ontology as written."""
    dialogues = []
    for name, ontology, phrases, conversations in read_bank(HELD_OUT):
        writer = ScriptWriter(ontology, phrases, random.Random(name))
        for number, script in enumerate(conversations * renderings):
            dialogues.append(Dialogue(f"{ID_PREFIX}{name}-{number}", writer.dialogue(script, ontology), ontology))
    return dialogues


def bank_dialogues(count: int, rng: random.Random, stray_words: Sequence[str]) -> tuple[Ontology, list[list[Turn]]]:
    """Some dialogues in one domain, and their ontology."""
    domains = read_bank()
    [domain] = rng.choices(domains, [4 + len(domain.conversations) for domain in domains])
    content = _retyped(domain, rng)
    spoken = Ontology(content)
    tracked = _redescribed(content, rng)
    scripts = ScriptWriter(spoken, domain.phrases, rng, stray_words)
    writer = Writer(spoken, domain.phrases if rng.random() < 0.85 else _values_only(domain.phrases), rng, stray_words)
    return tracked, [
        scripts.dialogue(rng.choice(domain.conversations), tracked)
        if domain.conversations and rng.random() < _SCRIPTED
        else writer.dialogue(tracked)
        for _ in range(count)
    ]


def _values_only(phrases: Phrases) -> Phrases:
    slots = {
        n: type(own)(pool=own.pool, outside=own.outside, kind=own.kind, pattern=own.pattern)
        for n, own in phrases.slots.items()
    }
    return Phrases(slots=slots)


def _retyped(domain: Domain, rng: random.Random) -> dict[str, Any]:
    """Numbers and booleans become lists, and aliases come and go."""
    content = domain.ontology.to_dict()
    aliases = content["aliases"] = content.get("aliases", {}) if rng.random() < 0.7 else {}
    for name, slot in domain.ontology.slots.items():
        entry = content["informable"][name]
        entry = content["informable"][name] = entry if isinstance(entry, dict) else {"values": entry}
        is_short = slot.type == "integer" and slot.min is not None and (slot.max or 1e9) - slot.min < _SHORT_RANGE
        if (is_short or slot.type == "boolean") and rng.random() < 0.12:
            entry["values"] = list(range(int(entry.pop("min")), int(entry.pop("max")) + 1)) if is_short else slot.values
            del entry["type"]
        for value, others in getattr(domain.phrases.slots.get(name), "values", {}).items():
            if others and not slot.type and rng.random() < 0.1:
                aliases.setdefault(name, {})[value] = [rng.choice(others)]
    return content


def _redescribed(content: dict[str, Any], rng: random.Random) -> Ontology:
    """Less is said of the slots, and some are not tracked at all."""
    slots = {name: dict(entry) for name, entry in content["informable"].items()}
    if rng.random() < 0.3:
        slots = {name: slots[name] for name in slots if rng.random() < 0.75} or slots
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
