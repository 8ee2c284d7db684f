"""Damaged files, full disks, and folders that hold something else."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from conftest import cli, refusal

from modeling_sim import SimModel
from modeling_sim.training.run_folder import RunFolder


@pytest.fixture
def copy(paper_checkpoint, tmp_path):
    return shutil.copytree(paper_checkpoint, tmp_path / "copy")


def no_space(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_loaded_tracker_no_longer_needs_its_files(copy):
    model = SimModel.from_pretrained(copy)
    before = model(**model.processor(["thai food"])).logits
    for path in copy.glob("*.safetensors"):
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
    assert model(**model.processor(["thai food"])).logits.equal(before)


@pytest.mark.parametrize("name", ["model.safetensors", "vectors.safetensors"])
def test_files_of_two_saves_are_refused(copy, name, tmp_path):
    other = SimModel.from_pretrained(copy)
    other.scorer.beta.data += 1
    other.processor.lexicon.table = -other.processor.lexicon.table
    other.save_pretrained(tmp_path / "other")
    shutil.copy(tmp_path / "other" / name, copy)
    assert f"{name} is damaged, or comes from another save" in refusal("evaluate", copy)


@pytest.mark.parametrize(
    "name", ["vocabulary.json", "model.safetensors", "tagger.msgpack", "ontology.json", "config.json"]
)
def test_a_truncated_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    assert name in refusal("evaluate", copy)


def test_a_wrong_size_in_the_config_is_named(copy):
    config = copy / "config.json"
    config.write_text(json.dumps({**json.loads(config.read_text()), "hidden_size": 7}))
    assert "the weights do not fit config.json" in refusal("evaluate", copy)


def test_a_full_disk_or_a_truncated_state_during_training(quick, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", no_space)
        assert "state.pt: No space left" in refusal(*quick, "--epochs", 1, "--output-dir", tmp_path)
    RunFolder(tmp_path).save({"history": list(range(999))}, {})
    state = tmp_path / ".training" / "state.pt"
    state.write_bytes(state.read_bytes()[:500])
    assert "state.pt is damaged" in refusal(*quick, "--epochs", 1, "--output-dir", tmp_path, "--resume")


def test_a_failed_final_save_leaves_the_old_run_whole(quick, copy, monkeypatch):
    before, write = {path.name: path.read_bytes() for path in copy.iterdir()}, Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", lambda p, b: no_space() if p.name == "model.safetensors" else write(p, b))
    message = refusal(*quick, "--epochs", 1, "--output-dir", copy, "--overwrite")
    assert f"{copy}: No space left" in message
    assert {path.name: path.read_bytes() for path in copy.iterdir() if path.is_file()} == before


@pytest.mark.parametrize("name", ["README.md", "session.py", "config.json"])
def test_a_users_own_file_is_never_replaced(quick, tracker, name, tmp_path):
    (tmp_path / name).write_text("mine")
    assert f"would replace its {name}" in refusal(*quick, "--epochs", 1, "--output-dir", tmp_path, "--overwrite")
    with pytest.raises(ValueError, match=f"would replace its {name}"):
        tracker.save_pretrained(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_export_keeps_a_users_readme(small_data, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    convert = ["convert", "--dataset", small_data, "--output-dir", tmp_path, "--overwrite", "--format"]
    assert "would be replaced" in refusal(*convert, "parquet")
    cli(*convert, "csv")
    assert (tmp_path / "README.md").read_text() == "mine"


def test_saving_the_model_and_then_the_processor(copy, tmp_path):
    model = SimModel.from_pretrained(copy)
    model.scorer.beta.data += 1
    model.save_pretrained(tmp_path / "both")
    model.processor.save_pretrained(tmp_path / "both")
    assert SimModel.from_pretrained(tmp_path / "both").scorer.beta == model.scorer.beta
