"""`sim-dst train`: checks everything, then trains, saves and perhaps uploads."""

import hashlib
import json
import os
from argparse import Namespace
from dataclasses import asdict
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.tracking import get_available_trackers

from ..checkpoint import checkpoint_files, write_folder
from ..training.batches import Curriculum
from ..training.card import write_card
from ..training.curves import plot_curves
from ..training.labels import INPUTS, as_record
from ..training.loop import Trainer
from ..training.run_folder import RunFolder
from ..uploading import require_token
from .corpus import generate_dialogues
from .loading import is_first_process, load_model, note
from .push import push
from .training_setup import Setup, prepare

_MAX_THREADS = 4  # the model is too small to gain from more


def run(args: Namespace) -> None:
    folder = RunFolder(args.output_dir)
    folder.check(args.resume, args.overwrite)
    if args.push_to_hub:
        require_token(args.token, args.push_to_hub)
    if args.resume and folder.finished:
        note(f"{args.output_dir} is already finished.")
    else:
        try:
            _train(args, folder)
        finally:
            folder.release()
    if args.push_to_hub and is_first_process():
        push(load_model(str(args.output_dir)), args.push_to_hub, args, str(args.output_dir))


def _train(args: Namespace, folder: RunFolder) -> None:
    accelerator = _accelerator(args)
    with accelerator.main_process_first():
        setup = prepare(args)
    fingerprint = _fingerprint(setup, args, accelerator)
    if accelerator.is_main_process:
        folder.claim(args.resume, args.overwrite)
    accelerator.wait_for_everyone()

    processor = setup.model.processor
    curriculum = Curriculum(setup.train, processor, setup.recipe, generate_dialogues, args.seed)
    trainer = Trainer(setup.model, curriculum, setup.validation, accelerator)
    if args.resume and (state := folder.load(fingerprint)):
        trainer.restore(state)
        note(f"Resuming after epoch {len(trainer.history)}.")
    data = "synthetic dialogues" if setup.synthetic else INPUTS[setup.input]
    note(
        f"Training {setup.model.num_parameters():,} parameters on {accelerator.device.type}, "
        f"{accelerator.num_processes} process(es) of {torch.get_num_threads()} thread(s); validating on {data}."
    )
    accelerator.init_trackers("logs", {"recipe": setup.recipe.name, "seed": args.seed})
    outcomes = trainer.train(lambda state: folder.save(state, fingerprint), "synthetic " * setup.synthetic)
    accelerator.end_training()
    if not accelerator.is_main_process:
        return

    summary = {
        **setup.summary(),
        "seed": args.seed,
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
    note(
        f"Saved epoch {trainer.best_epoch} to {folder.path}. Validation ({data}, {scores['turns']:,} turns): "
        f"joint goal {scores['joint_goal']:.1%}, turn request {scores['turn_request']:.1%}."
    )


def _accelerator(args: Namespace) -> Accelerator:
    available = list(map(str, get_available_trackers()))
    for name in set(args.log_with or ()) - set(available):
        raise ValueError(
            f"the tracker {name!r} is unknown or not installed; installed: {', '.join(available) or 'none'}"
        )
    # Without cpu=True, processes that torchrun starts on a CPU would each train alone.
    cpu = not torch.cuda.is_available()
    accelerator = Accelerator(
        cpu=cpu, mixed_precision=args.mixed_precision, log_with=args.log_with, project_dir=args.output_dir
    )
    if cpu and accelerator.mixed_precision == "fp16":
        raise ValueError("fp16 needs a GPU; on a CPU use --mixed-precision bf16")
    if int(os.environ.get("WORLD_SIZE", 1)) != accelerator.num_processes:
        raise ValueError("these processes would train independent copies into one folder; use `accelerate launch`")
    # `accelerate launch` leaves each process one thread.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    torch.set_num_threads(args.threads or max(1, min(share, _MAX_THREADS)))
    return accelerator


def _fingerprint(setup: Setup, args: Namespace, accelerator: Accelerator) -> dict[str, Any]:
    """What must be the same for a run to resume exactly."""
    processor = setup.model.processor
    data = json.dumps([list(map(as_record, setup.train + setup.validation)), processor.ontology.to_dict()])
    return {
        **asdict(setup.recipe),
        "vectors": hashlib.sha256(processor.lexicon.table.tobytes()).hexdigest(),
        "spacy_model": setup.model.config.tagger_name,
        "data or ontology": hashlib.sha256(data.encode()).hexdigest(),
        "seed": args.seed,
        "fine-tuning": bool(args.base),
        "processes": accelerator.num_processes,
        "mixed precision": accelerator.mixed_precision,
    }
