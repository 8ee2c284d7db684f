"""A checkpoint and a session of format 1 still give what release 0.1.0 gave. The weights are seeded, not trained."""

import json

import numpy as np
import pytest
import torch
from conftest import cli
from tokenizers import Tokenizer, models

from modeling_sim import Ontology, SimConfig, SimModel, SimPipeline, SimProcessor
from modeling_sim.lexicon import Lexicon

CONFIG = {"model_type": "sim", "format_version": 1, "scorer": "mention", "vector_size": 8, "hidden_size": 4}
CONFIG |= {"input_size": 8, "head_size": 8, "confidence_ceiling": 0.9, "confidence_power": 0.5}
ONTOLOGY = {"informable": {"food": ["thai", "greek"], "area": ["north"]}, "requestable": ["phone"]}
TURNS = [
    {"user": "thai food"},
    {"system_acts": [{"act": "confirm", "slot": "area", "value": "dontcare"}], "user": "phone"},
    {"system": "thai", "asr": [{"text": "greek", "score": 0.6}, {"text": "north", "score": 0.3}]},
]
RELEASED_RESULTS = [
    ({}, 0.7235),
    ({"food": "dontcare", "area": "dontcare"}, 0.5323),
    ({"food": "dontcare", "area": "dontcare"}, 0.4706),
]
RELEASED_SESSION = {
    "format_version": 1,
    "own_ontology": False,
    "belief": {"food": [["thai", 1.0]], "area": [[None, 1.0]]},
}


def write_checkpoint(folder):
    rng, config = np.random.default_rng(1), SimConfig.from_dict(CONFIG)
    words = {word: row for row, word in enumerate(["?", "thai", "greek", "north", "food", "area", "phone"])}
    lexicon = Lexicon(Tokenizer(models.WordLevel(words, "?")), rng.normal(0, 0.4, (7, 8)).astype(np.float16))
    model = SimModel(config, SimProcessor(config, lexicon, Ontology(ONTOLOGY)))
    weights = sorted(model.state_dict().items())
    model.load_state_dict({name: torch.tensor(rng.normal(0, 0.25, old.shape)) for name, old in weights})
    model.save_pretrained(folder)
    (folder / "config.json").write_text(json.dumps(CONFIG))
    return folder


def test_it_tracks_as_released_even_when_saved_again(tmp_path):
    model = SimModel.from_pretrained(write_checkpoint(tmp_path / "old"))
    model.save_pretrained(tmp_path / "again")
    for tracker in map(SimPipeline, (model, SimModel.from_pretrained(tmp_path / "again"))):
        for result, (state, joint) in zip(tracker({"turns": TURNS}), RELEASED_RESULTS, strict=True):
            assert (result["state"], result["joint_confidence"]) == (state, pytest.approx(joint, abs=2e-4))
        assert tracker.session(saved=json.dumps(RELEASED_SESSION)).state == {"food": "thai"}


def test_fine_tuning_keeps_its_shape_and_calibrates_anew(small_data, tmp_path):
    base, settings = write_checkpoint(tmp_path / "old"), ["--set", "generated=0", "--set", "invented=0", "--epochs", 1]
    cli("train", "--from", base, "--dataset", small_data, *settings, "--output-dir", tmp_path / "new")
    config = SimModel.from_pretrained(tmp_path / "new").config
    assert (config.format_version, config.reads_belief) == (2, False)
    assert (config.confidence_slope, config.confidence_scale) != (1, 1)
