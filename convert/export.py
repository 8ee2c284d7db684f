"""Writes dialogues as JSON Lines, CSV, or Parquet that plain `load_dataset` opens."""

import hashlib
import json
from pathlib import Path

import datasets
from huggingface_hub import DatasetCard, DatasetCardData

from .builder import FEATURES, Row, arrow_row, file_digest
from .sheet_writing import write_csv

CARD_TITLE = "# Dialogues for state tracking"


def export(
    splits: dict[str, list[Row]], ontology: Row, folder: Path, file_format: str, credit: str, slot_columns: bool = False
) -> None:
    """With `slot_columns`, a CSV file has a column for each slot, in place of one for the state."""
    paths = {split: folder / f"{split}.{file_format}" for split in splits}
    for split, dialogues in splits.items():
        if file_format == "parquet":
            datasets.Dataset.from_list(list(map(arrow_row, dialogues)), FEATURES).to_parquet(paths[split])
        elif file_format == "csv":
            write_csv(dialogues, paths[split], list(ontology["informable"]) if slot_columns else ())
        else:
            lines = (json.dumps(dialogue, ensure_ascii=False) + "\n" for dialogue in dialogues)
            paths[split].write_text("".join(lines), encoding="utf-8")
    (folder / "ontology.json").write_text(json.dumps(ontology, indent=1, ensure_ascii=False), encoding="utf-8")
    if file_format == "parquet":
        _card(splits, paths, credit).save(folder / "README.md")


def _card(splits: dict[str, list[Row]], paths: dict[str, Path], credit: str) -> DatasetCard:
    # datasets keys its cache on the config, not on the files' contents.
    digest = hashlib.sha256("".join(map(file_digest, paths.values())).encode()).hexdigest()
    files = [{"split": split, "path": path.name} for split, path in paths.items()]
    config = {"config_name": "default", "description": f"sha256:{digest}", "data_files": files}
    metadata = DatasetCardData(tags=["dialogue-state-tracking", "sim-dst"], configs=[config])
    sizes = "\n".join(
        f"| {split} | {len(rows):,} | {sum(len(row['turns']) for row in rows):,} |" for split, rows in splits.items()
    )
    return DatasetCard(
        f"---\n{metadata.to_yaml()}\n---\n\n{CARD_TITLE}\n\n{credit}\n\n"
        f"| Split | Dialogues | Turns |\n|---|---|---|\n{sizes}\n\n"
        "A row is a dialogue. In each of its `turns`, `system` and `system_acts` come before `user` (or `asr`), "
        "`state` is the whole goal after the turn, and `requests` is what the user asks for. A slot that has several "
        "values is repeated. `refused` has the values that are ruled out, and `unclear` the words that give no one "
        "value. Relative dates are read against `now`. `ontology.json` lists the slots and values.\n"
    )
