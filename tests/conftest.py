import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import spacy
from filelock import FileLock
from stand_in_hub import StandInHub

import modeling_sim
from convert.demo import ONTOLOGY
from modeling_sim import SimModel, SimPipeline
from modeling_sim.cli.main import main
from modeling_sim.text import plain_words
from modeling_sim.training.generator import generate

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
WITHOUT_PACKAGE = "import sys; sys.modules['modeling_sim'] = sys.modules['convert'] = None\n"


def cli(*args):
    # One thread, so that the trained models do not depend on the number of cores.
    main([str(arg) for arg in args] + ["--threads", "1"] * (args[0] == "train"))


def refusal(*args):
    """The message with which a command stops."""
    with pytest.raises(SystemExit) as stopped:
        cli(*args)
    assert isinstance(stopped.value.code, str) and "\n" not in stopped.value.code
    return stopped.value.code


def run(*command, cwd=None, env=None, **options):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_without_package(code, cwd, env):
    return run(sys.executable, "-c", WITHOUT_PACKAGE + code, cwd=cwd, env=env)


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def assert_same(results, expected):
    """Equal predictions; confidences may differ in their last digit."""
    assert [(r["state"], r["requests"]) for r in results] == [(r["state"], r["requests"]) for r in expected]
    for result, other in zip(results, expected, strict=True):
        assert result["confidence"] == pytest.approx(other["confidence"], abs=2e-3)


@pytest.fixture(scope="session")
def dialogues():
    return generate(ONTOLOGY, 40, seed="tests")


@pytest.fixture(scope="session")
def small_data(tmp_path_factory, dialogues):
    folder = tmp_path_factory.mktemp("data")
    write_jsonl(folder / "train.jsonl", generate(ONTOLOGY, 60, seed="small"))
    write_jsonl(folder / "validation.jsonl", dialogues[:31])
    write_jsonl(folder / "test.jsonl", dialogues)
    (folder / "ontology.json").write_text(json.dumps(ONTOLOGY))
    return folder


@pytest.fixture(scope="session")
def glove(tmp_path_factory):
    """Random vectors in GloVe's format."""
    text = json.dumps(generate(ONTOLOGY, 100, seed="small")) + " inform request none"
    rng = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("vectors") / "glove.txt"
    rows = (
        f"{word} {' '.join(f'{x:.3f}' for x in rng.normal(0, 0.4, 16))}\n" for word in sorted(set(plain_words(text)))
    )
    path.write_text("".join(rows))
    return path


@pytest.fixture(scope="session")
def spacy_model(tmp_path_factory):
    """A pipeline of rules that gives lemmas, parts of speech and entities."""
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": "cheaper"}]], {"LEMMA": "cheap", "POS": "ADJ"})
    ruler.add([[{"LOWER": "food"}]], {"LEMMA": "food", "POS": "NOUN"})
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "NORP", "pattern": [{"LOWER": "thai"}]}])
    path = tmp_path_factory.mktemp("spacy") / "rules"
    nlp.to_disk(path)
    return path


@pytest.fixture(scope="session")
def quick(small_data, glove):
    """Arguments for a run that takes a moment an epoch and needs no download."""
    return [
        "train",
        "--dataset",
        small_data,
        "--vectors",
        glove,
        "--set",
        "generated=0",
        "--set",
        "invented=0.02",
        "--set",
        "bank=0",
    ]


@pytest.fixture(scope="session")
def tuned_checkpoint(tmp_path_factory):
    """As `make demo` trains it."""
    # Parallel workers share one, in the folder that holds each one's own.
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "tuned"
    with FileLock(f"{folder}.lock"):
        cli("train", "--epochs", 3, "--output-dir", folder, "--resume")
    return folder


@pytest.fixture(scope="session")
def paper_checkpoint(tmp_path_factory, small_data, glove, spacy_model):
    folder = tmp_path_factory.mktemp("runs") / "paper"
    settings = ["--set", "hidden_size=16", "--set", "learning_rate=0.02", "--epochs", 12]
    cli("train", "--recipe", "paper", "--dataset", small_data, "--vectors", glove, "--spacy-model", spacy_model,
        "--output-dir", folder, *settings)  # fmt: skip
    return folder


@pytest.fixture(scope="session", params=["tuned", "paper"])
def checkpoint(request):
    return request.getfixturevalue(f"{request.param}_checkpoint")


@pytest.fixture(scope="session")
def any_tracker(checkpoint):
    return SimPipeline(SimModel.from_pretrained(checkpoint), device="cpu")


@pytest.fixture(scope="session")
def tracker(tuned_checkpoint):
    return SimPipeline(SimModel.from_pretrained(tuned_checkpoint), device="cpu")


@pytest.fixture(scope="session")
def base():
    return modeling_sim.load("base")


@pytest.fixture
def hub(tmp_path):
    with StandInHub(tmp_path / "hub-home") as server:
        yield server
