"""Training and tracking on a GPU, held to the CPU's results."""

import json
import sys

import pytest
import torch
from conftest import ROOT, assert_same, cli, run

import modeling_sim
from modeling_sim import SimModel
from modeling_sim.training.run_folder import RunFolder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def assert_tracks_alike(checkpoint, dialogues):
    on_gpu, on_cpu = (modeling_sim.load(checkpoint, device=device) for device in ("cuda", "cpu"))
    assert on_gpu.model.device.type == "cuda"
    for results, expected in zip(on_gpu(dialogues), on_cpu(dialogues), strict=True):
        assert_same(results, expected)
    session = on_gpu.session()
    live = [session.update(turn["user"], system=turn.get("system", "")) for turn in dialogues[0]["turns"]]
    session = on_cpu.session()
    assert_same(live, [session.update(turn["user"], system=turn.get("system", "")) for turn in dialogues[0]["turns"]])


def history(folder):
    return json.loads((folder / "training.json").read_text())["history"]


def test_both_recipes_track_as_on_a_cpu(checkpoint, dialogues):
    assert_tracks_alike(checkpoint, dialogues)


def test_the_model_scores_a_processors_batch(checkpoint):
    model = SimModel.from_pretrained(checkpoint)
    batch = model.processor(["a cheap thai place", "what is their phone number?"])
    expected = model(**batch).logits.sigmoid()
    assert torch.allclose(model.cuda()(**batch.to("cuda")).logits.sigmoid().cpu(), expected, atol=2e-3)


@pytest.mark.parametrize("precision", ["no", "bf16", "fp16"])
def test_training_learns(precision, quick, dialogues, tmp_path):
    options = ["--mixed-precision", precision, "--epochs", 3, "--output-dir", tmp_path]
    run(sys.executable, ROOT / "train.py", *quick[1:], *options)
    assert history(tmp_path)[-1]["train_loss"] < 0.8 * history(tmp_path)[0]["train_loss"]
    assert_tracks_alike(tmp_path, dialogues)


def test_a_run_resumes(small_data, tmp_path, monkeypatch, capsys):
    def save_and_stop(*arguments):
        save(*arguments)
        raise InterruptedError

    save = RunFolder.save
    arguments = ["train", "--dataset", small_data, "--epochs", 2, "--output-dir", tmp_path, "--resume"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(RunFolder, "save", save_and_stop)
        cli(*arguments)
    cli(*arguments)
    said = capsys.readouterr().err
    assert "Resuming after epoch 1" in said and "parameters on cuda" in said
    assert [row["epoch"] for row in history(tmp_path)] == [1, 2]
