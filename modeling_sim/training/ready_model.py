"""Rebuilds `base`, the ready model.

    python -m modeling_sim.training.ready_model --data DIR --output-dir runs/base

DIR holds `sgd/`, `multiwoz/` and `slots/`; docs/model.md says where they come from. The run can be interrupted and
started again. When it ends, its checkpoint replaces the package's.
"""

import argparse
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from ..checkpoint_reading import BASE_FOLDER
from ..ontology import Ontology
from .corpus import Corpus
from .options import TrainingOptions
from .phrase_bank import held_out_dialogues
from .preparation import Setup, new_model
from .ready_data import ready_data
from .recipes import RECIPES
from .run import run

PACKAGE = Path(__file__).parent.parent
_BANK = Corpus(
    "custom", "the phrase bank", {}, None, "The phrase bank of sim-dst, model-written and model-labelled; Apache-2.0."
)
_RECIPE = replace(
    RECIPES["tuned"],
    model={
        "scorer": "candidates",
        "hidden_size": 96,
        "input_size": 96,
        "head_size": 128,
        "candidate_size": 64,
        "dropout": 0.15,
        "query_dropout": 0.25,
    },
    epochs=20,
    turn_budget=0,
    batch_turns=96,
    learning_rate=5e-3,
    orthogonal_steps=True,
    averaging=0.995,
    epoch_dialogues=5_000,
    corpus_share=0.035,
    bank=1.0,
    invented=0.12,
    lower_case=0.2,
)


def prepare(data: Path, options: TrainingOptions) -> Setup:
    recipe = _RECIPE.with_settings(list(options.settings))
    corpora, train = ready_data(data)
    torch.manual_seed(options.seed)
    model = new_model(recipe, recipe.vectors, None, Ontology.load(PACKAGE / "cli" / "example.json"), [], "en")
    model.config.trained_on = [corpus.name for corpus in corpora]
    validation = held_out_dialogues(renderings=1)
    return Setup(
        *(recipe, [_BANK, *corpora], model, train, validation),
        synthetic=True,
        input="transcript",
        language="en",
        fine_tuned=False,
        base_model=recipe.vectors,
        is_ready_model=True,
    )


def install(checkpoint: Path) -> None:
    """Without the code that a checkpoint carries, since the package is that code."""
    shutil.rmtree(BASE_FOLDER, ignore_errors=True)
    shutil.copytree(checkpoint, BASE_FOLDER, ignore=shutil.ignore_patterns("*.py", "*.png", ".*", "__pycache__"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--output-dir", type=Path, required=True)
    parser.add_argument("--set", dest="settings", action="append", default=[], metavar="NAME=VALUE")
    args = parser.parse_args()
    options = TrainingOptions(output_dir=args.output_dir, settings=args.settings, resume=True)
    install(run(options, partial(prepare, args.data)))


if __name__ == "__main__":
    main()
