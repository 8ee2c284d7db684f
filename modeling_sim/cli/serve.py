"""`sim-dst serve`: starts the workers of the service that service.py defines."""

import json
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from .loading import load_pipeline
from .signing import SessionSigner

_ARGUMENTS = "SIM_DST_SERVE_ARGUMENTS"  # uvicorn's workers are new processes, which inherit only the environment


def run(args: Namespace) -> None:
    try:
        import fastapi  # noqa: F401
        import uvicorn
    except ImportError:
        raise ImportError('serving needs FastAPI and uvicorn: pip install "sim-dst[serve]"') from None
    options = {"host": args.host, "port": args.port, "access_log": False}
    # Made here in any case, so that a bad checkpoint, ontology or key stops the command, and not each worker in turn.
    app = _make_app(args)
    if args.workers == 1:
        uvicorn.run(app, **options)
        return
    del app
    os.environ[_ARGUMENTS] = json.dumps(vars(args), default=str)
    uvicorn.run(f"{__name__}:{worker_app.__name__}", factory=True, workers=args.workers, **options)


def worker_app() -> Any:
    args = Namespace(**json.loads(os.environ[_ARGUMENTS]))
    args.ontology = args.ontology and Path(args.ontology)
    return _make_app(args)


def _make_app(args: Namespace) -> Any:
    from .service import create_app

    signer = SessionSigner.from_environment()
    return create_app(load_pipeline(args), signer)
