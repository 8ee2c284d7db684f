"""Open, shared and boolean slots and several tasks, end to end on the ready model."""

import json
import random

import pytest
from conftest import assert_same, cli, write_jsonl

import modeling_sim
from modeling_sim import SimModel, SimPipeline
from modeling_sim.candidates import BELIEF, MAX_REMEMBERED_VALUES, REFUSED
from modeling_sim.dialogue import Dialogue, Turn
from modeling_sim.training.derived_ontology import derive_ontology
from modeling_sim.training.generator import generate
from modeling_sim.training.labels import with_tasks

CITIES = ["London", "Leeds", "York", "Bristol"]
TRIP = {
    "tasks": {"train": "Book a train ticket", "hotel": "Book a hotel room"},
    "informable": {
        "from": {"values": CITIES, "open": True, "description": "Where the journey starts", "task": "train"},
        "to": {"values": CITIES, "open": True, "description": "Where the journey ends", "task": "train"},
        "train day": {"values": ["Monday", "Tuesday", "Friday"], "task": "train"},
        "hotel day": {"values": ["Monday", "Tuesday", "Friday"], "task": "hotel"},
        "breakfast": {"type": "boolean", "task": "hotel"},
        "guest name": {"type": "text", "examples": ["Ada Lovelace"], "task": "hotel"},
    },
    "requestable": ["price"],
}


@pytest.fixture(scope="module")
def trip():
    return SimPipeline(SimModel.from_pretrained("base"), ontology=TRIP, device="cpu")


@pytest.fixture(scope="module")
def trips():
    return generate(TRIP, 20, seed="tests")


HOTEL = "I need a hotel"


@pytest.mark.parametrize(
    ("turns", "state"),
    [
        (["I need a train from London to Leeds"], {"from": "London", "to": "Leeds"}),
        (["a train to york from bristol"], {"from": "Bristol", "to": "York"}),
        (["I need a train from Kirkcaldy"], {"from": "Kirkcaldy"}),
        ([HOTEL, {"system": "Which day?", "user": "friday"}], {"hotel day": "Friday"}),
        (["a train on Monday", {"system": "Anything else?", "user": "a hotel for the same day"}], {"train day": "Monday", "hotel day": "Monday"}),
        ([HOTEL, {"system": "What is the guest name?", "user": "it's Zoë O'Neil"}], {"guest name": "Zoë O'Neil"}),
        ([HOTEL, {"system": "Is the guest name Mina Okoro?", "user": "yes"}], {"guest name": "Mina Okoro"}),
        ([HOTEL, {"system": "Would you like breakfast?", "user": "no thanks"}], {"breakfast": False}),
        (["I need a hotel with breakfast"], {"breakfast": True}),
    ],
)  # fmt: skip
def test_where_values_come_from(trip, turns, state):
    assert trip({"turns": turns})[-1]["state"] == state


def test_changed_and_task(trip):
    results = trip({"turns": ["I need a train from London", "thanks", "I need a hotel with breakfast"]})
    assert [(r["changed"], r["task"]) for r in results] == [
        (["from"], "train"),
        ([], "train"),
        (["breakfast"], "hotel"),
    ]


def test_a_session_takes_any_value_that_the_slot_can_hold(trip):
    session = trip.session()
    for slot, value in {"guest name": "ÅSA de la Cruz", "breakfast": False, "from": "leeds", "to": "Ely"}.items():
        session.set(slot, value)
    expected = {"from": "Leeds", "to": "Ely", "breakfast": False, "guest name": "ÅSA de la Cruz"}
    assert trip.session(saved=session.save()).update("thanks")["state"] == expected
    with pytest.raises(ValueError, match="not a value of 'breakfast'"):
        session.set("breakfast", "perhaps")


def test_a_cleared_value_leaves_the_saved_session(trip):
    session = trip.session()
    session.update(HOTEL)
    session.update("it's Mina Okoro", "What is the guest name?")
    assert '"Mina Okoro"' in session.save()
    session.clear("guest name")
    assert '"Mina Okoro"' not in session.save()


def test_turn_by_turn_equals_the_batch_and_no_later_turn_matters(trip, trips):
    for dialogue, expected in zip(trips, trip(trips), strict=True):
        saved, results = None, []
        for turn in dialogue["turns"]:
            session = trip.session(saved=saved)
            results.append(session.update(turn["user"], turn.get("system"), turn.get("system_acts")))
            saved = session.save()
        assert_same(results, expected)
        assert_same(trip({"turns": dialogue["turns"][:2]}), expected[:2])


def test_what_a_refusal_took_is_not_resumed_as_a_wish_to_clear(trip):
    session = trip.session()
    session.set("guest name", "Ada")
    session._memory.traces[:, REFUSED] = 0.4 * session._memory.traces[:, BELIEF]
    session._memory.traces[:, BELIEF] *= 0.25  # as two doubtful refusals leave it
    resumed = trip.session(saved=session.save())
    assert resumed.state == {} and resumed._memory.traces.tolist() == session._memory.traces.tolist()


def test_neither_the_order_of_slots_nor_the_backend_matters(trip, trips):
    backwards = {key: dict(reversed(part.items())) if isinstance(part, dict) else part for key, part in TRIP.items()}
    for other in (trip(trips, ontology=backwards), SimPipeline(trip.model, backend="torch", ontology=TRIP)(trips)):
        for results, expected in zip(other, trip(trips), strict=True):
            assert_same(results, expected)


def test_a_saved_session_holds_a_bounded_number_of_values(trip):
    session, rng = trip.session(), random.Random(0)
    session.set("guest name", "Ada")
    for _ in range(60):
        towns = ("".join(rng.choices("bdklaeiou", k=7)).title() for _ in range(6))
        session.update(", ".join(f"a train from {town}" for town in towns))
    remembered = {value for _, value in json.loads(session.save())["remembered"]} - {*CITIES, "Ada", session.state["from"], session.state.get("to")}  # fmt: skip
    assert 10 < len(remembered) <= MAX_REMEMBERED_VALUES and session.state["guest name"] == "Ada"


def test_labels_that_are_mostly_unique_become_text():
    states = [{"food": food, "name": f"Customer {n}"} for n, food in enumerate(["thai", "greek"] * 4)]
    ontology = derive_ontology(
        [Dialogue("", [Turn(state=state), Turn(state={**state, "name": state["name"].lower()})]) for state in states]
    )
    assert ontology.to_dict()["informable"] == {"food": ["thai", "greek"], "name": {"type": "text"}}


def test_a_task_lasts_until_it_must_have_ended():
    states = [{}, {"from": "York"}, {"from": "York"}, {"to": "Ely"}, {"to": "Ely"}, {"to": "Ely", "breakfast": "true"}]
    turns = with_tasks([Turn(state=state) for state in states], modeling_sim.Ontology(TRIP))
    assert [turn.task for turn in turns] == [None, "train", "train", "train", None, "hotel"]


def test_corpora_mix_and_a_dialogue_may_have_its_own_ontology(quick, trips, tmp_path, capsys):
    own = write_jsonl(tmp_path / "trips.jsonl", [{**dialogue, "ontology": TRIP} for dialogue in trips])
    cli(*quick, "--dataset", own, "--from", "none", "--epochs", 1, "--output-dir", tmp_path / "run")
    assert json.loads((tmp_path / "run" / "training.json").read_text())["dialogues"] == 60 + 17
    cli("evaluate", tmp_path / "run", "--dataset", own, "--json")
    scores = json.loads(capsys.readouterr().out)
    assert scores["slots"] == list(TRIP["informable"]) and scores["outside_ontology"] == []


def test_the_paper_recipe_refuses_open_slots(paper_checkpoint):
    with pytest.raises(ValueError, match="listed values only, and 'from' is open"):
        SimPipeline(SimModel.from_pretrained(paper_checkpoint), ontology=TRIP)


def test_a_derived_ontology_has_refused_values_and_no_customers_details():
    state = {"topping": "ham", "your name": "Ada Okoro", "mail": "ada@example.com", "mobile": "07700 900123"}
    derived = derive_ontology([Dialogue("", [Turn(state=state, refused={"topping": "onions"})])])
    types = {"your name": "text", "mail": "email", "mobile": "phone"}
    assert derived.to_dict()["informable"] == {
        "topping": ["ham", "onions"],
        **{s: {"type": t} for s, t in types.items()},
    }
    beside_new = derive_ontology(
        [Dialogue("", [Turn(state={"from": "Ely", "seat": "aisle"})])], modeling_sim.Ontology(TRIP)
    )
    assert beside_new.to_dict()["informable"] == {"from": TRIP["informable"]["from"], "seat": ["aisle"]}
