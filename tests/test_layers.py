import pytest
import torch

from modeling_sim import SimConfig
from modeling_sim.layers import MASKED, GappedLSTM, InputDropout


def plain_lstm(lstm, words):
    """The same weights on one unpadded sequence."""
    return lstm(torch.nn.functional.pad(words, (0, 1))[None])[0][0]


@pytest.mark.parametrize("variational", [True, False])
def test_only_the_variational_mask_is_constant_over_time(variational):
    torch.manual_seed(0)
    dropped = InputDropout(SimConfig(dropout=0.5, variational_dropout=variational))(torch.ones(4, 9, 50))
    assert set(dropped.unique().tolist()) == {0, 2}
    assert bool((dropped == dropped[:, :1]).all()) == variational
    assert not (dropped[0] == dropped[1]).all()


@pytest.mark.parametrize("training", [True, False])
def test_texts_between_gaps_are_read_independently(training):
    torch.manual_seed(0)
    lstm, inputs = GappedLSTM(5, 4).train(training), torch.randn(4, 8, 5)
    texts = [(0, 0, 8), (1, 1, 3), (1, 4, 6), (2, 0, 2)]
    gaps, expected = torch.full((4, 8, 1), MASKED), torch.zeros(4, 8, 8)
    for row, start, end in texts:
        gaps[row, start:end] = 0
        expected[row, start:end] = plain_lstm(lstm, inputs[row, start:end])
    states = lstm.read(inputs, gaps)
    torch.testing.assert_close(states, expected)
    states.sum().backward()
    assert not lstm.weight_ih_l0.grad[:, -1].any()
