"""The HTTP service of `sim-dst serve`. It stores nothing, and puts no utterance in a log or in an error."""

import warnings
from http import HTTPStatus
from inspect import signature
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from .messages import TrackAnswer, TrackRequest
from .signing import SessionSigner

MAX_BODY_BYTES = 2_000_000  # room for the longest turn with every character escaped, and a large session
_MAX_ERROR_CHARACTERS = 300
_SCHEMAS = "#/components/schemas/{model}"


def create_app(tracker: Any, signer: SessionSigner) -> FastAPI:
    app = FastAPI(title="sim-dst", summary="Tracks a dialogue's state, one turn at a time.", redoc_url=None)
    warnings.filterwarnings("ignore", "resumed without")  # the answer's `dropped` says it, to the one who asked
    # An old checkpoint's own code takes fewer fields.
    known = {*signature(tracker.session).parameters, *signature(tracker.session().update).parameters}

    # The body is read here, and not by FastAPI, which would read one of any size and quote it in its errors.
    # The function is async because handing a turn to a thread would cost about as much as tracking it.
    schema = TrackRequest.model_json_schema(ref_template=_SCHEMAS)
    parts = schema.pop("$defs")
    body = {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}

    @app.post("/track", response_model=TrackAnswer, openapi_extra=body)
    async def track(request: Request) -> Response:
        """Track one turn. Send the answer's `session` back with the conversation's next turn."""
        asked = _parse(await _read_body(request))
        try:
            return JSONResponse(_answer(tracker, signer, asked, known))
        except ValueError as error:
            raise _refusal(asked.without_words(str(error))) from None

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    app.openapi()["components"]["schemas"] |= parts
    return app


async def _read_body(request: Request) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            _check_size(len(body))
    except ClientDisconnect:
        raise _refusal("the request was cut off", HTTPStatus.BAD_REQUEST) from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        cause = f"the request is too large; the limit is {MAX_BODY_BYTES:,} bytes"
        raise _refusal(cause, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def _parse(body: bytes) -> TrackRequest:
    try:
        return TrackRequest.model_validate_json(body)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "the request"
        raise _refusal(f"{place:.60}: {first['msg']}") from None


def _answer(tracker: Any, signer: SessionSigner, asked: TrackRequest, known: set[str]) -> dict[str, Any]:
    turn = asked.model_dump(exclude_none=True)
    saved = turn.pop("session", None)
    if unknown := turn.keys() - known:
        raise ValueError(f"this checkpoint is from an earlier release, and takes no {min(unknown)!r}")
    is_signed = saved is not None and signer.verify(saved)
    clock = {"now": turn.pop("now")} if "now" in turn else {}
    try:
        session = tracker.session(saved=saved, **clock)
    except RecursionError, OverflowError:
        raise ValueError("cannot resume the saved session: it is nested too deeply, or has a huge number") from None
    dropped = getattr(session, "dropped", None)
    # Only a signature shows that it was the ontology that changed, and not the session.
    if dropped and not is_signed:
        raise ValueError("the session is not signed, and holds a slot or a value that the ontology does not have")
    answer = {"result": session.update(**turn), "session": signer.sign(session.save())}
    return {**answer, "dropped": dropped} if dropped else answer


def _refusal(cause: str, status: int = HTTPStatus.UNPROCESSABLE_ENTITY) -> HTTPException:
    # Text from a request can hold half of a surrogate pair, which no answer could be encoded with.
    return HTTPException(status, cause[:_MAX_ERROR_CHARACTERS].encode(errors="backslashreplace").decode())
