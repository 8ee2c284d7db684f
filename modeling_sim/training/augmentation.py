"""Variations of labelled dialogues that keep their labels true."""

import random
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from ..dialogue import Act, Dialogue, Hypothesis, Turn
from ..lexicon import Lexicon
from ..mentions import NEAR, WHOLE
from ..ontology import Ontology
from ..text import DONTCARE, label_key
from .labels import changes, single_goals

Goal = tuple[str, str]
_COMMON_WORDS = {"I", "i", "you", "we", "it", "that", "with", "for", "is", "want", "like", "need", "have", "would"}
_COMMON_WORDS |= {"can", "please", "some", "what"}
Found = tuple[int, int, Goal]  # where a text names a goal


def find_goals(text: str, featurizer: Any, unlisted: Sequence[Goal] = ()) -> list[Found]:
    """The listed values that a text names in full, and those of `unlisted`, in order."""
    found: list[Any] = [
        (*mention.passage.characters(mention.start, mention.end), (slot, featurizer.ontology.listed(slot, key)))
        for mention in featurizer.read([Turn(text)])[0].mentions
        if mention.kind in (WHOLE, NEAR)
        for slot, key in ((featurizer.slots[row], key) for row, key in mention.candidates)
    ]
    for goal in unlisted:
        found += [(*match.span(), goal) for match in re.finditer(rf"(?<!\w){re.escape(goal[1])}(?!\w)", text, re.I)]
    return sorted(found)


def open_labels(dialogues: list[Dialogue], ontology: Ontology) -> dict[str, list[str]]:
    """The values that each open slot has in the data."""
    goals = {goal for d in dialogues if not d.ontology for turn in d.turns for goal in single_goals(turn.state)}
    slots = (name for name, slot in ontology.slots.items() if slot.open)
    return {name: sorted(value for slot, value in goals if slot == name and value != DONTCARE) for name in slots}


def swap_values(
    turns: list[Turn], featurizer: Any, rng: random.Random, labels: Mapping[str, list[str]], words: Sequence[str]
) -> list[Turn]:
    """The same dialogue about other values, so that the model learns from context and not from which value it is.

    An open slot takes one of its `labels`, or one of `words`.
    """
    if any(turn.spans or turn.also or turn.refused or turn.proposals for turn in turns):
        return turns
    ontology = featurizer.ontology
    goals = dict.fromkeys(goal for turn in turns for goal in (turn.state or {}).items())
    unlisted = [(s, v) for s, v in goals if s in labels and not ontology.listed(s, label_key(v))]
    named: dict[Goal, bool] = {}
    before: dict[str, str] = {}
    for turn in turns:
        if changed := changes(before, turn.state or {}):
            said = {goal for _, _, goal in find_goals(turn.hypotheses()[0][0], featurizer, unlisted)}
            named |= {goal: named.get(goal, True) and goal in said for goal in changed.items()}
        before = turn.state or {}
    held = [label_key(value) for _, value in goals]
    swaps: dict[Goal, str] = {}
    for (slot, value), always_named in named.items():
        if always_named and value != DONTCARE and not ontology.slots[slot].multiple:
            choices = ontology.informable[slot] or (labels[slot] if rng.random() < 0.7 else words)
            other = rng.choice(choices)
            # A shared value cannot be rewritten for one slot without changing what another's label stands on.
            shared = {value, other} & ontology.ambiguous_values or held.count(label_key(value)) > 1
            if not shared and label_key(other) not in held and other not in swaps.values():
                swaps[slot, value] = other
    if not swaps:
        return turns

    def rewrite(text: str) -> str:
        done = len(text)
        for start, end, goal in reversed(find_goals(text, featurizer, unlisted)):
            if goal in swaps and end <= done:
                text, done = text[:start] + swaps[goal] + text[end:], start
        return text

    return [
        turn._replace(
            user=turn.user and rewrite(turn.user),
            asr=tuple(Hypothesis(rewrite(text), score) for text, score in turn.asr),
            system=turn.system and rewrite(turn.system),
            system_acts=tuple(
                a._replace(value=swaps.get((a.slot or "", a.value or ""), a.value)) for a in turn.system_acts
            ),
            state={slot: swaps.get((slot, value), value) for slot, value in (turn.state or {}).items()},
        )
        for turn in turns
    ]


class Splicer:
    """Makes dialogues of turns drawn from all others, some run together, so that any goal can follow any state."""

    def __init__(self, dialogues: list[list[Turn]], featurizer: Any) -> None:
        self._turns: list[Turn] = []
        # A turn of one task among several, or one that edits a list, means little out of its place.
        slots = featurizer.ontology.slots.values()
        for turns in () if featurizer.ontology.tasks or any(slot.multiple for slot in slots) else dialogues:
            for (before, state), turn in zip(pairwise([{}, *(t.state or {} for t in turns)]), turns, strict=True):
                if turn.user and not turn.proposals:
                    unlisted = [goal for goal in state.items() if not featurizer.ontology.informable.get(goal[0])]
                    said = dict(
                        goal for *_, goal in find_goals(turn.user, featurizer, unlisted) if goal in state.items()
                    )
                    self._turns.append(
                        turn._replace(
                            informs=said | changes(before, state), spans=None, also=(), refused=None, unclear=None
                        )
                    )
        self._informing = [turn for turn in self._turns if turn.informs]

    def splice(self, rng: random.Random) -> list[Turn]:
        spliced, state = [], dict[str, str]()
        for _ in range(4 if self._informing else 0):
            turn, other = rng.choice(self._informing if rng.random() < 0.7 else self._turns), rng.choice(self._turns)
            informs, more = turn.informs or {}, other.informs or {}
            # What informs in answer to the system means nothing without its question.
            if rng.random() < 0.4 and not informs.keys() & more and not (more and (other.system or other.system_acts)):
                user = " ".join(rng.sample([turn.user or "", other.user or ""], 2))
                turn, informs = turn._replace(user=user, requests=(*turn.requests, *other.requests)), informs | more
            state = {slot: value for slot, value in (state | informs).items() if value}
            spliced.append(turn._replace(state=state))
        return spliced


def drop_context(turns: list[Turn], rng: random.Random) -> list[Turn]:
    """Applications pass acts, or text, or both."""
    if rng.random() < 0.7:
        return [turn._replace(system_acts=()) if turn.system else turn for turn in turns]
    return [turn._replace(system="") if turn.system_acts else turn for turn in turns]


def trim_farewells(turns: list[Turn]) -> list[Turn]:
    """Without the last turns in which nothing happens. They take as long as any, and a few teach all that they can."""

    def happens(number: int) -> bool:
        before, turn = turns[number - 1], turns[number]
        opens_task = all(turn.task != earlier.task for earlier in turns[:number])
        changes_goals = (turn.state, turn.refused) != (before.state, before.refused)
        return bool(opens_task or changes_goals or turn.requests or turn.unclear)

    return turns[: 1 + next(filter(happens, range(len(turns) - 1, 0, -1)), 0)]


def restate_goals(turns: list[Turn], words: list[str], rng: random.Random) -> list[Turn]:
    """Another dialogue manager may repeat what is known, under act names of its own, beside whatever else it says."""
    names, restated = ["inform", rng.choice(words), rng.choice(words)], turns[:1]
    for before, turn in zip(turns, turns[1:], strict=False):
        acts = [Act(rng.choice(names), *goal) for goal in (before.state or {}).items() if rng.random() < 0.7]
        acts += [Act(rng.choice(names), rng.choice(words))] * (rng.random() < 0.5)
        restated.append(turn._replace(system_acts=(*turn.system_acts, *acts)) if turn.system_acts else turn)
    return restated


def simulate_asr(turn: Turn, featurizer: Any, rng: random.Random) -> Turn:
    """An N-best list in which each hypothesis is the true one as often as its score says."""
    if not turn.user or turn.spans or turn.unclear or turn.proposals:
        return turn
    mentions = find_goals(turn.user, featurizer)
    scores = [rng.random() ** 3 for _ in range(rng.randint(2, 4))]
    true = rng.choices(range(len(scores)), scores)[0]
    hypotheses = []
    for number, score in enumerate(scores):
        words = turn.user.split()
        if number != true and mentions and rng.random() < 0.6:
            start, end, (slot, _) = rng.choice(mentions)
            misheard = rng.choice(featurizer.ontology.informable[slot] or [""]) if rng.random() < 0.7 else ""
            words = [turn.user[:start], misheard, turn.user[end:]]
        elif number != true and words:
            del words[rng.randrange(len(words))]
        hypotheses.append(Hypothesis(" ".join(words), score / sum(scores)))
    return turn._replace(user=None, asr=tuple(hypotheses))


def add_stray_words(turn: Turn, words: list[str], rng: random.Random) -> Turn:
    """Real users say much that no template does; the model must learn to read past it.

    A word goes in only beside a common one, so that it splits no name, date or number.
    """
    values = [*(span.text for span in turn.spans or ()), *(turn.unclear or {}).values()]
    values += [value for _, value in single_goals(turn.state)]

    def scatter(text: str) -> str:
        said = text.split()
        places = [at for at in range(1, len(said)) if _COMMON_WORDS.intersection(said[at - 1 : at + 1])]
        for at in sorted(rng.sample(places, min(len(places), rng.choice([0, 0, 0, 1, 1, 2]))), reverse=True):
            said.insert(at, rng.choice(words))
        scattered = " ".join(said)
        return scattered if all(value in scattered for value in values if value in text) else text

    return turn._replace(user=scatter(turn.user or ""), system=scatter(turn.system))


def common_words(lexicon: Lexicon) -> tuple[list[str], list[str]]:
    """The commonest words, which are mostly function words, and the ordinary words after them."""
    vocabulary = lexicon.pieces.get_vocab()
    words = (piece.removeprefix("▁") for piece in sorted(vocabulary, key=vocabulary.__getitem__))
    ranked = [word for word in words if word.isalpha() and len(word) > 3]
    return ranked[:50] or ["with"], ranked[100:8000] or ["thing"]
