"""Fills model_card.md from a run's summary. Saving adds the ontology and the repository's name."""

from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from ..checkpoint import TASK, markdown_text
from .labels import INPUTS
from .metrics import MEASURES


def write_card(summary: dict[str, Any]) -> str:
    scored_on = (
        f"{' and '.join(summary['datasets'])} ({'synthetic' if summary['synthetic'] else INPUTS[summary['input']]})"
    )
    if summary["ready"]:
        scored_on = "the phrase bank's held-out domains (model-labelled)"
    scores = {measure: summary["validation"][measure] for measure in MEASURES}
    language = summary["language"] or ""
    metadata = ModelCardData(
        model_name=f"sim-dst-{summary['recipe']}",
        # The Hub takes only a bare ISO 639 code as the language, and has another field for a tag such as pt-BR.
        language=language.partition("-")[0] or None,
        language_bcp47=[language] if "-" in language else None,
        datasets=[name.partition("@")[0] for name in summary["datasets"] if name != "custom"] or None,
        base_model=summary["base_model"],
        license="apache-2.0",
        library_name="transformers",
        tags=[TASK, "sim-dst", "custom_code"],
        eval_results=[
            EvalResult(
                task_type=TASK,
                dataset_type=summary["dataset"].partition("@")[0],
                dataset_name=scored_on,
                dataset_split="validation",
                metric_type=measure,
                metric_value=round(value, 4),
            )
            for measure, value in scores.items()
        ],
    )
    names = {name: markdown_text(summary[name]) for name in ("vectors", "tagger")}
    template = Path(__file__).with_name("model_card.md").read_text(encoding="utf-8")
    fields = {**summary, **names, "scored_on": scored_on, "scores": scores}
    return str(ModelCard.from_template(metadata, template_str=template, **fields))
