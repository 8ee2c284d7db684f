"""`sim-dst evaluate`"""

import json
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..dialogue import Dialogue, printable
from ..ontology import Ontology
from ..tracking import by_ontology
from ..training.challenge import tracker_output
from ..training.corpus import load_corpus
from ..training.labels import INPUTS, all_turns, conform, has_asr, hear, map_turns, require_now
from ..training.metrics import MEASURES, SURE, Outcomes
from ..training.options import DataOptions
from ..training.sgd_score import official_scores
from .loading import load_pipeline, options_of


def run(args: Namespace) -> None:
    outputs = [path for path in (args.predictions, args.tracker_output, args.report) if path]
    pipeline = load_pipeline(args)
    ontology = Ontology.load(pipeline.processor.ontology)
    corpus = load_corpus(DataOptions(**options_of(args, DataOptions)), ontology_alone=False, known=ontology)
    inputs = [*corpus.files, *Path(args.checkpoint).glob("*.json"), *filter(None, [args.ontology])]
    for path in outputs:
        if path.exists() and any(map(path.samefile, inputs)):
            raise ValueError(f"{path} is an input, and would be overwritten: choose another name")
    split = "whole file" if corpus.one_file else args.split
    dialogues = corpus.split("train" if corpus.one_file else split)
    if args.ontology:
        dialogues = [dialogue._replace(ontology=None) for dialogue in dialogues]
    config, names = pipeline.model.config, [name for entry in args.slots for name in entry.split(",")]
    ontologies = dict.fromkeys(dialogue.ontology or ontology for dialogue in dialogues)
    slots = [
        next(filter(None, (own.find_slot(name) for own in ontologies)), None) or ontology.slot(name) for name in names
    ]
    heard = _choose_input(args.input, dialogues, config)
    dialogues = map_turns(conform(dialogues, ontology, strict=False), lambda turn: hear(turn, heard))
    require_now(dialogues, ontology)
    for path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)

    started = time.perf_counter()
    results = by_ontology(dialogues, lambda own, turns: pipeline.tracker(own).track(turns))
    seconds = time.perf_counter() - started
    outcomes = Outcomes(dialogues, results, ontology, slots)
    scores = {
        **outcomes.scores(),
        **{"dataset": corpus.name, "split": split, "input": heard, "synthetic": corpus.synthetic},
        **{"slots": outcomes.slots, "vectors": config.vectors_name},
        "trained_on": getattr(config, "trained_on", None) or [],  # releases before 0.3.0 did not record it
    }
    if all(dialogue.ontology and dialogue.turns[0].scored_tasks for dialogue in dialogues):
        scores["official_joint_goal"] = official_scores(dialogues, results, (corpus.ontology or ontology).tasks)
    if args.predictions:
        rows = ({"id": dialogue.id, "turns": turns} for dialogue, turns in zip(dialogues, results, strict=True))
        args.predictions.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    if args.tracker_output:
        output = tracker_output(
            pipeline.tracker(), dialogues, results, f"{corpus.name}_{split.replace('validation', 'dev')}", seconds
        )
        args.tracker_output.write_text(json.dumps(output), encoding="utf-8")
    if args.report:
        from ..training.report import render_report

        args.report.write_text(render_report(outcomes, str(args.checkpoint), _heading(scores)), encoding="utf-8")
    print(json.dumps(scores) if args.json else "\n".join(map(printable, _table(scores))))


def _choose_input(asked: str | None, dialogues: list[Dialogue], config: Any) -> str:
    spoken = has_asr(dialogues)
    if asked in ("top", "nbest") and not spoken:
        raise ValueError(f"--input {asked} needs ASR hypotheses, and these dialogues have none")
    for turn in all_turns(dialogues):
        if asked == "transcript" and turn.user is None:
            raise ValueError(f"{turn.place}: --input transcript needs 'user', and this turn has only 'asr'")
    return asked or ("transcript" if not spoken else "top" if config.scorer == "pair" else "nbest")


def _heading(scores: dict[str, Any]) -> str:
    seen = "; the model has seen this corpus's training split" if scores["dataset"] in scores["trained_on"] else ""
    return (
        f"{scores['dataset']}, {scores['split']}{' (synthetic)' * scores['synthetic']}: "
        f"{scores['dialogues']:,} dialogues, {scores['turns']:,} turns; input: {INPUTS[scores['input']]}; "
        f"vectors: {scores['vectors']}{seen}"
    )


def _table(scores: dict[str, Any]) -> list[str]:
    figures = [(measure.replace("_", " "), scores[measure]) for measure in MEASURES]
    official = scores.get("official_joint_goal", {})
    figures += [(f"official joint goal, {services} services", score) for services, score in official.items()]
    figures += [(name, scores[f"{name}_accuracy"]) for name in ("task", "refused", "unclear")]
    figures.append((f"sure turns (confidence >= {SURE})", scores["sure_share"]))
    figures.append(("joint goal of sure turns", scores["sure_joint_goal"]))
    rows = [(name, value, "") for name, value in figures if value is not None]
    f1 = {slot: f"  F1 {score:.1%}" for slot, score in scores["slot_f1"].items()}
    rows += [(f"  {slot}", accuracy, f1.get(slot, "")) for slot, accuracy in scores["slot_accuracy"].items()]
    width, tag = max(len(row[0]) for row in rows), "synthetic" if scores["synthetic"] else INPUTS[scores["input"]]
    lines = [_heading(scores), *(f"{name:<{width}}  {value:6.1%}  ({tag}){more}" for name, value, more in rows)]
    if outside := scores["outside_ontology"]:
        listed = ", ".join(f"{goal['slot']}={goal['value']} ({goal['turns']} turns)" for goal in outside[:10])
        lines.append(f"{len(outside)} gold value(s) outside the ontology count as errors: {listed}")
    return lines
