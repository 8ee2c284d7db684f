"""Takes dialogues through one turn with the `tuned` recipe: encode, propose, score, update, forget."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .candidates import BELIEF, REFUSED, TRACES, Candidates, Memory
from .dialogue import Turn
from .featurizer import TurnFeatures
from .inputs import USER_HEADS, Situation, collate_candidates, collate_turns
from .mentions import NEAR, SPECIAL_KEYS, UNSET, USER, WHOLE, Candidate, propose_spans
from .queries import RELATIONS
from .stepping import Belief, Step, WeighedWord
from .text import label_key

_SAVED_DIGITS = 6
_LEAST_ROLE = 0.1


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
        self._query_keys = [f"{'task' if 'task' in q.kinds else 'slot'} {q.name}" for q in self._queries.all]
        self.start = candidates.start

    def read(self, turns: Sequence[Turn]) -> list[TurnFeatures]:
        return self._featurizer.read(turns)

    def cost(self, turn: TurnFeatures) -> tuple[int, int]:
        return len(turn.words), 3 * RELATIONS * len(self._queries) + 2 * len(self._candidates.standing)

    def step(self, memories: Sequence[Memory], turns: Sequence[TurnFeatures]) -> list[Step]:
        candidates, inputs = self._candidates, collate_turns(turns)
        states, tag_logits = self._backend.encode(inputs.words)
        tags = 0.5 + np.tanh(tag_logits / 2) / 2  # the sigmoid, in a form that cannot overflow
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
            *self._encoded, *inputs, *collate_candidates(situations, inputs), states, traces, topics
        )

        steps, first_candidate, first_link = [], 0, 0
        for row, (situation, logits) in enumerate(zip(situations, outputs.requests.tolist(), strict=True)):
            end = first_candidate + len(situation.memory.traces)
            memory = Memory(situation.memory.mentioned, outputs.traces[first_candidate:end], outputs.topics[row])
            asked = zip(self._ontology.requestable, self._queries.request_rows, strict=True)
            requests = [name for name, query in asked if logits[query] > 0]
            if not any(passage.offsets for passage in situation.turn.passages if passage.side == USER):
                # Silence accepts nothing, though what the system offered is remembered.
                memory.traces[:, [BELIEF, REFUSED]], requests = situation.memory.traces[:, [BELIEF, REFUSED]], []
            detail = Detail(situation, outputs.roles[first_link:], outputs.attention[row, :USER_HEADS])
            unclear = self._unclear(situation.turn, outputs.unclear[row], tags[row])
            steps.append(
                Step(candidates.forget(memory), requests, self._task(memory), detail, unclear, self._refused(memory))
            )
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
        """Other slots can then take the values too, and those replaced are forgotten unless they hold them."""
        held = self._candidates.held(memory)
        replaced = held.pop(slot).difference(*held.values())
        memory = self._knowing(memory, [(s, v) for s in held for v in values if label_key(v) not in held[s]])
        rows = enumerate(memory.mentioned, len(self._candidates.standing))
        memory.traces[[row for row, (_, key) in rows if key in replaced]] = 0
        wanted = {self._candidate(slot, value) for value in values}
        memory.traces[
            [row for candidate, row in self._candidates.rows_of(memory).items() if candidate in wanted], REFUSED
        ] = 0
        return self.with_belief(memory, {slot: dict.fromkeys(values, 1.0) or {None: 1.0}})

    def with_belief(self, memory: Memory, belief: Belief) -> Memory:
        memory = self._knowing(memory, [(slot, value) for slot, values in belief.items() for value in values])
        rows, replaced = self._candidates.rows_of(memory), {self._featurizer.slot_rows[slot] for slot in belief}
        memory.traces[[row for candidate, row in rows.items() if candidate.slot in replaced], BELIEF] = 0
        for slot, values in belief.items():
            for value, probability in values.items():
                memory.traces[rows[self._candidate(slot, value)], BELIEF] = probability
        return self._candidates.forget(memory)

    def save(self, memory: Memory) -> dict[str, Any]:
        items = [*self._candidates.standing.items(), *memory.mentioned.items()]
        traces = memory.traces[:, BELIEF + 1 :].astype(float).round(_SAVED_DIGITS).tolist()
        remembered = [
            [self._featurizer.slots[candidate.slot], value, own]
            for (candidate, value), own in zip(items, traces, strict=True)
            if any(own) or candidate in memory.mentioned
        ]
        topics = dict(zip(self._query_keys, memory.topics.astype(float).round(_SAVED_DIGITS).tolist(), strict=True))
        return {"remembered": remembered, "weights": self._weights_id, "topics": topics}

    def restore(self, saved: Mapping[str, Any]) -> Memory:
        remembered = {}
        for name, text, traces in saved.get("remembered", ()):
            if len(traces) != TRACES - 1 or not all(0 <= trace <= len(saved["remembered"]) for trace in traces):
                raise ValueError(f"what it remembers of {name!r} is not a list of {TRACES - 1} probabilities")
            if (slot := self._ontology.find_slot(name)) and (value := self._ontology.find_value(slot, text)):
                remembered[slot, value] = traces
        memory = self._knowing(self.start, list(remembered))
        rows = self._candidates.rows_of(memory)
        for goal, traces in remembered.items():
            memory.traces[rows[self._candidate(*goal)], BELIEF + 1 :] = traces
        topics = self.start.topics.copy()
        # Other weights can use a task's probability, which comes last, but not the recurrent state.
        usable = slice(None) if saved.get("weights") == self._weights_id else slice(-1, None)
        for row, key in enumerate(self._query_keys):
            if key in saved.get("topics", ()):
                topics[row, usable] = saved["topics"][key][usable]
        if not (np.abs(topics) <= 1.001).all():
            raise ValueError("its topics are not numbers from -1 to 1")
        return memory._replace(topics=topics)

    def _knowing(self, memory: Memory, goals: list[tuple[str, Any]]) -> Memory:
        """A copy that has a candidate for each of these values, where its slot can hold it."""
        mentioned = dict(memory.mentioned)
        for slot, value in goals:
            spelling = self._ontology.find_value(slot, value or "")
            if spelling and (candidate := self._candidate(slot, spelling)) not in self._candidates.standing:
                mentioned[candidate] = spelling
        return self._candidates.extended(memory, mentioned)

    def _candidate(self, slot: str, value: str | None) -> Candidate:
        return Candidate(self._featurizer.slot_rows[slot], label_key(value) if value else UNSET)

    def _refused(self, memory: Memory) -> dict[str, list[str]]:
        refused: dict[str, list[str]] = {}
        for slot, value, _ in self._candidates.traced(memory, REFUSED, 0.5):
            if value not in SPECIAL_KEYS and self._ontology.slots[slot].type != "boolean":
                refused.setdefault(slot, []).append(value)
        return refused

    def _unclear(self, turn: TurnFeatures, logits: np.ndarray, tags: np.ndarray) -> dict[str, dict[str, Any]]:
        """The words are those that misfit the slot, or else the likeliest value that is not listed, or else all."""
        unclear, best = {}, turn.passages[0]
        for row in (logits[: len(self._featurizer.slots)] > 0).nonzero()[0].tolist() if best.offsets else ():
            slot = self._featurizer.slots[row]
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

    def _task(self, memory: Memory) -> str | None:
        if not self._ontology.tasks:
            return None
        probabilities = memory.topics[self._queries.first_task :, -1].tolist()
        best = max(probabilities)
        return list(self._ontology.tasks)[probabilities.index(best)] if best > 1 - sum(probabilities) else None
