"""One live conversation."""

import json
import threading
import warnings
from typing import Any

from .dialogue import read_inputs, read_label
from .tracking import Result, Tracker

SESSION_VERSION = 1


class Session:
    """Holds only the belief, so every `update` costs the same.

    >>> session = tracker.session()
    >>> session.update("thai please", system="What kind of food?")["state"]
    {'food': 'thai'}
    """

    def __init__(self, tracker: Tracker, own_ontology: bool, saved: str | bytes | None = None) -> None:
        self._tracker, self._own_ontology = tracker, own_ontology
        self._lock = threading.Lock()
        self.ontology = tracker.ontology
        self._belief = self.ontology.empty_belief()
        self.dropped: dict[str, str] = {}  # what the saved session held and the ontology no longer has
        if saved is not None:
            self._restore(saved)
        if self.dropped:
            slots = ", ".join(map(repr, self.dropped))
            warnings.warn(f"resumed without {slots}, whose value has left the ontology; see .dropped", stacklevel=3)

    @property
    def state(self) -> dict[str, str]:
        return self._tracker.state(self._belief)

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
            self._belief, result = self._tracker.advance(self._belief, turn, evidence)
        return result

    def set(self, slot: str, value: Any) -> None:
        """Set a slot as if the user had clearly said so. Later turns can still change it."""
        slot = self.ontology.slot(slot)
        self._assign(slot, {None if value is None else self.ontology.value(slot, read_label(value, "a value")): 1.0})

    def clear(self, slot: str) -> None:
        self.set(slot, None)

    def reset(self) -> None:
        with self._lock:
            self._belief = self.ontology.empty_belief()

    def save(self) -> str:
        """JSON for `tracker.session(saved=...)`. It holds the belief, and nothing that was said."""
        belief = {slot: list(values.items()) for slot, values in self._tracker.distributions(self._belief).items()}
        return json.dumps({"format_version": SESSION_VERSION, "own_ontology": self._own_ontology, "belief": belief})

    def _assign(self, slot: str, distribution: dict[str | None, float]) -> None:
        ontology = self.ontology
        with self._lock:
            belief = self._belief.copy()
            belief[0, ontology.block_slots == list(ontology.informable).index(slot)] = 0
            belief.put([ontology.cells[slot, value] for value in distribution], list(distribution.values()))
            self._belief = belief

    def _restore(self, saved: str | bytes) -> None:
        try:
            content = json.loads(saved)
            if content["format_version"] != SESSION_VERSION:
                raise ValueError(f"it has format version {content['format_version']!r}, not {SESSION_VERSION}")
            if content["own_ontology"] and not self._own_ontology:
                raise ValueError("it had an ontology of its own: pass that as ontology= again")
            for slot, entries in content["belief"].items():
                if not all(0 < probability <= 1.001 for _, probability in entries):
                    raise ValueError(f"the belief for {slot!r} is not a list of probabilities")
                self._restore_slot(slot, entries)
        except ValueError as error:
            raise ValueError(f"cannot resume the saved session: {error}") from None
        except (KeyError, TypeError, AttributeError):
            raise ValueError("cannot resume the saved session: it is not the text that Session.save() gave") from None

    def _restore_slot(self, name: str, entries: list[tuple[str | None, float]]) -> None:
        """The ontology may have changed since the session was saved, and lost the slot or some of its values."""
        slot = self.ontology.find_slot(name) or ""
        held = max(entries, key=lambda entry: entry[1])[0]
        if held is not None and not self.ontology.find_value(slot, held):
            self.dropped[name] = held
        elif slot:
            spelt = [(value and self.ontology.find_value(slot, value), value, p) for value, p in entries]
            self._assign(slot, {now: p for now, before, p in spelt if now or before is None})
