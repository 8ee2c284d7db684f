import pytest

from modeling_sim.lexicon import split_words
from modeling_sim.matching import INSIDE, NEAR, WHOLE, NameIndex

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
    index = NameIndex(((split_words(name), number) for number, name in enumerate(NAMES)), near=True)
    words = split_words(text)
    spans = index.spans(words, [index.read(word, in_dictionary=word == "best") for word in words])
    assert {(NAMES[target], kind) for _, _, kind, targets in spans for target in targets} == expected


def test_a_word_shared_by_many_names_points_to_none():
    index = NameIndex(((["hotel", f"name{number}"], number) for number in range(100)), near=True)
    assert index.read("hotel", True).parts == ()
    assert index.read("name7", True).parts == ((7, 0.5),)


def test_a_short_word_is_no_part_of_a_name():
    assert NameIndex([(["the", "americas"], 0)], near=True).read("the", True).parts == ()


def test_words():
    assert split_words("sci-fi - B- at -5") == ["sci", "fi", "b", "-", "at", "-", "5"]
    assert split_words("Don’t CAFE\u0301 寿司, at 10:15!") == ["dont", "café", "寿", "司", ",", "at", "10:15", "!"]
