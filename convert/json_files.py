"""Text and JSON files, with the line on which each record starts."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chardet

_BETWEEN = re.compile(r"[\s,]*")
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "gb18030", "cp949"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1258)]
# Windows-1252 turns the letters of other code pages into symbols, which no word has.
_GARBLED = re.compile(r"[£¥¯³¹¾¼][^\W\d_]{2}|[^\W\d_][£¥¯³¹¾¼¿][^\W\d_]")


def read_text(path: Path, encoding: str | None = None) -> str:
    """Without an `encoding`, Unicode and Windows-1252 are read. Other code pages cannot be told apart reliably."""
    content = path.read_bytes()
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    advice = "save it as UTF-8, or state a CSV file's encoding with --csv-encoding, such as cp1250"
    try:
        text = content.decode(encoding or found or "utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}:{line}: not text in the encoding {encoding or error.encoding}; {advice}") from None
    except LookupError:
        raise ValueError(f"{encoding!r} is not the name of an encoding, such as utf-8 or cp1250") from None
    if not encoding and found and not text.isascii() and not found.lower().startswith("utf"):
        if found != "Windows-1252" or _GARBLED.search(text):
            guess = "another code page" if found == "Windows-1252" else found
            raise ValueError(f"{path}: the encoding is not UTF-8 or Windows-1252, but perhaps {guess}; {advice}")
        example = next(word for word in re.split(r"[ \n,;\t]", text) if not word.isascii())
        logging.getLogger(__name__).warning(f"{path} is read as Windows-1252. If {example!r:.40} is wrong, {advice}.")
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def parse_json(text: str | bytes) -> Any:
    """Refuses a repeated key, where `json.loads` would keep the last value and lose the others."""

    def as_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(content := dict(pairs)) < len(pairs):
            raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is repeated")
        return content

    return json.loads(text, object_pairs_hook=as_dict)


def read_json(path: Path) -> Any:
    return parse_file(read_text(path), path)


def read_json_records(path: Path) -> Iterator[tuple[str, Any]]:
    """The place and content of each record of JSON Lines or of a JSON list."""
    text = read_text(path)
    if text.lstrip().startswith("["):
        position, line = text.index("[") + 1, 1
        counted, decoder = 0, json.JSONDecoder()
        for record in parse_file(text, path):
            position += len(_BETWEEN.match(text, position)[0])  # type: ignore[index]
            line += text.count("\n", counted, position)
            yield f"{path}:{line}", record
            counted, position = position, decoder.raw_decode(text, position)[1]
    elif re.match(r"\s*\{\s*\n", text):
        yield f"{path}:1", parse_file(text, path)
    else:
        for line, content in enumerate(text.split("\n"), 1):
            if content.strip():
                yield f"{path}:{line}", parse_file(content, path, line)


def parse_file(text: str, path: Path, first_line: int = 1) -> Any:
    """Errors name the line of the file, in which `text` starts at `first_line`."""
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise ValueError(f"{path}:{line}: not valid JSON at column {error.colno}: {error.msg}") from None
    except ValueError as error:
        place = path if "\n" in text.strip() else f"{path}:{first_line}"
        raise ValueError(f"{place}: {error}") from None
