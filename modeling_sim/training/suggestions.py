"""Turns missed values and requests into aliases and phrases that would teach the tracker the users' wording."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, groupby
from typing import NamedTuple

from ..dialogue import Turn
from ..ontology import Ontology
from ..text import DONTCARE, WORD, label_key, matching_form, matching_words, name_as_words
from .labels import all_turns, single_goals
from .metrics import Outcomes
from .mistakes import Mistake
from .phrase_bank import everyday_words

_TELLING_SHARE = 0.8  # of the turns that have a word must have the label too, if the word is to stand for it
_ALIAS_WORDS = 3  # more are a phrase
_PHRASE_WORDS = 12  # a longer clause is about other things too
_CLAUSE_END = re.compile(r"(?<=[.,;!?])\s+")

Label = tuple[str | None, str]  # a slot and its value, or None and a request


class Suggestion(NamedTuple):
    file: str  # "ontology" or "phrases"
    keys: tuple[str, ...]  # the way to a list in that file
    text: str


def suggest(outcomes: Outcomes, mistakes: list[Mistake]) -> Counter[Suggestion]:
    """Each with the number of mistakes that suggest it."""
    wording = _Wording(all_turns(outcomes.dialogues))
    suggestions: Counter[Suggestion] = Counter()
    for mistake in mistakes:
        ontology = mistake.dialogue.ontology or outcomes.ontology
        for label in _missed(mistake, ontology):
            suggestion = _suggestion(label, mistake.turn, ontology, wording)
            if suggestion and not _names_more(suggestion.text, label, mistake.turn, ontology):
                suggestions[suggestion] += 1
    return suggestions


class _Wording:
    """Which words go with which labels, over all the turns."""

    def __init__(self, turns: list[Turn]) -> None:
        self._with_word: dict[str, set[int]] = defaultdict(set)
        self._with_label: dict[Label, set[int]] = defaultdict(set)
        for index, turn in enumerate(turns):
            for word in matching_words(turn.hypotheses()[0][0]):
                self._with_word[word].add(index)
            for label in (*single_goals(turn.state), *((None, name) for name in turn.requests)):
                self._with_label[label].add(index)

    def telling_words(self, text: str, label: Label, taken: set[str]) -> str:
        """The run of words that best tells the label: they are not `taken`, and are seldom said without the label."""

        def support(word: re.Match[str]) -> int:
            form = matching_form(word[0])
            said, labelled = self._with_word[form], len(self._with_word[form] & self._with_label[label])
            return labelled if form[0].isalnum() and form not in taken and labelled >= _TELLING_SHARE * len(said) else 0

        runs = [list(run) for tells, run in groupby(WORD.finditer(text), lambda word: support(word) > 0) if tells]
        best = max(runs, key=lambda run: (max(map(support, run)), run[-1].end() - run[0].start()), default=None)
        return text[best[0].start() : best[-1].end()] if best else ""


def _missed(mistake: Mistake, ontology: Ontology) -> Iterator[Label]:
    """The labels that are new in the turn, that the tracker did not find, and that the ontology allows."""
    kind, slot, gold, predicted = mistake.confusion
    if kind == "request" and gold and ontology.find_request(gold):
        yield None, gold
    if kind == "state" and gold and ontology.find_value(slot, gold):
        before = mistake.dialogue.turns[mistake.number - 2].state if mistake.number > 1 else {}
        known = {*single_goals(before), *single_goals({slot: predicted or ""}), (slot, DONTCARE)}
        yield from (goal for goal in single_goals({slot: gold}) if goal not in known)


def _suggestion(label: Label, turn: Turn, ontology: Ontology, wording: _Wording) -> Suggestion | None:
    (slot, value), text = label, turn.hypotheses()[0][0]
    if slot is None:
        words = wording.telling_words(text, label, set()) or value
        return _phrase(("requests", value), text, _whole_words(words))
    definition, name = ontology.slots[slot], _whole_words(*ontology.spellings(slot, value))
    if definition.type == "boolean":
        words = wording.telling_words(text, label, {"yes", "no"}) or name_as_words(slot)
        return _phrase(("slots", slot, "yes" if value == "true" else "no"), text, _whole_words(words))
    if name.search(text):
        return _phrase(("slots", slot, "say"), text, name, placeholder="{v}")
    if value not in definition.values or name.search(turn.system):  # accepting an offer is no wording of the value
        return None
    # A part of its name tells more than whatever else was said, as in "too flashy. Plain black".
    shared = matching_words(" ".join([slot, *(other for other in definition.values if other != value)]))
    idle = everyday_words().union(shared)
    parts = [word for word in value.split() if word.isalnum() and matching_form(word) not in idle]
    if parts and (named := _whole_words(*parts)).search(text):
        return _phrase(("slots", slot, "values", value), text, named)
    others = [part for goal in single_goals(turn.state) if goal != label for part in goal]
    words = wording.telling_words(text, label, set(matching_words(" ".join([slot, *others]))))
    if not words or len(words.split()) > _PHRASE_WORDS:
        return None
    # A few turns cannot show that a word such as "someone" is also said when the value is not meant.
    if everyday_words().issuperset(matching_words(words)):
        return _phrase(("slots", slot, "values", value), text, _whole_words(words))
    if len(words.split()) <= _ALIAS_WORDS:
        return Suggestion("ontology", ("aliases", slot, value), words.lower())
    return Suggestion("phrases", ("slots", slot, "values", value), words.lower())


def _names_more(text: str, label: Label, turn: Turn, ontology: Ontology) -> bool:
    """A phrase is labelled with one thing, so one that names another value or request would teach a wrong label."""
    others = [*single_goals(turn.state), *((None, name) for name in turn.requests)]
    if any(_whole_words(other[1]).search(text) for other in others if other != label):
        return True
    words = WORD.findall(text)
    runs = {label_key(" ".join(words[start:end])) for start, end in combinations(range(len(words) + 1), 2)}
    return any(ontology.listed(slot, run) for slot in ontology.slots for run in runs)


def _phrase(keys: tuple[str, ...], text: str, words: re.Pattern[str], placeholder: str = "") -> Suggestion | None:
    """The clause that has the words, if it is short and says more than a value."""
    clause = next(filter(words.search, _CLAUSE_END.split(text)), "").strip(" .,;!").lower()
    if not clause or len(clause.split()) > _PHRASE_WORDS or re.search("[{}]", clause):
        return None
    phrase = words.sub(placeholder, clause, count=1) if placeholder else clause
    return None if phrase == placeholder else Suggestion("phrases", keys, phrase)


def _whole_words(*spellings: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, spellings))})(?!\w)", re.IGNORECASE)
