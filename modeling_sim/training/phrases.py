"""A domain's own wording, which a person or a chat model writes for the generator. docs/data.md has the format."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from convert.json_files import parse_file, read_text

from ..dialogue import describe, read_label, read_list
from ..ontology import Ontology, ValueParaphrases, refuse_unknown_keys, within
from ..slot import MAX_NAME_CHARACTERS, Slot
from ..text import label_key

KINDS = ("person", "address", "place", "code", "text")
MAX_PHRASES = 1_000  # in one list
_FENCED = re.compile(r"```\w*\s*(\{.*?\})\s*```", re.DOTALL)


@dataclass
class SlotPhrases:
    ask: list[str] = field(default_factory=list)
    say: list[str] = field(default_factory=list)
    yes: list[str] = field(default_factory=list)
    no: list[str] = field(default_factory=list)
    pool: list[str] = field(default_factory=list)
    outside: list[str] = field(default_factory=list)
    values: dict[str, list[str]] = field(default_factory=dict)
    kind: str | None = None
    pattern: str | None = None


@dataclass
class Phrases:
    openers: dict[str | None, list[str]] = field(default_factory=dict)  # by task, or under None without tasks
    requests: dict[str, list[str]] = field(default_factory=dict)
    slots: dict[str, SlotPhrases] = field(default_factory=dict)


def read_phrases(source: Any, ontology: Ontology) -> Phrases:
    """From a dictionary or a file, which may be a chat model's whole answer, with the JSON in a code block."""
    if isinstance(source, str | os.PathLike):
        text = read_text(Path(source))
        blocks = [block.span(1) for block in _FENCED.finditer(text)] or [(0, len(text))]
        if len(blocks) > 1:
            raise ValueError(f"{source}: it has {len(blocks)} code blocks of JSON; keep only the one with the phrases")
        [(start, end)] = blocks
        content = parse_file(text[start:end], Path(source), first_line=1 + text.count("\n", 0, start))
        with within(str(source)):
            return _read(content, ontology)
    return Phrases() if source is None else _read(source, ontology)


def paraphrases_in(phrases: Phrases, ontology: Ontology) -> ValueParaphrases:
    """A checkpoint keeps these as aliases, since a short run learns few of them by heart."""
    return ontology.usable({slot: own.values for slot, own in phrases.slots.items() if own.values})


def _read(content: Any, ontology: Ontology) -> Phrases:
    refuse_unknown_keys(_object(content, "phrases"), ("openers", "requests", "slots"), "a file of phrases")
    phrases = Phrases()
    with within("'openers'"):
        for task, texts in _object(content.get("openers"), "it").items():
            phrases.openers.setdefault(ontology.task(task) if ontology.tasks else None, []).extend(_texts(texts, task))
    with within("'requests'"):
        for name, texts in _object(content.get("requests"), "it").items():
            phrases.requests[ontology.request(name)] = _texts(texts, name)
    for name, entry in _object(content.get("slots"), "'slots'").items():
        slot = ontology.slot(name)
        with within(f"the slot {name!r}"):
            phrases.slots[slot] = _read_slot(_object(entry, "it"), slot, ontology)
    return phrases


def _read_slot(entry: Mapping[str, Any], slot: str, ontology: Ontology) -> SlotPhrases:
    refuse_unknown_keys(entry, tuple(own.name for own in fields(SlotPhrases)), "it")
    lists = {key: _texts(entry.get(key), key) for key in ("ask", "say", "yes", "no", "pool", "outside")}
    for text in lists["say"]:
        if text.count("{v}") != 1:
            raise ValueError(f"'say' needs {{v}} once in each phrase, for the value; see {text!r:.80}")
    lists["outside"] = [text for text in lists["outside"] if not ontology.find_value(slot, text)]
    values = {
        ontology.value(slot, v): _texts(texts, v) for v, texts in _object(entry.get("values"), "'values'").items()
    }
    kind, pattern = label_key(read_label(entry.get("kind") or "", "'kind'")) or None, entry.get("pattern")
    if kind not in (None, *KINDS):
        raise ValueError(f"the kind {kind!r:.60} is not one of {', '.join(KINDS)}")
    if kind == "code" and not pattern:
        raise ValueError("a code needs a 'pattern', such as AA-9999")
    return SlotPhrases(**lists, values=values, kind=kind, pattern=pattern and _texts([pattern], "pattern")[0])


def _object(content: Any, name: str) -> Mapping[str, Any]:
    if not (content is None or isinstance(content, Mapping)):
        raise ValueError(f"{name} must be an object, not {describe(content)}")
    return content or {}


def _texts(texts: Any, name: str) -> list[str]:
    own = [read_label(text, f"a phrase of {name!r}") for text in read_list(texts, repr(name))]
    if len(own) > MAX_PHRASES or any(len(text) > MAX_NAME_CHARACTERS for text in own):
        raise ValueError(f"{name!r} may have {MAX_PHRASES:,} phrases of {MAX_NAME_CHARACTERS} characters at most")
    return list(filter(None, own))


_PROMPT = """\
I am training a small model to follow chats between customers and an assistant. It tracks these slots:

{ontology}

Fill in the JSON below with wording for this domain, and answer with the JSON alone. Write as real people type:
varied, often short and in lower case, and often without the slot's name.

- openers: 8 ways to start the task that give no slot's value.
- requests: 8 ways to ask for that piece of information.
- ask: 6 questions with which the assistant asks for the slot. For a yes-or-no slot, "yes" must mean true.
- say: 10 fragments in which a customer gives the value, written as {{v}}, with its role clear: "leaving from {{v}}".
  Dates, times and numbers are filled in for you, in many forms, such as "tomorrow", "3 May" and "two".
- values: for each listed value, up to 6 other ways to say or imply it. Their words count as hints of the
  value, so prefer those that seldom come up when it is not meant. Leave the list empty if there are none.
- outside: 5 likely answers that are not in the list.
- yes, no: 8 statements each that make the slot true, and false.
- pool: 30 varied values, without an article before them. For people's names or street addresses, write instead
  "kind": "person" or "kind": "address". For codes, write "kind": "code" and a "pattern" such as "AA-9999", in which A
  is a letter and 9 a digit.

{form}
"""
_SHOWN_VALUES = 40


def prompt(ontology: Ontology) -> str:
    """What to ask of a person or a chat model. The answer is a file for `--phrases`."""

    def form(slot: Slot) -> dict[str, Any]:
        if slot.type == "boolean":
            return {"ask": [], "yes": [], "no": []}
        listed: dict[str, Any] = {"values": dict.fromkeys(slot.values[:_SHOWN_VALUES], [])} if slot.values else {}
        return {"ask": [], "say": [], **listed, **({} if slot.parsed else {"pool" if slot.open else "outside": []})}

    def lines(entries: Mapping[str, Any]) -> str:
        return ",\n".join(f"  {json.dumps({k: v}, ensure_ascii=False)[1:-1]}" for k, v in entries.items())

    shown = {
        name: replace(slot, values=slot.values[:_SHOWN_VALUES]).definition() for name, slot in ontology.slots.items()
    }
    tasks = f"\n\nIts tasks:\n\n{lines(ontology.tasks)}" if ontology.tasks else ""
    openers, requests = (
        json.dumps(dict.fromkeys(keys, [])) for keys in (ontology.tasks or ["main"], ontology.requestable)
    )
    slots = lines({name: form(slot) for name, slot in ontology.slots.items()})
    blank = f'{{"openers": {openers},\n "requests": {requests},\n "slots": {{\n{slots}}}}}'
    return _PROMPT.format(ontology=lines(shown) + tasks, form=blank)
