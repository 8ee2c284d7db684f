"""Runs on the real corpora. Floors are on validation data, and well below docs/results.md: they catch breakage."""

import json
import os
import zipfile

import pytest
from conftest import DATA, assert_same, cli
from test_behaviour import BEHAVIOURS, misses
from test_session import check_sessions_on_threads
from test_user_files import read

from convert.dstc2 import Dstc2
from convert.multiwoz import Multiwoz
from convert.sgd import Sgd
from convert.woz import Woz
from modeling_sim import Ontology, SimModel, SimPipeline
from modeling_sim.training.labels import read_labelled
from modeling_sim.training.metrics import Outcomes

pytestmark = [
    pytest.mark.corpora,
    pytest.mark.skipif(not DATA.is_dir(), reason="the corpora are not in ../shared/data"),
]
WOZ = ["--dataset", "woz", "--data-dir", DATA / "woz"]


def counts(dataset):
    return [(len(split), sum(map(len, split["turns"]))) for split in dataset.values()]


def validation_score(folder):
    return json.loads((folder / "training.json").read_text())["validation"]["joint_goal"]


@pytest.fixture(scope="module")
def woz_checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("woz")
    cli("train", *WOZ, "--output-dir", folder)
    return folder


@pytest.fixture(scope="module")
def woz_tracker(woz_checkpoint):
    return SimPipeline(SimModel.from_pretrained(woz_checkpoint), device="cpu")


@pytest.mark.parametrize("language", ["en", "de"])
def test_woz_counts(language):
    assert counts(Woz(language, DATA / "woz").load()) == [(600, 2536), (200, 830), (400, 1646)]


def test_dstc2_counts():
    builder = Dstc2(data_dir=DATA / "dstc2")
    assert counts(builder.load()) == [(1612, 11677), (506, 3934), (1117, 9890)]
    assert sum(map(len, builder.ontology["informable"].values())) + len(builder.ontology["requestable"]) == 220


def test_sgd_and_multiwoz_counts():
    assert counts(Sgd(data_dir=DATA / "sgd").load()) == [(16142, 164982), (2482, 24363), (3817, 36559)]
    assert counts(Multiwoz(data_dir=DATA / "multiwoz").load()) == [(7904, 54984), (1000, 7371), (999, 7368)]


def test_gold_turn_labels_give_the_corpus_own_belief_states():
    builder = Woz("en", DATA / "woz")
    accumulated = read_labelled(("test", row) for row in builder.load()["test"])

    def result(turn):
        slots = (pair for act in turn["belief_state"] if act["act"] == "inform" for pair in act["slots"])
        state = {slot.strip(): value.strip().replace("center", "centre") for slot, value in slots}
        return {"state": state, "requests": [], "joint_confidence": 1}

    raw = json.loads((DATA / "woz" / "woz_test_en.json").read_text())
    beliefs = [list(map(result, dialogue["dialogue"])) for dialogue in raw]
    scores = Outcomes(accumulated, beliefs, Ontology(builder.ontology)).scores()
    assert scores["joint_goal"] == 1
    assert {goal["value"] for goal in scores["outside_ontology"]} == {"east side", "corsican"}


def test_woz_reads_back_from_every_format(tmp_path):
    copies = []
    for suffix in ("jsonl", "csv", "parquet"):
        cli("convert", *WOZ, "--format", suffix, "--output-dir", tmp_path / suffix)
        copies.append([read(tmp_path / suffix / f"{split}.{suffix}") for split in ("train", "validation", "test")])
    assert copies[0] == copies[1] == copies[2] and len(copies[0][2]) == 400


def test_dstc2_in_woz_format_is_a_users_folder(tmp_path):
    zipfile.ZipFile(DATA / "formats" / "dstc2-clean.zip").extractall(tmp_path / "in")
    cli("convert", "--dataset", tmp_path / "in", "--output-dir", tmp_path / "out")
    assert len(read(tmp_path / "out" / "validation.jsonl")) == 506
    assert set(Ontology.load(tmp_path / "out" / "ontology.json").informable) == {"food", "area", "price range"}


def test_tuned_learns_woz(woz_checkpoint):
    assert validation_score(woz_checkpoint) > 0.88
    assert sum(path.stat().st_size for path in woz_checkpoint.iterdir()) < 40e6


@pytest.mark.parametrize("behaviour", BEHAVIOURS)
def test_behaviour_after_woz(woz_tracker, behaviour):
    assert misses(woz_tracker, behaviour) == []


def test_sessions_equal_the_batch_on_woz(woz_tracker):
    builder = Woz("en", DATA / "woz")
    check_sessions_on_threads(woz_tracker, builder.load()["test"].to_list(), builder.ontology)


@pytest.mark.parametrize("corpus", ["woz", "dstc2"])
def test_fast_paths_equal_one_turn_at_a_time(woz_tracker, corpus):
    builder = Woz("en", DATA / "woz") if corpus == "woz" else Dstc2(data_dir=DATA / "dstc2")
    rows = builder.load()["test"].to_list()
    if corpus == "dstc2":
        rows = [{"turns": [{**turn, "user": None} for turn in row["turns"]]} for row in rows]
    on_torch = SimPipeline(woz_tracker.model, backend="torch")
    reference = on_torch(rows, ontology=builder.ontology, batch_size=1)
    for tracker in (woz_tracker, on_torch):
        for results, expected in zip(tracker(rows, ontology=builder.ontology), reference, strict=True):
            assert_same(results, expected)


def test_an_ontology_alone_tracks_real_dialogues(tmp_path, capsys):
    cli("train", "--ontology", DATA / "woz" / "ontology_dstc2_en.json", "--output-dir", tmp_path)
    cli("evaluate", tmp_path, *WOZ, "--split", "validation", "--json")
    assert json.loads(capsys.readouterr().out)["joint_goal"] > 0.75


@pytest.mark.skipif("SPACY_MODEL" not in os.environ, reason="SPACY_MODEL does not name en_core_web_sm")
def test_the_paper_recipe_learns_from_glove(tmp_path):
    vectors = ["--vectors", DATA / "glove" / "glove.6B.100d.subset.txt.gz", "--spacy-model", os.environ["SPACY_MODEL"]]
    cli("train", *WOZ, "--recipe", "paper", *vectors, "--epochs", 6, "--output-dir", tmp_path)
    assert validation_score(tmp_path) > 0.7
