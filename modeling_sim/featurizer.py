"""Reads a turn against one ontology: its words, how each relates to each query, and the listed values it mentions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .dialogue import Turn
from .lexicon import Lexicon, unit_rows
from .mentions import (
    ACT,
    ALIKE,
    INSIDE,
    NEAR,
    PARSED,
    PART,
    PROPOSED,
    SYSTEM,
    USER,
    WHOLE,
    Candidate,
    Mention,
    Misfit,
    Passage,
    without_ambiguous,
)
from .ontology import Ontology
from .paraphrases import Paraphrases
from .parsed_mentions import ParsedMentions, in_context
from .queries import IS_MISFIT, IS_NAME, IS_VALUE, RELATIONS, Queries
from .slot import MAX_NAME_CHARACTERS, NUMERIC_TYPES
from .text import WORD, label_key, matching_words, name_as_words
from .words import (
    FIRST_OPTION,
    IN_CONTACT,
    IN_DATE,
    IN_NAME,
    IN_NUMBER,
    IN_QUESTION,
    IN_TIME,
    IN_VALUE,
    JOINED,
    LAST_OPTION,
    WORD_FLAGS,
    Word,
    WordReader,
)

_TYPE_FLAGS = {"date": IN_DATE, "time": IN_TIME, "email": IN_CONTACT, "phone": IN_CONTACT}
_TYPE_FLAGS |= dict.fromkeys(NUMERIC_TYPES, IN_NUMBER)
# What a turn as a whole says of a query: the greatest of each relation in the user's words, the system's, and the
# system's question; how like it the user's words and the question are, and their leads; and the recogniser's doubt.
PEAK_FEATURES = 3 * RELATIONS + 4 + 1

MAX_QUERY_WORDS = 20_000_000
MAX_LINKS = 1_000_000


class TurnFeatures(NamedTuple):
    """The passages lie end to end with gaps around them: the user's hypotheses, best first, then the rest."""

    featurizer: "Featurizer"
    passages: list[Passage]
    words: np.ndarray  # [positions, vector size + WORD_FLAGS]
    relations: np.ndarray  # [positions, queries, RELATIONS]
    peaks: np.ndarray  # [queries, PEAK_FEATURES]
    paraphrases: np.ndarray  # [standing candidates, PARAPHRASE_FEATURES]
    mentions: list[Mention]
    misfits: list[Misfit]


class Featurizer:
    def __init__(self, config: Any, lexicon: Lexicon, ontology: Ontology) -> None:
        self.lexicon, self.ontology = lexicon, ontology
        # Copied, because a config is slow to read.
        self._reads_text, self._reads_acts, self._matches = (
            config.system_text,
            config.system_acts,
            config.match_features,
        )
        taught = getattr(config, "paraphrases", None) or {}

        def spellings(slot: str, value: str) -> list[str]:
            return [*ontology.spellings(slot, value), *taught.get(slot, {}).get(value, ())]

        self.queries = Queries(ontology, lexicon)
        self._parsed, self._paraphrases = ParsedMentions(ontology), Paraphrases(ontology, spellings, lexicon)
        self.slots = list(ontology.slots)
        self.slot_rows = {slot: row for row, slot in enumerate(self.slots)}
        self.open_slots = [row for row, slot in enumerate(ontology.slots.values()) if slot.open]
        self._words = WordReader(lexicon, ontology, spellings, self.queries, config.near_matches)

    def read(self, turns: Sequence[Turn]) -> list[TurnFeatures]:
        texts = [[(*part, list(WORD.finditer(part[0]))) for part in self._texts(turn)] for turn in turns]
        for parts in texts:
            if (size := sum(len(found) for *_, found in parts)) * len(self.queries) > MAX_QUERY_WORDS:
                raise ValueError(
                    f"the turn has {size:,} words for {len(self.queries):,} slots and tasks; the limit on their "
                    f"product is {MAX_QUERY_WORDS:,}"
                )
        words = self._words.look_up({match[0] for parts in texts for *_, found in parts for match in found})
        return [self._read_turn(turn, parts, words) for turn, parts in zip(turns, texts, strict=True)]

    def with_proposals(
        self, turn: TurnFeatures, spans: Mapping[tuple[int, int], float], remembered: Collection[Candidate]
    ) -> list[Mention]:
        """The turn's mentions in their context, and one for each proposed span that an open slot could take."""
        if not spans:
            return in_context(turn.mentions, remembered)
        named = {(m.start, m.end, c.slot) for m in turn.mentions if m.kind == WHOLE for c in m.candidates}
        mentions = list(in_context(turn.mentions, remembered))
        for (start, end), probability in sorted(spans.items()):
            passage = next(passage for passage in turn.passages if end <= passage.end)
            text = passage.text[slice(*passage.characters(start, end))]
            key = label_key(text)
            candidates = tuple(Candidate(slot, key) for slot in self.open_slots if (start, end, slot) not in named)
            if candidates and key and len(text) <= MAX_NAME_CHARACTERS:
                mentions.append(Mention(passage, start, end, PROPOSED, probability, candidates))
        _check_links(mentions)
        return mentions

    def _texts(self, turn: Turn) -> Iterator[tuple[str, int, float, tuple[int, str] | None]]:
        """Text, side, weight, and the slot and value that an act names."""
        for text, weight in turn.hypotheses():
            yield text, USER, weight, None
        if turn.system and self._reads_text:
            yield turn.system, SYSTEM, 1.0, None
        for act, name, value in turn.system_acts if self._reads_acts else ():
            slot, text = self.ontology.find_slot(name or ""), f"{name_as_words(act)} {name_as_words(name or '')}"
            # The value of a slot that is no goal, such as an address, says nothing about the goal.
            yield (
                (f"{text} {value}", ACT, 1.0, (self.slot_rows[slot], value))
                if slot and value
                else (text, ACT, 1.0, None)
            )

    def _read_turn(self, turn: Turn, parts: list[Any], known: dict[str, Word]) -> TurnFeatures:
        words, passages, mentions, misfits = [self._words.gap], [], [], list[Misfit]()
        names: list[tuple[int, int, int, float]] = []
        typed: list[tuple[str, Mention]] = []
        for text, side, weight, goal, found in parts:
            own = [known[match[0]] for match in found]
            if not own and side != USER:
                continue
            passage = Passage(text, side, weight, len(words), [m.span() for m in found], [word.form for word in own])
            passages.append(passage)
            words += own
            words.append(self._words.gap)
            if self._matches:
                names += self._find_names(passage, own)
                mentions += self._act_mention(passage, *goal) if goal else self._find_values(passage, own)
            if side != ACT:
                typed += self._parsed.find(passage, found, turn.now, misfits)
        mentions = without_ambiguous(mentions, misfits) + [mention for _, mention in typed if mention.candidates]
        mentions += self._parsed.proposed(passages[0], turn.proposals, misfits)
        _check_links(mentions)

        inputs = np.frombuffer(bytearray().join([word.inputs for word in words]), np.float32).reshape(len(words), -1)
        relations = np.frombuffer(bytearray().join([word.relations for word in words]), np.float32)
        relations = relations.reshape(len(words), -1, RELATIONS)
        flags = inputs[:, -WORD_FLAGS:]
        for passage in passages:
            _flag_passage(passage, flags)
        for start, end, query, share in names:
            flags[start:end, IN_NAME] = 1
            relations[start:end, query, IS_NAME] = share
        for kind, mention in typed:
            flags[mention.start : mention.end, _TYPE_FLAGS[kind]] = mention.strength
        for mention in mentions:
            if mention.kind in (WHOLE, NEAR):
                flags[mention.start : mention.end, IN_VALUE] = 1
            for slot, _ in mention.candidates if mention.kind in (WHOLE, NEAR, PARSED) else ():
                relations[mention.start : mention.end, slot, IS_VALUE] = mention.strength
        _flag_options(mentions, flags)
        for mention, slot, _ in misfits:
            relations[mention.start : mention.end, slot, IS_MISFIT] = 1

        meanings = self.lexicon.stack([word.meaning for word in words])
        system_start = max(passage.end for passage in passages if passage.side == USER)  # a gap, so never past the end
        said, asking = meanings[passages[0].first : passages[0].end], flags[system_start:, IN_QUESTION]
        sentences = unit_rows(np.array([said.sum(0), asking @ meanings[system_start:]]))
        peaks = np.empty((len(self.queries), PEAK_FEATURES), np.float32)
        of_user, of_system = relations[:system_start], relations[system_start:]
        if any(passage.weight < 1 for passage in passages):
            of_user = of_user.copy()
            for passage in passages:
                of_user[passage.first : passage.end] *= passage.weight
        for number, scope in enumerate((of_user, of_system, of_system * asking[:, None, None])):
            peaks[:, number * RELATIONS : (number + 1) * RELATIONS] = scope.max(0)
        peaks[:, 3 * RELATIONS : -1] = self.queries.compare(sentences).T
        peaks[:, -1] = 0.0 if turn.user or not turn.asr else max(0.0, 1 - sum(score for _, score in turn.asr))
        paraphrases = self._paraphrases.compare(said, sentences[0])
        return TurnFeatures(self, passages, inputs, relations, peaks, paraphrases, mentions, misfits)

    def _find_names(self, passage: Passage, words: list[Word]) -> list[tuple[int, int, int, float]]:
        """Start, end, query, and the share of its name that is there. Whole names come last, to override parts."""
        readings, first = [word.as_name for word in words], passage.first
        if not any(readings):
            return []
        found = [
            (position, position + 1, query, share)
            for position, reading in enumerate(readings, first)
            if reading
            for query, share in reading.parts
        ]
        for start, end, kind, queries in self._words.names.spans(passage.forms, readings):
            found += [(first + start, first + end, query, 0.5 if kind == INSIDE else 1.0) for query in queries]
        return sorted(found, key=lambda name: name[-1])

    def _find_values(self, passage: Passage, words: list[Word]) -> list[Mention]:
        readings, first = [word.as_value for word in words], passage.first
        if passage.side == ACT:
            return []
        mentions, named = [], set[int]()
        for start, end, kind, candidates in self._words.values.spans(passage.forms, readings):
            mentions.append(Mention(passage, first + start, first + end, kind, 1.0, tuple(candidates)))
            named.update(range(start, end))
        for index in compress(range(len(words)), [word.as_value or word.alike for word in words]):
            if index in named:
                continue
            word, start = words[index], first + index
            parts = dict(word.as_value.parts) if word.as_value else {}
            mentions += [Mention(passage, start, start + 1, PART, share, (c,)) for c, share in parts.items()]
            if passage.side == USER:
                alike = [(c, cosine) for c, cosine in word.alike if c not in parts]
                mentions += [Mention(passage, start, start + 1, ALIKE, cosine, (c,)) for c, cosine in alike]
        return mentions

    def _act_mention(self, passage: Passage, slot: int, value: str) -> list[Mention]:
        """An act says which slot its value is for, and the value ends its text."""
        forms = matching_words(value)
        listed = [candidate for candidate in self._words.values.targets(forms) if candidate.slot == slot]
        held = self.ontology.find_value(self.slots[slot], value)
        candidates = tuple(listed) or ((Candidate(slot, label_key(held)),) if held else ())
        start = max(passage.end - len(forms), passage.first)
        return (
            [Mention(passage, start, passage.end, WHOLE, 1.0, candidates, (held or value,))]
            if forms and candidates
            else []
        )


def _flag_passage(passage: Passage, flags: np.ndarray) -> None:
    """Its side, the words that touch the one before, and its questions. A system that asks none may still prompt."""
    text, sentence, earlier_end = passage.text, passage.first, -1
    flags[passage.first : passage.end, passage.side] = 1
    prompt_end = passage.end - 1 if passage.side != USER and "?" not in text else None
    for position, (start, end) in enumerate(passage.offsets, passage.first):
        if earlier_end == start or (earlier_end >= 0 and text[earlier_end] == "-"):
            flags[position, JOINED] = 1
        mark, earlier_end = text[start], end
        if mark == "?" or position == prompt_end:
            flags[sentence : position + 1, IN_QUESTION] = 1
        if mark in ".!?" and text[end : end + 1] == " ":
            sentence = position + 1


def _flag_options(mentions: list[Mention], flags: np.ndarray) -> None:
    """So that "the first one" can find its value."""
    options: dict[int, list[Mention]] = {}
    for mention in mentions:
        if mention.passage.side == SYSTEM and mention.kind in (WHOLE, PARSED) and mention.strength == 1:
            options.setdefault(mention.candidates[0].slot, []).append(mention)
    for own in (own for own in options.values() if len(own) > 1):
        flags[own[0].start : own[0].end, FIRST_OPTION] = flags[own[-1].start : own[-1].end, LAST_OPTION] = 1


def _check_links(mentions: list[Mention]) -> None:
    if (size := sum(len(mention.candidates) for mention in mentions)) > MAX_LINKS:
        raise ValueError(f"the turn's mentions could fill a slot in {size:,} ways; the limit is {MAX_LINKS:,}")
