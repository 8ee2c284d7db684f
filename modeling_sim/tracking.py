"""Runs a model over dialogues and decodes beliefs into results. Sessions, batches and validation all come here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

from .confidence import calibrator
from .dialogue import Dialogue, Turn
from .ontology import Ontology
from .stepping import Belief, Step, Stepper, decode
from .text import DONTCARE
from .tool_calls import call_of

Result = dict[str, Any]

BATCH_SIZE = 64
_BATCH_NUMBERS = 4_000_000  # bounds a batch's memory, whatever the ontology and the length of turns
_GROUP_DIALOGUES = 512


class Tracker:
    """A model bound to one ontology, which is encoded once. It holds no dialogue's state, so threads can share it."""

    def __init__(
        self, stepper: Stepper, ontology: Ontology, config: Any, threads: Callable[[], int] = lambda: 1
    ) -> None:
        """`threads` says how many groups of dialogues may run at once."""
        self.stepper, self.ontology, self._threads = stepper, ontology, threads
        self._confidence = calibrator(config)

    def track(
        self, dialogues: Sequence[Sequence[Turn]], batch_size: int = BATCH_SIZE, evidence: bool = False
    ) -> list[list[Result]]:
        def track_group(group: Sequence[Sequence[Turn]]) -> list[list[Result]]:
            results: list[list[Result]] = [[] for _ in group]
            for index, step in self._steps(group, batch_size):
                own = results[index]
                before = own[-1]["state"] if own else {}
                own.append(self._result(before, step, group[index][len(own)] if evidence else None))
            return results

        threads = min(self._threads(), len(dialogues) // batch_size)
        if threads <= 1:
            return list(chain.from_iterable(map(track_group, _groups(dialogues))))
        with ThreadPoolExecutor(threads) as pool:
            return list(chain.from_iterable(pool.map(track_group, _groups(dialogues, threads))))

    def beliefs(self, dialogues: Sequence[Sequence[Turn]]) -> Iterator[list[Belief]]:
        """For each dialogue, the belief after every turn."""
        for group in _groups(dialogues):
            beliefs: list[list[Belief]] = [[] for _ in group]
            for index, step in self._steps(group, BATCH_SIZE):
                beliefs[index].append(self.stepper.belief(step.memory))
            yield from beliefs

    def advance(self, memory: Any, before: dict[str, Any], turn: Turn, evidence: bool = False) -> tuple[Any, Result]:
        """One turn of one dialogue, whose state was `before`."""
        [step] = self.stepper.step([memory], self.stepper.read([turn]))
        return step.memory, self._result(before, step, turn if evidence else None)

    def state(self, memory: Any) -> dict[str, Any]:
        return self._result({}, Step(memory, [], None, None), None)["state"]

    def _result(self, before: dict[str, Any], step: Step, explained: Turn | None) -> Result:
        """Each slot's likeliest value; with the evidence for each change, if the turn is given."""
        values, state, confidence, joint = {}, {}, {}, 1.0
        slots = self.ontology.slots
        for name, belief in self.stepper.belief(step.memory).items():
            held, probability = decode(belief, slots[name].multiple)
            certainty = self._confidence(min(probability, 1.0), bool(held))
            if held:
                typed = list(map(slots[name].typed, held))
                state[name] = typed if slots[name].multiple and held != [DONTCARE] else typed[0]
                values[name], confidence[name] = held, round(certainty, 4)
            joint *= certainty
        changed = [slot for slot in slots if before.get(slot) != state.get(slot)]
        result: Result = {"state": state, "changed": changed, "requests": step.requests, "task": step.task}
        result["unclear"] = {slot: entry for slot, entry in step.unclear.items() if slot not in changed}
        result["refused"] = {slot: list(map(slots[slot].typed, own)) for slot, own in step.refused.items()}
        if self.ontology.tools:
            result |= call_of(self.ontology.tools, step.task, state)
        if len(self.ontology.tools or ()) > 1:  # a call is wrong if it is to the wrong tool
            joint *= step.task_probability
        result |= {"confidence": confidence, "joint_confidence": round(joint, 4)}
        if explained:
            result["evidence"] = {slot: self._evidence(explained, step, slot, values.get(slot, [])) for slot in changed}
        return result

    def _evidence(self, turn: Turn, step: Step, slot: str, values: list[str]) -> list[Result]:
        text, words = turn.hypotheses()[0][0], self.stepper.evidence(step, slot, values)
        top = max((weight for _, _, weight in words), default=0)
        return [
            {"text": text[start:end], "start": start, "end": end, "weight": round(weight, 4)}
            for start, end, weight in words
            if end > start and weight >= top / 4
        ]

    def _steps(self, dialogues: Sequence[Sequence[Turn]], batch_size: int) -> Iterator[tuple[int, Step]]:
        """All first turns, then all second turns, and so on; each with its dialogue's index."""
        memories = [self.stepper.start] * len(dialogues)
        active, number = list(range(len(dialogues))), 0
        while active := [index for index in active if len(dialogues[index]) > number]:
            for chunk in self._chunks(active, [dialogues[index][number] for index in active]):
                turns = dict(zip(chunk, self.stepper.read([dialogues[index][number] for index in chunk]), strict=True))
                for batch in self._batches(turns, batch_size):
                    steps = self.stepper.step([memories[index] for index in batch], [turns[index] for index in batch])
                    for index, step in zip(batch, steps, strict=True):
                        memories[index] = step.memory
                        yield index, step
            number += 1

    def _chunks(self, indices: list[int], turns: list[Turn]) -> Iterator[list[int]]:
        """As many turns as can be read at once: a turn's features grow with its length and the number of slots."""
        slots, chunk, size = len(self.ontology.slots) + len(self.ontology.requestable), [], 0
        for index, turn in zip(indices, turns, strict=True):
            chunk.append(index)
            size += slots * (len(turn.user or "") + len(turn.system) + sum(len(text) for text, _ in turn.asr))
            if size > _BATCH_NUMBERS:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _batches(self, turns: dict[int, Any], batch_size: int) -> Iterator[list[int]]:
        """Turns of like length together, so that little is spent on padding."""
        batch: list[int] = []
        widest = 0
        for (words, numbers), index in sorted((self.stepper.cost(turn), index) for index, turn in turns.items()):
            if batch and (len(batch) == batch_size or (len(batch) + 1) * words * max(widest, numbers) > _BATCH_NUMBERS):
                yield batch
                batch, widest = [], 0
            batch.append(index)
            widest = max(widest, numbers)
        yield batch


def by_ontology(dialogues: Sequence[Dialogue], run: Callable[[Any, list[Any]], Iterable[Any]]) -> list[Any]:
    """Calls `run` on each ontology with the turns of its dialogues. The answers are in the order of `dialogues`."""
    groups: dict[Any, list[int]] = {}
    for index, dialogue in enumerate(dialogues):
        groups.setdefault(dialogue.ontology, []).append(index)
    answers: dict[int, Any] = {}
    for ontology, indices in groups.items():
        answers.update(zip(indices, run(ontology, [dialogues[index].turns for index in indices]), strict=True))
    return [answers[index] for index in range(len(dialogues))]


def _groups(dialogues: Sequence[Any], at_least: int = 1) -> Iterator[Sequence[Any]]:
    size = max(1, min(_GROUP_DIALOGUES, -(-len(dialogues) // at_least)))
    return (dialogues[start : start + size] for start in range(0, len(dialogues), size))
