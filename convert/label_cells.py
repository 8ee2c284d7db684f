"""The labels in a CSV file's cells: values, lists of values, and goals such as `food=thai; area=north`."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from . import typed_cells
from .json_files import parse_json
from .sheet_columns import CsvOptions

Record = dict[str, Any]

# What people, spreadsheets and pandas write in a cell that has no value.
_PLACEHOLDERS = {"", "-", "--", "–", "—", "n/a", "n.a.", "#n/a", "<na>", "nan", "none", "null", "nil"}
_ERROR_CELL = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|ERROR!|#{2,})")
_DONTCARE = re.compile(r"(don['’]?t[ _]?|do not )care", re.IGNORECASE)
_FORCED_TEXT = re.compile(r'="([^"]*)"')  # how exports keep a spreadsheet from dropping zeros
_READERS = {
    "date": typed_cells.read_date,
    "time": typed_cells.read_time,
    "boolean": typed_cells.read_boolean,
    "phone": typed_cells.read_phone,
}


def is_placeholder(cell: str) -> bool:
    return cell.strip().lower() in _PLACEHOLDERS or cell.strip() in ("NA", "NaT")  # but Na and Nat are names


def items(cell: str, separator: str) -> Any:
    """The parts of a cell; or its content, if it is JSON or a list or dictionary as pandas writes one."""
    if not cell.lstrip().startswith(("[", "{")):
        return [item.strip() for item in re.split(separator, cell) if item.strip()]
    try:
        return ast.literal_eval(cell.strip()) if re.match(r"[\[{\s]+'", cell) else parse_json(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(f"{cell!r:.60} is not valid JSON: {error}") from None


@dataclass(frozen=True)
class LabelReader:
    options: CsvOptions
    separator: str  # between the file's cells

    def columns(self, cells: dict[str, str]) -> Record:
        """A goal from a cell for each slot."""
        return self._tidied({slot: self._split(slot, cell, several=False) for slot, cell in cells.items()})

    def goal(self, cell: str, several: bool = False) -> Record:
        """A goal from one cell. With `several`, any slot may have several values, as in a refusal."""
        parts = items(cell, r"[;|\n]|,(?=[^,;=]*=)")
        if isinstance(parts, dict):
            return self._tidied(parts)
        goal: dict[str, list[Any]] = {}
        slot = None
        for part in parts:
            is_pair = isinstance(part, str) and part.count("=") == 1
            if is_pair:
                slot, _, part = (side.strip() for side in part.partition("="))
            takes_more = slot is not None and (several or self.options.definition(slot).get("multiple"))
            if slot is None or not isinstance(part, str) or "=" in part or not (is_pair or takes_more):
                raise ValueError(f"{cell!r:.60} is not a goal such as: food=thai; area=north")
            if slot in goal and not takes_more:
                raise ValueError(f'{cell!r:.60} gives a slot twice, which needs "multiple": true in the ontology')
            goal.setdefault(slot, []).extend(self._split(slot, part, several))
        return self._tidied(goal)

    def unclear(self, cell: str) -> Any:
        """The user's own words, which are no value and are left as they are."""
        parts = items(cell, r"[;|\n](?=[^;|\n=]*=)")
        if isinstance(parts, dict):
            return parts
        if not all(isinstance(part, str) and "=" in part for part in parts):
            raise ValueError(f"{cell!r:.60} does not give a slot and the user's words, as in: item=a lamb curry")
        return [dict(zip(("slot", "text"), part.split("=", 1), strict=True)) for part in parts]

    def _split(self, slot: str, cell: str, several: bool) -> list[Any]:
        definition = self.options.definition(slot)
        is_multiple = definition.get("multiple")
        if self.options.lists(slot, cell):
            return [cell]
        if re.fullmatch(r"""\s*\[(\s*["'].*)?\]\s*""", cell, re.DOTALL) and (is_multiple or not definition):
            return items(cell, "")
        if not is_multiple and not (several and not definition.get("type")):
            return [cell]
        if re.search(r"[;|\n]", cell):
            return items(cell, r"[;|\n]")
        # A comma may be a part of "March 3, 2027" or of "1,5".
        return items(cell, {"date": r"(?<=-\d\d),", "number": ", "}.get(definition.get("type", ""), ","))

    def _tidied(self, goal: Record) -> Record:
        """Each slot's values in their standard spelling: one alone, several as a list, and none left out."""
        tidied = {}
        for slot, given in goal.items():
            cells = given if isinstance(given, list) else [given]
            try:
                values = [self._value(str(slot), cell) for cell in cells if not self._is_blank(str(slot), cell)]
            except ValueError as error:
                raise ValueError(f"{error} (in {slot!r:.60})") from None
            if values:
                tidied[slot] = values if len(values) > 1 else values[0]
        return tidied

    def _is_blank(self, slot: str, cell: Any) -> bool:
        return is_placeholder(str(cell)) and not (cell and self.options.lists(slot, str(cell)))

    def _value(self, slot: str, cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        cell, kind = cell.strip(), self.options.definition(slot).get("type")
        if _ERROR_CELL.fullmatch(cell):
            raise ValueError(f"{cell:.20} is a spreadsheet's error, not a value")
        if forced := _FORCED_TEXT.fullmatch(cell):
            cell = forced[1]
        if _DONTCARE.fullmatch(cell):
            return cell
        if kind in ("integer", "number"):
            return typed_cells.read_number(cell, self.separator, kind == "integer")
        if kind in _READERS:
            return _READERS[kind](cell)
        plain = typed_cells.without_number_format(cell)  # which refuses lost digits, also in a text slot
        return cell if kind == "text" else plain
