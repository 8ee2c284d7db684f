"""Runs the model over dialogues and decodes beliefs into results. Sessions, batches and validation all come here."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from itertools import chain
from typing import Any

import numpy as np
import torch

from .confidence import calibrator
from .dialogue import Turn
from .onnx_backend import onnx_step
from .ontology import BLOCK

Result = dict[str, Any]
Step = Callable[[np.ndarray, dict[str, np.ndarray]], Sequence[np.ndarray]]

BATCH_SIZE = 64
_BATCH_NUMBERS = 4_000_000  # bounds a batch's memory, whatever the ontology and the length of turns
_GROUP_DIALOGUES = 1_024
_MAX_THREADS = 3  # beyond this they wait for the GIL


class Tracker:
    """A model bound to one ontology, which is encoded once. It holds no dialogue's state, so threads can share it."""

    def __init__(self, model: Any, processor: Any, backend: str = "torch") -> None:
        # Beliefs are products of many small numbers, which half precision loses.
        self.model = model = model if model.dtype == torch.float32 else deepcopy(model).float()
        self._confidence = calibrator(model.config)
        self.ontology, self.featurizer = processor.ontology, processor.featurizer
        self._device = model.device
        with torch.no_grad():
            inputs = {name: value.to(self._device) for name, value in processor.ontology_inputs.items()}
            self._encoded = model.encode_ontology(inputs)
        self._cells = len(self.ontology.block_slots) * BLOCK
        self._step: Step = self._torch_step
        self._onnx = backend == "onnx"
        if self._onnx:
            sample = self.featurizer.collate(self.featurizer.featurize([Turn("a b")]))
            self._step = onnx_step(model, self._encoded, self.ontology.empty_belief(), sample)

    def track(self, dialogues: Sequence[Sequence[Turn]], batch_size: int = BATCH_SIZE) -> list[list[Result]]:
        def track_group(group: Sequence[Sequence[Turn]]) -> list[list[Result]]:
            return self._run(group, self.featurizer.featurize, self.decode, batch_size)

        # PyTorch shares out each operation itself. ONNX Runtime gets a group per thread, and releases the GIL.
        threads = min(torch.get_num_threads(), _MAX_THREADS, len(dialogues) // batch_size) if self._onnx else 1
        if threads <= 1:
            return list(chain.from_iterable(map(track_group, self._groups(dialogues))))
        with ThreadPoolExecutor(threads) as pool:
            return list(chain.from_iterable(pool.map(track_group, self._groups(dialogues, threads))))

    def track_featurized(self, dialogues: Sequence[Sequence[Any]]) -> list[list[Result]]:
        return [results for group in self._groups(dialogues) for results in self._run(group, list, self.decode)]

    def beliefs(self, dialogues: Sequence[Sequence[Turn]]) -> Iterator[list[dict[str, dict[str | None, float]]]]:
        """For each dialogue, every turn's distributions."""
        for group in self._groups(dialogues):
            yield from self._run(group, self.featurizer.featurize, lambda rows, _: list(map(self.distributions, rows)))

    def advance(self, belief: np.ndarray, turn: Turn, evidence: bool = False) -> tuple[np.ndarray, Result]:
        """One turn of one dialogue."""
        featurized = self.featurizer.featurize([turn])
        inputs = self.featurizer.collate(featurized)
        after, requests = self._step(belief, inputs)[:2]
        result = self.decode(after, requests)[0]
        if evidence:
            attention = self._torch_step(belief, inputs)[2]
            before, state = self.state(belief), result["state"]
            result["evidence"] = {
                slot: self._evidence(turn, featurized[0], attention, (slot, state.get(slot)))
                for slot in self.ontology.informable
                if before.get(slot) != state.get(slot)
            }
        return after, result

    def state(self, belief: np.ndarray) -> dict[str, str]:
        return self.decode(belief, np.zeros((1, 0)))[0]["state"]

    def distributions(self, belief: np.ndarray) -> dict[str, dict[str | None, float]]:
        """One dialogue's belief, by slot and value; None is "not set"."""
        flat = belief.ravel()
        cells = np.flatnonzero(flat)
        distributions: dict[str, dict[str | None, float]] = {}
        for cell, probability in zip(cells.tolist(), flat[cells].tolist(), strict=True):
            slot, value = self.ontology.goal_of_cell[cell]
            distributions.setdefault(slot, {})[value] = probability
        return distributions

    def decode(self, belief: np.ndarray, requests: np.ndarray) -> list[Result]:
        """Each slot's likeliest value, and every request with a probability above one half."""
        flat = belief.reshape(len(belief), -1)
        rows, cells = (flat > 0).nonzero()
        goals = self.ontology.goal_of_cell
        best: list[dict[str, tuple[float, str | None]]] = [{} for _ in flat]
        for row, cell, probability in zip(rows.tolist(), cells.tolist(), flat[rows, cells].tolist(), strict=True):
            slot, value = goals[cell]
            if slot not in best[row] or probability > best[row][slot][0]:
                best[row][slot] = probability, value

        results: list[Result] = []
        for slots in best:
            state, confidence, joint = {}, {}, 1.0
            for slot, (probability, value) in slots.items():
                certainty = self._confidence(min(probability, 1.0), value is not None)
                if value is not None:
                    state[slot], confidence[slot] = value, round(certainty, 4)
                joint *= certainty
            results.append(
                {"state": state, "requests": [], "confidence": confidence, "joint_confidence": round(joint, 4)}
            )
        rows, columns = (requests > 0).nonzero()
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            results[row]["requests"].append(self.ontology.requestable[column])
        return results

    def _torch_step(self, belief: np.ndarray, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        with torch.inference_mode():
            tensors = {name: torch.as_tensor(array, device=self._device) for name, array in inputs.items()}
            outputs = self.model.step(self._encoded, torch.as_tensor(belief, device=self._device), tensors)
            return [output.cpu().numpy() for output in outputs]

    def _groups(self, dialogues: Sequence[Any], at_least: int = 1) -> Iterator[Sequence[Any]]:
        size = max(1, min(_GROUP_DIALOGUES, -(-len(dialogues) // at_least), _BATCH_NUMBERS // self._cells))
        return (dialogues[start : start + size] for start in range(0, len(dialogues), size))

    def _run(
        self,
        dialogues: Sequence[Sequence[Any]],
        featurize: Callable[[list[Any]], list[Any]],
        read: Callable[[np.ndarray, np.ndarray], list[Any]],
        batch_size: int = BATCH_SIZE,
    ) -> list[list[Any]]:
        """All first turns, then all second turns, and so on."""
        beliefs = self.ontology.empty_belief(len(dialogues))
        results: list[list[Any]] = [[] for _ in dialogues]
        active, step = list(range(len(dialogues))), 0
        while active := [index for index in active if len(dialogues[index]) > step]:
            turns = dict(zip(active, featurize([dialogues[index][step] for index in active]), strict=True))
            for batch in self._batches(turns, batch_size):
                inputs = self.featurizer.collate([turns[index] for index in batch])
                belief, requests = self._step(beliefs[batch], inputs)[:2]
                beliefs[batch] = belief
                for index, result in zip(batch, read(belief, requests), strict=True):
                    results[index].append(result)
            step += 1
        return results

    def _batches(self, turns: dict[int, Any], batch_size: int) -> Iterator[list[int]]:
        """Turns of like length together, so that little is spent on padding."""
        batch: list[int] = []
        widest = 0
        for (words, numbers), index in sorted((self.featurizer.cost(turn), index) for index, turn in turns.items()):
            if batch and (len(batch) == batch_size or (len(batch) + 1) * words * max(widest, numbers) > _BATCH_NUMBERS):
                yield batch
                batch, widest = [], 0
            batch.append(index)
            widest = max(widest, numbers)
        yield batch

    def _evidence(self, turn: Turn, features: Any, attention: np.ndarray, goal: tuple[str, str | None]) -> list[Result]:
        text = turn.hypotheses()[0][0]
        words = self.featurizer.attended(turn, features, attention, goal)
        top = max((weight for _, _, weight in words), default=0)
        return [
            {"text": text[start:end], "start": start, "end": end, "weight": round(weight, 4)}
            for start, end, weight in words
            if end > start and weight >= top / 4
        ]
