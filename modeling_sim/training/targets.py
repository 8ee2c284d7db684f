"""What the network should say of a labelled dialogue. States are enough: values are found in the text."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..dialogue import Turn
from ..featurizer import TurnFeatures
from ..inputs import Situation
from ..mentions import ACT, ALIKE, ENDS, INSIDE, MAX_SPAN_WORDS, STARTS, UNSET, USER, WITHIN
from ..text import DONTCARE, label_key, matching_words, split_values
from .labels import single_goals

UNKNOWN = -1  # a target that adds nothing to the loss
NO_TASK = -2

Spans = set[tuple[int, int]]  # the start and end of each value in a turn
Accepted = dict[str, set[str]]  # for each slot that is set, the keys of its right spellings
Goals = set[tuple[int, str]]  # each a slot's row and a value's key
_UNSET = {UNSET}


class TurnTargets(NamedTuple):
    right: list[bool]  # [candidates]: whether it spells its slot's value after the turn
    new: list[bool]  # [candidates]: and did not before
    kept: list[bool]  # [informable slots]: whether the turn leaves it as it was
    refused: list[int]  # [candidates]: 1 if the turn rules it out, UNKNOWN if an earlier one did, or 0
    unclear: list[int]  # the queries that it speaks to in vain
    is_complete: bool  # whether those two are labelled, and not just assumed to be absent
    roles: list[int]  # [links]: 1, 0 or UNKNOWN
    requests: list[int]  # the queries that are asked for
    task: int  # its query, NO_TASK or UNKNOWN


def accepted_keys(turn: Turn) -> Accepted:
    accepted = {slot: set(map(label_key, split_values(value))) for slot, value in (turn.state or {}).items()}
    for slot, value in turn.also:
        accepted.get(slot, set()).add(label_key(value))
    return accepted


def value_spans(turns: list[Turn], features: list[TurnFeatures]) -> list[Spans]:
    """Where each turn has a value: one that the corpus marks or, if it marks none, any that an open slot ever holds."""
    ontology = features[0].featurizer.ontology
    if not features[0].featurizer.open_slots and not any(turn.unclear for turn in turns):
        return [set() for _ in turns]
    closed = {name for name, slot in ontology.slots.items() if not slot.open}
    goals = (goal for turn in turns if turn.spans is None for goal in (*single_goals(turn.state), *turn.also))
    held = _by_first_word({value for slot, value in goals if slot not in closed and value != DONTCARE})
    found: list[Spans] = []
    for turn, own in zip(turns, features, strict=True):
        found.append(set())
        for passage in (passage for passage in own.passages if passage.side != ACT):
            speaker = "user" if passage.side == USER else "system"
            marked = [s.text for s in turn.spans or () if s.speaker == speaker and s.slot not in closed]
            marked += (turn.unclear or {}).values() if passage.side == USER else ()
            names = (held if turn.spans is None else {}) | _by_first_word(marked)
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
    earlier_keys = [before.get(slot, _UNSET) for slot in featurizer.slots]
    candidates = [*situation.candidates.standing, *situation.memory.mentioned]

    ruled_out, stood = (_refusals(own, featurizer.slot_rows) for own in (turn, earlier))
    refused = [(UNKNOWN if c in stood else 1) if c in ruled_out else 0 for c in candidates]
    kept, taken = [], set()
    for row, (slot, own, old) in enumerate(zip(ontology.slots.values(), keys, earlier_keys, strict=True)):
        if slot.multiple:  # only clearing it, or `dontcare`, replaces what it holds
            by_refusals = all((row, key) in ruled_out for key in old)
            kept.append(own == old or not (DONTCARE in own or (own == _UNSET and not by_refusals)))
        else:
            kept.append(not own.isdisjoint(old))
        taken |= {(row, key) for key in (own - old if slot.multiple or not kept[-1] else ())}
    # A `multiple` slot that has lost its values one by one has not been cleared.
    idle = {(row, UNSET) for row, slot in enumerate(ontology.slots.values()) if slot.multiple and kept[row]}
    right = [candidate.key in keys[candidate.slot] and candidate not in idle for candidate in candidates]
    unclear = [featurizer.slot_rows[slot] for slot in turn.unclear or () if slot in featurizer.slot_rows]

    asked = zip(ontology.requestable, queries.request_rows, strict=True)
    task = NO_TASK if turn.task == "" and ontology.tasks else UNKNOWN
    if turn.task in ontology.tasks:
        task = queries.first_task + list(ontology.tasks).index(turn.task)
    if turn.spans is None:
        roles = _implied_roles(situation, turn, keys, taken, accepted_keys(last))
    else:
        roles = _marked_roles(situation, turn, earlier, taken | (ruled_out - stood))
    requests = [row for name, row in asked if name in turn.requests]
    new = [candidate in taken for candidate in candidates]
    return TurnTargets(right, new, kept, refused, unclear, turn.refused is not None, roles, requests, task)


def _refusals(turn: Turn | None, rows: dict[str, int]) -> Goals:
    return {(rows[slot], label_key(value)) for slot, value in single_goals(turn and turn.refused) if slot in rows}


def _implied_roles(situation: Situation, turn: Turn, keys: list[set[str]], taken: Goals, final: Accepted) -> list[int]:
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
            takers = [candidate in taken for candidate in mention.candidates]
        else:
            takers = [key in final.get(featurizer.slots[slot], ()) for slot, key in mention.candidates]
        takers = [takes and near for takes, near in zip(takers, at_hand, strict=True)]
        for (slot, key), takes, near in zip(mention.candidates, takers, at_hand, strict=True):
            if takes:
                roles.append(1 if sum(takers) == 1 and is_named else UNKNOWN)
            else:
                roles.append(0 if near and any(takers) and key not in keys[slot] else UNKNOWN)
    return roles


def _marked_roles(situation: Situation, turn: Turn, earlier: Turn | None, taken: Goals) -> list[int]:
    """Marked spans tell which slot a mention is about, among those of the task at hand."""
    featurizer = situation.turn.featurizer
    tasks = [slot.task for slot in featurizer.ontology.slots.values()]
    marked = {(s.speaker == "user", featurizer.slot_rows.get(s.slot), label_key(s.text)) for s in turn.spans or ()}
    roles = []
    for mention in situation.mentions:
        by_user = mention.passage.side == USER
        task = (turn if by_user else earlier or turn).task
        about = [
            (by_user, slot, key) in marked or (by_user and (slot, key) in taken and slot not in featurizer.open_slots)
            for slot, key in mention.candidates
        ]
        # One value may be given for two slots, and a mark does not say which of its mentions is for which.
        is_one = sum(about) == 1
        for (slot, _), is_about in zip(mention.candidates, about, strict=True):
            roles.append((1 if is_one else UNKNOWN) if is_about else 0 if tasks[slot] in (None, task) else UNKNOWN)
    return roles


def _by_first_word(values: Iterable[str]) -> dict[str, list[list[str]]]:
    names: dict[str, list[list[str]]] = {}
    for words in map(matching_words, values):
        if 0 < len(words) <= MAX_SPAN_WORDS:
            names.setdefault(words[0], []).append(words)
    return names
