"""The kinds of exchange in a generated dialogue. Each gives the turn the system's words, and returns the user's."""

from collections.abc import Callable, Mapping

from ..dialogue import Act
from ..text import DONTCARE
from . import system_templates as system
from . import templates as say
from .ledger import Goal
from .user_moves import UserMoves

Move = Callable[[], str]


class Exchanges(UserMoves):
    _dropped: list[Goal]  # the values that the user has since replaced
    _just_given: list[Goal]
    _waiting: Move | None  # the answer to a question that the user has put off

    def one_of(self, moves: Mapping[Move, float]) -> str:
        return self.rng.choices(list(moves), list(moves.values()))[0]()

    def speak(self, text: str) -> None:
        """A wordy assistant first acknowledges what it has heard, and may add a remark that fills no slot."""
        parts = [self.fill(system.ACKNOWLEDGE)] if self.chance(0.55) else []
        if self._just_given and self.chance(0.5):
            parts.append(
                self.fill(system.FOUND, wish=self.restate(self._just_given if self.chance(0.7) else self.held))
            )
        if self.chance(0.2):
            parts.append(self.remark())
        self.turn.system = " ".join([*parts, text])

    def remark(self) -> str:
        return self.fill(system.REMARK, number=str(self.pick([self.rng.randint(2, 9), self.rng.randint(10, 200)])))

    def ask(self) -> str:
        [slot] = self.free_slots(1)
        is_choice = self.kind(slot) in ("listed", "date", "time", "place") and not self.is_yes_or_no(slot)
        is_whether = is_choice and self.chance(0.12)
        self.speak(self.fill(system.ASK_WHETHER, slot, by_user=False) if is_whether else self.question(slot))
        self.turn.acts.append(Act("request", slot))

        def any_will_do() -> str:
            self.want(slot, DONTCARE)
            return self.extend(
                self.fill(self.pick([say.ANY, say.ANY, say.ANY_NAMED, *[say.NO_PREFERENCE] * 2 * is_whether]), slot)
            )

        def put_off() -> str:
            if not self.is_yes_or_no(slot) and self.chance(0.6):
                self._waiting = lambda: self.answer(slot)
            return self.one_of({self.stall: 3, self.request: 2, self.small_talk: 1, lambda: self.ask_about(slot): 1})

        return self.one_of(
            {
                lambda: self.extend(self.answer(slot)): 52,
                any_will_do: (22 if len(self.slots) < 5 else 10) if is_choice else 2,
                lambda: self.extend(self.inform([slot])): 7,
                lambda: self.addition(self.pick([1, 2])): 4,
                lambda: self.answer_in_vain(slot): 14 if is_choice or self.kind(slot) == "integer" else 3,
                lambda: self.refuse(slot): 3,
                lambda: self.fill(say.NO_THANKS): 3 * (self.kind(slot) == "text"),
                put_off: 11,
            }
        )

    def late_answer(self) -> str:
        answer, self._waiting = self._waiting or self.stall, None
        self.turn.system = self.remark() if self.ledger.turns[-1].requests else self.fill(system.PATIENCE)
        return f"{self.pick(['', '', 'ok', 'ok,', 'right,'])} {answer()}".strip()

    def ask_two(self) -> str:
        """Users often answer for only one of the two."""
        slots = self.free_slots(2)
        if len(slots) < 2:
            return self.ask()
        first, second = slots
        if self.chance(0.5):
            later = self.question(second)
            self.speak(
                f"{self.question(first).rstrip('?')}{self.pick([', and ', '? And '])}{later[0].lower()}{later[1:]}"
            )
        else:
            self.speak(self.fill(system.ASK_TWO, first, by_user=False, second=self.slot_name(second, by_user=False)))
        self.turn.acts += [Act("request", slot) for slot in slots]

        def both() -> str:
            return self.pick([", ", ", ", " and ", " ", ". "]).join(
                self.answer(slot, bare=self.chance(0.8)) for slot in slots
            )

        def neither_matters() -> str:
            self.turn.goals += [(slot, DONTCARE) for slot in slots]
            return self.fill(say.ANY)

        are_lists = all(self.kind(slot) == "listed" and not self.ledger.held.get(slot) for slot in slots)
        moves = {both: 8, lambda: self.inform(slots): 2, lambda: self.inform([self.pick(slots)]): 2}
        return self.one_of(
            {**moves, lambda: self.indifference(self.pick(slots)): 1 + 2 * are_lists, neither_matters: 2 * are_lists}
        )

    def choosable(self, count: int) -> list[str]:
        """Slots for which a system would propose a value."""
        return [
            slot
            for slot in self.free_slots(len(self.slots))
            if self.kind(slot) in ("listed", "date", "time", "place", "integer", "number")
            and not self.is_yes_or_no(slot)
        ][:count]

    def list_options(self) -> str:
        if not (slots := self.choosable(1)):
            return self.ask()
        [slot], options = slots, list[str]()
        for _ in range(self.pick([2, 2, 3, 3, 4])):
            options.append(self.new_value(slot, *options))
        options = sorted(set(options)) if self.ontology.slots[slot].parsed else list(dict.fromkeys(options))
        *others, last = (self.words_for(slot, value, by_user=False) for value in options)
        listed = " or ".join(filter(None, [", ".join(others), last]))
        self.speak(self.fill(system.OPTIONS, slot, by_user=False, options=listed))
        self.turn.acts.append(Act("request", slot))

        def by_position() -> str:
            is_first = self.chance(0.5)
            self.want(slot, options[0 if is_first else -1])
            return self.fill(say.FIRST if is_first else say.LAST + say.SECOND * (len(options) == 2))

        def any_will_do() -> str:
            self.want(slot, DONTCARE)
            return self.fill(say.ANY)

        moves = {
            lambda: self.extend(self.answer(slot, self.pick(options))): 14,
            lambda: self.answer(slot): 2,
            by_position: 3,
        }
        return self.one_of({**moves, any_will_do: 2, lambda: self.ask_about(slot): 2, self.request: 1, self.stall: 1})

    def confirm(self) -> str:
        slot = self.pick(self.slots)
        value = self.new_value(slot)
        self.turn.system = self.fill(system.CONFIRM, slot, value, by_user=False)
        self.turn.acts.append(Act("confirm", slot, value))
        return self._react([(slot, value)], say.YES, say.NO)

    def propose(self) -> str:
        if not (slots := self.choosable(self.pick([1, 1, 2]))):
            return self.confirm()
        goals = [(slot, self.new_value(slot)) for slot in slots]
        taken = [goal for goal in self.held if goal[0] == slots[0] and goal[1] != DONTCARE]
        wish = self.restate(goals) + (f" for {self.pick('$£')}{self.rng.randint(1, 9)}" if self.chance(0.15) else "")
        excuse = self.fill(system.UNAVAILABLE, wish=self.restate(taken)) if taken else ""
        self.speak(f"{excuse} {self.fill(system.PROPOSE, wish=wish)}".strip())
        return self._react(goals, say.ACCEPT, say.DECLINE)

    def _react(self, goals: list[Goal], yes: list[str], no: list[str]) -> str:
        slot, value = goals[0]

        def accept() -> str:
            self.turn.goals += goals
            return self.extend(self.fill(yes))

        def decline() -> str:
            self.turn.refusals += goals if len(goals) == 1 and not self.is_yes_or_no(slot) else []
            return self.fill(no)

        def counter() -> str:
            other = self.new_value(slot, value)
            if other == value:
                return decline()
            words = self.fill(say.SHORT_ANSWER, slot, self.want(slot, other))
            return (
                f"{decline()}, {words}"
                if self.chance(0.7)
                else f"{words} {self.pick(['instead', 'actually', ''])}".strip()
            )

        return self.one_of({accept: 9, decline: 5, counter: 4 * (len(goals) == 1), self.request: 1, self.stall: 1})

    def summarize(self) -> str:
        if not self.held:
            return self.ask()
        self.turn.system = self.fill(system.SUMMARY, wish=self.restate(self.held))
        return self.one_of({lambda: self.extend(self.fill(say.YES)): 5, self.correct: 4, self.request: 1})

    def fail(self) -> str:
        slot = self.pick([slot for slot, _ in self.held] or self.slots)
        self.turn.system = self.fill(system.FAIL, slot, by_user=False, wish=self.restate(self.held[:3]))
        return self.extend(self.inform([slot], say.CHANGE) if self.chance(0.85) else self.indifference())

    def revise(self) -> str:
        if self.chance(0.35):
            self._present(self.held)
        elif self.chance(0.6):
            self.speak(self.question(self.free_slots(1)[0]) if self.chance(0.4) else self.fill(system.ANYTHING_ELSE))
        return self.correct()

    def offer(self) -> str:
        # What is on offer has values for slots that the user left open; they do not become goals.
        features = {slot: self.new_value(slot) for slot in self.choosable(self.pick([0, 1, 2]))} | dict(self.held[:4])
        if self.held and self.chance(0.25):  # a system that misheard does not change what the user wants
            slot, _ = self.pick(self.held)
            features[slot] = self.new_value(slot)
        if self.chance(0.75):  # nor does one that lags behind
            features |= dict(self._dropped)
        self._present(list(features.items()))
        return self.one_of({self.request: 5, self.ask_about: 2, self.small_talk: 2, self.addition: 1})

    def describe(self) -> str:
        """The system describes a match, then asks about something else. A yes to that takes none of its values."""
        features = {slot: self.new_value(slot) for slot in self.choosable(self.pick([1, 1, 2]))}
        features |= {slot: value for slot, value in self.held[:3] if value != DONTCARE and self.chance(0.6)}
        name = self.babble(1, 2).title() or "This one"
        description = self.fill(system.DESCRIBE, name=name, wish=self.restate(list(features.items())))

        def offer_detail() -> str:
            self.turn.system = self.fill(system.OFFER_DETAIL, detail := self.pick(self.details), by_user=False)
            self.turn.acts.append(Act("request", detail))
            if self.chance(0.3):
                return self.one_of({lambda: self.fill(say.NO_THANKS): 1, self.correct: 1})
            self.turn.requests.append(detail)
            return self.extend(self.fill(say.YES))

        def offer_more() -> str:
            self.turn.system = self.fill(system.OFFER_MORE)
            return self.fill(say.YES) + (f", {self.request()}" if self.chance(0.6) else "")

        moves = {offer_detail: 4 * bool(self.details), offer_more: 3, self.ask: 2, self.correct: 1}
        said = self.one_of({**moves, lambda: self.fill(say.GOODBYE): 2})
        self.turn.system = f"{description} {self.turn.system}".strip()
        return said

    def _present(self, features: list[Goal]) -> None:
        self.turn.system = self.fill(system.OFFER, wish=self.restate(features))
        if self.chance(0.3):
            self.turn.acts += [Act("inform", slot, value) for slot, value in features if value != DONTCARE]

    def chat(self) -> str:
        if self.chance(0.5):
            self.speak(self.fill(system.ANYTHING_ELSE))
        return self.one_of(
            dict.fromkeys((self.small_talk, self.ask_about, self.request, self.addition, self.refuse), 1)
        )

    def addition(self, count: int = 1) -> str:
        return self.extend(
            self.inform(self.free_slots(count), say.CHANGE if self.held and self.chance(0.4) else say.INFORM)
        )

    def closing(self) -> str:
        self.speak(self.fill(system.TELL, self.pick(self.ontology.requestable or self.slots), by_user=False))
        return self.fill(say.GOODBYE)
