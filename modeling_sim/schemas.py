"""Reads a JSON Schema, a Pydantic model class or LLM tool definitions as the content of an ontology."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from .dialogue import describe, read_label
from .schema_flattening import Flattener, Schema
from .text import label_key, name_as_words
from .tool_calls import PHONE_FORMATS, RULES, check_rules, fits, option_key

# A description that was written for an LLM can fill pages; its start says what the slot or tool is for.
KEPT_DESCRIPTION_CHARACTERS = 1_000

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")  # OpenAI's, Anthropic's and MCP's
_FORMAT_TYPES = {"date": "date", "time": "time", "email": "email", "idn-email": "email"}
_FORMAT_TYPES |= dict.fromkeys(PHONE_FORMATS, "phone")
_UNTRACKED_FORMATS = {
    "date-time": "split it into a date and a time",
    "duration": "make it a number of some unit",
    **dict.fromkeys(("binary", "byte"), "leave it out"),
}


class _Field(NamedTuple):
    slot: dict[str, Any]  # as an ontology defines it
    rules: Schema  # what a valid argument must keep to
    aliases: dict[str, list[str]]
    nullable: bool = False


def as_ontology_content(source: Any) -> dict[str, Any] | None:
    """None for anything but a schema, a model class or tools, such as a plain ontology."""
    if isinstance(source, type) and hasattr(source, "model_json_schema"):
        source = source.model_json_schema()
    if isinstance(source, list | tuple):
        return _from_tools(source) if any(isinstance(item, Mapping) for item in source) else None
    if not isinstance(source, Mapping) or "informable" in source:
        return None
    if isinstance(source.get("tools"), list | tuple):
        return _from_tools(source["tools"])
    if source.get("type") == "function" or "function" in source or source.keys() & _SCHEMA_KEYS:
        return _from_tools([source])
    if source.get("type") == "object" or source.keys() & {"properties", "$schema", "$ref", "allOf"}:
        return _content(_read_object(source, "the schema")[0])
    return None


def _content(fields: dict[str, _Field]) -> dict[str, Any]:
    content = {"informable": {name: field.slot for name, field in fields.items()}, "requestable": []}
    aliases = {name: field.aliases for name, field in fields.items() if field.aliases}
    return {**content, "aliases": aliases} if aliases else content


def _from_tools(definitions: Any) -> dict[str, Any]:
    tasks: dict[str, str] = {}
    objects = {}
    for number, definition in enumerate(definitions, 1):
        tool = _function_of(definition, number)
        if (name := read_label(tool["name"], "a tool's name")) in tasks:
            raise ValueError(f"two tools are named {name!r:.60}")
        tasks[name] = _description(tool, name)
        schema: Any = next((tool[key] for key in _SCHEMA_KEYS if tool.get(key) is not None), {})
        objects[name] = _read_object(schema, f"the tool {name!r:.60}")

    owners = Counter(label_key(parameter) for fields, _ in objects.values() for parameter in fields)
    slots: dict[str, _Field] = {}
    tools: dict[str, Any] = {}
    for task, (fields, required) in objects.items():
        parameters = {}
        for parameter, field in fields.items():
            slot = read_label(parameter if owners[label_key(parameter)] == 1 else f"{task}.{parameter}", "a parameter")
            if slot in slots:
                raise ValueError(f"two parameters would both be the slot {slot!r:.60}; rename one")
            slots[slot] = field._replace(slot={**field.slot, "task": task})
            parameters[parameter] = {"slot": slot, "schema": field.rules, "nullable": field.nullable}
        tools[task] = {"parameters": parameters, "required": required}
    return {"tasks": tasks, **_content(slots), "tools": tools}


def _function_of(definition: Any, number: int) -> Mapping[str, Any]:
    tool = definition.get("function", definition) if isinstance(definition, Mapping) else None
    if not isinstance(tool, Mapping) or not isinstance(tool.get("name"), str):
        raise ValueError(f"tool {number} must be an object with a 'name', not {describe(definition)}")
    if definition.get("type") not in (None, "function", "custom"):
        raise ValueError(f"the tool {tool['name']!r:.60} is of the type {definition['type']!r:.60}, not a function")
    # Without this, a tool whose parameters are under another key would pass for one that has none.
    if all(tool.get(key) is None for key in _SCHEMA_KEYS):
        for key, value in tool.items():
            if key == "properties" or (key != "outputSchema" and isinstance(value, Mapping) and "properties" in value):
                advice = f"the schema of its parameters goes under one of {', '.join(_SCHEMA_KEYS)}"
                raise ValueError(f"the tool {tool['name']!r:.60} has {key!r:.60}; {advice}")
    return tool


def _read_object(root: Any, owner: str) -> tuple[dict[str, _Field], list[str]]:
    """An object's fields, and the names of the required ones."""
    flattener, fields, place = Flattener(root), {}, owner
    try:
        found = flattener.alternatives(root, ("#",))
        if len(found) != 1 or found[0].get("type", "object") != "object":
            raise ValueError("it must describe one object, whose 'properties' are the slots")
        properties, required = found[0].get("properties", {}), found[0].get("required", [])
        if not properties and (loose := [key for key, value in root.items() if _is_field(value)]):
            raise ValueError(f"{loose[0]!r:.60} belongs under 'properties'")
        for name in required:
            if not isinstance(name, str) or name not in properties:
                raise ValueError(f"{name!r:.60} is required, but is not one of its 'properties'")
        for name, schema in properties.items():
            place = f"{owner}: {name!r:.60}"
            fields[name] = _read_field(read_label(name, "a name"), schema, flattener)
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
    return fields, list(dict.fromkeys(required))


def _is_field(value: Any) -> bool:
    return isinstance(value, Mapping) and isinstance(value.get("type"), str)


def _read_field(name: str, schema: Any, flattener: Flattener, in_list: bool = False) -> _Field:
    found = flattener.alternatives(schema, ("#",))
    nullable = any(each.get("type", "null") == "null" and None in each.get("enum", [None]) for each in found)
    choices = [each for each in found if each.get("type") != "null" and each.get("enum") != [None]]
    if not choices:
        raise ValueError("it allows no value")
    if any(choice.get("type") == "object" or "properties" in choice for choice in choices):
        raise ValueError("a nested object cannot be tracked; make its fields parameters of their own")
    if any(choice.get("type") == "array" for choice in choices):
        if in_list or len(choices) > 1 or "items" not in choices[0] or "enum" in choices[0]:
            raise ValueError("a list can be tracked only if its 'items' are single values of one kind")
        field = _list_field(choices[0], _read_field(name, choices[0]["items"], flattener, in_list=True))
    elif any("enum" in choice for choice in choices):
        field = _listed_field(choices)
    else:
        field = _typed_field(_only_type(choices))
    about = {"description": _description(choices[0], name), "examples": _examples(choices[0])}
    return field._replace(slot=field.slot | {key: value for key, value in about.items() if value}, nullable=nullable)


def _rules(schema: Schema) -> Schema:
    rules = {keyword: value for keyword, value in schema.items() if keyword in RULES}
    check_rules(rules)
    return rules


def _list_field(schema: Schema, item: _Field) -> _Field:
    if item.slot.get("type") == "boolean":
        raise ValueError("a list of booleans cannot be tracked")
    return _Field({**item.slot, "multiple": True}, _rules({**schema, "items": item.rules}), item.aliases)


def _listed_field(choices: list[Schema]) -> _Field:
    options: dict[str, Any] = {}
    aliases = {}
    for choice in (choice for choice in choices if "enum" in choice):
        # Null and the empty text both say "not set", which a state says by leaving the slot out.
        rules = _rules({**choice, "enum": [option for option in choice["enum"] if option not in (None, "")]})
        for option in (option for option in rules["enum"] if fits(option, rules)):
            if (earlier := options.setdefault(option_key(option), option)) != option:
                raise ValueError(f"the options {earlier!r:.40} and {option!r:.40} cannot be told apart in speech")
            if isinstance(alias := choice.get("alias"), str) and label_key(alias) not in ("", option_key(option)):
                aliases[read_label(option, "an option")] = [alias]
    if not options:
        raise ValueError("none of its options fits its own type and limits")
    values = [read_label(option, "an option") for option in options.values()]
    if unlisted := [choice for choice in choices if "enum" not in choice]:
        other = _typed_field(_only_type(unlisted))
        if other.slot["type"] != "text" or not all(isinstance(option, str) for option in options.values()):
            raise ValueError("options can be mixed only with free text")
        return _Field({"values": values, "open": True}, other.rules, aliases)
    if all(isinstance(option, bool) for option in options.values()):
        return _Field({"type": "boolean"}, {"enum": list(options.values())}, aliases)
    return _Field({"values": values}, {"enum": list(options.values())}, aliases)


def _only_type(choices: list[Schema]) -> Schema:
    kinds = sorted(str(choice.get("type")) for choice in choices)
    if kinds in (["integer", "number"], ["number", "string"]):  # the second is Pydantic's Decimal
        return next(choice for choice in choices if choice["type"] == "number")
    if len(choices) > 1:
        raise ValueError(f"a choice between {' and '.join(kinds):.80} cannot be tracked; give it one type")
    return choices[0]


def _typed_field(schema: Schema) -> _Field:
    if "type" not in schema:
        raise ValueError("it needs a 'type' or an 'enum'")
    rules = _rules(schema)
    if rules["type"] == "boolean":
        return _Field({"type": "boolean"}, rules, {})
    if rules["type"] != "string":
        return _Field({"type": rules["type"], **_range(rules)}, rules, {})
    if advice := _UNTRACKED_FORMATS.get(rules.get("format", "")):
        raise ValueError(f"the format {rules['format']!r} cannot be tracked; {advice}")
    return _Field({"type": _FORMAT_TYPES.get(rules.get("format", ""), "text")}, rules, {})


def _range(rules: Schema) -> dict[str, float]:
    """A slot's `min` and `max` are inclusive, so an exclusive bound becomes the next value within it."""
    lows = [rules["minimum"]] if "minimum" in rules else []
    highs = [rules["maximum"]] if "maximum" in rules else []
    is_whole = rules["type"] == "integer"
    if (low := rules.get("exclusiveMinimum")) is not None:
        lows.append(math.floor(low) + 1 if is_whole else math.nextafter(low, math.inf))
    if (high := rules.get("exclusiveMaximum")) is not None:
        highs.append(math.ceil(high) - 1 if is_whole else math.nextafter(high, -math.inf))
    bounds = {}
    if lows:
        bounds["min"] = math.ceil(max(lows)) if is_whole else max(lows)
    if highs:
        bounds["max"] = math.floor(min(highs)) if is_whole else min(highs)
    return bounds


def _description(schema: Mapping[str, Any], name: str) -> str:
    """Pydantic gives every field its own name as a title, which adds nothing."""
    for text in (schema.get("description"), schema.get("title")):
        if isinstance(text, str) and text.strip() and name_as_words(text) != name_as_words(name):
            return " ".join(text.split())[:KEPT_DESCRIPTION_CHARACTERS]
    return ""


def _examples(schema: Schema) -> list[Any]:
    given = schema["examples"] if isinstance(schema.get("examples"), list) else [schema.get("example")]
    flat = (item for example in given for item in (example if isinstance(example, list) else [example]))
    return [item for item in flat if isinstance(item, str | int | float) and str(item).strip()]
