"""Resolves a JSON Schema's references, `allOf` and alternatives, so that one flat object describes a value."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from .dialogue import describe, read_list
from .tool_calls import RULES

MAX_DEPTH = 32
MAX_REFERENCES = 10_000

Schema = dict[str, Any]

# If these were ignored, a call could look complete and still be invalid.
_UNSUPPORTED = {"not", "if", "dependencies", "dependentRequired", "dependentSchemas", "minProperties", "maxProperties"}
_UNSUPPORTED |= {"prefixItems", "contains", "patternProperties", "propertyNames", "$dynamicRef", "$recursiveRef"}
_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


class Flattener:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._references = 0

    def alternatives(self, schema: Any, path: tuple[str, ...] = ()) -> list[Schema]:
        """Flat schemas, each of one type at most, of which a value must fit one. `path` is how we came here."""
        if len(path) > MAX_DEPTH:
            raise ValueError(f"the schema is nested more than {MAX_DEPTH} deep")
        if not isinstance(schema, Mapping):
            raise ValueError(f"a schema must be an object, not {describe(schema)}")
        for keyword in sorted(_UNSUPPORTED & schema.keys()):
            raise ValueError(f"the keyword {keyword!r} cannot be tracked")
        own = _normalised(schema)
        found = [{**own, "type": kind} for kind in own["type"]] if isinstance(own.get("type"), list) else [own]
        if "$ref" in schema:
            found = _crossed(found, self.alternatives(self._target(schema["$ref"], path), (*path, schema["$ref"])))
        for part in read_list(schema.get("allOf"), "'allOf'"):
            found = _crossed(found, self.alternatives(part, (*path, "allOf")))
        for keyword in ("anyOf", "oneOf"):
            if parts := read_list(schema.get(keyword), repr(keyword)):
                choices = [choice for part in parts for choice in self.alternatives(part, (*path, keyword))]
                if keyword == "oneOf" and _may_overlap(choices):
                    raise ValueError("a 'oneOf' can be tracked only if it lists constants, or allows null")
                # The title of a constant is another name for it, and says nothing about the slot.
                found = _crossed(found, [_with_title_as_alias(choice) for choice in choices] if parts[1:] else choices)
        return found

    def _target(self, reference: Any, path: tuple[str, ...]) -> Any:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            raise ValueError(f"the $ref {reference!r:.80} is outside the schema; only '#/...' is followed")
        if reference in path:
            raise ValueError(f"the $ref {reference!r:.80} refers to itself")
        self._references += 1
        if self._references > MAX_REFERENCES:
            raise ValueError(f"the schema follows more than {MAX_REFERENCES:,} references")
        target = self._root
        try:
            for step in unquote(reference).split("/")[1:]:
                target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
        except LookupError, TypeError, ValueError:
            raise ValueError(f"the $ref {reference!r:.80} leads nowhere") from None
        return target


def _normalised(schema: Mapping[str, Any]) -> Schema:
    own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf", "anyOf", "oneOf", "const")}
    for keyword in own.keys() & {"enum", "required"}:
        own[keyword] = list(read_list(own[keyword], repr(keyword)))
    if "const" in schema:
        own["enum"] = [schema["const"]]
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(own.get(exclusive), bool) and own.pop(exclusive) and bound in own:  # draft 4 and OpenAPI 3.0
            own[exclusive] = own.pop(bound)
    for keyword in own.keys() & {*_LOWER_LIMITS, *_UPPER_LIMITS}:
        if not RULES[keyword](own[keyword]):
            raise ValueError(f"{keyword!r} must be a number, not {describe(own[keyword])}")
    if not isinstance(own.get("properties", {}), Mapping):
        raise ValueError(f"'properties' must be an object, not {describe(own['properties'])}")
    return own


def _may_overlap(choices: list[Schema]) -> bool:
    """`oneOf` refuses a value that fits two of its parts."""
    given = [choice for choice in choices if choice.get("type") != "null"]
    return len(given) > 1 and not all("enum" in choice for choice in given)


def _with_title_as_alias(choice: Schema) -> Schema:
    if len(choice.get("enum", ())) != 1:
        return choice
    return {**choice, "alias": choice.get("title"), "title": None, "description": None}


def _crossed(outer: list[Schema], inner: list[Schema]) -> list[Schema]:
    if len(outer) > 1 and len(inner) > 1 and len(outer) * len(inner) > MAX_REFERENCES:
        raise ValueError(f"the schema has more than {MAX_REFERENCES:,} combinations of alternatives")
    return [both for first in outer for second in inner if (both := _merged(first, second)) is not None]


def _merged(outer: Schema, inner: Schema) -> Schema | None:
    """The schema of what fits both, or None if nothing can. The outer title and description win."""
    merged = {**inner, **outer}
    for keyword in outer.keys() & inner.keys():
        first, second = outer[keyword], inner[keyword]
        if first == second:
            continue
        if keyword == "type":
            if (first, second) not in (("integer", "number"), ("number", "integer")):
                return None
            merged[keyword] = "integer"
        elif keyword in _LOWER_LIMITS or keyword in _UPPER_LIMITS:
            merged[keyword] = max(first, second) if keyword in _LOWER_LIMITS else min(first, second)
        elif keyword == "enum":
            merged[keyword] = [option for option in first if option in second]
        elif keyword == "required":
            merged[keyword] = second + first
        elif keyword == "items":
            merged[keyword] = {"allOf": [first, second]}
        elif keyword == "properties":
            shared = {name: {"allOf": [first[name], second[name]]} for name in first.keys() & second.keys()}
            merged[keyword] = {**second, **first, **shared}
        elif keyword in RULES:
            raise ValueError(f"{keyword!r} is given twice, as {first!r:.40} and {second!r:.40}")
    return merged
