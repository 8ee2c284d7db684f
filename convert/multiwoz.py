"""MultiWOZ 2.1 (Budzianowski et al. 2018; Eric et al. 2020), in the five-domain form of Ye et al. (2021)."""

import csv
import io
import re
import zipfile
from pathlib import Path
from typing import Any

from .builder import SPLITS, DialogueBuilder, Row, download, file_digest

SOURCE = "https://raw.githubusercontent.com/smartyfh/DST-STAR/0ce04f5b77a8c853c5de625a1efb755f1854c1e4/data"
ARCHIVE = "mwz2.1.zip"
CHECKSUM = "8e6b53f2387395d34a24bc48436008ae1c4f97137b5174012c07cd63ad023247"
_FILES = dict(zip(SPLITS, ("train.tsv", "dev.tsv", "test.tsv"), strict=True))
_FIRST_SLOT_COLUMN = 5
_SPELLINGS = {"do not care": "dontcare", "true": "yes", "false": "no"}
_HOTEL_TYPES = {"true": "hotel", "false": "guest house"}
_OPEN = re.compile(".*-(name|book time|leaveat|arriveby|departure|destination|food)")  # no list is ever complete
_ALTERNATIVES = re.compile("[|<>]")  # "cheap|moderate" is no one value, and counts as an error


class Multiwoz(DialogueBuilder):
    """The ontology lists the training labels; the archive's own includes test labels, and is not read."""

    def _local_files(self) -> list[Path]:
        assert self.folder
        if (self.folder / ARCHIVE).is_file():
            return [self.folder / ARCHIVE]
        return sorted(path for path in self.folder.rglob("*.tsv") if path.name in _FILES.values())

    def _sources(self) -> list[str]:
        return list(map(file_digest, self._local_files()))

    def _read(self, dl_manager: Any) -> tuple[Row, dict[str, list[Row]]]:
        files = self._local_files() if self.folder else [download(dl_manager, f"{SOURCE}/{ARCHIVE}", CHECKSUM)]
        contents = {name: content for path in files for name, content in _members(path).items()}
        if missing := [name for name in _FILES.values() if name not in contents]:
            raise ValueError(f"{self.folder or SOURCE}: expected {ARCHIVE} or its contents, but found no {missing[0]}")
        splits = {split: _dialogues(contents[name], name) for split, name in _FILES.items()}
        labels: dict[str, set[str]] = {}
        for turn in (turn for dialogue in splits["train"] for turn in dialogue["turns"]):
            for slot, value in turn["state"].items():
                labels.setdefault(slot, set()).add(value)
        informable = {
            slot: {
                "values": sorted(value for value in values - {"dontcare"} if not _ALTERNATIVES.search(value)),
                "open": bool(_OPEN.fullmatch(slot)),
                "task": slot.partition("-")[0],
            }
            for slot, values in sorted(labels.items())
        }
        tasks = dict.fromkeys((slot["task"] for slot in informable.values()), "")
        return {"tasks": tasks, "informable": informable, "requestable": []}, splits


def _members(path: Path) -> dict[str, bytes]:
    if path.suffix == ".tsv":
        return {path.name: path.read_bytes()}
    try:
        with zipfile.ZipFile(path) as archive:
            return {Path(name).name: archive.read(name) for name in archive.namelist() if name.endswith(".tsv")}
    except zipfile.BadZipFile as error:
        raise ValueError(f"{path}: the archive is truncated or damaged ({error}); download it again") from None


def _dialogues(content: bytes, name: str) -> list[Row]:
    header, *rows = csv.reader(io.StringIO(content.decode()), delimiter="\t", quoting=csv.QUOTE_NONE)
    slots = [slot for slot in header[_FIRST_SLOT_COLUMN:] if slot]
    dialogues: dict[str, list[Row]] = {}
    for line, row in enumerate(rows, 2):
        if len(row) < _FIRST_SLOT_COLUMN + len(slots):
            raise ValueError(f"{name}:{line}: expected {_FIRST_SLOT_COLUMN + len(slots)} columns, not {len(row)}")
        dialogue, _, _, system, user, *values = row
        state = {
            slot: _HOTEL_TYPES[value]
            if slot == "hotel-type" and value in _HOTEL_TYPES
            else _SPELLINGS.get(value, value)
            for slot, value in zip(slots, values, strict=False)
            if value != "none"
        }
        dialogues.setdefault(dialogue, []).append({"system": system, "user": user, "state": state})
    return [{"id": dialogue, "turns": turns} for dialogue, turns in dialogues.items()]
