"""Varies a dialogue's own ontology, so that a corpus of few kinds of slot prepares the model for unseen ones.

It needs marked spans. Every change keeps the labels true.
"""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from ..dialogue import Dialogue, Span, Turn
from ..ontology import Ontology
from ..text import DONTCARE, label_key, matching_form
from . import templates as say
from .labels import single_goals

# Slots that can only be asked for affect no goal and are quickly learned, so most lessons save their cost.
_GOALS_ONLY = 0.75
_TEXT_TO_LIST, _LIST_TO_TEXT = 0.1, 0.2  # for each slot
_NEW_BOOLEAN = 0.3  # for each dialogue
_SPELT = {matching_form(word): word for word in say.NUMBERS}


class SchemaVariation:
    def __init__(
        self, dialogues: list[Dialogue], rewordings: Sequence[Mapping[str, Any]], words: Sequence[str]
    ) -> None:
        """`words` are ordinary words, which name the invented slots."""
        self._rewordings, self._words = rewordings, words
        labels: dict[str, set[str]] = {}
        for dialogue in dialogues:
            for slot, value in single_goals(dialogue.turns[-1].state) if dialogue.ontology else ():
                labels.setdefault(slot, set()).add(value)
        self._labels = {slot: sorted(values - {DONTCARE}) for slot, values in labels.items()}

    def vary(
        self, turns: list[Turn], ontology: Ontology, rng: random.Random, share: float
    ) -> tuple[list[Turn], Ontology]:
        """`share` of the dialogues are reworded, where the corpus has other wordings."""
        content, spoken_names = ontology.to_dict(), {}
        if rng.random() < _GOALS_ONLY:
            content["requestable"] = [name for name in ontology.requestable if name in ontology.slots]
            content["slot_aliases"] = {s: names for s, names in ontology.slot_aliases.items() if s in ontology.slots}
        wordings = [w for w in self._rewordings if ontology.tasks and ontology.tasks.keys() <= w["tasks"].keys()]
        if wordings and rng.random() < share:
            wording = rng.choice(wordings)
            content["tasks"] = {task: wording["tasks"][task] for task in ontology.tasks}
            for name, definition in content["informable"].items():
                definition["description"] = wording["slots"][name][1]
            spoken_names = {name: wording["slots"][name][0] for name in (*ontology.slots, *ontology.requestable)}
        if all(turn.spans is not None for turn in turns):
            turns = self._retype(turns, ontology, content["informable"], rng)
            if ontology.tasks and rng.random() < _NEW_BOOLEAN:
                turns = self._add_boolean(turns, content["informable"], rng)
        varied = Ontology(content)
        varied.spoken_names = spoken_names
        return turns, varied

    def _retype(
        self, turns: list[Turn], ontology: Ontology, informable: dict[str, Any], rng: random.Random
    ) -> list[Turn]:
        """A text slot gets a list of its values, and a list becomes text."""
        for name, slot in ontology.slots.items():
            about = {"description": informable[name]["description"]} if slot.description else {}
            about |= {"multiple": True} if slot.multiple else {}
            about |= {"task": slot.task} if slot.task else {}
            if slot.type == "text" and self._labels.get(name) and rng.random() < _TEXT_TO_LIST:
                held = (
                    value
                    for turn in turns
                    for other, value in (*single_goals(turn.state), *single_goals(turn.refused), *turn.also)
                    if other == name
                )
                informable[name] = {"values": [*held, *rng.choices(self._labels[name], k=rng.randint(2, 5))], **about}
            elif slot.values and not slot.type and name not in ontology.aliases and rng.random() < _LIST_TO_TEXT:
                informable[name] = {"type": "text", **about}
                turns = [_also_spelt(turn, name) for turn in turns]
        return turns

    def _add_boolean(self, turns: list[Turn], informable: dict[str, Any], rng: random.Random) -> list[Turn]:
        """An invented feature, which the user asks for, or the system confirms along with the real goals."""
        task, feature = rng.choice(turns).task, " ".join(rng.sample(self._words, rng.choice([1, 1, 2])))
        name = rng.choice(say.FEATURE_NAMES).format(slot=feature)
        description = rng.choice(say.FEATURE_DESCRIPTIONS).format(slot=feature)
        informable[name] = {"type": "boolean", "description": description, "task": task}
        varied, value, before = [], "", dict[str, str]()

        def adding(text: str | None, templates: list[str]) -> str:
            spoken = rng.choice([feature, feature, feature.split()[-1]])
            return _with_clause(text or "", rng.choice(templates).format(slot=spoken), rng)

        for number, turn in enumerate(turns):
            wanted, state = (
                rng.choice([value] * 3 + ["true", "false"]) or rng.choice(["true", "false"]),
                turn.state or {},
            )
            clauses = say.FEATURE_ON if wanted == "true" else say.FEATURE_OFF
            spans = [span for span in turn.spans or () if span.slot in informable]
            said = [span for span in spans if span.speaker == "user"]
            proposed = [span for span in spans if span.speaker == "system"]
            restated = sum(span.slot in before for span in proposed)
            if number and turns[number - 1].task == task and restated >= 2 and rng.random() < 0.7:
                accepted = {(slot, label_key(text)) for slot, text in (*state.items(), *turn.also)}
                agrees = not said and all((span.slot, label_key(span.text)) in accepted for span in proposed)
                if agrees or said:
                    turn, value = turn._replace(system=adding(turn.system, clauses)), wanted if agrees else value
            elif turn.task == task and said and rng.random() < 0.2:
                turn, value = turn._replace(user=adding(turn.user, clauses)), wanted
            elif turn.task == task and turn.requests and rng.random() < 0.3:
                turn = turn._replace(user=f"{turn.user} {rng.choice(say.FEATURE_QUESTION).format(slot=feature)}")
            varied.append(turn._replace(state={**state, name: value} if value else state))
            before = state
        return varied


def _also_spelt(turn: Turn, slot: str) -> Turn:
    value = (turn.state or {}).get(slot, "")
    spans = [Span(s.speaker, slot, _SPELT[s.text]) for s in turn.spans or () if s.slot == slot and s.text in _SPELT]
    also = ((slot, _SPELT[value]),) if value in _SPELT else ()
    return turn._replace(also=turn.also + also, spans=(*(turn.spans or ()), *spans))


def _with_clause(text: str, clause: str, rng: random.Random) -> str:
    """At the end of one of the text's sentences."""
    ends = [at for at, mark in enumerate(text) if mark in ".?!" and text[at + 1 : at + 2] in ("", " ") and at > 20]
    at = rng.choice(ends or [len(text)])
    return f"{text[:at]}{'' if clause[0] in ',.' else ' '}{clause}{text[at:]}"
