"""What a trained tracker must get right. test_corpora.py holds the WoZ model to the same cases."""

import pytest

CONFIRM = {
    "system": "So that was greek food, correct?",
    "system_acts": [{"act": "confirm", "slot": "food", "value": "greek"}],
}
ASK = {"system": "And in which area should I look?", "system_acts": [{"act": "request", "slot": "area"}]}
THAI = "we are hungry for thai food tonight"
CASES = {
    "correction": ([THAI, "not thai, italian"], {"food": "italian"}),
    "correction, reversed": ([THAI, "sorry, italian and not thai"], {"food": "italian"}),
    "typo": (["got any itallian places?"], {"food": "italian"}),
    "capitals": (["CHEAP KOREAN PLEASE"], {"food": "korean", "price range": "cheap"}),
    "value inside a longer one": (["we feel like north american tonight"], {"food": "north american"}),
    "both of them": (["north american food in the north"], {"food": "north american", "area": "north"}),
    "question": ([THAI, {"system": "Siam Garden serves thai.", "user": "is it expensive?"}], {"food": "thai"}),
    "any, after acts": ([THAI, {**ASK, "user": "any"}], {"food": "thai", "area": "dontcare"}),
    "any, after text": ([THAI, {"system": ASK["system"], "user": "any"}], {"food": "thai", "area": "dontcare"}),
    "an answer outside the ontology": ([THAI, {**ASK, "user": "the harbour"}], {"food": "thai"}),
    "yes": ([{**CONFIRM, "user": "yes it was"}], {"food": "greek"}),
    "yes, after text": ([{"system": CONFIRM["system"], "user": "yes"}], {"food": "greek"}),
    "no": ([{**CONFIRM, "user": "no it wasn't"}], {}),
    "restated": ([THAI, {"system": "Right, thai food it is.", "user": "lovely"}], {"food": "thai"}),
    "stale restatement": (
        [THAI, "not thai, italian", {"system": "You asked about thai food.", "user": "and the address?"}],
        {"food": "italian"},
    ),
    "offered": (
        [THAI, {"system": "Siam Garden is a cheap thai place in the west.", "user": "their phone?"}],
        {"food": "thai"},
    ),
    "small talk": (
        [THAI, *["ha, my cat just walked over the keyboard", "how is your day going?"] * 500],
        {"food": "thai"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_behaviour(tracker, case):
    turns, state = CASES[case]
    assert tracker({"turns": turns})[-1]["state"] == state
