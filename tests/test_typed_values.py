import random
import re
from datetime import datetime, timedelta

import pytest

from modeling_sim.text import WORD
from modeling_sim.training.value_writing import random_value, write_value
from modeling_sim.typed_values import find_values, is_relative

TYPES = ("integer", "number", "date", "time", "email", "phone")
NOW = datetime(2027, 1, 6, 12, 10)  # a Wednesday


def read(text, kind, now=NOW):
    return [(text[found.start : found.end], found.values[0]) for found in find_values(text, [kind], now)]


def only(text, kind):
    (found,) = find_values(text, [kind], NOW)
    return found


WHOLE_PHRASES = {
    "date": {
        "2027-01-06": ["today", "tonight", "this evening"],
        "2027-01-07": ["tomorrow", "tmrw", "Thurs", "the 7th"],
        "2027-01-08": ["friday", "this Friday", "day after tomorrow", "in two days", "in a couple of days"],
        "2027-01-09": ["this weekend", "sat 9 jan"],
        "2027-01-13": ["Wednesday", "a week today", "wednesday the 13th"],
        "2027-01-15": ["next friday", "friday next week", "a week on friday", "Friday in a week"],
        "2027-01-20": ["in two weeks", "in a fortnight", "2 weeks from now"],
        "2027-01-31": ["end of the month", "the last day of January"],
        "2027-01-05": ["yesterday", "last night", "Jan 5, 2027"],
        "2027-01-01": ["last friday", "5 days ago"],
        "2028-01-05": ["5 January"],
        "2028-02-29": ["Feb 29"],
        "2027-02-03": ["the 3rd", "the 3rd of next month"],
        "2027-03-14": ["3/14", "14/03/2027", "14.03.27", "2027-03-14", "march fourteenth", "14mar", "Mar. 14th"],
        "2027-05-25": ["Tuesday 25 May", "Tue, May 25", "twenty-fifth of may", "May the twenty fifth"],
        "1985-07-02": ["2 July 1985", "02/07/85", "2 July 85", "July 2, '85", "2nd of July nineteen eighty five"],
        "2028-03-14": ["14-Mar-28", "14/Mar/28"],
        "2027-12-24": ["christmas eve"],
    },
    "time": {
        "19:00": ["7pm", "7 p.m.", "7 o'clock", "7ish", "7 in the evening", "19:00", "1900"],
        "19:30": ["7.30", "19:30", "730pm", "7:30PM", "7 30 pm", "half past seven", "half seven", "19h30"],
        "09:30": ["0930", "9.30am", "nine thirty"],
        "07:05": ["07:05", "seven oh five am", "five past 7 in the morning"],
        "16:45": ["quarter to 5", "a quarter to five", "15 minutes to 5"],
        "11:45": ["quarter to 12 pm", "quarter to noon"],
        "12:00": ["noon", "12 noon", "12pm"],
        "00:00": ["midnight", "12am", "24:00"],
        "02:00": ["2 at night"],
        "12:30": ["in 20 minutes"],
        "12:40": ["in half an hour"],
        "13:40": ["in an hour and a half", "in 1.5 hours", "in 1h 30min"],
    },
    "number": {
        "1250": ["1,250", "one thousand two hundred and fifty", "1.25k"],
        "1250.5": ["1,250.50", "1250,50", "1.250,50"],
        "10000": ["10 000", "10\u00a0000"],
        "2000": ["2k", "two grand"],
        "1100": ["1.1k"],
        "1500000": ["1.5m", "one and a half million"],
        "21": ["twenty-one"],
        "105": ["a hundred and five"],
        "6": ["half a dozen"],
        "2": ["a couple", "x2", "2x", "both of us", "2kg"],
        "2.5": ["two and a half", "two point five", "2 pounds 50"],
        "-5": ["-5", "minus five"],
        "1": ["just me", "myself", "on my own"],
    },
    "phone": {
        number: [number]
        for number in ["555-0134", "(415) 555-0134", "+44 (0)20 7946 0958", "07700 900123", "1-800-555-0134"]
    },
    "email": {address: [address] for address in ["Ann.O'Neil+x@mail.example.co.uk", "a_1@b.io"]},
}


@pytest.mark.parametrize("kind", WHOLE_PHRASES)
def test_a_phrase_is_one_value(kind):
    for value, phrases in WHOLE_PHRASES[kind].items():
        for phrase in phrases:
            assert read(f"well, {phrase}, thanks", kind) == [(phrase, value)]


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("12-15 March", "date", [("12", "2027-03-12"), ("15 March", "2027-03-15")]),
        ("March 3 to 7", "date", [("March 3", "2027-03-03"), ("7", "2027-03-07")]),
        ("from the 28th to the 2nd of May", "date", [("the 28th", "2027-04-28"), ("the 2nd of May", "2027-05-02")]),
        ("3 March to 7 April", "date", [("3 March", "2027-03-03"), ("7 April", "2027-04-07")]),
        ("5th-8th", "date", [("5th", "2027-02-05"), ("8th", "2027-02-08")]),
        ("March 3 to 7pm", "date", [("March 3", "2027-03-03")]),
        ("Feb 30, the 30th of February, 31/31/2027, 99999-01-01", "date", []),
        ("between 2 and 4pm", "time", [("2", "14:00"), ("4pm", "16:00")]),
        ("11-1pm", "time", [("11", "11:00"), ("1pm", "13:00")]),
        ("on May 10 10 am", "time", [("10 am", "10:00")]),
        ("dinner at 8", "time", [("8", "20:00")]),
        ("tomorrow morning at 7", "time", [("7", "07:00")]),
        ("good morning, is 7 free?", "time", [("7", "19:00")]),
        ("2027-01-03T18:30", "time", [("03T18:30", "18:30")]),
        ("£7.30 for 2 adults and 5kg", "time", []),
        ("$1,250.50", "number", [("1,250.50", "1250.5")]),
        ("2.5 or 3", "integer", [("3", "3")]),
        ("AB-1234 on the 3rd at 7pm, 555-0134, a1@b2.com, 3 March, seat 12B", "integer", []),
        ("a 2-bed for 3-4", "integer", [("a", "1"), ("2", "2"), ("3", "3"), ("4", "4")]),
        ("a week", "integer", [("a", "1"), ("a week", "7")]),
        ("me and 3 friends", "integer", [("me and 3 friends", "4"), ("3", "3")]),
        ("my wife and I", "integer", [("my wife", "1"), ("my wife and I", "2")]),
        ("07700 900123 4 people", "phone", [("07700 900123", "07700 900123")]),
        ("on 2027-01-03 or 14.03.2027", "phone", []),
    ],
)
def test_values_in_context(text, kind, expected):
    assert read(text, kind) == expected


def test_other_readings_follow_the_likeliest():
    assert only("at 4", "time").values == ("16:00", "04:00")
    assert only("at 04:00", "time").values == ("04:00",)
    assert only("next friday", "date").values == ("2027-01-15", "2027-01-08")
    assert only("friday", "date").values[:3] == ("2027-01-08", "2027-01-15", "2027-01-01")
    assert only("the 31st", "date").values[:3] == ("2027-01-31", "2027-03-31", "2027-05-31")
    assert only("1 June", "date").values[:2] == ("2027-06-01", "2026-06-01")
    assert only("04/03/2027", "date").values == ("2027-03-04", "2027-04-03")


def test_words_that_are_often_something_else_are_unsure():
    for text, kind in [
        ("4", "time"),
        ("the first", "date"),
        ("sat", "date"),
        ("one", "integer"),
        ("4155550134", "phone"),
    ]:
        assert not only(text, kind).sure
    for text, kind in [
        ("4pm", "time"),
        ("the 1st", "date"),
        ("saturday", "date"),
        ("1", "integer"),
        ("555-0134", "phone"),
    ]:
        assert only(text, kind).sure


def test_relative_values_are_told_from_absolute_ones():
    for text, kind in [("on 3 March", "date"), ("tomorrow", "date"), ("Feb 29", "date"), ("in an hour", "time")]:
        assert is_relative(text, only(text, kind))
    for text, kind in [("3 March 2027", "date"), ("2027-03-03", "date"), ("7 tonight", "time"), ("4", "integer")]:
        assert not is_relative(text, only(text, kind))
    text = "12-15 March 2027"
    assert [is_relative(text, found) for found in find_values(text, ["date"], NOW)] == [False, False]


@pytest.mark.parametrize("kind", TYPES)
def test_a_written_value_is_read_back_first(kind):
    rng = random.Random(0)
    frames = [("", ""), ("make it ", " please"), ("OK, ", "."), ("would ", " work?"), ("I said (", ") and I meant it")]
    for _ in range(1200):
        now = NOW + timedelta(minutes=rng.randrange(3 * 365 * 24 * 60))
        value = random_value(kind, rng, now)
        if kind == "date" and rng.random() < 0.2:
            value = (now.date() + timedelta(days=rng.randint(-30, 800))).isoformat()
        written = write_value(kind, value, rng, now, formal=rng.random() < 0.3)
        before, after = rng.choice(frames)
        assert (written, value) in read(before + written + after, kind, now)


@pytest.mark.parametrize("kind", ["integer", "number"])
def test_invented_numbers_keep_their_bounds(kind):
    rng = random.Random(0)
    for low, high in [(1, 8), (0, 1), (-40, 40), (500, 5_000_000), (3, 3), (0.5, 2.5), (None, 0), (-9, None)]:
        for _ in range(200):
            value = random_value(kind, rng, NOW, low, high)
            assert (low is None or low <= float(value)) and (high is None or float(value) <= high)
            written = write_value(kind, value, rng, NOW, formal=False)
            assert (written, value) in read(written, kind)


def test_any_text_gives_canonical_values_on_whole_words():
    rng = random.Random(0)
    phrases = [phrase for values in WHOLE_PHRASES.values() for group in values.values() for phrase in group]
    pieces = " ".join(phrases).split() + [
        *"-/.:,@+()$&½٣²İſ\u200b\ud800",
        "0",
        "00",
        "99",
        "9" * 15,
        "9" * 400,
        "99999",
    ]
    pieces += ["me", "with", "my", "wife", "parents", "until", "between", "ago", "year", "hour", "oh", "billion", "７"]
    for _ in range(4000):
        text = "".join(rng.choice(pieces) + rng.choice([" ", " ", " ", "", "-"]) for _ in range(rng.randint(0, 9)))
        words = list(WORD.finditer(text))
        for found in find_values(text, TYPES, rng.choice([NOW, NOW, datetime.min, datetime.max])):
            assert found.start in {word.start() for word in words} and found.end in {word.end() for word in words}
            assert found.values
            for value in found.values:
                match found.type:
                    case "integer":
                        assert str(int(value)) == value
                    case "number":
                        assert re.fullmatch(r"-?\d+(\.\d*[1-9])?", value)
                    case "date":
                        assert datetime.fromisoformat(value).date().isoformat() == value
                    case "time":
                        assert datetime.strptime(value, "%H:%M").strftime("%H:%M") == value
                    case _:
                        assert value in text[found.start : found.end]


def test_a_long_text_is_read_to_its_end():
    for filler in ["1 ", "a@", "1-", "a.", "one hundred ", "3 May "]:
        text = filler * (20_000 // len(filler)) + ", then at 7pm"
        assert read(text, "time")[-1] == ("7pm", "19:00")


def test_numbers_side_by_side_stay_apart():
    assert [value for _, value in read("10,12,14 or 2 500 ml", "number")] == ["10", "12", "14", "2", "500"]
    assert read("3 March, 50", "date") == read("3 March 19 30", "date") == [("3 March", "2027-03-03")]
