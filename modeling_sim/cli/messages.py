"""What `POST /track` takes and gives."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from ..dialogue import MAX_HYPOTHESES, MAX_PROPOSALS

MAX_ACTS = 1_000
_QUOTED_CHARACTERS = 10  # the tracker's errors cut long texts short, so a quotation is known by its start

Value = str | bool | int | float


class _Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class SystemAct(_Message):
    act: Annotated[str, Field(min_length=1)]
    slot: str | None = None
    value: Value | None = None


class Hypothesis(_Message):
    text: str
    score: Annotated[float, Field(ge=0, le=1, description="A probability")]


class Candidate(_Message):
    """A value that the caller's own extractor found, and the words in which it found it."""

    slot: str
    value: Value
    text: str


class TrackRequest(_Message):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "a cheap thai place"}]})

    user: Annotated[str | None, Field(description="What the user said; or give `asr`")] = None
    system: Annotated[str | None, Field(description="What the system said just before")] = None
    system_acts: Annotated[list[SystemAct] | None, Field(max_length=MAX_ACTS)] = None
    asr: Annotated[list[Hypothesis] | None, Field(max_length=MAX_HYPOTHESES)] = None
    candidates: Annotated[list[Candidate] | None, Field(max_length=MAX_PROPOSALS)] = None
    now: Annotated[str | None, Field(description='The ISO date and time against which "tomorrow" is read')] = None
    session: Annotated[str | None, Field(description="From the last answer; leave it out to start")] = None

    def without_words(self, message: str) -> str:
        """An error of the tracker's, without its quotations of what was said."""
        said: list[object] = [self.user, self.system, *(hypothesis.text for hypothesis in self.asr or ())]
        said += [act.value for act in self.system_acts or ()]
        said += [text for candidate in self.candidates or () for text in (candidate.text, candidate.value)]
        for text in said:
            if isinstance(text, str) and (start := message.find(repr(text)[:_QUOTED_CHARACTERS])) >= 0:
                end = start + len(repr(text)) if message.startswith(repr(text), start) else len(message)
                message = f"{message[:start]}(the text){message[end:]}"
        return message


class TrackAnswer(BaseModel):
    result: Annotated[dict[str, Any], Field(description="As `Session.update` gives it")]
    session: Annotated[str, Field(description="To send back, unchanged, with the next turn")]
    dropped: Annotated[dict[str, Any], Field(description="Held values that have left the ontology, if any")] = {}
