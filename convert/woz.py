"""WoZ 2.0 (Wen et al. 2017; Mrkšić et al. 2017) in English, German and Italian, and files in its format."""

from pathlib import Path
from typing import Any

import datasets

from .builder import SPLITS, DialogueBuilder, Row, download, file_digest
from .json_files import read_json, read_json_records

SOURCE = "https://raw.githubusercontent.com/nmrksic/neural-belief-tracker/63b5933d867fd9dacc2bfadcc5f6be3a3ef8ee77"
CHECKSUMS = {
    "woz_train_en.json": "7cd9e971553e5f3e80bb0c93164bf4c619c7f49f45d636a0512474cdeb074485",
    "woz_validate_en.json": "ae1ea9067fd05c0179d349f140b38de1b2db587d5bfcb4f99ef0d77474ab00ad",
    "woz_test_en.json": "3673e433b21a6b0d74e9144bd059e64b29bc3e1c5dc0e18654a98ec597c0d72c",
    "ontology_dstc2_en.json": "7b8bed8b0b3d32934984c2fe4efff76ba23799f41bd968a55fbb9169a38fc6ae",
    "woz_train_de.json": "5a45bf0aefd258dbd05fd178b0be04ea7bbd4594b245e381f4ffeaabe3fa3c8a",
    "woz_validate_de.json": "d2c0086b86430b61eab7f816c6f34d52e79a403a46e9b45d5867b0fa912cfb48",
    "woz_test_de.json": "e40219302733703ae5beadccd7cc4079befdc720903b9ccf22b4a952c83bdbe6",
    "ontology_dstc2_de.json": "ccde218006a5c2c726b7390b14f0d34ea7a11e354bbd3e0f7d9cd37b49ddf209",
    "woz_train_it.json": "233b8b473f1a5d65e576cdbcb86e282388b5035f93394f136375654ff1753b05",
    "woz_validate_it.json": "81daa64a2969d181702332597e291c298156c1b2a9ce525c52889327dafe91e0",
    "woz_test_it.json": "5a86bd9fb3f86fde802dd5121f6b1e83e3f9b4925d5b7e0ee32fb574b3b2d28b",
    "ontology_dstc2_it.json": "f08d0af508e2b169f31c0cedd256fdedf1f8e9e9b4f8eb92ec3610e8898a8059",
}
_DONTCARE = {"es ist egal": "dontcare", "non importa": "dontcare"}
_CORPUS_SPELLINGS = {**_DONTCARE, "center": "centre"}


class Woz(DialogueBuilder):
    BUILDER_CONFIGS = [datasets.BuilderConfig(name=language) for language in ("en", "de", "it")]
    DEFAULT_CONFIG_NAME = "en"

    def _names(self) -> list[str]:
        return [name for name in CHECKSUMS if name.endswith(f"_{self.variant}.json")]

    def _sources(self) -> list[str]:
        return [file_digest(self.folder / name) for name in self._names() if self.folder]

    def _read(self, dl_manager: Any) -> tuple[Row, dict[str, list[Row]]]:
        *files, ontology_file = (
            self.folder / name if self.folder else _download(dl_manager, name) for name in self._names()
        )
        ontology = read_json(ontology_file)
        ontology["informable"].pop("request", None)
        splits = {}
        for split, path in zip(SPLITS, files, strict=True):
            splits[split] = [from_woz(record, place, _CORPUS_SPELLINGS) for place, record in read_json_records(path)]
            if not splits[split]:
                raise ValueError(f"{path}: no dialogues")
        return ontology, splits


def _download(dl_manager: Any, name: str) -> Path:
    url = f"{SOURCE}/{'ontologies' if name.startswith('ontology') else 'data/woz'}/{name}"
    return download(dl_manager, url, CHECKSUMS[name])


def from_woz(record: Row, place: str, spellings: dict[str, str] = _DONTCARE) -> Row:
    """A dialogue in our shape. The goal is the turn labels, accumulated."""

    def spelt(value: Any) -> str:
        return spellings.get(str(value).strip(), str(value).strip())

    turns: list[Row] = []
    state: dict[str, str] = {}
    try:
        for turn in record["dialogue"]:
            labels = [(slot.strip(), spelt(value)) for slot, value in turn["turn_label"] if slot.strip()]
            informs = {slot: value for slot, value in labels if slot != "request"}
            state = {**state, **informs}
            heard = turn.get("asr") or []
            turns.append(
                {
                    "system": turn.get("system_transcript", ""),
                    "system_acts": [
                        {"act": "request", "slot": act.strip(), "value": None}
                        if isinstance(act, str)
                        else {"act": "confirm", "slot": act[0].strip(), "value": spelt(act[1])}
                        for act in turn.get("system_acts", [])
                    ],
                    "user": turn["transcript"],
                    "asr": [{"text": text, "score": score} for text, score in heard],
                    "state": state,
                    "informs": informs,
                    "requests": [value for slot, value in labels if slot == "request"],
                }
            )
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"{place}: turn {len(turns) + 1} is not in WoZ's format: {cause}") from None
    # In typed dialogues, `asr` is a stand-in with one certain hypothesis.
    if all(len(turn["asr"]) == 1 and turn["asr"][0]["score"] == 1 for turn in turns):
        turns = [{**turn, "asr": []} for turn in turns]
    return {"id": str(record.get("dialogue_idx", "")), "turns": turns}
