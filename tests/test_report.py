"""What the report says about hand-written results."""

import html
import json
import re

from modeling_sim.ontology import Ontology
from modeling_sim.training.labels import read_labelled
from modeling_sim.training.metrics import Outcomes
from modeling_sim.training.report import render_report

ONTOLOGY = {
    "informable": {
        "area": ["north", "centre"],
        "price": ["cheap", "dear"],
        "extras": {"values": ["wifi", "parking"], "multiple": True},
        "paint": ["black gloss", "gold gloss"],
        "pet": {"type": "boolean"},
        "name": {"type": "text"},
    },
    "requestable": ["phone"],
}


def report(*dialogues):
    """Each turn is a labelled one, with what the tracker said under `said`."""
    labelled = read_labelled(("test", {"id": f"d{n}", "turns": turns}) for n, turns in enumerate(dialogues))
    results = [
        [{"state": {}, "requests": [], "joint_confidence": 0.9, **t.get("said", {})} for t in d] for d in dialogues
    ]
    return render_report(Outcomes(labelled, results, Ontology(ONTOLOGY)), "runs/hotel", "a test")


def text_of(page, name):
    part = re.search(rf'<(\w+) id="{name}">(.*?)</\1>', page, re.DOTALL)[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def suggested(page, file):
    return json.loads(text_of(page, file)[text_of(page, file).index("{") :])


def test_misses_suggest_aliases_and_phrases():
    page = report(
        [
            {
                "user": "a cheap place downtown please",
                "state": {"area": "centre", "price": "cheap"},
                "said": {"state": {"price": "cheap"}},
            }
        ],
        [{"user": "a place up north please", "state": {"area": "north"}, "said": {"state": {"area": "north"}}}],
        [{"user": "Easy on the wallet, please", "state": {"price": "cheap"}}],
        [{"user": "Hello. Put it under Ada Lovelace.", "state": {"name": "Ada Lovelace"}}],
        [{"user": "Hello, my dog comes too", "state": {"pet": True}}],
        [{"user": "Hello, how do I ring them?", "state": {}, "requests": ["phone"]}],
        [
            {
                "user": "parking, internet",
                "state": {"extras": ["wifi", "parking"]},
                "said": {"state": {"extras": ["parking"]}},
            }
        ],
        [{"user": "north or centre", "state": {"area": "north"}}],
        [{"system": "The centre?", "user": "alright", "state": {"area": "centre"}}],
    )
    aliases = suggested(page, "ontology")
    assert aliases == {"aliases": {"area": {"centre": ["downtown"]}, "extras": {"wifi": ["internet"]}}}
    assert Ontology({**ONTOLOGY, **aliases}).spellings("area", "centre") == ["centre", "downtown"]
    assert suggested(page, "phrases") == {
        "slots": {
            "price": {"values": {"cheap": ["easy on the wallet"]}},
            "name": {"say": ["put it under {v}"]},
            "pet": {"yes": ["my dog comes too"]},
        },
        "requests": {"phone": ["how do i ring them?"]},
    }
    assert "extras parking, wifi parking 1" in text_of(page, "confusions")


def test_an_everyday_word_is_suggested_only_with_its_clause():
    page = report(
        [{"user": "downtown", "state": {"area": "centre"}}],
        [{"user": "Hello. Someone must be near us", "state": {"area": "centre"}}],
        [{"user": "hello, a lift must be near us", "state": {}}],
    )
    assert suggested(page, "ontology") == {"aliases": {"area": {"centre": ["downtown"]}}}
    assert suggested(page, "phrases") == {"slots": {"area": {"values": {"centre": ["someone must be near us"]}}}}


def test_a_part_of_the_name_is_suggested_before_other_words():
    page = report([{"user": "Unquestionably too flashy. Plain black.", "state": {"paint": "black gloss"}}])
    assert suggested(page, "phrases") == {"slots": {"paint": {"values": {"black gloss": ["plain black"]}}}}
    assert 'id="ontology"' not in page


def test_a_part_that_several_values_share_is_not_suggested():
    page = report(
        [{"user": "gloss, ebony", "state": {"paint": "black gloss"}}],
        [{"user": "gloss, which is there?", "state": {}}],
    )
    assert suggested(page, "ontology") == {"aliases": {"paint": {"black gloss": ["ebony"]}}}


def test_a_wrong_request_refusal_or_doubt_is_a_first_error():
    doubt = {"unclear": {"area": {"text": "west", "candidates": []}}, "refused": {"price": ["dear"]}}
    page = report(
        [{"user": "hi", "state": {}}, {"system": "More?", "user": "their number", "state": {}, "requests": ["phone"]}],
        [{"user": "west, not dear", "state": {}, "unclear": {}, "refused": {"price": ["cheap"]}, "said": doubt}],
        [
            {
                "user": "west, not dear",
                "state": {},
                "unclear": {"area": "the west"},
                "refused": {"price": ["dear"]},
                "said": doubt,
            }
        ],
    )
    errors = text_of(page, "first-errors")
    assert "2 of 3 dialogues" in errors and "(request) : gold phone , predicted not set" in errors
    assert "price (refused) : gold cheap , predicted dear" in errors and "area (unclear) : gold not set" in errors
    assert "found area unclear: “ west ”" in errors and "refused for price: dear" in errors
    assert "Dialogue d0, turn 2 System: More? User: their number" in text_of(page, "confusions")
    assert "refused 50.0% unclear 50.0%" in text_of(page, "scores")


def test_confusions_are_counted_once_and_none_is_dropped():
    lasting = [{"user": "hi", "state": {"area": "north"}}] * 3
    page = report(lasting, lasting, *([{"user": "hi", "state": {"name": f"n{number}"}}] for number in range(29)))
    confusions = text_of(page, "confusions")
    assert "The commonest 25 of 30" in confusions and "The other 5" in confusions and "n28" in confusions
    assert "For example area north not set 2 " in confusions
    assert re.findall("name|area|price", text_of(page, "slots")) == ["name", "area", "price"]


def test_an_interval_needs_enough_dialogues_that_differ():
    right, wrong = [{"user": "hi", "state": {}}], [{"user": "hi", "state": {"area": "north"}}]
    for dialogues, has_interval in (
        ([right], False),
        ([right, wrong], False),
        ([right] * 12, False),
        ([right, wrong] * 6, True),
    ):
        assert ("% – " in re.sub(r"\d% – [a-zA-Z]", "", text_of(report(*dialogues), "scores"))) == has_interval
    page = report(right)
    assert "runs/hotel" in page and "Joint goal is the share of turns" in text_of(page, "scores")
