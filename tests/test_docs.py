"""Runs the bash and python blocks of each page in order, and reads its data examples. `text` blocks are not run."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from conftest import ROOT, run
from test_user_files import read

from modeling_sim import Ontology

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "bash|python")], ids=lambda page: page.name)
def test_code_blocks_run(page, tuned_checkpoint, hub, tmp_path):
    shutil.copytree(tuned_checkpoint, tmp_path / "runs" / "demo")
    shutil.copy(ROOT / "evaluate.py", tmp_path)
    env = {**hub.env, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    program = "import subprocess\n" + "\n".join(
        code if language == "python" else f"subprocess.run(['bash', '-eo', 'pipefail', '-c', {code!r}], check=True)"
        for language, code in blocks(page, "bash|python")
    )
    run(sys.executable, "-c", program, cwd=tmp_path, env=env)


def test_data_examples_are_read(tmp_path):
    ontology, with_tasks, dialogue = (json.loads(code) for _, code in blocks(ROOT / "docs" / "data.md", "json"))
    assert Ontology(ontology).informable["people"] == ["1", "2", "3"]
    assert Ontology(with_tasks).slots["from"].open
    (tmp_path / "example.json").write_text(json.dumps(dialogue))
    assert read(tmp_path / "example.json") == [dialogue]
    for _, sheet in blocks(ROOT / "docs" / "data.md", "csv"):
        (tmp_path / "example.csv").write_text(sheet)
        assert read(tmp_path / "example.csv")[0]["turns"][1]["state"] == {"food": "thai", "area": "north"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
