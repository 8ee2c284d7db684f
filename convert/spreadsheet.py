"""Reads CSV with one turn per row. docs/data.md describes the columns."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .json_files import read_text
from .label_cells import LabelReader, Record, is_placeholder, items
from .sheet_columns import SLOT, CsvOptions, field_of, read_header, refuse_doubtful_slots, values_of
from .typed_cells import read_moment

FORMULA = r"'*[=+\-@\t\r]"  # how a cell that a spreadsheet would run begins
UNLABELLED = "?"  # under `refused` and `unclear`, where a blank says that there is nothing
_OPTIONAL = ("system", "system_acts", "asr", "candidates", "now", "state", "informs", "refused", "unclear", "requests")
_ACT = re.compile(r"([\w.-]+)(?:\(([^=()]*)(?:=([^()]*))?\))?")


def read_csv(path: Path, options: CsvOptions) -> Iterator[tuple[str, Record]]:
    """Dialogues whose turns each have their own `@place`."""
    separator, ((header_line, header), *rows) = _rows(path, options.encoding)
    labels = LabelReader(options, separator)
    columns = read_header(header, [cells for _, cells in rows], options, f"{path}:{header_line}")
    dialogues: dict[str, list[Record]] = {}
    name = ""
    for line, cells in rows:
        place = f"{path}:{line}"
        if [cell.strip().lower() for cell in cells] == [cell.strip().lower() for cell in header]:
            continue
        if any(cell.strip() for number, cell in enumerate(cells) if number not in columns):
            raise ValueError(f"{place}: a cell has no heading; text that holds the separator needs quotes")
        row = {field: _unescape(cells[number]) if number < len(cells) else "" for number, field in columns.items()}
        name, above = row["id"].strip() or name, name  # merged cells leave the id blank
        try:
            if not name:
                raise ValueError("the dialogue id is empty")
            if name != above and name in dialogues and not row.get("turn", "").strip():
                raise ValueError(
                    f"the dialogue id {name!r} was used before, at {dialogues[name][0]['@place']}. Give a new "
                    "dialogue an id of its own, or add a 'turn' column if this row continues that one"
                )
            dialogues.setdefault(name, []).append({**_turn(row, labels), "@place": place})
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None

    for turns in dialogues.values():
        _order(turns)
    refuse_doubtful_slots(columns, list(dialogues.values()), options, f"{path}:{header_line}")
    if options.labels == "changes" or not any("state" in turn for turns in dialogues.values() for turn in turns):
        for turns in dialogues.values():
            _accumulate(turns)
    elif options.labels is None:
        _refuse_changes_only(list(dialogues.values()))
    for turns in dialogues.values():
        _refuse_lost_zeros(turns, options)
    return ((turns[0]["@place"], _dialogue(name, turns)) for name, turns in dialogues.items())


def _rows(path: Path, encoding: str | None) -> tuple[str, list[tuple[int, list[str]]]]:
    """The separator, which is the one that makes a header of some line; then the header and the rows below it."""
    text = read_text(path, encoding)
    lines = text.split("\n")
    for start, line in enumerate(lines[:50]):
        for separator in ",;\t|":
            headings = {field_of(cell.strip(' "')) for cell in line.split(separator)}
            if headings & {"user", "asr"} and "id" in headings:
                body, spaced = io.StringIO("\n".join(lines[start:])), f"{separator} " in line
                reader = csv.reader(body, delimiter=separator, strict=True, skipinitialspace=spaced)
                rows, number = [], start + 1
                try:
                    for cells in reader:
                        if any(map(str.strip, cells)):
                            rows.append((number, cells))
                        number = start + reader.line_num + 1
                except csv.Error as error:
                    raise ValueError(f"{path}:{number}: not valid CSV, check its quotes: {error}") from None
                return separator, rows
    raise ValueError(
        f"{path}:1: no header with 'dialogue_id' and 'user', such as: dialogue_id,system,user,state,requests"
    )


def _unescape(cell: str) -> str:
    return cell[1:] if re.match("'" + FORMULA, cell) else cell


def _turn(row: dict[str, str], labels: LabelReader) -> Record:
    row |= {field: "" for field in _OPTIONAL if field in row and is_placeholder(row[field])}
    turn: Record = {"system": row.get("system", ""), "user": row.get("user"), "turn": row.get("turn", "").strip()}
    turn["asr"] = items(row.get("asr", ""), ";")
    if not turn["user"] and not turn["asr"]:
        raise ValueError("the 'user' cell is empty: remove the row, or type a blank for a silent turn")
    turn["task"] = row.get("task", "").strip() or None
    turn["requests"] = items(row.get("requests", ""), "[;,|\n]")
    turn["system_acts"] = [_act(item) for item in items(row.get("system_acts", ""), r"[;\n]|(?<=\)),")]
    turn["candidates"] = items(row.get("candidates", ""), ";")
    if row.get("now"):
        turn["now"] = read_moment(row["now"].strip()).isoformat()
    for field in ("state", "informs"):
        if field in row:
            turn[field] = labels.goal(row[field])
    if row.get("refused", UNLABELLED).strip() != UNLABELLED:
        turn["refused"] = labels.goal(row["refused"], several=True)
    if row.get("unclear", UNLABELLED).strip() != UNLABELLED:
        turn["unclear"] = labels.unclear(row["unclear"])
    if slots := {field.removeprefix(SLOT): cell for field, cell in row.items() if field.startswith(SLOT)}:
        turn["state"] = labels.columns(slots)
    return turn


def _act(item: Any) -> Any:
    match = _ACT.fullmatch(item) if isinstance(item, str) else None
    return dict(zip(("act", "slot", "value"), match.groups(), strict=True)) if match else item


def _order(turns: list[Record]) -> None:
    """Sorts by the turn column, if there is one: rows may have been sorted by another."""
    if not any(turn["turn"] for turn in turns):
        return
    seen = set()
    for turn in turns:
        if not (match := re.fullmatch(r"(\d+)(?:[.,]0+)?(?:E\+0+)?", turn["turn"])) or int(match[1]) in seen:
            raise ValueError(f"{turn['@place']}: turn {turn['turn']!r} is not a number, or its dialogue has it twice")
        turn["turn"] = int(match[1])
        seen.add(turn["turn"])
    turns.sort(key=lambda turn: turn["turn"])


def _refuse_changes_only(dialogues: list[list[Record]]) -> None:
    """If goals mostly vanish in the next row, the sheet probably lists changes, and blanks do not mean "cleared"."""
    fates = [
        (slot in after["state"], slot, after["@place"])
        for turns in dialogues
        for before, after in zip(turns, turns[1:], strict=False)
        for slot in before["state"]
    ]
    lost = [fate for fate in fates if not fate[0]]
    if len(lost) > len(fates) / 2:
        raise ValueError(
            f"{lost[0][2]}: {lost[0][1]!r} was set in the row above and is blank here, like most goals. Pass "
            "--csv-labels changes if a blank means unchanged, or --csv-labels state if it means cleared"
        )


def _accumulate(turns: list[Record]) -> None:
    """Whole goals from rows of changes. A refusal withdraws a value, and stands until the value is asked for."""
    state: Record = {}
    refused: Record = {}
    for turn in turns:
        asked, ruled_out = turn.get("state") or turn.get("informs") or {}, turn.get("refused") or {}
        turn["state"] = state = {**_without(state, ruled_out), **asked}
        refused = _without(refused, asked)
        refused |= {slot: values_of(refused, slot) + values_of(ruled_out, slot) for slot in ruled_out}
        if "refused" in turn:
            turn["refused"] = refused


def _without(goal: Record, unwanted: Record) -> Record:
    kept = dict(goal)
    for slot in unwanted:
        gone = {value.lower() for value in values_of(unwanted, slot)}
        for own in (own for own in goal if own.lower() == slot.lower()):
            kept[own] = [value for value in values_of(goal, own) if value.lower() not in gone]
    return {slot: value for slot, value in kept.items() if value != []}


def _refuse_lost_zeros(turns: list[Record], options: CsvOptions) -> None:
    """A spreadsheet takes 0113496 and +44113496 for numbers, and saves them without their start."""
    text = ""
    for turn in turns:
        text += f" {turn['system']} {turn['user']}"
        for slot in (slot for slot in turn["state"] if options.definition(slot).get("type") in ("phone", "text")):
            for digits in filter(str.isdecimal, values_of(turn["state"], slot)):
                said = re.findall(rf"(?<![\w+])[+0]*{digits}(?!\w)", text)
                if said and digits not in said:
                    raise ValueError(
                        f"{turn['@place']}: {slot!r} is {digits}, but the dialogue says {said[0]}; a spreadsheet has "
                        "dropped its start. Format the column as text, and type it again"
                    )


def _dialogue(name: str, turns: list[Record]) -> Record:
    """The first `now` is the dialogue's, and so holds in the rows that have none."""
    return {"id": name, "now": next((turn["now"] for turn in turns if "now" in turn), None), "turns": turns}
