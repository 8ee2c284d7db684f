"""A spaCy pipeline that travels inside a checkpoint, without pickle."""

import json
import re
import threading
from bisect import bisect
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

POS_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SPACE SYM VERB X".split()  # noqa: SIM905
TAGGER_FILES = ("tagger.json", "tagger.msgpack", "TAGGER_LICENSE")
_POS_IDS = {tag: number for number, tag in enumerate(POS_TAGS, 1)}
# spaCy's tokenizer takes quadratic time in a stretch without blanks, so a long one gets a blank now and then.
_LONG_STRETCH = re.compile(r"(?<!\S)\S{101,}")
_STRETCH_PIECE = 32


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

    def __reduce__(self) -> tuple[type, tuple[dict[str, bytes]]]:
        return type(self), (self.files,)

    @classmethod
    def from_spacy(cls, nlp: Any) -> Tagger:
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
        prepared = list(map(_prepare, texts))
        with self._lock, self._nlp.memory_zone():
            docs = self._nlp.pipe((text for text, _ in prepared), batch_size=256)
            return [
                [self._token(word, blanks) for word in doc if not word.is_space]
                for doc, (_, blanks) in zip(docs, prepared, strict=True)
            ]

    def split(self, texts: Sequence[str]) -> list[list[str]]:
        with self._lock, self._nlp.memory_zone():
            return [[t.lower_ for t in self._nlp.make_doc(_prepare(text)[0]) if not t.is_space] for text in texts]

    def _token(self, word: Any, blanks: list[int]) -> Token:
        tags = _POS_IDS.get(word.pos_, 0), self.entity_ids.get(word.ent_type_, 0)
        return Token(word.text, word.lemma_.lower(), *tags, word.idx - bisect(blanks, word.idx))


def _prepare(text: str) -> tuple[str, list[int]]:
    """Text that spaCy can read quickly, and the positions in it of the blanks that were put in."""
    text = text.encode(errors="replace").decode()
    stretches = (match.span() for match in _LONG_STRETCH.finditer(text))
    cuts = [cut for start, end in stretches for cut in range(start + _STRETCH_PIECE, end, _STRETCH_PIECE)]
    pieces = (text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return " ".join(pieces), [cut + number for number, cut in enumerate(cuts)]
