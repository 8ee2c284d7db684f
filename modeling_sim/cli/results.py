"""What the page and `track` share: results as labels, or as readable text."""

from typing import Any

from ..dialogue import read_label
from ..tracking import Result

# A checkpoint of an earlier release runs its own code, whose results lack these keys.
_LATER_KEYS: Result = {"task": None, "unclear": {}, "refused": {}}


def labels_of(result: Result) -> dict[str, Any]:
    """A result in the shape of a labelled turn."""
    result = _LATER_KEYS | result
    return {
        **{key: result[key] for key in ("state", "requests", "task", "refused")},
        "unclear": {slot: doubt["text"] for slot, doubt in result["unclear"].items()},
    }


def readable(value: Any) -> str:
    """A slot's value or a list of them, without quotes or brackets."""
    return ", ".join(map(readable, value)) if isinstance(value, list) else read_label(value, "a value")


def remarks(result: Result) -> list[tuple[str, str]]:
    """What a result says besides its state, each with its key."""
    result = _LATER_KEYS | result
    found = [("task", result["task"]), ("requests", readable(result["requests"]))]
    for slot, doubt in result["unclear"].items():
        perhaps = f" (perhaps {' or '.join(map(readable, doubt['candidates']))})" if doubt["candidates"] else ""
        found.append(("unclear", f'{slot}: "{doubt["text"]}"{perhaps}'))
    found += [("refused", f"{slot}: {readable(values)}") for slot, values in result["refused"].items()]
    if call := result.get("call"):
        arguments = ", ".join(f"{name}={value!r}" for name, value in call["arguments"].items())
        found.append(("call", f"{call['name']}({arguments})"))
    found.append(("missing", readable(result.get("missing") or [])))
    return [(key, text) for key, text in found if text]
