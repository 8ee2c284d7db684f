"""What a generated user can do. Each move returns its words, and adds its labels to the turn."""

import re
from collections import defaultdict

from ..text import DONTCARE
from . import templates as say
from .clauses import Clauses
from .ledger import Goal
from .wording import YES


class UserMoves(Clauses):
    @property
    def held(self) -> list[Goal]:
        """In the task at hand."""
        return [(slot, value) for slot in self.slots for value in self.ledger.held.get(slot, ())]

    @property
    def details(self) -> list[str]:
        """What can only be asked for, as an address can."""
        return [name for name in self.ontology.requestable if name not in self.ontology.slots]

    def new_value(self, slot: str, *unlike: str) -> str:
        """Unlike what any slot holds or is being given, so that from and to differ."""
        if self.is_yes_or_no(slot):
            return self.draw(slot, [*unlike] or self.ledger.held.get(slot, ()))
        return self.draw(slot, [*unlike, *(value for _, value in (*self.held, *self.turn.goals))])

    def want(self, slot: str, value: str = "") -> str:
        value = value or self.new_value(slot)
        self.turn.goals.append((slot, value))
        return value

    def free_slots(self, count: int) -> list[str]:
        """Slots that this turn has not yet spoken of, mostly unset ones."""
        busy = {slot for slot, _ in (*self.turn.goals, *self.turn.refusals)} | self.turn.unclear.keys()
        free = [slot for slot in self.slots if slot not in busy]
        return sorted(free, key=lambda slot: self.rng.random() + 0.7 * bool(self.ledger.held.get(slot)))[:count]

    def inform(self, slots: list[str], frames: list[str] = say.INFORM) -> str:
        if not slots:
            return self.small_talk()
        ends = {self.preposition(slot): slot for slot in self.slots}
        if self.preposition(slots[0]) in ("from", "to") and ends.keys() >= {"from", "to"} and self.chance(0.6):
            pair = ends["from"], ends["to"]
            start, end = (self.words_for(slot, self.want(slot)) for slot in pair)
            first = self.fill(say.ROUTE, start=start, end=end)
            return " ".join([first, *(self.more(slot) for slot in slots if slot not in pair)])
        slot, *rest = slots
        value = self.want(slot)
        is_plain = not self.needs_name(slot, value)
        if own := self.own_clause(slot, value):
            text = f"{self.fill(say.SECOND_THOUGHTS)} {own}" if frames is say.CHANGE else own
        elif self.is_yes_or_no(slot):
            clause = self.further_goal(slot, value)
            text = (
                self.fill(frames, wish=f"a {self.pick(say.THINGS)} {clause}")
                if self.chance(0.7)
                else clause.lstrip(",. ")
            )
        elif is_plain and rest and self.chance(0.4) and not self.needs_name(rest[0], other := self.new_value(rest[0])):
            stacked = f"{self.words_for(slot, value)} {self.words_for(rest[0], self.want(rest.pop(0), other))}"
            text = self.fill(frames, wish=self.fill(say.STACKED_GOALS, wish=stacked))
        elif self.stray_words and self.chance(0.15):  # a value in unfamiliar surroundings is most likely wanted
            wish = self.words_for(slot, value) if is_plain else self.fill(say.NAMED_GOAL, slot, value)
            text = f"{self.pick(say.SUBJECTS)} {self.babble(1, 3)} {wish} {self.babble(0, 2)}".strip()
        else:
            text = self.fill(frames, wish=self.fill(say.GOAL if is_plain else say.NAMED_GOAL, slot, value))
        text = " ".join(
            [
                text.rstrip("?") + self.more_values(slot) if self.ontology.slots[slot].multiple else text,
                *map(self.more, rest),
            ]
        )
        return self.with_second_choice(text, slot) if is_plain else text

    def with_second_choice(self, text: str, slot: str) -> str:
        """Sometimes; it is no goal."""
        if self.kind(slot) != "listed" or self.ontology.slots[slot].multiple or self.chance(0.84):
            return text
        courtesy = " please" if self.chance(0.25) and "please" not in text else ""
        return f"{text.rstrip('?.')}{courtesy} {self.fill(say.SECOND_CHOICE, slot, old=self.new_value(slot))}"

    def more(self, slot: str) -> str:
        return self.further_goal(slot, self.want(slot)) + self.more_values(slot)

    def more_values(self, slot: str) -> str:
        count = self.pick([0, 1, 1, 2]) if self.ontology.slots[slot].multiple else 0
        joints = [","] * (count - 1) + [self.pick([" and", " and", ",", " &", " plus"])]
        return "".join(f"{joint} {self.words_for(slot, self.want(slot))}" for joint in joints[:count])

    def answer(self, slot: str, value: str = "", bare: bool = False) -> str:
        """To a question about the slot."""
        value = self.want(slot, value)
        if self.is_yes_or_no(slot):
            word, own = self.fill(say.YES if value.lower() in YES else say.NO_THANKS), self.own_clause(slot, value)
            return self.pick([word, word, own or word, f"{word}, {own}" if own else word])
        if not bare and self.chance(0.25) and (own := self.own_clause(slot, value)):
            return own + self.more_values(slot)
        if self.kind(slot) == "thing" and not bare and self.chance(0.4):
            return self.fill(say.SAY_BY_KIND["thing"], slot, value)
        words = self.words_for(slot, value, paraphrased=0.45) + self.more_values(slot)
        if bare:
            return words
        if self.kind(slot) == "text" and self.chance(0.15):
            words = f'"{words}"'
        frame = self.pick(say.ANSWER if self.kind(slot) == "listed" else say.SHORT_ANSWER)
        text = frame.format(value=words, slot=self.slot_name(slot), thing=self.pick(say.THINGS))
        return self.with_second_choice(text, slot)

    def answer_in_vain(self, slot: str) -> str:
        """With something that the slot cannot hold, or with a word that several of its values share."""
        definition, by_word = self.ontology.slots[slot], defaultdict(list)
        for value in definition.values[:200] if not definition.open else ():
            for word in value.lower().split():
                by_word[word].append(value)
        shared = [
            word for word, values in by_word.items() if len(values) > 1 and len(word) > 3 and word not in self.listed
        ]
        if self.kind(slot) == "listed" and self.chance(0.15):
            self.turn.unclear[slot] = self.fill(say.HEDGE)
            return self.turn.unclear[slot]
        text = self.pick(shared) if shared and self.chance(0.5) else self.draw_outside(slot)
        if not text:
            return self.stall()
        self.turn.unclear[slot] = text
        if self.phrases_of(slot).say and self.chance(0.3):
            return self.pick(self.phrases_of(slot).say).replace("{v}", text)
        frame = self.pick([*say.ANSWER, *say.NAMING_ANSWER * 2])
        return frame.format(value=text, slot=self.slot_name(slot), thing=self.pick(say.THINGS))

    def extend(self, text: str) -> str:
        """Sometimes the user goes on to another slot, or to a request."""
        for slot in self.free_slots(self.chance(0.25)):
            if self.kind(slot) == "listed" and not self.is_yes_or_no(slot) and self.chance(0.15):
                text = f"{text.rstrip('?.')} {self.refuse(slot, say.MORE_REFUSAL)}"
            elif self.chance(0.7 if self.kind(slot) == "listed" else 0.97):
                text = f"{text.rstrip('?.')} {self.more(slot)}"
            else:
                self.want(slot, DONTCARE)
                aside = self.fill(say.ANY_NAMED, slot)
                text = self.pick(
                    [f"{text.rstrip('?.')} {self.fill(say.MORE_ANY, slot)}", f"{text}, {aside}", f"{aside}. {text}"]
                )
        wanted = [name for name in self.ontology.requestable if name not in dict(self.turn.goals)]
        if wanted and self.chance(0.13):
            self.turn.requests.append(name := self.pick(wanted))
            own = self.phrases.requests.get(name)
            joint = self.pick([".", ",", "and", ", also"])
            request = f"{joint} {self.pick(own)}" if own else self.fill(say.MORE_REQUEST, name)
            text = f"{text.rstrip('?.')} {request}"
        return text

    def correct(self) -> str:
        slot, old = self.pick(self.held) if self.held and self.chance(0.8) else (self.pick(self.slots), DONTCARE)
        is_held = old != DONTCARE
        if is_held and self.chance(0.08):
            self.turn.goals.append((slot, ""))
            return self.fill(say.CLEAR, slot)
        if (
            self.is_yes_or_no(slot)
            or self.chance(0.35)
            or not (is_held or self.is_only_one(slot) or self.kind(slot) == "listed")
        ):
            return self.inform([slot], say.CHANGE)
        if is_held and self.ontology.slots[slot].multiple:
            return self.edit(slot, old)
        old = old if is_held else self.new_value(slot)
        value = self.new_value(slot, old)
        if value == old:
            return self.small_talk()
        self.want(slot, value)
        is_clear = self.is_only_one(slot) or not self.needs_name(slot, value)
        if is_held and is_clear and self.chance(0.45):
            return self.fill(say.BARE_CORRECTION, slot, value)
        self.turn.refusals.append((slot, old))
        text = self.fill(say.CORRECTION, slot, value, old=old)
        return text if is_held or is_clear else f"{text} for the {self.slot_name(slot)}"

    def edit(self, slot: str, old: str) -> str:
        """Of a slot that has several values."""
        move = self.pick([say.ADD, say.REMOVE, say.REMOVE, say.SWAP])
        value = self.new_value(slot)
        if move is not say.REMOVE:
            self.want(slot, value)
        if move is not say.ADD and value != old:
            self.turn.refusals.append((slot, old))
        return self.fill(move, slot, value, old=old)

    def refuse(self, slot: str = "", frames: list[str] = say.REFUSAL) -> str:
        listed = [own for own in self.slots if self.ontology.slots[own].values and not self.is_yes_or_no(own)]
        slot = slot or self.pick(listed or self.slots)
        if self.is_yes_or_no(slot) or self.kind(slot) in ("person", "code", "email", "phone", "address"):
            return self.stall()
        held = [value for value in self.ledger.held.get(slot, ()) if value != DONTCARE]
        old = self.pick(held) if held and self.chance(0.5) else self.new_value(slot)
        self.turn.refusals.append((slot, old))
        if frames is say.REFUSAL and self.chance(0.2):
            return f"{self.pick(say.THINGS)}s {self.babble(0, 3)} {self.fill(say.MORE_REFUSAL, slot, old=old)}"
        return self.fill(frames, slot, old=old)

    def indifference(self, slot: str = "") -> str:
        slot = slot or self.pick(self.slots)
        self.want(slot, DONTCARE)
        return self.fill(say.ANY_NAMED, slot)

    def ask_about(self, slot: str = "") -> str:
        """A value that is only asked about."""
        slot = slot or self.pick(self.slots)
        if not self.ontology.slots[slot].values:
            return self.request()
        self.turn.requests += [slot] * (slot in self.ontology.requestable)
        value = self.new_value(slot)
        return self.fill(say.QUESTION, slot, value, other=self.new_value(slot, value))

    def request(self) -> str:
        requestable = self.ontology.requestable
        if not requestable:
            return self.small_talk()
        self.turn.requests += (
            names := self.rng.sample(requestable, min(len(requestable), self.pick([1, 1, 1, 2, 2, 3])))
        )
        if all(map(self.phrases.requests.get, names)) and self.chance(0.85):
            return " and ".join(self.pick(self.phrases.requests[name]) for name in names)
        *others, last = map(self.slot_name, names)
        return self.pick(say.REQUEST).format(
            slot=" and ".join(filter(None, [", ".join(others), last])), thing=self.pick(say.THINGS)
        )

    def request_with_goal(self) -> str:
        """A question that takes a goal for granted, as "what is the address of a thai place?" does."""
        [slot] = self.free_slots(1)
        if not self.details or self.kind(slot) != "listed" or self.needs_name(slot, value := self.new_value(slot)):
            return self.inform([slot])
        self.turn.requests.append(detail := self.pick(self.details))
        return self.fill(say.REQUEST_WITH_GOAL, detail, wish=self.fill(say.GOAL, slot, self.want(slot, value)))

    def stall(self) -> str:
        return self.fill(say.STALL)

    def small_talk(self) -> str:
        if self.stray_words and self.chance(0.25):  # chatter about anything at all
            parts = (f"{self.pick(say.LITTLE_WORDS)} {self.babble(1, 2)}" for _ in range(self.rng.randint(2, 4)))
            return f"{self.pick(say.INTERJECTIONS)} {' '.join(parts)}".strip()
        if self.chance(0.15):
            return self.fill(say.ASIDE, number=str(self.rng.randint(2, 15)))
        return f"{self.fill(say.SMALL_TALK)} {self.babble(1, 4) if self.chance(0.3) else ''}".strip()

    def babble(self, fewest: int, most: int) -> str:
        words = self.rng.choices(self.stray_words, k=self.rng.randint(fewest, most)) if self.stray_words else ()
        return " ".join(word for word in words if word not in self.listed)

    def polish(self, text: str) -> str:
        if self.chance(0.05):
            text = self.pick([", ", ". "]).join(self.rng.sample([text.rstrip("?."), self.fill(say.MORE_ASIDE)], 2))
        if self.chance(0.1):
            text = f"{self.pick(say.GREETINGS)} {text}"
        if self.chance(0.12) and len(text) > 20 and text[-1].isalnum():
            text = f"{text} {self.pick(say.COURTESIES)}"
        if text and self.chance(0.3):
            text = text.rstrip("?") if text[-1] in "?." else f"{text[0].upper()}{text[1:]}."
        return re.sub(r" (?=[,.] )", "", text)
