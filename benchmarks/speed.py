"""Times every interface, each case in a process of its own. Run it on an idle machine.

    python benchmarks/speed.py CHECKPOINT --woz DIR [--dstc2 DIR] [--conversations DIR] [--only REGEX] [--plot FILE]

No dialogue is timed twice in a process, and the first use of each word is inside a timing.
"""

import argparse
import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from service_load import serve_under_load

Record = dict[str, Any]
WAYS = ("load", "pipeline", "torch")  # `modeling_sim.load`, the pipeline's default backend, and its backend="torch"
SIZES = (100, 1_000, 10_000, 100_000)
CLI = [sys.executable, "-m", "modeling_sim.cli"]
FIRST_ANSWER = "import sys, {0}; {0}.load(*sys.argv[1:])('a cheap thai place')"


def timed(call: Callable[..., Any], *args: Any, **kwargs: Any) -> float:
    started = time.perf_counter()
    call(*args, **kwargs)
    return time.perf_counter() - started


def latency(seconds: Iterable[float]) -> Record:
    ordered = sorted(seconds)
    return {"median ms": 1e3 * statistics.median(ordered), "p99 ms": 1e3 * ordered[int(0.99 * len(ordered))]}


def read_split(folder: Path, split: str) -> list[Record]:
    return [json.loads(line) for line in (folder / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()]


def large_ontology(woz: Path, size: int) -> Record:
    """WoZ's, grown by a slot of names like "golden kavori thai kitchen", which share most of their words."""
    ontology, rng = json.loads((woz / "ontology.json").read_text()), random.Random(0)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    rare = ["".join(rng.choices(syllables, k=3)) for _ in range(size // 3)]
    common = [
        "the",
        "golden",
        "old",
        "new",
        "little",
        "royal",
        "north",
        "city",
        "good",
        *ontology["informable"]["food"],
    ]
    kinds = ["kitchen", "restaurant", "bar", "house", "cafe", "grill", "garden", "place", "inn"]
    names: set[str] = set()
    while len(names) < size - sum(map(len, ontology["informable"].values())):
        names.add(" ".join([*rng.sample(common, rng.randint(0, 2)), rng.choice(rare), rng.choice(kinds)]))
    return {**ontology, "informable": {**ontology["informable"], "venue": sorted(names)}}


class Cases:
    """The cases that go through the Python interface. Each returns its figures."""

    def __init__(self, checkpoint: str, work: Path, way: str, threads: int) -> None:
        self.work, self.dialogues = work, read_split(work / "woz", "test")
        if way == "load":
            from modeling_sim import load

            open_tracker = partial(load, checkpoint, threads=threads)
        else:
            import torch
            from transformers import AutoModel, AutoProcessor, Pipeline, PreTrainedModel, pipeline  # noqa: F401

            torch.set_num_threads(threads)
            options = {"trust_remote_code": True, **({"backend": "torch"} if way == "torch" else {})}
            open_tracker = partial(pipeline, "dialogue-state-tracking", model=checkpoint, **options)
        started = time.perf_counter()
        self.tracker = open_tracker()
        self.load_seconds = time.perf_counter() - started
        self.tracker("warm up")

    def load(self) -> Record:
        return {"s": self.load_seconds}

    def conversations(self, folder: str) -> Record:
        """Each domain is a folder with an ontology.json and a test.jsonl."""
        seconds = []
        for ontology in sorted(Path(folder).glob("*/ontology.json")):
            for dialogue in read_split(ontology.parent, "test"):
                session = self.tracker.session(ontology, now=dialogue.get("now"))
                seconds += [timed(session.update, turn["user"], turn.get("system")) for turn in dialogue["turns"]]
        return latency(seconds)

    def new_ontology(self) -> Record:
        """Twelve slots of five values, in words that no earlier ontology had."""
        words = iter(sorted(word for word in self.tracker.processor.lexicon.pieces.get_vocab() if word.isalpha())[::7])
        ontologies = [{"informable": {next(words): list(islice(words, 5)) for _ in range(12)}} for _ in range(20)]
        return {"median ms": latency(timed(self.tracker.session, ontology) for ontology in ontologies)["median ms"]}

    def session(self, heard: str = "user", evidence: bool = False) -> Record:
        seconds = []
        for dialogue in self.dialogues:
            session = self.tracker.session()
            for turn in dialogue["turns"]:
                context = {name: turn.get(name) for name in ("system", "system_acts", heard)}
                seconds.append(timed(session.update, **context, evidence=evidence))
        return latency(seconds)

    def asr(self) -> Record:
        self.dialogues = read_split(self.work / "dstc2", "test")[:200]
        return self.session(heard="asr")

    def batch(self) -> Record:
        def rate(dialogues: list[Record]) -> float:
            return sum(len(row["turns"]) for row in dialogues) / timed(self.tracker, dialogues)

        return {
            "turns/s in the first call": rate(read_split(self.work / "woz", "train")[:400]),
            "turns/s": rate(self.dialogues),
        }

    def automodel(self) -> Record:
        import torch

        turns = [turn for dialogue in self.dialogues for turn in dialogue["turns"]]
        model, processor = self.tracker.model, self.tracker.processor
        with torch.inference_mode():
            single = latency(timed(lambda t: model(**processor([t])), turn) for turn in turns[:600])
            batches = [turns[start : start + 64] for start in range(600, len(turns), 64)]
            return {
                **single,
                "turns/s": len(turns[600:]) / sum(timed(lambda b: model(**processor(b)), b) for b in batches),
            }

    def values(self, size: int) -> Record:
        ontology, rng = large_ontology(self.work / "woz", size), random.Random(0)
        ready = timed(self.tracker.session, ontology)
        session = self.tracker.session(ontology)
        turns = [turn for dialogue in self.dialogues[:100] for turn in dialogue["turns"]]
        texts = [f"{t['user']} at {rng.choice(ontology['informable']['venue'])}" for t in turns]
        seconds = (timed(session.update, text, turn.get("system")) for text, turn in zip(texts, turns, strict=True))
        return {"ready s": ready, **latency(seconds)}

    def length(self) -> Record:
        turns = [turn for dialogue in self.dialogues for turn in dialogue["turns"]]
        text, figures = " ".join(turn["user"] for turn in turns), {}
        for size in (1_000, 10_000):
            pieces = (text[start : start + size] for start in range(0, 5 * size, size))
            figures[f"{size:,} characters ms"] = latency(timed(self.tracker, piece) for piece in pieces)["median ms"]
        for start, size in ((0, 100), (100, 1_000)):
            figures[f"{size:,} turns ms"] = 1e3 * timed(self.tracker, {"turns": turns[start : start + size]})
        return figures

    def growth(self) -> Record:
        rng, session, peaks = random.Random(0), self.tracker.session(), []
        for turns in (100, 200_000):
            for _ in range(turns):
                session.update(" ".join("".join(rng.choices("abcdefghilmnoprstu", k=8)) for _ in range(5)))
            peaks.append(int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize())
        return {"growth MB": (peaks[1] - peaks[0]) / 1e6}


def run(command: list[Any]) -> Record:
    """A process's wall time and peak memory, or the figures that it prints."""
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if status:
        raise RuntimeError(text[-2000:])
    figures = json.loads(text.rpartition("FIGURES")[2]) if "FIGURES" in text else {"s": seconds}
    return {**figures, "peak MB": usage.ru_maxrss / 1e3}


def medians(command: list[Any], repeats: int) -> Callable[[], Record]:
    def measure() -> Record:
        runs = [run(command) for _ in range(repeats)]
        return {key: statistics.median(figures[key] for figures in runs) for key in runs[0]}

    return measure


def plan(args: argparse.Namespace, work: Path) -> dict[str, Callable[[], Record]]:
    def case(
        name: str, way: str, *more: Any, threads: int = 1, repeats: int = 1, checkpoint: str = args.checkpoint
    ) -> Callable[[], Record]:
        arguments = json.dumps([checkpoint, str(work), way, threads, name, *more])
        return medians([sys.executable, __file__, "--case", arguments], repeats)

    def exported() -> Record:
        """Its size with its dependencies, in an environment that has nothing else."""
        package, python = work / "exported", work / "env" / "bin" / "python"
        run([*CLI, "export", args.checkpoint, "--name", "small_tracker", "--output-dir", package])
        run([sys.executable, "-m", "venv", "--without-pip", work / "env"])
        run([sys.executable, "-m", "pip", "--python", python, "install", package])
        sizes = {path: path.stat().st_size / 1e6 for path in (work / "env" / "lib").rglob("*") if path.is_file()}
        bytecode = sum(size for path, size in sizes.items() if path.suffix == ".pyc")
        first_answer = medians([python, "-c", FIRST_ANSWER.format("small_tracker")], 5)()
        return {"installed MB": sum(sizes.values()), "MB of it bytecode": bytecode, **first_answer}

    def piped(count: int) -> Record:
        turns = ({**turn, "id": row["id"]} for row in read_split(work / "woz", "train") for turn in row["turns"])
        (work / "turns.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in islice(turns, count)))
        return run(["sh", "-c", 'cat "$0" | "$@"', work / "turns.jsonl", *CLI, "track", args.checkpoint])

    def train(*options: Any) -> Record:
        folder = work / "run"
        figures = run([*CLI, "train", *options, "--overwrite", "--output-dir", folder])
        history = json.loads((folder / "training.json").read_text())["history"]
        return {**figures, "epoch s": statistics.median(row["seconds"] for row in history)}

    woz, cores = ["--dataset", "woz", "--data-dir", args.woz], os.cpu_count() or 1
    cases: dict[str, Callable[[], Record]] = {}
    for way in WAYS:
        cases[f"one turn, {way}"] = case("session", way)
        cases[f"batch, {way}"] = case("batch", way, threads=cores, repeats=5)
        cases[f"opening, {way}"] = case("load", way)
        cases[f"new ontology of 12 slots, {way}"] = case("new_ontology", way)
        if args.dstc2:
            cases[f"10-best turn, {way}"] = case("asr", way)
        cases |= {f"{size:,} values, {way}": case("values", way, size) for size in SIZES}
    if args.conversations:
        cases["conversations, base"] = case("conversations", "load", str(args.conversations), checkpoint="base")
    (work / "large.json").write_text(json.dumps(large_ontology(work / "woz", 10_000)))
    (work / "tenfold").mkdir()
    for name, copies in (("train.jsonl", 10), ("validation.jsonl", 10), ("ontology.json", 1)):
        (work / "tenfold" / name).write_bytes((work / "woz" / name).read_bytes() * copies)
    return cases | {
        "new process to first answer, load": medians(
            [sys.executable, "-c", FIRST_ANSWER.format("modeling_sim"), args.checkpoint], 5
        ),
        "exported package": exported,
        "serve, 2 workers": lambda: serve_under_load(
            [*CLI, "serve", args.checkpoint], read_split(work / "woz", "test"), args.serve_seconds
        ),
        "one turn with evidence, load": case("session", "load", "user", True),
        "track from a pipe, 10 turns": lambda: piped(10),
        "track from a pipe, 2,500 turns": lambda: piped(2_500),
        "AutoModel": case("automodel", "torch"),
        "long inputs": case("length", "load"),
        "memory over 200,000 turns of new words": case("growth", "load"),
        "--help": lambda: run([*CLI, "--help"]),
        "evaluate, WoZ test": lambda: run([*CLI, "evaluate", args.checkpoint, *woz]),
        "convert, WoZ to Parquet": lambda: run(
            [*CLI, "convert", *woz, "--format=parquet", "--output-dir", work / "pq"]
        ),
        "train, WoZ": lambda: train(*woz),
        "train, an ontology alone": lambda: train("--ontology", work / "woz" / "ontology.json"),
        "train, 10,000 values, 2 epochs": lambda: train(*woz, "--ontology", work / "large.json", "--epochs", 2),
        "train, ten times WoZ, 1 epoch": lambda: train("--dataset", work / "tenfold", "--epochs", 1),
    }


def plot(figures: dict[str, Record], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 3.3), layout="constrained")
    axes = figure.subplots()
    for way in WAYS:
        axes.loglog(SIZES, [figures[f"{size:,} values, {way}"]["median ms"] for size in SIZES], "o-", label=way)
    axes.set(xlabel="Values in the ontology", ylabel="Median ms per turn, one thread")
    axes.grid(which="both", alpha=0.2)
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    if sys.argv[1:2] == ["--case"]:
        checkpoint, work, way, threads, name, *more = json.loads(sys.argv[2])
        print("FIGURES", json.dumps(getattr(Cases(checkpoint, Path(work), way, threads), name)(*more)))
        return
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint")
    parser.add_argument("--woz", type=Path, required=True)
    parser.add_argument("--dstc2", type=Path)
    parser.add_argument("--conversations", type=Path, help="a folder of domains, on which to time `base`")
    parser.add_argument("--serve-seconds", type=float, default=60)
    parser.add_argument("--only", default="", help="a regular expression over the cases' names")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(vars(args).get, ("woz", "dstc2")):
            run(
                [
                    *CLI,
                    "convert",
                    "--dataset",
                    name,
                    "--data-dir",
                    vars(args)[name],
                    "--output-dir",
                    Path(folder) / name,
                ]
            )
        for name, case in plan(args, Path(folder)).items():
            if re.search(args.only, name):
                figures[name] = case()
                print(
                    f"{name:<42}",
                    "; ".join(f"{value:,.2f} {unit}" for unit, value in figures[name].items()),
                    flush=True,
                )
    if args.plot:
        plot(figures, args.plot)


if __name__ == "__main__":
    main()
