"""Word vectors from GloVe's text format, a spaCy pipeline or a Hub model, as a vocabulary and a table.

The vocabulary is published with a checkpoint, so no word is ever put in it because the training data has it.
"""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import fsspec
import numpy as np
import wordfreq
from huggingface_hub import cached_assets_path, hf_hub_download
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, models
from tqdm.auto import tqdm

GLOVE_840B = "glove.840B.300d"
COMMON_WORDS = 100_000
MAX_PIECES = 50_000
WHOLE_WORDS = 15_000
PIECE_VECTOR_SIZE, MULTILINGUAL_VECTOR_SIZE = 160, 256
_WHOLE_WORD_SCORE = -9.0  # a log-probability above that of any two pieces
_DEVIATION = 0.4
_HALF_WEIGHT_FREQUENCY, _LEAST_WEIGHT = 3e-4, 0.1
_UNKNOWN = "[UNK]"


class Vectors(NamedTuple):
    pieces: Tokenizer
    table: np.ndarray  # row 0 is the unknown piece, all zeros
    name: str  # fit to publish: no local path


def load_vectors(source: str, words: Collection[str] = (), language: str = "en") -> Vectors:
    """`words`, those of the data, only tell which scripts of a multilingual vocabulary to keep."""
    import spacy

    path = Path(source)
    if source == GLOVE_840B:
        return _word_table(_glove_rows(_download_glove()), source)
    if path.is_file():
        return _word_table(_glove_rows(path), path.name)
    if (path / "config.cfg").is_file() or ("/" not in source and spacy.util.is_package(source)):
        nlp = load_spacy(source)
        vectors, name = nlp.vocab.vectors, spacy_name(nlp)
        if not vectors.n_keys:
            raise ValueError(f"the spaCy pipeline {name} has no word vectors; use one that has, such as en_core_web_lg")
        ranked = vectors.key2row.items()  # the keys come commonest first; the rows are in no order
        return _word_table(((nlp.vocab.strings[key], vectors.data[row]) for key, row in ranked), name)
    try:
        return _piece_table(source, words, language)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"cannot load vectors from {source!r}, which is no GloVe file, spaCy pipeline or Hub model within reach: "
            f"{str(error).splitlines()[0]}"
        ) from None


def load_spacy(source: str) -> Any:
    import spacy

    try:
        return spacy.load(source, exclude=["parser", "senter"])
    except OSError:
        raise ValueError(
            f"the spaCy pipeline {source!r} is not installed: run `python -m spacy download en_core_web_sm`, or pass "
            "--spacy-model with another name or a path"
        ) from None


def spacy_name(nlp: Any) -> str:
    return f"{nlp.meta['lang']}_{nlp.meta['name']} {nlp.meta['version']}"


def _download_glove() -> Path:
    try:
        return Path(hf_hub_download("stanfordnlp/glove", f"{GLOVE_840B}.zip"))
    except OSError:
        raise ValueError(
            f"cannot download {GLOVE_840B}.zip from the Hub repository stanfordnlp/glove. Get it from "
            "https://nlp.stanford.edu/projects/glove/ and pass --vectors with its path, or pass other --vectors: "
            "a GloVe file, a spaCy pipeline such as en_core_web_lg, or a Hub model"
        ) from None


def _glove_rows(path: Path) -> Iterator[tuple[str, Any]]:
    """Words with their numbers still as text: most rows of a large file are never used."""
    size = line_number = 0
    try:
        with fsspec.open(str(path), "rt", compression="infer", encoding="utf-8-sig", newline="\n") as file:
            for line in file:
                line_number += 1
                parts = line.rstrip().split(" ") if not size else line.rstrip().rsplit(" ", size)
                if parts == [""] or (not size and len(parts) == 2 and parts[0].isdigit()):  # word2vec's header
                    continue
                size = size or len(parts) - 1
                if size < 2 or len(parts) != size + 1:
                    raise ValueError(f"expected a word and {size if size > 1 else 'its'} numbers")
                float(parts[-1])
                yield parts[0], parts[1:]
    except Exception as error:  # every decompressor has errors of its own
        raise ValueError(f"{path}:{line_number or 1}: not a whole file in GloVe's text format: {error}") from None


def _word_table(rows: Iterable[tuple[str, Any]], name: str) -> Vectors:
    """`rows` are the commonest first. Text is read in lower case, so a lower-case row beats a capitalised one."""
    kept: dict[str, np.ndarray] = {}
    for word, numbers in rows:
        key = word.lower()
        if (key in kept and key == word) or (key not in kept and len(kept) < COMMON_WORDS):
            try:
                kept[key] = np.array(numbers, np.float32).astype(np.float16)
            except ValueError as error:
                raise ValueError(f"{name}: the row of {word!r}: {error}") from None
    if not kept:
        raise ValueError(f"{name}: no word vectors")
    table = np.stack([np.zeros_like(next(iter(kept.values()))), *kept.values()])
    vocabulary = {word: row for row, word in enumerate([_UNKNOWN, *kept])}
    return Vectors(Tokenizer(models.WordLevel(vocabulary, _UNKNOWN)), table, name)


def _piece_table(source: str, words: Collection[str], language: str) -> Vectors:
    """Each word piece encoded alone by the model. Any word is then a sum of pieces, and the model is not needed.

    A sum only approximates its word, so the commonest words of the language are encoded whole, and become pieces too.
    """
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source)
    description = json.loads(tokenizer.backend_tokenizer.to_str())
    model = description["model"]
    if model["type"] not in ("WordPiece", "Unigram"):
        raise ValueError(f"its vocabulary is {model['type']}, and only WordPiece and Unigram are supported")
    pieces = _choose_pieces(tokenizer.get_vocab(), set(tokenizer.all_special_tokens), words)
    whole = _whole_words(tokenizer, pieces, language)
    if model["type"] == "WordPiece":
        model["vocab"] = {piece: row for row, piece in enumerate([model["unk_token"], *pieces, *whole])}
    else:
        scored = [*(model["vocab"][old] for old in pieces.values()), *([piece, _WHOLE_WORD_SCORE] for piece in whole)]
        model["vocab"], model["unk_id"] = [[_UNKNOWN, 0.0], *scored], 0
    description.update(added_tokens=[], post_processor=None, padding=None, truncation=None)

    local = sorted((p.name, p.stat().st_mtime_ns) for p in Path(source).glob("*"))
    frame = tokenizer("")["input_ids"]
    encoded = _encode(source, local, [[*frame[:1], piece, *frame[1:]] for piece in pieces.values()])
    if whole:
        encoded = np.concatenate([encoded, _encode(source, local, list(whole.values()))])
    # The axes are those along which words differ, not the fragments and symbols that fill much of a vocabulary.
    is_word = [piece.removeprefix("▁").isalpha() and len(piece) > 3 for piece in (*pieces, *whole)]
    centred = encoded - encoded[is_word].mean(0, dtype=np.float64)
    axes = np.linalg.eigh(centred[is_word].T @ centred[is_word]).eigenvectors[:, ::-1]
    reduced = centred @ axes[:, : MULTILINGUAL_VECTOR_SIZE if len(tokenizer) > MAX_PIECES else PIECE_VECTOR_SIZE]
    reduced *= _DEVIATION / np.sqrt((reduced**2).mean(1, keepdims=True))
    reduced *= _informativeness([*pieces, *whole], language)[:, None]
    table = np.concatenate([np.zeros_like(reduced[:1]), reduced]).astype(np.float16)
    return Vectors(Tokenizer.from_str(json.dumps(description)), table, Path(source).resolve().name if local else source)


def _informativeness(pieces: list[str], language: str) -> np.ndarray:
    """Common words get short vectors, so that a sum of vectors stands for a phrase, as in Arora et al. (2017)."""
    frequencies = wordfreq.get_frequency_dict(language) if language in wordfreq.available_languages() else {}
    own = np.array([frequencies.get(piece.removeprefix("▁"), 0.0) for piece in pieces])
    return np.maximum(_HALF_WEIGHT_FREQUENCY / (_HALF_WEIGHT_FREQUENCY + own), _LEAST_WEIGHT)


def _whole_words(tokenizer: Any, pieces: Collection[str], language: str) -> dict[str, list[int]]:
    """Each as one piece, with the ids of those that spell it. They come from a public list, never from the data."""
    if language not in wordfreq.available_languages():
        return {}
    common = [word for word in wordfreq.top_n_list(language, 4 * WHOLE_WORDS) if word.isalpha()]
    encoded = tokenizer(common)
    whole: dict[str, list[int]] = {}
    for row, ids in enumerate(encoded["input_ids"]):
        piece = "".join(part.removeprefix("##") for part in encoded.tokens(row)[1:-1])
        if piece not in pieces and tokenizer.unk_token not in piece and len(whole) < WHOLE_WORDS:
            whole.setdefault(piece, ids)
    return whole


def _choose_pieces(vocabulary: dict[str, int], special: set[str], words: Collection[str]) -> dict[str, int]:
    """Lower-case pieces, commonest first. A large vocabulary is cut to the scripts that the data is written in."""

    def script(char: str) -> str:
        return unicodedata.name(char, "").split(" ")[0] if char.isalpha() else ""

    pieces = [p for p in sorted(vocabulary, key=vocabulary.__getitem__) if p == p.lower() and p not in special]
    pieces = [piece for piece in pieces if not piece.startswith("[unused")]
    if len(pieces) > MAX_PIECES:
        scripts = Counter(script(word[0]) for word in words)
        wanted = {"", "LATIN", *(name for name, count in scripts.items() if count > len(words) / 100)}
        pieces = [piece for piece in pieces if all(script(char) in wanted for char in piece)]
        pieces = [piece for rank, piece in enumerate(pieces) if rank < MAX_PIECES or len(piece) == 1]
    return {piece: vocabulary[piece] for piece in pieces}


def _encode(source: str, version: Any, sequences: list[list[int]]) -> np.ndarray:
    """The model's mean-pooled output for each sequence of ids; computed once, then read from the Hub's cache."""
    import torch
    from transformers import AutoModel

    key = hashlib.sha256(json.dumps([source, version, sequences]).encode()).hexdigest()
    cache = cached_assets_path("sim-dst", "vectors") / f"{key[:24]}.safetensors"
    if not cache.exists():
        with torch.random.fork_rng(devices=[]):  # a cache miss must not change what a seed gives
            encoder = AutoModel.from_pretrained(source)
        pooled = np.empty((len(sequences), encoder.config.hidden_size), np.float16)
        lengths = np.array(list(map(len, sequences)))
        groups = (np.flatnonzero(lengths == length) for length in np.unique(lengths))
        batches = [group[start : start + 256] for group in groups for start in range(0, len(group), 256)]
        with torch.no_grad():
            for batch in tqdm(batches, "Encoding word pieces (once)", leave=False, disable=None):
                states = encoder(input_ids=torch.tensor([sequences[row] for row in batch])).last_hidden_state
                pooled[batch] = states.mean(1).float().numpy()
        save_file({"pooled": pooled}, cache)  # renames a finished temporary file, so no reader meets half of one
    return load_file(cache)["pooled"]
