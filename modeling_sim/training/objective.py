"""The loss of a batch of labelled dialogues, for either recipe."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..belief import Updated
from ..candidates import BELIEF, Candidates, Memory
from ..dialogue import Turn
from ..featurizer import TurnFeatures
from ..inputs import (
    CandidateInputs,
    EncodedOntology,
    Situation,
    TurnInputs,
    collate_candidates,
    ontology_arrays,
)
from ..layers import sum_by
from ..mentions import ACT, Mention, propose_spans
from ..processing_sim import SimProcessor
from ..queries import KINDS
from ..scorer import TurnScores
from ..turn_arrays import collate_turns
from ..words import WORD_FLAGS
from .labels import changes
from .targets import NO_TASK, UNKNOWN, Spans, TurnTargets, tag_targets, turn_targets, value_spans

# Each loss beside the one on the turn's own choice. The belief is what gets scored, but one error in it recurs in
# every later turn, so it weighs less.
_BELIEF_WEIGHT, _ROLE_WEIGHT, _TAG_WEIGHT, _TASK_WEIGHT = 0.5, 0.7, 0.7, 0.5
_ASSUMED_WEIGHT = 0.1  # of the absence of refusals and unclear answers, in a corpus that does not label them
_FLOOR = 1e-4  # caps the loss of a wrong label
_MISSED_SPAN_PROBABILITY = 0.3  # given to a true span that the tagger did not propose
_DISGUISED_SPANS = 0.08
_MAX_PROPOSALS = 8  # per turn, beside the true spans: an untrained tagger proposes everything


class Example(NamedTuple):
    processor: SimProcessor
    turns: list[Turn]
    features: Sequence[Any] | None = None  # the turns as the featurizer reads them, where that is worth keeping


class PaperObjective(nn.Module):
    """Binary cross-entropy over every pair, one turn at a time. A turn's `informs` must be filled in."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, examples: list[Example]) -> Tensor:
        processor = examples[0].processor
        turns = [turn for example in examples for turn in example.turns]
        inputs = processor.batch([features for example in examples for features in example.features or ()])
        labels = [
            [
                slot in turn.requests if request else (turn.informs or {}).get(slot) == (value or "")
                for slot, value, request in processor.ontology.pairs
            ]
            for turn in turns
        ]
        inputs["labels"] = torch.tensor(labels)
        return self.model(**{name: part.to(self.model.device) for name, part in inputs.items()}).loss


def paper_example(processor: SimProcessor, turns: list[Turn]) -> Example:
    """A turn informs what it changes, and what it says again."""
    features, labelled, before = processor.featurizer.read(turns), [], dict[str, str]()
    for turn, own in zip(turns, features, strict=True):
        labelled.append(
            turn._replace(informs=processor.featurizer.stated(turn, own) | changes(before, turn.state or {}))
        )
        before = turn.state or {}
    return Example(processor, labelled, features)


class CandidateObjective(nn.Module):
    """Runs whole dialogues as tracking does, but all turns at once wherever a turn needs no earlier one.

    `order` gives the dialogue and the number of each turn: all first turns, then all second turns, and so on, the
    longest dialogue first in each.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    @property
    def network(self) -> Any:
        return self.model.scorer

    def forward(self, examples: list[Example]) -> Tensor:
        examples = sorted(examples, key=lambda example: -len(example.turns))
        order = [(d, t) for t in range(len(examples[0].turns)) for d, e in enumerate(examples) if t < len(e.turns)]
        read = [example.processor.featurizer.read(example.turns) for example in examples]
        found = [value_spans(example.turns, own) for example, own in zip(examples, read, strict=True)]
        features, spans = [read[d][t] for d, t in order], [found[d][t] for d, t in order]
        arrays = collate_turns(features)
        if self.network.encoder.training and self.model.config.word_dropout:
            _disguise(arrays.inputs.words, spans, examples[0].processor.lexicon.table)
        turns = TurnInputs(*map(self._tensor, arrays.inputs))
        states, tag_logits = (output.float() for output in self.network.encoder(turns.words))

        with torch.autocast(states.device.type, enabled=False):  # only the encoder is safe in half precision
            loss = self._tag_loss(tag_logits, turns, features, spans)
            ontology, first_values = self._encode_ontologies([e.processor.candidates for e in examples], order)
            memories = [example.processor.candidates.start for example in examples]
            situations, targets = [], []
            tags = tag_logits.detach().sigmoid().cpu().numpy()
            for (d, t), turn, own_spans, own_tags in zip(order, features, spans, tags, strict=True):
                table, labelled = examples[d].processor.candidates, examples[d].turns
                mentions = _mentions(turn, own_tags, own_spans, memories[d])
                memories[d] = table.with_mentions(memories[d], mentions)
                situations.append(Situation(turn, mentions, table, memories[d], first_values[d]))
                targets.append(turn_targets(situations[-1], labelled[t], labelled[t - 1] if t else None, labelled[-1]))
            candidates = CandidateInputs(*map(self._tensor, collate_candidates(situations, arrays)))
            scores = self.network.scorer(ontology, states, turns, candidates)
            updated = self._track(ontology, scores, candidates, situations, order)
            loss = loss + self._goal_loss(updated, candidates, targets) + self._misfit_loss(ontology, updated, targets)
            return (loss + self._other_losses(ontology, scores, updated.topics[:, :, -1], targets)) / len(order)

    def _tag_loss(self, logits: Tensor, turns: TurnInputs, features: list[TurnFeatures], spans: list[Spans]) -> Tensor:
        """Over the user's and the system's words, in turns that have an open slot or an unclear answer."""
        is_text = turns.words[:, :, -WORD_FLAGS : ACT - WORD_FLAGS].sum(2, keepdim=True)
        has_spans = [bool(turn.featurizer.open_slots or own) for turn, own in zip(features, spans, strict=True)]
        counted = is_text * self._tensor(has_spans)[:, None, None]
        # A missed value counts double, since the scorer cannot make up for it.
        tags = self._tensor(tag_targets(spans, logits.shape[1]))
        return _TAG_WEIGHT * F.binary_cross_entropy_with_logits(logits, tags, counted * (1 + tags), reduction="sum")

    def _encode_ontologies(
        self, each: list[Candidates], order: list[tuple[int, int]]
    ) -> tuple[EncodedOntology, list[int]]:
        """A row of queries for every turn, and where each dialogue's values start."""
        arrays = [ontology_arrays(candidates) for candidates in each]
        padded = (
            nn.utils.rnn.pad_sequence([self._tensor(own[name][0]) for own in arrays], batch_first=True)
            for name in ("vectors", "kinds", "task_rows")
        )
        values = {id(own["values"]): own["values"] for own in arrays}
        starts = dict(zip(values, accumulate(map(len, values.values()), initial=0), strict=False))
        *per_dialogue, encoded = self.network.scorer.encode_ontology(
            *padded, self._tensor(np.concatenate([*values.values()]))
        )
        dialogues = self._tensor([d for d, _ in order])
        per_turn = (part.index_select(0, dialogues) for part in per_dialogue)
        return EncodedOntology(*per_turn, encoded), [starts[id(own["values"])] for own in arrays]  # type: ignore[call-arg]

    def _track(
        self,
        ontology: EncodedOntology,
        scores: TurnScores,
        candidates: CandidateInputs,
        situations: list[Situation],
        order: list[tuple[int, int]],
    ) -> Updated:
        """The updates of all turns, end to end."""
        step_turns = np.bincount([t for _, t in order]).tolist()
        sizes = [len(situation.memory.traces) for situation in situations]
        step_sizes = [own.tolist() for own in np.split(np.array(sizes), np.cumsum(step_turns)[:-1])]
        per_turn = (ontology.task_mask, ontology.has_task, ontology.task_rows, scores.readings)
        per_candidate = (
            scores.evidence,
            scores.values,
            scores.heard,
            candidates.candidate_query,
            candidates.candidate_twin,
            candidates.candidate_adds,
        )
        steps = zip(
            step_sizes,
            *(part.split(step_turns) for part in per_turn),
            *(part.split([sum(own) for own in step_sizes]) for part in per_candidate),
            strict=True,
        )
        queries = scores.readings.shape[1]
        earlier_sizes = step_sizes[0]
        traces = self._tensor(np.concatenate([situation.memory.traces for situation in situations[: step_turns[0]]]))
        topics = traces.new_zeros(step_turns[0], queries, situations[0].memory.topics.shape[1])
        first_query, first_candidate, updates = 0, 0, []
        for own_sizes, *parts, slots, twins, adds in steps:
            traces = F.pad(traces, (0, 0, 0, 1)).index_select(0, self._tensor(_earlier_rows(earlier_sizes, own_sizes)))
            updates.append(
                self.network.update(
                    *parts, slots - first_query, twins - first_candidate, adds, traces, topics[: len(own_sizes)]
                )
            )
            traces, topics, earlier_sizes = updates[-1].traces, updates[-1].topics, own_sizes
            first_query, first_candidate = first_query + len(own_sizes) * queries, first_candidate + sum(own_sizes)
        return Updated(*(torch.cat(parts) for parts in zip(*updates, strict=True)))

    def _goal_loss(self, updated: Updated, candidates: CandidateInputs, targets: list[TurnTargets]) -> Tensor:
        """Sums the probability of all the candidates that spell the right value. A slot that has none is left out.

        Each value of a `multiple` slot is a choice of its own.
        """
        beliefs, odds, adds = updated.traces[:, BELIEF : BELIEF + 1], updated.odds, candidates.candidate_adds
        right, new = self._column([t.right for t in targets]), self._column([t.new for t in targets])
        kept = np.zeros(updated.unclear.shape, np.float32)
        for row, target in enumerate(targets):
            kept[row, : len(target.kept)] = target.kept
        is_kept = self._tensor(kept).flatten()
        columns = torch.cat([beliefs * right, odds * right, odds, right], 1) * (1 - adds)
        believed, right_odds, all_odds, reachable = sum_by(candidates.candidate_query, columns, is_kept).unbind(1)
        chosen = ((right_odds + is_kept + 1e-12).log() - all_odds.log1p()) * (reachable + is_kept > 0)
        exclusive = _BELIEF_WEIGHT * (believed + _FLOOR).log() * (reachable > 0) + chosen

        added = (right * odds + 1 - new + 1e-12).log() - odds.log1p()
        held = (torch.where(right > 0, beliefs, 1 - beliefs).clamp(min=0) + _FLOOR).log()
        return -exclusive.sum() - ((added + _BELIEF_WEIGHT * held) * adds).sum()

    def _misfit_loss(self, ontology: EncodedOntology, updated: Updated, targets: list[TurnTargets]) -> Tensor:
        """Of refusals and of unclear answers."""
        weights = np.array([1.0 if target.is_complete else _ASSUMED_WEIGHT for target in targets], np.float32)
        refused = self._column([target.refused for target in targets])
        counted = self._tensor(weights.repeat([len(target.refused) for target in targets]))[:, None] * (
            refused != UNKNOWN
        )
        loss = F.binary_cross_entropy_with_logits(updated.refusals, refused.clamp(min=0), counted, reduction="sum")
        unclear = self._marked(updated.unclear, [target.unclear for target in targets])
        counted = ontology.kinds[:, :, KINDS.index("informable")] * self._tensor(weights)[:, None]
        return loss + F.binary_cross_entropy_with_logits(updated.unclear, unclear, counted, reduction="sum")

    def _other_losses(
        self, ontology: EncodedOntology, scores: TurnScores, tasks: Tensor, targets: list[TurnTargets]
    ) -> Tensor:
        asked = self._marked(scores.requests, [target.requests for target in targets])
        requestable = ontology.kinds[:, :, KINDS.index("requestable")]
        loss = F.binary_cross_entropy_with_logits(scores.requests, asked, requestable, reduction="sum")

        roles = self._tensor([role for target in targets for role in target.roles] + [UNKNOWN])  # the spare link
        of_role = torch.where(roles == 1, scores.roles, 1 - scores.roles)
        loss = loss - _ROLE_WEIGHT * ((of_role.clamp(min=0) + _FLOOR).log() * (roles != UNKNOWN)).sum()

        task = self._tensor([target.task for target in targets])[:, None]
        of_task = torch.where(task == NO_TASK, 1 - tasks.sum(1, keepdim=True), tasks.gather(1, task.clamp(min=0)))
        return loss - _TASK_WEIGHT * ((of_task.clamp(min=0) + _FLOOR).log() * (task != UNKNOWN)).sum()

    def _column(self, per_turn: list[Any]) -> Tensor:
        return self._tensor(np.fromiter(chain.from_iterable(per_turn), np.float32))[:, None]

    def _marked(self, like: Tensor, queries: list[list[int]]) -> Tensor:
        """[N, Q], with 1 at each turn's `queries`."""
        marked = np.zeros(like.shape, np.float32)
        for row, own in enumerate(queries):
            marked[row, own] = 1
        return self._tensor(marked)

    def _tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, device=self.model.device)


def _mentions(turn: TurnFeatures, tags: np.ndarray, true_spans: Spans, memory: Memory) -> list[Mention]:
    """With the tagger's proposals, so that the scorer learns to turn down bad ones, and with every true span."""
    if not turn.featurizer.open_slots:
        return turn.featurizer.with_proposals(turn, {}, memory.mentioned)
    proposed = propose_spans(turn.passages, tags)
    spans = {span: proposed[span] for span in sorted(proposed, key=proposed.__getitem__)[-_MAX_PROPOSALS:]}
    spans |= {span: proposed.get(span, _MISSED_SPAN_PROBABILITY) for span in true_spans}
    return turn.featurizer.with_proposals(turn, spans, memory.mentioned)


def _disguise(words: np.ndarray, spans: list[Spans], table: np.ndarray) -> None:
    """Gives some values the vectors of random words, so that the tagger learns to find a value by its context."""
    every = [(row, *span) for row, own in enumerate(spans) for span in sorted(own)]
    for (row, start, end), draw in zip(every, torch.rand(len(every)).tolist(), strict=True):
        if draw < _DISGUISED_SPANS:
            words[row, start:end, :-WORD_FLAGS] = table[torch.randint(len(table), (end - start,)).numpy()]


def _earlier_rows(earlier_sizes: list[int], sizes: list[int]) -> np.ndarray:
    """For each candidate, its row in the turn before; one past the last row for a candidate that is new."""
    rows = np.full(sum(sizes), sum(earlier_sizes))
    starts = zip(accumulate(earlier_sizes, initial=0), accumulate(sizes, initial=0), strict=False)
    for (earlier_start, start), size in zip(starts, earlier_sizes[: len(sizes)], strict=False):
        rows[start : start + size] = np.arange(earlier_start, earlier_start + size)
    return rows
