"""The paper's scorer. docs/model.md has the equations, under the same names."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_sim import SimConfig
from .layers import MASKED, GappedLSTM, InputDropout
from .paper_features import CHARACTERS
from .tagger import POS_TAGS


class SequenceEncoder(nn.Module):
    """A bidirectional LSTM, giving R, then linear self-attention, giving s."""

    def __init__(self, config: SimConfig, input_size: int) -> None:
        super().__init__()
        self.lstm = GappedLSTM(input_size, config.hidden_size)
        self.dropout = nn.Dropout(config.dropout)
        self.attention = nn.Linear(2 * config.hidden_size, 1)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """R [sequences, words, D], s [sequences, D], and the padding mask [sequences, words, 1] to add to logits."""
        padding = MASKED * (torch.arange(inputs.shape[1], device=inputs.device) >= lengths[:, None]).unsqueeze(2)
        states = self.dropout(self.lstm.read(inputs, padding))
        return states, ((self.attention(states) + padding).softmax(1) * states).sum(1), padding


class CharCNN(nn.Module):
    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(CHARACTERS, config.char_size, padding_idx=0)
        self.dropout = nn.Dropout(config.dropout)
        self.filters = nn.Conv1d(config.char_size, config.char_filters, config.char_window, padding="same")

    def forward(self, characters: Tensor, character_words: Tensor) -> Tensor:
        """Max-pooled filters, a row per word; rows past the last word are spare."""
        responses = self.filters(self.dropout(self.embedding(characters)).T).T.relu() * (characters > 0)[:, None]
        index = character_words[:, None].expand_as(responses)
        return torch.zeros_like(responses).scatter_reduce(0, index, responses, "amax")


class PaperScorer(nn.Module):
    """Shapes: B turns, U utterances (hypotheses), E readings, T words, P pairs, A acts, D = 2 * hidden."""

    def __init__(self, config: SimConfig) -> None:
        super().__init__()
        self.config = config
        self.input_dropout = InputDropout(config)
        word_size = config.vector_size + 2 * config.match_features
        if config.char_cnn:
            self.char_cnn = CharCNN(config)
            word_size += config.char_filters
        if config.tag_features:
            self.pos = nn.Embedding(len(POS_TAGS) + 1, config.pos_size)
            self.entity = nn.Embedding(config.entity_types, config.entity_size)
            word_size += config.pos_size + config.entity_size
        self.utterance_encoder = SequenceEncoder(config, word_size)
        self.act_encoder = SequenceEncoder(config, config.vector_size)
        self.pair_encoder = SequenceEncoder(config, config.vector_size)
        self.content = nn.Linear(2 * config.hidden_size, 1)
        self.sentinel = nn.Parameter(torch.empty(1, 2 * config.hidden_size))
        self.beta = nn.Parameter(torch.empty(()))

    @torch.no_grad()
    def reset_parameters(self) -> None:
        self.sentinel.normal_(std=0.1)
        self.beta.fill_(0.5)
        self.content.bias.fill_(-4.5)  # about one pair in a hundred is true
        # The encoders start alike, so that an act resembles the pair that it names before anything is learned.
        self.act_encoder.load_state_dict(self.pair_encoder.state_dict())
        # The match bits are two inputs among hundreds: at the usual scale they take many epochs to be heard.
        if self.config.match_features:
            for name in ("weight_ih_l0", "weight_ih_l0_reverse"):
                self.utterance_encoder.lstm.get_parameter(name)[:, -3:-1].normal_(std=1.0)

    def encode_ontology(self, pair_vectors: Tensor, pair_lengths: Tensor) -> Tensor:
        return self.pair_encoder(self.input_dropout(pair_vectors), pair_lengths)[1]

    def forward(
        self,
        pairs: Tensor,  # sᴼ [P, D]
        word_vectors: Tensor,  # [U, T, vector size]
        word_tags: Tensor,  # [U, T, 3]: row in the char-CNN's output, POS, entity type
        lengths: Tensor,  # [U]
        characters: Tensor,
        character_words: Tensor,
        patterns: Tensor,  # [E, T, 2]
        reading_utterances: Tensor,  # [E]
        pair_readings: Tensor,  # [U, P]
        utterance_turns: Tensor,  # [U]
        utterance_weights: Tensor,  # [U]
        act_vectors: Tensor,
        act_lengths: Tensor,
        turn_acts: Tensor,  # [B, A]: 0 is the sentinel, -1 is padding
    ) -> tuple[Tensor, Tensor]:
        """The logits [B, P], and the attention [E, P, T]."""
        parts = [word_vectors]
        if self.config.char_cnn:
            parts.append(F.embedding(word_tags[:, :, 0], self.char_cnn(characters, character_words)))
        if self.config.tag_features:
            parts += [self.pos(word_tags[:, :, 1]), self.entity(word_tags[:, :, 2])]
        words = torch.cat(parts, 2)
        if self.training:
            # Dropout spares the match bits, so a word that has lost all else teaches the model to go by them.
            words = self.input_dropout(words) * (torch.rand_like(words[:, :, :1]) >= self.config.word_dropout)
        words = words.index_select(0, reading_utterances)
        if self.config.match_features:
            words = torch.cat([words, patterns], 2)
        states, summaries, padding = self.utterance_encoder(words, lengths[reading_utterances])  # Rᵁ, sᵁ

        attention = (states @ pairs.T + padding).softmax(1)  # [E, T, P]
        y1 = (attention * self.content(states)).sum(1)  # [E, P]; the weights sum to 1, so b₁ can go inside

        reading_acts = turn_acts[utterance_turns[reading_utterances]]
        acts = torch.cat([self.sentinel, self.act_encoder(self.input_dropout(act_vectors), act_lengths)[1]])
        acts = F.embedding(reading_acts.clamp(min=0), acts)  # sᴬ [E, A, D]
        relevance = (acts * summaries[:, None]).sum(2) + MASKED * (reading_acts < 0)
        y2 = (relevance.softmax(1).unsqueeze(2) * acts).sum(1) @ pairs.T  # [E, P]

        logits = (y1 + self.beta * y2).gather(0, pair_readings).float()  # [U, P]
        return self._mix(logits, utterance_turns, utterance_weights, turn_acts), attention.transpose(1, 2)

    @staticmethod
    def _mix(logits: Tensor, turns: Tensor, weights: Tensor, turn_acts: Tensor) -> Tensor:
        """The logits of each turn's probabilities, averaged over its hypotheses."""
        shares = (torch.arange(turn_acts.shape[0], device=turns.device)[:, None] == turns) * weights
        logits = logits.clamp(-60, 60)
        return (shares @ logits.sigmoid()).log() - (shares @ (-logits).sigmoid()).log()
