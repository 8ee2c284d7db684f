import datetime
import decimal
import enum
import json
import random
import re
from pathlib import Path
from typing import Literal

import jsonschema
import pydantic
import pytest

from modeling_sim.ontology import Ontology
from modeling_sim.schemas import as_ontology_content
from modeling_sim.tool_calls import call_of, check_tools


def object_of(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def slot_of(schema, **root):
    return as_ontology_content({**object_of(x=schema), **root})["informable"]["x"]


def tools_of(schema):
    return as_ontology_content({"name": "act", "parameters": object_of(["x"], x=schema)})["tools"]


TRAIN = object_of(["to", "date"], to={"type": "string"}, date={"type": "string", "format": "date"})
HOTEL = object_of(["date"], date={"type": "string", "format": "date"}, stars={"enum": [3, 4, 5]})
TRIP = [
    {"name": "train", "description": "Book a train", "input_schema": TRAIN},
    {"name": "hotel", "input_schema": HOTEL},
    {"name": "help"},
]


@pytest.mark.parametrize(
    ("schema", "slot"),
    [
        ({"type": "string", "enum": ["a", "b", "", None]}, {"values": ["a", "b"]}),
        ({"type": "integer", "enum": [1, 2]}, {"values": ["1", "2"]}),
        ({"const": "a"}, {"values": ["a"]}),
        ({"oneOf": [{"const": "s", "title": "Small"}, {"const": "l"}]}, {"values": ["s", "l"]}),
        ({"anyOf": [{"enum": ["a", "b"]}, {"type": "string"}]}, {"values": ["a", "b"], "open": True}),
        ({"enum": [True, False]}, {"type": "boolean"}),
        ({"type": ["string", "null"], "format": "time"}, {"type": "time"}),
        ({"anyOf": [{"type": "string", "format": "email"}, {"type": "null"}]}, {"type": "email"}),
        ({"type": "string", "format": "phone", "title": "X"}, {"type": "phone"}),
        (
            {"type": "string", "title": "Who", "examples": ["Ada"]},
            {"type": "text", "description": "Who", "examples": ["Ada"]},
        ),
        ({"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 9.5}, {"type": "integer", "min": 1, "max": 9}),
        ({"type": "integer", "minimum": 0, "exclusiveMinimum": True}, {"type": "integer", "min": 1}),
        ({"type": "number", "exclusiveMaximum": 1}, {"type": "number", "max": 0.9999999999999999}),
        (
            {"allOf": [{"type": "number", "minimum": 1}, {"type": "integer", "minimum": 3}]},
            {"type": "integer", "min": 3},
        ),
        ({"type": "array", "items": {"enum": ["a", "b"]}}, {"values": ["a", "b"], "multiple": True}),
        ({"type": "array", "items": {"type": "string"}}, {"type": "text", "multiple": True}),
    ],
)
def test_a_property_becomes_a_slot(schema, slot):
    assert slot_of(schema) == slot


def test_the_title_of_a_constant_is_its_alias():
    content = as_ontology_content(object_of(size={"oneOf": [{"const": "s", "title": "Small"}, {"const": "l"}]}))
    assert content["aliases"] == {"size": {"s": ["Small"]}}


def test_a_pydantic_model():
    class Size(enum.Enum):
        SMALL = "small"
        LARGE = "large"

    class Order(pydantic.BaseModel):
        size: Size | None = pydantic.Field(None, description="How big")
        extra_toppings: set[Literal["ham", "egg"]] = set()
        count: int = pydantic.Field(gt=0, le=9)
        tip: decimal.Decimal
        day: datetime.date

    assert as_ontology_content(Order)["informable"] == {
        "size": {"values": ["small", "large"], "description": "How big"},
        "extra_toppings": {"values": ["ham", "egg"], "multiple": True},
        "count": {"type": "integer", "min": 1, "max": 9},
        "tip": {"type": "number"},
        "day": {"type": "date"},
    }


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (object_of(city={"type": "string"}), "a nested object"),
        ({"type": "array", "items": object_of()}, "a nested object"),
        ({"type": "array", "items": {"type": "array", "items": {"type": "string"}}}, "single values"),
        ({"type": "string", "format": "date-time"}, "split it into a date and a time"),
        ({"type": ["boolean", "string"]}, "a choice between boolean and string"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, "'oneOf'"),
        ({"type": "string", "not": {"const": "a"}}, "'not'"),
        ({"type": "string", "pattern": "("}, "cannot read the pattern"),
        ({"type": "str"}, "'type' cannot be"),
        ({"type": "integer", "minimum": "1"}, "'minimum' must be a number"),
        ({"enum": ["a", "A"]}, "cannot be told apart"),
        ({}, "needs a 'type'"),
        ({"$ref": "#/$defs/loop"}, "refers to itself"),
        ({"$ref": "#/$defs/lost"}, "leads nowhere"),
        ({"$ref": "other.json"}, "outside the schema"),
        ({"$ref": "#/$defs/0"}, "more than 10,000 references"),
    ],
)
def test_what_cannot_be_tracked_is_refused_by_name(schema, message):
    doubling = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 4} for n in range(12)} | {"12": {"type": "string"}}
    with pytest.raises(ValueError, match=f"^the schema: 'x': .*{message}"):
        slot_of(schema, **{"$defs": {"loop": {"allOf": [{"$ref": "#/$defs/loop"}]}, **doubling}})


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ([TRIP[0], TRIP[0]], "two tools are named 'train'"),
        ([TRIP[0], {"type": "web_search"}], "tool 2 must be an object with a 'name'"),
        ([{"name": "a", "schema": TRAIN}], "goes under one of parameters"),
        ([{"name": "a", "parameters": TRAIN["properties"]}], "'to' belongs under 'properties'"),
        ([{"name": "a", "parameters": object_of(["x"])}], "the tool 'a': 'x' is required"),
    ],
)
def test_a_broken_tool_is_named(tools, message):
    with pytest.raises(ValueError, match=message):
        as_ontology_content(tools)


@pytest.mark.parametrize(
    "source", [{"informable": {"type": ["a"]}, "tools": {}}, {"informabel": {}}, "a.json", [], None]
)
def test_other_sources_are_left_alone(source):
    assert as_ontology_content(source) is None


def test_every_shape_of_tool_gives_the_same_ontology():
    about = {"name": "train", "description": "Book a train"}
    shapes = [
        {"type": "function", "function": {**about, "parameters": TRAIN}},
        {"type": "function", **about, "parameters": TRAIN, "strict": True},
        {**about, "inputSchema": TRAIN, "outputSchema": HOTEL},
    ]
    for shape in shapes:
        for source in (shape, [shape], {"tools": [shape]}):
            assert as_ontology_content(source) == as_ontology_content(TRIP[:1])


def test_tools_are_tasks_and_may_share_a_parameter():
    content = as_ontology_content(TRIP)
    assert content["tasks"] == {"train": "Book a train", "hotel": "", "help": ""}
    owners = {name: slot["task"] for name, slot in content["informable"].items()}
    assert owners == {"to": "train", "train.date": "train", "hotel.date": "hotel", "stars": "hotel"}
    state = {"to": "dontcare", "train.date": "2027-01-03", "stars": "4"}
    assert [call_of(content["tools"], task, state) for task in ("train", "hotel", "help", None)] == [
        {"call": {"name": "train", "arguments": {"date": "2027-01-03"}}, "missing": ["to"]},
        {"call": {"name": "hotel", "arguments": {"stars": 4}}, "missing": ["date"]},
        {"call": {"name": "help", "arguments": {}}, "missing": []},
        {"call": None, "missing": []},
    ]


@pytest.mark.parametrize(
    ("schema", "value", "arguments"),
    [
        ({"type": "string", "format": "time"}, "18:30", {"x": "18:30:00Z"}),
        ({"type": "string", "format": "time", "pattern": r"^\d\d:\d\d$"}, "18:30", {"x": "18:30"}),
        ({"type": "string", "format": "phone", "pattern": r"^\d+$"}, "0113 496-0000", {"x": "01134960000"}),
        ({"type": "number", "multipleOf": 0.01}, 0.07, {"x": 0.07}),
        ({"type": "boolean"}, False, {"x": False}),
        ({"type": "integer"}, 0, {"x": 0}),
        ({"type": "array", "items": {"enum": [0, 2]}}, ["0", "2"], {"x": [0, 2]}),
        ({"type": ["integer", "null"]}, "dontcare", {"x": None}),
        ({"type": ["integer", "null"], "multipleOf": 2}, 3, {}),
        ({"type": ["string", "null"], "enum": ["a"]}, "dontcare", {}),
        ({"type": "string", "maxLength": 2}, "abc", {}),
        ({"type": "array", "items": {"type": "string"}, "minItems": 2}, ["a"], {}),
    ],
)
def test_a_value_becomes_an_argument_or_is_missing(schema, value, arguments):
    expected = {"call": {"name": "act", "arguments": arguments}, "missing": [] if arguments else ["x"]}
    assert call_of(tools_of(schema), None, {"x": value}) == expected


def test_saved_tools_are_checked():
    tools = json.loads(json.dumps(tools_of({"type": "string"})))
    assert check_tools(tools, ["act"], ["x"]) == tools
    with pytest.raises(ValueError, match="the tool 'act': it is not a task"):
        check_tools(tools, [], ["x"])
    with pytest.raises(ValueError, match="the 'slot' of 'x' is not a slot"):
        check_tools(tools, ["act"], ["y"])
    tools["act"]["parameters"]["x"]["schema"]["maxLength"] = "long"
    with pytest.raises(ValueError, match="'maxLength' cannot be"):
        check_tools(tools, ["act"], ["x"])


def random_property(rng, definitions):
    def some(**keywords):
        return {keyword: value for keyword, value in keywords.items() if rng.random() < 0.4}

    limits = some(minimum=-1, exclusiveMinimum=0, maximum=8, exclusiveMaximum=6, multipleOf=rng.choice([2, 0.5]))
    schema = rng.choice(
        [
            {"type": rng.choice(["integer", "number"]), **limits},
            {"type": "string", **some(minLength=2, maxLength=6, pattern="^[A-Z]")},
            {"type": "string", "format": rng.choice(["date", "time", "email", "phone", "uuid"])},
            {"enum": rng.sample(["a", "Big  one", 0, 2, 2.5, "7"], 3)},
            {"type": "integer", "enum": [2, 3, 4, 7], **limits},
            {"oneOf": [{"const": 1, "title": "Low"}, {"const": "high"}]},
            {"anyOf": [{"enum": ["a", "Ada"]}, {"type": "string", "maxLength": 3}]},
            {"type": "boolean", **some(const=True)},
        ]
    )
    if schema.get("type") != "boolean" and rng.random() < 0.3:
        schema = {"type": "array", "items": schema, **some(minItems=2, maxItems=2, uniqueItems=True)}
    if rng.random() < 0.3:
        definitions[name := f"d{len(definitions)}"] = schema
        schema = rng.choice([{"$ref": f"#/$defs/{name}"}, {"allOf": [{"$ref": f"#/$defs/{name}"}]}])
    if "type" in schema and rng.random() < 0.2:
        return {**schema, "type": [schema["type"], "null"]}
    return {"anyOf": [schema, {"type": "null"}]} if rng.random() < 0.2 else schema


def random_value(rng, slot):
    words = ["0", "2", "2.5", "3", "6", "-1", "Ada", "x", "Lovelace", "2027-01-03", "9:05", "a@b.org", "0113 496"]
    allowed = list(dict.fromkeys(slot.values + list(filter(None, map(slot.unlisted, words)))))
    if rng.random() < 0.1:
        return "dontcare"
    chosen = [slot.typed(value) for value in rng.sample(allowed, min(rng.randint(1, 3), len(allowed)))]
    return chosen if slot.multiple else chosen[0]


def test_every_complete_call_validates_against_its_schema():
    rng, complete = random.Random(0), 0
    checker = jsonschema.Draft202012Validator.FORMAT_CHECKER
    assert "time" in checker.checkers  # it needs rfc3339-validator
    for _ in range(300):
        schemas = {}
        for name in ("first", "second"):
            definitions = {}
            properties = {parameter: random_property(rng, definitions) for parameter in rng.sample("abcde", 3)}
            schemas[name] = object_of(rng.sample(list(properties), 2), **properties)
            schemas[name] |= {"$defs": definitions, "additionalProperties": False}
        content = as_ontology_content([{"name": name, "parameters": schema} for name, schema in schemas.items()])
        tools = json.loads(json.dumps(content.pop("tools")))
        ontology = Ontology(content)
        check_tools(tools, ontology.tasks, ontology.slots)
        for task in [*schemas] * 4:
            state = {name: random_value(rng, slot) for name, slot in ontology.slots.items() if rng.random() < 0.9}
            result = call_of(tools, task, state)
            validator = jsonschema.Draft202012Validator(schemas[task], format_checker=checker)
            errors = [error.validator for error in validator.iter_errors(result["call"]["arguments"])]
            assert errors == ["required"] * len(result["missing"]), (schemas[task], state)
            complete += not result["missing"]
    assert complete > 500


def test_the_example_in_the_docs():
    page = (Path(__file__).parents[1] / "docs" / "data.md").read_text()
    tools, result, _ = map(json.loads, re.findall(r"^```jsonc\n(.*?)^```", page, re.S | re.M))
    expected = {"call": result["call"], "missing": result["missing"]}
    assert call_of(as_ontology_content(tools)["tools"], result["task"], result["state"]) == expected


def test_an_enum_may_allow_not_caring():
    tools = tools_of({"enum": ["window", "dont_care"]})
    assert call_of(tools, None, {"x": "dontcare"})["call"]["arguments"] == {"x": "dont_care"}
    assert call_of(tools, None, {})["missing"] == ["x"]
