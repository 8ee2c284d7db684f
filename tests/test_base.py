"""The ready model, untrained on the ontology at hand. cases.json is model-written and model-labelled."""

import json
from datetime import date, timedelta

import pytest
from conftest import ROOT, cli, refusal, write_jsonl
from pydantic import BaseModel, Field

from modeling_sim.checkpoint_reading import BASE_FOLDER

NOW = "2027-01-02T10:00"  # a Saturday
GROUPS = json.loads((ROOT / "tests" / "cases.json").read_text(encoding="utf-8"))
WITHOUT_EXCEPTION = ("replies that answer nothing", "refusals and corrections", "several values")
CURRIES = [f"{meat} {style}" for meat in ("lamb", "chicken") for style in ("korma", "madras", "bhuna", "jalfrezi", "dhansak", "pathia", "saag", "balti", "vindaloo", "pasanda")]  # fmt: skip
ORDER = {
    "informable": {
        "dish": CURRIES,
        "sides": {"values": ["rice", "naan", "chutney", "salad"], "multiple": True},
        "guests": {"type": "integer", "min": 1, "max": 8, "description": "Number of people"},
        "day": {"type": "date"},
        "time": {"type": "time"},
        "phone": {"type": "phone"},
    }
}


def missed_cases(base, groups):
    def fits(value, expected):
        if isinstance(expected, dict):
            return value in expected["any of"]
        return sorted(value or ()) == sorted(expected) if isinstance(expected, list) else value == expected

    missed = []
    for group in groups:
        results = base([{"now": NOW, **case} for case in group["cases"]], ontology=group["ontology"])
        for case, (*_, last) in zip(group["cases"], results, strict=True):
            if not all(fits(last["state"].get(slot), expected) for slot, expected in case["expect"].items()):
                missed.append((case["turns"], last["state"]))
    return missed


def test_at_least_57_of_the_60_cases(base):
    missed = missed_cases(base, GROUPS)
    assert sum(len(group["cases"]) for group in GROUPS) == 60 and len(missed) <= 3, missed


@pytest.mark.parametrize("kind", WITHOUT_EXCEPTION)
def test_every_case_of(base, kind):
    groups = [group for group in GROUPS if group["kind"] == kind]
    assert groups and missed_cases(base, groups) == []


@pytest.fixture
def order(base):
    return base.session(ontology=ORDER, now=NOW)


def test_typed_values_are_resolved(order):
    state = order.update("for four people tomorrow at 7.30pm, my number is 020 7946 0018")["state"]
    assert state == {"guests": 4, "day": "2027-01-03", "time": "19:30", "phone": "020 7946 0018"}


def test_a_bare_hour_is_the_one_that_was_offered(order):
    assert order.update("8:15 please", "What time? I have 7 pm or 8:15 pm.")["state"] == {"time": "20:15"}


def test_without_now_the_clock_is_used(base):
    before = date.today()
    day = base.session(ontology=ORDER).update("tomorrow", "Which day?")["state"]["day"]
    assert day in {str(today + timedelta(1)) for today in (before, date.today())}


def test_scoring_a_relative_date_needs_now(tmp_path):
    data = write_jsonl(tmp_path / "a.jsonl", [{"turns": [{"user": "tomorrow", "state": {"date": "2027-01-03"}}]}])
    assert "'tomorrow' depends on when it was said" in refusal("evaluate", "base", "--dataset", data)


def test_a_number_out_of_range_is_unclear(order):
    result = order.update("we are 14", "How many guests?")
    assert (result["state"], result["unclear"]) == ({}, {"guests": {"text": "14", "candidates": []}})
    assert order.update("6 then", "Sorry, we seat up to 8. How many guests?")["unclear"] == {}


def test_a_word_of_several_values_is_unclear(order):
    result = order.update("a lamb curry", "Which dish would you like?")
    assert (result["state"], result["unclear"]) == ({}, {"dish": {"text": "lamb", "candidates": CURRIES[:10]}})
    assert order.update("the lamb one", "Chicken saag or lamb balti?")["state"] == {"dish": "lamb balti"}


def test_a_refusal_stands_until_the_value_is_asked_for(base, order):
    order.update("with rice and naan")
    result = order.update("actually no naan")
    assert (result["state"], result["refused"]) == ({"sides": ["rice"]}, {"sides": ["naan"]})
    resumed = base.session(ontology=ORDER, saved=order.save())
    assert resumed.update("thanks")["refused"] == {"sides": ["naan"]} and resumed.now == order.now
    result = resumed.update("ok, add the naan after all")
    assert (result["state"], result["refused"]) == ({"sides": ["rice", "naan"]}, {})


def test_set_takes_typed_values_and_lists(order):
    for slot, value in {"guests": 3.0, "day": date(2027, 5, 1), "time": "9:05", "sides": ["NAAN", "rice"]}.items():
        order.set(slot, value)
    assert order.state == {"sides": ["rice", "naan"], "guests": 3, "day": "2027-05-01", "time": "09:05"}
    order.set("sides", [])
    assert "sides" not in order.state
    wrong = [("guests", 9, "a whole number from 1 up to 8"), ("day", "2027-02-30", "a date such as"), ("dish", CURRIES[:2], 'needs "multiple"')]  # fmt: skip
    for slot, value, message in wrong:
        with pytest.raises(ValueError, match=message):
            order.set(slot, value)


def test_a_callers_extractor_proposes_values(order):
    found = [{"slot": "day", "value": "2027-03-28", "text": "Easter"}]
    assert order.update("at Easter", "Which day?", candidates=found)["state"] == {"day": "2027-03-28"}
    too_many = [{"slot": "guests", "value": 20, "text": "a score"}]
    assert (
        order.update("a score of us", "How many guests?", candidates=too_many)["unclear"]["guests"]["text"] == "a score"
    )
    with pytest.raises(ValueError, match="not in the user's words"):
        order.update("hello", candidates=found)


def test_tools_give_a_call_and_what_is_missing(base):
    class Table(BaseModel):
        guests: int = Field(ge=1, le=8, description="Number of people")
        day: date

    weather = {"type": "object", "properties": {"day": {"type": "string", "format": "date"}}}
    tools = [
        {"name": "book_table", "description": "Book a restaurant table", "input_schema": Table.model_json_schema()},
        {"name": "get_weather", "description": "Get the weather forecast", "input_schema": weather},
    ]
    session = base.session(ontology=tools, now=NOW)
    result = session.update("I'd like to book a table for 2 people")
    assert (result["call"], result["missing"]) == ({"name": "book_table", "arguments": {"guests": 2}}, ["day"])
    result = session.update("tomorrow", "For which day?")
    assert (result["call"]["arguments"], result["missing"]) == ({"guests": 2, "day": "2027-01-03"}, [])
    assert base("for 2 people", ontology=Table)[0]["state"] == {"guests": 2}


def test_it_is_small_and_its_card_credits_its_data():
    assert sum(path.stat().st_size for path in BASE_FOLDER.iterdir()) <= 20e6
    card = (BASE_FOLDER / "README.md").read_text(encoding="utf-8")
    assert all(name in card for name in ("Rastogi", "Budzianowski", "Coucke", "Casanueva", "Peskov", "CC BY-SA 4.0"))


def test_english_training_starts_from_it(small_data, tmp_path):
    small = ["--set", "epoch_dialogues=20", "--epochs", 1]
    cli("train", "--dataset", small_data, *small, "--output-dir", tmp_path)
    summary = json.loads((tmp_path / "training.json").read_text())
    assert summary["from_ready"] and summary["validation"]["joint_goal"] > 0.6
    assert {"sgd", "multiwoz"} < set(json.loads((tmp_path / "config.json").read_text())["trained_on"])


def tool(name, description, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": description, "input_schema": parameters}


ACCOUNT_TOOLS = [
    tool("track_order", "Track an order", order_id={"type": "string"}),
    tool("talk_to_human", "Talk to a person"),
    tool("close_account", "Close the account"),
]


def test_no_tool_is_called_unless_it_is_asked_for(base):
    for remark in ("", "hello", "what's the weather like?", "i lost my card, freeze it"):
        assert base.session(ACCOUNT_TOOLS).update(remark)["call"] is None
    assert base.session(ACCOUNT_TOOLS).update("hello")["joint_confidence"] < 0.8
    session = base.session(ACCOUNT_TOOLS)
    assert session.update("close my account")["call"] == {"name": "close_account", "arguments": {}}
    assert session.update("", system="Or shall I track an order?")["task"] == "close_account"


def test_the_user_can_correct_the_capitals_of_a_value(base):
    session = base.session({"informable": {"name": {"type": "text"}}})
    said = ("john mcdonald", "John McDonald", "yes john mcdonald")
    names = [session.update(text, system="What name?")["state"]["name"] for text in said]
    assert names == ["john mcdonald", "John McDonald", "John McDonald"]


def test_clearing_a_name_erases_its_parts_too(base):
    session = base.session({"informable": {"name": {"type": "text"}}})
    session.update("my name is Noor Al Haddad", system="What name?")
    assert "Haddad" in session.save()
    session.clear("name")
    assert "Noor" not in session.save() and "Haddad" not in session.save()


def test_a_fraction_is_an_unclear_count(base):
    result = base.session(ORDER).update("2.5", system="How many guests?")
    assert result["state"] == {} and result["unclear"]["guests"]["text"] == "2.5"


def test_a_message_has_its_own_time_and_candidates(base):
    payday = {"slot": "day", "value": "2020-05-28", "text": "pay\u00a0day"}
    messages = [
        {"role": "user", "content": "tomorrow", "now": "2020-05-05T10:00"},
        {"role": "user", "content": [{"type": "tool_result", "content": "booked"}]},
        {"role": "assistant", "content": "Which day?"},
        {"role": "user", "content": ["on pay\u00a0day"], "candidates": [payday]},
    ]
    assert [result["state"] for result in base(messages, ontology=ORDER)] == [
        {"day": "2020-05-06"},
        {"day": "2020-05-28"},
    ]
    for message in ({"role": "user", "text": "hi"}, {"role": "user", "content": [{"type": "text", "text": 5}]}):
        with pytest.raises(ValueError, match="'content'"):
            base([message])


@pytest.mark.parametrize("changed", [{"dish": CURRIES}, {"sides": ["rice", "naan"]}])
def test_all_values_that_a_resumed_slot_has_lost_are_reported(base, changed):
    session = base.session(ORDER)
    session.set("sides", ["naan", "rice"])
    with pytest.warns(UserWarning, match="sides"):
        resumed = base.session({"informable": changed}, saved=session.save())
    assert resumed.state == {} and sorted(resumed.dropped["sides"]) == ["naan", "rice"]
