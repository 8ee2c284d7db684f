"""How a turn's scores change the belief, a distribution per slot laid out as [dialogues, blocks, BLOCK]."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_sim import SimConfig

# Weaker evidence is dropped, or it would add up over a long dialogue.
EVIDENCE_FLOOR = 0.005
BELIEF_FLOOR = 1e-5  # keeps saved sessions small
_MAX_LOGIT = 30.0


def slot_totals(cells: Tensor, ontology: dict[str, Tensor]) -> Tensor:
    """[dialogues, blocks, 1]: for each block, the sum over all the cells of its slot."""
    membership = ontology["block_membership"]
    return F.linear(cells.sum(2) @ membership, membership).unsqueeze(2)


class ThresholdUpdate(nn.Module):
    """The paper's rule: a slot's best value above the threshold replaces the earlier one."""

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.config = config

    def forward(self, ontology: dict[str, Tensor], belief: Tensor, goals: Tensor) -> Tensor:
        membership = ontology["block_membership"]
        best = (goals.amax(2, keepdim=True) + membership.log()).amax(1)[:, ontology["block_slots"], None]
        return torch.where(best.sigmoid() > self.config.threshold, (goals == best) * best.sigmoid(), belief)

    def loss(self, ontology: dict[str, Tensor], goals: Tensor, labels: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(goals, labels, reduction="sum")


class LearnedUpdate(nn.Module):
    """A turn informs one of a slot's values or none; what it leaves unclaimed goes to the earlier belief.

    The scorer supplies `support`, by which a mention weakens an earlier belief ("no"), and `weights`, which say how
    far a firmly held value resists change and how far a suspected one is favoured. Support cannot strengthen: a system
    that repeats a value would then revive it after the user has corrected it.
    """

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.config = config

    def forward(
        self, ontology: dict[str, Tensor], belief: Tensor, goals: Tensor, support: Tensor, weights: Tensor
    ) -> Tensor:
        if self.config.learned_update:
            belief = belief * support.clamp(-10, 0).exp()
            belief = belief / slot_totals(belief, ontology)
            held = belief * ontology["cell_is_set"]
            firmness = slot_totals(held * held, ontology)
            goals = torch.addcmul(goals + weights[:, :, 1:2] * firmness, weights[:, :, 2:3], held / (held + 0.05))
        odds = goals.clamp(max=_MAX_LOGIT).exp()
        if not self.training:
            odds = (odds - EVIDENCE_FLOOR).relu()
        belief = (odds + belief) / (slot_totals(odds, ontology) + 1)
        return belief if self.training else belief * (belief > BELIEF_FLOOR)

    def loss(self, ontology: dict[str, Tensor], goals: Tensor, labels: Tensor) -> Tensor:
        """Cross-entropy per slot, with a class for "not informed" whose logit is 0."""
        goals = goals.clamp(max=_MAX_LOGIT)
        totals = goals.exp().sum(2) @ ontology["block_membership"]
        return totals.log1p().sum() - (goals * labels).sum()
