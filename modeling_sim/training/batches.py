"""What an epoch trains on. It depends on the seed and the epoch's number alone, so a run can resume exactly."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..dialogue import Dialogue, Turn
from ..ontology import Ontology
from ..processing_sim import SimProcessor
from . import augmentation
from .generator import generate_dialogues
from .invented_ontology import invent_ontology
from .labels import all_turns, has_asr, hear, with_tasks
from .objective import Example, paper_example
from .phrase_bank import bank_dialogues, everyday_words
from .phrases import Phrases
from .recipes import Recipe
from .schema_variation import SchemaVariation
from .withholding import withhold_paraphrases

_MAX_REPEATS = 6
_TRANSCRIPT_SHARE = 0.1
_DIALOGUES_PER_ONTOLOGY = 4  # of the bank's and the invented ones, since each takes time to index
_DIALOGUES_PER_WITHHOLDING = 75
# Generated dialogues stand in for what an application may pass and a corpus may lack: no acts, or N-best lists.
_GENERATED_CONTEXT_DROPOUT = 0.8
_GENERATED_ASR = 0.15
_KEPT_PROCESSORS = 128
_SORTED_TOGETHER = 256  # dialogues, from which batches of like size are drawn


class Lesson(NamedTuple):
    """A dialogue to train on. Its processor is made only when its batch comes, since each may need its own."""

    turns: list[Turn]
    ontology: Ontology
    features: Sequence[Any] | None = None


def make_batches(lessons: Sequence[Lesson], turns: int) -> list[list[Lesson]]:
    batches: list[list[Lesson]] = []
    size = turns
    for lesson in lessons:
        if size + len(lesson.turns) / 2 > turns:
            batches.append([])
            size = 0
        batches[-1].append(lesson)
        size += len(lesson.turns)
    return batches


def _by_size(lessons: list[Lesson]) -> Iterator[list[Lesson]]:
    for start in range(0, len(lessons), _SORTED_TOGETHER):
        pool = lessons[start : start + _SORTED_TOGETHER]
        yield sorted(pool, key=lambda lesson: len({*lesson.ontology.slots, *lesson.ontology.requestable}))


class Curriculum:
    def __init__(
        self,
        dialogues: list[Dialogue],
        processor: SimProcessor,
        recipe: Recipe,
        seed: int,
        rewordings: Sequence[Any] = (),
        phrases: Phrases | None = None,
    ) -> None:
        self.processor, self.recipe, self.seed = processor, recipe, seed
        self._phrases, self._paraphrases = phrases, processor.ontology.usable(processor.config.paraphrases or {})
        self.turns = len(all_turns(dialogues))
        self.processor_for = lru_cache(_KEPT_PROCESSORS)(self._processor_for)
        self._function_words, self._words = augmentation.common_words(processor.lexicon)
        self._variation = SchemaVariation(dialogues, rewordings, self._words)
        self._spoken = recipe.train_on_asr and has_asr(dialogues)
        # A model that meets many kinds of act comes to lean on one dialogue manager's habits.
        kinds = {act.act for turn in all_turns(dialogues) for act in turn.system_acts}
        self._restating = recipe.restating if kinds - {"request", "confirm", "inform"} else 0
        self._lessons = {kind: self.lessons(dialogues, kind) for kind in ("transcript", "nbest")[: 1 + self._spoken]}
        # Only dialogues of the checkpoint's ontology can be joined by generated and spliced ones.
        own = [lesson.turns for lesson in self._lessons["transcript"] if lesson.ontology is processor.ontology]
        self._own_dialogues = len(own) if own or not dialogues else None
        self._splicer = augmentation.Splicer(own, processor.featurizer) if recipe.spliced and not self._spoken else None
        self._labels = augmentation.open_labels(dialogues, processor.ontology)

    def lessons(self, dialogues: list[Dialogue], heard: str | None = None) -> list[Lesson]:
        lessons = []
        for dialogue in dialogues:
            ontology = dialogue.ontology or self.processor.ontology
            turns = [hear(turn, heard) for turn in dialogue.turns] if heard else dialogue.turns
            if self.recipe.name == "paper":  # tagged once, since the tagger is slow
                _, turns, features = paper_example(self.processor, turns)
                lessons += [
                    Lesson([turn], ontology, features=[own]) for turn, own in zip(turns, features or (), strict=True)
                ]
            else:
                lessons.append(Lesson(with_tasks(turns, ontology), ontology))
        return lessons

    def examples(self, batch: list[Lesson]) -> list[Example]:
        return [Example(self.processor_for(one.ontology), one.turns, one.features) for one in batch]

    def epoch(self, number: int) -> list[list[Lesson]]:
        recipe, rng = self.recipe, random.Random(f"{self.seed}/{number}")
        size, own, wanted = len(self._lessons["transcript"]), self._own_dialogues, recipe.epoch_dialogues
        repeats = max(1, min(_MAX_REPEATS, wanted // 2 // max(size, 1))) if recipe.generated else 1
        lessons = [self._vary(index, rng) for index in self._share_of_corpus(number) for _ in range(repeats)]
        if recipe.generated and own is not None:
            count = max(round(recipe.generated * min(own, wanted)), wanted - len(lessons))
            lessons += self._own_generated(count, rng)
        if self._splicer and own:
            spliced = filter(None, (self._splicer.splice(rng) for _ in range(round(recipe.spliced * min(own, wanted)))))
            lessons += [self._augment(Lesson(turns, self.processor.ontology), rng) for turns in spliced]
        groups = [[lesson] for lesson in lessons]
        for _ in range(round(recipe.invented * wanted / _DIALOGUES_PER_ONTOLOGY)):
            ontology, phrases = invent_ontology(self._function_words, self._words, rng)
            groups.append(self._generated(ontology, phrases, _DIALOGUES_PER_ONTOLOGY, rng))
        for _ in range(round(recipe.bank * wanted / _DIALOGUES_PER_ONTOLOGY)):
            ontology, dialogues = bank_dialogues(_DIALOGUES_PER_ONTOLOGY, rng, self._words, bool(self._paraphrases))
            groups.append([self._roughen(Lesson(turns, ontology), rng) for turns in dialogues])
        rng.shuffle(groups)
        lessons = [lesson for group in groups for lesson in group]
        # A batch is padded to its largest ontology, so like sizes go together where sizes differ much.
        pools = _by_size(lessons) if own is None and size and recipe.name != "paper" and not recipe.bank else [lessons]
        batches = [batch for pool in pools for batch in make_batches(pool, recipe.batch_turns)]
        rng.shuffle(batches)
        return batches

    def _share_of_corpus(self, epoch: int) -> list[int]:
        """Successive epochs take successive parts of one shuffled order."""
        order = list(range(len(self._lessons["transcript"])))
        random.Random(self.seed).shuffle(order)
        count = round(self.recipe.corpus_share * len(order))
        return [order[place % len(order)] for place in range((epoch - 1) * count, epoch * count)]

    def _processor_for(self, ontology: Ontology | None) -> SimProcessor:
        return self.processor if ontology in (None, self.processor.ontology) else self.processor.with_ontology(ontology)

    def _vary(self, index: int, rng: random.Random) -> Lesson:
        lesson = self._lessons["nbest" if self._spoken and rng.random() > _TRANSCRIPT_SHARE else "transcript"][index]
        if self.recipe.trimmed and rng.random() < self.recipe.trimmed:
            lesson = lesson._replace(turns=augmentation.trim_farewells(lesson.turns))
        if lesson.ontology is not self.processor.ontology:
            lesson = Lesson(*self._variation.vary(lesson.turns, lesson.ontology, rng, self.recipe.reworded))
        return self._augment(lesson, rng)

    def _augment(self, lesson: Lesson, rng: random.Random) -> Lesson:
        turns, is_own = lesson.turns, lesson.ontology is self.processor.ontology
        # Which values a recogniser confuses is worth learning, and swapping hides it.
        if is_own and rng.random() < self.recipe.value_swap / (2 if self._spoken else 1):
            turns = augmentation.swap_values(turns, self.processor.featurizer, rng, self._labels, self._words)
        if self._restating and rng.random() < self._restating:
            turns = augmentation.restate_goals(turns, self._words, rng)
        asr = self.recipe.simulated_asr if is_own else 0
        return self._degrade(lesson._replace(turns=turns), rng, self.recipe.context_dropout, asr)

    def _own_generated(self, count: int, rng: random.Random) -> list[Lesson]:
        ontology, phrases, lessons = self.processor.ontology, self._phrases, []
        if not (self._paraphrases and phrases):
            return self._generated(ontology, phrases, count, rng, self._labels)
        for start in range(0, count, _DIALOGUES_PER_WITHHOLDING):
            spoken, known = withhold_paraphrases(self._paraphrases, phrases, ontology, everyday_words(), rng)
            lessons += self._generated(known, spoken, min(_DIALOGUES_PER_WITHHOLDING, count - start), rng, self._labels)
        return lessons

    def _generated(
        self,
        ontology: Ontology,
        phrases: Phrases | None,
        count: int,
        rng: random.Random,
        labels: Mapping[str, list[str]] | None = None,
    ) -> list[Lesson]:
        dialogues = generate_dialogues(ontology, count, str(rng.random()), self._words, labels, phrases)
        asr = _GENERATED_ASR if self.recipe.simulated_asr else 0
        return [self._roughen(Lesson(dialogue.turns, ontology), rng, asr) for dialogue in dialogues]

    def _roughen(self, lesson: Lesson, rng: random.Random, asr: float = 0.0) -> Lesson:
        turns = [augmentation.add_stray_words(turn, self._words, rng) for turn in lesson.turns]
        dropout = _GENERATED_CONTEXT_DROPOUT if self.recipe.context_dropout else 0
        return self._degrade(lesson._replace(turns=turns), rng, dropout, asr)

    def _degrade(self, lesson: Lesson, rng: random.Random, dropout: float, asr: float) -> Lesson:
        turns = lesson.turns
        if rng.random() < dropout:
            turns = augmentation.drop_context(turns, rng)
        if not self._spoken and rng.random() < asr:
            featurizer = self.processor_for(lesson.ontology).featurizer
            turns = [augmentation.simulate_asr(turn, featurizer, rng) if rng.random() < 0.5 else turn for turn in turns]
        if rng.random() < self.recipe.lower_case:
            turns = [turn._replace(user=turn.user and turn.user.lower()) for turn in turns]
        return lesson._replace(turns=turns)
