import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import assert_same

from convert.demo import ONTOLOGY


def play(tracker, dialogue, ontology=None):
    """Turn by turn, saved and restored before each."""
    saved, results = None, []
    for turn in dialogue["turns"]:
        session = tracker.session(ontology, saved)
        results.append(session.update(turn["user"], turn.get("system"), turn.get("system_acts")))
        saved = session.save()
    return results


def check_sessions_on_threads(tracker, dialogues, ontology):
    informable = ontology["informable"]
    ontologies = [{**ontology, "informable": {**informable, "food": informable["food"][n:]}} for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        played = list(pool.map(lambda own: [play(tracker, dialogue, own) for dialogue in dialogues], ontologies))
    for own, all_results in zip(ontologies, played, strict=True):
        for results, expected in zip(all_results, tracker(dialogues, ontology=own), strict=True):
            assert_same(results, expected)


def test_sessions_equal_the_batch_on_many_threads(any_tracker, dialogues):
    check_sessions_on_threads(any_tracker, dialogues[:12], ONTOLOGY)


def test_set_clear_and_reset(tracker):
    session = tracker.session()
    session.update("cheap thai food")
    session.set("Area", "NORTH")
    session.clear("food")
    assert session.update("thanks")["state"] == {"area": "north", "price range": "cheap"}
    assert session.update("actually, make it the south")["state"]["area"] == "south"
    with pytest.raises(ValueError, match="nearest is 'thai'"):
        session.set("food", "tai")
    session.reset()
    assert session.state == {}


def test_a_version_1_session_opens(tracker):
    belief = {"food": [[None, 0.1], ["thai", 0.9]], "area": [[None, 1.0]]}
    saved = json.dumps({"format_version": 1, "own_ontology": False, "belief": belief})
    assert tracker.session(saved=saved).state == {"food": "thai"}
    assert tracker.session({"informable": {"food": ["sushi", "thai"]}}, saved).state == {"food": "thai"}


@pytest.mark.parametrize("informable", [{"food": ["sushi"], "area": ["North"]}, {"Area": ["north"]}])
def test_a_session_resumes_without_what_left_the_ontology(tracker, informable):
    session = tracker.session()
    session.set("food", "thai")
    session.set("area", "north")
    with pytest.warns(UserWarning, match="resumed without 'food'"):
        resumed = tracker.session({"informable": informable}, session.save())
    assert resumed.dropped == {"food": "thai"}
    assert [value.lower() for value in resumed.state.values()] == ["north"]


def test_what_cannot_be_resumed(tracker):
    own = tracker.session({"informable": {"food": ["thai"]}}).save()
    for saved, message in [
        (own, "ontology of its own"),
        ('{"format_version": 3}', "version 3"),
        ("[]", "not the text"),
    ]:
        with pytest.raises(ValueError, match=message):
            tracker.session(saved=saved)
