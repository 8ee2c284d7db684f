"""`modeling_sim.load`, the graphs that a checkpoint carries, and the name `base`."""

import json
import pickle
import shutil
import sys

import pytest
import torch
from conftest import assert_same, cli, run, run_without_package

import modeling_sim
from modeling_sim import SimModel, SimPipeline, SimProcessor
from modeling_sim.checkpoint_reading import GRAPH_FILES

SHOP = {"informable": {"colour": ["red", "navy blue"], "name": {"type": "text"}}, "requestable": ["price"]}
HEAVY = ("torch", "transformers", "huggingface_hub", "onnx")


@pytest.fixture(scope="module")
def loaded(tuned_checkpoint):
    return modeling_sim.load(tuned_checkpoint, threads=2)


@pytest.fixture
def copy(tuned_checkpoint, tmp_path):
    return shutil.copytree(tuned_checkpoint, tmp_path / "copy")


def assert_all_same(results, expected):
    for ours, theirs in zip(results, expected, strict=True):
        assert_same(ours, theirs)


def test_it_gives_what_pytorch_gives(loaded, tracker, dialogues):
    reference, inputs = SimPipeline(tracker.model, backend="torch"), [*dialogues, "", "a red one for Ada Lovelace"]
    for ontology in (None, SHOP):
        assert_all_same(loaded(inputs, ontology=ontology, batch_size=8), reference(inputs, ontology=ontology))


def test_a_session_moves_between_it_and_the_pipeline(loaded, tracker):
    ours, theirs = loaded.session(), tracker.session()
    assert ours.update("thai food", evidence=True) == theirs.update("thai food", evidence=True)
    assert ours.save() == theirs.save()
    assert loaded.session(saved=theirs.save()).update("in the north")["state"] == {"food": "thai", "area": "north"}


def test_it_and_the_commands_import_nothing_heavy(tuned_checkpoint, tmp_path):
    (tmp_path / "shop.json").write_text(json.dumps(SHOP))
    code = f"""import sys, modeling_sim
print(modeling_sim.load({str(tuned_checkpoint)!r}, ontology="shop.json")("a red one")[0]["state"]["colour"])
from modeling_sim.cli.main import main
main(["track", {str(tuned_checkpoint)!r}])
print(sys.modules.keys() & {HEAVY!r})"""
    colour, tracked, heavy = run(sys.executable, "-c", code, cwd=tmp_path, input="thai food").splitlines()
    assert (colour, json.loads(tracked)["state"], heavy) == ("red", {"food": "thai"}, "set()")


def test_a_copy_needs_no_files(copy, loaded, dialogues):
    pickled = pickle.dumps(modeling_sim.load(copy))
    shutil.rmtree(copy)
    assert pickle.loads(pickled)(dialogues) == loaded(dialogues)


@pytest.mark.parametrize("name", [*GRAPH_FILES, "model.safetensors", "vectors.safetensors", "vocabulary.json"])
def test_a_changed_file_is_named(copy, name):
    content = (copy / name).read_bytes()
    (copy / name).write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        modeling_sim.load(copy)
    (copy / name).unlink()
    with pytest.raises(OSError, match=f"it has no {name}"):
        modeling_sim.load(copy)


def test_a_later_format_is_refused(copy):
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps({**config, "format_version": 99}))
    with pytest.raises(ValueError, match="format version 99.*upgrade"):
        modeling_sim.load(copy)


def test_what_needs_torch_goes_to_the_pipeline(paper_checkpoint, tuned_checkpoint):
    for folder, backend in ((paper_checkpoint, None), (tuned_checkpoint, "torch")):
        tracker = modeling_sim.load(folder, {"informable": {"colour": ["red"]}}, backend=backend)
        assert isinstance(tracker, SimPipeline) and tracker.backend == "torch"
        assert list(tracker.session().ontology.slots) == ["colour"]


def test_changed_weights_are_served_at_once_and_saved(copy, loaded, dialogues):
    changed = SimPipeline(SimModel.from_pretrained(copy))
    assert changed(dialogues) == loaded(dialogues)
    torch.manual_seed(0)
    with torch.no_grad():
        for weight in changed.model.parameters():
            weight.mul_(torch.rand_like(weight))
    expected = SimPipeline(changed.model, backend="torch")(dialogues)
    assert [turns[-1]["state"] for turns in expected] != [turns[-1]["state"] for turns in loaded(dialogues)]
    assert_all_same(changed(dialogues), expected)

    graphs = [(copy / name).read_bytes() for name in GRAPH_FILES]
    changed.save_pretrained(copy)
    changed.processor.save_pretrained(copy)
    reloaded = modeling_sim.load(copy)
    assert not isinstance(reloaded, SimPipeline)
    assert_all_same(reloaded(dialogues), expected)
    assert [(copy / name).read_bytes() for name in GRAPH_FILES] == graphs  # so they hold no weight


def test_weights_saved_in_bfloat16_load(copy, dialogues):
    rounded = SimPipeline(SimModel.from_pretrained(copy, dtype="bfloat16"))
    rounded.save_pretrained(copy)
    assert modeling_sim.load(copy)(dialogues) == rounded(dialogues)


def test_a_checkpoints_own_code_tracks_and_saves_without_onnx(copy, loaded, tmp_path):
    code = """sys.modules["onnx"] = sys.modules["onnxruntime"] = None
import json, transformers
tracker = transformers.pipeline("dialogue-state-tracking", model="copy", trust_remote_code=True)
tracker.save_pretrained("again")
print(json.dumps([tracker.backend, tracker("thai food")]))"""
    backend, results = json.loads(run_without_package(code, tmp_path, {"HF_HOME": str(tmp_path / "home")}))
    assert backend == "torch"
    assert_same(results, loaded("thai food"))
    assert (tmp_path / "again" / "step.onnx").read_bytes() == (copy / "step.onnx").read_bytes()


def test_base_is_the_ready_model_unless_a_folder_has_that_name(copy, tmp_path, monkeypatch):
    for path in copy.glob("*.py"):
        path.unlink()
    monkeypatch.setattr("modeling_sim.checkpoint_reading.BASE_FOLDER", copy)
    monkeypatch.chdir(tmp_path)
    assert modeling_sim.load("base")("thai food")[0]["state"] == {"food": "thai"}
    assert "food" in SimProcessor.from_pretrained("base").ontology.slots
    cli("export", "base", "--name", "ready", "--output-dir", "exported")
    assert (tmp_path / "exported" / "ready" / "checkpoint" / "step.onnx").exists()

    SimModel.from_pretrained("base").save_pretrained("base", ontology=SHOP)
    assert (tmp_path / "base" / "pipeline_sim.py").exists()
    assert str(tmp_path) not in (tmp_path / "base" / "config.json").read_text()
    assert "colour" in modeling_sim.load("base").session().ontology.slots


def test_a_callers_half_precision_changes_no_result(base):
    in_torch, turn = modeling_sim.load("base", backend="torch"), "two nights in a double room please"
    with torch.autocast("cpu", torch.bfloat16):
        assert_same(in_torch(turn), base(turn))
