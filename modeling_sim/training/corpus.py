"""Turns the options that name data into checked dialogues."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from convert.json_files import read_json
from convert.sheet_columns import CsvOptions

from ..dialogue import Dialogue
from ..ontology import Ontology
from .generator import ID_PREFIX, generate
from .labels import read_labelled
from .notes import note
from .options import DataOptions, as_list

Records = Callable[[], Iterable[tuple[str, Any]]]

_WOZ_CREDIT = "WoZ 2.0, by Wen et al. (2017) and Mrkšić et al. (2017); Apache-2.0."
_CREDITS = {
    "demo": "The built-in corpus of sim-dst: synthetic dialogues, generated from templates.",
    **dict.fromkeys(("woz", "woz-de", "woz-it"), _WOZ_CREDIT),
    "dstc2": "DSTC2, by Henderson, Thomson and Williams (2014); its repository is GPL-3.0 and has no data licence.",
    "sgd": "Schema-Guided Dialogue, by Rastogi et al. (2020), with SGD-X, by Lee et al. (2022); CC BY-SA 4.0.",
    "multiwoz": "MultiWOZ 2.1, by Budzianowski et al. (2018) and Eric et al. (2020), as Ye et al. (2021) have it; MIT.",
}


@dataclass
class Corpus:
    name: str  # fit to publish: no local path
    source: str
    records: dict[str, Records]
    ontology: Ontology | None
    credit: str = "The data of whoever made this; add its source and licence here."
    language: str | None = None
    synthetic: bool = False
    one_file: bool = False
    files: Sequence[Path] = ()
    rewordings: Sequence[Any] = ()
    keeps_quirks: bool = False  # whether a label outside its ontology is to be expected, and counts as an error

    def split(self, name: str) -> list[Dialogue]:
        if name not in self.records:
            raise ValueError(f"{self.source} has no {name} split, only: {', '.join(self.records)}")
        dialogues = read_labelled(self.records[name]())
        if not dialogues:
            raise ValueError(f"{self.source}: the {name} split has no dialogues")
        self.synthetic |= all(dialogue.id.startswith(ID_PREFIX) for dialogue in dialogues)  # also after `convert`
        return dialogues


def read_ontology(source: Any) -> Ontology:
    """A file is read as leniently as the data."""
    if not isinstance(source, str | os.PathLike):
        return Ontology.load(source)
    content = read_json(Path(source))
    try:
        return Ontology(content)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def load_corpora(options: DataOptions, ontology_alone: bool = True, known: Ontology | None = None) -> list[Corpus]:
    """`options.ontology` is the first corpus's. `known` is a checkpoint's, which helps to read a CSV file."""
    given = None if options.ontology is None else read_ontology(options.ontology)
    names, folders = [str(name) for name in as_list(options.dataset)], list(map(Path, as_list(options.data_dir)))
    downloads = [name for name in names if name in _CREDITS and name != "demo"]
    if folders and len(folders) != len(downloads):
        named = ", ".join(name for name in _CREDITS if name != "demo")
        raise ValueError(f"--data-dir goes with --dataset {named}, one for each; give your own data as --dataset")
    if given and not names and ontology_alone:
        sizes = {"train": 600, "validation": 100}
        records: dict[str, Records] = {s: partial(_generated_records, given, n, s) for s, n in sizes.items()}
        credit = "Synthetic dialogues, generated from the ontology by the templates of sim-dst."
        return [Corpus("generated", "the ontology", records, given, credit, "en", synthetic=True)]
    csv_options = CsvOptions(options.csv_labels, options.csv_encoding, options.csv_slots)
    copies, corpora = dict(zip(downloads, folders, strict=False)), []
    for name in names or ["demo"]:
        corpora.append(_load(name, copies.get(name), csv_options, given, known))
        if given:
            corpora[0].ontology, corpora[0].keeps_quirks, given = given, False, None
    return corpora


def load_corpus(options: DataOptions, ontology_alone: bool = True, known: Ontology | None = None) -> Corpus:
    if len(as_list(options.dataset)) > 1:
        raise ValueError("only training takes more than one --dataset")
    return load_corpora(options, ontology_alone, known)[0]


def _load(
    name: str, data_dir: Path | None, options: CsvOptions, given: Ontology | None, known: Ontology | None
) -> Corpus:
    from convert.sgd import Sgd, is_sgd_folder
    from convert.user_files import SUFFIXES

    path = Path(name)
    if name in _CREDITS:
        return _named(name, data_dir)
    if is_sgd_folder(path):
        builder = Sgd(data_dir=path)
        records: dict[str, Records] = {
            split: partial(_numbered, name, split, rows) for split, rows in builder.load_uncached().items()
        }
        return Corpus("custom", name, records, Ontology(builder.ontology), rewordings=builder.rewordings)
    if path.exists():
        return _local(path, options, given, known)
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w.-]+)?", name) and path.suffix not in SUFFIXES and not path.parent.exists():
        return _from_hub(name)
    raise ValueError(f"{name}: no such file or folder, and not one of {', '.join(_CREDITS)}")


def _generated_records(ontology: Ontology, count: int, seed: str) -> Iterable[tuple[str, Any]]:
    return (("generated", record) for record in generate(ontology, count, seed))


def _numbered(name: str, split: str, rows: Iterable[Any]) -> Iterable[tuple[str, Any]]:
    return ((f"{name} {split}, row {number}", row) for number, row in enumerate(rows, 1))


def _dataset_records(name: str, dataset: Any) -> dict[str, Records]:
    from convert.user_files import SPLIT_WORDS

    def rows(split: str) -> Iterable[tuple[str, Any]]:
        # A part at a time: as dictionaries, a large corpus takes several times the memory of its checked turns.
        own = (row for part in dataset[split].with_format("arrow").iter(256) for row in part.to_pylist())
        return _numbered(name, split, own)

    return {SPLIT_WORDS.get(split, split): partial(rows, split) for split in dataset}


def _named(name: str, data_dir: Path | None) -> Corpus:
    from convert.demo import Demo
    from convert.dstc2 import Dstc2
    from convert.multiwoz import Multiwoz
    from convert.sgd import Sgd
    from convert.woz import Woz

    family, _, language = name.partition("-")
    builders = {"demo": Demo, "dstc2": Dstc2, "sgd": Sgd, "multiwoz": Multiwoz, "woz": Woz}
    try:
        builder = builders[family](language or None, data_dir)
        records = _dataset_records(name, builder.load())
    except OSError as error:
        raise ValueError(f"cannot get {name}; --data-dir reads a local copy (see docs/data.md): {error}") from None
    about: dict[str, Any] = {"synthetic": name == "demo", "rewordings": builder.rewordings, "keeps_quirks": True}
    return Corpus(name, name, records, Ontology(builder.ontology), _CREDITS[name], language or "en", **about)


def _local(path: Path, options: CsvOptions, ontology: Ontology | None, known: Ontology | None) -> Corpus:
    from convert import user_files

    splits = user_files.find_splits(path) if path.is_dir() else {"train": [path]}

    def read(files: list[Path]) -> Iterable[tuple[str, Any]]:
        records = [record for file in files for record in user_files.read_records(file, options)]
        if not records:
            raise ValueError(f"{files[0]}: the file is empty; it has no dialogues")
        return records

    folders = [next(iter(splits.values()))[0].parent, *[path] * path.is_dir()]
    if ontology is None and (found := user_files.find_ontology(*folders)):
        ontology = read_ontology(found)
    if guide := ontology or known:
        options = replace(options, known=guide.to_dict()["informable"], has_tasks=bool(guide.tasks))
    records: dict[str, Records] = {split: partial(read, files) for split, files in splits.items()}
    return Corpus("custom", str(path), records, ontology, one_file=path.is_file(), files=sum(splits.values(), []))


def _from_hub(name: str) -> Corpus:
    from datasets import load_dataset
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    note(f"{name} is no local path, so it is read from the Hub.")
    repo, _, revision = name.partition("@")
    dataset = load_dataset(repo, revision=revision or None)
    try:
        ontology = read_ontology(
            Path(hf_hub_download(repo, "ontology.json", repo_type="dataset", revision=revision or None))
        )
    except RemoteEntryNotFoundError:
        ontology = None
    return Corpus(name, name, _dataset_records(name, dataset), ontology, f"The Hub dataset {name}.")
