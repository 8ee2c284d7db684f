"""What the loading scripts share: the columns, and a cache that never serves stale rows."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
from datasets import Features, List, Value

Row = dict[str, Any]
SPLITS = ("train", "validation", "test")

_GOALS = List({"slot": Value("string"), "value": Value("string")})
FEATURES = Features(
    {
        "id": Value("string"),
        "turns": List(
            {
                "system": Value("string"),
                "system_acts": List({"act": Value("string"), "slot": Value("string"), "value": Value("string")}),
                "user": Value("string"),
                "asr": List({"text": Value("string"), "score": Value("float64")}),
                "state": _GOALS,
                "informs": _GOALS,
                "requests": List(Value("string")),
            }
        ),
    }
)


def arrow_row(dialogue: Row) -> Row:
    """Arrow has no mappings with free keys, so goals become lists of records."""

    def records(goal: dict[str, str] | None) -> list[Row] | None:
        return None if goal is None else [{"slot": slot, "value": value} for slot, value in goal.items()]

    empty: Row = {"system": "", "system_acts": [], "user": None, "asr": [], "requests": []}
    turns = [
        {**empty, **turn, "state": records(turn.get("state")), "informs": records(turn.get("informs"))}
        for turn in dialogue["turns"]
    ]
    return {"id": dialogue["id"], "turns": turns}


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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

    @property
    def ontology(self) -> Row:
        return json.loads(self.info.description)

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
