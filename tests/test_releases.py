"""Checkpoints and saved sessions, made by the code of each release, give today what they gave then."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, assert_same, cli, refusal, run, run_without_package, write_jsonl
from fastapi.testclient import TestClient

from modeling_sim import SimModel, load
from modeling_sim.cli.service import create_app
from modeling_sim.cli.signing import SessionSigner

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
    "paper": ["--spacy-model", tagger, "--set", "hidden_size=16", "--set", "learning_rate=0.02", "--set", "threshold=0.1", "--epochs", "8"],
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
    load(released["folder"]).save_pretrained(tmp_path)
    for tracker in map(load, (released["folder"], tmp_path)):
        for results, expected in zip(tracker(released["dialogues"]), released["results"], strict=True):
            assert_same(results, expected)


def test_the_commands_give_the_released_results(released, small_data, tmp_path, capsys):
    cli("evaluate", released["folder"], "--dataset", small_data, "--predictions", tmp_path / "predictions.jsonl")
    capsys.readouterr()
    cli("track", released["folder"], write_jsonl(tmp_path / "dialogues.jsonl", released["dialogues"]))
    for lines in ((tmp_path / "predictions.jsonl").read_text(), capsys.readouterr().out):
        assert len(lines.splitlines()) >= 40
        for line, expected in zip(lines.splitlines(), released["results"], strict=False):
            assert_same(json.loads(line)["turns"], expected)


def test_the_pipeline_of_transformers_gives_the_released_results(release):
    code = """import json, transformers
tracker = transformers.pipeline("dialogue-state-tracking", model="tuned", trust_remote_code=True)
print(json.dumps(tracker(json.load(open("tuned.json"))["dialogues"])))"""
    released = json.loads((release / "tuned.json").read_text())["results"]
    for results, expected in zip(json.loads(run_without_package(code, release, {})), released, strict=True):
        assert_same(results, expected)


def test_a_saved_session_goes_on_as_released_and_opens_in_a_new_model(released, tracker):
    old = load(released["folder"])
    for saved, state, result in released["sessions"]:
        session = old.session(saved=saved)
        assert session.state == tracker.session(saved=saved).state == state
        assert_same([session.update("the phone please")], [result])


def test_the_service_goes_on_with_a_released_session(released):
    client = TestClient(create_app(load(released["folder"]), SessionSigner()))
    saved, _, result = released["sessions"][0]
    assert_same([client.post("/track", json={"user": "the phone please", "session": saved}).json()["result"]], [result])


def test_an_export_is_refused_by_name(release, tmp_path):
    assert "it has format version" in refusal("export", release / "tuned", "--name", "old", "--output-dir", tmp_path)


def test_altered_code_runs_only_when_it_is_trusted(release, small_data, tmp_path):
    folder = shutil.copytree(release / "tuned", tmp_path / "altered")
    with (folder / "session.py").open("a") as code:
        code.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n")
    assert "--trust-remote-code" in refusal("evaluate", folder, "--dataset", small_data)
    assert not (tmp_path / "ran").exists()
    cli("evaluate", folder, "--dataset", small_data, "--trust-remote-code")
    assert (tmp_path / "ran").exists()


def test_only_a_paper_checkpoint_can_be_fine_tuned(release, small_data, tmp_path):
    arguments = ["--dataset", small_data, "--epochs", 1, "--output-dir", tmp_path]
    assert "Train a new one" in refusal("train", "--from", release / "tuned", *arguments)
    cli("train", "--from", release / "paper", *arguments)
    before, after = (SimModel.from_pretrained(folder) for folder in (release / "paper", tmp_path))
    assert after.num_parameters() == before.num_parameters() and after.config.format_version == 3
    assert (after.config.confidence_slope, after.config.confidence_scale) != (1, 1)
