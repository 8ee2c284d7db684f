"""Reads one encoded turn for every slot and every mention, with no knowledge of earlier turns.

Shapes are those of inputs.py; H is the head size and D the candidate size.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .candidates import VALUE_FLAGS
from .configuration_sim import SimConfig
from .inputs import HEADS, LINK_FEATURES, MASS_FEATURES, PEAK_FEATURES, CandidateInputs, EncodedOntology, TurnInputs
from .layers import GAIN, LEAK, MASKED, MAX_LOGIT, activate, group_totals, keep_scale, sum_by
from .queries import IS_NAME, IS_VALUE, KINDS, LIKE_DESCRIPTION, LIKE_NAME, LIKE_THIS_RATHER_THAN_OTHERS, RELATIONS

# Where each head starts out looking. The first USER_HEADS read the user's words, and the others the system's.
_AT_VALUES = {IS_VALUE: 3.0, LIKE_DESCRIPTION: 1.0}
_AT_NAMES = {IS_NAME: 2.0, LIKE_NAME: 2.0, LIKE_THIS_RATHER_THAN_OTHERS: 2.0}
_HEADS = (_AT_VALUES, _AT_NAMES, _AT_VALUES, _AT_NAMES)
_IS_TASK, _HAS_TASK = KINDS.index("task"), KINDS.index("has task")
_CONTESTS = 4  # in which the queries compete, as for being the one that a question is about
_KEY_SCALE = 0.5  # keeps attention from sharpening before the keys mean anything
_UNIT_TO_TYPICAL = 4.0  # scales a vector of unit length to the size of a layer's usual input


class TurnScores(NamedTuple):
    readings: Tensor  # [N, Q, H]: what the turn says to each query
    requests: Tensor  # [N, Q] logits
    evidence: Tensor  # [C, D]: what the turn's mentions say of each candidate
    values: Tensor  # [C, D]
    heard: Tensor  # [C, 4]: how often, up to twice, each speaker gave it for its slot, and mentioned it at all
    roles: Tensor  # [L]: the probability that the mention is about the link's slot
    attention: Tensor  # [N, HEADS, Q, T]


class Scorer(nn.Module):
    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        states, size, small = 2 * config.hidden_size, config.head_size, config.candidate_size
        self.query_dropout = config.query_dropout
        self.dropout = nn.Dropout(config.dropout)
        self.query_encoder = nn.Sequential(
            nn.Linear(3 * config.vector_size + len(KINDS), size), nn.LeakyReLU(LEAK), nn.Linear(size, 3 * size)
        )
        self.value_encoder = nn.Linear(config.vector_size + VALUE_FLAGS, small)

        self.keys_and_values = nn.Linear(states, 2 * size)
        self.relation_bias = nn.Parameter(torch.empty(RELATIONS, HEADS))
        self.context = nn.Linear(size, 2 * size)
        self.likeness = nn.Linear(HEADS + PEAK_FEATURES, size, bias=False)
        self.contests = nn.Linear(size, _CONTESTS)
        self.reading = nn.Linear(size + _CONTESTS, size)
        self.request = nn.Linear(size, 1)

        self.mention = nn.Linear(2 * states, 2 * size)
        self.link_slot = nn.Linear(size, 2 * size)
        self.link_features = nn.Linear(LINK_FEATURES, size, bias=False)
        self.link_outputs = nn.Linear(size, 1 + small)
        self.masses = nn.Linear(MASS_FEATURES, small, bias=False)

    @torch.no_grad()
    def reset_parameters(self) -> None:
        keep_scale(self.keys_and_values, self.mention, gain=3.0)  # and so are an LSTM's states
        keep_scale(self.context, self.value_encoder, self.link_slot)
        self.value_encoder.weight[:, -VALUE_FLAGS:].normal_(std=1 / _UNIT_TO_TYPICAL)
        start = [[head.get(relation, 0.0) for head in _HEADS] for relation in range(RELATIONS)]
        self.relation_bias.copy_(torch.tensor(start) / GAIN)
        self.request.bias.fill_(-3 / GAIN)  # few turns ask for any one slot

    def encode_ontology(self, vectors: Tensor, kinds: Tensor, task_rows: Tensor, values: Tensor) -> EncodedOntology:
        if self.training:
            # A query without its vectors must go by the likeness of words, as one from an unseen domain must.
            vectors = self.dropout(vectors) * (torch.rand_like(vectors[:, :, :1]) >= self.query_dropout)
        queries = self.query_encoder(torch.cat([_UNIT_TO_TYPICAL * vectors, kinds], 2))
        wanted, bias, gate = queries.chunk(3, 2)
        return EncodedOntology(
            wanted=_KEY_SCALE * wanted.unflatten(2, (HEADS, -1)).transpose(1, 2),
            bias=bias,
            gate=gate,
            is_query=kinds.amax(2, keepdim=True),
            task_mask=MASKED * (1 - kinds[:, :, _IS_TASK, None]),
            has_task=kinds[:, :, _HAS_TASK, None],
            task_rows=task_rows.unsqueeze(2),
            kinds=kinds,
            values=self.value_encoder(_UNIT_TO_TYPICAL * values),
        )

    def forward(
        self, ontology: EncodedOntology, states: Tensor, turns: TurnInputs, candidates: CandidateInputs
    ) -> TurnScores:
        readings, attention = self._read(ontology, states, turns)
        requests = GAIN * self.request(readings).squeeze(2)

        suits, says = self._link(states, readings, candidates).split([1, self.masses.out_features], 1)
        roles = _compete(GAIN * suits, candidates)
        weights, masses = candidates.link_weights, candidates.candidate_masses
        given = roles * weights
        per_link = torch.cat([says * given.sum(1, keepdim=True), given, weights], 1)
        said, heard = sum_by(candidates.link_candidate, per_link, masses).split([self.masses.out_features, 4], 1)
        values = ontology.values.index_select(0, candidates.candidate_value)
        return TurnScores(
            readings, requests, said + self.masses(GAIN * masses), values, heard.clamp(max=2), roles[:, 0], attention
        )

    def _read(self, ontology: EncodedOntology, states: Tensor, turns: TurnInputs) -> tuple[Tensor, Tensor]:
        """Each query attends to the turn, steered by how each word relates to it."""
        count, size = states.shape[0], self.reading.out_features
        by_head = self.keys_and_values(states).view(count, -1, 2 * HEADS, size // HEADS).transpose(1, 2)
        keys, values = by_head.split([HEADS, HEADS], 1)
        steering = (turns.relations @ (GAIN * self.relation_bias)).permute(0, 3, 2, 1)
        attention = (ontology.wanted @ keys.transpose(2, 3) + steering + turns.visibility).softmax(3)

        contexts = (attention @ values).transpose(1, 2).reshape(count, -1, size)
        likeness = torch.cat([(attention * steering).sum(3).transpose(1, 2), GAIN * turns.peaks], 2)
        added, gated = self.context(contexts).split(size, 2)
        readings = activate(torch.addcmul(added + ontology.bias + self.likeness(likeness), gated, ontology.gate))

        odds = (GAIN * self.contests(readings)).clamp(max=MAX_LOGIT).exp() * ontology.is_query
        shares = GAIN * odds / (1 + odds.sum(1, keepdim=True))
        return readings + activate(self.reading(torch.cat([readings, shares], 2))), attention

    def _link(self, states: Tensor, readings: Tensor, candidates: CandidateInputs) -> Tensor:
        """[L, 1 + D]: how well a mention suits a slot, and what it says of the value."""
        size, words = self.reading.out_features, states.reshape(-1, self.keys_and_values.in_features)
        ends = torch.cat(
            [words.index_select(0, candidates.mention_first), words.index_select(0, candidates.mention_last)], 1
        )
        mention, mention_gate = self.mention(ends).index_select(0, candidates.link_mention).split(size, 1)
        asked = readings.reshape(-1, size).index_select(0, candidates.link_query)
        slot, slot_gate = self.link_slot(asked).split(size, 1)
        hidden = torch.addcmul(
            mention + slot + self.link_features(2 * candidates.link_features), mention_gate, slot_gate
        )
        return self.link_outputs(activate(hidden))


def _compete(logits: Tensor, candidates: CandidateInputs) -> Tensor:
    """A softmax over the slots of one task that the same words could fill, and "none", whose logit is 0.

    A slot without a task belongs to every task, so it is a rival of them all.
    """
    odds, has_task = logits.clamp(max=MAX_LOGIT).exp(), candidates.link_has_task
    with_task = odds * has_task
    by_kind = torch.cat([with_task, odds - with_task], 1)
    in_any_task, in_none = group_totals(candidates.link_span, by_kind, odds).split(1, 1)
    in_own_task = group_totals(candidates.link_rival, with_task, odds)
    return odds / (1 + in_none + torch.where(has_task > 0, in_own_task, in_any_task))
