import json
import random
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import ROOT, cli, refusal, run, write_jsonl

from modeling_sim import Ontology, SimModel, SimPipeline
from modeling_sim.dialogue import Act, Turn
from modeling_sim.training.augmentation import Splicer, restate_goals, swap_values
from modeling_sim.training.generator import generate
from modeling_sim.training.run_folder import RunFolder


def summary(folder):
    return json.loads((folder / "training.json").read_text())


def test_the_best_epoch_is_kept(checkpoint, small_data, capsys):
    history, validation = summary(checkpoint)["history"], summary(checkpoint)["validation"]
    assert validation["joint_goal"] == max(row["joint_goal"] for row in history) > history[0]["joint_goal"]
    dataset = "demo" if summary(checkpoint)["dataset"] == "demo" else small_data
    cli("evaluate", checkpoint, "--dataset", dataset, "--split", "validation", "--json")
    assert json.loads(capsys.readouterr().out)["joint_goal"] == validation["joint_goal"]
    assert (checkpoint / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_killed_run_resumes_exactly(quick, tmp_path):
    arguments = [*quick, "--epochs", 12, "--threads", 1, "--resume", "--output-dir"]
    cli(*arguments, tmp_path / "unbroken")
    broken, rng = tmp_path / "broken", random.Random(0)
    state = broken / ".training" / "state.pt"
    for _ in range(2):
        before = state.exists() and state.stat().st_mtime_ns
        process = subprocess.Popen([sys.executable, "-m", "modeling_sim.cli", *map(str, arguments), broken])
        while process.poll() is None and (state.exists() and state.stat().st_mtime_ns) == before:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.3))
        process.kill()
        assert process.wait() < 0 and not (broken / "config.json").exists()
    assert "--resume" in refusal(*quick, "--output-dir", broken)
    assert "differs in seed" in refusal(*arguments, broken, "--seed", 1)
    cli(*arguments, broken)
    assert (broken / "model.safetensors").read_bytes() == (tmp_path / "unbroken" / "model.safetensors").read_bytes()
    assert not state.parent.exists()


def test_folders_are_not_overwritten(quick, paper_checkpoint, tmp_path):
    assert "finished checkpoint" in refusal(*quick, "--output-dir", paper_checkpoint)
    (tmp_path / "notes.txt").write_text("mine")
    assert "other files" in refusal(*quick, "--output-dir", tmp_path, "--resume")
    cli(*quick, "--output-dir", tmp_path, "--overwrite", "--epochs", 1)
    assert (tmp_path / "notes.txt").read_text() == "mine" and (tmp_path / "config.json").exists()


def test_an_interrupted_overwrite_is_not_finished(paper_checkpoint, tmp_path):
    folder = RunFolder(shutil.copytree(paper_checkpoint, tmp_path / "run"))
    assert folder.finished
    folder.claim(resume=False, overwrite=True)
    assert not folder.finished


def test_a_value_that_slots_share_is_not_swapped(tracker):
    processor = tracker.processor.with_ontology({"informable": {"people": [*range(9)], "nights": [*range(9)]}})
    turn = Turn("2 people for 2 nights", state={"people": "2", "nights": "2"})
    assert swap_values([turn], processor.featurizer, random.Random(0), {}, []) == [turn]


def test_restating_adds_only_what_was_known_before():
    asked = Act("request", "area")
    turns = [Turn("thai", state={"food": "thai"}), Turn("north", (), "", (asked,), {"food": "thai", "area": "north"})]
    acts = [restate_goals(turns, ["echo"], random.Random(seed))[1].system_acts for seed in range(10)]
    assert all(each[0] == asked for each in acts)
    assert {act.value for each in acts for act in each} == {None, "thai"}


def test_a_spliced_state_is_what_its_turns_said(tracker):
    said = {"thai": {"food": "thai"}, "greek": {"food": "greek"}, "north": {"area": "north"}, "reset": {"food": ""}}
    sources = [[Turn(word, state=said[word])] for word in ("greek", "north")]
    sources += [
        [Turn("thai", state=said["thai"]), Turn("reset", state={})],
        [Turn("phone", state={}, requests=("phone",))],
    ]
    dialogues = [Splicer(sources, tracker.processor.featurizer).splice(random.Random(seed)) for seed in range(30)]
    for dialogue in dialogues:
        state = {}
        for turn in dialogue:
            for word in turn.user.split():
                state |= said.get(word, {})
            assert turn.state == {slot: value for slot, value in state.items() if value}
            assert bool(turn.requests) == ("phone" in turn.user)
    assert any(" " in turn.user for dialogue in dialogues for turn in dialogue)


def test_two_runs_cannot_share_a_folder(quick, tmp_path):
    first = RunFolder(tmp_path)
    first.claim(resume=False, overwrite=False)
    assert "another process" in refusal(*quick, "--output-dir", tmp_path)


def test_two_processes_count_each_validation_turn_once(quick, dialogues, tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [Path(sys.executable).with_name("accelerate"), "launch", "--multi_gpu", "--num_processes", 2]
    run(*launch, "--main_process_ip", "127.0.0.1", "--main_process_port", port, ROOT / "train.py", *quick[1:],
        "--epochs", 3, "--output-dir", tmp_path, env={"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"})  # fmt: skip
    cli("evaluate", tmp_path, "--dataset", quick[2], "--split", "validation", "--json")
    scores, validation = json.loads(capsys.readouterr().out), summary(tmp_path)["validation"]
    assert validation["turns"] == sum(len(dialogue["turns"]) for dialogue in dialogues[:31])
    assert validation["joint_goal"] == scores["joint_goal"]


def test_mixed_precision_and_tensorboard(quick, tmp_path):
    options = ["--mixed-precision", "bf16", "--log-with", "tensorboard", "--epochs", 3, "--output-dir", tmp_path]
    run(sys.executable, ROOT / "train.py", *quick[1:], *options)
    history = summary(tmp_path)["history"]
    assert history[-1]["train_loss"] < 0.8 * history[0]["train_loss"]
    assert list(tmp_path.glob("logs/events.*"))


def test_fine_tuning_learns_another_ontology_and_its_clearing(tuned_checkpoint, tmp_path):
    ontology = {"informable": {"hotel-stars": [3, 4, 5], "train_leaveAt": ["09:15", "10:30"]}}
    records = generate(Ontology(ontology).to_dict(), 80)
    for record in records:
        state = {slot: value for slot, value in record["turns"][-1]["state"].items() if slot != "hotel-stars"}
        record["turns"].append({"user": "scrap the lodging", "state": state})
    data = write_jsonl(tmp_path / "mine.jsonl", records)
    cli("train", "--from", tuned_checkpoint, "--dataset", data, "--epochs", 3, "--output-dir", tmp_path / "run")
    tracker = SimPipeline(SimModel.from_pretrained(tmp_path / "run"))
    results = tracker({"turns": ["four stars, and leave at 10:30", "scrap the lodging"]})
    assert [r["state"] for r in results] == [{"hotel-stars": "4", "train_leaveAt": "10:30"}, {"train_leaveAt": "10:30"}]


@pytest.mark.parametrize(
    ("sentence", "language"),
    [("{} please, and a tiramisu", "en"), ("{}", "en"), ("ich hätte gerne eine {}", None), ("vorrei una {}", None)],
)
def test_language_is_judged_from_the_data_whatever_the_vectors(sentence, language, glove, tmp_path):
    pizzas = ["quattro formaggi", "prosciutto e funghi", "frutti di mare", "capricciosa"] * 5
    data = [{"turns": [{"user": sentence.format(pizza), "state": {"pizza": pizza}}]} for pizza in pizzas]
    settings = ["--vectors", glove, "--epochs", 1, "--set", "generated=0", "--set", "invented=0.02"]
    cli("train", "--dataset", write_jsonl(tmp_path / "orders.jsonl", data), *settings, "--output-dir", tmp_path / "run")
    assert summary(tmp_path / "run")["language"] == language
    assert bool(summary(tmp_path / "run")["settings"]["invented"]) == (language == "en")


def test_swapping_changes_text_acts_and_labels_together(tracker):
    processor = tracker.processor.with_ontology({"informable": {"food": ["north american", "thai"], "area": ["north"]}})
    goal = {"food": "north american", "area": "north"}
    turn = Turn("North American in the north", (), "north american?", (Act("confirm", "food", "north american"),), goal)
    [swapped] = swap_values([turn], processor.featurizer, random.Random(0), {}, [])
    assert swapped[:5] == ("thai in the north", (), "thai?", (("confirm", "food", "thai"),), {**goal, "food": "thai"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "dropuot=0.1"], "nearest is 'dropout'"),
        (["--set", "system_text=maybe"], "true or false"),
        (["--recipe", "paper", "--spacy-model", "no_such_pipeline"], "python -m spacy download"),
        (["--set", "char_cnn=false"], "no setting 'char_cnn'"),
        (["--set", "dropout=1.5"], "from 0 to 1"),
        (["--data-dir", "."], "--data-dir goes with"),
    ],
)
def test_bad_arguments_stop_before_training(arguments, message, tmp_path):
    assert message in refusal("train", *arguments, "--output-dir", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_no_turn_budget(quick, tmp_path):
    cli(*quick, "--set", "turn_budget=0", "--set", "epochs=1", "--output-dir", tmp_path)
    assert summary(tmp_path)["settings"]["turn_budget"] == 0


def test_a_few_corrections_are_all_trained_on(dialogues, small_data, tmp_path):
    data = [
        "--dataset",
        write_jsonl(tmp_path / "few.jsonl", dialogues[:10]),
        "--ontology",
        small_data / "ontology.json",
    ]
    cli("train", *data, "--epochs", 2, "--set", "epoch_dialogues=20", "--output-dir", tmp_path / "run")
    saved = summary(tmp_path / "run")
    assert (saved["dialogues"], saved["best_epoch"], saved["synthetic"]) == (10, 2, True)
