"""The labelled dialogues that the ready model is pre-trained on, beside the phrase bank."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from pathlib import Path

from convert.slot_corpora import CREDITS, read_slot_corpora

from ..dialogue import Dialogue, Turn
from ..ontology import Ontology
from ..text import DONTCARE
from ..typed_values import find_values
from .corpus import Corpus, load_corpus
from .labels import conform, read_labelled
from .options import DataOptions

# Dialogues of each corpus. More of them would crowd out the bank, which is nearer to what assistants meet.
_SIZES = {"sgd": 7_000, "multiwoz": 2_000, "snips": 5_000, "nlupp": 3_000, "multidogo": 5_000}
_SGD_NOW = datetime(2019, 3, 1, 9)  # the day on which its dialogues take place
_TYPED_SHARE = 0.8
_TYPES = ("date", "time", "integer")
_MOSTLY = 0.8


def ready_data(folder: Path) -> tuple[list[Corpus], list[Dialogue]]:
    """From the training splits alone. `folder` holds `sgd/`, `multiwoz/` and `slots/`."""
    rng, corpora, dialogues = random.Random(0), [], []

    def sample(name: str, among: list[Dialogue]) -> list[Dialogue]:
        return rng.sample(among, min(len(among), _SIZES[name]))

    for name in ("sgd", "multiwoz"):
        corpora.append(corpus := load_corpus(DataOptions(dataset=name, data_dir=folder / name)))
        assert corpus.ontology
        # MultiWOZ's dialogues named WOZ include some of WoZ's test dialogues.
        own = sample(name, [dialogue for dialogue in corpus.split("train") if not dialogue.id.startswith("WOZ")])
        own = [dialogue if dialogue.ontology else _own_tasks(dialogue, corpus.ontology) for dialogue in own]
        types = _slot_types(own := conform(own, corpus.ontology, strict=False))
        dialogues += [_with_types(dialogue, types) if rng.random() < _TYPED_SHARE else dialogue for dialogue in own]
    for name, records in read_slot_corpora(folder / "slots").items():
        corpora.append(Corpus(name, name, {}, None, CREDITS[name]))
        own = sample(name, read_labelled((name, record) for record in records))
        dialogues += conform(own, own[0].ontology, strict=False)
    return corpora, dialogues


@cache
def _shared(content: str) -> Ontology:
    return Ontology(json.loads(content))


def _own_tasks(dialogue: Dialogue, ontology: Ontology) -> Dialogue:
    """With an ontology of just the tasks that it has goals in, and open lists as text, which is quicker to index."""
    tasks = {ontology.slots[slot].task for turn in dialogue.turns for slot in turn.state or ()} or set(ontology.tasks)
    slots = {
        name: {"type": "text", "task": slot.task} if slot.open else slot.definition()
        for name, slot in ontology.slots.items()
        if slot.task in tasks
    }
    content = {"tasks": {task: "" for task in ontology.tasks if task in tasks}, "informable": slots}
    return dialogue._replace(ontology=_shared(json.dumps(content)))


@cache
def _readings(text: str, kind: str) -> tuple[str, ...]:
    """Of the whole text, but for an article."""
    found = find_values(text, (kind,), _SGD_NOW)
    return next((p.values for p in found if p.end == len(text) and text[: p.start].lower() in ("", "the ")), ())


def _slot_types(dialogues: Iterable[Dialogue]) -> dict[str, str]:
    """The type of each slot whose labels are nearly all of one."""
    labels = defaultdict(list)
    for dialogue in dialogues:
        for slot, value in (dialogue.turns[-1].state or {}).items():
            labels[slot].append(value)
    return {
        slot: kind
        for slot, values in labels.items()
        for kind in _TYPES  # the last that fits wins, since "4" is also a time
        if sum(bool(_readings(value, kind)) for value in values) > _MOSTLY * len(values)
    }


def _with_types(dialogue: Dialogue, types: dict[str, str]) -> Dialogue:
    """Dates, times and numbers become typed slots, where the parsers can read all their labels."""
    labels = [goal for turn in dialogue.turns for goal in (turn.state or {}).items() if goal[1] != DONTCARE]
    unread = {slot for slot, value in labels if slot in types and not _readings(value, types[slot])}
    typed = {slot: types[slot] for slot in dialogue.ontology.slots if slot in types and slot not in unread}
    content = dialogue.ontology.to_dict()
    for slot, kind in typed.items():
        entry = content["informable"][slot]
        content["informable"][slot] = {"type": kind} | {
            key: entry[key] for key in ("description", "task") if key in entry
        }

    def read(slot: str, text: str) -> str:
        return next(iter(_readings(text, typed[slot])), text) if slot in typed else text

    def retyped(turn: Turn) -> Turn:
        return turn._replace(
            state={slot: read(slot, value) for slot, value in (turn.state or {}).items()},
            also=tuple((slot, read(slot, value)) for slot, value in turn.also),
            spans=turn.spans and tuple(span._replace(text=read(span.slot, span.text)) for span in turn.spans),
            now=_SGD_NOW,
        )

    return Dialogue(dialogue.id, list(map(retyped, dialogue.turns)), _shared(json.dumps(content)))
