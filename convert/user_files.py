"""Finds and reads a user's own dialogues. Nothing is cached, so nothing can be stale."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import parquet

from .json_files import read_json_records
from .sheet_columns import CsvOptions
from .spreadsheet import read_csv
from .woz import from_woz

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "validate", "valid", "val", "dev"), "validation"),
    "test": "test",
}


def find_splits(folder: Path) -> dict[str, list[Path]]:
    """Files by the split in their name, from the folder or, if it has none, from the folders directly in it."""
    for pattern in ("*", "*/*"):
        splits: dict[str, list[Path]] = {}
        for path in sorted(folder.glob(pattern)):
            hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in path.relative_to(folder).parts)
            named = {SPLIT_WORDS[word] for word in re.findall("[a-z]+", path.stem.lower()) if word in SPLIT_WORDS}
            if path.suffix.lower() in SUFFIXES and len(named) == 1 and not hidden:
                splits.setdefault(named.pop(), []).append(path)
        for split, paths in splits.items():
            if len(paths) > 1 and not all(re.search(r"-\d+-of-\d+$", path.stem) for path in paths):
                raise ValueError(f"{folder}: {paths[0].name} and {paths[1].name} could both be the {split} split")
        if splits:
            return splits
    raise ValueError(f"{folder}: no file named for a split, such as train.jsonl, train.csv or train.parquet")


def find_ontology(*folders: Path) -> Path | None:
    found = (path for folder in folders for path in sorted(folder.iterdir()) if path.name.lower() == "ontology.json")
    return next(found, None)


def read_records(path: Path, csv_options: CsvOptions | None = None) -> Iterator[tuple[str, Any]]:
    """Each dialogue of a file, with its place, in our shape but not yet checked."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"{path}: cannot read this kind of file; save it as one of {', '.join(SUFFIXES)}")
    if suffix in (".csv", ".tsv"):
        yield from read_csv(path, csv_options or CsvOptions())
    elif suffix == ".parquet":
        try:
            rows = parquet.read_table(path).to_pylist(maps_as_pydicts="lossy")
        except pyarrow.ArrowException as error:
            raise ValueError(f"{path}: not a whole Parquet file: {error}") from None
        yield from ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
    else:
        for place, record in read_json_records(path):
            in_woz_format = isinstance(record, dict) and "dialogue" in record and "turns" not in record
            yield place, from_woz(record, place) if in_woz_format else record
