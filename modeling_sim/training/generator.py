"""Writes labelled dialogues for any ontology."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from ..dialogue import Dialogue
from ..ontology import Ontology
from ..text import name_as_words
from . import templates as say
from .labels import conform, read_labelled
from .phrasing import NO, YES, Goal, Phrasing

Record = dict[str, Any]

ID_PREFIX = "generated-"


def generate(
    ontology: Any,
    dialogues: int,
    seed: int | str = 0,
    stray_words: Sequence[str] = (),
    labels: Mapping[str, Sequence[str]] | None = None,
) -> list[Record]:
    """`stray_words` stand for all that the templates and the ontology lack; `labels` are values of open slots."""
    writer = _Writer(Ontology.load(ontology), random.Random(seed), stray_words, labels or {})
    return [{"id": f"{ID_PREFIX}{number}", "turns": writer.dialogue()} for number in range(dialogues)]


def generate_dialogues(ontology: Ontology, *arguments: Any) -> list[Dialogue]:
    """What `generate` gives, checked."""
    return conform(read_labelled(("generated", record) for record in generate(ontology, *arguments)), ontology, True)


class _Writer(Phrasing):
    """Each exchange method returns a turn's `system`, `system_acts`, `user`, `informs` and `requests`."""

    def dialogue(self) -> list[Record]:
        self.goals = {}
        tasks = [task for task in self.ontology.tasks if self.slots_of(task)]
        chosen: list[Any] = self.rng.sample(tasks, min(len(tasks), self.pick([1, 2]))) or [None]
        return [turn for task in chosen for turn in self.episode(task, last=task == chosen[-1])]

    def slots_of(self, task: str | None) -> list[str]:
        return [slot for slot in self.all_values if self.ontology.slots[slot].task in (task, None)]

    def episode(self, task: str | None, last: bool) -> list[Record]:
        self.task, self.dropped = task, {}
        self.values = {slot: self.all_values[slot] for slot in self.slots_of(task)}
        exchanges = {self.ask: 28, self.ask_two: 6, self.confirm: 24, self.fail: 12, self.correct: 10}
        exchanges |= {self.offer: 26, self.chat: 10}
        if self.booleans():  # only the words around its name tell true from false, which takes many examples
            exchanges[self.feature] = 50
        plan = [self.opening, *self.rng.choices(list(exchanges), list(exchanges.values()), k=self.rng.randint(2, 4))]
        if self.chance(0.1):  # a correction must outlast a system that goes on as before
            plan = [self.opening, self.correct, *[self.offer] * 3]
        if task:
            plan[0] = self.task_opening
        if last and self.chance(0.4):
            plan.append(self.closing)
        turns = []
        for exchange in plan:
            turn = {"system": "", "system_acts": [], "informs": {}, "requests": [], **exchange()}
            informs = turn.pop("informs")
            self.dropped |= {s: v for s, v in self.state.items() if v not in (informs.get(s, v), "dontcare")}
            self.goals = {slot: value for slot, value in {**self.goals, **informs}.items() if value}
            turns.append(
                {**turn, "user": self.polish(turn["user"]), "state": self.goals, **({"task": task} if task else {})}
            )
        return turns

    def task_opening(self) -> Record:
        """The user names the task, and may give a goal, or ask for one that an earlier task has."""
        name, description = name_as_words(self.task or ""), self.ontology.tasks[self.task or ""].lower()
        opener = (
            self.fill(say.TASK, wish=description)
            if description and self.chance(0.4)
            else self.fill(say.INFORM, wish=f"a {name}")
        )
        system = self.fill(say.SYSTEM_ANYTHING_ELSE) if self.goals else ""
        shared = [
            (slot, value)
            for other, value in self.goals.items()
            for slot in self.values
            if other not in self.values
            and self.spoken(slot) == self.spoken(other)
            and self.ontology.find_value(slot, value)
        ]
        if shared and self.chance(0.4):
            slot, value = self.pick(shared)
            return {
                "system": system,
                "user": f"{opener.rstrip('?')} {self.fill(say.SAME, slot)}",
                "informs": {slot: value},
            }
        goal = {slot: self.new_value(slot) for slot in self.some_slots(self.pick([0, 1, 1, 2]))}
        user = " ".join([opener.rstrip("?"), *(self.further_goal(slot, value) for slot, value in goal.items())])
        return {"system": system, "user": user, "informs": goal}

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
        is_closed = not self.ontology.slots[slot].open
        if (
            is_closed
            and self.stray_words
            and self.chance(0.13)
            and (stray := self.pick(self.stray_words)) not in self.listed
        ):
            return {"system": question, "system_acts": acts, "user": self.fill(say.ANSWER, slot, stray)}
        if value.lower() in YES + NO and self.chance(0.6):
            question, answer = (
                self.fill(say.SYSTEM_ASK_FEATURE, slot),
                say.YES if value.lower() in YES else say.NO_THANKS,
            )
            return {"system": question, "system_acts": acts, "user": self.fill(answer), "informs": {slot: value}}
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

    def booleans(self) -> list[str]:
        return [slot for slot in self.values if self.ontology.slots[slot].type == "boolean"]

    def feature(self) -> Record:
        slot, value = self.pick(self.booleans()), self.pick(["true", "false"])
        if self.chance(0.35):
            answer = self.fill(say.YES if value == "true" else say.NO_THANKS)
            return {"system": self.fill(say.SYSTEM_ASK_FEATURE, slot), "user": answer, "informs": {slot: value}}
        thing = name_as_words(self.task) if self.task and self.chance(0.5) else self.pick(say.THINGS)
        return {
            "user": self.fill(say.INFORM, wish=f"a {thing} {self.further_goal(slot, value)}"),
            "informs": {slot: value},
        }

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
        elif value.lower() in YES + NO or (slot not in self.state and self.needs_name(slot, value)):
            reply = self.inform([slot], say.CHANGE)
        else:
            user = self.fill(say.CORRECTION, slot, value, old=old)
            if self.needs_name(slot, value):
                user += f" for the {self.slot_name(slot)}"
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
        plain = [slot for slot, value in goal.items() if not self.needs_name(slot, value)]
        first = slots[:1]
        if len(plain) > 1 and self.chance(0.4):
            first = plain[:2]
            wish = self.fill(say.STACKED_GOALS, wish=" ".join(self.value_name(slot, goal[slot]) for slot in first))
        elif goal[slots[0]].lower() in YES + NO:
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
