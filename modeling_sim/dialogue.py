"""Checks dialogues from any source and gives them one shape."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from difflib import get_close_matches
from numbers import Real
from typing import Any, NamedTuple

from .text import join_values

MAX_TURN_CHARACTERS = 100_000
MAX_HYPOTHESES = MAX_PROPOSALS = 100
TURN_FIELDS = frozenset({"system", "system_acts", "user", "asr", "state", "requests", "informs"})
TURN_FIELDS |= {"task", "spans", "also", "scored_tasks", "refused", "unclear", "candidates", "now"}
_JOINERS = "\u200c\u200d"  # part of emoji, and of Persian words


class Act(NamedTuple):
    act: str
    slot: str | None = None
    value: str | None = None


class Hypothesis(NamedTuple):
    text: str
    score: float


class Span(NamedTuple):
    """Words of a turn that a corpus marks as a slot's value."""

    speaker: str  # "user" or "system"
    slot: str
    text: str


class Proposal(NamedTuple):
    """A value that the caller's own extractor found in the user's words."""

    slot: str
    value: str
    text: str


class Turn(NamedTuple):
    user: str | None = None
    asr: tuple[Hypothesis, ...] = ()
    system: str = ""
    system_acts: tuple[Act, ...] = ()
    state: dict[str, str] | None = None
    requests: tuple[str, ...] = ()
    informs: dict[str, str] | None = None
    place: str = ""  # file and line, for messages
    task: str | None = None
    spans: tuple[Span, ...] | None = None
    also: tuple[tuple[str, str], ...] = ()  # slots of `state`, each with another spelling that is as right
    scored_tasks: tuple[str, ...] = ()  # those whose goals SGD's official score looks at
    now: datetime | None = None
    proposals: tuple[Proposal, ...] = ()
    refused: dict[str, str] | None = None  # all that stand after the turn
    unclear: dict[str, str] | None = None  # the user's words, by slot

    def hypotheses(self) -> list[tuple[str, float]]:
        """What the user may have said: distinct texts, best first, with probabilities that sum to one."""
        if self.user or not self.asr:
            return [(self.user or "", 1.0)]
        scores: dict[str, float] = {}
        for text, score in self.asr:
            scores[text] = scores.get(text, 0.0) + score + 1e-9
        total = sum(scores.values())
        return sorted(((text, score / total) for text, score in scores.items()), key=lambda item: -item[1])


class Dialogue(NamedTuple):
    id: str
    turns: list[Turn]
    ontology: Any = None  # its own, if it has one


def read_label(value: Any, field: str) -> str:
    """A slot's name or value as text, with its blanks tidied. Numbers are values too."""
    if isinstance(value, str):
        return " ".join(value.split() if value.isascii() else unicodedata.normalize("NFC", value).split())
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real) and (isinstance(value, int) or math.isfinite(value)):
        return str(value).removesuffix(".0")
    if isinstance(value, date | time):
        return value.isoformat()
    raise ValueError(f"{field} must be text or a number, not {describe(value)}")


def read_values(value: Any, field: str) -> str:
    """A value, or a list of them, as one string."""
    if isinstance(value, list | tuple):
        return join_values(filter(None, (read_label(item, field) for item in value)))
    return read_label(value, field)


def read_now(now: Any) -> datetime | None:
    """The time on the user's clock. A time zone is dropped, since "tomorrow" is a local matter."""
    if now is None or now == "":
        return None
    if type(now) is datetime and not now.tzinfo:
        return now
    try:
        return datetime.fromisoformat(now.isoformat() if isinstance(now, date) else now.strip()).replace(tzinfo=None)
    except ValueError, AttributeError, TypeError:
        raise ValueError(f"'now' must be an ISO date and time, such as 2027-01-02T10:00, not {describe(now)}") from None


def read_list(value: Any, field: str) -> list[Any] | tuple[Any, ...]:
    if value is None:
        return ()
    if not isinstance(value, list | tuple):
        raise ValueError(f"{field} must be a list, not {describe(value)}")
    return value


def describe(value: Any) -> str:
    return f"{type(value).__name__} {value!r:.60}"


def printable(text: str) -> str:
    """Users' text with its control characters spelt out, so that none acts on a terminal or a page."""
    return "".join(char if _is_shown(char) else repr(char)[1:-1] for char in text)


def _is_shown(char: str) -> bool:
    return char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs"


def refuse_misspelt_keys(record: Mapping[str, Any], known: Iterable[str]) -> None:
    """Extra keys are the user's own business, unless one is about to be ignored in place of ours."""
    for key in record.keys() - known:
        for meant in get_close_matches(str(key).strip().lower(), [k for k in known if k not in record], 1, 0.85):
            raise ValueError(f"unknown field {key!r}; did you mean {meant!r}?")


def read_inputs(user: Any, system: Any, system_acts: Any, asr: Any, candidates: Any = None, now: Any = None) -> Turn:
    """The part of a turn that the tracker reads."""
    if not (user is None or isinstance(user, str)):
        raise ValueError(f"'user' must be text, not {describe(user)}")
    if not (system is None or isinstance(system, str)):
        raise ValueError(f"'system' must be text, not {describe(system)}")
    size = len(user or "") + len(system or "")
    acts: tuple[Act, ...] = ()
    hypotheses: tuple[Hypothesis, ...] = ()
    if system_acts:
        acts = tuple(map(_read_act, read_list(system_acts, "'system_acts'")))
        size += sum(len(part or "") for act in acts for part in act)
    if asr:
        if len(read_list(asr, "'asr'")) > MAX_HYPOTHESES:
            raise ValueError(f"'asr' has {len(asr):,} hypotheses; the limit is {MAX_HYPOTHESES}")
        hypotheses = tuple(map(_read_hypothesis, asr))
        size += sum(len(text) for text, _ in hypotheses)
    elif user is None:
        raise ValueError("a turn needs 'user' (text) or 'asr' (a list of hypotheses)")
    if size > MAX_TURN_CHARACTERS:
        raise ValueError(f"the turn has {size:,} characters; the limit is {MAX_TURN_CHARACTERS:,}")
    if len(read_list(candidates, "'candidates'")) > MAX_PROPOSALS:
        raise ValueError(f"'candidates' has {len(candidates):,} entries; the limit is {MAX_PROPOSALS}")
    proposals = tuple(Proposal(*_read_fields(entry, Proposal._fields)) for entry in candidates or ())
    return Turn(user, hypotheses, system or "", acts, now=read_now(now), proposals=proposals)


def read_turn(record: Any, labels: bool = False, now: datetime | None = None) -> Turn:
    """`now` is the dialogue's, which a turn's own replaces."""
    if isinstance(record, str):
        record = {"user": record}
    if not isinstance(record, dict | Mapping):
        raise ValueError(f"a turn must be an object, not {describe(record)}")
    if not record.keys() <= TURN_FIELDS:
        refuse_misspelt_keys(record, TURN_FIELDS)
    turn = read_inputs(*map(record.get, ("user", "system", "system_acts", "asr", "candidates")))
    if now := read_now(record.get("now")) or now:
        turn = turn._replace(now=now)
    if not labels:
        return turn
    return turn._replace(
        state=_read_goal(record.get("state"), "'state'"),
        informs=_read_goal(record.get("informs"), "'informs'"),
        refused=_read_goal(record.get("refused"), "'refused'"),
        unclear=_read_unclear(record.get("unclear")),
        requests=tuple(read_label(name, "a request") for name in read_list(record.get("requests"), "'requests'")),
        task=None if record.get("task") is None else read_label(record["task"], "'task'") or None,
        spans=None if record.get("spans") is None else tuple(map(_read_span, read_list(record["spans"], "'spans'"))),
        also=tuple(_read_fields(item, ("slot", "value")) for item in read_list(record.get("also"), "'also'")),
        scored_tasks=tuple(
            read_label(task, "a task") for task in read_list(record.get("scored_tasks"), "'scored_tasks'")
        ),
    )


def is_message(item: Any) -> bool:
    return isinstance(item, Mapping) and "role" in item


def is_lone_turn(item: Any) -> bool:
    return isinstance(item, Mapping) and "turns" not in item and "messages" not in item


def read_dialogue(dialogue: Any) -> list[Turn]:
    """The turns of a string, a `{"turns": [...]}` record, a lone turn, or a list of role/content messages."""
    if isinstance(dialogue, Mapping) and "turns" in dialogue:
        records = read_list(dialogue["turns"], "'turns'")
    elif isinstance(dialogue, Mapping) and "messages" in dialogue:
        records = _turns_of_messages(read_list(dialogue["messages"], "'messages'"))
    elif isinstance(dialogue, list | tuple):
        records = _turns_of_messages(dialogue) if any(map(is_message, dialogue)) else dialogue
    else:
        records = [dialogue]
    now = read_now(dialogue.get("now")) if isinstance(dialogue, Mapping) else None
    turns: list[Turn] = []
    try:
        for record in records:
            turns.append(read_turn(record, now=now))
    except ValueError as error:
        raise ValueError(f"turn {len(turns) + 1}: {error}") from None
    return turns


def _turns_of_messages(messages: Iterable[Any]) -> list[dict[str, Any]]:
    """One turn per user message. Role "system" is a chat model's instructions, which the user never saw."""
    turns, said = [], []
    for message in messages:
        if not is_message(message) or message["role"] not in ("user", "assistant", "system", "developer", "tool"):
            raise ValueError(f"a message needs a 'role' such as 'user' or 'assistant', not {describe(message)}")
        if message["role"] == "assistant":
            said.append(_message_text(message))
        elif message["role"] == "user" and not _is_tool_result(message):
            given = {field: message[field] for field in ("now", "candidates") if field in message}
            if "content" not in message:
                raise ValueError("a user's message needs 'content'")
            turns.append({"system": " ".join(said), "user": _message_text(message), **given})
            said = []
    return turns


def _message_text(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    texts = [content]
    if isinstance(content, list):
        texts = [(part.get("text") or "") if isinstance(part, Mapping) else part for part in content]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError(f"a message's 'content' must be text, not {describe(content)}")
    return " ".join(texts)


def _is_tool_result(message: Mapping[str, Any]) -> bool:
    """Anthropic's format gives a tool's result the user's role."""
    parts = message.get("content")
    if not parts or not isinstance(parts, list):
        return False
    return all(isinstance(part, Mapping) and part.get("type") == "tool_result" for part in parts)


def _read_act(record: Any) -> Act:
    if not isinstance(record, dict | Mapping) or not isinstance(record.get("act"), str) or not record["act"]:
        raise ValueError(f"a system act looks like {{'act': 'request', 'slot': 'food'}}, not {describe(record)}")
    slot, value = record.get("slot"), record.get("value")
    return Act(
        record["act"],
        None if slot is None else read_label(slot, "an act's slot") or None,
        None if value is None else read_label(value, "an act's value") or None,
    )


def _read_hypothesis(record: Any) -> Hypothesis:
    if not isinstance(record, dict | Mapping) or not isinstance(record.get("text"), str):
        raise ValueError(f"a hypothesis looks like {{'text': 'thai', 'score': 0.7}}, not {describe(record)}")
    score = record.get("score")
    if not isinstance(score, float | Real) or not 0 <= float(score) <= 1.001:
        raise ValueError(f"an 'asr' score must be a probability from 0 to 1, not {score!r:.60}")
    return Hypothesis(record["text"], float(score))


def _read_fields(record: Any, fields: tuple[str, ...]) -> Any:
    if not isinstance(record, dict | Mapping) or not all(field in record for field in fields):
        raise ValueError(f"expected an object with {', '.join(map(repr, fields))}, not {describe(record)}")
    return tuple(read_label(record[field], field) for field in fields)


def _read_span(record: Any) -> Span:
    span = Span(*_read_fields(record, Span._fields))
    if span.speaker not in ("user", "system"):
        raise ValueError(f"a span's speaker is 'user' or 'system', not {span.speaker!r:.60}")
    return span


def _read_unclear(unclear: Any) -> dict[str, str] | None:
    """As a label has it, or as a result does."""
    if isinstance(unclear, Mapping):
        unclear = {slot: entry.get("text") if isinstance(entry, Mapping) else entry for slot, entry in unclear.items()}
    return _read_goal(unclear, "'unclear'", "text")


def _read_goal(goal: Any, field: str, key: str = "value") -> dict[str, str] | None:
    """From an object, or from a list of pairs, in which a slot that has several values is repeated."""
    if goal is None:
        return None
    if isinstance(goal, list) and all(isinstance(item, Mapping) and {"slot", key} <= set(item) for item in goal):
        pairs, goal = goal, {}
        for pair in pairs:
            goal.setdefault(read_label(pair["slot"], "a slot"), []).extend([] if pair[key] is None else [pair[key]])
    if not isinstance(goal, Mapping):
        raise ValueError(f"{field} must be an object from slot to {key}, not {describe(goal)}")
    slots = [read_label(slot, "a slot").casefold() for slot in goal]
    if len(set(slots)) < len(slots):
        raise ValueError(f"{field} gives the slot {max(slots, key=slots.count)!r} twice")
    return {
        read_label(slot, "a slot"): text
        for slot, value in goal.items()
        if value is not None and (text := read_values(value, f"the value of {slot!r}"))
    }
