"""Takes dialogues through one turn with the `tuned` recipe: encode, propose, score, update, forget."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .candidates import BELIEF, REFUSED, TRACES, Candidates, Memory
from .dialogue import Turn
from .featurizer import TurnFeatures
from .inputs import USER_HEADS, Situation, collate_candidates
from .mentions import NEAR, SPECIAL_KEYS, UNSET, USER, WHOLE, Candidate, propose_spans
from .queries import RELATIONS
from .stepping import Belief, Step, WeighedWord
from .text import label_key
from .turn_arrays import collate_turns

_SAVED_NUMBER = np.dtype("<f4")
_LEAST_ROLE = 0.1
_LEAST_TASK, _LEAST_TOOL = 0.5, 0.8  # a remark that suits no tool still gives the nearest one much of the probability


class Detail(NamedTuple):
    situation: Situation
    roles: np.ndarray  # [links], from this turn's first
    attention: np.ndarray  # [heads, queries, positions]


class CandidateStepper:
    def __init__(self, backend: Any, candidates: Candidates, weights_id: str) -> None:
        """`weights_id` tells these weights from others, to which a saved recurrent state would mean nothing."""
        self._backend, self._candidates, self._weights_id = backend, candidates, weights_id
        self._featurizer, self._ontology = candidates.featurizer, candidates.ontology
        self._encoded = backend.encode_ontology(candidates)
        self._queries = self._featurizer.queries
        keys = (f"{'task' if 'task' in query.kinds else 'slot'} {query.name}" for query in self._queries.all)
        self._query_rows = {key: row for row, key in enumerate(keys)}
        self._requestable = list(zip(self._ontology.requestable, self._queries.request_rows, strict=True))
        self._unset_rows = [candidates.rows[self._candidate(slot, None)] for slot in self._featurizer.slots]
        self.start = candidates.start

    def read(self, turns: Sequence[Turn]) -> list[TurnFeatures]:
        return self._featurizer.read(turns)

    def cost(self, turn: TurnFeatures) -> tuple[int, int]:
        return len(turn.words), 3 * RELATIONS * len(self._queries) + 2 * len(self._candidates.standing)

    def step(self, memories: Sequence[Memory], turns: Sequence[TurnFeatures]) -> list[Step]:
        candidates, arrays = self._candidates, collate_turns(turns)
        states, tags = self._backend.encode(arrays.inputs.words)
        featurizer = self._featurizer
        mentions = [
            featurizer.with_proposals(
                turn, propose_spans(turn.passages, own) if featurizer.open_slots else {}, memory.mentioned
            )
            for turn, own, memory in zip(turns, tags, memories, strict=True)
        ]
        situations = [
            Situation(turn, own, candidates, candidates.with_mentions(memory, own))
            for turn, own, memory in zip(turns, mentions, memories, strict=True)
        ]
        traces = np.concatenate([situation.memory.traces for situation in situations])
        topics = np.array([memory.topics for memory in memories])
        outputs = self._backend.step(
            *self._encoded, *arrays.inputs, *collate_candidates(situations, arrays), states, traces, topics
        )

        steps, first_candidate, first_link = [], 0, 0
        for row, (situation, logits) in enumerate(zip(situations, outputs.requests.tolist(), strict=True)):
            end = first_candidate + len(situation.memory.traces)
            memory = Memory(situation.memory.mentioned, outputs.traces[first_candidate:end], outputs.topics[row])
            requests = [name for name, query in self._requestable if logits[query] > 0]
            if not any(passage.offsets for passage in situation.turn.passages if passage.side == USER):
                # Silence accepts nothing and starts no task, though what the system offered is remembered.
                memory.traces[:, [BELIEF, REFUSED]], requests = situation.memory.traces[:, [BELIEF, REFUSED]], []
                memory.topics[:, -1] = situation.memory.topics[:, -1]
            detail = Detail(situation, outputs.roles[first_link:], outputs.attention[row, :USER_HEADS])
            unclear = self._unclear(situation.turn, outputs.unclear[row].tolist(), tags[row])
            task, task_probability = self._task(memory)
            refused = self._refused(memory)
            steps.append(Step(candidates.forget(memory), requests, task, detail, unclear, refused, task_probability))
            first_candidate = end
            first_link += sum(len(mention.candidates) for mention in situation.mentions)
        return steps

    def evidence(self, step: Step, slot: str, values: list[str]) -> list[WeighedWord]:
        """The user's mentions of the value or, where there is none, the words that the slot attended to."""
        situation, roles, attention = step.detail
        best, wanted = situation.turn.passages[0], {self._candidate(slot, value) for value in values}
        links = ((mention, candidate) for mention in situation.mentions for candidate in mention.candidates)
        weights = {
            position: float(role)
            for (mention, candidate), role in zip(links, roles, strict=False)
            if candidate in wanted and mention.passage is best and role > _LEAST_ROLE
            for position in range(mention.start, mention.end)
        }
        weights = weights or dict(
            enumerate(
                attention[:, self._featurizer.slot_rows[slot], best.first : best.end].mean(0).tolist(), best.first
            )
        )
        words = enumerate(best.offsets, best.first)
        return [(start, end, weights[position]) for position, (start, end) in words if position in weights]

    def belief(self, memory: Memory) -> Belief:
        return self._candidates.belief(memory)

    def assign(self, memory: Memory, slot: str, values: list[str]) -> Memory:
        """Other slots can then take the values too. Those replaced are forgotten, and so are other spans of their
        words, unless another slot holds them."""
        held = self._candidates.held(memory)
        replaced = {word for key in held.pop(slot) for word in key.split()}
        kept = set(map(label_key, values)).union(*held.values())
        spelt = ((s, self._ontology.find_value(s, v)) for s in held for v in values if label_key(v) not in held[s])
        memory, _ = self._knowing(memory, [(other, value) for other, value in spelt if value])
        rows = enumerate(memory.mentioned, len(self._candidates.standing))
        memory.traces[[row for row, (_, key) in rows if key not in kept and not replaced.isdisjoint(key.split())]] = 0
        wanted = {self._candidate(slot, value) for value in values}
        memory.traces[
            [row for candidate, row in self._candidates.rows_of(memory).items() if candidate in wanted], REFUSED
        ] = 0
        return self._with_belief(memory, {slot: dict.fromkeys(values, 1.0) or {None: 1.0}})

    def _with_belief(self, memory: Memory, belief: Belief) -> Memory:
        memory, rows = self._knowing(memory, [(slot, value) for slot, values in belief.items() for value in values])
        replaced = {self._featurizer.slot_rows[slot] for slot in belief}
        memory.traces[:, BELIEF] *= [slot not in replaced for (slot, _), _ in self._candidates.items(memory)]
        memory.traces[rows, BELIEF] = [probability for values in belief.values() for probability in values.values()]
        return self._candidates.forget(memory)

    def save(self, memory: Memory) -> dict[str, Any]:
        traces, slots = memory.traces[:, BELIEF + 1 :], self._featurizer.slots
        is_kept = traces.max(1) > 0
        is_kept[len(self._candidates.standing) :] = True
        kept = compress(self._candidates.items(memory), is_kept.tolist())
        unset = memory.traces[self._unset_rows, BELIEF].tolist()
        return {
            # In the belief, "not set" also has what refusals took, which later turns must not see as the user's wish.
            "unset": {slot: probability for slot, probability in zip(slots, unset, strict=True) if probability < 1},
            "remembered": [(slots[candidate.slot], value) for candidate, value in kept],
            "traces": _packed(traces[is_kept]),
            "weights": self._weights_id,
            "queries": list(self._query_rows),
            "topics": _packed(memory.topics),
        }

    def restore(self, saved: Mapping[str, Any], belief: Belief) -> Memory:
        """A session of version 1 has nothing but its belief."""
        memory = self._restore_traces(saved) if saved.get("remembered") else self.start
        if "topics" in saved:
            memory = memory._replace(topics=self._restore_topics(saved))
        for slot, probability in saved.get("unset", {}).items():
            if 0 <= probability < belief.get(slot, {}).get(None, 0):
                belief = belief | {slot: {**belief[slot], None: probability}}
        return self._with_belief(memory, belief)

    def _restore_traces(self, saved: Mapping[str, Any]) -> Memory:
        remembered = saved["remembered"]
        traces = _unpacked(saved["traces"], len(remembered))
        if traces.shape[1] != TRACES - 1 or not 0 <= traces.min() <= traces.max() <= len(remembered):
            raise ValueError(f"what it remembers of each value is not {TRACES - 1} probabilities")
        slots = {name: self._ontology.find_slot(name) or "" for name in {name for name, _ in remembered}}
        goals = [(slots[name], self._ontology.find_value(slots[name], text)) for name, text in remembered]
        # The candidate that clears a slot has no value to find.
        pairs = zip(goals, remembered, strict=True)
        is_possible = [bool(slot and (value or not text)) for (slot, value), (_, text) in pairs]
        memory, rows = self._knowing(self.start, compress(goals, is_possible))
        memory.traces[rows, BELIEF + 1 :] = traces[is_possible]
        return memory

    def _restore_topics(self, saved: Mapping[str, Any]) -> np.ndarray:
        topics, earlier = self.start.topics.copy(), _unpacked(saved["topics"], len(saved["queries"]))
        if not np.abs(earlier).max() <= 1.001:
            raise ValueError("its topics are not numbers from -1 to 1")
        # Other weights can use a task's probability, which comes last, but not the recurrent state.
        usable = slice(None) if saved.get("weights") == self._weights_id else slice(-1, None)
        known = {self._query_rows[key]: row for row, key in enumerate(saved["queries"]) if key in self._query_rows}
        topics[list(known), usable] = earlier[list(known.values()), usable]
        return topics

    def _knowing(self, memory: Memory, goals: Iterable[tuple[str, str | None]]) -> tuple[Memory, list[int]]:
        """A copy that has a candidate for each slot and value, in the ontology's spelling; and the row of each."""
        mentioned, wanted = dict(memory.mentioned), []
        for slot, value in goals:
            wanted.append(candidate := self._candidate(slot, value))
            if value and candidate not in self._candidates.standing:
                mentioned[candidate] = value
        memory = self._candidates.extended(memory, mentioned)
        return memory, list(map(self._candidates.rows_of(memory).__getitem__, wanted))

    def _candidate(self, slot: str, value: str | None) -> Candidate:
        return Candidate(self._featurizer.slot_rows[slot], label_key(value) if value else UNSET)

    def _refused(self, memory: Memory) -> dict[str, list[str]]:
        refused: dict[str, list[str]] = {}
        for slot, value, _ in self._candidates.traced(memory, REFUSED, 0.5):
            if value not in SPECIAL_KEYS and self._ontology.slots[slot].type != "boolean":
                refused.setdefault(slot, []).append(value)
        return refused

    def _unclear(self, turn: TurnFeatures, logits: list[float], tags: np.ndarray) -> dict[str, dict[str, Any]]:
        """The words are those that misfit the slot, or else the likeliest value that is not listed, or else all."""
        unclear, best = {}, turn.passages[0]
        for row, slot in enumerate(self._featurizer.slots if best.offsets else ()):
            if logits[row] <= 0:
                continue
            misfits = [misfit for misfit in turn.misfits if misfit.slot == row and misfit.mention.passage is best]
            if misfits:
                mention, _, fitting = max(misfits, key=lambda misfit: misfit.mention.end - misfit.mention.start)
                text = mention.text
            else:
                named = {(m.start, m.end) for m in turn.mentions if m.kind in (WHOLE, NEAR)}
                spans = {span: p for span, p in propose_spans([best], tags).items() if span not in named}
                start, end = best.characters(*max(spans, key=spans.__getitem__, default=(best.first, best.end)))
                text, fitting = best.text[start:end], ()
            unclear[slot] = {"text": text, "candidates": [self._ontology.listed(slot, key) for _, key in fitting]}
        return unclear

    def _task(self, memory: Memory) -> tuple[str | None, float]:
        """The task that is likely enough, or else none; and the probability that this is right."""
        if not self._ontology.tasks:
            return None, 1.0
        probabilities = memory.topics[self._queries.first_task :, -1].tolist()
        best, least = max(probabilities), _LEAST_TOOL if self._ontology.tools else _LEAST_TASK
        return (list(self._ontology.tasks)[probabilities.index(best)], best) if best > least else (None, 1 - best)


def _packed(numbers: np.ndarray) -> str:
    """In Base64, which is exact, and many times as quick to write and read as decimals."""
    return b64encode(numbers.astype(_SAVED_NUMBER).tobytes()).decode()


def _unpacked(text: str, rows: int) -> np.ndarray:
    try:
        return np.frombuffer(b64decode(text, validate=True), _SAVED_NUMBER).reshape(rows, -1)
    except ValueError:
        raise ValueError("its numbers are not those that Session.save() gave") from None
