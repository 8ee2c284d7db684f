"""`sim-dst demo`: a page for talking to a tracker and correcting it.

The browser keeps the work and sends it with each request, so the server holds nothing and can be restarted.
"""

import hashlib
import socket
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from ..training.notes import note
from .loading import load_pipeline

try:
    import uvicorn
    from fastapi import Body, FastAPI, Request
    from fastapi.exceptions import RequestValidationError
    from fastapi.middleware.trustedhost import TrustedHostMiddleware
    from fastapi.responses import JSONResponse
    from fastapi.staticfiles import StaticFiles
except ImportError:
    raise ImportError('the page needs the demo extra: pip install "sim-dst[demo]", or in a clone ".[demo]"') from None

from .corrections import Conversation, replay
from .ontology_editor import OntologyError, as_text, differences, form_fields, read_text
from .page_view import turn_views

LOOPBACK = "127.0.0.1"
DEFAULT_PORTS = range(7860, 7960)
MAX_ONTOLOGY_CHARACTERS = 10_000_000
EXAMPLE = Path(__file__).with_name("example.json")
EXAMPLE_LINES = (
    {"system": "", "user": "I need a ferry from Hull to Rotterdam tomorrow"},
    {"system": "How many of you are travelling?", "user": "Three, with a cabin and breakfast"},
    {"system": "What name is the booking under?", "user": "Grace Hopper. What's the price?"},
)
_HEADERS = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'", "Cache-Control": "no-cache"}

OntologyText = Annotated[str, Body(max_length=MAX_ONTOLOGY_CHARACTERS)]


def run(args: Namespace) -> None:
    with listen(args.port) as listener:
        server = build_server(args)
        note(f"Open http://{LOOPBACK}:{listener.getsockname()[1]} in a browser. Ctrl+C stops the server.")
        server.run([listener])


def listen(port: int | None) -> socket.socket:
    if port is not None:
        try:
            return socket.create_server((LOOPBACK, port))
        except (OSError, OverflowError) as error:
            raise ValueError(f"--port {port}: {error}") from None
    for port in DEFAULT_PORTS:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, port))
    raise ValueError(f"ports {DEFAULT_PORTS[0]} to {DEFAULT_PORTS[-1]} are all in use; choose one with --port")


def build_server(args: Namespace) -> uvicorn.Server:
    """The ready model has no domain of its own, so without an ontology it opens on the example."""
    if args.checkpoint == "base" and not Path("base").exists() and args.ontology is None:
        args = Namespace(**{**vars(args), "ontology": EXAMPLE})
    app = build_app(load_pipeline(args), str(args.checkpoint), EXAMPLE_LINES if args.ontology == EXAMPLE else ())
    return uvicorn.Server(uvicorn.Config(app, log_level="warning"))


def build_app(pipeline: Any, checkpoint: str, samples: Sequence[dict[str, str]]) -> FastAPI:
    app = FastAPI(openapi_url=None)
    # Other sites must not reach the server through a name of their own that resolves to this machine.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    starting_text = as_text(pipeline.processor.ontology.to_dict())

    @app.get("/start")
    def start() -> dict[str, Any]:
        """The browser files its work under `domain`, so that conversations of different domains do not mix."""
        domain = hashlib.sha256(starting_text.encode()).hexdigest()
        return {"checkpoint": checkpoint, "ontology": starting_text, "domain": domain, "samples": samples}

    @app.post("/ontology")
    def check_ontology(text: OntologyText, previous: OntologyText) -> dict[str, Any]:
        ontology = read_text(text)
        pipeline.session(ontology)  # not every checkpoint can track every kind of slot
        return {**form_fields(ontology), "differences": differences(read_text(previous), ontology)}

    @app.post("/conversation")
    def read_conversation(ontology: OntologyText, conversation: Conversation) -> dict[str, Any]:
        checked = read_text(ontology)
        turns = replay(pipeline, checked, conversation)
        record = {"id": conversation.id, "now": conversation.now, "turns": [turn.labelled for turn in turns]}
        return {"record": record, "turns": turn_views(turns, checked)}

    @app.middleware("http")
    async def add_headers(request: Request, call_next: Any) -> Any:
        response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    app.add_exception_handler(ValueError, _refusal)
    app.add_exception_handler(RequestValidationError, _refusal)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _refusal(request: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        message = f"{fault['loc'][-1]}: {fault['msg']}"
    return JSONResponse({"message": message, "place": error.place if isinstance(error, OntologyError) else None}, 422)
