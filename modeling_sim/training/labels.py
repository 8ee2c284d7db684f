"""Labelled dialogues: checking them, fitting them to an ontology, and choosing what the tracker hears."""

import random
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from ..dialogue import Dialogue, Turn, describe, read_label, read_list, read_turn, refuse_misspelt_keys
from ..ontology import Ontology, label_key

INPUTS = {"transcript": "transcripts", "top": "top ASR hypothesis", "nbest": "ASR N-best list"}


def read_labelled(records: Iterable[tuple[str, Any]]) -> list[Dialogue]:
    """Checks records, each given with its place. Every turn must have its `state`."""
    dialogues: list[Dialogue] = []
    for start, record in records:
        place, turns = start, []
        try:
            if not isinstance(record, Mapping):
                raise ValueError(f"a dialogue must be an object, not {describe(record)}")
            refuse_misspelt_keys(record, ("turns",))
            for number, entry in enumerate(read_list(record.get("turns"), "'turns'"), 1):
                place = f"{start}: turn {number}"
                if isinstance(entry, Mapping):
                    place = entry.get("@place", place)
                turns.append(read_turn(entry, labels=True)._replace(place=place))
                if turns[-1].state is None:
                    raise ValueError("no 'state': give the whole goal after the turn, or {} for none")
            if not turns:
                raise ValueError("a dialogue needs 'turns', a list of at least one turn")
            name = "" if record.get("id") is None else read_label(record["id"], "'id'")
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
        dialogues.append(Dialogue(name or str(len(dialogues)), turns))
    return dialogues


def as_record(dialogue: Dialogue) -> dict[str, Any]:
    """The JSON Lines shape, without empty optional fields."""
    turns = []
    for turn in dialogue.turns:
        fields = {
            "system": turn.system or None,
            "system_acts": [{k: v for k, v in act._asdict().items() if v} for act in turn.system_acts] or None,
            "user": turn.user,
            "asr": [hypothesis._asdict() for hypothesis in turn.asr] or None,
            "state": turn.state,
            "informs": turn.informs,
            "requests": list(turn.requests),
        }
        turns.append({name: value for name, value in fields.items() if value is not None})
    return {"id": dialogue.id, "turns": turns}


def map_turns(dialogues: list[Dialogue], change: Callable[[Turn], Turn]) -> list[Dialogue]:
    return [Dialogue(dialogue.id, list(map(change, dialogue.turns))) for dialogue in dialogues]


def all_turns(dialogues: list[Dialogue]) -> list[Turn]:
    return [turn for dialogue in dialogues for turn in dialogue.turns]


def derive_ontology(dialogues: list[Dialogue], base: Ontology | None = None) -> Ontology:
    """The labels of the dialogues. If `base` has all their slots, it is extended instead."""
    turns = all_turns(dialogues)
    goals = dict.fromkeys(goal for turn in turns for goal in (turn.state or {}).items())
    if not goals:
        raise ValueError(f"{turns[0].place}: no turn here or below has a goal in its 'state'")
    content: dict[str, Any] = {"informable": {}, "requestable": []}
    if base and {label_key(slot) for slot, _ in goals} <= set(map(label_key, base.informable)):
        content = base.to_dict()
    spellings = {label_key(slot): slot for slot in content["informable"]}
    for slot, value in goals:
        content["informable"].setdefault(spellings.setdefault(label_key(slot), slot), []).append(value)
    content["requestable"] = [*content["requestable"], *dict.fromkeys(r for turn in turns for r in turn.requests)]
    return Ontology(content)


def conform(dialogues: list[Dialogue], ontology: Ontology, strict: bool) -> list[Dialogue]:
    """Respells labels as the ontology does. One that it lacks is an error if `strict`, and is otherwise kept."""

    @cache
    def spelt(find: Callable[..., str | None], insist: Callable[..., str], *label: str) -> str:
        return insist(*label) if strict else find(*label) or label[-1]

    def goal(labels: dict[str, str] | None) -> dict[str, str] | None:
        if labels is None:
            return None
        slots = [spelt(ontology.find_slot, ontology.slot, slot) for slot in labels]
        return {
            slot: spelt(ontology.find_value, ontology.value, slot, value)
            for slot, value in zip(slots, labels.values(), strict=True)
        }

    def respell(turn: Turn) -> Turn:
        try:
            requests = tuple(
                dict.fromkeys(spelt(ontology.find_request, ontology.request, name) for name in turn.requests)
            )
            return turn._replace(state=goal(turn.state), informs=goal(turn.informs), requests=requests)
        except ValueError as error:
            raise ValueError(f"{turn.place}: {error}") from None

    return map_turns(dialogues, respell)


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """The slots whose value differs, with "" for one that was cleared."""
    return {slot: after.get(slot, "") for slot in {**before, **after} if before.get(slot) != after.get(slot)}


def hold_out(dialogues: list[Dialogue], seed: int) -> tuple[list[Dialogue], list[Dialogue]]:
    """Training and validation dialogues."""
    held = set(random.Random(seed).sample(range(len(dialogues)), min(round(len(dialogues) * 0.15), 500)))
    return [d for n, d in enumerate(dialogues) if n not in held], [dialogues[n] for n in sorted(held)]


def has_asr(dialogues: list[Dialogue]) -> bool:
    return any(turn.asr for dialogue in dialogues for turn in dialogue.turns)


def hear(turn: Turn, kind: str) -> Turn:
    """The turn with only the chosen input. In a corpus of both, a typed turn stays typed, a spoken one spoken."""
    if not turn.asr or (kind == "transcript" and turn.user is not None):
        return turn._replace(asr=())
    best = max(turn.asr, key=lambda hypothesis: hypothesis.score)
    return turn._replace(user=None, asr=turn.asr if kind == "nbest" else (best,))
