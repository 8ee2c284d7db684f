"""A spaCy pipeline that travels inside a checkpoint, without pickle."""

import json
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

POS_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SPACE SYM VERB X".split()  # noqa: SIM905
TAGGER_FILES = ("tagger.json", "tagger.msgpack", "TAGGER_LICENSE")
_POS_IDS = {tag: number for number, tag in enumerate(POS_TAGS, 1)}


class Token(NamedTuple):
    text: str
    lemma: str
    pos: int
    entity: int
    start: int


class Tagger:
    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files
        self._settings = json.loads(files["tagger.json"])
        self.entity_ids = {label: number for number, label in enumerate(self._settings["entities"], 1)}
        self._lock = threading.Lock()  # memory zones are not thread-safe

    @classmethod
    def from_spacy(cls, nlp: Any) -> "Tagger":
        finders = [name for name in nlp.pipe_names if "doc.ents" in nlp.get_pipe_meta(name).assigns]
        entities = sorted({label for name in finders for label in nlp.get_pipe(name).labels})
        config = nlp.config.interpolate()
        config["paths"], config["initialize"] = {}, {"vectors": None}  # may name folders on the trainer's machine
        licences = sorted(nlp.path.glob("LICENSE*")) if nlp.path else []
        contents = [
            json.dumps({"config": config.to_str(), "entities": entities}).encode(),
            nlp.to_bytes(),
            b"\n".join(path.read_bytes() for path in licences),
        ]
        return cls(dict(zip(TAGGER_FILES, contents, strict=True)))

    @cached_property
    def _nlp(self) -> Any:
        try:  # hidden from transformers' import check: checkpoints without a tagger do not need spaCy
            import spacy
        except ImportError:
            raise ImportError("this checkpoint tags words with spaCy: pip install spacy") from None
        config = spacy.util.load_config_from_str(self._settings["config"])
        return spacy.util.load_model_from_config(config, auto_fill=True).from_bytes(self.files["tagger.msgpack"])

    def tag(self, texts: Sequence[str]) -> list[list[Token]]:
        with self._lock, self._nlp.memory_zone():
            return [
                [
                    Token(t.text, t.lemma_.lower(), _POS_IDS.get(t.pos_, 0), self.entity_ids.get(t.ent_type_, 0), t.idx)
                    for t in doc
                    if not t.is_space
                ]
                for doc in self._nlp.pipe(map(_encodable, texts), batch_size=256)
            ]

    def split(self, texts: Sequence[str]) -> list[list[str]]:
        with self._lock, self._nlp.memory_zone():
            return [[t.lower_ for t in self._nlp.make_doc(_encodable(text)) if not t.is_space] for text in texts]


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
