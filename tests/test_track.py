"""`sim-dst track`: the terminal, streams, and sheets for correcting."""

import csv
import json
import os
import pty
import sys
from datetime import datetime
from unittest.mock import patch

import pytest
from conftest import cli, refusal, run, write_jsonl

from modeling_sim.cli.demo import EXAMPLE
from modeling_sim.cli.log_lines import LineTracker
from modeling_sim.cli.track import show
from modeling_sim.text import split_values
from modeling_sim.tracking import Tracker
from modeling_sim.training.corpus import load_corpus
from modeling_sim.training.options import DataOptions

ESCAPE = "\x1b[31m"


def test_a_terminal_conversation(tuned_checkpoint):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"thai food\n/system Which area?\nany\n/reset\nhello\n/quit\n")
    shown = run(sys.executable, "-m", "modeling_sim.cli", "track", tuned_checkpoint, stdin=terminal, timeout=120)
    assert "food: (unset) -> thai" in shown and "area: (unset) -> dontcare" in shown and "(empty)" in shown


def test_streaming_keeps_ids_apart_and_text_as_text(tuned_checkpoint, tmp_path, capsys):
    lines = [{"id": 1, "user": "thai food"}, {"id": 2, "user": f"{ESCAPE} hi"}, {"id": 1, "user": "cheap please"}]
    stream = write_jsonl(tmp_path / "turns.jsonl", [*lines, {"turns": [{"user": "greek food"}]}])
    cli("track", tuned_checkpoint, stream)
    *turns, dialogue = map(json.loads, capsys.readouterr().out.splitlines())
    assert [turn["state"] for turn in turns] == [{"food": "thai"}, {}, {"food": "thai", "price range": "cheap"}]
    assert dialogue["turns"][0]["state"] == {"food": "greek"}
    cli("track", tuned_checkpoint, stream, "--pretty")
    assert "user> \\x1b[31m hi" in capsys.readouterr().out
    stream.write_text("plain text\n{broken\n")
    assert "turns.jsonl:2: not valid JSON" in refusal("track", tuned_checkpoint, stream)


def test_every_part_of_a_result_is_shown():
    result = {
        "state": {"extras": ["cabin", "wifi"], "guests": 3, "pet": False},
        "confidence": {"extras": 0.9, "guests": 1, "pet": 0.5},
        "requests": ["price"],
        "task": "ferry",
        "unclear": {"to": {"text": "the port", "candidates": ["Hull", "Dover"]}},
        "refused": {"guests": [1, 2]},
        "call": {"name": "ferry", "arguments": {"guests": 3}},
        "missing": ["to", "date"],
    }
    assert show({"extras": ["cabin"], "guests": 3, "name": "Ada"}, result).splitlines() == [
        "  state:    extras=[cabin, wifi] (0.90), guests=3 (1.00), pet=false (0.50)",
        "  changed:  extras: [cabin] -> [cabin, wifi]",
        "  changed:  name: Ada -> (unset)",
        "  changed:  pet: (unset) -> false",
        "  task:     ferry",
        "  requests: price",
        '  unclear:  to: "the port" (perhaps Hull or Dover)',
        "  refused:  guests: 1, 2",
        "  call:     ferry(guests=3)",
        "  missing:  to, date",
    ]
    assert show({}, {"state": {}, "confidence": {}, "requests": []}) == "  state:    (empty)"  # as release 0.2.0 has it


def test_now_and_candidates_reach_the_tracker(tracker):
    lines = [
        {"id": "a", "user": "hello", "candidates": [{"slot": "food", "value": "thai", "text": "hello"}]},
        {"id": "a", "user": "hello", "now": "2030-05-06T07:00"},
        {"id": "b", "user": "hello"},
        {"id": "a", "user": "hello"},
    ]
    with patch.object(Tracker, "advance", autospec=True, side_effect=Tracker.advance) as advance:
        list(LineTracker(tracker, datetime(2027, 1, 2), False).track(map(json.dumps, lines), "logs"))
    turns = [call.args[3] for call in advance.call_args_list]
    assert [turn.now.year for turn in turns] == [2027, 2030, 2027, 2030]
    assert [turn.proposals for turn in turns] == [(("food", "thai", "hello"),), (), (), ()]


def test_logs_become_a_sheet_that_training_reads(tuned_checkpoint, tracker, tmp_path):
    chat = [{"role": "assistant", "content": "Which area?"}, {"role": "user", "content": "north"}]
    logs = [
        {"id": "whole", "turns": [{"user": "thai food"}, {"user": "=1+1, cheap"}]},
        {"id": "chat", "messages": chat},
        {"id": "split", **chat[0]},
        {"id": 7, "user": "greek or maybe not, korean?"},
        {"id": "split", **chat[1]},
        chat,
    ]
    sheet = tmp_path / "sheet.csv"
    cli("track", tuned_checkpoint, write_jsonl(tmp_path / "logs.jsonl", logs), "--csv", sheet)
    expected = {"whole": logs[0], "chat": chat, "split": chat, "7": logs[3]["user"], "line 6": chat}
    results = {name: tracker(dialogue) for name, dialogue in expected.items()}
    read_back = load_corpus(DataOptions(dataset=sheet)).split("train")
    assert {d.id: [turn.state for turn in d.turns] for d in read_back} == {
        name: [result["state"] for result in own] for name, own in results.items()
    }
    assert {(turn.system, turn.user) for d in read_back for turn in d.turns} >= {
        ("", "=1+1, cheap"),
        ("Which area?", "north"),
    }
    least = [min(result["joint_confidence"] for result in results[dialogue.id]) for dialogue in read_back]
    assert least == pytest.approx(sorted(least), abs=2e-3) and least[0] < least[-1]
    first = next(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert float(first["joint_confidence"]) == pytest.approx(
        results[first["dialogue_id"]][0]["joint_confidence"], abs=2e-3
    )
    assert "may hold corrections" in refusal("track", tuned_checkpoint, tmp_path / "logs.jsonl", "--csv", sheet)


def test_a_sheet_records_the_time_where_there_are_dates(tuned_checkpoint, tmp_path):
    logs = write_jsonl(
        tmp_path / "logs.jsonl",
        [{"id": "a", "turns": ["tomorrow"]}, {"id": "b", "now": "2030-05-06", "turns": ["today"]}],
    )
    sheet = tmp_path / "sheet.csv"
    cli("track", tuned_checkpoint, logs, "--csv", sheet, "--ontology", EXAMPLE, "--now", "2027-01-02T10:00")
    read_back = load_corpus(DataOptions(dataset=sheet, ontology=EXAMPLE)).split("train")
    assert {d.id: d.turns[0].now for d in read_back} == {"a": datetime(2027, 1, 2, 10), "b": datetime(2030, 5, 6)}


@pytest.mark.parametrize(
    ("logs", "cause"),
    [
        ([{"id": 1, "turns": ["hi"]}, {"id": 1, "turns": ["hello"]}], "logs.jsonl:1 has the id '1' too"),
        ([{"role": "assistant", "content": "Hello?"}], "no turn"),
        ([{"user": "hi", "now": "soon"}], "logs.jsonl:1: 'now' must be"),
    ],
)
def test_bad_logs_leave_no_sheet(logs, cause, tuned_checkpoint, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert cause in refusal("track", tuned_checkpoint, write_jsonl(tmp_path / "logs.jsonl", logs), "--csv", sheet)
    assert not sheet.exists()


@pytest.mark.parametrize("field", ["dialogue_id", "conversation_id"])
def test_conversations_are_told_apart_by_other_ids_too(tuned_checkpoint, field, tmp_path, capsys):
    stream = write_jsonl(
        tmp_path / "turns.jsonl", [{field: 1, "user": "thai food"}, {field: 2, "user": "cheap please"}]
    )
    cli("track", tuned_checkpoint, stream)
    results = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(r["id"], r["state"]) for r in results] == [(1, {"food": "thai"}), (2, {"price range": "cheap"})]
    assert "not a table" in refusal("track", tuned_checkpoint, stream.rename(tmp_path / "turns.csv"))


def test_a_sheet_has_lists_in_the_same_form_as_other_goals(tmp_path):
    logs, sheet = write_jsonl(tmp_path / "logs.jsonl", [{"user": "a cabin and breakfast"}]), tmp_path / "sheet.csv"
    cli("track", "base", logs, "--ontology", EXAMPLE, "--csv", sheet)
    [row] = csv.DictReader(sheet.read_text("utf-8-sig").splitlines())
    assert sorted(row["state"].split("; ")) == ["extras=breakfast", "extras=cabin"]
    [dialogue] = load_corpus(DataOptions(dataset=sheet, ontology=EXAMPLE)).split("train")
    assert split_values(dialogue.turns[0].state["extras"]) == ["breakfast", "cabin"]
