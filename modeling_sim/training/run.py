"""A whole training run: checks everything, then trains and saves."""

import gc
import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.tracking import get_available_trackers

from ..checkpoint import checkpoint_files, write_folder
from .batches import Curriculum
from .card import write_card
from .curves import plot_curves
from .labels import INPUTS
from .loop import Trainer
from .notes import note
from .options import TrainingOptions
from .preparation import Setup, prepare
from .run_folder import RunFolder


def train(**arguments: Any) -> Path:
    """Trains a tracker and returns its folder. The arguments are the fields of `TrainingOptions`.

    >>> modeling_sim.train(dataset="dialogues.jsonl", ontology="shop.json", output_dir="runs/shop")
    """
    return run(TrainingOptions(**arguments), prepare)


def run(options: TrainingOptions, prepare: Callable[[TrainingOptions], Setup]) -> Path:
    folder = RunFolder(Path(options.output_dir))
    folder.check(options.resume, options.overwrite)
    if options.resume and folder.finished:
        note(f"{folder.path} is already finished.")
        return folder.path
    threads = torch.get_num_threads()
    try:
        accelerator = _accelerator(options)
        _train(options, folder, prepare, accelerator)
        # The distributed model must go before its process group. As the group's last owner it would wait for the
        # group's threads while holding the GIL, which they may need, and the process would never end.
        accelerator.free_memory()
        gc.collect()
        accelerator.end_training()
    finally:
        folder.release()
        torch.set_num_threads(threads)
        gc.unfreeze()
    return folder.path


def _train(
    options: TrainingOptions, folder: RunFolder, prepare: Callable[[TrainingOptions], Setup], accelerator: Accelerator
) -> None:
    with accelerator.main_process_first():
        setup = prepare(options)
    fingerprint = _fingerprint(setup, options, accelerator)
    if accelerator.is_main_process:
        folder.claim(options.resume, options.overwrite)
    accelerator.wait_for_everyone()

    processor = setup.model.processor
    rewordings = next((corpus.rewordings for corpus in setup.corpora if corpus.rewordings), ())
    curriculum = Curriculum(setup.train, processor, setup.recipe, options.seed, rewordings, setup.phrases)
    trainer = Trainer(setup.model, curriculum, setup.validation, accelerator)
    if options.resume and (state := folder.load(fingerprint)):
        trainer.restore(state)
        note(f"Resuming after epoch {len(trainer.history)}.")
    data = "synthetic dialogues" if setup.synthetic else INPUTS[setup.input]
    note(
        f"Training {setup.model.num_parameters():,} parameters on {accelerator.device.type}, "
        f"{accelerator.num_processes} process(es) of {torch.get_num_threads()} thread(s); validating on {data}."
    )
    accelerator.init_trackers("logs", {"recipe": setup.recipe.name, "seed": options.seed})
    outcomes = trainer.train(
        lambda state: folder.save(state, fingerprint), "synthetic " if setup.synthetic else "", setup.calibrates
    )
    if not accelerator.is_main_process:
        return

    summary = {
        **setup.summary(),
        "seed": options.seed,
        "parameters": trainer.kept.num_parameters(),
        "best_epoch": trainer.best_epoch,
        "validation": outcomes.scores(),
        "history": trainer.history,
    }
    trainer.kept.card = write_card(summary)
    record = {"training.json": json.dumps(summary, indent=1).encode(), "curves.png": plot_curves(summary)}
    write_folder(checkpoint_files(trainer.kept, processor) | record, folder.path)
    folder.finish()
    scores = summary["validation"]
    choice = "the last" if setup.recipe.keep_last else "the best"
    note(
        f"Saved epoch {trainer.best_epoch}, {choice}, to {folder.path}. "
        f"Validation ({data}, {scores['turns']:,} turns): "
        f"joint goal {scores['joint_goal']:.1%}, turn request {scores['turn_request']:.1%}."
    )


def _accelerator(options: TrainingOptions) -> Accelerator:
    available = list(map(str, get_available_trackers()))
    for name in set(options.log_with or ()) - set(available):
        raise ValueError(
            f"the tracker {name!r} is unknown or not installed; installed: {', '.join(available) or 'none'}"
        )
    # Without cpu=True, processes that torchrun starts on a CPU would each train alone.
    cpu = not torch.cuda.is_available()
    accelerator = Accelerator(
        cpu=cpu, mixed_precision=options.mixed_precision, log_with=options.log_with, project_dir=options.output_dir
    )
    if cpu and accelerator.mixed_precision == "fp16":
        raise ValueError("fp16 needs a GPU; on a CPU use --mixed-precision bf16")
    if int(os.environ.get("WORLD_SIZE", 1)) != accelerator.num_processes:
        raise ValueError("these processes would train independent copies into one folder; use `accelerate launch`")
    # The model is too small to gain from a second thread, which beside other jobs costs much.
    torch.set_num_threads(options.threads or int(os.environ.get("OMP_NUM_THREADS") or 1))
    return accelerator


def _fingerprint(setup: Setup, options: TrainingOptions, accelerator: Accelerator) -> dict[str, Any]:
    """What must be the same for a run to resume exactly."""
    processor = setup.model.processor
    dialogues, data = setup.train + setup.validation, hashlib.sha256()
    for ontology in dict.fromkeys([processor.ontology, *(d.ontology for d in dialogues if d.ontology)]):
        data.update(json.dumps(ontology.to_dict()).encode())
    for dialogue in dialogues:
        data.update(json.dumps([turn._replace(place="") for turn in dialogue.turns], default=str).encode())
    return {
        **asdict(setup.recipe),
        "vectors": hashlib.sha256(processor.lexicon.table.tobytes()).hexdigest(),
        "spacy_model": setup.model.config.tagger_name,
        "data or ontology": data.hexdigest(),
        "phrases": hashlib.sha256(repr(setup.phrases).encode()).hexdigest(),
        "seed": options.seed,
        "fine-tuning": setup.fine_tuned,
        "processes": accelerator.num_processes,
        "mixed precision": accelerator.mixed_precision,
    }
