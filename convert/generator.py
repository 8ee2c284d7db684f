"""Writes labelled dialogues for any ontology."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from . import templates as say

Record = dict[str, Any]
Goal = dict[str, str]

ID_PREFIX = "generated-"
_YES, _NO = ("yes", "true"), ("no", "false")
_ENDINGS = ("s", "ly", "er", "ed", "ish", "ern")


def generate(ontology: Record, dialogues: int, seed: int | str = 0, stray_words: Sequence[str] = ()) -> list[Record]:
    """`stray_words` stand for all that the templates and the ontology lack."""
    writer = _Writer(ontology, random.Random(seed), stray_words)
    return [{"id": f"{ID_PREFIX}{number}", "turns": writer.dialogue()} for number in range(dialogues)]


class _Writer:
    """Each exchange method returns a turn's `system`, `system_acts`, `user`, `informs` and `requests`."""

    def __init__(self, ontology: Record, rng: random.Random, stray_words: Sequence[str]) -> None:
        self.rng, self.stray_words = rng, stray_words
        self.values: dict[str, list[str]] = {slot: v for slot, v in ontology["informable"].items() if v}
        if not self.values:
            raise ValueError("dialogues cannot be generated for an ontology with no values")
        self.requestable: list[str] = ontology.get("requestable", [])
        self.aliases = ontology.get("aliases", {})
        self.slot_aliases = ontology.get("slot_aliases", {})
        self.owners = Counter(value.lower() for values in self.values.values() for value in values)
        self.state: Goal = {}
        self.dropped: Goal = {}  # the values that the user has since replaced

    def dialogue(self) -> list[Record]:
        self.state, self.dropped = {}, {}
        exchanges = {self.ask: 28, self.ask_two: 6, self.confirm: 24, self.fail: 12, self.correct: 10}
        exchanges |= {self.offer: 26, self.chat: 10}
        plan = [self.opening, *self.rng.choices(list(exchanges), list(exchanges.values()), k=self.rng.randint(2, 4))]
        if self.chance(0.1):  # a correction must outlast a system that goes on as before
            plan = [self.opening, self.correct, *[self.offer] * 3]
        turns = []
        for exchange in plan + [self.closing] * self.chance(0.4):
            turn = {"system": "", "system_acts": [], "informs": {}, "requests": [], **exchange()}
            informs = turn.pop("informs")
            self.dropped |= {s: v for s, v in self.state.items() if v not in (informs.get(s, v), "dontcare")}
            self.state = {slot: value for slot, value in {**self.state, **informs}.items() if value}
            turns.append({**turn, "user": self.polish(turn["user"]), "state": self.state})
        return turns

    def opening(self) -> Record:
        system = self.fill(say.SYSTEM_WELCOME) if self.chance(0.3) else ""
        if self.chance(0.1):
            return {"system": system, "user": self.fill(say.INFORM, wish=f"a {self.pick(say.THINGS)}")}
        if self.chance(0.1):
            return {"system": system, **self.pick([self.small_talk, self.request, self.question, self.indifference])()}
        return {"system": system, **self.inform(self.some_slots(self.pick([1, 1, 2, 2, 3])), say.INFORM)}

    def ask(self) -> Record:
        slot = self.pick([slot for slot in self.values if slot not in self.state] or list(self.values))
        value, acts = self.new_value(slot), [{"act": "request", "slot": slot, "value": None}]
        asking = self.pick([say.SYSTEM_ASK] * 4 + [say.SYSTEM_ASK_WHETHER, say.SYSTEM_SELECT])
        question = self.prefaced(self.fill(asking, slot, value, old=self.new_value(slot, value)))
        if self.stray_words and self.chance(0.13) and (stray := self.pick(self.stray_words)) not in self.owners:
            return {"system": question, "system_acts": acts, "user": self.fill(say.ANSWER, slot, stray)}
        roll = self.rng.random()
        if roll < 0.45:
            reply: Record = {"user": self.fill(say.ANSWER, slot, value), "informs": {slot: value}}
        elif roll < 0.75:
            answers = [say.ANY, say.ANY, say.ANY_NAMED, *[say.NO_PREFERENCE] * 2 * (asking is say.SYSTEM_ASK_WHETHER)]
            reply = {"user": self.fill(self.pick(answers), slot), "informs": {slot: "dontcare"}}
        elif roll < 0.87:
            reply = self.inform([slot] if self.chance(0.6) else self.some_slots(2), say.INFORM)
        else:
            reply = self.pick([self.small_talk, self.indifference, self.refusal, self.request])()
        return {"system": question, "system_acts": acts, **(self.extend(reply) if roll < 0.75 else reply)}

    def ask_two(self) -> Record:
        """Users often answer for only one of the two."""
        slots = self.some_slots(2)
        if len(slots) < 2:
            return self.ask()
        question = self.prefaced(self.fill(say.SYSTEM_ASK_TWO, slots[0], other=self.slot_name(slots[1])))
        slot = self.pick(slots)
        replies = [self.inform([slot], say.INFORM), self.inform(slots, say.INFORM), *[self.indifference(slot)] * 2]
        if not self.state.keys() & slots:
            replies.append({"user": self.fill(say.ANY), "informs": dict.fromkeys(slots, "dontcare")})
        acts = [{"act": "request", "slot": asked, "value": None} for asked in slots]
        return {"system": question, "system_acts": acts, **self.pick(replies)}

    def prefaced(self, question: str) -> str:
        if self.state and self.chance(0.6):
            return f"{self.fill(say.SYSTEM_FOUND, wish=self.summary(self.state))} {question}"
        return question

    def confirm(self) -> Record:
        slot = self.pick(list(self.values))
        value = self.new_value(slot)
        other = self.new_value(slot, value)
        reply = self.pick(
            [
                self.extend({"user": self.fill(say.YES), "informs": {slot: value}}),
                {"user": self.fill(say.YES), "informs": {slot: value}},
                {"user": self.fill(say.NO)},
                {"user": self.fill(say.NO)},  # twice, since real corpora hold almost none
                {"user": f"{self.fill(say.NO)}, {self.fill(say.ANSWER, slot, other)}", "informs": {slot: other}},
            ]
        )
        acts = [{"act": "confirm", "slot": slot, "value": value}]
        return {"system": self.fill(say.SYSTEM_CONFIRM, slot, value), "system_acts": acts, **reply}

    def fail(self) -> Record:
        slot = self.pick(list(self.state or self.values))
        reply = self.inform([slot], say.CHANGE) if self.chance(0.85) else self.indifference()
        return {"system": self.fill(say.SYSTEM_FAIL, slot, wish=self.summary(self.state)), **reply}

    def correct(self) -> Record:
        slot = self.pick(list(self.state if self.state and self.chance(0.8) else self.values))
        old = self.state[slot] if self.state.get(slot, "dontcare") != "dontcare" else self.new_value(slot)
        value = self.new_value(slot, old)
        if slot in self.state and self.chance(0.1):
            reply = {"user": self.fill(say.CLEAR, slot), "informs": {slot: ""}}
        elif value.lower() in _YES + _NO or (slot not in self.state and self.owners[value.lower()] > 1):
            reply = self.inform([slot], say.CHANGE)
        else:
            user = self.fill(say.CORRECTION, slot, value, old=old)
            user += f" for the {self.slot_name(slot)}" * (self.owners[value.lower()] > 1)
            reply = {"user": user, "informs": {slot: value}}
        return {**(self.offered(self.state) if self.chance(0.5) else {}), **reply}

    def offer(self) -> Record:
        # What is on offer has values for slots that the user left open; they do not become goals.
        features = {slot: self.new_value(slot) for slot in self.some_slots(self.pick([0, 1, 2]))}
        features |= {slot: value for slot, value in self.state.items() if value != "dontcare"}
        if self.state and self.chance(0.25):  # a system that misheard does not change what the user wants
            slot = self.pick(list(self.state))
            features[slot] = self.new_value(slot)
        if self.chance(0.75):  # nor does one that lags behind
            features |= self.dropped
        replies = [self.request] * 5 + [self.question, self.question, self.small_talk, self.small_talk, self.addition]
        return {**self.offered(features), **self.pick(replies)()}

    def chat(self) -> Record:
        return self.pick([self.small_talk, self.question, self.request, self.addition, self.refusal])()

    def closing(self) -> Record:
        system = self.fill(say.SYSTEM_TELL, self.pick(self.requestable or list(self.values)))
        return {"system": system, "user": self.fill(say.GOODBYE)}

    def offered(self, features: Goal) -> Record:
        acts = [{"act": "inform", "slot": s, "value": v} for s, v in features.items()] if self.chance(0.3) else []
        return {"system": self.fill(say.SYSTEM_OFFER, wish=self.summary(features)), "system_acts": acts}

    def small_talk(self) -> Record:
        if self.stray_words and self.chance(0.3):
            return {"user": f"{self.fill(say.SMALL_TALK)} {self.babble(1, 4)}"}
        return {"user": self.fill(say.SMALL_TALK)}

    def addition(self) -> Record:
        return self.inform(self.some_slots(1), self.pick([say.INFORM, say.CHANGE]))

    def indifference(self, slot: str = "") -> Record:
        slot = slot or self.pick(list(self.values))
        return self.extend({"user": self.fill(say.ANY_NAMED, slot), "informs": {slot: "dontcare"}})

    def refusal(self) -> Record:
        slot = self.pick(list(self.values))
        return {"user": self.fill(say.REFUSAL, old=self.new_value(slot))}

    def question(self) -> Record:
        slot = self.pick(list(self.values))
        return {
            "user": self.fill(say.QUESTION, slot, self.new_value(slot)),
            "requests": [slot] * (slot in self.requestable),
        }

    def request(self) -> Record:
        if not self.requestable:
            return self.small_talk()
        slots = self.rng.sample(self.requestable, min(len(self.requestable), self.pick([1, 1, 2, 2, 3])))
        names = [self.slot_name(slot) for slot in slots]
        listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        return {"user": self.pick(say.REQUEST).format(slot=listed, thing=self.pick(say.THINGS)), "requests": slots}

    def inform(self, slots: list[str], frames: list[str]) -> Record:
        goal = {slot: self.new_value(slot) for slot in slots}
        plain = [slot for slot, value in goal.items() if not self.needs_name(value)]
        first = slots[:1]
        if len(plain) > 1 and self.chance(0.4):
            first = plain[:2]
            wish = self.fill(say.STACKED_GOALS, wish=" ".join(self.value_name(slot, goal[slot]) for slot in first))
        elif goal[slots[0]].lower() in _YES + _NO:
            first, wish = [], f"a {self.pick(say.THINGS)}"
        else:
            wish = self.fill(say.GOAL if slots[0] in plain else say.NAMED_GOAL, slots[0], goal[slots[0]])
        wish = " ".join([wish, *(self.further_goal(slot, goal[slot]) for slot in slots if slot not in first)])
        user = self.fill(frames, wish=wish)
        if self.stray_words and self.chance(0.2):  # a value in unfamiliar surroundings is most likely wanted
            wish = self.value_name(slots[0], goal[slots[0]]) if plain == slots[:1] == slots else wish
            user = f"{self.pick(say.SUBJECTS)} {self.babble(1, 3)} {wish} {self.babble(0, 2)}".strip()
        if plain and self.chance(0.08):
            fallback = self.fill(say.SECOND_CHOICE, plain[0], old=self.new_value(plain[0], goal[plain[0]]))
            user = f"{user.rstrip('?')} {fallback}"
        return self.extend({"user": user, "informs": goal})

    def babble(self, fewest: int, most: int) -> str:
        words = self.rng.choices(self.stray_words, k=self.rng.randint(fewest, most))
        return " ".join(word for word in words if word not in self.owners)

    def extend(self, reply: Record) -> Record:
        """Sometimes the user goes on to another slot, or to a request."""
        user, informs, requests = reply["user"], dict(reply["informs"]), []
        slot = self.pick(list(self.values))
        if slot not in informs and self.chance(0.3):
            if self.chance(0.5):
                informs[slot] = self.new_value(slot)
                user = f"{user.rstrip('?.')} {self.further_goal(slot, informs[slot])}"
            else:
                informs[slot], aside = "dontcare", self.fill(say.ANY_NAMED, slot)
                user = self.pick(
                    [f"{user.rstrip('?.')} {self.fill(say.MORE_ANY, slot)}", f"{user}, {aside}", f"{aside}. {user}"]
                )
        if self.requestable and self.chance(0.16) and (wanted := self.pick(self.requestable)) not in informs:
            user, requests = f"{user.rstrip('?.')} {self.fill(say.MORE_REQUEST, wanted)}", [wanted]
        return {"user": user, "informs": informs, "requests": requests}

    def further_goal(self, slot: str, value: str) -> str:
        if value.lower() in _YES + _NO:
            return self.fill(say.WITH_FEATURE if value.lower() in _YES else say.WITHOUT_FEATURE, slot)
        return self.fill(say.MORE_NAMED_GOAL if self.needs_name(value) else say.MORE_GOAL, slot, value)

    def needs_name(self, value: str) -> bool:
        """Whether the value alone would not say which slot is meant."""
        return self.owners[value.lower()] > 1 or value.lower() in _YES + _NO

    def summary(self, goal: Goal) -> str:
        """Naming a slot here is no question about it."""
        parts = [f"{v} {self.slot_name(s)}" if self.chance(0.4) else v for s, v in goal.items() if v != "dontcare"]
        return self.pick([" ", ", ", " and "]).join(parts) or "suitable"

    def fill(self, templates: list[str], slot: str = "", value: str = "", **others: str) -> str:
        template = self.pick(templates)
        return template.format(
            slot=self.slot_name(slot) if "{slot}" in template else "",
            value=self.value_name(slot, value) if value else "",
            thing=self.pick(say.THINGS),
            **others,
        )

    def slot_name(self, slot: str) -> str:
        if self.slot_aliases.get(slot) and self.chance(0.5):
            return self.pick(self.slot_aliases[slot])
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_./]", " ", slot).lower().split() or [slot]
        if len(words) > 1 and self.chance(0.3):
            word = self.pick(words)
            if len(word) > 3 and sum(word in other.lower() for other in {*self.values, *self.requestable}) == 1:
                words = [word]
        return self.vary(" ".join(words))

    def value_name(self, slot: str, value: str) -> str:
        return self.vary(self.pick([value, *self.aliases.get(slot, {}).get(value, [])]).replace("_", " "))

    def vary(self, name: str) -> str:
        """People inflect words and mistype them."""
        if len(name) < 4 or not name[-4:].isalpha() or self.chance(0.88):
            return name
        at = self.rng.randrange(len(name) - 3, len(name))
        typos = [name[:at] + name[at + 1 :], name[: at - 1] + name[at] + name[at - 1] + name[at + 1 :]]
        varied = name + self.pick(_ENDINGS) if self.chance(0.6) else self.pick(typos)
        return name if varied.lower() in self.owners else varied

    def polish(self, text: str) -> str:
        if self.chance(0.12):
            text = f"{self.pick(say.GREETINGS)} {text}"
        if self.chance(0.15) and len(text) > 20 and text[-1].isalnum():
            text = f"{text} {self.pick(say.COURTESIES)}"
        if self.chance(0.3):
            text = text.rstrip("?.") if text[-1] in "?." else f"{text}."
        return re.sub(r" (?=[,.] )", "", text)

    def new_value(self, slot: str, unlike: str = "") -> str:
        for value in self.rng.sample(self.values[slot], min(3, len(self.values[slot]))):
            if value != (unlike or self.state.get(slot)):
                break
        return value

    def some_slots(self, count: int) -> list[str]:
        return self.rng.sample(list(self.values), min(count, len(self.values)))

    def pick(self, choices: Any) -> Any:
        return self.rng.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability
