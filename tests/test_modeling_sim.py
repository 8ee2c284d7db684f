import json
import random

import pytest
import torch
from conftest import assert_same

from convert.demo import ONTOLOGY
from modeling_sim import SimModel, SimPipeline
from modeling_sim.dialogue import Act, Turn


def test_a_turn_does_not_depend_on_its_batch(any_tracker, dialogues):
    turns = [turn for dialogue in dialogues[:6] for turn in dialogue["turns"]]
    turns += [{"user": ""}, {"asr": [{"text": "thai food", "score": 0.6}, {"text": "tie", "score": 0.3}]}]
    model, processor = any_tracker.model, any_tracker.processor
    together = model(**processor(turns)).logits
    assert together.shape == (len(turns), len(processor.ontology.pairs))
    alone = torch.cat([model(**processor([turn])).logits for turn in turns])
    torch.testing.assert_close(together, alone, atol=1e-3, rtol=1e-4)


def test_results_do_not_depend_on_the_ontologys_order(any_tracker, dialogues):
    rng = random.Random(0)
    slots = list(ONTOLOGY["informable"].items())[::-1]
    shuffled = {**ONTOLOGY, "informable": {slot: rng.sample(values, len(values)) for slot, values in slots}}
    for results, expected in zip(any_tracker(dialogues, ontology=shuffled), any_tracker(dialogues), strict=True):
        assert_same(results, expected)
    assert any(result["state"] for result in any_tracker(dialogues[0]) + any_tracker(dialogues[1]))


def test_the_same_weights_score_any_ontology(any_tracker):
    ontology = {"informable": {"size": [str(number) for number in range(100)]}}
    inputs = any_tracker.processor(["size 7"], ontology=ontology)
    output = any_tracker.model(**inputs, labels=torch.zeros(1, 102))
    assert output.logits.shape == (1, 102) and output.loss > 0


@pytest.mark.parametrize(("value", "key"), [("don't care", "dontcare"), ("extra_large", "extra large")])
def test_an_act_mentions_its_value_for_that_slot_only(tracker, value, key):
    ontology = {"informable": {"cup": ["extra large"], "size": ["extra large"]}}
    turn = Turn("yes", system_acts=(Act("confirm", "Size", value),))
    [read] = tracker.processor.with_ontology(ontology).featurizer.read([turn])
    assert [mention.candidates for mention in read.mentions] == [((1, key),)]


def test_the_papers_update_by_hand(paper_checkpoint):
    model = SimModel.from_pretrained(paper_checkpoint)
    session = SimPipeline(model, ontology={"informable": {"food": ["thai", "greek"]}}).session()
    for odds in ([0, 0, 3, 2], [0, 0, 0, 0.9]):
        model.scorer.forward = lambda *_, odds=odds, **__: (torch.tensor([odds]).log(), torch.zeros(1))
        session.update("anything")
        assert json.loads(session.save())["belief"] == {"food": [["thai", pytest.approx(0.75)]]}
