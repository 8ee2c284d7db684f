"""One live conversation."""

import json
import threading
import warnings
from copy import deepcopy
from typing import Any

from .dialogue import read_inputs, read_now, read_values
from .stepping import Belief, decode
from .text import split_values
from .tracking import Result, Tracker

SESSION_VERSION = 2  # version 1 had the belief alone


class Session:
    """Holds a bounded memory, so every `update` costs the same.

    >>> session = tracker.session()
    >>> session.update("thai please", system="What kind of food?")["state"]
    {'food': 'thai'}
    """

    def __init__(self, tracker: Tracker, own_ontology: bool, saved: str | bytes | None = None, now: Any = None) -> None:
        self._tracker, self._own_ontology = tracker, own_ontology
        self._lock = threading.Lock()
        self.ontology = tracker.ontology
        self.now = read_now(now)  # against which "tomorrow" is read; None for the clock
        self._memory: Any = tracker.stepper.start
        self._state: dict[str, Any] = {}
        self.dropped: dict[str, Any] = {}  # what the saved session held and the ontology no longer has
        if saved is not None:
            self._restore(saved)
        if self.dropped:
            slots = ", ".join(map(repr, self.dropped))
            warnings.warn(f"resumed without {slots}, whose value has left the ontology; see .dropped", stacklevel=3)

    @property
    def state(self) -> dict[str, Any]:
        return deepcopy(self._state)

    def update(
        self,
        user: str | None = None,
        system: str | None = None,
        system_acts: list[dict[str, Any]] | None = None,
        asr: list[dict[str, Any]] | None = None,
        evidence: bool = False,
        candidates: list[dict[str, Any]] | None = None,
    ) -> Result:
        """Track one turn, given as text or as an N-best list. `system` and `system_acts` came just before it.

        `candidates` are values that an extractor of your own found, each with its `slot`, `value` and `text`.
        """
        turn = read_inputs(user, system, system_acts, asr, candidates, self.now)
        with self._lock:
            self._memory, result = self._tracker.advance(self._memory, self._state, turn, evidence)
            self._state = {slot: list(v) if isinstance(v, list) else v for slot, v in result["state"].items()}
        return result

    def set(self, slot: str, value: Any) -> None:
        """Set a slot as if the user had clearly said so. Later turns can still change it."""
        slot = self.ontology.slot(slot)
        held = [] if value in (None, []) else split_values(self.ontology.value(slot, read_values(value, "a value")))
        with self._lock:
            self._remember(self._tracker.stepper.assign(self._memory, slot, held))

    def clear(self, slot: str) -> None:
        self.set(slot, None)

    def reset(self) -> None:
        with self._lock:
            self._remember(self._tracker.stepper.start)

    def save(self) -> str:
        """JSON for `tracker.session(saved=...)`. With open slots, it holds words that were said as possible values."""
        stepper, memory = self._tracker.stepper, self._memory
        belief = {slot: list(values.items()) for slot, values in stepper.belief(memory).items() if values}
        header: dict[str, Any] = {"format_version": SESSION_VERSION, "own_ontology": self._own_ontology}
        header |= {"now": str(self.now)} if self.now else {}
        return json.dumps({**header, "belief": belief, **stepper.save(memory)}, separators=(",", ":"))

    def _remember(self, memory: Any) -> None:
        self._memory, self._state = memory, self._tracker.state(memory)

    def _restore(self, saved: str | bytes) -> None:
        try:
            content = json.loads(saved)
            if content["format_version"] not in range(1, SESSION_VERSION + 1):
                raise ValueError(f"it has format version {content['format_version']!r}; upgrade sim-dst")
            if content["own_ontology"] and not self._own_ontology:
                raise ValueError("it had an ontology of its own: pass that as ontology= again")
            self.now = self.now or read_now(content.get("now"))
            belief: Belief = {}
            for slot, entries in content["belief"].items():
                if not all(0 < probability <= 1.001 for _, probability in entries):
                    raise ValueError(f"the belief for {slot!r} is not a list of probabilities")
                belief |= self._still_possible(slot, entries)
            self._remember(self._tracker.stepper.restore(content, belief))
        except ValueError as error:
            raise ValueError(f"cannot resume the saved session: {error}") from None
        except KeyError, TypeError, AttributeError, IndexError:
            raise ValueError("cannot resume the saved session: it is not the text that Session.save() gave") from None

    def _still_possible(self, name: str, entries: list[tuple[str | None, float]]) -> Belief:
        """The ontology may have changed since the session was saved, and lost the slot or some of its values."""
        slot = self.ontology.find_slot(name) or ""
        spellings = {value: self.ontology.find_value(slot, value) for value, _ in entries if value}
        several = [value for value, probability in entries if value and probability > 0.5]
        multiple = self.ontology.slots[slot].multiple if slot else False
        if len(several) > 1 and not multiple:
            self.dropped[name] = several
            return {}
        if not all(spellings.values()):
            held, _ = decode(dict(entries), multiple)
            if lost := [value for value in held if not spellings[value]]:
                self.dropped[name] = lost if multiple else lost[0]
                if not multiple:
                    return {}
        kept = {value and spellings[value]: p for value, p in entries if value is None or spellings.get(value)}
        return {slot: kept} if slot else {}
