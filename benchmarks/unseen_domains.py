"""Scores the ready model, and what is trained from it without labels, on conversations in domains that it has not seen.

    python benchmarks/unseen_domains.py --conversations DIR

Each folder in DIR has `ontology.json`, `phrases.json` and `test.jsonl`. Finished runs are kept in --runs.
"""

import argparse
import statistics
from pathlib import Path
from typing import Any

import modeling_sim
from modeling_sim.training.corpus import load_corpus
from modeling_sim.training.labels import conform
from modeling_sim.training.metrics import Outcomes
from modeling_sim.training.options import DataOptions

STEPS = ("base", "ontology", "phrases")
COLUMNS = (
    "joint_goal",
    "slot_f1",
    "turn_request",
    "task_accuracy",
    "sure_joint_goal",
    "sure_share",
    "calibration_error",
)


def measure(step: str, seed: int, domains: list[Path], runs: Path) -> dict[str, Any]:
    """Over the turns of all domains together. `slot_f1` is the mean over slots."""
    dialogues, results = [], []
    for domain in domains:
        checkpoint: Any = "base"
        if step != "base":
            phrases = domain / "phrases.json" if step == "phrases" else None
            folder = runs / f"{domain.name}-{step}-{seed}"
            checkpoint = modeling_sim.train(
                ontology=domain / "ontology.json", phrases=phrases, seed=seed, output_dir=folder, resume=True
            )
        corpus = load_corpus(DataOptions(dataset=domain))
        assert corpus.ontology
        own = conform(corpus.split("test"), corpus.ontology, strict=True)
        results += modeling_sim.load(checkpoint, corpus.ontology).tracker().track([d.turns for d in own])
        dialogues += [dialogue._replace(ontology=corpus.ontology) for dialogue in own]
    scores = Outcomes(dialogues, results, dialogues[0].ontology).scores()
    return scores | {"slot_f1": statistics.mean(scores["slot_f1"].values())}


def cell(values: list[float]) -> str:
    spread = f" ± {100 * statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{100 * statistics.mean(values):.1f}{spread}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--conversations", type=Path, required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs/unseen"))
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    domains = sorted(path.parent for path in args.conversations.glob("*/test.jsonl"))
    print(f"| Step | Seeds | {' | '.join(COLUMNS)} |")
    for step in args.steps:
        runs = [measure(step, seed, domains, args.runs) for seed in range(1 if step == "base" else args.seeds)]
        print(
            f"| {step} | {len(runs)} | {' | '.join(cell([run[name] for run in runs]) for name in COLUMNS)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
