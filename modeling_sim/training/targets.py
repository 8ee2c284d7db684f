"""What the network should say of a labelled dialogue. States are enough: values are found in the text."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..dialogue import Turn
from ..featurizer import TurnFeatures
from ..inputs import Situation
from ..mentions import ACT, ALIKE, ENDS, INSIDE, MAX_SPAN_WORDS, STARTS, UNSET, USER, WITHIN
from ..text import DONTCARE, label_key, matching_words

UNKNOWN = -1  # a target that adds nothing to the loss

Spans = set[tuple[int, int]]  # the start and end of each value in a turn
Accepted = dict[str, set[str]]  # for each slot that is set, the keys of its right spellings
_UNSET = {UNSET}


class TurnTargets(NamedTuple):
    right: list[bool]  # [candidates]: whether it spells its slot's value after the turn
    kept: list[bool]  # [informable slots]: whether the turn leaves it as it was
    roles: list[int]  # [links]: 1, 0 or UNKNOWN
    requests: list[int]  # the queries that are asked for
    task: int  # its query, or UNKNOWN


def accepted_keys(turn: Turn) -> Accepted:
    accepted = {slot: {label_key(value)} for slot, value in (turn.state or {}).items()}
    for slot, value in turn.also:
        accepted.get(slot, set()).add(label_key(value))
    return accepted


def value_spans(turns: list[Turn], features: list[TurnFeatures]) -> list[Spans]:
    """Where each turn has a value: one that the corpus marks or, if it marks none, any that an open slot ever holds."""
    ontology = features[0].featurizer.ontology
    if not features[0].featurizer.open_slots:
        return [set() for _ in turns]
    closed = {name for name, slot in ontology.slots.items() if not slot.open}
    goals = (goal for turn in turns if turn.spans is None for goal in (*(turn.state or {}).items(), *turn.also))
    held = _by_first_word({value for slot, value in goals if slot not in closed and value != DONTCARE})
    found: list[Spans] = []
    for turn, own in zip(turns, features, strict=True):
        found.append(set())
        for passage in (passage for passage in own.passages if passage.side != ACT):
            speaker = "user" if passage.side == USER else "system"
            marked = (s.text for s in turn.spans or () if s.speaker == speaker and s.slot not in closed)
            names = held if turn.spans is None else _by_first_word(marked)
            start = 0
            while start < len(passage.forms):
                matching = (
                    n for n in names.get(passage.forms[start], ()) if passage.forms[start : start + len(n)] == n
                )
                size = max(map(len, matching), default=0)
                if size:
                    found[-1].add((passage.first + start, passage.first + start + size))
                start += size or 1
    return found


def tag_targets(spans: list[Spans], length: int) -> np.ndarray:
    """[turns, length, 3]"""
    tags = np.zeros((len(spans), length, 3), np.float32)
    for row, own in enumerate(spans):
        for start, end in own:
            tags[row, start, STARTS] = tags[row, start:end, WITHIN] = tags[row, end - 1, ENDS] = 1
    return tags


def turn_targets(situation: Situation, turn: Turn, earlier: Turn | None, last: Turn) -> TurnTargets:
    """`earlier` is the turn before, and `last` the dialogue's last."""
    featurizer = situation.turn.featurizer
    ontology, queries = featurizer.ontology, featurizer.queries
    now, before = accepted_keys(turn), accepted_keys(earlier) if earlier else {}
    keys = [now.get(slot, _UNSET) for slot in featurizer.slots]
    right = [key in keys[slot] for slot, key in (*situation.candidates.standing, *situation.memory.mentioned)]
    kept = [not own.isdisjoint(before.get(slot, _UNSET)) for slot, own in zip(featurizer.slots, keys, strict=True)]
    asked = zip(ontology.requestable, queries.request_rows, strict=True)
    task = queries.first_task + list(ontology.tasks).index(turn.task) if turn.task in ontology.tasks else UNKNOWN
    if turn.spans is None:
        roles = _implied_roles(situation, turn, keys, kept, accepted_keys(last))
    else:
        roles = _marked_roles(situation, turn, earlier, keys, kept)
    return TurnTargets(right, kept, roles, [row for name, row in asked if name in turn.requests], task)


def _implied_roles(
    situation: Situation, turn: Turn, keys: list[set[str]], kept: list[bool], final: Accepted
) -> list[int]:
    """What states alone tell of which slot a mention is about.

    A user's mention is about the one slot that has just taken its value, and not about a slot that holds another. A
    system's is about the one slot that ends up with its value.
    """
    featurizer, roles = situation.turn.featurizer, []
    tasks = [slot.task for slot in featurizer.ontology.slots.values()]
    for mention in situation.mentions:
        by_user, is_named = mention.passage.side == USER, mention.kind not in (INSIDE, ALIKE)
        at_hand = [tasks[slot] in (None, turn.task) for slot, _ in mention.candidates]
        if by_user:
            takers = [key in keys[slot] and not kept[slot] for slot, key in mention.candidates]
        else:
            takers = [key in final.get(featurizer.slots[slot], ()) for slot, key in mention.candidates]
        takers = [takes and near for takes, near in zip(takers, at_hand, strict=True)]
        for (slot, key), takes, near in zip(mention.candidates, takers, at_hand, strict=True):
            if takes:
                roles.append(1 if sum(takers) == 1 and is_named else UNKNOWN)
            else:
                roles.append(0 if near and any(takers) and key not in keys[slot] else UNKNOWN)
    return roles


def _marked_roles(
    situation: Situation, turn: Turn, earlier: Turn | None, keys: list[set[str]], kept: list[bool]
) -> list[int]:
    """Marked spans tell which slot a mention is about, among those of the task at hand."""
    featurizer = situation.turn.featurizer
    tasks = [slot.task for slot in featurizer.ontology.slots.values()]
    marked = {(s.speaker == "user", featurizer.slot_rows.get(s.slot), label_key(s.text)) for s in turn.spans or ()}
    roles = []
    for mention in situation.mentions:
        by_user = mention.passage.side == USER
        at_hand = (None, (turn if by_user else earlier or turn).task)
        for slot, key in mention.candidates:
            is_about = (by_user, slot, key) in marked or (
                by_user and key in keys[slot] and not kept[slot] and slot not in featurizer.open_slots
            )
            roles.append(1 if is_about else 0 if tasks[slot] in at_hand else UNKNOWN)
    return roles


def _by_first_word(values: Iterable[str]) -> dict[str, list[list[str]]]:
    names: dict[str, list[list[str]]] = {}
    for words in map(matching_words, values):
        if 0 < len(words) <= MAX_SPAN_WORDS:
            names.setdefault(words[0], []).append(words)
    return names
