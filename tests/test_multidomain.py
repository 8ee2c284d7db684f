"""The loading scripts of SGD and MultiWOZ on miniatures, and SGD's score by hand."""

import json
import shutil

import pytest
from conftest import cli
from test_loading_scripts import served  # noqa: F401

from convert import multiwoz, sgd
from convert.builder import file_digest
from modeling_sim.training.labels import conform, read_labelled
from modeling_sim.training.sgd_score import official_scores


def service(name):
    def slot(name, values=None):
        return {
            "name": name,
            "description": f"The {name}",
            "is_categorical": bool(values),
            "possible_values": values or [],
        }

    slots = [slot("city"), slot("rooms", ["1", "2"]), slot("wifi", ["True", "False"]), slot("price")]
    intent = {"name": "BookRoom", "required_slots": ["city"], "optional_slots": {"rooms": "1", "wifi": "dontcare"}}
    return {"service_name": name, "description": "Rooms", "slots": slots, "intents": [intent]}


def dialogue(*names):
    def frame(name):
        values = {"city": ["New York", "NYC"], "wifi": ["True"]}
        state = {"active_intent": "BookRoom", "requested_slots": ["price"], "slot_values": values}
        return {"service": name, "slots": [{"slot": "city", "start": 3, "exclusive_end": 6}], "state": state}

    said = {"speaker": "SYSTEM", "utterance": "Anything else?", "frames": []}
    turns = [
        turn for name in names for turn in ({"speaker": "USER", "utterance": "in NYC", "frames": [frame(name)]}, said)
    ]
    return {"dialogue_id": "1_0", "services": list(names), "turns": turns}


@pytest.fixture
def sgd_folder(tmp_path):
    for split, names in {"train": ["Hotels_1"], "dev": ["Hotels_1"], "test": ["Hotels_1", "Hotels_2"]}.items():
        (folder := tmp_path / "corpus" / split).mkdir(parents=True)
        (folder / "schema.json").write_text(json.dumps(list(map(service, names))))
        (folder / "dialogues_001.json").write_text(json.dumps([dialogue(*names)]))
    shutil.make_archive(tmp_path / "archive" / "sgd", "gztar", tmp_path, "corpus")
    return tmp_path / "corpus"


def test_sgd_from_a_folder_an_archive_or_a_download(sgd_folder, served, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(sgd, "SOURCE", f"{served}/archive/sgd.tar.gz")
    for source in (sgd_folder, tmp_path / "archive", None):
        builder = sgd.Sgd(data_dir=source, cache_dir=tmp_path / "cache")
        [read] = read_labelled(("test", row) for row in builder.load()["test"])
        assert list(builder.ontology["tasks"]) == ["Hotels_1"] and list(read.ontology.tasks) == ["Hotels_1", "Hotels_2"]
        assert [slot.type for slot in read.ontology.slots.values()][:3] == ["text", None, "boolean"]
        assert "Hotels_1-price" in read.ontology.requestable and "Hotels_1-price" not in read.ontology.slots
        last = read.turns[1]
        assert (last.system, last.task, last.spans) == (
            "Anything else?",
            "Hotels_2",
            (("user", "Hotels_2-city", "NYC"),),
        )
        assert len(last.state) == 4 and ("Hotels_1-city", "NYC") in last.also


def test_the_official_score_by_hand(sgd_folder, tmp_path):
    rows = sgd.Sgd(data_dir=sgd_folder, cache_dir=tmp_path / "cache").load()["test"]
    dialogues = conform(read_labelled(("test", row) for row in rows), None, strict=True)

    def scores(first, second):
        return official_scores(dialogues, [[{"state": first}, {"state": second}]], seen=["Hotels_1"])

    right = {"Hotels_1-city": "york, new", "Hotels_1-wifi": True}
    # "new yor" shares 2 * 7 of the 15 characters with "new york". The first service has no frame in the second turn.
    near = {"Hotels_2-city": "New Yor", "Hotels_2-wifi": True}
    assert scores(right, near) == {"all": pytest.approx(0.965), "seen": 1, "unseen": 0.93}
    assert scores(right | {"Hotels_1-rooms": "1"}, near | {"Hotels_2-wifi": False})["all"] == 0


def test_a_users_folder_in_sgds_format_trains_and_is_scored(sgd_folder, glove, tmp_path, capsys):
    cli("train", "--dataset", sgd_folder, "--vectors", glove, "--epochs", 1, "--output-dir", tmp_path / "run")
    cli("evaluate", tmp_path / "run", "--dataset", sgd_folder, "--json")
    assert json.loads(capsys.readouterr().out)["official_joint_goal"].keys() == {"all", "seen", "unseen"}


def test_multiwoz_spellings_and_its_ontology_of_training_labels(served, tmp_path, monkeypatch):  # noqa: F811
    header = "# Dialogue ID\tTurn Index\tLast Turn\tSystem Response\tUser Utterance\thotel-type\thotel-parking\thotel-name\t\n"
    labels = {"train": "false\ttrue\ta|b", "dev": "none\tnone\tnone", "test": "true\tdo not care\tsecret inn"}
    (tmp_path / "mwz2.1").mkdir()
    for split, values in labels.items():
        (tmp_path / "mwz2.1" / f"{split}.tsv").write_text(f'{header}d.json\t0\tTrue\t\t"hello\t{values}\n')
    archive = shutil.make_archive(tmp_path / "mwz2.1", "zip", tmp_path, "mwz2.1")
    monkeypatch.setattr(multiwoz, "SOURCE", served)
    monkeypatch.setattr(multiwoz, "CHECKSUM", file_digest(tmp_path / archive))
    for source in (tmp_path, tmp_path / "mwz2.1", None):
        builder = multiwoz.Multiwoz(data_dir=source, cache_dir=tmp_path / "cache")
        [read] = read_labelled(("test", row) for row in builder.load()["test"])
        assert read.turns[0].state == {"hotel-type": "hotel", "hotel-parking": "dontcare", "hotel-name": "secret inn"}
        values = {name: slot["values"] for name, slot in builder.ontology["informable"].items()}
        assert values == {"hotel-name": [], "hotel-parking": ["yes"], "hotel-type": ["guest house"]}
