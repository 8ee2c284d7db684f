import json
import shutil
import sys

import pytest
from conftest import ROOT, assert_same, cli, refusal, run, run_without_package
from huggingface_hub import ModelCard

from modeling_sim import SimModel, SimPipeline

LOAD_AND_SAVE = """
import json, shutil, torch
from transformers import AutoModel, AutoProcessor, pipeline

dialogues = [json.loads(line) for line in open({data!r})]
def load(path):
    return pipeline("dialogue-state-tracking", model=path, trust_remote_code=True)
def logits(path):
    processor = AutoProcessor.from_pretrained(path, trust_remote_code=True)
    return AutoModel.from_pretrained(path, trust_remote_code=True)(**processor(dialogues[0]["turns"])).logits

model, tracker, first = AutoModel.from_pretrained("first", trust_remote_code=True), load("first"), logits("first")
shutil.rmtree("first")
model.save_pretrained("by-model")
tracker.save_pretrained("by-pipeline")
assert torch.equal(first, logits("by-model"))
print(json.dumps([first.tolist(), *(t(dialogues) for t in (tracker, load("by-model"), load("by-pipeline")))]))
"""


def test_loads_offline_without_the_package(checkpoint, any_tracker, dialogues, small_data, tmp_path):
    cli("evaluate", checkpoint, "--dataset", small_data, "--predictions", tmp_path / "predictions.jsonl")
    expected = [json.loads(line)["turns"] for line in (tmp_path / "predictions.jsonl").read_text().splitlines()]
    shutil.copytree(checkpoint, tmp_path / "first")
    env = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "home")}
    code = LOAD_AND_SAVE.format(data=str(small_data / "test.jsonl"))
    logits, *copies = json.loads(run_without_package(code, tmp_path, env))
    own = any_tracker.model(**any_tracker.processor(dialogues[0])).logits
    assert logits[0] == pytest.approx(own[0].tolist(), abs=1e-3)
    for copy in copies:
        for results, other in zip(copy, expected, strict=True):
            assert_same(results, other)


def test_is_flat_and_names_no_local_path(checkpoint, tmp_path):
    for path in checkpoint.iterdir():
        assert path.is_file() and path.suffix not in (".pt", ".bin", ".pkl")
        assert str(tmp_path.parent).encode() not in path.read_bytes()
    card = ModelCard.load(checkpoint / "README.md")
    measured = json.loads((checkpoint / "training.json").read_text())["validation"]
    assert {r.metric_type: r.metric_value for r in card.data.eval_results}["joint_goal"] == round(
        measured["joint_goal"], 4
    )


def test_saving_with_a_new_ontology(tracker, tmp_path):
    hostile = "<b>x</b> | [link](http://example.com) \x1b[31m"
    tracker.save_pretrained(tmp_path, ontology={"informable": {"colour": ["red", hostile]}})
    assert SimPipeline(SimModel.from_pretrained(tmp_path))("a red one")[0]["state"] == {"colour": "red"}
    card = (tmp_path / "README.md").read_text()
    assert "| colour | 2 |" in card and not any(raw in card for raw in ("thai", "<b>", "[link]", "\x1b"))
    assert "food" in tracker.processor.ontology.informable


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 4}, "format version 4"), ({"char_cnn": False}, "do not fit")]
)
def test_a_checkpoint_that_would_load_wrongly_is_refused(paper_checkpoint, tmp_path, change, message):
    config = shutil.copytree(paper_checkpoint, tmp_path / "copy") / "config.json"
    config.write_text(json.dumps({**json.loads(config.read_text()), **change}))
    with pytest.raises((ValueError, RuntimeError), match=f"{message}|mismatch"):
        SimModel.from_pretrained(config.parent)


USE_THE_HUB = """
import json, re, sys
from huggingface_hub import ModelCard
from transformers import AutoModel, pipeline

exec(re.search(r"```python\\n(.*?)```", ModelCard.load("team/first").text, re.S)[1])
assert checkpoint == "team/first"
tracker.push_to_hub("second", revision="v2")
AutoModel.from_pretrained("team/first", trust_remote_code=True).push_to_hub("team/third", private=True)
copies = [pipeline(model=name, revision=revision, trust_remote_code=True)
          for name, revision in [("team/second", "v2"), ("team/third", None)]]
print(json.dumps([t("cheap thai food, and the phone") for t in (tracker, *copies)]))
"""


def test_push_then_load_by_name(tuned_checkpoint, tracker, hub, tmp_path):
    folder = shutil.copytree(tuned_checkpoint, tmp_path / "mine")
    (folder / "private-notes.txt").write_text("secret")
    run(sys.executable, "-m", "modeling_sim.cli", "push", folder, "team/first", "--private", env=hub.env)
    for results in json.loads(run_without_package(USE_THE_HUB, tmp_path, hub.env).splitlines()[-1]):
        assert_same(results, tracker("cheap thai food, and the phone"))
    assert [repo["private"] for repo in hub.repos.values()] == [True, False, True]
    published = hub.repos["team/first"]["branches"]["main"]
    assert (
        published.keys() == hub.repos["team/second"]["branches"]["v2"].keys() and "private-notes.txt" not in published
    )


def test_a_failed_upload_leaves_the_checkpoint(quick, hub, tmp_path):
    command = [sys.executable, ROOT / "train.py", *quick[1:], "--epochs", 1, "--output-dir", tmp_path / "run"]
    hub.refuse_commits = True
    with pytest.raises(AssertionError, match="The checkpoint is whole"):
        run(*command, "--push-to-hub", "team/shop", env=hub.env)
    hub.refuse_commits = False
    run(*command, "--push-to-hub", "team/shop", "--resume", env=hub.env)
    weights = (tmp_path / "run" / "model.safetensors").read_bytes()
    assert hub.repos["team/shop"]["branches"]["main"]["model.safetensors"] == weights


def test_a_missing_token_is_found_before_training(quick, tmp_path, monkeypatch):
    monkeypatch.setattr("modeling_sim.uploading.get_token", lambda: None)
    assert "no Hugging Face token" in refusal(*quick, "--output-dir", tmp_path / "run", "--push-to-hub", "team/shop")
    assert not (tmp_path / "run").exists()


def test_a_dataset_goes_to_the_hub_and_back(small_data, hub, tmp_path):
    convert = [sys.executable, "-m", "modeling_sim.cli", "convert", "--dataset"]
    run(
        *convert,
        small_data,
        "--format",
        "parquet",
        "--output-dir",
        "out",
        "--push-to-hub",
        "team/data",
        cwd=tmp_path,
        env=hub.env,
    )
    run(*convert, "team/data", "--output-dir", "back", cwd=tmp_path, env=hub.env)
    cli("convert", "--dataset", small_data, "--output-dir", tmp_path / "direct")
    for name in ("test.jsonl", "ontology.json"):
        assert (tmp_path / "back" / name).read_text() == (tmp_path / "direct" / name).read_text()
