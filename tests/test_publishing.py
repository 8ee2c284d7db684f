"""What an upload shows to others, and whether the Hub takes it and gives it back."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from conftest import cli, refusal, run, write_jsonl
from huggingface_hub import ModelCard
from stand_in_hub import card_errors

from modeling_sim import SimModel

CLI = [sys.executable, "-m", "modeling_sim.cli"]


def test_the_retry_hint_publishes_the_same_to_the_same_people(tuned_checkpoint, hub, tmp_path):
    (tmp_path / "my menu.json").write_text('{"informable": {"drink": ["tea"]}}')
    flags = ["--private", "--revision", "v1", "--ontology", tmp_path / "my menu.json"]
    hub.refuse_commits = True
    with pytest.raises(AssertionError) as failure:
        run(*CLI, "push", tuned_checkpoint, "team/secret", *flags, env=hub.env)
    hub.refuse_commits = False
    hub.repos.clear()
    run(*CLI, *shlex.split(re.search("`sim-dst (.*?)`", str(failure.value))[1]), env=hub.env)
    repo = hub.repos["team/secret"]
    assert repo["private"] and b"drink" in repo["branches"]["v1"]["ontology.json"]

    # A new repository gets a main too. The card's example and the commands read the revision.
    assert repo["branches"]["main"].keys() == repo["branches"]["v1"].keys()
    repo["branches"]["main"].clear()
    example = re.search(r"```python\n(.*?)```", repo["branches"]["v1"]["README.md"].decode(), re.S)[1]
    assert "'drink': 'tea'" in run(sys.executable, "-c", example, cwd=tmp_path, env=hub.env)
    assert "tea" in run(*CLI, "track", "team/secret", "--revision", "v1", input="tea please", env=hub.env)
    run(*CLI, "push", "team/secret@v1", "team/copy", env=hub.env)
    assert b"drink" in hub.repos["team/copy"]["branches"]["main"]["ontology.json"]


def test_no_word_of_a_customer_is_published(tuned_checkpoint, dialogues, hub, tmp_path):
    said = ["I am Zorvaine Quibblethorpe", "zorvaine@quibblethorpe.example", "yes, zorvaine@quibblethorpe.example"]
    turns = [{"user": text, "state": {"food": "Quibblethorpe"}} for text in said]
    data = write_jsonl(tmp_path / "data.jsonl", [{"turns": turns}] * 3 + dialogues)
    settings = ["--set", "generated=0", "--set", "invented=0", "--epochs", 1]
    cli("train", "--dataset", data, *settings, "--output-dir", tmp_path / "run")
    assert (tmp_path / "run" / "vocabulary.json").read_bytes() == (tuned_checkpoint / "vocabulary.json").read_bytes()

    def push(*arguments):
        command = [*CLI, "push", tmp_path / "run", *arguments]
        return subprocess.run(command, env=hub.env, capture_output=True, text=True, check=True).stderr

    assert re.search(r"came from the training labels, and will become public: food \(.*Uploaded", push("team/a"), re.S)
    (tmp_path / "menu.json").write_text('{"informable": {"food": ["thai"]}}')
    assert "labels" not in push("team/b", "--ontology", tmp_path / "menu.json")
    published = b"".join(hub.repos["team/b"]["branches"]["main"].values()).lower()
    assert b"zorvaine" not in published and b"quibblethorpe" not in published


def test_a_table_of_words_does_not_grow_with_the_data(quick, tmp_path, monkeypatch):
    monkeypatch.setattr("convert.vectors.COMMON_WORDS", 20)
    cli(*quick, "--epochs", 1, "--output-dir", tmp_path)
    assert len(json.loads((tmp_path / "vocabulary.json").read_text())["model"]["vocab"]) == 1 + 20


def test_the_card_has_metadata_that_the_hub_accepts(quick, tuned_checkpoint, tmp_path):
    assert card_errors("---\nlanguage: pt-BR\n---\n")
    cli(*quick, "--language", "pt_br", "--epochs", 1, "--output-dir", tmp_path / "run")
    card = ModelCard.load(tmp_path / "run" / "README.md")
    assert (card.data.language, card.data.language_bcp47, card_errors(str(card))) == ("pt", ["pt-BR"], [])
    data = ModelCard.load(tuned_checkpoint / "README.md").data
    assert (data.datasets, data.base_model) == (["demo"], "sentence-transformers/all-MiniLM-L6-v2")
    assert "not a language code" in refusal(*quick, "--language", "portuguese", "--output-dir", tmp_path / "other")


def test_a_card_in_windows_1252_stops_only_saving(paper_checkpoint, tmp_path):
    SimModel.from_pretrained(paper_checkpoint).save_pretrained(tmp_path / "first")
    (tmp_path / "first" / "README.md").write_bytes("# Mine\ncafé".encode("cp1252"))
    model = SimModel.from_pretrained(tmp_path / "first")
    with pytest.raises(ValueError, match="README.md is not UTF-8 text, at line 2"):
        model.save_pretrained(tmp_path / "second")


def test_a_trimmed_or_renamed_list_still_came_from_labels(tracker):
    processor = tracker.processor.with_ontology({"informable": {"name": ["Ann", "Bob", "Cy"]}})
    processor.labelled_slots = ["name"]
    assert processor.with_ontology({"informable": {"guest": ["Ann", "Bob"], "name": ["X"]}}).labelled_slots == ["guest"]
