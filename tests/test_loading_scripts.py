import gzip
import json
import math
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import spacy
from conftest import cli

from convert import dstc2, woz
from convert.builder import file_digest
from convert.vectors import load_vectors
from modeling_sim.lexicon import Lexicon

ONTOLOGY = {"informable": {"food": ["thai"], "area": ["centre"]}, "requestable": ["phone"]}


@pytest.fixture
def served(tmp_path):
    """The address at which `tmp_path` is served on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def write_woz(data, ontologies, said):
    labels = [["area", "center "], ["food", "es ist egal"], ["request", "phone"]]
    turn = {"transcript": said, "asr": [[said, 1.0]], "turn_label": labels, "system_acts": ["area", ["food", "thai"]]}
    for name in woz.CHECKSUMS:
        folder, content = (ontologies, ONTOLOGY) if "ontology" in name else (data, [{"dialogue": [turn]}])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))


def test_woz_rows_follow_their_files(tmp_path):
    for said in ("first", "other"):
        write_woz(tmp_path, tmp_path, said)
        builder = woz.Woz("it", tmp_path, cache_dir=tmp_path / "cache")
        [turn] = builder.load()["test"][0]["turns"]
        assert (turn["user"], turn["asr"], turn["requests"]) == (said, [], ["phone"])
    assert turn["state"] == [{"slot": "area", "value": "centre"}, {"slot": "food", "value": "dontcare"}]
    assert [act["act"] for act in turn["system_acts"]] == ["request", "confirm"]
    assert woz.Woz("it", tmp_path, cache_dir=tmp_path / "cache").ontology == ONTOLOGY


def test_woz_downloads_are_checked(served, tmp_path, monkeypatch):
    write_woz(tmp_path / "data" / "woz", tmp_path / "ontologies", "hello")
    monkeypatch.setattr(woz, "SOURCE", served)
    with pytest.raises(ValueError, match="pinned checksum"):
        woz.Woz(cache_dir=tmp_path / "cache").load()
    monkeypatch.setattr(woz, "CHECKSUMS", {name: file_digest(next(tmp_path.rglob(name))) for name in woz.CHECKSUMS})
    assert woz.Woz(cache_dir=tmp_path / "cache").load()["train"][0]["turns"][0]["user"] == "hello"


@pytest.fixture
def dstc2_folder(tmp_path):
    """A miniature of the corpus: extracted in the folder returned, and as archives beside it."""
    acts = [{"act": "request", "slots": [["slot", "food"]]}, {"act": "expl-conf", "slots": [["area", "centre"]]}]
    heard = {"live": {"asr-hyps": [{"asr-hyp": "tie", "score": math.log(0.5)}]}}
    log = {"output": {"transcript": "Food?", "dialog-acts": acts}, "input": heard}
    semantics = {"json": [{"act": "request", "slots": [["slot", "phone"]]}]}
    label = {"transcription": "thai", "goal-labels": {"food": "thai"}, "semantics": semantics}
    for archive, splits in zip(dstc2.ARCHIVES, (["train", "dev"], ["test"]), strict=True):
        files = {"scripts/config/ontology_dstc2.json": json.dumps(ONTOLOGY)}
        for split in splits:
            files[f"scripts/config/dstc2_{split}.flist"] = f"day/{split}-call\n"
            files[f"data/day/{split}-call/log.json"] = json.dumps({"turns": [log]})
            files[f"data/day/{split}-call/label.json"] = json.dumps({"turns": [label]})
        with tarfile.open(tmp_path / archive, "w:gz") as packed:
            for name, text in files.items():
                path = tmp_path / "extracted" / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
                packed.add(path, name)
    return tmp_path / "extracted"


def test_dstc2_from_a_folder_archives_or_a_download(dstc2_folder, served, tmp_path, monkeypatch):
    monkeypatch.setattr(dstc2, "SOURCE", served)
    for source in (dstc2_folder, tmp_path, None):
        [row] = dstc2.Dstc2(data_dir=source, cache_dir=tmp_path / "cache").load()["validation"]
        [turn] = row["turns"]
        assert (row["id"], turn["asr"], turn["requests"]) == ("dev-call", [{"text": "tie", "score": 0.5}], ["phone"])
        assert [tuple(act.values()) for act in turn["system_acts"]] == [
            ("request", "food", None),
            ("confirm", "area", "centre"),
        ]


def test_a_truncated_archive(dstc2_folder, tmp_path):
    archive = tmp_path / dstc2.ARCHIVES[1]
    archive.write_bytes(archive.read_bytes()[:-20])
    with pytest.raises(ValueError, match="dstc2_test.tar.gz: the archive is truncated"):
        dstc2.Dstc2(data_dir=tmp_path, cache_dir=tmp_path / "cache").load()


def test_evaluation_names_its_input_and_writes_the_challenge_format(dstc2_folder, tuned_checkpoint, tmp_path, capsys):
    evaluate = ["evaluate", tuned_checkpoint, "--dataset", "dstc2", "--data-dir", dstc2_folder, "--json"]
    cli(*evaluate)
    cli(*evaluate, "--input", "transcript", "--slots", "food", "--tracker-output", tmp_path / "out.json")
    spoken, typed = map(json.loads, capsys.readouterr().out.splitlines())
    assert (spoken["input"], typed["input"], typed["joint_goal"]) == ("nbest", "transcript", 1)
    output = json.loads((tmp_path / "out.json").read_text())
    assert (output["dataset"], output["sessions"][0]["session-id"]) == ("dstc2_test", "test-call")
    assert 0.5 < output["sessions"][0]["turns"][0]["goal-labels"]["food"]["thai"] <= 1


def test_glove_plain_gzipped_and_zipped(tmp_path):
    text = "The 9 9\nthe 1 2\n. . . 3 4\nThai 5 6\n"
    (tmp_path / "v.txt").write_text(text)
    (tmp_path / "v.txt.gz").write_bytes(gzip.compress(text.encode()))
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("v.txt", text)
    for name in ("v.txt", "v.txt.gz", "v.zip"):
        lexicon = Lexicon(*load_vectors(str(tmp_path / name))[:2])
        assert lexicon.stack(lexicon.look_up(w)[0] for w in ("the", "thai", "zzz")).tolist() == [[1, 2], [5, 6], [0, 0]]
    (tmp_path / "v.txt").write_text(text + "cut 1\n")
    with pytest.raises(ValueError, match="v.txt:5: "):
        load_vectors(str(tmp_path / "v.txt"))


def test_spacy_vectors_are_cut_by_the_order_of_their_keys(tmp_path, monkeypatch):
    nlp = spacy.blank("en")
    nlp.vocab.reset_vectors(shape=(2, 2))
    nlp.vocab.vectors.add(nlp.vocab.strings.add("the"), vector=np.array([1, 2], "f"), row=1)
    nlp.vocab.vectors.add(nlp.vocab.strings.add("rare"), vector=np.array([3, 4], "f"), row=0)
    nlp.to_disk(tmp_path)
    monkeypatch.setattr("convert.vectors.COMMON_WORDS", 1)
    vectors = load_vectors(str(tmp_path))
    assert vectors.table.tolist() == [[0, 0], [1, 2]] and vectors.pieces.token_to_id("the") == 1
