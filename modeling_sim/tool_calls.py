"""Turns a state into the arguments of a tool.

`tools` is plain JSON: {task: {"parameters": {parameter: {"slot", "schema", "nullable"}}, "required": [parameter]}}.
A "schema" is a JSON Schema without references or alternatives, cut to the keywords in `RULES`.
"""

import math
import operator
import re
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from fractions import Fraction
from typing import Any

from .dialogue import describe, read_label
from .text import DONTCARE, label_key

PHONE_FORMATS = ("phone", "phone-number", "phone_number", "tel", "telephone", "e164")
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
}
_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_FORMAT_PATTERNS = {
    "email": r"[^@\s]+@[^@\s]+",
    "uuid": r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "uri": r"[A-Za-z][A-Za-z0-9+.-]*:[!-~]+",
}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < math.inf


def _is_options(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(option, str | bool) or _is_number(option) for option in value)


# Each keyword that limits an argument, with a test of the keyword's own value.
RULES: dict[str, Callable[[Any], bool]] = {
    "type": lambda value: isinstance(value, str) and value in _PYTHON_TYPES,
    "enum": _is_options,
    "items": lambda value: isinstance(value, Mapping) and "items" not in value,
    "multipleOf": lambda value: _is_number(value) and value > 0,
    **dict.fromkeys(("format", "pattern"), lambda value: isinstance(value, str)),
    **dict.fromkeys((*_BOUNDS, "minLength", "maxLength", "minItems", "maxItems"), _is_number),
}


def call_of(tools: Mapping[str, Any], task: str | None, state: Mapping[str, Any]) -> dict[str, Any]:
    """The active tool's `call`, with the arguments that are known and valid, and the required ones `missing`."""
    name = next(iter(tools)) if len(tools) == 1 else task
    if name is None or name not in tools:
        return {"call": None, "missing": []}
    arguments, missing = {}, []
    for parameter, entry in tools[name]["parameters"].items():
        value = state.get(entry["slot"], DONTCARE)
        may_be_option = "enum" in entry["schema"] and entry["slot"] in state  # an enum may have its own "don't care"
        argument = _argument(value, entry["schema"]) if value != DONTCARE or may_be_option else None
        if argument is not None:
            arguments[parameter] = argument
        elif parameter in tools[name]["required"]:
            # Strict tool definitions require every parameter, and mark an optional one by allowing null.
            if entry.get("nullable") and value == DONTCARE:
                arguments[parameter] = None
            else:
                missing.append(parameter)
    return {"call": {"name": name, "arguments": arguments}, "missing": missing}


def _argument(value: Any, schema: Mapping[str, Any]) -> Any:
    """The value as the schema wants it, or None if the schema cannot take it."""
    spellings: list[Any]
    if schema.get("type") == "array":
        items = [_argument(item, schema["items"]) for item in (value if isinstance(value, list) else [value])]
        spellings = [] if None in items else [items]
    elif "enum" in schema:
        wanted = option_key(value)
        spellings = [option for option in schema["enum"] if option_key(option) == wanted]
    elif schema.get("format") == "time":
        # The format demands seconds and a zone. The shorter spellings are for a pattern that forbids them.
        spellings = [f"{value}:00Z", f"{value}:00", value]
    elif schema.get("format") in PHONE_FORMATS:
        spellings = [value, re.sub(r"[\s().-]", "", str(value))]
    else:
        spellings = [value]
    return next((spelling for spelling in spellings if fits(spelling, schema)), None)


def option_key(option: Any) -> str:
    """Equal for an enum's option and for the text that a state holds for it."""
    return label_key(read_label(option, "an option"))


def fits(value: Any, schema: Mapping[str, Any]) -> bool:
    """Whether a value keeps the schema's rules, `enum` and `items` aside."""
    if "type" in schema and type(value) not in _PYTHON_TYPES[schema["type"]]:
        return False
    if isinstance(value, list):
        return schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", math.inf)
    if isinstance(value, str):
        shape = _FORMAT_PATTERNS.get(schema.get("format", ""))
        return (
            schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", math.inf)
            and re.search(schema.get("pattern", ""), value) is not None
            and (shape is None or re.fullmatch(shape, value) is not None)
        )
    if isinstance(value, bool):
        return True
    # Fractions, because in floating point 0.07 is no multiple of 0.01.
    if "multipleOf" in schema and Fraction(str(value)) % Fraction(str(schema["multipleOf"])):
        return False
    return all(holds(value, schema[keyword]) for keyword, holds in _BOUNDS.items() if keyword in schema)


def check_rules(schema: Any) -> None:
    if not isinstance(schema, Mapping):
        raise ValueError(f"a schema must be an object, not {describe(schema)}")
    for keyword, value in schema.items():
        if keyword not in RULES or not RULES[keyword](value):
            raise ValueError(f"{keyword!r:.60} cannot be {describe(value)}")
    try:
        re.compile(schema.get("pattern", ""))
    except (re.error, OverflowError) as error:
        raise ValueError(f"Python cannot read the pattern {schema['pattern']!r:.60}: {error}") from None
    if schema.get("type") == "array":
        check_rules(schema.get("items"))


def check_tools(tools: Any, task_names: Collection[str], slot_names: Collection[str]) -> dict[str, Any]:
    """Checks the `tools` of an ontology, which may have been edited since they were saved. Returns a copy."""
    if not isinstance(tools, Mapping):
        raise ValueError(f"'tools' must be an object from task to tool, not {describe(tools)}")
    for name, tool in tools.items():
        try:
            if name not in task_names:
                raise ValueError("it is not a task in the ontology")
            _check_tool(tool, slot_names)
        except ValueError as error:
            raise ValueError(f"the tool {name!r:.60}: {error}") from None
    return deepcopy(dict(tools))


def _check_tool(tool: Any, slot_names: Collection[str]) -> None:
    parameters, required = (tool.get("parameters"), tool.get("required")) if isinstance(tool, Mapping) else (None, None)
    if not isinstance(parameters, Mapping) or not isinstance(required, list):
        raise ValueError("it needs 'parameters', an object, and 'required', a list")
    for parameter in required:
        if not isinstance(parameter, str) or parameter not in parameters:
            raise ValueError(f"{parameter!r:.60} is required, but is not a parameter")
    for parameter, entry in parameters.items():
        slot = entry.get("slot") if isinstance(entry, Mapping) else None
        if not isinstance(slot, str) or slot not in slot_names:
            raise ValueError(f"the 'slot' of {parameter!r:.60} is not a slot in the ontology")
        check_rules(entry.get("schema"))
