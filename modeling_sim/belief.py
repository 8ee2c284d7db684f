"""How a turn's scores change the belief, a distribution per slot laid out as [dialogues, blocks, BLOCK]."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_sim import SimConfig

# Weaker evidence is dropped, or it would add up over a long dialogue.
EVIDENCE_FLOOR = 0.005
# Nor does a stray remark add up by being repeated: a value that the turn does not name settles below odds / discount.
_REPEAT_DISCOUNT = 0.2
BELIEF_FLOOR = 1e-5  # keeps saved sessions small
_MAX_LOGIT = 30.0
_MAX_SUPPORT = 3.0
_READER_SIZE = 32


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


class BeliefReader(nn.Module):
    """Lets each query weigh its turn against the earlier belief, which the scorer never sees.

    A mention's query speaks for its value; a slot's query speaks for `dontcare`, and for all the slot's values at once.
    """

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.query_projection = nn.Linear(config.head_size, _READER_SIZE)
        self.belief_projection = nn.Linear(10, _READER_SIZE, bias=False)
        self.outputs = nn.Linear(_READER_SIZE, 3)

    def forward(
        self,
        ontology: dict[str, Tensor],
        belief: Tensor,
        goals: Tensor,
        queries: Tensor,  # [B, Q, _READER_SIZE], from `query_projection`; the informable slots come first
        cells: Tensor,  # [B, Q]: one past the grid for a query with no cell
        slots: Tensor,  # [B, Q]
    ) -> tuple[Tensor, Tensor]:
        """What to add to each cell's logit, and to its support."""
        odds = goals.clamp(max=_MAX_LOGIT).exp()
        said, held = odds / (slot_totals(odds, ontology) + 1), belief * ontology["cell_is_set"]
        sums = torch.stack([belief - held, held * held, said, said * held], 1).sum(3) @ ontology["block_membership"]
        of_slot = sums.gather(2, slots.unsqueeze(1).expand(-1, 4, -1))
        cells = cells.unsqueeze(1).expand(-1, 2, -1)
        grid = F.pad(torch.stack([belief, said], 1).flatten(2), (0, 1))
        own = grid.gather(2, cells)
        before, now = own.chunk(2, 1)
        features = torch.cat([of_slot, own, own / (own + 0.05), before * now, (before + 1e-3).log() / 5], 1)
        outputs = self.outputs((queries + self.belief_projection(4 * features.transpose(1, 2))).relu())
        changes = torch.zeros_like(grid).scatter_add(2, cells, outputs[:, :, :2].transpose(1, 2))
        logits, support = changes[:, :, :-1].reshape(-1, 2, *ontology["cell_is_set"].shape).unbind(1)
        return logits + outputs[:, :, 2:].index_select(1, ontology["block_slots"]), support


class LearnedUpdate(nn.Module):
    """A turn informs one of a slot's values or none; what it leaves unclaimed goes to the earlier belief.

    The scorer supplies `support`, by which a mention weakens an earlier belief ("no"), and `weights`, which say how
    far a firmly held value resists change and how far a suspected one is favoured. Support can strengthen only in a
    turn with several hypotheses, where the system may have heard better. Elsewhere a system that repeats a value would
    revive it after the user has corrected it.
    """

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.learned = config.learned_update
        self.reader = BeliefReader(config) if config.learned_update and config.reads_belief else None

    def forward(
        self,
        ontology: dict[str, Tensor],
        belief: Tensor,
        goals: Tensor,
        support: Tensor,
        weights: Tensor,
        *read: Tensor,
    ) -> Tensor:
        floor: Tensor | float = EVIDENCE_FLOOR
        if self.reader:
            *queries, spoken = read
            named = (support != 0).to(belief.dtype)
            floor = _REPEAT_DISCOUNT * belief * (1 - named) + floor
            more_logits, more_support = self.reader.forward(ontology, belief, goals, *queries)
            goals, support = goals + more_logits, torch.minimum(support + more_support, _MAX_SUPPORT * spoken * named)
        elif self.learned:
            support = support.clamp(max=0)
        if self.learned:
            belief = belief * support.clamp(min=-10).exp()
            belief = belief / slot_totals(belief, ontology)
            held = belief * ontology["cell_is_set"]
            firmness = slot_totals(held * held, ontology)
            goals = torch.addcmul(goals + weights[:, :, 1:2] * firmness, weights[:, :, 2:3], held / (held + 0.05))
        odds = goals.clamp(max=_MAX_LOGIT).exp()
        if not self.training:
            odds = (odds - floor).relu()
        belief = (odds + belief) / (slot_totals(odds, ontology) + 1)
        return belief if self.training else belief * (belief > BELIEF_FLOOR)

    def loss(self, ontology: dict[str, Tensor], goals: Tensor, labels: Tensor) -> Tensor:
        """Cross-entropy per slot, with a class for "not informed" whose logit is 0."""
        goals = goals.clamp(max=_MAX_LOGIT)
        totals = goals.exp().sum(2) @ ontology["block_membership"]
        return totals.log1p().sum() - (goals * labels).sum()
