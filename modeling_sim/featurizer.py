"""Reads a turn against one ontology: its words, the slots that it names, and the values that it mentions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

from .dialogue import Turn
from .lexicon import Lexicon
from .mentions import (
    ACT,
    ALIKE,
    INSIDE,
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
from .queries import Queries
from .slot import MAX_NAME_CHARACTERS
from .text import WORD, label_key, matching_words, name_as_words
from .words import Word, WordReader

MAX_QUERY_WORDS = 20_000_000
MAX_LINKS = 1_000_000

Naming = tuple[int, int, int, float]  # start, end, the query that is named there, and the share of its name


class TurnFeatures(NamedTuple):
    """The passages lie end to end with gaps around them: the user's hypotheses, best first, then the rest."""

    featurizer: Featurizer
    passages: list[Passage]
    words: list[Word]
    namings: list[Naming]
    typed: list[tuple[str, Mention]]  # all that the parsers found, with its type, even where no slot can hold it
    mentions: list[Mention]
    misfits: list[Misfit]
    doubt: float  # the probability that the speech recogniser gave to none of its hypotheses


class Featurizer:
    def __init__(self, config: Any, lexicon: Lexicon, ontology: Ontology) -> None:
        self.lexicon, self.ontology = lexicon, ontology
        # Copied, because a config is slow to read.
        self._reads_text, self._reads_acts, self._matches = (
            config.system_text,
            config.system_acts,
            config.match_features,
        )
        taught = ontology.usable(config.paraphrases or {}) if ontology.paraphrases is None else ontology.paraphrases

        def spellings(slot: str, value: str) -> list[str]:
            return [*ontology.spellings(slot, value), *taught.get(slot, {}).get(value, ())]

        self.queries = Queries(ontology, lexicon)
        self._parsed, self.paraphrases = ParsedMentions(ontology), Paraphrases(ontology, spellings, lexicon)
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
        namings: list[Naming] = []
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
                namings += self._find_names(passage, own)
                mentions += self._act_mention(passage, *goal) if goal else self._find_values(passage, own)
            if side != ACT and self._parsed.is_needed:
                typed += self._parsed.find(passage, found, turn.now, misfits)
        mentions = without_ambiguous(mentions, misfits) + [mention for _, mention in typed if mention.candidates]
        if turn.proposals:
            mentions += self._parsed.proposed(passages[0], turn.proposals, misfits)
        _check_links(mentions)
        doubt = 0.0 if turn.user or not turn.asr else max(0.0, 1 - sum(score for _, score in turn.asr))
        return TurnFeatures(self, passages, words, namings, typed, mentions, misfits, doubt)

    def _find_names(self, passage: Passage, words: list[Word]) -> list[Naming]:
        """Whole names come last, to override parts."""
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
        if passage.side == ACT:
            return []
        readings, first = [word.as_value for word in words], passage.first
        mentions, named = [], set[int]()
        for start, end, kind, candidates in self._words.values.spans(passage.forms, readings) if any(readings) else ():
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


def _check_links(mentions: list[Mention]) -> None:
    if (size := sum(len(mention.candidates) for mention in mentions)) > MAX_LINKS:
        raise ValueError(f"the turn's mentions could fill a slot in {size:,} ways; the limit is {MAX_LINKS:,}")
