"""Rebuilds the tables of docs/results.md through the public commands.

    python benchmarks/results.py --data DIR --paper-vectors en_core_web_lg [--only REGEX]

DIR holds `woz/`, `dstc2/`, `sgd/` and `multiwoz/`. Finished runs are kept in --runs and not repeated.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

Record = dict[str, Any]
DSTC2_SLOTS = ("food", "area", "pricerange")


class Experiment(NamedTuple):
    name: str
    dataset: str = "woz"
    settings: str = ""
    paper: bool = False
    seeds: int = 3
    variant: str = ""  # how the training data is altered: "unseen", "text", or a number of dialogues
    from_none: bool = False


EXPERIMENTS = [
    Experiment("tuned"),
    Experiment("tuned from none", from_none=True),
    Experiment("tuned sgd", "sgd", seeds=2, from_none=True),
    Experiment("tuned multiwoz", "multiwoz", seeds=1),
    Experiment("tuned multiwoz from none", "multiwoz", seeds=1, from_none=True),
    Experiment("tuned dstc2", "dstc2"),
    Experiment("tuned dstc2 from none", "dstc2", from_none=True),
    Experiment("tuned german", "woz-de"),
    Experiment("tuned italian", "woz-it"),
    Experiment("tuned food as text", variant="text"),
    Experiment("tuned unseen foods", seeds=1, variant="unseen"),
    *(Experiment(f"tuned {size} dialogues", variant=str(size)) for size in (0, 10, 50)),
    Experiment("tuned without acts", settings="system_acts=false", seeds=1),
    Experiment("paper", paper=True, seeds=5),
    Experiment("paper without variational dropout", settings="variational_dropout=false", paper=True),
    Experiment("paper without char-cnn", settings="char_cnn=false", paper=True),
    Experiment("paper without word features", "woz", "char_cnn=false tag_features=false match_features=false", True),
    Experiment("paper dstc2", "dstc2", paper=True),
]


def sim_dst(*args: Any) -> str:
    command = [sys.executable, "-m", "modeling_sim.cli", *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "OMP_NUM_THREADS": "1"})
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)}\n{done.stderr[-2000:]}")
    return done.stdout


def read_jsonl(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def altered_woz(variant: str, seed: int, woz: Path, folder: Path) -> tuple[list[Any], set[str]]:
    """Training arguments for an altered copy of WoZ, and the foods that it withholds."""
    ontology, rng = json.loads((woz / "ontology.json").read_text(encoding="utf-8")), random.Random(seed)
    if variant == "0":
        return ["--ontology", woz / "ontology.json"], set()
    splits = {split: read_jsonl(woz / f"{split}.jsonl") for split in ("train", "validation")}
    unseen: set[str] = set()
    if variant == "unseen":
        foods = ontology["informable"]["food"]
        unseen = set(rng.sample(foods, len(foods) // 3))
        ontology["informable"]["food"] = [food for food in foods if food not in unseen]
        # A dialogue goes if it names a withheld food anywhere: in a label, an act or its text.
        named = re.compile(rf"\b({'|'.join(map(re.escape, unseen))})\b", re.IGNORECASE)
        splits = {split: [row for row in rows if not named.search(json.dumps(row))] for split, rows in splits.items()}
    elif variant == "text":
        ontology["informable"]["food"] = {"type": "text"}
    else:  # a small team has no validation split either
        splits = {"train": rng.sample(splits["train"], int(variant))}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ontology.json").write_text(json.dumps(ontology))
    for split, rows in splits.items():
        (folder / f"{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return ["--dataset", folder], unseen


def unseen_recall(gold: list[Record], predicted: list[Record], unseen: set[str]) -> Record:
    """Of the turns that change the food to a withheld one, the share after which the tracker holds it.

    A mention is such a turn in which the user spells the food out.
    """
    changes, mentions = [], []
    for dialogue, results in zip(gold, predicted, strict=True):
        before = None
        for turn, result in zip(dialogue["turns"], results["turns"], strict=True):
            food = turn["state"].get("food")
            if food != before and food in unseen:
                changes.append(result["state"].get("food") == food)
                if food in turn["user"].lower():
                    mentions.append(changes[-1])
            before = food
    return {"mentions found": statistics.mean(mentions), "changes found": statistics.mean(changes)}


def glad_joint_goal(woz: Path, predicted: list[Record]) -> float:
    """As GLAD scores WoZ test: against each turn's `belief_state`. Our own score accumulates the turn labels."""
    dialogues = json.loads((woz / "woz_test_en.json").read_text(encoding="utf-8"))
    turns = (turn for dialogue in dialogues for turn in dialogue["dialogue"])
    right = []
    for turn, result in zip(turns, (result for row in predicted for result in row["turns"]), strict=True):
        goals = (goal for entry in turn["belief_state"] if entry["act"] != "request" for goal in entry["slots"])
        gold = {(slot.strip(), value.strip().replace("center", "centre")) for slot, value in goals}
        right.append(gold == set(result["state"].items()))
    return statistics.mean(right)


def measure(experiment: Experiment, seed: int, args: argparse.Namespace) -> Record:
    folder = args.runs / f"{experiment.name.replace(' ', '-')}-{seed}"
    saved, woz = folder / "scores.json", args.runs / "woz"
    if saved.exists():
        return json.loads(saved.read_text())
    corpus = ["--dataset", experiment.dataset, "--data-dir", args.data / experiment.dataset.partition("-")[0]]
    data, unseen = (
        altered_woz(experiment.variant, seed, woz, folder / "data") if experiment.variant else (corpus, set())
    )
    options = [part for setting in experiment.settings.split() for part in ("--set", setting)]
    options += ["--from", "none"] if experiment.from_none else []
    if experiment.paper:
        options += ["--recipe", "paper", "--vectors", args.paper_vectors, "--spacy-model", args.spacy_model]
    model = folder / "model"
    sim_dst("train", *data, *options, "--seed", seed, "--threads", 1, "--resume", "--output-dir", model)

    def evaluate(*more: Any) -> Record:
        return json.loads(sim_dst("evaluate", model, *corpus, "--json", *more))

    outputs = ["--predictions", folder / "test.jsonl"]
    if unseen:
        outputs += ["--ontology", woz / "ontology.json"]
    if experiment.dataset == "dstc2":
        outputs += ["--tracker-output", folder / "challenge.json"]
    test = evaluate(*outputs)
    training = json.loads((model / "training.json").read_text())
    validation = evaluate("--split", "validation") if experiment.variant.isdigit() else training["validation"]
    scores = {"validation": validation["joint_goal"], "input": test["input"], "vectors": test["vectors"]}
    scores |= {name: test[name] for name in ("joint_goal", "turn_request", "calibration_error")}
    if experiment.dataset == "dstc2":
        scores["three slots"] = evaluate("--slots", *DSTC2_SLOTS)["joint_goal"]
    if experiment.dataset == "dstc2" and experiment.paper:
        scores["from transcripts"] = evaluate("--slots", *DSTC2_SLOTS, "--input", "transcript")["joint_goal"]
    if experiment.dataset == "woz" and experiment.paper:
        scores["GLAD's scoring"] = glad_joint_goal(args.data / "woz", read_jsonl(folder / "test.jsonl"))
    scores |= {f"official, {services}": score for services, score in test.get("official_joint_goal", {}).items()}
    if unseen:
        scores |= unseen_recall(read_jsonl(woz / "test.jsonl"), read_jsonl(folder / "test.jsonl"), unseen)
    saved.write_text(json.dumps(scores))
    return scores


def row(name: str, runs: list[Record]) -> str:
    def cell(key: str, scale: int = 100, digits: int = 1) -> str:
        values = [scale * run[key] for run in runs if key in run]
        spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
        return f"{statistics.mean(values):.{digits}f}{spread}" if values else ""

    other = "; ".join(f"{key} {cell(key)}" for key in runs[0] if " " in key)
    cells = [*map(cell, ("validation", "joint_goal", "turn_request")), cell("calibration_error", 1, 3), other]
    return f"| {name} | {len(runs)} | {' | '.join(cells)} | {runs[0]['input']} | {runs[0]['vectors']} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs/results"))
    parser.add_argument("--paper-vectors", default="glove.840B.300d")
    parser.add_argument("--spacy-model", default="en_core_web_sm")
    parser.add_argument("--only", default="", help="a regular expression over the experiments' names")
    parser.add_argument("--seeds", type=int, help="this many seeds each, instead of those of docs/results.md")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at once, a thread each")
    args = parser.parse_args()
    if not (args.runs / "woz").exists():
        sim_dst("convert", "--dataset", "woz", "--data-dir", args.data / "woz", "--output-dir", args.runs / "woz")

    chosen = [experiment for experiment in EXPERIMENTS if re.search(args.only, experiment.name)]
    if not (args.data / "woz" / "woz_train_it.json").exists():
        print("Italian is left out: its files are not in --data.", file=sys.stderr)
        chosen = [experiment for experiment in chosen if experiment.dataset != "woz-it"]
    print("| Run | Seeds | Validation | Test joint goal | Turn request | Calibration error | Other | Input | Vectors |")
    print("|---|---|---|---|---|---|---|---|---|")
    with ThreadPoolExecutor(args.jobs) as pool:
        jobs = {e.name: [pool.submit(measure, e, seed, args) for seed in range(args.seeds or e.seeds)] for e in chosen}
        for name, futures in jobs.items():
            print(row(name, [future.result() for future in futures]), flush=True)


if __name__ == "__main__":
    main()
