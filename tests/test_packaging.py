import ast
import json
import re
import shutil
import site
import sys
import tomllib

import pytest
from conftest import ROOT, run


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installs_and_runs_outside_the_checkout(source, quick, tmp_path):
    copy = tmp_path / "project"
    ignored = shutil.ignore_patterns(".*", "runs", "build", "dist", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, copy, symlinks=True, ignore=ignored)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, copy)
        target = next(tmp_path.glob("*.whl"))
    else:
        for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *command, cwd=copy)
        target = f"git+{copy.as_uri()}"
    # The new environment borrows the libraries, but not the editable install, which needs its .pth file read.
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--ignore-installed", "--prefix", tmp_path / "env", target)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "libraries.pth").write_text(site.getsitepackages()[0])
    shutil.rmtree(copy)
    command = [tmp_path / "env" / "bin" / "python", tmp_path / "env" / "bin" / "sim-dst"]
    assert str(tmp_path) in run(command[0], "-c", "import convert; print(convert.__file__)", cwd=tmp_path)
    tracked = run(*command, "track", "base", input='{"user": "from Dover to Calais"}\n', cwd=tmp_path)
    assert json.loads(tracked)["state"] == {"from": "Dover", "to": "Calais"}
    run(*command, *quick, "--epochs", 1, "--output-dir", "run", cwd=tmp_path)
    scores = run(*command, "evaluate", "run", "--json", "--report", "report.html", cwd=tmp_path)
    assert json.loads(scores)["synthetic"] and "## Limitations" in (tmp_path / "run" / "README.md").read_text()


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("convert", {"modeling_sim"}),
        ("modeling_sim", {"convert", "modeling_sim", "training", "cli"}),
        ("modeling_sim/training", {"cli"}),
    ],
)
def test_imports_go_one_way(folder, forbidden):
    # The demo corpus is generated, which is training's job.
    paths = set((ROOT / folder).glob("*.py")) - {ROOT / "convert" / "demo.py"}
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text()))]
    imported = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    imported += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert imported and not {name.split(".")[0] for name in imported} & forbidden


def test_the_package_needs_no_symbolic_link():
    assert [path for path in (ROOT / "modeling_sim").rglob("*") if path.is_symlink()] == []


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = [*project["dependencies"], *project["optional-dependencies"]["serve"]]
    declared = {re.match(r"[\w-]+", entry)[0].removeprefix("python-").replace("-", "_") for entry in required}
    paths = [*(ROOT / "modeling_sim").rglob("*.py"), *(ROOT / "convert").rglob("*.py")]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text()))]
    imported = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    imported += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {name.split(".")[0] for name in imported} - sys.stdlib_module_names - declared == {"convert", "modeling_sim"}
    assert "spacy>=3.8.3" in required
