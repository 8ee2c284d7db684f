import pytest

from modeling_sim.ontology import Ontology, name_as_words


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
        ({"informable": {"n": list(range(200_001))}}, "limit is 200,000"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(ValueError, match=message):
        Ontology(content)


def test_number_words_are_added_once():
    ontology = Ontology({"informable": {"seats": [2, 40]}, "aliases": {"seats": {"2": ["a pair"]}}}).with_number_words()
    assert ontology.aliases == {"seats": {"2": ["a pair", "two"]}}
    assert ontology.with_number_words() is ontology


def test_names_are_read_as_words():
    assert [name_as_words(name) for name in ("hotel-area", "train_leaveAt")] == ["hotel area", "train leave at"]
