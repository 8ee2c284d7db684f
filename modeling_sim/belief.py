"""Carries a dialogue across one turn: the topic, the task, what is remembered of each candidate, and the belief."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .candidates import FITS, REFUSED, SAID, TRACES
from .configuration_sim import SimConfig
from .layers import GAIN, MAX_LOGIT, activate, amplified, group_totals, keep_scale, sum_by

_FADING = (0.95, 0.7, 0.7)  # per turn, of FITS, USER_RECENCY and SYSTEM_RECENCY
_TASK_NOW_AND_BEFORE = ((0.9,), (0.1,))  # a turn that opens a task may still answer for the one before
_IDLE_TASK = 0.01  # how much of its odds a slot keeps when its task is not talked about
_STRONGEST_CLAIM = 10.0  # as a logit; beyond it, single precision would lose the weaker claims in the sum
EVIDENCE_FLOOR = 0.005  # weaker odds are dropped, or they would add up over a long dialogue
# An unmentioned value's odds also lose this share of its belief, so that repeating a remark cannot accumulate.
REPEAT_DISCOUNT = 0.8
BELIEF_FLOOR = 1e-4  # keeps the belief sparse
REFUSAL_FLOOR = 0.2  # less likely refusals are dropped, or they would wear a value away


class Updated(NamedTuple):
    traces: Tensor  # [C, TRACES]
    topics: Tensor  # [N, Q, topic size + 1]
    odds: Tensor  # [C, 1]: of each candidate, against 1 for keeping the slot as it is
    refusals: Tensor  # [C, 1] logits: that the turn rules the candidate out
    unclear: Tensor  # [N, Q] logits


def update_belief(
    belief: Tensor, odds: Tensor, refusal: Tensor, adds: Tensor, slots: Tensor, queries: Tensor
) -> tuple[Tensor, Tensor]:
    """b′ = (P(keep) · b + P(candidate)) · (1 − P(refused)), where P(keep) = 1 / (1 + its own and its rivals' odds).

    A candidate's rivals are all the others of its slot, but values that add up, in a `multiple` slot, are not each
    other's. `slots` gives each candidate's row of `queries`. Returns b′ and P(candidate).
    """
    added = odds * adds
    exclusive, all_added = group_totals(slots, torch.cat([odds - added, added], 1), queries).split(1, 1)
    total = 1 + exclusive + torch.where(adds > 0, odds, all_added)
    return (belief + odds) / total * (1 - refusal), odds / total


class BeliefUpdate(nn.Module):
    """Shapes are those of scorer.py."""

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        size, small, topic = config.head_size, config.candidate_size, config.topic_size
        self.summary = nn.Linear(2 * small + TRACES + 1, size, bias=False)
        self.topic = nn.GRUCell(size, topic)
        self.task = nn.Linear(topic, 1)
        self.context = nn.Linear(2 * (topic + 2), size)
        self.slot_outputs = nn.Linear(size, 3 * small + 2)
        self.unclear = nn.Linear(size, 1)
        self.features = nn.Linear(2 * TRACES + 4, small, bias=False)
        self.hidden = nn.Linear(small, small)
        self.score = nn.Linear(small, 3)
        self.task_weight = nn.Parameter(torch.empty(()))

    @torch.no_grad()
    def reset_parameters(self) -> None:
        keep_scale(self.slot_outputs)
        self.score.weight.mul_(0.25)  # or the first odds would be enormous
        for layer in (self.score, self.unclear):
            layer.bias.fill_(-6 / GAIN)  # most turns leave most slots as they are
        self.score.bias[-1] = 2 / GAIN  # and most values are for one slot
        self.task_weight.fill_(1.0)

    def forward(
        self,
        task_mask: Tensor,
        has_task: Tensor,
        task_rows: Tensor,
        readings: Tensor,
        evidence: Tensor,
        values: Tensor,
        heard: Tensor,
        slots: Tensor,  # [C]: `candidate_query`
        twins: Tensor,  # [C]: `candidate_twin`
        adds: Tensor,  # [C, 1]: `candidate_adds`
        traces: Tensor,
        topics: Tensor,
    ) -> Updated:
        count, size, small = readings.shape[0], self.topic.input_size, self.hidden.in_features
        readings, topic_size = readings.reshape(-1, size), self.topic.hidden_size
        belief, latest, fading, refused = traces.split([1, FITS - SAID, REFUSED - FITS, 1], 1)
        topic, was_active = topics.reshape(-1, topic_size + 1).split([topic_size, 1], 1)

        # Each slot learns what the turn says of any of its candidates, and what it held before.
        held = belief * torch.cat([evidence + values, traces], 1)
        summary = sum_by(slots, torch.cat([evidence, held], 1), readings)
        slot_inputs = readings + self.summary(torch.cat([summary, GAIN * was_active], 1))
        topic = self.topic(slot_inputs, topic)

        # The tasks compete to be the one that is talked about, against "none". Each slot then hears of its own.
        task_odds = (amplified(self.task, topic).view(count, -1, 1) + task_mask).clamp(max=MAX_LOGIT).exp()
        active = (task_odds / (1 + task_odds.sum(1, keepdim=True))).view(-1, 1)
        own = torch.cat([topic, GAIN * active, GAIN * was_active], 1).view(count, -1, topic_size + 2)
        of_task = own.gather(1, task_rows.expand_as(own)) * has_task
        context = self.context(torch.cat([own, of_task], 2).view(-1, self.context.in_features))
        slot_states = activate(slot_inputs + context)
        task_activity = of_task[:, :, -2:] @ (of_task.new_tensor(_TASK_NOW_AND_BEFORE) / GAIN) + (1 - has_task)
        task_prior = self.task_weight * (task_activity.view(-1, 1) + _IDLE_TASK).log()
        outputs = torch.cat([self.slot_outputs(slot_states), task_prior], 1).index_select(0, slots)
        bias, gate, signature, attended, task_prior = outputs.split([small, small, small, 2, 1], 1)

        # A value given for a slot displaces the one that the same speaker gave before. The other traces fade.
        for_slot, mentioned = heard.clamp(max=1).split([2, 2], 1)
        given = for_slot * (GAIN * attended).sigmoid()
        latest = torch.addcmul(given, latest, 1 - group_totals(slots, given, readings).clamp(max=1))
        fresh = torch.cat([for_slot.amax(1, keepdim=True), mentioned], 1)
        fading = torch.maximum(fading * fading.new_tensor(_FADING), fresh)

        # Which other slots hold, or were offered, the same value: this is how "the same day" finds its day.
        holding = belief + latest[:, 1:] / 2
        signed = torch.cat([holding * signature, holding], 1)
        signatures, holdings = (group_totals(twins, signed, traces) - signed).split([small, 1], 1)
        holders = signatures / holdings.clamp(min=1)

        known = torch.cat([belief, latest, fading, refused], 1)
        # The second form of each trace tells a faint one from none.
        features = self.features(GAIN * torch.cat([known, known / (known + 0.05), heard], 1))
        described = values + features
        hidden = activate(torch.addcmul(evidence + bias + described, gate, described + holders))
        # The plain product of what the slot wants and the value is the shortest way from a word to its paraphrase.
        wanted, refusals, rivalry = amplified(self.score, hidden + activate(self.hidden(hidden))).split(1, 1)
        wanted = (wanted + GAIN * (gate * values).mean(1, keepdim=True) + task_prior).clamp(max=MAX_LOGIT)

        # Slots that are about to take the same value compete for it, unless the turn shows that it is for them all.
        claim = wanted.clamp(max=_STRONGEST_CLAIM).exp() * (1 - belief).relu()
        rivals = (group_totals(twins, claim, traces) - claim).relu()
        odds = (wanted - rivalry.sigmoid() * rivals.log1p()).exp()

        counted, refusal = odds, refusals.sigmoid()
        if not self.training:
            unmentioned = 1 - mentioned[:, :1].sign()
            counted = (odds - EVIDENCE_FLOOR - REPEAT_DISCOUNT * belief * unmentioned).relu()
            refusal = refusal * (refusal > REFUSAL_FLOOR)
        belief, chosen = update_belief(belief, counted * (1 - refusal), refusal, adds, slots, readings)
        if not self.training:
            belief = belief * (belief > BELIEF_FLOOR)
        traces = torch.cat([belief, latest, fading, torch.maximum(refused * (1 - chosen), refusal)], 1)
        topics = torch.cat([topic, active], 1).view(count, -1, topic_size + 1)
        return Updated(traces, topics, odds, refusals, amplified(self.unclear, slot_states).view(count, -1))
