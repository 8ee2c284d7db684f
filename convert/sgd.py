"""Schema-Guided Dialogue (Rastogi et al. 2020), and folders in its format. A service is a task."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from .builder import DialogueBuilder, Row, archive_members, file_digest

SOURCE = (
    "https://github.com/google-research-datasets/dstc8-schema-guided-dialogue/archive/"
    "e852981ae34990f4358979625854259302feaa78.tar.gz"
)
SCHEMA = "schema.json"
_SPLITS = {"train": "train", "dev": "validation", "validation": "validation", "test": "test"}
_WANTED = re.compile(r"schema\.json|dialogues_\w+\.json")


def is_sgd_folder(folder: Path) -> bool:
    return any(folder.glob("*/dialogues_*.json")) and (any(folder.glob(f"*/{SCHEMA}")) or (folder / SCHEMA).exists())


class Sgd(DialogueBuilder):
    """Each row has the `ontology` of its own services; the builder's is that of the training split."""

    def _local_files(self) -> list[Path]:
        assert self.folder
        extracted = sorted(path for path in self.folder.rglob("*.json") if _WANTED.fullmatch(path.name))
        return extracted or sorted(self.folder.glob("*.tar.gz"))

    def _sources(self) -> list[str]:
        return [f"{path.relative_to(self.folder or '')} {file_digest(path)}" for path in self._local_files()]

    def _read(self, dl_manager: Any) -> tuple[Row, dict[str, list[Row]]]:
        files = self._local_files() if self.folder else [Path(dl_manager.download(SOURCE))]
        schemas: dict[str, list[Row]] = {}
        reworded: list[list[Row]] = []
        dialogues: dict[str, dict[str, list[Row]]] = {}
        for place, content in (member for path in files for member in _members(path)):
            *above, folder, name = PurePosixPath(place).parts
            try:
                if name != SCHEMA and folder in _SPLITS and "sgd_x" not in above:
                    dialogues.setdefault(folder, {})[place] = list(map(_dialogue, json.loads(content)))
                elif name == SCHEMA and "sgd_x" not in above:
                    schemas[folder if folder in _SPLITS else ""] = json.loads(content)
                elif name == SCHEMA and folder == "train":
                    reworded.append(json.loads(content))
            except (ValueError, KeyError, TypeError, IndexError) as error:
                raise ValueError(f"{place}: not in SGD's format: {error!r}") from None
        where = self.folder or SOURCE
        if not dialogues:
            raise ValueError(f"{where}: expected SGD's archive, or folders train, dev and test of dialogues_*.json")
        for split in set(_SPLITS.values()):
            places = (place for folder, own in dialogues.items() if _SPLITS[folder] == split for place in own)
            if len(parents := sorted({str(PurePosixPath(place).parent) for place in places})) > 1:
                raise ValueError(f"{parents[0]} and {parents[1]} could both be the {split} split")
        try:
            splits = {
                _SPLITS[folder]: _with_ontologies(dialogues[folder], schemas.get(folder) or schemas[""])
                for folder in _SPLITS
                if folder in dialogues
            }
            trained = schemas.get("train") or schemas.get("") or next(iter(schemas.values()))
            wordings = sorted((_wording(trained, other) for other in reworded), key=json.dumps)
            return {**ontology_of(trained), "rewordings": wordings}, splits
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{where}: a {SCHEMA} is missing, or does not fit its dialogues: {error!r}") from None


def ontology_of(services: list[Row]) -> Row:
    """A slot that no intent takes can only be asked for."""
    informable, requestable = {}, []
    for service in services:
        task = service["service_name"]
        taken = {
            name for intent in service["intents"] for name in (*intent["required_slots"], *intent["optional_slots"])
        }
        for slot in service["slots"]:
            name, values = _slot_name(task, slot["name"]), slot.get("possible_values", [])
            requestable.append(name)
            if slot["name"] not in taken:
                continue
            if not slot["is_categorical"]:
                kind = {"type": "text", "examples": values}
            else:
                kind = {"type": "boolean"} if sorted(values) == ["False", "True"] else {"values": values}
            informable[name] = {**kind, "description": slot["description"], "task": task}
    tasks = {service["service_name"]: _task_description(service) for service in services}
    return {"tasks": tasks, "informable": informable, "requestable": requestable}


def _slot_name(service: str, slot: str) -> str:
    return slot if slot.startswith(f"{service}-") else f"{service}-{slot}"


def _task_description(service: Row) -> str:
    intents = (re.sub("(?<=[a-z])(?=[A-Z])|_", " ", intent["name"]).lower() for intent in service["intents"])
    return f"{', '.join(intents)}. {service['description']}"


def _wording(services: list[Row], reworded: list[Row]) -> Row:
    """SGD-X (Lee et al. 2022) says the same in other words: each slot's name and description, and each task's."""
    slots, tasks = {}, {}
    for service, other in zip(services, reworded, strict=True):
        task = service["service_name"]
        tasks[task] = _task_description(other)
        for slot, again in zip(service["slots"], other["slots"], strict=True):
            slots[_slot_name(task, slot["name"])] = [again["name"], again["description"]]
    return {"slots": slots, "tasks": tasks}


def _with_ontologies(files: dict[str, list[Row]], schema: list[Row]) -> list[Row]:
    by_name = {service["service_name"]: service for service in schema}
    ontology = cache(lambda names: json.dumps(ontology_of([by_name[name] for name in names])))
    rows = (row for place in sorted(files) for row in files[place])
    return [{"id": row["id"], "turns": row["turns"], "ontology": ontology(row["services"])} for row in rows]


def _dialogue(record: Row) -> Row:
    """The system's acts are no input here. They, and the corpus's spans, mark the values in the text for training."""
    turns: list[Row] = []
    spellings: dict[str, list[str]] = {}
    system, spans, task = "", [], None
    for turn in record["turns"]:
        speaker, frames = turn["speaker"].lower(), turn["frames"]
        spans += _spans(turn, speaker)
        if speaker == "system":
            system = turn["utterance"]
            continue
        services, requests = [frame["service"] for frame in frames], []
        for service, frame in zip(services, frames, strict=True):
            spellings = {slot: values for slot, values in spellings.items() if not slot.startswith(f"{service}-")}
            spellings |= {_slot_name(service, slot): values for slot, values in frame["state"]["slot_values"].items()}
            requests += [_slot_name(service, slot) for slot in frame["state"]["requested_slots"]]
        # A turn with two frames closes one service and opens another. Some corpora give every service a frame.
        active = [f["service"] for f in frames if f["state"]["active_intent"] != "NONE" or len(frames) == 1]
        task = next((service for service in active if service != task), task)
        turns.append(
            {
                **{"system": system, "user": turn["utterance"], "requests": requests, "spans": spans},
                **{"task": task, "scored_tasks": services, "state": {s: v[0] for s, v in spellings.items()}},
                "also": [{"slot": slot, "value": value} for slot, values in spellings.items() for value in values[1:]],
            }
        )
        system, spans = "", []
    return {"id": record["dialogue_id"], "services": tuple(sorted(record["services"])), "turns": turns}


def _spans(turn: Row, speaker: str) -> list[Row]:
    found: dict[tuple[str, str], None] = {}
    for frame in turn["frames"]:
        marked = [
            (s["slot"], turn["utterance"][s["start"] : s["exclusive_end"]]) for s in frame["slots"] if "start" in s
        ]
        acts = (act for act in frame.get("actions", ()) if act["slot"] not in ("", "intent", "count"))
        marked += [(act["slot"], value) for act in acts for value in act["values"]]
        found |= {(_slot_name(frame["service"], slot), text): None for slot, text in marked if text.strip()}
    return [{"speaker": speaker, "slot": slot, "text": text} for slot, text in found]


def _members(path: Path) -> Iterator[tuple[str, bytes]]:
    if _WANTED.fullmatch(path.name):
        yield path.resolve().as_posix(), path.read_bytes()
    else:
        yield from archive_members(path, _WANTED.fullmatch)
