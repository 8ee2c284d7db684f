"""Turns `--dataset` and its companions into checked dialogues."""

import re
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from convert import user_files
from convert.generator import ID_PREFIX, generate
from convert.sheet_columns import CsvOptions

from ..dialogue import Dialogue
from ..ontology import Ontology
from ..training.labels import conform, read_labelled
from .loading import note, read_ontology

Records = Callable[[], Iterable[tuple[str, Any]]]

_WOZ_CREDIT = "WoZ 2.0, by Wen et al. (2017) and Mrkšić et al. (2017); Apache-2.0."
_CREDITS = {
    "demo": "The built-in corpus of sim-dst: synthetic dialogues, generated from templates.",
    **dict.fromkeys(("woz", "woz-de", "woz-it"), _WOZ_CREDIT),
    "dstc2": "DSTC2, by Henderson, Thomson and Williams (2014); its repository is GPL-3.0 and has no data licence.",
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

    def split(self, name: str) -> list[Dialogue]:
        if name not in self.records:
            raise ValueError(f"{self.source} has no {name} split, only: {', '.join(self.records)}")
        dialogues = read_labelled(self.records[name]())
        if not dialogues:
            raise ValueError(f"{self.source}: the {name} split has no dialogues")
        self.synthetic |= all(dialogue.id.startswith(ID_PREFIX) for dialogue in dialogues)  # also after `convert`
        return dialogues


def load_corpus(args: Namespace, ontology_alone: bool = True, known: Ontology | None = None) -> Corpus:
    """`known` is a checkpoint's ontology, which helps to read a CSV file that has no other."""
    given = read_ontology(args.ontology) if args.ontology else None
    name = args.dataset or "demo"
    if args.data_dir and (name == "demo" or name not in _CREDITS):
        raise ValueError("--data-dir goes with --dataset woz, woz-de, woz-it or dstc2; give your own data as --dataset")
    if given and not args.dataset and ontology_alone:
        sizes = {"train": 600, "validation": 150}
        records: dict[str, Records] = {s: partial(_generated_records, given, n, s) for s, n in sizes.items()}
        credit = "Synthetic dialogues, generated from the ontology by the templates of sim-dst."
        return Corpus("generated", str(args.ontology), records, given, credit, "en", synthetic=True)
    if name in _CREDITS:
        corpus = _named(name, args.data_dir)
    elif Path(name).exists():
        corpus = _local(Path(name), CsvOptions(args.csv_labels, args.csv_encoding, args.csv_slots), given, known)
    elif (
        re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w.-]+)?", name)
        and Path(name).suffix not in user_files.SUFFIXES
        and not Path(name).parent.exists()
    ):
        corpus = _from_hub(name)
    else:
        raise ValueError(f"{name}: no such file or folder, and not one of {', '.join(_CREDITS)}")
    corpus.ontology = given or corpus.ontology
    return corpus


def generate_dialogues(ontology: Ontology, count: int, seed: str, stray_words: Sequence[str] = ()) -> list[Dialogue]:
    return conform(read_labelled(_generated_records(ontology, count, seed, stray_words)), ontology, strict=True)


def _generated_records(
    ontology: Ontology, count: int, seed: str, stray_words: Sequence[str] = ()
) -> Iterable[tuple[str, Any]]:
    return (("generated", record) for record in generate(ontology.to_dict(), count, seed, stray_words))


def _dataset_records(name: str, dataset: Any) -> dict[str, Records]:
    def rows(split: str) -> Iterable[tuple[str, Any]]:
        return ((f"{name} {split}, row {number}", row) for number, row in enumerate(dataset[split].to_list(), 1))

    return {user_files.SPLIT_WORDS.get(split, split): partial(rows, split) for split in dataset}


def _named(name: str, data_dir: Path | None) -> Corpus:
    from convert.demo import Demo
    from convert.dstc2 import Dstc2
    from convert.woz import Woz

    language = name.partition("-")[2] or "en"
    builder = Demo() if name == "demo" else Dstc2(data_dir=data_dir) if name == "dstc2" else Woz(language, data_dir)
    try:
        dataset = builder.load()
    except OSError as error:
        raise ValueError(f"cannot get {name}; --data-dir reads a local copy (see docs/data.md): {error}") from None
    records = _dataset_records(name, dataset)
    return Corpus(name, name, records, Ontology(builder.ontology), _CREDITS[name], language, name == "demo")


def _local(path: Path, options: CsvOptions, ontology: Ontology | None, known: Ontology | None) -> Corpus:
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
        options = replace(options, known=guide.informable)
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
