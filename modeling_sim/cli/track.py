"""`sim-dst track`: a conversation in the terminal, a stream of JSON Lines, or chat logs as a sheet for correcting."""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from ..dialogue import printable, read_now
from ..ontology import Ontology
from ..tracking import Result
from ..training.labels import changes
from .correction_sheet import check_sheet_path, write_sheet
from .loading import load_pipeline
from .log_lines import LineTracker, TrackedLine
from .results import readable, remarks

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
_HELP = "Type what the user says. /system TEXT gives the system's next words; /reset starts again; /quit ends."


def run(args: Namespace) -> None:
    now, is_typed = read_now(args.now), args.file is None and sys.stdin.isatty()
    if args.file and args.file.suffix.lower() in _TABLES:
        raise ValueError(f"{args.file}: track reads JSON Lines or plain text, not a table")
    if args.csv:
        if is_typed or args.pretty or args.evidence:
            raise ValueError("--csv needs a file or a pipe of chat logs, and goes with neither --pretty nor --evidence")
        check_sheet_path(args.csv)
        # A label for "tomorrow" means nothing without the time at which it was read, so the sheet records one.
        now = now or datetime.now().replace(microsecond=0)
    if is_typed:
        session = load_pipeline(args).session()
        session.now = now
        _converse(session, args.evidence)
        return
    source = args.file.open("rb") if args.file else sys.stdin.buffer
    with io.TextIOWrapper(source, encoding="utf-8-sig") as lines:
        pipeline = load_pipeline(args)
        tracked = LineTracker(pipeline, now, args.evidence).track(lines, str(args.file or "standard input"))
        if args.csv:
            write_sheet(tracked, Ontology.load(pipeline.processor.ontology), args.csv)
        elif args.pretty:
            _print_conversation(tracked)
        else:
            _print_json(tracked)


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
                    print(show(before, session.update(line, system, evidence=evidence)))
                except ValueError as error:
                    print(error)
                system = ""


def _print_json(tracked: Iterable[TrackedLine]) -> None:
    for line in tracked:
        output = {"turns": line.results} if line.is_dialogue else line.results[0]
        print(json.dumps({**({"id": line.record["id"]} if "id" in line.record else {}), **output}), flush=True)


def _print_conversation(tracked: Iterable[TrackedLine]) -> None:
    for line in tracked:
        before = line.before
        for turn, result in zip(line.turns, line.results, strict=True):
            if turn.system:
                print(f"system> {printable(turn.system)}")
            print(f"user> {printable(turn.hypotheses()[0][0])}\n{show(before, result)}", flush=True)
            before = result["state"]


def show(before: dict[str, Any], result: Result) -> str:
    def value_in(state: dict[str, Any], slot: str) -> str:
        value = state.get(slot, "(unset)")
        return f"[{readable(value)}]" if isinstance(value, list) else readable(value)

    state = result["state"]
    held = ", ".join(f"{slot}={value_in(state, slot)} ({result['confidence'][slot]:.2f})" for slot in state)
    lines = [("state", held or "(empty)")]
    for slot in changes(before, state):
        change = f"{slot}: {value_in(before, slot)} -> {value_in(state, slot)}"
        words = " ".join(word["text"] for word in result.get("evidence", {}).get(slot, ()))
        lines.append(("changed", f"{change}  [{words}]" if words else change))
    return "\n".join(f"  {key + ':':<9} {printable(text)}" for key, text in lines + remarks(result))
