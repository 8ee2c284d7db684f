import copy
import json
import pickle

import datasets
import pytest
from conftest import assert_same, run_without_package

from convert.builder import FEATURES, arrow_row
from modeling_sim import SimModel, SimPipeline

SHOP = {"informable": {"colour": ["red", "navy blue"], "size": ["small", "large"]}, "requestable": ["price"]}


def test_every_kind_of_input(tracker):
    dialogue = {"turns": [{"user": "thai food"}, {"system": "Which area?", "user": "any"}]}
    roles = [
        ("system", "Recommend cheap places."),
        ("user", "thai food"),
        ("assistant", "Which area?"),
        ("user", "any"),
    ]
    messages = [{"role": role, "content": content} for role, content in roles]
    rows = datasets.Dataset.from_list([arrow_row({"id": "1", **dialogue})], FEATURES)
    expected = tracker(dialogue)
    assert expected[1]["state"] == {"food": "thai", "area": "dontcare"}
    for results in [tracker(messages), tracker(rows[0]), *tracker(rows), *tracker(iter([messages, dialogue]))]:
        assert_same(results, expected)
    assert_same(tracker("thai food"), expected[:1])
    assert tracker([]) == tracker({"turns": []}) == []


def test_batch_size_changes_nothing(any_tracker, dialogues):
    for results, expected in zip(any_tracker(dialogues, batch_size=3), any_tracker(dialogues), strict=True):
        assert_same(results, expected)


@pytest.mark.parametrize(
    "text", ["", "  ", "🍜🍜", "Привет 你好 مرحبا", "zzxqy", "\x00\ud83d", "a" * 10_000, "so " * 3_400]
)
def test_any_text_gives_a_result(any_tracker, text):
    [result] = any_tracker(text)
    assert 0 <= result["joint_confidence"] <= 1


def test_the_end_of_a_long_turn_is_read(tracker):
    assert tracker("well, let me think. " * 500 + "I want thai food")[0]["state"] == {"food": "thai"}


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ({"user": "a" * 100_001}, "limit is 100,000"),
        ({"asr": [{"text": "a", "score": 0.001}] * 101}, "limit is 100"),
        ({"asr": [{"text": "a", "score": -1.2}]}, "probability"),
        ({"system": "hello"}, "needs 'user'"),
        ({"user": 3}, "must be text"),
        ({"user": "a", "system_act": []}, "did you mean 'system_acts'"),
    ],
)
def test_refusals_name_the_turn(tracker, turn, message):
    with pytest.raises(ValueError, match=f"dialogue 2, turn 1: .*{message}"):
        tracker(["fine", {"turns": [turn]}])


def test_asr_is_weighed_and_text_beats_it(tracker):
    asr = [{"text": "greek food", "score": 0.1}, {"text": "thai food", "score": 0.85}]
    assert tracker({"asr": asr})[0]["state"] == {"food": "thai"}
    assert tracker({"user": "greek food", "asr": asr})[0]["state"] == {"food": "greek"}


def test_new_slots_and_aliases_need_no_training(tracker):
    ontology = {**SHOP, "aliases": {"size": {"large": ["xl"]}}, "slot_aliases": {"price": ["damage"]}}
    [result] = tracker("I want a navy blue one in xl. What is the damage?", ontology=ontology)
    assert (result["state"], result["requests"]) == ({"colour": "navy blue", "size": "large"}, ["price"])
    assert tracker("I want a navy blue one")[0]["state"] == {}


def test_new_values_with_everyday_words_change_nothing_else(tracker):
    ontology = {"informable": {"food": ["the americas", "made with love", "thai"], "area": ["north"]}}
    results = tracker(["somewhere in the north with a garden", "what is the address?"], ontology=ontology)
    assert [turns[0]["state"] for turns in results] == [{"area": "north"}, {}]


def test_an_ontology_is_encoded_once_and_never_stale(tracker):
    ontology = {"informable": {"food": ["thai"]}}
    assert tracker.tracker(ontology) is tracker.tracker(dict(ontology))
    ontology["informable"]["food"].append("peruvian")
    assert tracker("peruvian food please", ontology=ontology)[0]["state"] == {"food": "peruvian"}


def test_evidence_is_given_for_each_change(any_tracker, dialogues):
    texts = [f"🍜  {dialogue['turns'][0]['user']}" for dialogue in dialogues]
    results = [turns[0] for turns in any_tracker(texts, evidence=True)]
    assert all(result["evidence"].keys() == result["state"].keys() for result in results)
    words = [(t, w) for t, result in zip(texts, results, strict=True) for ws in result["evidence"].values() for w in ws]
    assert words and all(text[word["start"] : word["end"]] == word["text"] for text, word in words)


def test_evidence_is_the_value(tracker):
    [word] = tracker("Well,  I would like THAI food", evidence=True)[0]["evidence"]["food"]
    assert (word["text"], word["start"], word["end"]) == ("THAI", 20, 24)


def test_onnx_gives_the_same_results(tracker, dialogues, monkeypatch):
    monkeypatch.setattr("torch.get_num_threads", lambda: 2)  # so that batches run on threads
    fast, tracker = SimPipeline(tracker.model, batch_size=8), SimPipeline(tracker.model, backend="torch")
    assert fast.backend == "onnx"
    inputs = [
        *dialogues,
        "",
        "a large red one",
        [{"asr": [{"text": "thai", "score": 0.6}, {"text": "", "score": 0.4}]}],
    ]
    for ontology in (None, SHOP, {"informable": {"size": ["large"]}}):
        for results, expected in zip(fast(inputs, ontology=ontology), tracker(inputs, ontology=ontology), strict=True):
            assert_same(results, expected)


def test_a_list_of_bare_turns_is_refused(tracker):
    with pytest.raises(ValueError, match='ambiguous: write {"turns"'):
        tracker([{"user": "thai food"}, {"user": "in the north"}])


def test_copies_track_alike(any_tracker, dialogues):
    for duplicate in (copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))):
        rebuilt = SimPipeline(duplicate(any_tracker.model), processor=duplicate(any_tracker.processor))
        assert duplicate(any_tracker)(dialogues) == rebuilt(dialogues) == any_tracker(dialogues)


POOL = """
import json, multiprocessing, torch
from transformers import pipeline

torch.set_num_threads(2)
tracker = pipeline("dialogue-state-tracking", model={folder!r}, trust_remote_code=True)
texts = ["thai food", "well " * 3000 + "greek food"]
here = tracker(texts)
with multiprocessing.Pool(2) as pool:
    print(json.dumps([here, pool.map_async(tracker, texts).get(60)]))
"""


def test_a_pool_of_processes(tuned_checkpoint, tmp_path):
    here, there = json.loads(run_without_package(POOL.format(folder=str(tuned_checkpoint)), tmp_path, {}))
    for results, expected in zip(there, here, strict=True):
        assert_same(results, expected)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float64"])
def test_other_precisions(checkpoint, any_tracker, dialogues, dtype):
    model = SimModel.from_pretrained(checkpoint, dtype=dtype)
    results = zip(SimPipeline(model)(dialogues), any_tracker(dialogues), strict=True)
    assert sum(ours[-1]["state"] != theirs[-1]["state"] for ours, theirs in results) <= 2
    assert not model(**model.processor(["thai food"])).logits.isnan().any()


def test_a_dialogues_own_ontology_yields_to_the_callers_and_is_never_a_path(tracker, tmp_path):
    dialogue = {"turns": ["a red one, and thai food"], "ontology": SHOP}
    assert tracker(dialogue)[0]["state"] == {"colour": "red"}
    given = SimPipeline(tracker.model, ontology={"informable": {"food": ["thai"]}})
    assert given(dialogue)[0]["state"] == {"food": "thai"}
    (tmp_path / "shop.json").write_text(json.dumps(SHOP))
    with pytest.raises(ValueError, match="'ontology' must be an object"):
        tracker({**dialogue, "ontology": json.dumps(str(tmp_path / "shop.json"))})
