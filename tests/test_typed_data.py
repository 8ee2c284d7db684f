"""`now`, typed values, lists, `refused` and `unclear`, in every data format."""

import csv
import datetime
import json
import random

import datasets
import pandas
import pytest
from conftest import cli, run, write_jsonl
from test_publishing import CLI
from test_user_files import read

from convert.sheet_writing import write_csv
from convert.typed_cells import read_date, read_number, read_time

SLOTS = {
    "day": {"type": "date"},
    "time": {"type": "time"},
    "guests": {"type": "integer"},
    "tip": {"type": "number"},
    "terrace": {"type": "boolean"},
    "phone": {"type": "phone"},
    "name": {"type": "text"},
    "extras": {"values": ["cake", "wine", "salt, fine", "none"], "multiple": True},
    "allergies": {"type": "text", "multiple": True},
    "food": ["thai", "greek"],
}
FULL = {"day": "2027-03-04", "time": "18:30", "guests": 0, "tip": 1.125, "terrace": False, "phone": "+441134960000"}
DIALOGUES = [
    {
        "id": "a",
        "now": "2027-03-03T10:00:00",
        "turns": [
            {"user": "cake", "state": {"extras": ["cake"], "day": "dontcare"}, "refused": {}, "unclear": {}},
            {
                "user": "all of it",
                "state": {**FULL, "extras": ["cake", "salt, fine"], "allergies": ["nuts, raw"]},
                "refused": {"food": ["greek", "thai"], "guests": [3]},
                "unclear": {"time": "late, or early"},
            },
            {
                "user": "next morning",
                "candidates": [{"slot": "day", "value": "2027-03-05", "text": "next morning"}],
                "now": "2027-03-04T08:00:00",
                "state": {"extras": ["cake", "none"], "terrace": True},
                "unclear": {"food": "none", "name": "x=y; z"},
            },
        ],
    },
    {"id": "b", "turns": [{"user": "hi", "state": {}}]},
]
DIALOGUES = [{**dialogue, "turns": [{**turn, "requests": []} for turn in dialogue["turns"]]} for dialogue in DIALOGUES]


def converted(source, folder, file_format="jsonl"):
    ontology = folder.with_suffix(".json")
    ontology.write_text(json.dumps({"informable": SLOTS}))
    flags = ["--ontology", ontology, "--csv-labels", "state", "--format", file_format]
    cli("convert", "--dataset", source, *flags, "--output-dir", folder)
    path = folder / f"train.{file_format}"
    return list(map(json.loads, path.read_text().splitlines())) if file_format == "jsonl" else path


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_round_trip(file_format, tmp_path):
    exported = converted(write_jsonl(tmp_path / "in.jsonl", DIALOGUES), tmp_path / "out", file_format)
    assert converted(exported, tmp_path / "back") == DIALOGUES
    assert read(exported, "state", known={"extras": ["none"]}) == read(tmp_path / "in.jsonl")


def test_round_trip_with_a_column_for_each_slot(tmp_path):
    write_csv(DIALOGUES, tmp_path / "sheet.csv", list(SLOTS))
    assert read(tmp_path / "sheet.csv", "state", known=SLOTS) == read(write_jsonl(tmp_path / "in.jsonl", DIALOGUES))
    with pytest.raises(ValueError, match="has 'extras', which has no column"):
        write_csv(DIALOGUES, tmp_path / "sheet.csv", ["day"])
    with pytest.raises(ValueError, match="a column named 'now'"):
        write_csv(DIALOGUES, tmp_path / "sheet.csv", [*SLOTS, "now"])


def test_round_trip_through_the_hub(hub, tmp_path):
    exported = converted(write_jsonl(tmp_path / "in.jsonl", DIALOGUES), tmp_path / "out", "parquet")
    flags = ["--format", "parquet", "--push-to-hub", "team/typed"]
    run(*CLI, "convert", "--dataset", exported, *flags, "--output-dir", "pushed", cwd=tmp_path, env=hub.env)
    run(*CLI, "convert", "--dataset", "team/typed", "--output-dir", "back", cwd=tmp_path, env=hub.env)
    assert list(map(json.loads, (tmp_path / "back" / "train.jsonl").read_text().splitlines())) == DIALOGUES


def test_parquet_with_native_types(tmp_path):
    turn = {"user": "x", "state": {"day": datetime.date(2027, 3, 4), "time": datetime.time(18, 30), "extras": ["cake"]}}
    row = {"id": "a", "now": datetime.datetime(2027, 3, 3, 10), "turns": [turn]}
    datasets.Dataset.from_list([row]).to_parquet(tmp_path / "in.parquet")
    [dialogue] = converted(tmp_path / "in.parquet", tmp_path / "out")
    assert dialogue["now"] == "2027-03-03T10:00:00"
    assert dialogue["turns"][0]["state"] == {"day": "2027-03-04", "time": "18:30", "extras": ["cake"]}


def turn_of(tmp_path, separator=",", **cells):
    with (tmp_path / "sheet.csv").open("w", newline="", encoding="utf-8") as file:
        row = {"id": "1", "user": "ring 01134960000", **cells}
        csv.writer(file, delimiter=separator).writerows([row, row.values()])
    [dialogue] = read(tmp_path / "sheet.csv", known=SLOTS)
    return {"now": dialogue.get("now"), **dialogue["turns"][0]}


@pytest.mark.parametrize(
    ("slot", "cells", "value"),
    [
        ("day", ["3/14/2027", "14.03.27", "14-Mar-27", "March 14, 2027", "2027/3/14", "2027-03-14 00:00:00"], "2027-03-14"),
        ("day", ["03/03/2027"], "2027-03-03"),
        ("day", ["Don't care"], "Don't care"),
        ("time", ["6:30:00 PM", "18:30:00", "6:30\u202fp.m."], "18:30"),
        ("terrace", ["TRUE", "Yes", "1.0", "WAHR"], "true"),
        ("guests", ["1,200", "1200.00", "1.200E+03", "1 200"], "1200"),
        ("tip", ["$1,234.50", "1.234,50 €", "1234,5"], "1234.5"),
        ("phone", ["01134960000", "'01134960000", '="01134960000"'], "01134960000"),
        ("phone", ["2025550123.0", "2.025550123E+09"], "2025550123"),
        ("extras", ["cake; wine", "cake, wine", "wine|cake", "cake\nwine", "['cake', 'wine']"], ["cake", "wine"]),
        ("extras", ["salt, fine", '["salt, fine"]'], "salt, fine"),
        ("name", ["Lee, Ann"], "Lee, Ann"),
    ],
)  # fmt: skip
def test_a_value_as_spreadsheets_save_it(slot, cells, value, tmp_path):
    for cell in cells:
        assert turn_of(tmp_path, **{slot: cell})["state"] == {slot: value}, cell
        if "=" not in cell:
            assert turn_of(tmp_path, state=f"{slot}={cell}; food=thai")["state"] == {slot: value, "food": "thai"}, cell


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"day": "03/04/2027"}, "could be 2027-03-04 or 2027-04-03.*in 'day'"),
        ({"food": "thai", "now": "3/4/27 10:00"}, "could be 2027-03-04 or 2027-04-03"),
        ({"day": "14-Mar"}, "lacks its day, month or year"),
        ({"day": "3/14/65"}, "does not say its century"),
        ({"day": "46460"}, "count of days"),
        ({"day": "2027-03-14 10:00"}, "has a time of day"),
        ({"day": "tomorrow"}, "is not a date"),
        ({"day": "########"}, "a spreadsheet's error"),
        ({"time": "0.75"}, "is not a time"),
        ({"tip": "1.234", "separator": ";"}, "could be 1234 or 1.234"),
        ({"guests": "2.000", "separator": ";"}, "could be 2000 or 2"),
        ({"tip": "15%"}, "is not a number"),
        ({"terrace": "maybe"}, "is not true or false"),
        ({"phone": "1134960000"}, "the dialogue says 01134960000"),
        ({"phone": "4.41135E+11"}, "has lost digits"),
        ({"phone": "-565"}, "took for a sum"),
        ({"state": "food=thai; food=greek"}, "gives a slot twice"),
        ({"food": "thai", "refused": "greek"}, "is not a goal"),
        ({"food": "thai", "unclear": "a curry"}, "does not give a slot and the user's words"),
    ],
)
def test_a_doubtful_cell_is_named(cells, message, tmp_path):
    with pytest.raises(ValueError, match=f"sheet.csv:2: .*{message}"):
        turn_of(tmp_path, **cells)


def test_numbers_in_a_file_with_semicolons(tmp_path):
    assert turn_of(tmp_path, ";", guests="1.200", tip="12,5")["state"] == {"guests": "1200", "tip": "12.5"}


def test_values_written_in_many_ways_are_read_back():
    rng = random.Random(0)
    for _ in range(300):
        moment = datetime.datetime(2000, 1, 1) + datetime.timedelta(minutes=rng.randrange(39 * 365 * 24 * 60))
        for style in ("%Y-%m-%d", "%Y/%m/%d", "%d-%b-%y", "%A, %B %d, %Y", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y"):
            if "%m" in style and not style.startswith("%Y") and moment.month != moment.day <= 12:
                with pytest.raises(ValueError, match="could be"):
                    read_date(moment.strftime(style))
            else:
                assert read_date(moment.strftime(style)) == moment.date().isoformat()
        assert read_time(moment.strftime(rng.choice(["%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"]))) == f"{moment:%H:%M}"
        number = rng.randrange(-(10**9), 10**9) / rng.choice([1, 100])
        assert float(read_number(f"{number:,.2f}", ",")) == number
        assert float(read_number(f"{number:,.2f}".translate(str.maketrans(",.", ".,")), ";")) == number


def test_a_data_frame_as_pandas_saves_it(tmp_path):
    frame = pandas.DataFrame(
        {
            "id": 1,
            "user": ["hi", "all"],
            "now": pandas.Timestamp("2027-03-03 10:00"),
            "day": pandas.to_datetime([None, "2027-03-04"]),
            "guests": [None, 2],
            "terrace": [None, False],
            "extras": [[], ["cake", "wine"]],
            "refused": [{}, {"food": ["thai"]}],
        }
    )
    frame.to_csv(tmp_path / "sheet.csv")
    [dialogue] = converted(tmp_path / "sheet.csv", tmp_path / "out")
    state = {"day": "2027-03-04", "guests": 2, "terrace": False, "extras": ["cake", "wine"]}
    assert [(turn["state"], turn["refused"]) for turn in dialogue["turns"]] == [({}, {}), (state, {"food": ["thai"]})]


def test_in_a_sheet_of_changes_a_refusal_withdraws_and_stands(tmp_path):
    sheet = "id,user,extras,refused\n1,a,cake; wine,\n1,b,,extras=wine; food=thai\n1,c,,\n1,d,wine,\n"
    (tmp_path / "sheet.csv").write_text(sheet)
    turns = read(tmp_path / "sheet.csv", "changes", known=SLOTS)[0]["turns"]
    assert [turn["state"]["extras"] for turn in turns] == [["cake", "wine"], "cake", "cake", "wine"]
    both = {"extras": ["wine"], "food": ["thai"]}
    assert [turn["refused"] for turn in turns] == [{}, both, both, {"food": ["thai"]}]


@pytest.mark.parametrize("slots", [(), ["food"]])
def test_a_column_of_confidence_is_written_and_ignored(slots, tmp_path):
    turn = {"user": "thai", "state": {"food": "thai"}, "requests": []}
    tracked = {**turn, "confidence": {"food": 0.75}, "joint_confidence": 0.5}
    write_csv([{"id": "a", "turns": [tracked]}], tmp_path / "sheet.csv", slots)
    assert (tmp_path / "sheet.csv").read_text().endswith(",food=0.75,0.5\n")
    assert read(tmp_path / "sheet.csv") == [{"id": "a", "turns": [turn]}]
