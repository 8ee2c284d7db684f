"""Lays out turns that the featurizer has read as arrays.

A call of numpy costs more than a turn's arithmetic, so whatever can be is done for the whole batch at once.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .featurizer import Featurizer, TurnFeatures
from .inputs import HEADS, PEAK_FEATURES, USER_HEADS, TurnArrays, TurnInputs
from .lexicon import joined_floats, unit_rows
from .mentions import NEAR, PARSED, SYSTEM, USER, WHOLE, Mention, Passage
from .queries import IS_MISFIT, IS_NAME, IS_VALUE, RELATIONS
from .slot import NUMERIC_TYPES
from .words import (
    FIRST_OPTION,
    IN_CONTACT,
    IN_DATE,
    IN_NAME,
    IN_NUMBER,
    IN_QUESTION,
    IN_TIME,
    IN_VALUE,
    JOINED,
    LAST_OPTION,
    WORD_FLAGS,
    Word,
)

_TYPE_FLAGS = {"date": IN_DATE, "time": IN_TIME, "email": IN_CONTACT, "phone": IN_CONTACT}
_TYPE_FLAGS |= dict.fromkeys(NUMERIC_TYPES, IN_NUMBER)
# The parts of a turn that are summed up, each as a weight for every position.
_BEST_HYPOTHESIS, _QUESTION, _ALL_HYPOTHESES, _SYSTEM_AND_ACTS = range(4)
_SCOPES = 4
_PEAK_SCOPES = (_ALL_HYPOTHESES, _SYSTEM_AND_ACTS, _QUESTION)
_HIDDEN = -1e4


def collate_turns(turns: Sequence[TurnFeatures]) -> TurnArrays:
    length = max(len(turn.words) for turn in turns)
    rows: dict[Featurizer, list[int]] = {}
    for row, turn in enumerate(turns):
        rows.setdefault(turn.featurizer, []).append(row)
    groups = [_lay_out([turns[row] for row in own], length) for own in rows.values()]
    if len(groups) == 1:
        return groups[0]
    by_field = zip(*((*group.inputs, group.paraphrases) for group in groups), strict=True)
    *inputs, paraphrases = (_merged(arrays, list(rows.values())) for arrays in by_field)
    return TurnArrays(TurnInputs(*inputs), paraphrases)


def _merged(arrays: Sequence[np.ndarray], rows: list[list[int]]) -> np.ndarray:
    """The turns of several ontologies, each in its row, padded with zeros to the largest."""
    _, *sizes = map(max, zip(*(array.shape for array in arrays), strict=True))
    merged = np.zeros((sum(map(len, rows)), *sizes), np.float32)
    for array, own in zip(arrays, rows, strict=True):
        corner: Any = (own, *map(slice, array.shape[1:]))
        merged[corner] = array
    return merged


def _lay_out(turns: Sequence[TurnFeatures], length: int) -> TurnArrays:
    """Turns of one ontology."""
    featurizer, count = turns[0].featurizer, len(turns)
    padded: list[Word] = []
    for turn in turns:
        padded += turn.words
        padded += turn.words[-1:] * (length - len(turn.words))  # a turn ends with a gap
    words = joined_floats([word.inputs for word in padded]).reshape(count, length, -1)
    relations = joined_floats([word.relations for word in padded]).reshape(count, length, -1, RELATIONS)
    meanings = joined_floats([word.meaning for word in padded]).reshape(count, length, -1)
    flags = words[:, :, -WORD_FLAGS:]
    for row, turn in enumerate(turns):
        _mark(turn, flags[row], relations[row])

    scopes = _scopes(turns, flags)
    sentences = unit_rows(scopes[:, : _QUESTION + 1] @ meanings)
    peaks = np.empty((count, len(featurizer.queries), PEAK_FEATURES), np.float32)
    for number, scope in enumerate(_PEAK_SCOPES):
        weighed = relations * scopes[:, scope, :, None, None]
        peaks[:, :, number * RELATIONS : (number + 1) * RELATIONS] = weighed.max(1)
    peaks[:, :, len(_PEAK_SCOPES) * RELATIONS : -1] = featurizer.queries.compare(sentences)
    peaks[:, :, -1] = [[turn.doubt] for turn in turns]

    end = max(turn.passages[0].end for turn in turns)
    said = scopes[:, _BEST_HYPOTHESIS, :end, None]
    paraphrases = featurizer.paraphrases.compare(meanings[:, :end], said, sentences[:, _BEST_HYPOTHESIS])
    return TurnArrays(TurnInputs(words, _visibility(turns, length), relations, peaks), paraphrases)


def _scopes(turns: Sequence[TurnFeatures], flags: np.ndarray) -> np.ndarray:
    """[turns, scopes, positions]"""
    scopes = np.zeros((len(turns), _SCOPES, flags.shape[1]), np.float32)
    for row, turn in enumerate(turns):
        scopes[row, _BEST_HYPOTHESIS, turn.passages[0].first : turn.passages[0].end] = 1
        for passage in turn.passages:
            scope = _ALL_HYPOTHESES if passage.side == USER else _SYSTEM_AND_ACTS
            scopes[row, scope, passage.first : passage.end] = passage.weight
    scopes[:, _QUESTION] = scopes[:, _SYSTEM_AND_ACTS] * flags[:, :, IN_QUESTION]
    return scopes


def _visibility(turns: Sequence[TurnFeatures], length: int) -> np.ndarray:
    """Each head sees one side, and the gap at position 0 only if that side is silent.

    A head that could choose the gap would settle on it early in training, and never learn to read.
    """
    visibility = np.empty((len(turns), HEADS, 1, length), np.float32)
    visibility[..., 0], visibility[..., 1:] = _HIDDEN / 2, _HIDDEN
    for row, turn in enumerate(turns):
        for passage in turn.passages:
            heads = slice(USER_HEADS) if passage.side == USER else slice(USER_HEADS, None)
            visibility[row, heads, 0, passage.first : passage.end] = math.log(passage.weight)
    return visibility


def _mark(turn: TurnFeatures, flags: np.ndarray, relations: np.ndarray) -> None:
    """Adds what the words are in this turn to what they are anywhere."""
    for passage in turn.passages:
        _flag_passage(passage, flags)
    for start, end, query, share in turn.namings:
        flags[start:end, IN_NAME] = 1
        relations[start:end, query, IS_NAME] = share
    for value_type, mention in turn.typed:
        flags[mention.start : mention.end, _TYPE_FLAGS[value_type]] = mention.strength
    for _, start, end, kind, strength, candidates, _ in turn.mentions:
        if kind in (WHOLE, NEAR):
            flags[start:end, IN_VALUE] = 1
        for slot, _ in candidates if kind in (WHOLE, NEAR, PARSED) else ():
            relations[start:end, slot, IS_VALUE] = strength
    _flag_options(turn.mentions, flags)
    for mention, slot, _ in turn.misfits:
        relations[mention.start : mention.end, slot, IS_MISFIT] = 1


def _flag_passage(passage: Passage, flags: np.ndarray) -> None:
    """Its side, the words that touch the one before, and its questions. A system that asks none may still prompt."""
    text, sentence, earlier_end = passage.text, passage.first, -1
    flags[passage.first : passage.end, passage.side] = 1
    prompt_end = passage.end - 1 if passage.side != USER and "?" not in text else None
    for position, (start, end) in enumerate(passage.offsets, passage.first):
        if earlier_end == start or (earlier_end >= 0 and text[earlier_end] == "-"):
            flags[position, JOINED] = 1
        mark, earlier_end = text[start], end
        if mark == "?" or position == prompt_end:
            flags[sentence : position + 1, IN_QUESTION] = 1
        if mark in ".!?" and text[end : end + 1] == " ":
            sentence = position + 1


def _flag_options(mentions: list[Mention], flags: np.ndarray) -> None:
    """So that "the first one" can find its value."""
    options: dict[int, list[Mention]] = {}
    for mention in mentions:
        if mention.passage.side == SYSTEM and mention.kind in (WHOLE, PARSED) and mention.strength == 1:
            options.setdefault(mention.candidates[0].slot, []).append(mention)
    for own in options.values():
        if len(own) > 1:
            flags[own[0].start : own[0].end, FIRST_OPTION] = flags[own[-1].start : own[-1].end, LAST_OPTION] = 1
