import pytest

from modeling_sim.ontology import Ontology
from modeling_sim.text import name_as_words


def test_case_blanks_numbers_and_dontcare():
    ontology = Ontology({"informable": {"Size": ["Extra  Large", "extra large ", 2, 2.0, "2", "dontcare"]}})
    assert ontology.informable == {"Size": ["Extra Large", "2"]}
    assert ontology.value(ontology.slot("size"), "Don't care") == "dontcare"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([], "must be an object"),
        ({"informable": {}}, "no informable slot"),
        ({"informable": {"food": "thai"}}, "values of 'food' must be a list"),
        ({"informable": {"food": [None]}}, "text or a number"),
        ({"informable": {"food": ["thai"]}, "requestible": []}, "did you mean 'requestable'"),
        ({"informable": {"food": ["thai"]}, "aliases": {"food": {"tai": ["x"]}}}, "nearest is 'thai'"),
        ({"informable": {"food": ["thai"]}, "aliases": {"food": {"greek": ["x"]}}}, "'aliases': 'greek' is not"),
        ({"informable": {"food": ["thai"]}, "slot_aliases": {"area": ["x"]}}, "'slot_aliases': 'area' is not"),
        ({"informable": {"food": ["thai"]}, "alias": {}}, "unknown key 'alias'; did you mean 'aliases'"),
        ({"informable": {"food": ["thai"]}, "multi": ["food"]}, "unknown key 'multi'"),
        ({"informable": {"food": ["thai"]}, "area": ["north"]}, "unknown key 'area'"),
        ({"informable": {"food": ["thai"], "Food": ["greek"]}}, "slot 'food' is repeated"),
        ({"informable": {"food": {"values": ["thai"], "multi": True}}}, "slot 'food' has the unknown key 'multi'"),
        ({"informable": {"food": {"type": "colour"}}}, "type 'colour' is not one of"),
        ({"informable": {"food": {"description": "Food"}}}, "either 'values' or a 'type'"),
        ({"informable": {"food": {"type": "text", "task": "eat"}}}, "'eat' is not a task"),
        ({"informable": {"n": list(range(200_001))}}, "limit is 200,000"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(ValueError, match=message):
        Ontology(content)


def test_slot_definitions_survive_a_round_trip():
    informable = {
        "class": ["first"],
        "from": {"values": ["Leeds"], "open": True, "description": "The start", "task": "train"},
        "return": {"type": "boolean"},
        "name": {"type": "text", "examples": ["Ada"]},
    }
    content = {"informable": informable, "requestable": [], "tasks": {"train": "Book a train"}}
    ontology = Ontology(content)
    assert ontology.to_dict() == content
    assert [ontology.value(*goal) for goal in [("from", "LEEDS"), ("from", "Ely"), ("return", "Yes")]] == [
        "Leeds",
        "Ely",
        "true",
    ]


def test_names_are_read_as_words():
    assert [name_as_words(name) for name in ("hotel-area", "train_leaveAt")] == ["hotel area", "train leave at"]
