"""What an epoch trains on. It depends on the seed and the epoch's number alone, so a run can resume exactly."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..dialogue import Dialogue, Turn
from ..ontology import Ontology
from ..processing_sim import SimProcessor
from . import augmentation
from .generator import generate_dialogues
from .labels import all_turns, has_asr, hear, with_tasks
from .objective import Example, paper_example
from .recipes import Recipe
from .schema_variation import SchemaVariation

MIN_EPOCH_DIALOGUES = 600  # a smaller corpus is repeated, and topped up with generated dialogues
_MAX_REPEATS = 4
_TRANSCRIPT_SHARE = 0.1
_INVENTED_DIALOGUES = 5  # for each invented ontology
# Generated dialogues stand in for what an application may pass and a corpus may lack: no acts, or N-best lists.
_GENERATED_CONTEXT_DROPOUT = 0.7
_GENERATED_ASR = 0.3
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


class Curriculum:
    def __init__(
        self,
        dialogues: list[Dialogue],
        processor: SimProcessor,
        recipe: Recipe,
        seed: int,
        rewordings: Sequence[Any] = (),
    ) -> None:
        self.processor, self.recipe, self.seed = processor, recipe, seed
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
        size, own = len(self._lessons["transcript"]), self._own_dialogues
        repeats = max(1, min(_MAX_REPEATS, MIN_EPOCH_DIALOGUES // 2 // max(size, 1))) if recipe.generated else 1
        lessons = [self._vary(index, rng) for index in range(size) for _ in range(repeats)]
        if recipe.generated and own is not None:
            count = max(round(recipe.generated * min(own, MIN_EPOCH_DIALOGUES)), MIN_EPOCH_DIALOGUES - len(lessons))
            lessons += self._generated(self.processor.ontology, count, rng)
        if self._splicer and own:
            count = round(recipe.spliced * min(own, MIN_EPOCH_DIALOGUES))
            spliced = filter(None, (self._splicer.splice(rng) for _ in range(count)))
            lessons += [self._augment(Lesson(turns, self.processor.ontology), rng) for turns in spliced]
        for _ in range(round(recipe.invented * MIN_EPOCH_DIALOGUES / _INVENTED_DIALOGUES) if own is not None else 0):
            ontology = augmentation.invent_ontology(self._function_words, self._words, rng)
            lessons += self._generated(ontology, _INVENTED_DIALOGUES, rng)
        rng.shuffle(lessons)
        batches = [batch for pool in self._pools(lessons) for batch in make_batches(pool, recipe.batch_turns)]
        rng.shuffle(batches)
        return batches

    def _pools(self, lessons: list[Lesson]) -> Iterator[list[Lesson]]:
        """A batch is padded to its largest ontology, so like sizes go together where sizes differ much."""
        if self._own_dialogues == len(self._lessons["transcript"]) or self.recipe.name == "paper":
            yield lessons
            return
        for start in range(0, len(lessons), _SORTED_TOGETHER):
            pool = lessons[start : start + _SORTED_TOGETHER]
            yield sorted(pool, key=lambda lesson: len({*lesson.ontology.slots, *lesson.ontology.requestable}))

    def _processor_for(self, ontology: Ontology | None) -> SimProcessor:
        return self.processor if ontology in (None, self.processor.ontology) else self.processor.with_ontology(ontology)

    def _vary(self, index: int, rng: random.Random) -> Lesson:
        lesson = self._lessons["nbest" if self._spoken and rng.random() > _TRANSCRIPT_SHARE else "transcript"][index]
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

    def _generated(self, ontology: Ontology, count: int, rng: random.Random) -> list[Lesson]:
        dropout = _GENERATED_CONTEXT_DROPOUT if self.recipe.context_dropout else 0
        asr = _GENERATED_ASR if self.recipe.simulated_asr else 0
        labels = self._labels if ontology is self.processor.ontology else {}
        lessons = []
        for dialogue in generate_dialogues(ontology, count, str(rng.random()), self._words, labels):
            turns = [augmentation.add_stray_words(turn, self._words, rng) for turn in dialogue.turns]
            lessons.append(self._degrade(Lesson(turns, ontology), rng, dropout, asr))
        return lessons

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
