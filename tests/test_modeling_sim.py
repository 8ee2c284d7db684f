import random

import pytest
import torch
from conftest import assert_same

from convert.demo import ONTOLOGY
from modeling_sim import Ontology, SimConfig
from modeling_sim.belief import LearnedUpdate, ThresholdUpdate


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


def test_belief_updates_by_hand():
    belief = torch.from_numpy(Ontology({"informable": {"food": ["thai", "greek"]}}).empty_belief())
    layout = {"block_membership": torch.ones(1, 1), "block_slots": torch.tensor([0])}

    def odds(thai, greek):
        return torch.tensor([[[0, 0, thai, greek] + [0.0] * 28]]).log()

    learned = LearnedUpdate(SimConfig(learned_update=False)).train()
    first = learned(layout, belief, odds(3, 0), None, None)
    assert first[0, 0, :4].tolist() == pytest.approx([0.25, 0, 0.75, 0])
    assert learned(layout, first, odds(0, 1), None, None)[0, 0, :4].tolist() == pytest.approx([0.125, 0, 0.375, 0.5])

    threshold = ThresholdUpdate(SimConfig())
    first = threshold(layout, belief, odds(3, 2))
    assert first[0, 0, :4].tolist() == pytest.approx([0, 0, 0.75, 0])
    assert threshold(layout, first, odds(0, 0.9)).equal(first)


def test_an_act_about_dontcare_mentions_it_for_that_slot_only(tracker):
    inputs = tracker.processor(
        [{"system_acts": [{"act": "confirm", "slot": "Area", "value": "don't care"}], "user": "yes"}]
    )
    assert [tracker.processor.ontology.goal_of_cell[cell] for cell in inputs["mention_cells"][0].tolist()] == [
        ("area", "dontcare")
    ]
