"""What the loading scripts share: the columns, and a cache that never serves stale rows."""

import gzip
import hashlib
import json
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import datasets
from datasets import Features, List, Value

Row = dict[str, Any]
SPLITS = ("train", "validation", "test")

_GOALS = List({"slot": Value("string"), "value": Value("string")})
FEATURES = Features(
    {
        "id": Value("string"),
        "now": Value("string"),
        "turns": List(
            {
                "system": Value("string"),
                "system_acts": List({"act": Value("string"), "slot": Value("string"), "value": Value("string")}),
                "user": Value("string"),
                "asr": List({"text": Value("string"), "score": Value("float64")}),
                "candidates": List({"slot": Value("string"), "value": Value("string"), "text": Value("string")}),
                "now": Value("string"),
                "state": _GOALS,
                "informs": _GOALS,
                "refused": _GOALS,
                "unclear": List({"slot": Value("string"), "text": Value("string")}),
                "requests": List(Value("string")),
                "task": Value("string"),
                "spans": List({"speaker": Value("string"), "slot": Value("string"), "text": Value("string")}),
                "also": _GOALS,
                "scored_tasks": List(Value("string")),
            }
        ),
        "ontology": Value("string"),  # JSON, for a dialogue that has its own
    }
)


def arrow_row(dialogue: Row) -> Row:
    empty: Row = {"system": "", "system_acts": [], "user": None, "asr": [], "candidates": [], "now": None}
    empty |= {"requests": [], "task": None, "spans": None, "also": [], "scored_tasks": []}
    keys = {"state": "value", "informs": "value", "refused": "value", "unclear": "text"}
    turns = [
        {**empty, **turn, **{field: _as_records(turn.get(field), key) for field, key in keys.items()}}
        for turn in dialogue["turns"]
    ]
    own = dialogue.get("ontology")
    ontology = json.dumps(own) if isinstance(own, dict) else own
    return {"id": dialogue["id"], "now": dialogue.get("now"), "turns": turns, "ontology": ontology}


def _as_records(goal: Row | None, key: str) -> list[Row] | None:
    """Arrow has no mappings with free keys, nor columns of mixed types: a goal becomes a record of text per value."""
    if goal is None:
        return None
    return [
        {"slot": slot, key: value if isinstance(value, str) else json.dumps(value)}
        for slot, held in goal.items()
        for value in (held if isinstance(held, list) else [held])
        if value is not None
    ]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download(dl_manager: Any, url: str, checksum: str) -> Path:
    path = Path(dl_manager.download(url))
    if file_digest(path) != checksum:
        path.unlink()
        raise ValueError(f"{url}: the download does not have the pinned checksum; try again, or pass --data-dir")
    return path


def archive_members(path: Path, is_wanted: Callable[[str], Any]) -> Iterator[tuple[str, bytes]]:
    """The place and content of each file of a .tar.gz whose name is wanted, without unpacking it."""
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
            for member in archive:
                if is_wanted(PurePosixPath(member.name).name) and (file := archive.extractfile(member)):
                    yield f"{path.as_posix()}/{member.name}", file.read()
            stream.read()  # checks the checksum at the end
    except (EOFError, tarfile.TarError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path}: the archive is truncated or damaged ({error}); download it again") from None


class DialogueBuilder(datasets.GeneratorBasedBuilder):
    """`Builder(data_dir=...).load()` gives a `DatasetDict`; the ontology is then `builder.ontology`."""

    def __init__(self, config_name: str | None = None, data_dir: str | Path | None = None, **kwargs: Any) -> None:
        self.folder = None if data_dir is None else Path(data_dir)
        if self.folder and not self.folder.is_dir():
            raise ValueError(f"{self.folder}: no such folder")
        self.variant = config_name or self.DEFAULT_CONFIG_NAME
        code = [file_digest(path) for path in sorted(Path(__file__).parent.glob("*.py"))]
        digest = hashlib.sha256(json.dumps([code, self._sources() if self.folder else []]).encode()).hexdigest()
        super().__init__(config_name=config_name, hash=digest[:16], **kwargs)

    def load(self) -> datasets.DatasetDict:
        self.download_and_prepare()
        return self.as_dataset()

    def load_uncached(self) -> dict[str, list[Row]]:
        """The rows of a local folder, which leave no copy behind."""
        ontology, splits = self._read(None)
        self.info.description = json.dumps(ontology)
        return splits

    @property
    def ontology(self) -> Row:
        return {key: part for key, part in json.loads(self.info.description).items() if key != "rewordings"}

    @property
    def rewordings(self) -> list[Row]:
        """Other names and descriptions for the ontology's slots and tasks, if the corpus has any."""
        return json.loads(self.info.description).get("rewordings", [])

    def _sources(self) -> list[str]:
        """Strings that change whenever the local files do."""
        return []

    def _read(self, dl_manager: Any) -> tuple[Row, dict[str, list[Row]]]:
        """The ontology, and the dialogues of each split."""
        raise NotImplementedError

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=FEATURES)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        ontology, splits = self._read(dl_manager)
        self.info.description = json.dumps(ontology)  # cached with the rows
        return [datasets.SplitGenerator(name, {"dialogues": rows}) for name, rows in splits.items()]

    def _generate_examples(self, dialogues: list[Row]) -> Iterator[tuple[int, Row]]:
        return enumerate(map(arrow_row, dialogues))
