"""Labelled dialogues: checking them, fitting them to an ontology, and choosing what the tracker hears."""

import json
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache
from itertools import pairwise
from typing import Any

from ..dialogue import Dialogue, Turn, describe, read_label, read_list, read_now, read_turn, refuse_misspelt_keys
from ..ontology import Ontology
from ..text import join_values, split_values
from ..typed_values import find_values, is_relative

INPUTS = {"transcript": "transcripts", "top": "top ASR hypothesis", "nbest": "ASR N-best list"}


def read_labelled(records: Iterable[tuple[str, Any]]) -> list[Dialogue]:
    """Checks records, each given with its place. Every turn must have its `state`."""
    dialogues: list[Dialogue] = []
    read_ontology = cache(lambda text: Ontology(json.loads(text)))  # dialogues of one ontology share one object
    for start, record in records:
        place, turns = start, []
        try:
            if not isinstance(record, Mapping):
                raise ValueError(f"a dialogue must be an object, not {describe(record)}")
            refuse_misspelt_keys(record, ("turns", "ontology", "now"))
            now = read_now(record.get("now"))
            own = record.get("ontology")
            ontology = None if own is None else read_ontology(own if isinstance(own, str) else json.dumps(own))
            for number, entry in enumerate(read_list(record.get("turns"), "'turns'"), 1):
                place = f"{start}: turn {number}"
                if isinstance(entry, Mapping):
                    place = entry.get("@place", place)
                turns.append(read_turn(entry, labels=True, now=now)._replace(place=place))
                if turns[-1].state is None:
                    raise ValueError("no 'state': give the whole goal after the turn, or {} for none")
            if not turns:
                raise ValueError("a dialogue needs 'turns', a list of at least one turn")
            name = "" if record.get("id") is None else read_label(record["id"], "'id'")
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
        dialogues.append(Dialogue(name or str(len(dialogues)), turns, ontology))
    return dialogues


def as_record(dialogue: Dialogue) -> dict[str, Any]:
    """The JSON Lines shape, without empty optional fields."""
    turns, now = [], dialogue.turns[0].now
    for turn in dialogue.turns:
        fields = {
            "system": turn.system or None,
            "system_acts": [{k: v for k, v in act._asdict().items() if v} for act in turn.system_acts] or None,
            "user": turn.user,
            "asr": [hypothesis._asdict() for hypothesis in turn.asr] or None,
            "candidates": [proposal._asdict() for proposal in turn.proposals] or None,
            "now": turn.now.isoformat() if turn.now and turn.now != now else None,
            "state": _as_goal(turn.state),
            "informs": _as_goal(turn.informs),
            "refused": None if turn.refused is None else {s: split_values(v) for s, v in turn.refused.items()},
            "unclear": turn.unclear,
            "requests": list(turn.requests),
            "task": turn.task,
            "spans": None if turn.spans is None else [span._asdict() for span in turn.spans],
            "also": [{"slot": slot, "value": value} for slot, value in turn.also] or None,
            "scored_tasks": list(turn.scored_tasks) or None,
        }
        turns.append({name: value for name, value in fields.items() if value is not None})
    own = {"ontology": dialogue.ontology.to_dict()} if dialogue.ontology else {}
    return {"id": dialogue.id, **({"now": now.isoformat()} if now else {}), "turns": turns, **own}


def _as_goal(goal: dict[str, str] | None) -> dict[str, Any] | None:
    return goal and {slot: value if len(values := split_values(value)) < 2 else values for slot, value in goal.items()}


def single_goals(goal: Mapping[str, str] | None) -> list[tuple[str, str]]:
    """Slot and value, with a pair for each value of a slot that has several."""
    return [(slot, value) for slot, values in (goal or {}).items() for value in split_values(values)]


def map_turns(dialogues: list[Dialogue], change: Callable[[Turn], Turn]) -> list[Dialogue]:
    return [dialogue._replace(turns=list(map(change, dialogue.turns))) for dialogue in dialogues]


def all_turns(dialogues: list[Dialogue]) -> list[Turn]:
    return [turn for dialogue in dialogues for turn in dialogue.turns]


def conform(dialogues: list[Dialogue], default: Ontology, strict: bool) -> list[Dialogue]:
    """Respells labels as each dialogue's ontology does. One that it lacks is an error if `strict`, or else is kept."""

    @cache
    def spelt(ontology: Ontology, kind: str, *label: str) -> str:
        return getattr(ontology, kind)(*label) if strict else getattr(ontology, f"find_{kind}")(*label) or label[-1]

    def goals(labels: Iterable[tuple[str, str]], ontology: Ontology) -> Iterator[tuple[str, str]]:
        for name, value in labels:
            slot = spelt(ontology, "slot", name)
            yield slot, spelt(ontology, "value", slot, value)

    def refusals(refused: dict[str, str], ontology: Ontology) -> dict[str, str]:
        pairs = list(goals(single_goals(refused), ontology))
        return {slot: join_values(value for own, value in pairs if own == slot) for slot, _ in pairs}

    def respell(turn: Turn, ontology: Ontology) -> Turn:
        try:
            for proposal in turn.proposals:
                ontology.slot(proposal.slot)
            return turn._replace(
                state=None if turn.state is None else dict(goals(turn.state.items(), ontology)),
                informs=None if turn.informs is None else dict(goals(turn.informs.items(), ontology)),
                refused=None if turn.refused is None else refusals(turn.refused, ontology),
                unclear=turn.unclear and {spelt(ontology, "slot", name): text for name, text in turn.unclear.items()},
                also=tuple(goals(turn.also, ontology)),
                requests=tuple(dict.fromkeys(spelt(ontology, "request", name) for name in turn.requests)),
                task=spelt(ontology, "task", turn.task) if turn.task and ontology.tasks else None,
            )
        except ValueError as error:
            raise ValueError(f"{turn.place}: {error}") from None

    return [d._replace(turns=[respell(turn, d.ontology or default) for turn in d.turns]) for d in dialogues]


def require_now(dialogues: list[Dialogue], default: Ontology) -> None:
    """A label such as 2027-01-03 for "tomorrow" cannot be scored, or learned, against the clock."""
    for dialogue in dialogues:
        slots = (dialogue.ontology or default).slots
        for turn in (turn for turn in dialogue.turns if turn.now is None):
            types = {slots[slot].type or "" for slot in turn.state or () if slot in slots} & {"date", "time"}
            for text in (turn.hypotheses()[0][0], turn.system) if types else ():
                for parsed in find_values(text, types, datetime.now()):
                    if parsed.sure and is_relative(text, parsed):
                        raise ValueError(
                            f"{turn.place}: {text[parsed.start : parsed.end]!r} depends on when it was said; give the "
                            "dialogue a 'now', such as 2027-01-02T10:00"
                        )


def with_tasks(turns: list[Turn], ontology: Ontology) -> list[Turn]:
    """Where no turn names its task, it is that of the slots that a turn changes, and lasts until it must have ended."""
    if not ontology.tasks or any(turn.task for turn in turns):
        return turns
    states = [{}, *(turn.state or {} for turn in turns)]
    shown: list[str | None] = []
    for before, after in pairwise(states):
        tasks = {ontology.slots[slot].task for slot in changes(before, after) if slot in ontology.slots} - {None}
        shown.append(tasks.pop() if len(tasks) == 1 else None)
    labelled, current = [], None
    for number, turn in enumerate(turns):
        current = shown[number] or current
        coming = next(filter(None, shown[number:]), current)
        labelled.append(turn._replace(task=current if current == coming else None))
    return labelled


def changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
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
