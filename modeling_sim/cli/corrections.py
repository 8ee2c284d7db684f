"""Reads a conversation of the page from its start, applying the corrections of each turn before the next is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from ..dialogue import read_label
from ..ontology import Ontology
from ..tracking import Result
from .results import labels_of

MAX_TURNS = 200


class Corrections(BaseModel):
    """Only what was edited. Empty text or an empty list clears a label."""

    state: dict[str, str | list[str]] = {}
    refused: dict[str, list[str]] = {}
    unclear: dict[str, str] = {}
    requests: list[str] | None = None
    task: str | None = None


class Exchange(BaseModel):
    system: str
    user: str
    corrections: Corrections


class Conversation(BaseModel):
    id: str
    now: str
    turns: list[Exchange] = Field(max_length=MAX_TURNS)


class CorrectedTurn(NamedTuple):
    labelled: dict[str, Any]  # as `train --dataset` reads it
    result: Result  # the tracker's own, before this turn's corrections
    corrected: list[str]  # the slots whose value was set by hand in this turn
    unfit: list[str]  # why each correction that the ontology has no place for was left out


def replay(pipeline: Any, ontology: Ontology, conversation: Conversation) -> list[CorrectedTurn]:
    session = pipeline.session(ontology)
    session.now = conversation.now
    corrector = _Corrector(session, ontology)
    return [corrector.read(exchange) for exchange in conversation.turns]


class _Standing:
    """Corrections to labels that a session cannot be told. Each stands until the tracker changes its own answer."""

    def __init__(self) -> None:
        self._corrections: dict[str, tuple[Any, Any]] = {}

    def correct(self, name: str, tracked: Any, corrected: Any) -> None:
        self._corrections[name] = tracked, corrected

    def label(self, name: str, tracked: Any) -> Any:
        if name not in self._corrections or self._corrections[name][0] != tracked:
            self.correct(name, tracked, tracked)
        return self._corrections[name][1]


class _Corrector:
    def __init__(self, session: Any, ontology: Ontology) -> None:
        self._session, self._ontology = session, ontology
        self._task, self._refused = _Standing(), _Standing()
        self._unfit: list[str] = []

    def read(self, exchange: Exchange) -> CorrectedTurn:
        if not exchange.user.strip():
            raise ValueError("a turn needs the user's words")
        result = self._session.update(exchange.user, exchange.system, evidence=True)
        tracked, corrections = labels_of(result), exchange.corrections
        self._unfit = []
        corrected = self._correct_state(corrections)
        labelled = {
            "system": exchange.system,
            "user": exchange.user,
            "state": self._session.state,
            "requests": self._correct_requests(tracked["requests"], corrections),
            "task": self._correct_task(tracked["task"], corrections),
            "refused": self._correct_refused(tracked["refused"], corrections),
            "unclear": self._correct_unclear(tracked["unclear"], corrections, corrected),
        }
        return CorrectedTurn(labelled, result, corrected, self._unfit)

    def _correct_state(self, corrections: Corrections) -> list[str]:
        corrected = []
        for name, value in corrections.state.items():
            with self._if_it_fits():
                slot = self._ontology.slot(name)
                self._session.set(slot, value or None)
                corrected.append(slot)
        return corrected

    def _correct_requests(self, tracked: list[str], corrections: Corrections) -> list[str]:
        requests = []
        for name in tracked if corrections.requests is None else corrections.requests:
            with self._if_it_fits():
                requests.append(self._ontology.request(name))
        return requests

    def _correct_task(self, tracked: str | None, corrections: Corrections) -> str | None:
        if corrections.task is not None:
            with self._if_it_fits():
                self._task.correct("task", tracked, self._ontology.task(corrections.task) if corrections.task else None)
        return self._task.label("task", tracked)

    def _correct_refused(self, tracked: dict[str, list[Any]], corrections: Corrections) -> dict[str, list[Any]]:
        ontology = self._ontology
        for name, values in corrections.refused.items():
            with self._if_it_fits():
                slot = ontology.slot(name)
                spelt = [ontology.value(slot, read_label(value, "a value")) for value in values]
                self._refused.correct(slot, tracked.get(slot, []), list(map(ontology.slots[slot].typed, spelt)))
        refused = {}
        for slot in ontology.slots:
            held = self._session.state.get(slot)
            wanted = held if isinstance(held, list) else [held]
            refused[slot] = [value for value in self._refused.label(slot, tracked.get(slot, [])) if value not in wanted]
            self._refused.correct(slot, tracked.get(slot, []), refused[slot])
        return {slot: values for slot, values in refused.items() if values}

    def _correct_unclear(self, tracked: dict[str, str], corrections: Corrections, settled: list[str]) -> dict[str, str]:
        unclear = {slot: words for slot, words in tracked.items() if slot not in settled}
        for name, words in corrections.unclear.items():
            with self._if_it_fits():
                unclear[self._ontology.slot(name)] = words
        return {slot: words for slot, words in unclear.items() if words}

    @contextmanager
    def _if_it_fits(self) -> Iterator[None]:
        """The browser keeps a correction that does not fit, since a later edit of the ontology may make room for it."""
        try:
            yield
        except ValueError as error:
            self._unfit.append(str(error))
