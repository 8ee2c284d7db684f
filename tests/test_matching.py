import pytest

from modeling_sim.dialogue import Turn
from modeling_sim.matching import NameIndex
from modeling_sim.mentions import INSIDE, NEAR, WHOLE
from modeling_sim.text import matching_words, plain_words

NAMES = ["north", "north american", "seafood", "west", "moderate", "zentrum", "10:15"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in the North.", {("north", WHOLE)}),
        ("north american", {("north american", WHOLE), ("north", INSIDE)}),
        ("north amercian", {("north american", NEAR), ("north", INSIDE)}),
        ("sea food", {("seafood", NEAR)}),
        ("moderately", {("moderate", NEAR)}),
        ("Stadtzentrum", {("zentrum", NEAR)}),
        ("wset", {("west", NEAR)}),
        ("best", set()),
        ("10:15 or 10:16", {("10:15", WHOLE)}),
    ],
)
def test_spans(text, expected):
    index = NameIndex(((matching_words(name), number) for number, name in enumerate(NAMES)), near=True)
    words = matching_words(text)
    spans = index.spans(words, [index.read(word, (lambda _: True) if word == "best" else None) for word in words])
    assert {(NAMES[target], kind) for _, _, kind, targets in spans for target in targets} == expected


def test_a_word_shared_by_many_names_points_to_none():
    index = NameIndex(((["hotel", f"name{number}"], number) for number in range(100)), near=True)
    assert index.read("hotel").parts == ()
    assert index.read("name7").parts == ((7, 0.5),)


def test_a_short_word_is_no_part_of_a_name():
    assert NameIndex([(["the", "americas"], 0)], near=True).read("the").parts == ()


def test_words():
    assert plain_words("sci-fi - B- at -5") == ["sci", "fi", "b", "-", "at", "-", "5"]
    assert plain_words("Don’t CAFE\u0301 寿司, at 10:15!") == ["dont", "café", "寿", "司", ",", "at", "10:15", "!"]


@pytest.mark.parametrize(
    "spellings",
    [
        ["1500", "1,500", "fifteen hundred", "One Thousand Five Hundred", "a thousand and five hundred"],
        ["21", "twenty one", "twenty-one"],
        ["9:00", "09:00"],
        ["cafe", "Café", "CAFE\u0301", "ca\u200bfe"],
        ["lodz", "Łódź"],
        ["giessen", "Gießen"],
        ["istanbul", "İstanbul"],
        ["extra large", "extra_large", "Extra-Large"],
    ],
)
def test_one_matching_form(spellings):
    assert {" ".join(matching_words(text)) for text in spellings} == {spellings[0]}


def test_numbers_that_only_stand_together_stay_apart():
    assert matching_words("two three, twenty oneself, 1,50") == ["2", "3", ",", "20", "oneself", ",", "1", ",", "50"]


@pytest.mark.parametrize(
    ("text", "found"),
    [("Northampton", []), ("Easter", []), ("Indiana", []), ("eastern", ["east"]), ("moderately", ["moderate"]), ("expnsive", ["expensive"])],
)  # fmt: skip
def test_a_word_that_only_looks_like_a_value_is_no_spelling_of_it(tracker, text, found):
    values = ["north", "east", "indian", "moderate", "expensive"]
    [turn] = tracker.processor.with_ontology({"informable": {"any": values}}).featurizer.read([Turn(text)])
    assert [key for mention in turn.mentions if mention.kind == NEAR for _, key in mention.candidates] == found
