"""The training loop, on Accelerate."""

import copy
import gc
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch.optim.swa_utils import get_ema_multi_avg_fn
from tqdm.auto import tqdm

from ..configuration_sim import FORMAT_VERSION
from ..dialogue import Dialogue
from ..modeling_sim import SimModel
from ..stepping import decode
from ..tracking import Tracker, by_ontology
from .batches import Curriculum, Lesson, make_batches
from .metrics import MEASURES, Outcomes, fit_confidence
from .objective import CandidateObjective, PaperObjective
from .optimizer import Optimizer

_MIN_EPOCHS = 2
_LOSS_DIALOGUES = 200  # of the validation split, for its loss
_CALIBRATION_DIALOGUES = 500
_WARMUP = 0.03


class Trainer:
    def __init__(
        self, model: SimModel, curriculum: Curriculum, validation: list[Dialogue], accelerator: Accelerator
    ) -> None:
        self.curriculum, self.validation, self.accelerator = curriculum, validation, accelerator
        self.recipe, self.processor = curriculum.recipe, curriculum.processor
        recipe, turns = self.recipe, max(curriculum.turns, 1)
        affordable = max(_MIN_EPOCHS, recipe.turn_budget // turns)
        self.epochs = min(recipe.epochs, affordable) if recipe.turn_budget else recipe.epochs
        self.history: list[dict[str, float]] = []

        model.config.format_version = FORMAT_VERSION  # a fine-tuned model is calibrated anew
        self.model = model.to(accelerator.device)
        # The copy that is validated and kept: the moving average of the weights, in full precision.
        self.kept = SimModel(model.config, self.processor).to(accelerator.device).eval()
        self.kept.load_state_dict(model.state_dict())
        self._start = self._best = copy.deepcopy(self.kept.state_dict())
        self._objective = PaperObjective if recipe.name == "paper" else CandidateObjective
        optimizer = Optimizer(model, recipe)
        self._network, self._optimizer = accelerator.prepare(self._objective(model), optimizer)
        self._validation_lessons = curriculum.lessons(_sample(validation, _LOSS_DIALOGUES))

    @property
    def best_epoch(self) -> int:
        """By validation joint goal, then by validation loss."""
        if self.recipe.keep_last:
            return len(self.history)
        return int(max(self.history, key=lambda row: (row["joint_goal"], -row["validation_loss"]))["epoch"])

    def state(self) -> dict[str, Any]:
        scaler = self.accelerator.scaler
        parts = {"model": self.model, "kept": self.kept, "optimizer": self._optimizer, "scaler": scaler}
        return {"best": self._best, "history": self.history, **{n: p.state_dict() for n, p in parts.items() if p}}

    def restore(self, state: dict[str, Any]) -> None:
        self._best, self.history = state["best"], state["history"]
        self.model.load_state_dict(state["model"])
        self.kept.load_state_dict(state["kept"])
        self._optimizer.load_state_dict(state["optimizer"])
        if self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(state["scaler"])

    def train(self, save: Callable[[dict[str, Any]], None], label: str, calibrates: bool) -> Outcomes:
        """Runs the remaining epochs. `kept` ends as the best of them, calibrated; its validation is returned."""
        for epoch in range(len(self.history) + 1, self.epochs + 1):
            started = time.perf_counter()
            row = {"epoch": epoch, "train_loss": self._train_epoch(epoch)}
            with self._anchored():
                row["validation_loss"], scores = self._validation_loss(), self._validate().scores()
                row |= {name: scores[name] for name in (*MEASURES, "turns")}
                self.history.append(row | {"seconds": time.perf_counter() - started})
                if self.best_epoch == epoch:
                    self._best = copy.deepcopy(self.kept.state_dict())
            self.accelerator.log(self.history[-1], step=epoch)
            if self.accelerator.is_main_process:
                save(self.state())
                print(_summary(self.history[-1], self.epochs, label), file=sys.stderr)
        self.kept.load_state_dict(self._best)
        if calibrates:
            self._calibrate()
        return self._validate()

    @contextmanager
    def _anchored(self) -> Iterator[None]:
        """Takes `kept` part of the way back to the starting weights, which restores much that it has forgotten."""
        average, share = copy.deepcopy(self.kept.state_dict()), self.recipe.anchoring
        self.kept.load_state_dict({name: weight.lerp(self._start[name], share) for name, weight in average.items()})
        yield
        self.kept.load_state_dict(average)

    def _calibrate(self) -> None:
        dialogues = _sample(self.validation, _CALIBRATION_DIALOGUES)
        beliefs = self._track(dialogues, Tracker.beliefs)
        top = [
            [
                decode(belief, (dialogue.ontology or self.processor.ontology).slots[slot].multiple)[1]
                for slot, belief in turn.items()
            ]
            for dialogue, turns in zip(dialogues, beliefs, strict=True)
            for turn in turns
        ]
        right = Outcomes(dialogues, self._track(dialogues, Tracker.track), self.processor.ontology).right["joint_goal"]
        self.kept.config.confidence_slope, self.kept.config.confidence_scale = fit_confidence(top, right)

    def _train_epoch(self, epoch: int) -> float:
        accelerator, recipe = self.accelerator, self.recipe
        torch.manual_seed(hash((self.curriculum.seed, epoch, accelerator.process_index)))
        self._network.train()
        batches, total = self.curriculum.epoch(epoch), 0.0
        gc.collect()
        gc.freeze()  # or the collector walks the corpus and all these batches again and again
        hidden = None if accelerator.is_main_process else True
        for step, batch in enumerate(tqdm(batches, f"Epoch {epoch}/{self.epochs}", leave=False, disable=hidden)):
            progress = (epoch - 1 + (step + 0.5) / len(batches)) / self.epochs
            for group in self._optimizer.param_groups:
                group["lr"] = recipe.learning_rate * (min(progress / _WARMUP, 1 - progress) if recipe.decay else 1)
            # Processes split each batch and weigh their part by its turns, so the gradient is that of one process.
            own = self._share(batch)
            weight = accelerator.num_processes * _count_turns(own) / _count_turns(batch)
            loss = self._network(self.curriculum.examples(own or batch[:1])) * weight
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(self.model.parameters(), recipe.max_gradient_norm)
            self._optimizer.step()
            self._optimizer.zero_grad()
            steps = (epoch - 1) * len(batches) + step
            average = get_ema_multi_avg_fn(min(recipe.averaging, steps / (steps + 10)))
            average(list(self.kept.parameters()), list(self.model.parameters()), None)
            total += loss.item()
        mean = sum(gather_object([total])) / accelerator.num_processes / len(batches)
        if mean != mean:
            raise ValueError(f"the loss became NaN in epoch {epoch}; try a lower --set learning_rate")
        return mean

    @torch.no_grad()
    def _validation_loss(self) -> float:
        # In training's own arithmetic but without dropout: the floors of tracking would hide small differences.
        objective, total = self._objective(self.kept), 0.0
        if self.recipe.name == "tuned":
            self.kept.scorer.update.train()
        for batch in self._share(make_batches(self._validation_lessons, 2 * self.recipe.batch_turns)):
            total += objective(self.curriculum.examples(batch)).item() * _count_turns(batch)
        self.kept.eval()
        return sum(gather_object([total])) / _count_turns(self._validation_lessons)

    def _validate(self) -> Outcomes:
        return Outcomes(self.validation, self._track(self.validation, Tracker.track), self.processor.ontology)

    def _track(self, dialogues: list[Dialogue], method: Callable[[Tracker, list[Any]], Any]) -> list[Any]:
        """Each process tracks its share, and all get every dialogue's answer."""
        bind = self.kept.binder()

        def run(ontology: Any, turns: list[Any]) -> Any:
            return method(bind(self.curriculum.processor_for(ontology)), turns)

        answers = zip(self._share(list(range(len(dialogues)))), by_ontology(self._share(dialogues), run), strict=True)
        return [answer for _, answer in sorted(gather_object(list(answers)), key=lambda pair: pair[0])]

    def _share(self, items: list[Any]) -> list[Any]:
        return items[self.accelerator.process_index :: self.accelerator.num_processes]


def _sample(dialogues: list[Dialogue], most: int) -> list[Dialogue]:
    return dialogues[:: -(-len(dialogues) // most)]


def _count_turns(lessons: list[Lesson]) -> int:
    return sum(len(lesson.turns) for lesson in lessons)


def _summary(row: dict[str, float], epochs: int, label: str) -> str:
    return (
        f"epoch {row['epoch']:>2}/{epochs}  loss {row['train_loss']:.3f}  {label}validation: "
        f"loss {row['validation_loss']:.3f}  joint goal {row['joint_goal']:.1%}  "
        f"turn request {row['turn_request']:.1%}  ({row['seconds']:.1f} s)"
    )
