"""`sim-dst track --csv`: tracked chat logs as a sheet that a person corrects and `train --dataset` reads."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from convert.sheet_writing import write_csv

from ..dialogue import Dialogue, read_label
from ..ontology import Ontology
from ..training.labels import as_record
from ..training.notes import note
from .log_lines import TrackedLine
from .results import labels_of


def check_sheet_path(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise ValueError(f"--csv {path}: the name must end in .csv, or `train` could not read the file")
    if path.exists():
        raise ValueError(f"{path} exists, and may hold corrections: choose another name, or remove it")


def write_sheet(tracked: Iterable[TrackedLine], ontology: Ontology, path: Path) -> None:
    """A dialogue is as sure as its least sure turn."""
    has_dates = any(slot.type in ("date", "time") for slot in ontology.slots.values())
    records = [_record(name, lines, has_dates) for name, lines in _by_dialogue(tracked).items()]
    if not records:
        raise ValueError("the logs have no turn of a user's, so no sheet was written")
    records.sort(key=lambda record: min(turn["joint_confidence"] for turn in record["turns"]))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_csv(records, path, short_lists=True)
    note(f"Wrote {len(records):,} dialogue(s) to {path}, the least sure first. Delete those that you do not check.")


def _by_dialogue(tracked: Iterable[TrackedLine]) -> dict[str, list[TrackedLine]]:
    """A dialogue without an id is named for its place in the logs."""
    dialogues: dict[str, list[TrackedLine]] = {}
    for line in (line for line in tracked if line.turns):
        given = line.record.get("id")
        unnamed = f"line {line.place.rpartition(':')[2]}" if line.is_dialogue else "no id"
        name = (given is not None and read_label(given, f"{line.place}: 'id'")) or unnamed
        lines = dialogues.setdefault(name, [])
        if lines and (line.is_dialogue or lines[0].is_dialogue or lines[0].record.get("id") != given):
            raise ValueError(f"{line.place}: {lines[0].place} has the id {name!r} too; in CSV they would become one")
        if line.record.get("ontology") is not None:
            raise ValueError(f"{line.place}: CSV has no place for a dialogue's own ontology; pass it as --ontology")
        lines.append(line)
    return dialogues


def _record(name: str, lines: list[TrackedLine], has_dates: bool) -> dict[str, Any]:
    turns = [turn if has_dates else turn._replace(now=None) for line in lines for turn in line.turns]
    record = as_record(Dialogue(name, turns))
    for turn, result in zip(record["turns"], (result for line in lines for result in line.results), strict=True):
        turn |= {key: label for key, label in labels_of(result).items() if label is not None}
        turn["joint_confidence"] = result["joint_confidence"]
    return record
