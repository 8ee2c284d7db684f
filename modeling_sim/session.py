"""One live conversation."""

import json
import threading
import warnings
from typing import Any

from .dialogue import read_inputs, read_label
from .stepping import Belief
from .tracking import Result, Tracker

SESSION_VERSION = 2  # version 1 had the belief alone


class Session:
    """Holds a bounded memory, so every `update` costs the same.

    >>> session = tracker.session()
    >>> session.update("thai please", system="What kind of food?")["state"]
    {'food': 'thai'}
    """

    def __init__(self, tracker: Tracker, own_ontology: bool, saved: str | bytes | None = None) -> None:
        self._tracker, self._own_ontology = tracker, own_ontology
        self._lock = threading.Lock()
        self.ontology = tracker.ontology
        self._memory: Any = tracker.stepper.start
        self._state: dict[str, Any] = {}
        self.dropped: dict[str, str] = {}  # what the saved session held and the ontology no longer has
        if saved is not None:
            self._restore(saved)
        if self.dropped:
            slots = ", ".join(map(repr, self.dropped))
            warnings.warn(f"resumed without {slots}, whose value has left the ontology; see .dropped", stacklevel=3)

    @property
    def state(self) -> dict[str, Any]:
        return dict(self._state)

    def update(
        self,
        user: str | None = None,
        system: str | None = None,
        system_acts: list[dict[str, Any]] | None = None,
        asr: list[dict[str, Any]] | None = None,
        evidence: bool = False,
    ) -> Result:
        """Track one turn, given as text or as an N-best list. `system` and `system_acts` came just before it."""
        turn = read_inputs(user, system, system_acts, asr)
        with self._lock:
            self._memory, result = self._tracker.advance(self._memory, self._state, turn, evidence)
            self._state = dict(result["state"])
        return result

    def set(self, slot: str, value: Any) -> None:
        """Set a slot as if the user had clearly said so. Later turns can still change it."""
        slot = self.ontology.slot(slot)
        held = None if value is None else self.ontology.value(slot, read_label(value, "a value"))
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
        header = {"format_version": SESSION_VERSION, "own_ontology": self._own_ontology}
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
            belief: Belief = {}
            for slot, entries in content["belief"].items():
                if not all(0 < probability <= 1.001 for _, probability in entries):
                    raise ValueError(f"the belief for {slot!r} is not a list of probabilities")
                belief |= self._still_possible(slot, entries)
            stepper = self._tracker.stepper
            self._remember(stepper.with_belief(stepper.restore(content), belief))
        except ValueError as error:
            raise ValueError(f"cannot resume the saved session: {error}") from None
        except (KeyError, TypeError, AttributeError, IndexError):
            raise ValueError("cannot resume the saved session: it is not the text that Session.save() gave") from None

    def _still_possible(self, name: str, entries: list[tuple[str | None, float]]) -> Belief:
        """The ontology may have changed since the session was saved, and lost the slot or some of its values."""
        slot = self.ontology.find_slot(name) or ""
        held = max(entries, key=lambda entry: entry[1])[0]
        if held is not None and not self.ontology.find_value(slot, held):
            self.dropped[name] = held
            return {}
        spelt = [(value and self.ontology.find_value(slot, value), value, p) for value, p in entries]
        return {slot: {now: p for now, before, p in spelt if now or before is None}} if slot else {}
