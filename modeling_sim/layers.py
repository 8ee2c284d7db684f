"""Building blocks of both scorers."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_sim import SimConfig

MASKED = -1e4  # fits half precision


class Scores(NamedTuple):
    """A scorer's reading of a batch of turns, before any memory of earlier turns."""

    goals: Tensor  # [turns, blocks, BLOCK] logits
    requests: Tensor  # [turns, requestable] logits
    attention: Tensor
    controls: tuple[Tensor, ...] = ()  # whatever else the scorer's belief update reads, a row per turn


class InputDropout(nn.Module):
    """Dropout on [sequences, words, width]. When variational, a sequence has one mask for all its words."""

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.rate, self.variational = config.dropout, config.variational_dropout

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return inputs
        if not self.variational:
            return F.dropout(inputs, self.rate)
        return inputs * F.dropout(inputs.new_ones(len(inputs), 1, inputs.shape[2]), self.rate)


class GappedLSTM(nn.LSTM):
    """A bidirectional LSTM that forgets everything at a gap, and outputs zeros there.

    One extra input, huge at gaps and zero elsewhere, shuts every gate exactly. Its weights get no gradient. So padding
    changes no result, without packed sequences, and one row can hold several independent texts.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__(input_size + 1, hidden_size, batch_first=True, bidirectional=True)

    def reset_parameters(self) -> None:
        super().reset_parameters()
        with torch.no_grad():
            self.get_parameter("weight_ih_l0")[:, -1] = 1
            self.get_parameter("weight_ih_l0_reverse")[:, -1] = 1

    def read(self, inputs: Tensor, gaps: Tensor) -> Tensor:
        """`gaps` [sequences, words, 1] is MASKED at gaps and 0 at words."""
        inputs = torch.cat([inputs, gaps.to(inputs.dtype)], 2)
        return self(inputs)[0]
