"""Building blocks of both recipes."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_sim import SimConfig

MASKED = -1e4  # fits half precision
MAX_LOGIT = 30.0  # keeps odds, and their sums, finite
GAIN = 4.0  # lets weights that read a probability, or that give a logit, learn as fast as the rest
LEAK = 0.1  # with a plain ReLU, most units of some layers die in the first steps


def activate(inputs: Tensor) -> Tensor:
    return F.leaky_relu(inputs, LEAK)


@torch.no_grad()
def keep_scale(*layers: nn.Linear, gain: float = 1.0) -> None:
    """Weights that pass a signal on undiminished. PyTorch's own would leave little of a word after five layers."""
    for layer in layers:
        layer.weight.normal_(std=gain / layer.in_features**0.5)


def amplified(layer: nn.Linear, rows: Tensor) -> Tensor:
    """GAIN * layer(rows), as one operation."""
    return torch.addmm(layer.bias, rows, layer.weight.t(), beta=GAIN, alpha=GAIN)


def sum_by(index: Tensor, rows: Tensor, like: Tensor) -> Tensor:
    """Adds each of `rows` to the row that `index` names, of a result that has as many rows as `like`."""
    zeros = rows.new_zeros(like.shape[0], int(rows.shape[1]))  # a trace takes an `int` as fixed
    if torch.jit.is_tracing() and torch.onnx.is_in_onnx_export():  # the first test is the quicker
        return _ExportedIndexAdd.apply(zeros, index.unsqueeze(1), rows)
    return zeros.index_add_(0, index, rows)


def group_totals(index: Tensor, rows: Tensor, like: Tensor) -> Tensor:
    """For each of `rows`, the sum of all those that share its index. `like` has a row for every index."""
    return sum_by(index, rows, like).index_select(0, index)


class _ExportedIndexAdd(torch.autograd.Function):
    """The exporter's own `index_add` keeps only one of the rows that share an index, and its `scatter_add` is slow."""

    @staticmethod
    def forward(_: Any, totals: Tensor, index: Tensor, rows: Tensor) -> Tensor:
        return totals.index_add(0, index[:, 0], rows)

    @staticmethod
    def symbolic(graph: Any, totals: Any, index: Any, rows: Any) -> Any:
        return graph.op("ScatterND", totals, index, rows, reduction_s="add")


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
        if not self.training:
            return self(inputs)[0]
        # Training batches mix lengths, so short rows are laid end to end: half the arithmetic, the same result.
        rows, length, width = inputs.shape
        sources, places = _pack(
            ((gaps[:, :, 0] == 0) * torch.arange(1, length + 1, device=gaps.device)).amax(1), length
        )
        table = torch.cat([inputs.reshape(-1, width), F.pad(inputs.new_zeros(1, width - 1), (0, 1), value=MASKED)])
        states = self(table.index_select(0, sources).view(-1, length + 1, width))[0]
        return states.reshape(-1, states.shape[2]).index_select(0, places).view(rows, length, -1)


def _pack(lengths: Tensor, longest: int) -> tuple[Tensor, Tensor]:
    """Fits sequences into rows of `longest` + 1, a gap after each.

    Returns where each packed position comes from (one past the end for a gap), and where each original one went.
    """
    sizes = lengths.tolist()
    starts = [0] * len(sizes)
    free: list[int] = []  # `free` is each row's first unused position
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index]):
        row = next((row for row, used in enumerate(free) if used + sizes[index] <= longest), len(free))
        if row == len(free):
            free.append(0)
        starts[index] = row * (longest + 1) + free[row]
        free[row] += sizes[index] + 1
    offsets = torch.arange(longest, device=lengths.device)
    places = lengths.new_tensor(starts)[:, None] + torch.minimum(offsets, lengths[:, None])
    real = (offsets < lengths[:, None]).flatten()
    sources = lengths.new_full((len(free) * (longest + 1),), len(real))
    sources[places.flatten()[real]] = real.nonzero()[:, 0]
    return sources, places.flatten()
