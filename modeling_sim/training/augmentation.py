"""Variations of training dialogues. None of them knows anything about a corpus."""

import random
from typing import Any

from ..dialogue import Act, Hypothesis, Turn
from ..lexicon import WORD, Lexicon
from ..ontology import DONTCARE, Ontology
from .labels import changes

Goal = tuple[str, str]


def swap_values(turns: list[Turn], featurizer: Any, rng: random.Random) -> list[Turn]:
    """The same dialogue about other values, so that the model learns from context and not from which value it is."""
    named: dict[Goal, bool] = {}
    before: dict[str, str] = {}
    for turn in turns:
        if changed := changes(before, turn.state or {}):
            said = {goal for _, _, goal in featurizer.mentions(turn.hypotheses()[0][0])}
            named |= {goal: named.get(goal, True) and goal in said for goal in changed.items()}
        before = turn.state or {}
    swaps: dict[Goal, str] = {}
    for (slot, value), always_named in named.items():
        if always_named and value != DONTCARE:
            other = rng.choice(featurizer.ontology.informable[slot])
            # A shared value cannot be rewritten for one slot without changing what another's label stands on.
            shared = {value, other} & featurizer.ontology.ambiguous_values
            if not shared and (slot, other) not in named and other not in swaps.values():
                swaps[slot, value] = other

    def rewrite(text: str) -> str:
        words, done = WORD.findall(text), len(text)
        for start, end, goal in reversed(featurizer.mentions(text)):
            if goal in swaps and end <= done:
                words[start:end], done = [swaps[goal]], start
        return " ".join(words)

    return [
        turn._replace(
            user=turn.user and rewrite(turn.user),
            asr=tuple(Hypothesis(rewrite(text), score) for text, score in turn.asr),
            system=rewrite(turn.system),
            system_acts=tuple(
                a._replace(value=swaps.get((a.slot or "", a.value or ""), a.value)) for a in turn.system_acts
            ),
            state={slot: swaps.get((slot, value), value) for slot, value in (turn.state or {}).items()},
        )
        for turn in turns
    ]


def splice(turns: list[Turn], informing: list[Turn], rng: random.Random) -> list[Turn]:
    """A dialogue of turns drawn from all others, some run together, so that any goal can follow any state.

    Turns need their `informs`; `informing` are those that have any.
    """
    spliced, state = [], dict[str, str]()
    for _ in range(4):
        turn, other = rng.choice(informing if informing and rng.random() < 0.7 else turns), rng.choice(turns)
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
    if not turn.user:
        return turn
    mentions = featurizer.mentions(turn.user)
    scores = [rng.random() ** 3 for _ in range(rng.randint(2, 4))]
    true = rng.choices(range(len(scores)), scores)[0]
    hypotheses = []
    for number, score in enumerate(scores):
        words = WORD.findall(turn.user)
        if number != true and mentions and rng.random() < 0.6:
            start, end, (slot, _) = rng.choice(mentions)
            words[start:end] = [rng.choice(featurizer.ontology.informable[slot])] * (rng.random() < 0.7)
        elif number != true and words:
            del words[rng.randrange(len(words))]
        hypotheses.append(Hypothesis(" ".join(words), score / sum(scores)))
    return turn._replace(user=None, asr=tuple(hypotheses))


def add_stray_words(turn: Turn, words: list[str], rng: random.Random) -> Turn:
    """Real users say much that no template does; the model must learn to read past it."""

    def scatter(text: str) -> str:
        said = text.split()
        for _ in range(rng.choice([0, 0, 1, 1, 2, 3]) if len(said) > 2 else 0):
            said.insert(rng.randint(1, len(said)), rng.choice(words))
        return " ".join(said)

    return turn._replace(user=scatter(turn.user or ""), system=scatter(turn.system))


def common_words(lexicon: Lexicon) -> tuple[list[str], list[str]]:
    """The commonest words, which are mostly function words, and the ordinary words after them."""
    vocabulary = lexicon.pieces.get_vocab()
    words = (piece.removeprefix("▁") for piece in sorted(vocabulary, key=vocabulary.__getitem__))
    ranked = [word for word in words if word.isalpha() and len(word) > 3]
    return ranked[:50] or ["with"], ranked[100:8000] or ["thing"]


def invent_ontology(function_words: list[str], words: list[str], rng: random.Random) -> Ontology:
    """Random words as slots and values: only matching can track them, which is what a slot added later needs."""

    def name() -> str:
        return " ".join(rng.choices(words, k=rng.choice([1, 1, 1, 2])))

    informable = {name(): [name() for _ in range(rng.randint(2, 12))] for _ in range(rng.randint(2, 4))}
    for values in informable.values():
        values.append(f"{rng.choice(rng.choice(list(informable.values())))} {rng.choice(words)}")
        values += [f"{word} {rng.choice(words)}" for word in rng.choices(function_words, k=3)]
        values.append(f"{rng.choice(words)} {rng.choice(function_words[:15])} {rng.choice(words)}")
    if rng.random() < 0.3:
        informable |= {name(): [str(number) for number in range(1, 9)] for _ in range(rng.randint(1, 2))}
    if rng.random() < 0.2:
        informable[name()] = ["yes", "no"]
    requestable = [name(), name(), *list(informable)[:2]]
    aliases = {slot: [name()] for slot in requestable if rng.random() < 0.3}  # they match, but resemble nothing
    return Ontology({"informable": informable, "requestable": requestable, "slot_aliases": aliases})
