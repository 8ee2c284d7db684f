"""Checkpoints and saved sessions, made by the code of each release, give today what they gave then."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, assert_same, cli, run

from modeling_sim import SimModel, SimPipeline

RELEASES = {"28cab75": 1, "5482094": 2}  # the commit, and its checkpoint format

WRITE = """
import json, sys
import modeling_sim
from modeling_sim.cli.main import main

data, glove, tagger = sys.argv[1:]
dialogues = [json.loads(line) for line in open(f"{data}/test.jsonl")]
dialogues.append({"turns": [{"asr": [{"text": "greek food", "score": 0.6}, {"text": "in the north", "score": 0.3}]}]})
recipes = {
    "tuned": ["--set", "generated=0", "--set", "invented=0", "--set", "learning_rate=0.01", "--epochs", "6"],
    "paper": ["--spacy-model", tagger, "--set", "hidden_size=16", "--set", "learning_rate=0.02", "--epochs", "8"],
}
for recipe, options in recipes.items():
    main(["train", "--recipe", recipe, "--dataset", data, "--vectors", glove, "--threads", "1", "--output-dir", recipe, *options])
    tracker = modeling_sim.SimPipeline(modeling_sim.SimModel.from_pretrained(recipe), device="cpu")
    sessions = []
    for dialogue in dialogues[:15]:
        session = tracker.session()
        session.update(dialogue["turns"][0]["user"])
        sessions.append([session.save(), session.state, session.update("the phone please")])
    released = {"code": modeling_sim.__file__, "dialogues": dialogues, "results": tracker(dialogues), "sessions": sessions}
    json.dump(released, open(f"{recipe}.json", "w"))
"""


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory, small_data, glove, spacy_model):
    folder = tmp_path_factory.mktemp(request.param)
    archive = ["git", "archive", "-o", folder / "code.tar", request.param]
    if subprocess.run(archive, cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this copy of the project lacks the git history of {request.param}")
    shutil.unpack_archive(folder / "code.tar", folder, filter="data")
    run(sys.executable, "-c", WRITE, small_data, glove, spacy_model, cwd=folder)
    assert json.loads((folder / "tuned" / "config.json").read_text())["format_version"] == RELEASES[request.param]
    return folder


@pytest.fixture(params=["tuned", "paper"])
def released(request, release):
    content = json.loads((release / f"{request.param}.json").read_text())
    assert content["code"].startswith(str(release))
    assert sum(bool(result["state"]) for results in content["results"] for result in results) > 20
    return {**content, "folder": release / request.param}


def test_a_checkpoint_tracks_as_released_even_when_saved_again(released, tmp_path):
    model = SimModel.from_pretrained(released["folder"])
    model.save_pretrained(tmp_path)
    for tracker in map(SimPipeline, (model, SimModel.from_pretrained(tmp_path))):
        for results, expected in zip(tracker(released["dialogues"]), released["results"], strict=True):
            assert_same(results, expected)


def test_a_saved_session_goes_on_as_released(released):
    tracker = SimPipeline(SimModel.from_pretrained(released["folder"]))
    for saved, state, result in released["sessions"]:
        session = tracker.session(saved=saved)
        assert session.state == state
        assert_same([session.update("the phone please")], [result])


def test_fine_tuning_keeps_its_shape_and_calibrates_anew(released, small_data, tmp_path):
    settings = ["--set", "generated=0", "--set", "invented=0", "--epochs", 1]
    cli("train", "--from", released["folder"], "--dataset", small_data, *settings, "--output-dir", tmp_path)
    before, after = (SimModel.from_pretrained(folder) for folder in (released["folder"], tmp_path))
    assert after.num_parameters() == before.num_parameters() and after.config.format_version >= 2
    assert (after.config.confidence_slope, after.config.confidence_scale) != (1, 1)
