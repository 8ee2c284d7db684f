"""AdamW, with the steps of hidden matrices orthogonalized as in Muon (Jordan et al., 2024).

An orthogonal step moves rare directions as far as common ones, which a short run on many kinds of turn needs. PyTorch's
own Muon works in bfloat16, which most CPUs only emulate, and takes no other parameters.
"""

from typing import Any

import torch
from torch import Tensor, nn

from .recipes import Recipe

_MOMENTUM = 0.95
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)  # Muon's: five rounds of it bring every singular value near 1
_ROUNDS = 5
_LIKE_ADAM = 0.2  # the usual size of Adam's step, so that one learning rate serves both
_NARROWEST = 16  # a narrower matrix gives a few logits, and is no hidden layer


class Optimizer(torch.optim.AdamW):
    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        matrices = [w for name, w in model.named_parameters() if w.ndim > 1 and "relation_bias" not in name]
        others = [w for w in model.parameters() if not any(w is matrix for matrix in matrices)]
        groups = [{"params": matrices, "weight_decay": recipe.weight_decay}, {"params": others, "weight_decay": 0.0}]
        super().__init__(groups, recipe.learning_rate, fused=not recipe.orthogonal_steps or None)
        self._hidden = [w for w in matrices if recipe.orthogonal_steps and min(w.shape) >= _NARROWEST]

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        rate, decay = self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"]
        for weight in self._hidden:
            if weight.grad is not None:
                state = self.state[weight]
                momentum = state.setdefault("momentum", torch.zeros_like(weight)).lerp_(weight.grad, 1 - _MOMENTUM)
                state.setdefault("step", torch.zeros(()))  # AdamW expects one in every state that it loads
                step = _orthogonal(weight.grad.lerp(momentum, _MOMENTUM))
                weight.mul_(1 - rate * decay).sub_(step, alpha=rate * _LIKE_ADAM * max(weight.shape) ** 0.5)
                weight.grad = None  # so that AdamW leaves it alone
        super().step(closure)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
