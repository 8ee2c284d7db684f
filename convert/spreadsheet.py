"""CSV with one turn per row. docs/data.md describes the columns."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .json_files import parse_json, read_text
from .sheet_columns import SLOT, CsvOptions, field_of, read_header, refuse_doubtful_slots

Record = dict[str, Any]

# What people, spreadsheets and pandas write in a cell that has no value.
_PLACEHOLDERS = {"", "-", "--", "–", "—", "n/a", "n.a.", "#n/a", "<na>", "nan", "none", "null", "nil"}
# Pandas writes 2.0 in a column that has blanks, and a spreadsheet's number formats give 2,0 or 2.00E+00.
_FORMATTED_NUMBER = re.compile(r"\s*-?(\d+[.,]0|\d([.,]\d+)?E\+\d{1,3})\s*", re.IGNORECASE)
_ERROR_CELL = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!)")
_FORMULA = r"'*[=+\-@\t\r]"  # how a cell that a spreadsheet would run begins
_ACT = re.compile(r"([\w.-]+)(?:\(([^=()]*)(?:=([^()]*))?\))?")


def read_csv(path: Path, options: CsvOptions) -> Iterator[tuple[str, Record]]:
    """Dialogues whose turns each have their own `@place`."""
    (header_line, header), *rows = _rows(path, options.encoding)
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
            dialogues.setdefault(name, []).append({**_turn(row, options), "@place": place})
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None

    for turns in dialogues.values():
        _order(turns)
    refuse_doubtful_slots(columns, list(dialogues.values()), options, f"{path}:{header_line}")
    if options.labels == "changes" or not any("state" in turn for turns in dialogues.values() for turn in turns):
        for turns in dialogues.values():
            state: Record = {}
            for turn in turns:
                turn["state"] = state = {**state, **(turn.get("state") or turn.get("informs") or {})}
    elif options.labels is None:
        _refuse_changes_only(list(dialogues.values()))
    return ((turns[0]["@place"], {"id": name, "turns": turns}) for name, turns in dialogues.items())


def write_csv(dialogues: list[Record], path: Path) -> None:
    used = {field for dialogue in dialogues for turn in dialogue["turns"] for field in turn}
    fields = [f for f in ("system", "system_acts", "user", "asr", "state", "informs", "requests", "task") if f in used]
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to see UTF-8
        writer = csv.writer(file)
        writer.writerow(["dialogue_id", "turn", *fields])
        for dialogue in dialogues:
            for number, turn in enumerate(dialogue["turns"], 1):
                turn = turn if turn.get("user") or turn.get("asr") else {**turn, "user": " "}
                cells = [dialogue["id"], str(number), *(_cell(turn.get(field)) for field in fields)]
                writer.writerow("'" + cell if re.match(_FORMULA, cell) else cell for cell in cells)


def _rows(path: Path, encoding: str | None) -> list[tuple[int, list[str]]]:
    """The header and the rows below it. The separator is the one that makes a header of some line."""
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
                return rows
    raise ValueError(
        f"{path}:1: no header with 'dialogue_id' and 'user', such as: dialogue_id,system,user,state,requests"
    )


def _unescape(cell: str) -> str:
    return cell[1:] if re.match("'" + _FORMULA, cell) else cell


def _turn(row: dict[str, str], options: CsvOptions) -> Record:
    def values(goal: Record) -> Record:
        return {
            slot: _plain_value(cell, options.is_text(slot)) if isinstance(cell, str) else cell
            for slot, cell in goal.items()
            if not _is_placeholder(str(cell)) or (cell and options.lists(slot, str(cell)))
        }

    for field in ("system", "system_acts", "asr", "state", "informs", "requests"):
        if field in row and _is_placeholder(row[field]):
            row[field] = ""
    turn: Record = {"system": row.get("system", ""), "user": row.get("user"), "turn": row.get("turn", "").strip()}
    turn["asr"] = _items(row.get("asr", ""), ";")
    if not turn["user"] and not turn["asr"]:
        raise ValueError("the 'user' cell is empty: remove the row, or type a blank for a silent turn")
    turn["task"] = row.get("task", "").strip() or None
    turn["requests"] = _items(row.get("requests", ""), "[;,|\n]")
    turn["system_acts"] = [_act(item) for item in _items(row.get("system_acts", ""), r"[;\n]|(?<=\)),")]
    for field in ("state", "informs"):
        if field in row:
            turn[field] = values(_goal(row[field]))
    if slots := {field.removeprefix(SLOT): cell for field, cell in row.items() if field.startswith(SLOT)}:
        turn["state"] = values(slots)
    return turn


def _plain_value(cell: str, as_typed: bool) -> str:
    if _ERROR_CELL.fullmatch(cell.strip()):
        raise ValueError(f"{cell.strip()} is a spreadsheet's error, not a value")
    if not _FORMATTED_NUMBER.fullmatch(cell):
        return cell
    number = float(cell.replace(",", "."))
    if "e" in cell.lower() and number >= 10 ** sum(map(str.isdigit, cell.lower().partition("e")[0])):
        raise ValueError(f"{cell.strip()} has lost digits to a spreadsheet's number format; format the column as text")
    return cell if as_typed else str(number).removesuffix(".0")


def _is_placeholder(cell: str) -> bool:
    return cell.strip().lower() in _PLACEHOLDERS or cell.strip() == "NA"  # but Na is a name


def _items(cell: str, separator: str) -> Any:
    if not cell.lstrip().startswith(("[", "{")):
        return [item.strip() for item in re.split(separator, cell) if item.strip()]
    try:
        return parse_json(cell)
    except ValueError as error:
        raise ValueError(f"{cell!r:.60} is not valid JSON: {error}") from None


def _act(item: Any) -> Any:
    match = _ACT.fullmatch(item) if isinstance(item, str) else None
    return dict(zip(("act", "slot", "value"), match.groups(), strict=True)) if match else item


def _goal(cell: str) -> Record:
    items = _items(cell, r"[;|\n]|,(?=[^,;=]*=)")
    if isinstance(items, dict):
        return items
    if not all(isinstance(item, str) and item.count("=") == 1 for item in items):
        raise ValueError(f"{cell!r:.60} is not a goal such as: food=thai; area=north")
    goal = {slot.strip(): value for slot, _, value in (item.partition("=") for item in items)}
    if len(goal) < len(items):
        raise ValueError(f"{cell!r:.60} gives a slot twice")
    return goal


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


def _cell(value: Any) -> str:
    if not value or isinstance(value, str):
        return value or ""
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    if not all(isinstance(part, str) and not re.search(r"[;,|=\n\[{]", part) for part in parts):
        return json.dumps(value, ensure_ascii=False)
    return "; ".join(f"{slot}={text}" for slot, text in value.items()) if isinstance(value, dict) else "; ".join(value)
