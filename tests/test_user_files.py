import json

import datasets
import pytest
from conftest import cli, refusal, write_jsonl

from convert.sheet_columns import CsvOptions
from convert.sheet_writing import write_csv
from convert.user_files import read_records
from modeling_sim import Ontology
from modeling_sim.training.labels import as_record, conform, read_labelled

SHEET = 'dialogue_id,turn,user,food,area,requests\na,1,"thai, café style",thai,,\na,2,north,thai,north,phone\n'
EXPECTED = [
    {
        "id": "a",
        "turns": [
            {"user": "thai, café style", "state": {"food": "thai"}, "requests": []},
            {"user": "north", "state": {"food": "thai", "area": "north"}, "requests": ["phone"]},
        ],
    }
]


def read(path, labels=None, **options):
    return list(map(as_record, read_labelled(read_records(path, CsvOptions(labels, **options)))))


@pytest.mark.parametrize(
    "content",
    [
        SHEET.encode(),
        SHEET.replace("\n", "\r\n").encode("utf-8-sig"),
        SHEET.encode("cp1252"),
        SHEET.replace(",", "\t").replace("\t café", ", café").encode("utf-16"),
        ("sep=;\n" + SHEET.replace(",", ";").replace("; café", ", café")).encode(),
        ("Labels, March\n\n" + SHEET.replace("dialogue_id,turn,user", "Dialogue ID,Turn,USER") + ",,,,,\n").encode(),
        SHEET.replace("a,2", ",2").encode(),
        "\n".join(SHEET.split("\n")[line] for line in (0, 2, 1)).encode(),
        'id,user,state,requests,notes\na,"thai, café style",food=thai,,x\na,north,food=thai; area=north,phone,'.encode(),
    ],
)
def test_a_sheet_as_people_save_it(content, tmp_path):
    (tmp_path / "sheet.csv").write_bytes(content)
    assert read(tmp_path / "sheet.csv") == EXPECTED


def test_a_sheet_of_changes_is_not_read_as_clearing(tmp_path):
    (tmp_path / "sheet.csv").write_text(SHEET.replace("north,thai", "north,"))
    with pytest.raises(ValueError, match="sheet.csv:3: 'food' .* --csv-labels"):
        read(tmp_path / "sheet.csv")
    assert read(tmp_path / "sheet.csv", "changes") == EXPECTED
    assert read(tmp_path / "sheet.csv", "state")[0]["turns"][1]["state"] == {"area": "north"}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list(indent, tmp_path):
    (tmp_path / "list.json").write_text(json.dumps(EXPECTED * 2, indent=indent), encoding="utf-8-sig")
    assert read(tmp_path / "list.json") == EXPECTED * 2


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "parquet"])
def test_round_trip(file_format, dialogues, tmp_path):
    state = {"food": "a;b=c", "seats": "2"}
    turns = [{"user": '=SUM(A1) "x"\nmore ', "system": "'-", "asr": [{"text": "é", "score": 0.1}], "state": state}]
    source = write_jsonl(tmp_path / "in.jsonl", [*dialogues, {"id": "@odd", "turns": turns}])
    cli("convert", "--dataset", source, "--format", file_format, "--output-dir", tmp_path / "out")
    assert read(tmp_path / "out" / f"train.{file_format}") == read(source)
    if file_format == "csv":
        assert "'=SUM" in (tmp_path / "out" / "train.csv").read_text()


def test_load_dataset_opens_an_export_and_sees_edits(dialogues, tmp_path):
    for size in (5, 7):
        source = write_jsonl(tmp_path / "in.jsonl", dialogues[:size])
        cli("convert", "--dataset", source, "--format", "parquet", "--output-dir", tmp_path / "out", "--overwrite")
        assert len(datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")["train"]) == size


def test_labels_that_differ_in_case_or_blanks_are_one(tmp_path):
    states = [{"Food": "Thai ", "seats": 2}, {"food": "thai", "seats": "2.0"}]
    source = write_jsonl(tmp_path / "in.jsonl", [{"turns": [{"user": "x", "state": state} for state in states]}])
    cli("convert", "--dataset", source, "--output-dir", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "ontology.json").read_text())["informable"] == {
        "Food": ["Thai"],
        "seats": ["2"],
    }


GOOD = json.dumps(EXPECTED[0]) + "\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.jsonl", GOOD + GOOD[:30] + "\n" + GOOD, "train.jsonl:2: not valid JSON"),
        ("train.jsonl", GOOD + '{"turns": [{"state": {}}]}', "train.jsonl:2: turn 1: a turn needs 'user'"),
        ("train.jsonl", '{"turns": [{"user": "x"}]}', "train.jsonl:1: turn 1: no 'state'"),
        ("train.jsonl", '{"turns": [{"user": "x", "state": "thai"}]}', "'state' must be an object"),
        ("train.jsonl", GOOD.replace('"thai"', '"tahi"'), "train.jsonl:1: turn 1: 'tahi' is not a value of 'food' in the ontology; the nearest is 'thai'"),
        ("train.jsonl", "\n", "train.jsonl: the file is empty"),
        ("train.json", f'[\n{GOOD},\n{{"id": 2}}]', "train.json:4: a dialogue needs 'turns'"),
        ("train.csv", SHEET.replace('"', ""), "train.csv:2: "),
        ("train.csv", SHEET + 'b,1,"open,,,\n', "train.csv:4: not valid CSV"),
        ("train.csv", SHEET + "Total,3,,,,\n", "train.csv:4: the 'user' cell is empty"),
        ("train.csv", SHEET.split("\n")[0], "train.csv: the file is empty"),
        ("train.csv", SHEET.replace(",north,phone", ",#REF!,phone"), "train.csv:3: #REF! is a spreadsheet's error"),
        ("train.parquet", "PAR1", "not a whole Parquet file"),
        ("notes.jsonl", GOOD, "no file named for a split"),
    ],
)  # fmt: skip
def test_bad_data_is_named(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    ontology = {"informable": {"food": ["thai"], "area": ["north"]}, "requestable": ["phone"]}
    (tmp_path / "ontology.json").write_text(json.dumps(ontology))
    assert message in refusal("train", "--dataset", tmp_path, "--output-dir", tmp_path / "run")


def test_evaluation_never_takes_another_split(paper_checkpoint, tmp_path):
    write_jsonl(tmp_path / "train.jsonl", EXPECTED)
    assert "has no test split" in refusal("evaluate", paper_checkpoint, "--dataset", tmp_path)


def states(tmp_path, sheet, *flags, encoding="utf-8"):
    (tmp_path / "sheet.csv").write_text(sheet, encoding=encoding)
    cli("convert", "--dataset", tmp_path / "sheet.csv", "--output-dir", tmp_path / "out", "--overwrite", *flags)
    return [turn["state"] for dialogue in read(tmp_path / "out" / "train.jsonl") for turn in dialogue["turns"]]


@pytest.mark.parametrize(
    "sheet", ["id,user,people\n1,hi,\n1,for 2,2.0\n", "id,user,state\n1,hi,\n1,for 2,people=2.0\n"]
)
def test_whole_numbers_as_pandas_writes_them(sheet, tmp_path):
    assert states(tmp_path, sheet) == [{}, {"people": "2"}]


@pytest.mark.parametrize("blank", ["N/A", "-", "none", "nan", "NULL"])
def test_placeholders_are_blanks_unless_listed(blank, tmp_path):
    sheet = f"id,user,food,sauce,requests\n1,thai,thai,{blank},{blank}\n"
    assert states(tmp_path, sheet) == [{"food": "thai"}]
    assert read(tmp_path / "sheet.csv")[0]["turns"][0]["requests"] == []
    (tmp_path / "ontology.json").write_text(json.dumps({"informable": {"food": ["thai"], "sauce": [blank]}}))
    assert states(tmp_path, sheet) == [{"food": "thai", "sauce": blank}]


def test_columns_that_may_not_be_slots(tmp_path):
    sheet = "id,customer_email,user,intent,food\n1,a@example.com,thai please,inform,thai\n"
    with pytest.raises(SystemExit, match="sheet.csv:1: .*'customer_email', 'intent' .* --csv-slots 'food'"):
        states(tmp_path, sheet)
    assert states(tmp_path, sheet, "--csv-slots", "food") == [{"food": "thai"}]


def test_a_slot_may_have_the_name_of_a_field(tmp_path):
    assert states(tmp_path, "id,user,agent,city\n1,Ann in York,Ann,York\n") == [{"agent": "Ann", "city": "York"}]
    sheet = "id,user,state,notes\n1,in Ohio,Ohio,urgent\n"
    assert states(tmp_path, sheet, "--csv-slots", "state", "notes") == [{"state": "Ohio", "notes": "urgent"}]
    with pytest.raises(SystemExit, match="'agent' .* a column named 'system'"):
        states(tmp_path, "id,agent,user,city\n1,Which city?,York,York\n")


def test_an_id_that_comes_back(tmp_path):
    with pytest.raises(SystemExit, match="sheet.csv:4: the dialogue id '1' was used before"):
        states(tmp_path, "id,user,food\n1,thai,thai\n2,greek,greek\n1,indian,indian\n")


@pytest.mark.parametrize(
    ("user", "city", "encoding"),
    [("Chcę jechać do Łódź proszę", "Łódź", "cp1250"), ("a ticket to Łódź", "Łódź", "cp1250"), ("хочу в Омск", "Омск", "cp1251")],
)  # fmt: skip
def test_another_code_page_must_be_stated(user, city, encoding, tmp_path):
    sheet = f"id;user;city\n1;{user};{city}\n"
    with pytest.raises(SystemExit, match="sheet.csv: the encoding .* --csv-encoding"):
        states(tmp_path, sheet, encoding=encoding)
    assert states(tmp_path, sheet, "--csv-encoding", encoding, encoding=encoding) == [{"city": city}]


def test_a_repeated_key_is_named(tmp_path):
    (tmp_path / "data.jsonl").write_text(GOOD + '{"turns": [{"user": "x", "state": {"food": "a", "food": "b"}}]}')
    convert = ["convert", "--dataset", tmp_path / "data.jsonl", "--output-dir", tmp_path / "out"]
    assert "data.jsonl:2: the key 'food' is repeated" in refusal(*convert)
    (tmp_path / "ontology.json").write_text('{"informable": {"food": ["thai"], "food": ["greek"]}}')
    assert "ontology.json:1: the key 'food' is repeated" in refusal(*convert)
    with pytest.raises(ValueError, match="the key 'food' is repeated"):
        Ontology.load(tmp_path / "ontology.json")


def test_labels_outside_the_ontology_are_kept_without_a_search(monkeypatch):
    monkeypatch.setattr("modeling_sim.ontology.get_close_matches", None)
    dialogues = read_labelled([("here", {"turns": [{"user": "x", "state": {"FOOD": "cuban", "size": "big"}}]})])
    [dialogue] = conform(dialogues, Ontology({"informable": {"food": ["thai"]}}), strict=False)
    assert dialogue.turns[0].state == {"food": "cuban", "size": "big"}


def test_chosen_slots_are_not_lost_to_a_column_of_goals(tmp_path):
    assert states(tmp_path, "id,user,food,goal,state\n1,thai,thai,,CA\n", "--csv-slots", "food") == [{"food": "thai"}]


def test_a_text_slot_is_kept_as_typed(tmp_path):
    (tmp_path / "ontology.json").write_text('{"informable": {"name": {"type": "text"}, "code": {"type": "text"}}}')
    assert states(tmp_path, "id,user,name,code\n1,x,Na,2.0\n") == [{"name": "Na", "code": "2.0"}]
    with pytest.raises(SystemExit, match="sheet.csv:2: 4.47911E.11 has lost digits"):
        states(tmp_path, "id,user,name,code\n1,x,Na,4.47911E+11\n")


@pytest.mark.parametrize(("cell", "value"), [("4E+00", "4"), ("1.2E+01", "12"), ("cafe\u0301", "café")])
def test_a_label_as_other_programs_write_it(cell, value, tmp_path):
    assert states(tmp_path, f"id,user,thing\n1,{value},{cell}\n", "--csv-slots", "thing") == [{"thing": value}]


@pytest.mark.parametrize("slots", [(), ("name",)])
def test_a_name_that_looks_like_a_placeholder_reads_back(slots, tmp_path):
    dialogues = [{"id": name, "turns": [{"user": f"I'm {name}", "state": {"name": name}}]} for name in ("Nan", "Null")]
    write_csv(dialogues, tmp_path / "sheet.csv", slots)
    assert [row["turns"][0]["state"] for row in read(tmp_path / "sheet.csv")] == [{"name": "Nan"}, {"name": "Null"}]
