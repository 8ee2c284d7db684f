"""Encodes a turn's words once, whatever the slots, and tags those that may be a value."""

import torch
from torch import Tensor, nn

from .configuration_sim import SimConfig
from .layers import MASKED, GappedLSTM, InputDropout, keep_scale
from .mentions import SIDES
from .words import WORD_FLAGS


class TurnEncoder(nn.Module):
    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.word_dropout = config.word_dropout
        self.dropout = InputDropout(config)
        self.projection = nn.Linear(config.vector_size + WORD_FLAGS, config.input_size)
        self.lstm = GappedLSTM(config.input_size, config.hidden_size)
        self.tagger = nn.Linear(2 * config.hidden_size, 3)

    def reset_parameters(self) -> None:
        keep_scale(self.projection, gain=3.0)  # a word vector's numbers are about a third of unit size

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """The states [N, T, 2 * hidden size], and the logits [N, T, 3] of STARTS, WITHIN and ENDS."""
        flags = words[:, :, -WORD_FLAGS:]
        if self.training:
            # A word without its vector has only its shape and its context, as an unknown name has.
            kept = torch.rand_like(words[:, :, :1]) >= self.word_dropout
            words = torch.cat([self.dropout(words[:, :, :-WORD_FLAGS] * kept), flags], 2)
        gaps = MASKED * (1 - flags[:, :, :SIDES].sum(2, keepdim=True))
        states = self.dropout(self.lstm.read(self.projection(words), gaps))
        return states, self.tagger(states)
