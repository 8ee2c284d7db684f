"""The contract between the featurizer and the network: a batch of turns as arrays.

Shapes: N turns, T positions, Q queries, M mentions, C candidates, and L links from a mention to one of its candidates.
Turns are padded to T and Q. Mentions, candidates and links are lists that run through the whole batch.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .candidates import Candidates, Memory
from .featurizer import PEAK_FEATURES, TurnFeatures
from .mentions import ACT, MENTION_KINDS, SIDES, USER, Mention
from .paraphrases import PARAPHRASE_FEATURES
from .queries import RELATIONS

# A link sees how the words in and around its mention relate to its slot: offsets from the first and the last word.
_BEFORE, _AFTER = (-4, -3, -2, -1, 0), (0, 1, 2, 3)
_MENTION_FEATURES = SIDES + MENTION_KINDS + 3  # then its strength, its passage's weight, and its length
LINK_FEATURES = (len(_BEFORE) + len(_AFTER)) * RELATIONS + _MENTION_FEATURES
_MASSES = 2 * MENTION_KINDS + 1 + 2  # the user's and the system's kinds of mention, acts, then `_faint` twice
MASS_FEATURES = _MASSES + PARAPHRASE_FEATURES
_ONE_HOT = np.eye(SIDES + MENTION_KINDS, dtype=np.float32)
_FROM_LAST_WORD = np.array([0] * len(_BEFORE) + [1] * len(_AFTER))
_OFFSETS = np.array(_BEFORE + _AFTER)

HEADS, USER_HEADS = 4, 2  # of attention: all, and those that read the user's words and not the system's
_HIDDEN = -1e4

Array = Any  # numpy's, or the same as a tensor


class EncodedOntology(NamedTuple):
    """What stays the same from turn to turn. The leading 1 is N in a batch of several ontologies."""

    wanted: Array  # [1, HEADS, Q, head size / HEADS]: what each head looks for
    bias: Array  # [1, Q, head size]
    gate: Array  # [1, Q, head size]
    is_query: Array  # [1, Q, 1]: 0 for padding
    task_mask: Array  # [1, Q, 1]: MASKED for all but tasks
    has_task: Array  # [1, Q, 1]
    task_rows: Array  # [1, Q, 1]
    kinds: Array  # [1, Q, len(KINDS)]
    values: Array  # [values, candidate size]


class TurnInputs(NamedTuple):
    words: Array  # [N, T, vector size + WORD_FLAGS]
    visibility: Array  # [N, HEADS, 1, T]: added to attention's logits; the log-probability of the word's hypothesis
    relations: Array  # [N, T, Q, RELATIONS]
    peaks: Array  # [N, Q, PEAK_FEATURES]


class CandidateInputs(NamedTuple):
    mention_first: Array  # [M]: its first word, counted through the batch
    mention_last: Array  # [M]
    link_mention: Array  # [L]
    link_query: Array  # [L]: its slot, counted through the batch
    link_candidate: Array  # [L]
    link_span: Array  # [L]: the first link that is about the same words
    link_rival: Array  # [L]: the first link that is about the same words and the same task
    link_has_task: Array  # [L, 1]
    link_weights: Array  # [L, 2]: how surely the user, and the system, said it
    link_features: Array  # [L, LINK_FEATURES]
    candidate_query: Array  # [C]
    candidate_twin: Array  # [C]: the first candidate of the turn that has the same value
    candidate_value: Array  # [C]: its row among the encoded values
    candidate_adds: Array  # [C, 1]: 1 if its slot can hold other values beside it
    candidate_masses: Array  # [C, MASS_FEATURES]: how much of each kind of mention it has, and of a paraphrase


class StepOutputs(NamedTuple):
    traces: Array  # [C, TRACES]
    topics: Array  # [N, Q, topic size + 1]
    requests: Array  # [N, Q] logits
    unclear: Array  # [N, Q] logits
    odds: Array  # [C, 1]
    roles: Array  # [L]
    attention: Array  # [N, HEADS, Q, T]


STEP_INPUTS = (*EncodedOntology._fields, *TurnInputs._fields, *CandidateInputs._fields, "states", "traces", "topics")


class Situation(NamedTuple):
    """A turn once its mentions are known. `memory` is from before it, but already has a row for each candidate."""

    turn: TurnFeatures
    mentions: list[Mention]
    candidates: Candidates
    memory: Memory
    first_value: int = 0  # where its ontology's values start, in a batch of several ontologies


def ontology_arrays(candidates: Candidates) -> dict[str, np.ndarray]:
    """The arguments of `Scorer.encode_ontology`."""
    queries = candidates.featurizer.queries
    arrays = {"vectors": queries.vectors, "kinds": queries.kinds, "task_rows": queries.task_rows}
    return {**{name: array[None] for name, array in arrays.items()}, "values": candidates.value_vectors}


def collate_turns(turns: Sequence[TurnFeatures]) -> TurnInputs:
    if len(turns) == 1:
        [turn] = turns
        return TurnInputs(turn.words[None], _visibility(turns, len(turn.words)), turn.relations[None], turn.peaks[None])
    length, queries = max(len(turn.words) for turn in turns), max(turn.relations.shape[1] for turn in turns)
    words = np.zeros((len(turns), length, turns[0].words.shape[1]), np.float32)
    relations = np.zeros((len(turns), length, queries, RELATIONS), np.float32)
    peaks = np.zeros((len(turns), queries, PEAK_FEATURES), np.float32)
    for row, turn in enumerate(turns):
        size, own = turn.relations.shape[:2]
        words[row, :size], relations[row, :size, :own], peaks[row, :own] = turn.words, turn.relations, turn.peaks
    return TurnInputs(words, _visibility(turns, length), relations, peaks)


def _visibility(turns: Sequence[TurnFeatures], length: int) -> np.ndarray:
    """Each head sees one side, and the gap at position 0 only if that side is silent.

    A head that could choose the gap would settle on it early in training, and never learn to read.
    """
    visibility = np.full((len(turns), HEADS, 1, length), _HIDDEN, np.float32)
    visibility[..., 0] = _HIDDEN / 2
    for row, turn in enumerate(turns):
        for passage in turn.passages:
            heads = slice(USER_HEADS) if passage.side == USER else slice(USER_HEADS, None)
            visibility[row, heads, 0, passage.first : passage.end] = math.log(passage.weight)
    return visibility


def collate_candidates(situations: Sequence[Situation], turns: TurnInputs) -> CandidateInputs:
    """The last mention and link are spares that weigh nothing, since no list may be empty in an ONNX graph."""
    _, length, queries, _ = turns.relations.shape
    mentions: list[float] = []
    links: list[int] = []
    columns, firsts_of_turns, first_candidate, mention_count, link_count = [], [], 0, 0, 0
    for number, (turn, own, candidates, memory, first_value) in enumerate(situations):
        first_word, first_query = number * length, number * queries
        columns.append(candidates.columns(memory.mentioned) + (first_query, first_candidate, first_value, 0))
        firsts_of_turns.append(first_candidate)
        rows, tasks = candidates.rows_of(memory), turn.featurizer.queries.task_numbers
        firsts: dict[tuple[int, ...], int] = {}
        for passage, start, end, kind, strength, targets, _ in own:
            mentions += (first_word + start, first_word + end - 1, first_word + passage.first - 1)
            mentions += (first_word + passage.end, passage.side, kind, strength, passage.weight)
            span = firsts.setdefault((start, end), link_count)
            for target in targets:
                task = tasks[target.slot]
                rival = firsts.setdefault((start, end, task), link_count)
                links += (mention_count, first_query + target.slot, first_candidate + rows[target], span, rival, task)
                link_count += 1
            mention_count += 1
        first_candidate += len(rows)
    mentions += (0, 0, 0, 0, USER, 0, 0, 0)
    links += (mention_count, 0, 0, link_count, link_count, 0)

    table = np.array(mentions).reshape(-1, 8)
    inputs = _as_inputs(table, np.array(links, np.int64).reshape(-1, 6), np.concatenate(columns), turns.relations)
    for first, (turn, *_) in zip(firsts_of_turns, situations, strict=True):
        inputs.candidate_masses[first : first + len(turn.paraphrases), _MASSES:] = turn.paraphrases
    return inputs


def _as_inputs(table: Array, links: Array, candidates: Array, relations: Array) -> CandidateInputs:
    """From a row for each mention, link and candidate, with the columns that `collate_candidates` writes."""
    queries = relations.shape[2]
    whole_numbers, (strength, weight) = table[:, :6].astype(np.int64), table[:, 6:].astype(np.float32).T
    first, last, gap_before, gap_after, side, kind = whole_numbers.T.copy()
    mention, query, candidate, span, rival, task = links.T.copy()

    # The gaps around a passage relate to nothing, so a window that stops at them sees no other passage.
    window = np.minimum(
        np.maximum(whole_numbers[:, _FROM_LAST_WORD] + _OFFSETS, gap_before[:, None]), gap_after[:, None]
    )
    around = relations.reshape(-1, RELATIONS)[window[mention] * queries + (query % queries)[:, None]]
    described = np.empty((len(table), _MENTION_FEATURES), np.float32)
    described[:, :-3] = _ONE_HOT[side] + _ONE_HOT[SIDES + kind]
    described[:, -3], described[:, -2], described[:, -1] = strength, weight, 1 / (1 + last - first)
    by_speaker = np.stack([weight * (side == USER), weight * (side != USER)], 1)

    masses = np.zeros((len(candidates), MASS_FEATURES), np.float32)
    mass_column = np.where(side == ACT, 2 * MENTION_KINDS, side * MENTION_KINDS + kind)
    np.add.at(masses, (candidate, mass_column[mention]), (strength * weight)[mention])
    np.minimum(masses, 1, out=masses)
    masses[:, _MASSES - 2 : _MASSES] = _faint(masses[:, :2])
    slot, twin, value, adds = candidates.T.copy()
    return CandidateInputs(
        first,
        last,
        mention,
        query,
        candidate,
        span,
        rival,
        (task > 0).astype(np.float32)[:, None],
        by_speaker[mention],
        np.concatenate([around.reshape(len(mention), -1), described[mention]], 1),
        slot,
        twin,
        value,
        adds.astype(np.float32)[:, None],
        masses,
    )


def _faint(masses: np.ndarray) -> np.ndarray:
    """On a scale from 0 to about 1 that tells 0.1% from 1%, as an N-best list needs."""
    return np.log1p(masses * 200) / 5
