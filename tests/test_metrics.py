import numpy as np
import pytest

from modeling_sim.confidence import platt
from modeling_sim.dialogue import Dialogue, Turn
from modeling_sim.ontology import Ontology
from modeling_sim.training.metrics import Outcomes, calibration_error, fit_confidence

ONTOLOGY = Ontology({"informable": {"food": ["thai", "greek"], "area": ["north"]}, "requestable": ["phone"]})
GOLD = [
    Dialogue("a", [Turn(state={"food": "thai"}), Turn(state={"food": "thai", "area": "north"}, requests=("phone",))]),
    Dialogue("b", [Turn(state={"food": "cuban"}), Turn(state={})]),
]
RESULTS = [
    [{"state": state, "requests": [], "joint_confidence": 0.5} for state in states]
    for states in ([{"food": "greek"}, {"food": "greek", "area": "north"}], [{}, {}])
]


def test_scores_by_hand():
    scores = Outcomes(GOLD, RESULTS, ONTOLOGY).scores()
    # Only b2 has the right goal; only a2 changes exactly the right slots; only a2 misses a request.
    assert (scores["joint_goal"], scores["turn_inform"], scores["turn_request"]) == (0.25, 0.25, 0.75)
    assert scores["slot_accuracy"] == {"food": 0.25, "area": 1.0}
    assert scores["outside_ontology"] == [{"slot": "food", "value": "cuban", "turns": 1}]
    assert scores["calibration_error"] == 0.25


def test_a_subset_of_slots():
    assert Outcomes(GOLD, RESULTS, ONTOLOGY, ["area"]).scores()["joint_goal"] == 1


def test_intervals_resample_whole_dialogues():
    outcomes = Outcomes(GOLD, RESULTS, ONTOLOGY)
    assert outcomes.interval(np.array([True, False, True, False])) == (0.5, 0.5)
    assert outcomes.interval(np.array([True, True, False, False])) == (0, 1)


def test_calibration_error_by_hand():
    assert calibration_error(np.array([0.9, 1.0, 0.2, 0.2]), np.array([1, 0, 0, 0])) == pytest.approx((0.45 + 0.2) / 2)


def test_platt_scaling_by_hand():
    assert platt(0.9, slope=0.5, scale=2) == pytest.approx(6 / 7, abs=1e-3)  # odds of 9 become 2 * 3


def test_fitting_finds_the_scaling_that_made_the_outcomes():
    rng = np.random.default_rng(0)
    beliefs = 1 / (1 + np.exp(-rng.uniform(0, 7, (8000, 2))))
    right = rng.random(8000) < platt(beliefs, 0.6, 0.7).prod(1)
    assert fit_confidence(beliefs, right) == pytest.approx((0.6, 0.7), rel=0.15)
