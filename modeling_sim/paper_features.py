"""Inputs of the paper's scorer: one reading of an utterance for each distinct pattern of match bits."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .configuration_sim import SimConfig
from .dialogue import Act, Turn
from .lexicon import Lexicon
from .ontology import Ontology, Pair
from .tagger import Tagger, Token
from .text import DONTCARE, name_as_words

MAX_PAIRS = 10_000
MAX_READING_NUMBERS = 500_000_000
CHARACTERS = 257  # a separator, then the bytes of UTF-8
_CONFIRMATIONS = ("confirm", "impl-conf")
_EMPTY = Token("", "", 0, 0, 0)


class Utterance(NamedTuple):
    tokens: list[Token]
    weight: float
    patterns: np.ndarray  # [readings, words, 2]
    pair_readings: np.ndarray  # [pairs]


class PaperTurn(NamedTuple):
    utterances: list[Utterance]
    acts: list[tuple[str, ...]]


class PaperFeaturizer:
    def __init__(self, config: SimConfig, lexicon: Lexicon, ontology: Ontology, tagger: Tagger) -> None:
        if len(ontology.pairs) > MAX_PAIRS:
            raise ValueError(
                f"the ontology has {len(ontology.pairs):,} slot-value pairs; the limit of the paper recipe is "
                f"{MAX_PAIRS:,}, so use the tuned recipe"
            )
        for slot in ontology.slots.values():
            if slot.open or slot.parsed or slot.multiple:
                kind = "open" if slot.open else "multiple" if slot.multiple else "typed"
                raise ValueError(f"the paper recipe tracks listed values only, and {slot.name!r} is {kind}; use tuned")
        self.config, self.lexicon, self.ontology, self.tagger = config, lexicon, ontology, tagger
        self._pair_words = tagger.split([_pair_text(pair) for pair in ontology.pairs])
        self._pairs_of: dict[str, list[int]] = defaultdict(list)
        if config.match_features:
            for pair, words in enumerate(tagger.split(list(map(self._matched_text, ontology.pairs)))):
                for word in set(words):
                    self._pairs_of[word].append(pair)

    def ontology_inputs(self) -> dict[str, np.ndarray]:
        vectors, lengths = self._embed(self._pair_words)
        return {"pair_vectors": vectors, "pair_lengths": lengths}

    def read(self, turns: Sequence[Turn]) -> list[PaperTurn]:
        heard = [turn.hypotheses() for turn in turns]
        tagged = iter(self.tagger.tag([text for hypotheses in heard for text, _ in hypotheses]))
        acts = [[self._act_text(act) for act in turn.system_acts if self._reads(act)] for turn in turns]
        act_words = iter(self.tagger.split([text for texts in acts for text in texts]))
        featurized = [
            PaperTurn(
                [self._utterance(next(tagged) or [_EMPTY], weight) for _, weight in hypotheses],
                [tuple(next(act_words)) for _ in texts],
            )
            for hypotheses, texts in zip(heard, acts, strict=True)
        ]
        for words, numbers in map(self.cost, featurized):
            if words * numbers > MAX_READING_NUMBERS:
                raise ValueError(f"a turn of {words:,} words matches too many pairs for the paper recipe; use tuned")
        return featurized

    def cost(self, turn: PaperTurn) -> tuple[int, int]:
        """A turn's words, and the numbers that each word adds to the largest tensors."""
        readings = sum(len(utterance.patterns) for utterance in turn.utterances)
        return max(len(u.tokens) for u in turn.utterances), readings * (len(self.ontology.pairs) + 400)

    def stated(self, turn: Turn, features: PaperTurn) -> dict[str, str]:
        """The turn's own labels or, where it has none, the goals of its state that its text spells out."""
        if turn.informs is not None:
            return turn.informs
        text = "".join(f" {token.text.lower()}" for token in features.utterances[0].tokens)
        return {slot: value for slot, value in (turn.state or {}).items() if f" {value.lower()}" in text}

    def collate(self, turns: Sequence[PaperTurn]) -> dict[str, np.ndarray]:
        utterances = [utterance for turn in turns for utterance in turn.utterances]
        words = [[token.text.lower() for token in utterance.tokens] for utterance in utterances]
        vectors, lengths = self._embed(words)
        counts = [len(utterance.patterns) for utterance in utterances]
        firsts = np.cumsum([0, *counts])
        spellings: dict[str, int] = {}
        tags = np.zeros((*vectors.shape[:2], 3), np.int64)
        patterns = np.zeros((firsts[-1], vectors.shape[1], 2), np.float32)
        for row, utterance in enumerate(utterances):
            tags[row, : lengths[row]] = [
                (spellings.setdefault(word, len(spellings)), token.pos, token.entity)
                for word, token in zip(words[row], utterance.tokens, strict=True)
            ]
            patterns[firsts[row] : firsts[row + 1], : lengths[row]] = utterance.patterns

        # All distinct words run through the char-CNN as one string, a separator after each.
        encoded = [[byte + 1 for byte in word.encode()] + [0] * self.config.char_window for word in spellings]
        acts = {act: number for number, act in enumerate(dict.fromkeys(a for turn in turns for a in turn.acts), 1)}
        turn_acts = np.full((len(turns), 1 + max(len(turn.acts) for turn in turns)), -1)
        for row, turn in enumerate(turns):
            turn_acts[row, : 1 + len(turn.acts)] = [0, *(acts[act] for act in turn.acts)]
        act_vectors, act_lengths = self._embed(list(acts) or [("",)])
        return {
            "word_vectors": vectors,
            "word_tags": tags,
            "lengths": lengths,
            "characters": np.concatenate(encoded),
            "character_words": np.repeat(np.arange(len(encoded)), [len(word) for word in encoded]),
            "patterns": patterns,
            "reading_utterances": np.repeat(np.arange(len(utterances)), counts),
            "pair_readings": np.stack([utterance.pair_readings for utterance in utterances]) + firsts[:-1, None],
            "utterance_turns": np.repeat(np.arange(len(turns)), [len(turn.utterances) for turn in turns]),
            "utterance_weights": np.array([utterance.weight for utterance in utterances], np.float32),
            "act_vectors": act_vectors,
            "act_lengths": act_lengths,
            "turn_acts": turn_acts,
        }

    def _matched_text(self, pair: Pair) -> str:
        """The words that set a pair's match bits. "Food" is in the text of every food, so it tells none apart."""
        aliases = self.ontology.spellings(pair.slot, pair.value or "")[1:]
        if self.config.match_values_only and pair.value not in (None, DONTCARE):
            return " ".join([pair.value or "", *aliases])
        return " ".join([_pair_text(pair), *aliases, *self.ontology.slot_aliases.get(pair.slot, [])])

    def _reads(self, act: Act) -> bool:
        return self.config.system_acts and (self.config.all_acts or act.act in ("request", "confirm"))

    def _act_text(self, act: Act) -> str:
        """A confirmation that is worded as the pair that it confirms is easy to match with that pair."""
        is_confirmation = self.config.confirm_as_inform and act.act in _CONFIRMATIONS
        name = "inform" if is_confirmation else name_as_words(act.act)
        return f"{name} {name_as_words(act.slot or '')} {_value_text(act.value or '')}"

    def _embed(self, texts: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        vectors = self.lexicon.pad([[self.lexicon.look_up(word)[0] for word in words] for words in texts])
        return vectors, np.array([len(words) for words in texts])

    def _utterance(self, tokens: list[Token], weight: float) -> Utterance:
        bits: dict[int, list[int]] = defaultdict(list)
        for position, token in enumerate(tokens):
            for bit, form in enumerate((token.text.lower(), token.lemma)):
                for pair in self._pairs_of.get(form, ()):
                    bits[pair].append(2 * position + bit)
        readings: dict[tuple[int, ...], int] = {(): 0}
        pair_readings = np.zeros(len(self.ontology.pairs), np.int64)
        pair_readings[list(bits)] = [readings.setdefault(tuple(on), len(readings)) for on in bits.values()]
        patterns = np.zeros((len(readings), 2 * len(tokens)), bool)
        for on, reading in readings.items():
            patterns[reading, list(on)] = True
        return Utterance(tokens, weight, patterns.reshape(len(readings), -1, 2), pair_readings)


def _value_text(value: str | None) -> str:
    return "none" if value is None else "don't care" if value == DONTCARE else value


def _pair_text(pair: Pair) -> str:
    slot = name_as_words(pair.slot)
    return f"request {slot}" if pair.request else f"inform {slot} {_value_text(pair.value)}"
