"""DSTC2 (Henderson, Thomson and Williams 2014), from its two archives or from an extracted folder."""

import json
import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from .builder import SPLITS, DialogueBuilder, Row, archive_members, file_digest

SOURCE = "https://github.com/matthen/dstc/releases/download/v1"
ARCHIVES = ("dstc2_traindev.tar.gz", "dstc2_test.tar.gz")
_LISTS = dict(zip(("dstc2_train.flist", "dstc2_dev.flist", "dstc2_test.flist"), SPLITS, strict=True))
_ONTOLOGY = "ontology_dstc2.json"
_WANTED = {"log.json", "label.json", _ONTOLOGY, *_LISTS}


class Dstc2(DialogueBuilder):
    def _local_files(self) -> list[Path]:
        assert self.folder
        archives = [self.folder / name for name in ARCHIVES if (self.folder / name).is_file()]
        return archives or sorted(path for path in self.folder.rglob("*") if path.name in _WANTED)

    def _sources(self) -> list[str]:
        # An extracted copy is too large to hash on every load.
        return [
            file_digest(path) if path.name in ARCHIVES else f"{path} {path.stat().st_size} {path.stat().st_ctime_ns}"
            for path in self._local_files()
        ]

    def _read(self, dl_manager: Any) -> tuple[Row, dict[str, list[Row]]]:
        files = self._local_files() if self.folder else [Path(dl_manager.download(f"{SOURCE}/{a}")) for a in ARCHIVES]
        ontology: Row = {}
        lists: dict[str, list[str]] = {}
        halves: dict[tuple[str, str], list[Row]] = {}
        for place, content in (member for path in files for member in _members(path)):
            *_, call, name = PurePosixPath(place).parts
            try:
                if name in _LISTS:
                    lists[_LISTS[name]] = [PurePosixPath(line).name for line in content.decode().split()]
                elif name == _ONTOLOGY:
                    ontology = {key: json.loads(content)[key] for key in ("informable", "requestable")}
                else:
                    read = _log_turn if name == "log.json" else _label_turn
                    halves[call, name] = [read(turn) for turn in json.loads(content)["turns"]]
            except (ValueError, KeyError, TypeError) as error:
                raise ValueError(f"{place}: not in DSTC2's format: {error!r}") from None
        where = self.folder or SOURCE
        if not ontology or not lists:
            raise ValueError(f"{where}: expected {' and '.join(ARCHIVES)}, or their contents with scripts/config")

        def dialogue(call: str) -> Row:
            log, labels = halves.get((call, "log.json")), halves.get((call, "label.json"))
            if log is None or labels is None or len(log) != len(labels):
                raise ValueError(f"{where}: the log.json or label.json of {call} is missing or incomplete")
            turns: list[Row] = []
            for heard, label in zip(log, labels, strict=True):
                before = turns[-1]["state"] if turns else {}
                # What the turn informs: changes of goal, and goals that the user says again.
                informs = {s: v for s, v in label["state"].items() if before.get(s) != v or [s, v] in label["informs"]}
                turns.append({**heard, **label, "informs": informs})
            return {"id": call, "turns": turns}

        return ontology, {split: list(map(dialogue, lists[split])) for split in SPLITS if split in lists}


def _members(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.name in _WANTED:
        yield path.as_posix(), path.read_bytes()
    else:
        yield from archive_members(path, _WANTED.__contains__)


def _log_turn(turn: Row) -> Row:
    acts = []
    for act in turn["output"].get("dialog-acts", []):
        name = "confirm" if act["act"] == "expl-conf" else act["act"]
        for slot, value in act["slots"] or [(None, None)]:
            slot, value = (value, None) if slot == "slot" else (slot, value)
            acts.append({"act": name, "slot": slot, "value": None if value is None else str(value)})
    heard = turn["input"]["live"]["asr-hyps"]
    return {
        "system": turn["output"].get("transcript", ""),
        "system_acts": acts,
        "asr": [{"text": entry["asr-hyp"], "score": min(1.0, math.exp(entry["score"]))} for entry in heard],
    }


def _label_turn(turn: Row) -> Row:
    acts = turn["semantics"]["json"]
    return {
        "user": turn["transcription"],
        "state": turn["goal-labels"],
        "informs": [pair for act in acts if act["act"] == "inform" for pair in act["slots"]],
        "requests": [slot for act in acts if act["act"] == "request" for _, slot in act["slots"]],
    }
