"""`sim-dst convert`"""

import tempfile
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from convert.builder import SPLITS
from convert.export import CARD_TITLE, export

from ..dialogue import Dialogue
from ..ontology import Ontology
from ..text import DONTCARE, split_values
from ..training.corpus import load_corpus
from ..training.derived_ontology import default_ontology
from ..training.labels import as_record, conform
from ..training.notes import note
from ..training.options import DataOptions
from .loading import options_of


def run(args: Namespace) -> None:
    folder: Path = args.output_dir
    if folder.exists() and any(folder.iterdir()) and not args.overwrite:
        raise ValueError(f"{folder} is not empty: choose another --output-dir, or pass --overwrite")
    if args.push_to_hub:
        from ..uploading import require_token

        if args.format != "parquet":
            raise ValueError("--push-to-hub needs --format parquet")
        require_token(args.token, args.push_to_hub)
    corpus = load_corpus(DataOptions(**options_of(args, DataOptions)))
    splits = {name: corpus.split(name) for name in corpus.records}
    ontology = corpus.ontology or default_ontology(corpus.split("train") + splits.get("validation", []))
    records = {}
    for name, dialogues in splits.items():
        conformed = conform(dialogues, ontology, strict=name == "train" and not corpus.keeps_quirks)
        rows = records[name] = [_typed_record(dialogue, dialogue.ontology or ontology) for dialogue in conformed]
        repeated = [key for key, count in Counter(row["id"] for row in rows).items() if count > 1]
        unfit = ("also",) if corpus.synthetic else ("spans", "also")  # a generator's spans are no loss
        keys = {key for row in rows for part in (row, *row["turns"]) for key in part}
        if args.format == "csv" and keys & {"ontology", *unfit}:
            raise ValueError(
                "CSV has no place for a dialogue's own ontology, spans or other spellings; use jsonl or parquet"
            )
        if repeated and args.format == "csv":
            raise ValueError(f"two {name} dialogues have the id {repeated[0]!r}; in CSV they would become one")

    written = {f"{name}.{args.format}" for name in splits}
    for path in (path for name in SPLITS for path in folder.glob(f"{name}.*") if path.name not in written):
        raise ValueError(f"{path} is not part of this export, and would be read with it: move it away")
    card = folder / "README.md"
    if args.format == "parquet" and card.exists() and CARD_TITLE.encode() not in card.read_bytes():
        raise ValueError(f"{card} is not the card of an earlier export, and would be replaced: move it away")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as staging:
        export(records, ontology.to_dict(), Path(staging), args.format, corpus.credit, args.slot_columns)
        names = [path.replace(folder / path.name).name for path in Path(staging).iterdir()]
    note(f"Wrote to {folder}: " + ", ".join(f"{len(rows):,} {name}" for name, rows in records.items()) + " dialogues.")
    if args.push_to_hub:
        from ..uploading import upload_folder

        options = {"private": args.private, "token": args.token, "revision": args.revision}
        commit = upload_folder(args.push_to_hub, lambda *_: folder, "dataset", allow_patterns=names, **options)
        note(f"Uploaded: {commit.commit_url}")


def _typed_record(dialogue: Dialogue, ontology: Ontology) -> dict[str, Any]:
    """With numbers, booleans and lists as results have them. A label that the ontology lacks is left as it is."""
    record = as_record(dialogue)
    for turn, fields in zip(dialogue.turns, record["turns"], strict=True):
        for field, goal in (("state", turn.state), ("informs", turn.informs), ("refused", turn.refused)):
            for name, value in (goal or {}).items():
                if value != DONTCARE and ontology.find_value(name, value):
                    slot = ontology.slots[name]
                    values = list(map(slot.typed, split_values(value)))
                    fields[field][name] = values if slot.multiple or field == "refused" else values[0]
    return record
