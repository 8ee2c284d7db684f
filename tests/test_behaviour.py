"""What a trained tracker must get right. test_corpora.py holds the WoZ model to the same behaviours."""

import pytest

THAI = "we are hungry for thai food tonight"
CONFIRM = "So that was greek food, correct?"
ASK = "And in which area should I look?"


def after(system, users, acts=(), before=()):
    return [[*before, {"system": system, "system_acts": list(acts), "user": user}] for user in users]


CONFIRMED, ASKED = [{"act": "confirm", "slot": "food", "value": "greek"}], [{"act": "request", "slot": "area"}]
YES, NO, ANY = (
    ["yes it was", "yes", "yeah, correct"],
    ["no it wasn't", "no", "nope, wrong"],
    ["any", "any of them", "oh, whatever"],
)
SMALL_TALK = ["ha, my cat just walked over the keyboard", "how is your day going?", "sorry, someone is at the door"]
BEHAVIOURS = {
    "correction": (after("", ["not thai, italian", "sorry, italian and not thai", "oh no, italian instead of thai"], before=[THAI]), {"food": "italian"}),
    "typo": (after("", ["got any itallian places?", "some italain food please", "I could eat italin food"]), {"food": "italian"}),
    "capitals": (after("", ["KOREAN PLEASE", "Find Me Korean Food", "i WANT kOREAN"]), {"food": "korean"}),
    "value inside a longer one": (after("", ["we feel like north american tonight", "north american food for us", "find us a north american place"]), {"food": "north american"}),
    "question": (after("Siam Garden serves thai.", ["is it expensive?", "and is that cheap?", "is it in the north?"], before=[THAI]), {"food": "thai"}),
    "any, after acts": (after(ASK, ANY, ASKED, [THAI]), {"food": "thai", "area": "dontcare"}),
    "any, after text": (after(ASK, ANY, before=[THAI]), {"food": "thai", "area": "dontcare"}),
    "answer outside the ontology": (after(ASK, ["the harbour", "riverside please", "by the station"], ASKED, [THAI]), {"food": "thai"}),
    "yes, after acts": (after(CONFIRM, YES, CONFIRMED), {"food": "greek"}),
    "yes, after text": (after(CONFIRM, YES), {"food": "greek"}),
    "no": (after(CONFIRM, NO, CONFIRMED), {}),
    "restated": (after("Right, thai food it is.", ["lovely", "ok", "their phone?"], before=[THAI]), {"food": "thai"}),
    "stale restatement": (after("You asked about thai food.", ["and the address?", "their phone?", "hmm"], before=[THAI, "not thai, italian"]), {"food": "italian"}),
    "lasting correction": ([[THAI, "not thai, italian", *[{"system": "You asked about thai food.", "user": user}] * 3] for user in ("and the address?", "their phone?", "hmm")], {"food": "italian"}),
    "second choice": (after("", ["greek food, and if not, thai", "I want greek food. if you have none, then thai", "greek please, otherwise thai"]), {"food": "greek"}),
    "offered": (after("Siam Garden is a cheap thai place in the west.", ["their phone?", "thanks a lot", "what's the address?"], before=[THAI]), {"food": "thai"}),
    "small talk": ([[THAI, *[talk] * 200] for talk in SMALL_TALK], {"food": "thai"}),
}  # fmt: skip


def misses(tracker, behaviour):
    dialogues, state = BEHAVIOURS[behaviour]
    results = tracker([{"turns": turns} for turns in dialogues])
    return [(turns[-1], r[-1]["state"]) for turns, r in zip(dialogues, results, strict=True) if r[-1]["state"] != state]


@pytest.mark.parametrize("behaviour", BEHAVIOURS)
def test_behaviour(tracker, behaviour):
    assert misses(tracker, behaviour) == []
