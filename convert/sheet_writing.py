"""Writes CSV with one turn per row, which `spreadsheet.read_csv` reads back."""

import csv
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .label_cells import Record, is_placeholder
from .sheet_columns import can_head_a_column
from .spreadsheet import FORMULA, UNLABELLED

_FIELDS = ("now", "system", "system_acts", "user", "asr", "candidates", "state", "informs", "refused", "unclear")
_LAST_FIELDS = ("requests", "task", "confidence", "joint_confidence")
_PUNCTUATION = re.compile(r"[;,|=\n\[{]")  # what the short forms of lists and goals are made of


def write_csv(dialogues: list[Record], path: Path, slots: Sequence[str] = (), short_lists: bool = False) -> None:
    """Each of `slots` gets a column, in place of `state`. A turn may have a tracker's `confidence`.

    With `short_lists`, a list is `extras=wifi; extras=cabin`: easier to edit than JSON, but it needs the ontology.
    """
    rows = [_row(one, number, slots, short_lists) for one in dialogues for number in range(len(one["turns"]))]
    used = {field for row in rows for field in row}
    fields = [field for field in _FIELDS if field in used] + list(slots)
    fields += [field for field in _LAST_FIELDS if field in used and field not in slots]
    for slot in (slot for slot in slots if not can_head_a_column(slot)):
        raise ValueError(f"a column named {slot!r} would not be read as a slot; write one 'state' column instead")
    unlabelled: dict[str, str] = {field: UNLABELLED for field in ("refused", "unclear") if field in used}
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to see UTF-8
        writer = csv.DictWriter(file, ["dialogue_id", "turn", *fields])
        writer.writeheader()
        for row in rows:
            row = {**unlabelled, **row}
            writer.writerow({field: "'" + cell if re.match(FORMULA, cell) else cell for field, cell in row.items()})


def _row(dialogue: Record, number: int, slots: Sequence[str], short_lists: bool) -> dict[str, str]:
    # Every row has `now`, so that it outlives the sorting or deleting of rows.
    turn = {"now": dialogue.get("now"), **dialogue["turns"][number]}
    if not turn.get("user") and not turn.get("asr"):
        turn["user"] = " "
    for field in ("state", "informs", "refused"):
        if isinstance(turn.get(field), dict):
            turn[field] = {slot: _not_blank(value) for slot, value in turn[field].items()}
    row = {field: _cell(turn[field]) for field in _FIELDS + _LAST_FIELDS if turn.get(field) is not None}
    for field in ("refused", "state") if short_lists else ("refused",):
        if turn.get(field):
            row[field] = _goal_cell(turn[field], may_repeat=True)
    if slots:
        state = turn.get("state") or {}
        for lost in [*(["informs"] if turn.get("informs") else []), *(slot for slot in state if slot not in slots)]:
            raise ValueError(f"dialogue {dialogue['id']} has {lost!r}, which has no column; write one 'state' column")
        row = {field: cell for field, cell in row.items() if field not in ("state", "informs")}
        row |= {slot: _cell(state.get(slot, "")) for slot in slots}
    return {"dialogue_id": str(dialogue["id"]), "turn": str(number + 1), **row}


def _not_blank(value: Any) -> Any:
    """A name such as Nan or Null would be read as an empty cell, unless it is marked as text."""
    if isinstance(value, list):
        return list(map(_not_blank, value))
    return f'="{value}"' if isinstance(value, str) and value and is_placeholder(value) else value


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return _goal_cell(value)
    if isinstance(value, list) and all(map(_is_plain, value)):
        return "; ".join(map(_cell, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _goal_cell(goal: Record, may_repeat: bool = False) -> str:
    """Unless a slot may repeat, a list is written as JSON, which can be read without the ontology."""
    pairs = [
        (slot, value)
        for slot, held in goal.items()
        for value in (held if may_repeat and isinstance(held, list) else [held])
    ]
    if all(_is_plain(slot) and _is_plain(value) for slot, value in pairs):
        return "; ".join(f"{slot}={_cell(value)}" for slot, value in pairs)
    return json.dumps(goal, ensure_ascii=False)


def _is_plain(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and not _PUNCTUATION.search(value))
