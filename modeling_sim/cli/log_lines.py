"""Tracks the lines of a file or a pipe as they come."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from convert.json_files import parse_json

from ..dialogue import Turn, is_lone_turn, is_message, read_dialogue, read_now, read_turn
from ..session import Session
from ..tracking import Result

_ID_FIELDS = ("id", "dialogue_id", "conversation_id", "session_id", "chat_id")


class TrackedLine(NamedTuple):
    place: str
    record: dict[str, Any]
    turns: list[Turn]
    results: list[Result]
    before: dict[str, Any]  # the state before the first of the turns
    is_dialogue: bool  # and not one turn of a session


class LineTracker:
    """A line is a whole dialogue, or else a turn, a message or plain text, which continues the session of its `id`."""

    def __init__(self, pipeline: Any, now: datetime | None, evidence: bool) -> None:
        self._pipeline, self._now, self._evidence = pipeline, now, evidence
        self._sessions: dict[str, Any] = {}
        self._unanswered: dict[str, list[dict[str, Any]]] = {}  # the messages since the user's last

    def track(self, lines: Iterable[str], source: str) -> Iterator[TrackedLine]:
        try:
            for number, line in enumerate(lines, 1):
                if line.strip() and (tracked := self._track_line(line, f"{source}:{number}")):
                    yield tracked
        except UnicodeDecodeError:
            raise ValueError(f"{source}: not UTF-8 text") from None

    def _track_line(self, line: str, place: str) -> TrackedLine | None:
        try:
            record = parse_json(line) if re.match(r'\s*(\{|\[\s*[{"])', line) else {"user": line.strip()}
            if isinstance(record, list):
                if not is_message(record[0]):
                    raise ValueError("a line must be one turn or one dialogue, not a list of turns")
                record = {"messages": record}
            if field := next((field for field in _ID_FIELDS if field in record), None):
                record["id"] = record[field]
            return self._track_turn(record, place) if is_lone_turn(record) else self._track_dialogue(record, place)
        except json.JSONDecodeError as error:
            raise ValueError(f"{place}: not valid JSON at column {error.colno}") from None
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None

    def _track_dialogue(self, record: dict[str, Any], place: str) -> TrackedLine:
        dated = {**record, "now": record.get("now") or self._now}
        results = self._pipeline(dated, evidence=self._evidence)
        return TrackedLine(place, record, read_dialogue(dated), results, {}, is_dialogue=True)

    def _track_turn(self, record: dict[str, Any], place: str) -> TrackedLine | None:
        """A message of the assistant's is no turn yet: it waits for the user's answer."""
        key = json.dumps(record.get("id"))
        if key not in self._sessions:
            self._sessions[key] = self._pipeline.session()
            self._sessions[key].now = self._now
        session = self._sessions[key]
        session.now = read_now(record.get("now")) or session.now
        if is_message(record):
            self._unanswered.setdefault(key, []).append(record)
            if not read_dialogue([record]):
                return None
            [said] = read_dialogue(self._unanswered.pop(key))
            record = {**record, "system": said.system, "user": said.user}
        turn = read_turn(record, now=session.now)
        inputs = {name: record.get(name) for name in ("user", "system", "system_acts", "asr")}
        if turn.proposals:
            if not isinstance(session, Session):
                raise ValueError("this checkpoint is of an earlier release, which takes no 'candidates'")
            inputs["candidates"] = record["candidates"]
        before = session.state
        result = session.update(**inputs, evidence=self._evidence)
        return TrackedLine(place, record, [turn], [result], before, is_dialogue=False)
