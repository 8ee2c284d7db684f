"""`sim-dst`: the arguments of every command. A command's module is imported only when it runs."""

import argparse
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from ..dialogue import printable

_LAST_PORT = 65535


def main(argv: list[str] | None = None) -> None:
    parser = build_parser()
    args, rest = parser.parse_known_args(argv)
    if args.command == "track" and args.file is None and rest and not rest[0].startswith("-"):
        args.file = Path(rest.pop(0))  # argparse loses an optional positional that follows a flag
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    # OpenMP's threads spin while they wait, which makes training many times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        import_module(f".{args.command}", __package__).run(args)
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"sim-dst {args.command}: {printable(' '.join(str(error).splitlines()))}")
    except KeyboardInterrupt:
        sys.exit(130)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sim-dst", description="A small, fast dialogue state tracker.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, checkpoint: bool = True, default: str | None = None) -> Any:
        sub = commands.add_parser(name, help=summary, description=summary)
        if checkpoint:
            kinds = "`base`, a checkpoint's folder, or a Hub repository as REPO or REPO@REVISION"
            if default:
                sub.add_argument("checkpoint", nargs="?", default=default, help=f"{kinds}; default: {default}")
            else:
                sub.add_argument("checkpoint", help=kinds)
            sub.add_argument("--trust-remote-code", action="store_true", help="run an old checkpoint's altered code")
        return sub.add_argument

    add = command("train", "train a tracker", checkpoint=False)
    _add_data(add, "the slots and values; with no --dataset, dialogues are generated for it")
    add("--phrases", type=Path, metavar="FILE", help="the domain's wording, for generated dialogues")
    add("--output-dir", type=Path, required=True, help="becomes the checkpoint")
    add("--recipe", choices=["tuned", "paper"], help="default: tuned")
    add("--vectors", help="a GloVe file (plain, .gz, .zip), a spaCy pipeline or a Hub model")
    add("--spacy-model", help="the paper recipe's tagger: a spaCy name or path")
    add("--language", help="of the dialogues, such as en or de; default: judged from their words")
    add(
        "--from",
        dest="base",
        metavar="CHECKPOINT",
        help="fine-tune this checkpoint; `none`: random weights; default: `base` for English",
    )
    add(
        "--set",
        dest="settings",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting of the recipe",
    )
    add("--seed", type=int, default=0)
    add("--epochs", type=_positive)
    add("--resume", action="store_true", help="continue an interrupted run")
    add("--overwrite", action="store_true", help="write into a folder that is not empty")
    add("--mixed-precision", choices=["no", "bf16", "fp16"], help="default: Accelerate's setting")
    add("--log-with", action="append", metavar="TRACKER", help="one of Accelerate's trackers, such as tensorboard")
    add("--threads", type=_positive, help="per process; default: 1, or OMP_NUM_THREADS")
    add("--push-to-hub", metavar="REPO", help="upload the finished checkpoint")
    _add_hub(add)

    add = command("phrases", "print a prompt that asks for a domain's wording", checkpoint=False)
    add("--ontology", type=Path, required=True, help="the slots and values")

    add = command("evaluate", "score a checkpoint")
    _add_data(add, "replaces the checkpoint's")
    add("--split", choices=["train", "validation", "test"], default="test", help="default: test")
    add("--input", choices=["transcript", "top", "nbest"], help="default: ASR where the data has it")
    add("--slots", nargs="+", default=[], metavar="SLOT", help="score the goal on these slots only")
    add("--json", action="store_true", help="print the scores as one JSON object")
    add("--predictions", type=Path, metavar="FILE", help="write each dialogue's results as JSON Lines")
    add("--tracker-output", type=Path, metavar="FILE", help="write the DSTC2 challenge's tracker-output format")
    add("--report", type=Path, metavar="FILE", help="write an HTML page of scores and mistakes")
    _add_runtime(add)

    add = command("track", "talk to a tracker, or stream JSON Lines through it")
    add("file", nargs="?", type=Path, help="turns or dialogues, one a line; default: standard input")
    add("--ontology", type=Path, help="replaces the checkpoint's")
    add("--evidence", action="store_true", help="add the words behind each change")
    add("--pretty", action="store_true", help="show a file or a pipe as a conversation, not as JSON Lines")
    add(
        "--csv",
        type=Path,
        metavar="FILE",
        help="write the results as a CSV file for correcting, the least sure dialogues first",
    )
    add("--now", metavar="ISO_TIME", help='the date and time against which "tomorrow" is read; default: the clock')
    _add_runtime(add)

    add = command("demo", "serve a page on this machine for talking to a tracker", default="base")
    add("--ontology", type=Path, help="replaces the checkpoint's")
    add("--port", type=int, help="default: the first free one from 7860")
    _add_runtime(add)

    add = command("serve", "answer POST /track over HTTP, storing nothing")
    add("--ontology", type=Path, help="replaces the checkpoint's")
    add("--host", default="127.0.0.1", help="default: 127.0.0.1, which only this machine can reach")
    add("--port", type=_port, default=8000, help="default: 8000")
    add("--workers", type=_positive, default=1, help="processes, at most one for each core; default: 1")
    _add_runtime(add)

    add = command("export", "write a small Python package that tracks without torch")
    add("--name", required=True, help="the name to import, such as trip_tracker")
    add("--output-dir", type=Path, required=True, help="becomes a folder for `pip install`")
    add("--ontology", type=Path, help="replaces the checkpoint's")
    add("--overwrite", action="store_true", help="replace an earlier export of this name")
    add("--revision", help="the branch, tag or commit of a Hub repository to read")

    add = command("convert", "write a dataset in another format", checkpoint=False)
    _add_data(add, "checks the labels; with no --dataset, dialogues are generated for it")
    add("--output-dir", type=Path, required=True)
    add("--format", choices=["jsonl", "csv", "parquet"], default="jsonl")
    add("--slot-columns", action="store_true", help="give a CSV file a column for each slot")
    add("--overwrite", action="store_true", help="write into a folder that is not empty")
    add("--push-to-hub", metavar="REPO", help="upload the Parquet export as a dataset")
    _add_hub(add)

    add = command("push", "upload a checkpoint to the Hub")
    add("repo", help="such as your-name/shop-tracker")
    add("--ontology", type=Path, help="replaces the checkpoint's")
    _add_hub(add)
    return parser


def _add_data(add: Any, ontology_help: str) -> None:
    named = "demo (default), woz, woz-de, woz-it, dstc2, sgd, multiwoz"
    add(
        "--dataset", action="append", help=f"{named}, your own file or folder, or a Hub dataset; training takes several"
    )
    add("--data-dir", action="append", type=Path, help="a local copy of a named corpus, instead of the download")
    add("--ontology", type=Path, help=ontology_help)
    add("--csv-labels", choices=["state", "changes"], help="whether a CSV row has the whole goal or only what changed")
    add(
        "--csv-slots",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="the CSV columns that are slots; others are ignored",
    )
    add("--csv-encoding", metavar="NAME", help="such as cp1250; default: UTF-8, UTF-16 or Windows-1252")


def _add_hub(add: Any) -> None:
    add("--private", action="store_true", default=None, help="make a new repository private")
    add("--revision", help="the branch to upload to")
    add("--token", help="default: HF_TOKEN, or the token of `hf auth login`")


def _add_runtime(add: Any) -> None:
    add("--revision", help="the branch, tag or commit of a Hub repository to read")
    add("--backend", choices=["torch", "onnx"], help="default: onnx for the tuned recipe on a CPU")
    add("--device", default="cpu", help="default: cpu")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > _LAST_PORT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port, from 0 to {_LAST_PORT}")
    return int(text)


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
