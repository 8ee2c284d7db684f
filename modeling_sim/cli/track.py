"""`sim-dst track`: a conversation in the terminal, or a stream of JSON Lines."""

import io
import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from convert.json_files import parse_json

from ..dialogue import printable, read_turn
from ..training.labels import changes
from .loading import load_pipeline

_HELP = "Type what the user says. /system TEXT gives the system's next words; /reset starts again; /quit ends."


def run(args: Namespace) -> None:
    if args.file is None and sys.stdin.isatty():
        _converse(load_pipeline(args).session(), args.evidence)
        return
    source = args.file.open("rb") if args.file else sys.stdin.buffer
    with io.TextIOWrapper(source, encoding="utf-8-sig") as lines:
        try:
            _stream(load_pipeline(args), lines, args)
        except UnicodeDecodeError:
            raise ValueError(f"{args.file or 'standard input'}: not UTF-8 text") from None


def _converse(session: Any, evidence: bool) -> None:
    with suppress(ImportError):  # line editing, where the platform has it
        import readline  # noqa: F401
    print(_HELP)
    system = ""
    with suppress(EOFError):
        while (line := input("user> ").strip()) != "/quit":
            if line.startswith("/system "):
                system = line.removeprefix("/system ")
            elif line == "/reset":
                session.reset()
                system = ""
            elif line.startswith("/") or not line:
                print(_HELP)
            else:
                before = session.state
                try:
                    print(_show(before, session.update(line, system, evidence=evidence)))
                except ValueError as error:
                    print(error)
                system = ""


def _stream(pipeline: Any, lines: Iterable[str], args: Namespace) -> None:
    """A line is a turn, a whole dialogue, or plain text. Turns with the same `id` share a session."""
    sessions: dict[str, Any] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = parse_json(line) if re.match(r'\s*(\{|\[\s*[{"])', line) else {"user": line.strip()}
            if not isinstance(record, dict):
                raise ValueError("a line must be one turn or one dialogue, not a list")
            if "turns" in record:
                turns = record["turns"]
                output = {"turns": pipeline(record, evidence=args.evidence)}
                results, before = output["turns"], {}
            else:
                read_turn(record)
                key = json.dumps(record.get("id"))
                session = sessions[key] = sessions.get(key) or pipeline.session()
                fields = {name: record.get(name) for name in ("user", "system", "system_acts", "asr")}
                before, output = session.state, session.update(**fields, evidence=args.evidence)
                turns, results = [record], [output]
        except ValueError as error:
            cause = f"not valid JSON at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise ValueError(f"{args.file or 'standard input'}:{number}: {cause}") from None
        if not args.pretty:
            print(json.dumps({**({"id": record["id"]} if "id" in record else {}), **output}), flush=True)
            continue
        for turn, result in zip(map(read_turn, turns), results, strict=True):
            if turn.system:
                print(f"system> {printable(turn.system)}")
            print(f"user> {printable(turn.hypotheses()[0][0])}\n{_show(before, result)}", flush=True)
            before = result["state"]


def _show(before: dict[str, str], result: dict[str, Any]) -> str:
    state = ", ".join(f"{slot}={value} ({result['confidence'][slot]:.2f})" for slot, value in result["state"].items())
    lines = [f"state:    {state or '(empty)'}"]
    for slot, value in changes(before, result["state"]).items():
        words = " ".join(word["text"] for word in result.get("evidence", {}).get(slot, ()))
        lines.append(
            f"changed:  {slot}: {before.get(slot, '(unset)')} -> {'(unset)' if value == '' else value}"
            + (f"  [{words}]" if words else "")
        )
    if result.get("task"):
        lines.append(f"task:     {result['task']}")
    if result["requests"]:
        lines.append(f"requests: {', '.join(result['requests'])}")
    return "\n".join(f"  {printable(line)}" for line in lines)
