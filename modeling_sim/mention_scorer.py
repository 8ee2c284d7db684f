"""The `tuned` recipe's scorer: a turn is encoded once, and match features steer the attention over it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .belief import LearnedUpdate
from .configuration_sim import SimConfig
from .layers import MASKED, GappedLSTM, InputDropout, Scores
from .matching import INSIDE, NEAR, PART, WHOLE
from .mention_features import (
    ACT,
    CELL_KINDS,
    CODE_BITS,
    MATCH_KINDS,
    SENTINEL,
    SIDES,
    SLOT_NAME,
    SLOT_PART,
    SLOT_VALUE,
    SYSTEM,
    USER,
)
from .ontology import BLOCK

# Where each head starts out looking: the user's value, the user's slot, the system's value, the system's slot.
_VALUE_BIAS = {WHOLE: 4.0, NEAR: 4.0, INSIDE: 4.0, PART: 4.0, SLOT_VALUE: 1.0}
_SLOT_BIAS = {SLOT_NAME: 2.5, SLOT_PART: 1.5}
_HEADS = [
    {**bias, **side} for side in ({SYSTEM: -12.0, ACT: -12.0}, {USER: -12.0}) for bias in (_VALUE_BIAS, _SLOT_BIAS)
]
HEADS = len(_HEADS)
_GAIN = 4.0  # lets the few parameters that act on logits directly move as fast as the rest


class MentionScorer(nn.Module):
    """Shapes: B turns, T words, Q queries (S slots, then M mentions), K heads, D = 2 * hidden, V vector size."""

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.config = config
        width, size = 2 * config.hidden_size, config.head_size
        self.dropout = InputDropout(config)
        self.word_projection = nn.Linear(config.vector_size, config.input_size)
        self.code_projection = nn.Linear(CODE_BITS, config.input_size, bias=False)
        self.encoder = GappedLSTM(config.input_size, config.hidden_size)
        self.code_bias = nn.Parameter(torch.empty(CODE_BITS, HEADS))
        self.similarity_weight = nn.Parameter(torch.empty(HEADS, 1))
        self.query_projection = nn.Linear(config.vector_size, 2 * (HEADS * width + size))
        self.context_projection = nn.Linear(HEADS * width, size, bias=False)
        self.mass_projection = nn.Linear((SIDES + 1) * MATCH_KINDS + 1, size, bias=False)
        self.hidden = nn.Linear(size, size)
        self.wanted = nn.Linear(size, CELL_KINDS + config.vector_size)
        self.heard_weight = nn.Parameter(torch.empty(()))
        self.outputs = nn.Linear(size, 5)
        self.update = LearnedUpdate(config)

    @torch.no_grad()
    def reset_parameters(self) -> None:
        self.code_bias.copy_(torch.tensor([[head.get(bit, 0.0) for head in _HEADS] for bit in range(CODE_BITS)]))
        self.code_bias.div_(_GAIN)
        self.similarity_weight.fill_(0.1)
        self.heard_weight.fill_(0.4)
        self.wanted.bias[:CELL_KINDS] = torch.tensor([-8.0, -4.0, -7.0]) / _GAIN

    def encode_ontology(
        self, slot_vectors: Tensor, cell_vectors: Tensor, request_slots: Tensor, block_slots: Tensor
    ) -> dict[str, Tensor]:
        """Everything that stays the same from turn to turn."""
        codes = torch.arange(1 << CODE_BITS, device=slot_vectors.device)[:, None]
        bits = (codes >> torch.arange(CODE_BITS, device=codes.device) & 1).to(slot_vectors.dtype)
        queries = torch.cat(self.query_projection(slot_vectors).chunk(2, 1))  # [2 S]: as a slot, then as a mention
        keys, biases = queries.split([queries.shape[1] - self.config.head_size, self.config.head_size], 1)
        # Slots that are only requestable have no cells; the belief reader drops what their queries say.
        slots = torch.arange(len(slot_vectors), device=codes.device)
        slot_cells = torch.searchsorted(block_slots, slots) * BLOCK + (slots <= block_slots[-1])
        return {
            "slot_cells": slot_cells,
            "query_slots": slots.clamp(max=block_slots[-1]).repeat(2),
            "code_inputs": self.code_projection(bits),
            "code_gaps": MASKED * (1 - bits[:, USER:SENTINEL].amax(1, keepdim=True)),
            "code_attention": _GAIN * bits @ self.code_bias + MASKED * (codes == 0),
            "query_keys": keys.contiguous(),
            "query_biases": biases.contiguous(),
            "query_vectors": slot_vectors.repeat(2, 1),
            "cell_vectors": _GAIN * cell_vectors.transpose(1, 2).contiguous(),
            "cell_padding": MASKED * (1 - cell_vectors[:, :, :CELL_KINDS].sum(2)),
            "cell_is_set": 1 - cell_vectors[:, :, 0],
            "block_slots": block_slots,
            "block_membership": F.one_hot(block_slots).to(slot_vectors.dtype),
            "request_slots": request_slots,
        }

    def forward(
        self,
        ontology: dict[str, Tensor],
        word_vectors: Tensor,  # [B, T, V]
        word_codes: Tensor,  # [B, T]
        word_priors: Tensor,  # [B, 1, 1, T]: the log-probability of the word's hypothesis
        query_ids: Tensor,  # [B, Q]
        query_codes: Tensor,  # [B, Q, T]
        query_masses: Tensor,  # [B, Q, features]: how much of each kind of match each side has
        mention_cells: Tensor,  # [B, M]
    ) -> Scores:
        turns, queries, length = query_codes.shape
        if self.training:
            kept = torch.rand_like(word_vectors[:, :, :1]) >= self.config.word_dropout
            word_vectors = self.dropout(word_vectors * kept)
        inputs = self.word_projection(word_vectors) + F.embedding(word_codes, ontology["code_inputs"])
        states = self.encoder.read(inputs, F.embedding(word_codes, ontology["code_gaps"]))  # [B, T, D]
        if self.training:
            states = self.dropout(states)

        keys = F.embedding(query_ids, ontology["query_keys"]).view(turns, queries * HEADS, -1)
        content = torch.bmm(keys, states.transpose(1, 2)).view(turns, queries, HEADS, length)
        similarity = torch.bmm(F.embedding(query_ids, ontology["query_vectors"]), word_vectors.transpose(1, 2))
        matches = F.embedding(query_codes, ontology["code_attention"]).transpose(2, 3)
        attention = torch.addcmul(content + matches + word_priors, similarity.unsqueeze(2), self.similarity_weight)
        attention = attention.softmax(3)  # [B, Q, K, T]
        contexts = torch.bmm(attention.view(turns, -1, length), states).view(turns, queries, -1)

        hidden = self.context_projection(contexts) + self.mass_projection(query_masses)
        hidden = (hidden + F.embedding(query_ids, ontology["query_biases"])).relu()
        hidden = hidden + self.hidden(hidden).relu()
        outputs = self.outputs(hidden) * _GAIN  # a slot's request and two update weights; a mention's two scores

        # Every value is scored by its meaning, which finds paraphrases; a mentioned one also gets its own score.
        blocks, slots = ontology["block_slots"], ontology["query_vectors"].shape[0] // 2
        heard = F.pad(torch.bmm(attention[:, :slots, 0], word_vectors), (CELL_KINDS, 0))
        wanted = torch.addcmul(self.wanted(hidden[:, :slots]), heard, self.heard_weight)  # [B, S, CELL_KINDS + V]
        wanted = wanted.transpose(0, 1).index_select(0, blocks)
        goals = torch.bmm(wanted, ontology["cell_vectors"]).transpose(0, 1) + ontology["cell_padding"]
        mentioned = outputs.new_zeros(turns, 2, ontology["cell_padding"].numel() + 1)
        mentioned = mentioned.scatter(
            2, mention_cells.unsqueeze(1).expand(-1, 2, -1), outputs[:, slots:, 3:].transpose(1, 2)
        )
        evidence, support = mentioned[:, :, :-1].reshape(turns, 2, *ontology["cell_padding"].shape).unbind(1)
        requests = outputs[:, :, 0].index_select(1, ontology["request_slots"])
        controls = [support, outputs.index_select(1, blocks)]
        if reader := self.update.reader:
            cells = torch.cat([ontology["slot_cells"].expand(turns, -1), mention_cells], 1)
            spoken = (word_priors.amin(3) < 0).to(hidden.dtype)
            controls += [reader.query_projection(hidden), cells, ontology["query_slots"][query_ids], spoken]
        return Scores(goals + evidence, requests, attention, tuple(controls))
