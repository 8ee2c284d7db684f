"""The calls that users make of a tracker, whether it comes from `modeling_sim.load` or from `pipeline`."""

import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .dialogue import Dialogue, describe, is_lone_turn, is_message, read_dialogue
from .ontology import ontology_content
from .session import Session
from .tracking import BATCH_SIZE, Result, Tracker, by_ontology

KEPT_ONTOLOGIES = 16
_REBUILT = ("_bind", "_default", "_trackers", "_lock")  # by `_start`, so a copy leaves them out


class SimTracker:
    """Tracks dialogues in batches, or live through `session()`.

    >>> tracker = modeling_sim.load("runs/demo")
    >>> tracker("a cheap thai place, and their phone number")[0]["state"]
    {'food': 'thai', 'price range': 'cheap'}
    """

    _batch_size: int | None = None

    def __init__(self, model: Any, processor: Any, has_given_ontology: bool) -> None:
        self.model, self.processor, self._has_given_ontology = model, processor, has_given_ontology
        self._start()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _REBUILT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._start()

    def _binder(self) -> Callable[[Any], Tracker]:
        return self.model.binder()

    def _start(self) -> None:
        self._bind = self._binder()
        self._default = self._bind(self.processor)
        self._trackers: OrderedDict[str, Tracker] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, inputs: Any, ontology: Any = None, batch_size: int | None = None, evidence: bool = False) -> Any:
        """A result per turn for one dialogue; a list of those for a list, a dataset or any other iterable."""
        batch_size = (self._batch_size or BATCH_SIZE) if batch_size is None else batch_size
        if batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}")
        dialogues, single = self.preprocess(inputs)
        results = self._forward(dialogues, ontology, batch_size, evidence)
        return self.postprocess(results, single)

    def session(self, ontology: Any = None, saved: str | bytes | None = None, now: Any = None) -> Session:
        """A new conversation, or the one that `Session.save()` gave as `saved`. "Tomorrow" is read against `now`."""
        return Session(self.tracker(ontology), ontology is not None, saved, now)

    def tracker(self, ontology: Any = None) -> Tracker:
        """Ontologies are recognised by content, so an edited dictionary or file is never served stale."""
        if ontology is None:
            return self._default
        key = json.dumps(ontology_content(ontology), default=lambda v: dict(v) if isinstance(v, Mapping) else repr(v))
        with self._lock:
            if key in self._trackers:
                self._trackers.move_to_end(key)
                return self._trackers[key]
        tracker = self._bind(self.processor.with_ontology(ontology))
        with self._lock:
            self._trackers[key] = tracker
            if len(self._trackers) > KEPT_ONTOLOGIES:
                self._trackers.popitem(last=False)
        return tracker

    def preprocess(self, inputs: Any) -> tuple[list[Dialogue], bool]:
        if isinstance(inputs, str | Mapping) or (isinstance(inputs, list | tuple) and inputs and is_message(inputs[0])):
            return [_read(inputs)], True
        if isinstance(inputs, bytes) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            raise ValueError(f"expected a string, a dialogue, messages or a list of them, not {describe(inputs)}")
        dialogues: list[Dialogue] = []
        try:
            for dialogue in inputs:
                if is_lone_turn(dialogue):
                    raise ValueError(
                        'a list of turns is ambiguous: write {"turns": [...]} for one dialogue, and a list of those '
                        "for several"
                    )
                dialogues.append(_read(dialogue))
        except ValueError as error:
            raise ValueError(f"dialogue {len(dialogues) + 1}, {error}") from None
        return dialogues, False

    def _forward(self, dialogues: list[Dialogue], ontology: Any, batch_size: int, evidence: bool) -> list[list[Result]]:
        """An ontology that the caller gives goes before a dialogue's own, and that before the checkpoint's."""
        if ontology is not None or self._has_given_ontology:
            return self.tracker(ontology).track([dialogue.turns for dialogue in dialogues], batch_size, evidence)

        def track(own: str | None, turns: list[Any]) -> list[list[Result]]:
            return self.tracker(own and json.loads(own)).track(turns, batch_size, evidence)

        return by_ontology(dialogues, track)

    def postprocess(self, results: list[list[Result]], single: bool) -> Any:
        return results[0] if single else results


def _read(record: Any) -> Dialogue:
    own = record.get("ontology") if isinstance(record, Mapping) else None
    if own is not None:
        own = json.loads(own) if isinstance(own, str) and own.startswith("{") else own
        if not isinstance(own, Mapping):  # least of all a path: a dialogue must not choose which file is read
            raise ValueError(f"a dialogue's 'ontology' must be an object, not {describe(own)}")
        own = json.dumps(dict(own))
    return Dialogue("", read_dialogue(record), own)
