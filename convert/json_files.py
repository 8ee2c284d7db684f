"""Text and JSON files, with the line on which each record starts."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

_BETWEEN = re.compile(r"[\s,]*")


def read_text(path: Path) -> str:
    content = path.read_bytes()
    # Unicode is taken however odd its text; Windows-1252, which can decode anything, only if it looks like text.
    match = from_bytes(content, cp_isolation=["utf_8", "utf_16"], threshold=1).best()
    match = match or from_bytes(content, cp_isolation=["cp1252"]).best()
    if match is None:
        raise ValueError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", str(match))


def read_json(path: Path) -> Any:
    return _parse(read_text(path), path)


def read_json_records(path: Path) -> Iterator[tuple[str, Any]]:
    """The place and content of each record of JSON Lines or of a JSON list."""
    text = read_text(path)
    if text.lstrip().startswith("["):
        position, line = text.index("[") + 1, 1
        counted, decoder = 0, json.JSONDecoder()
        for record in _parse(text, path):
            position += len(_BETWEEN.match(text, position)[0])  # type: ignore[index]
            line += text.count("\n", counted, position)
            yield f"{path}:{line}", record
            counted, position = position, decoder.raw_decode(text, position)[1]
    elif re.match(r"\s*\{\s*\n", text):
        yield f"{path}:1", _parse(text, path)
    else:
        for line, content in enumerate(text.split("\n"), 1):
            if content.strip():
                yield f"{path}:{line}", _parse(content, path, line)


def _parse(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise ValueError(f"{path}:{line}: not valid JSON at column {error.colno}: {error.msg}") from None
