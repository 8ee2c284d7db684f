import json
import sys

import pytest
from conftest import cli, refusal, run

import modeling_sim

SHOP = {"informable": {"colour": ["red", "navy blue"]}}

# Only the standard library, the package and its four dependencies can be imported by the package's own code.
USE = """
import ast, json, pathlib, pickle, sys
for name in ("torch", "transformers", "huggingface_hub", "onnx", "modeling_sim", "convert"):
    sys.modules[name] = None
import shop_tracker

tracker = pickle.loads(pickle.dumps(shop_tracker.load()))
nodes = [node for path in pathlib.Path(shop_tracker.__file__).parent.glob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
imported = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
imported += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
libraries = sorted({name.split(".")[0] for name in imported} - sys.stdlib_module_names)
dialogues, ontology = json.load(sys.stdin)
print(json.dumps([libraries, tracker.session().update("a red one")["state"], tracker(dialogues, ontology)]))
"""


def test_an_installed_export_tracks_alike_without_torch(tuned_checkpoint, dialogues, tmp_path):
    (tmp_path / "shop.json").write_text(json.dumps(SHOP))
    export = ["export", tuned_checkpoint, "--name", "shop_tracker", "--output-dir", tmp_path / "out"]
    cli(*export)
    assert "--overwrite" in refusal(*export)
    cli(*export, "--ontology", tmp_path / "shop.json", "--overwrite")
    install = ["install", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site", tmp_path / "out"]
    run(sys.executable, "-m", "pip", *install)

    tracker = modeling_sim.load(tuned_checkpoint)
    given = json.dumps([dialogues, tracker.processor.ontology.to_dict()])
    libraries, state, results = json.loads(run(sys.executable, "-c", USE, cwd=tmp_path / "site", input=given))
    assert libraries == ["numpy", "onnxruntime", "safetensors", "tokenizers"]
    assert state == {"colour": "red"} and results == tracker(dialogues)


@pytest.mark.parametrize("name", ["trip-tracker", "../up", "class", "_hidden", "json", "numpy", ""])
def test_a_name_that_would_not_import_is_refused(tuned_checkpoint, name, tmp_path):
    assert "--name" in refusal("export", tuned_checkpoint, "--name", name, "--output-dir", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_users_own_project_is_never_replaced(tuned_checkpoint, tmp_path):
    (tmp_path / "pyproject.toml").write_text("mine")
    assert "other files" in refusal("export", tuned_checkpoint, "--name", "a", "--output-dir", tmp_path, "--overwrite")
    assert (tmp_path / "pyproject.toml").read_text() == "mine"


def test_the_paper_recipe_is_refused_by_name(paper_checkpoint, tmp_path):
    message = refusal("export", paper_checkpoint, "--name", "a", "--output-dir", tmp_path / "out")
    assert "without torch: it is a checkpoint of the paper recipe" in message
    assert not (tmp_path / "out").exists()
