"""The training parts of three corpora of single turns with labelled spans, for pre-training."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from datetime import date, time
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from .builder import Row, archive_members
from .slot_definitions import MULTIDOGO, NLUPP, SNIPS, Kept

CREDITS = {
    "snips": "SNIPS, by Coucke et al. (2018); CC0 1.0.",
    "nlupp": "NLU++, by Casanueva et al. (2022); CC BY 4.0.",
    "multidogo": "MultiDoGO, by Peskov et al. (2019); CDLA-Permissive-1.0.",
}
# The corpus resolves "tomorrow" to 16 March 2022 and "now" to nine o'clock.
NLUPP_NOW = "2022-03-15T09:00:00"
_NLUPP_HELD_OUT = ("fold0.json", "fold1.json")
_TURNS_WITH_SLOTS_PER_TURN_WITHOUT = 3
# A capitalised article belongs to a title, as in "The Empty Throne".
_ARTICLE = re.compile(r"^(the|an?) +")
_STRIPPED_EMAIL = re.compile(r"(?P<user>[a-z\d ]+?) ?(?P<host>gmail|yahoo|hotmail|outlook|aol) ?(?P<ending>com|in)")


class _Label(NamedTuple):
    name: str  # as the corpus spells it
    words: str
    resolved: Any = None


class _Turn(NamedTuple):
    domain: str
    text: str
    labels: list[_Label]


def read_slot_corpora(folder: Path) -> dict[str, list[Row]]:
    """One-turn dialogues, each with its domain's ontology, from snips.tar.gz, nlupp.tar.gz and multidogo.tar.gz."""
    corpora = {}
    for name, read, slots, shared in (
        ("snips", _snips, SNIPS, {}),
        ("nlupp", _nlupp, NLUPP, {"now": NLUPP_NOW}),
        ("multidogo", _multidogo, MULTIDOGO, {}),
    ):
        path = folder / f"{name}.tar.gz"
        if not path.is_file():
            raise ValueError(f"{path}: no such file")
        try:
            # Sorted, so that the result does not depend on the order within the archive.
            turns = sorted(read(path), key=lambda turn: (turn.domain, turn.text))
            records = list(_records(turns, slots))
        except (KeyError, TypeError, UnicodeDecodeError, json.JSONDecodeError) as error:
            raise ValueError(f"{path}: not in the corpus's format: {error!r}") from None
        if not records:
            raise ValueError(f"{path}: holds no training turns")
        corpora[name] = [{"id": f"{name}-{number}", **shared, **record} for number, record in enumerate(records)]
    return corpora


def _snips(path: Path) -> Iterator[_Turn]:
    for _, content in archive_members(path, re.compile(r"train_\w+_full\.json").fullmatch):
        # One file has an emoji that is not valid UTF-8.
        for intent, examples in json.loads(content.decode(errors="ignore")).items():
            for parts in (example["data"] for example in examples):
                labels = [_Label(part["entity"], part["text"]) for part in parts if "entity" in part]
                yield _Turn(intent, "".join(part["text"] for part in parts), labels)


def _nlupp(path: Path) -> Iterator[_Turn]:
    for place, content in archive_members(path, lambda name: name.startswith("fold") and name not in _NLUPP_HELD_OUT):
        for example in json.loads(content):
            labels = [_Label(name, slot["text"], slot.get("value")) for name, slot in example.get("slots", {}).items()]
            yield _Turn(PurePosixPath(place).parent.name, example["text"], labels)


def _multidogo(path: Path) -> Iterator[_Turn]:
    for place, content in archive_members(path, lambda name: name == "train.tsv"):
        if PurePosixPath(place).parent.parent.name != "splits_annotated_at_turn_level":
            continue
        for row in csv.DictReader(content.decode().splitlines(), delimiter="\t", restval=""):
            words, tags = row["utterance"].split(), row["slot-labels"].split()
            if len(words) != len(tags):
                continue
            runs = [
                _Label(tag, " ".join(word for word, _ in run))
                for tag, run in groupby(zip(words, tags, strict=True), key=lambda pair: pair[1])
            ]
            runs = [_with_email_restored(run) if run.name == "email_address" else run for run in runs]
            labels = [run for run in runs if run.name != "O"]
            is_bare_answer = len(runs) == 1 and (labels or row["intent"] == "contentonly")
            # Digits without a label are nearly always a value, or a part of one, that the labeller missed.
            has_missed_value = any(re.search(r"\d", run.words) for run in runs if run.name == "O")
            if not is_bare_answer and not has_missed_value:
                yield _Turn(PurePosixPath(place).parent.name, " ".join(run.words for run in runs), labels)


def _with_email_restored(label: _Label) -> _Label:
    """MultiDoGO removed all punctuation: "ann 45 gmailcom" was typed as "ann45@gmail.com"."""
    if not (parts := _STRIPPED_EMAIL.fullmatch(label.words)):
        return label
    return label._replace(words=f"{parts['user'].replace(' ', '')}@{parts['host']}.{parts['ending']}")


def _records(turns: Iterable[_Turn], slots_of: dict[str, dict[str, Kept]]) -> Iterator[Row]:
    seen: set[str] = set()
    for domain, own_turns in groupby(turns, key=lambda turn: turn.domain):
        slots = slots_of[domain]
        informable = {slot.name: {"type": slot.type, "description": slot.description} for slot in slots.values()}
        ontology = json.dumps({"informable": informable, "requestable": []})
        with_slots: list[Row] = []
        without: list[Row] = []
        for turn in own_turns:
            text = " ".join(turn.text.split())
            if text and text.casefold() not in seen and (state := _state(turn, slots)) is not None:
                seen.add(text.casefold())
                spans = [{"speaker": "user", "slot": slot, "text": str(value)} for slot, value in state.items()]
                (with_slots if state else without).append({"user": text, "state": state, "spans": spans})
        for labelled in with_slots + _evenly_spaced(without, len(with_slots) // _TURNS_WITH_SLOTS_PER_TURN_WITHOUT):
            yield {"ontology": ontology, "turns": [labelled]}


def _evenly_spaced(turns: list[Row], most: int) -> list[Row]:
    count = min(most, len(turns))
    return [turns[number * len(turns) // count] for number in range(count)]


def _state(turn: _Turn, slots: dict[str, Kept]) -> Row | None:
    """None if a label of a kept slot is in doubt. Dropping only the label would teach that the slot was not given."""
    state: Row = {}
    for label in turn.labels:
        if (slot := slots.get(label.name)) is None:
            continue
        words = " ".join(label.words.split())
        is_clear = re.fullmatch(slot.shape, words, re.IGNORECASE) and re.search(slot.cue, turn.text)
        if not is_clear or slot.name in state or (value := _value(slot, words, label.resolved)) is None:
            return None
        state[slot.name] = value
    # NLU++ resolves each date alone, so "from the 12th to the 17th" can end before it starts.
    if "end date" in state and state.get("start date", "") > state["end date"]:
        return None
    return state


def _value(slot: Kept, words: str, resolved: Any) -> str | int | float | None:
    if slot.type == "text":
        return _ARTICLE.sub("", words)
    if slot.type == "email":
        return words if "@" in words else None
    if resolved is None or isinstance(resolved, str):  # The corpus left it unresolved.
        return None
    if slot.type == "date":
        return date(**resolved).isoformat()
    if slot.type == "time":
        return time(**resolved).isoformat("minutes")
    number = resolved["amount"] if isinstance(resolved, dict) else resolved
    return int(number) if number == int(number) else number
