"""What an epoch trains on. It depends on the seed and the epoch's number alone, so a run can resume exactly."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from ..dialogue import Dialogue, Turn
from ..ontology import Ontology
from ..processing_sim import SimProcessor
from . import augmentation
from .labels import all_turns, changes, has_asr, hear
from .recipes import Recipe

Generate = Callable[[Ontology, int, str, list[str]], list[Dialogue]]

MIN_EPOCH_DIALOGUES = 600  # a smaller corpus is repeated, and topped up with generated dialogues
_MAX_REPEATS = 4
_TRANSCRIPT_SHARE = 0.1
_INVENTED_DIALOGUES = 10
# Generated dialogues stand in for what an application may pass and a corpus may lack: no acts, or N-best lists.
_GENERATED_CONTEXT_DROPOUT = 0.7
_GENERATED_ASR = 0.3


class Example(NamedTuple):
    turn: Turn
    features: Any


class Batch(NamedTuple):
    processor: SimProcessor
    dialogues: list[list[Example]]

    def tensors(self, state_loss: bool) -> dict[str, Any]:
        dialogues = sorted(self.dialogues, key=len, reverse=True)
        steps = [[turns[step] for turns in dialogues if step < len(turns)] for step in range(len(dialogues[0]))]
        turns, features = zip(*(example for step in steps for example in step), strict=True)
        inputs: dict[str, Any] = {**self.processor.batch(features), "labels": self.processor.labels(turns)}
        if state_loss:
            ontology = self.processor.ontology
            cells = [[ontology.cells.get((s, turn.state.get(s)), -1) for s in ontology.informable] for turn in turns]
            inputs |= {"state_labels": torch.tensor(cells), "step_sizes": list(map(len, steps))}
        return inputs


def make_examples(dialogues: list[list[Turn]], processor: SimProcessor) -> list[list[Example]]:
    """Features for each turn, and its `informs`: what it changes, and what it says again."""
    features = iter(processor.featurizer.featurize([turn for turns in dialogues for turn in turns]))
    examples: list[list[Example]] = []
    for turns in dialogues:
        examples.append([])
        before: dict[str, str] = {}
        for turn in turns:
            state, featurized = turn.state or {}, next(features)
            informs = processor.featurizer.stated(turn, featurized)
            examples[-1].append(Example(turn._replace(informs={**informs, **changes(before, state)}), featurized))
            before = state
    return examples


def make_batches(dialogues: list[list[Example]], processor: SimProcessor, turns: int) -> list[Batch]:
    batches: list[Batch] = []
    size = turns
    for dialogue in dialogues:
        if size + len(dialogue) / 2 > turns:
            batches.append(Batch(processor, []))
            size = 0
        batches[-1].dialogues.append(dialogue)
        size += len(dialogue)
    return batches


class Curriculum:
    def __init__(
        self, dialogues: list[Dialogue], processor: SimProcessor, recipe: Recipe, generate: Generate, seed: int
    ) -> None:
        self.processor, self.recipe, self.generate, self.seed = processor, recipe, generate, seed
        self.turns = len(all_turns(dialogues))
        self._function_words, self._words = augmentation.common_words(processor.lexicon)
        self._spoken = recipe.train_on_asr and has_asr(dialogues)
        # A model that meets many kinds of act comes to lean on one dialogue manager's habits.
        kinds = {act.act for turn in all_turns(dialogues) for act in turn.system_acts} - {
            "request",
            "confirm",
            "inform",
        }
        self._restating = recipe.restating if kinds else 0
        # Annotated once; only augmented text is read again.
        self._heard = {
            kind: make_examples([[hear(turn, kind) for turn in dialogue.turns] for dialogue in dialogues], processor)
            for kind in ("transcript", "nbest")[: 1 + self._spoken]
        }

    def epoch(self, number: int) -> list[Batch]:
        recipe, rng = self.recipe, random.Random(f"{self.seed}/{number}")
        size = len(self._heard["transcript"])
        repeats = max(1, min(_MAX_REPEATS, MIN_EPOCH_DIALOGUES // 2 // max(size, 1))) if recipe.generated else 1
        dialogues = [self._vary(index, rng) for index in range(size) for _ in range(repeats)]
        if recipe.generated:
            count = max(round(recipe.generated * min(size, MIN_EPOCH_DIALOGUES)), MIN_EPOCH_DIALOGUES - len(dialogues))
            dialogues += self._generated(self.processor, count, rng)
        if recipe.spliced and not self._spoken:
            dialogues += self._spliced(round(recipe.spliced * min(size, MIN_EPOCH_DIALOGUES)), rng)
        if not recipe.state_loss:
            dialogues = [[example] for examples in dialogues for example in examples]
        rng.shuffle(dialogues)
        batches = make_batches(dialogues, self.processor, recipe.batch_turns)
        for _ in range(round(recipe.invented * MIN_EPOCH_DIALOGUES / _INVENTED_DIALOGUES)):
            processor = self.processor.with_ontology(
                augmentation.invent_ontology(self._function_words, self._words, rng)
            )
            batches.append(Batch(processor, self._generated(processor, _INVENTED_DIALOGUES, rng)))
        rng.shuffle(batches)
        return batches

    def _vary(self, index: int, rng: random.Random) -> list[Example]:
        examples = self._heard["nbest" if self._spoken and rng.random() > _TRANSCRIPT_SHARE else "transcript"][index]
        original = [example.turn for example in examples]
        turns = self._augment(original, rng)
        return examples if turns is original else make_examples([turns], self.processor)[0]

    def _spliced(self, count: int, rng: random.Random) -> list[list[Example]]:
        typed = [example.turn for examples in self._heard["transcript"] for example in examples if example.turn.user]
        informing = [turn for turn in typed if turn.informs]
        dialogues = [self._augment(augmentation.splice(typed, informing, rng), rng) for _ in range(count) if typed]
        return make_examples(dialogues, self.processor)

    def _augment(self, turns: list[Turn], rng: random.Random) -> list[Turn]:
        # Which values a recogniser confuses is worth learning, and swapping hides it.
        if rng.random() < self.recipe.value_swap / (2 if self._spoken else 1):
            turns = augmentation.swap_values(turns, self.processor.featurizer, rng)
        if self._restating and rng.random() < self._restating:
            turns = augmentation.restate_goals(turns, self._words, rng)
        return self._degrade(turns, self.processor, rng, self.recipe.context_dropout, self.recipe.simulated_asr)

    def _generated(self, processor: SimProcessor, count: int, rng: random.Random) -> list[list[Example]]:
        dropout = _GENERATED_CONTEXT_DROPOUT if self.recipe.context_dropout else 0
        asr = _GENERATED_ASR if self.recipe.simulated_asr else 0
        dialogues = [
            self._degrade(
                [augmentation.add_stray_words(t, self._words, rng) for t in turns], processor, rng, dropout, asr
            )
            for _, turns in self.generate(processor.ontology, count, str(rng.random()), self._words)
        ]
        return make_examples(dialogues, processor)

    def _degrade(
        self, turns: list[Turn], processor: SimProcessor, rng: random.Random, dropout: float, asr: float
    ) -> list[Turn]:
        if rng.random() < dropout:
            turns = augmentation.drop_context(turns, rng)
        if not self._spoken and rng.random() < asr:
            turns = [
                augmentation.simulate_asr(t, processor.featurizer, rng) if rng.random() < 0.5 else t for t in turns
            ]
        return turns
