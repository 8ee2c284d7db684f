"""The contract between the featurizer and the network: a batch of turns as arrays.

Shapes: N turns, T positions, Q queries, M mentions, C candidates, and L links from a mention to one of its candidates.
Turns are padded to T and Q. Mentions, candidates and links are lists that run through the whole batch.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .candidates import Candidates, Memory
from .featurizer import TurnFeatures
from .mentions import ACT, MENTION_KINDS, NEAR, SIDES, USER, WHOLE, Mention
from .paraphrases import PARAPHRASE_FEATURES
from .queries import RELATIONS

# A link sees how the words in and around its mention relate to its slot: its first, its last, and those beside.
_BEFORE, _AFTER = 4, 3
_WINDOW = _BEFORE + 2 + _AFTER
_MENTION_FEATURES = SIDES + MENTION_KINDS + 3  # then its strength, its passage's weight, and its length
LINK_FEATURES = _WINDOW * RELATIONS + _MENTION_FEATURES
_MASSES = 2 * MENTION_KINDS + 1 + 2  # the user's and the system's kinds of mention, acts, then `_faint` twice
MASS_FEATURES = _MASSES + PARAPHRASE_FEATURES
_FAINT = {WHOLE: _MASSES - 2, NEAR: _MASSES - 1}  # where two of the user's masses come again
_SIDE_FLAGS, _KIND_FLAGS = np.eye(SIDES).tolist(), np.eye(MENTION_KINDS).tolist()
HEADS, USER_HEADS = 4, 2  # of attention: all, and those that read the user's words and not the system's
# What a turn as a whole says of a query: the greatest of each relation in the user's words, the system's, and the
# system's question; how like it the user's words and the question are, and their leads; and the recogniser's doubt.
PEAK_FEATURES = 3 * RELATIONS + 4 + 1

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


class TurnArrays(NamedTuple):
    inputs: TurnInputs
    paraphrases: np.ndarray  # [N, standing candidates, PARAPHRASE_FEATURES], which go into `candidate_masses`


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


ONTOLOGY_INPUTS = ("vectors", "kinds", "task_rows", "values")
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
    arrays = queries.vectors[None], queries.kinds[None], queries.task_rows[None], candidates.value_vectors
    return dict(zip(ONTOLOGY_INPUTS, arrays, strict=True))


def collate_candidates(situations: Sequence[Situation], turns: TurnArrays) -> CandidateInputs:
    """The last mention and link are spares that weigh nothing, since no list may be empty in an ONNX graph."""
    relations = turns.inputs.relations
    _, length, queries, _ = relations.shape
    windows: list[int] = []
    described: list[float] = []
    links: list[int] = []
    masses: dict[tuple[int, int], float] = defaultdict(float)
    columns, paraphrases, first_candidate, mention_count, link_count = [], [], 0, 0, 0
    for number, (turn, mentions, candidates, memory, first_value) in enumerate(situations):
        first_word, first_query = number * length, number * queries
        columns.append(candidates.columns(memory.mentioned) + (first_query, first_candidate, first_value, 0))
        paraphrases.append((first_candidate, turns.paraphrases[number, : len(candidates.standing)]))
        rows, tasks = candidates.rows_of(memory), turn.featurizer.queries.task_numbers
        firsts: dict[tuple[int, ...], int] = {}
        for mention in mentions:
            (_, side, weight, *_), start, end, kind, strength, targets, _ = mention
            windows += _window(mention, first_word)
            described += (weight, 0) if side == USER else (0, weight)
            described += (*_SIDE_FLAGS[side], *_KIND_FLAGS[kind], strength, weight, 1 / (end - start))
            mass_column = side * MENTION_KINDS + (0 if side == ACT else kind)
            span = firsts.setdefault((start, end), link_count)
            for target in targets:
                slot, candidate = target.slot, first_candidate + rows[target]
                rival = firsts.setdefault((start, end, tasks[slot]), link_count)
                links += (mention_count, first_query + slot, candidate, span, rival, slot, tasks[slot] > 0)
                masses[candidate, mass_column] += strength * weight
                link_count += 1
            mention_count += 1
        first_candidate += len(rows)
    windows += [0] * _WINDOW
    described += [0] * (2 + _MENTION_FEATURES)
    links += (mention_count, 0, 0, link_count, link_count, 0, 0)

    window, link_table = np.array(windows, np.int64).reshape(-1, _WINDOW), np.array(links, np.int64).reshape(-1, 7)
    link_mention, link_query, link_candidate, link_span, link_rival, link_slot, _ = link_table.T.copy()
    of_link = np.array(described, np.float32).reshape(len(window), -1).take(link_mention, 0)
    around = relations.reshape(-1, queries, RELATIONS)[window.take(link_mention, 0), link_slot[:, None]]
    candidate_table = np.concatenate(columns)
    candidate_query, candidate_twin, candidate_value, _ = candidate_table.T.copy()
    return CandidateInputs(
        window[:, _BEFORE].copy(),
        window[:, _BEFORE + 1].copy(),
        link_mention,
        link_query,
        link_candidate,
        link_span,
        link_rival,
        link_table[:, -1:].astype(np.float32),
        of_link[:, :2].copy(),
        np.concatenate([around.reshape(len(of_link), -1), of_link[:, 2:]], 1),
        candidate_query,
        candidate_twin,
        candidate_value,
        candidate_table[:, -1:].astype(np.float32),
        _mass_features(first_candidate, masses, paraphrases),
    )


def _window(mention: Mention, first_word: int) -> list[int]:
    """A position outside its passage becomes 0, which is a gap and so relates to nothing."""
    inside = range(mention.passage.first, mention.passage.end)
    around = (*range(mention.start - _BEFORE, mention.start + 1), *range(mention.end - 1, mention.end + _AFTER))
    return [first_word + position if position in inside else 0 for position in around]


def _mass_features(
    count: int, masses: dict[tuple[int, int], float], paraphrases: list[tuple[int, np.ndarray]]
) -> np.ndarray:
    """`masses` are by candidate and column, and each turn's `paraphrases` come with its first candidate."""
    features = np.zeros((count, MASS_FEATURES), np.float32)
    for (candidate, column), total in masses.items():
        features[candidate, column] = mass = min(total, 1.0)
        if column in _FAINT:
            features[candidate, _FAINT[column]] = _faint(mass)
    for first, own in paraphrases:
        features[first : first + len(own), _MASSES:] = own
    return features


def _faint(mass: float) -> float:
    """On a scale from 0 to about 1 that tells 0.1% from 1%, as an N-best list needs."""
    return math.log1p(mass * 200) / 5
