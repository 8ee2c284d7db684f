"""The `dialogue-state-tracking` pipeline: `SimTracker` in the role of a Hugging Face pipeline."""

import multiprocessing
import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import torch
from transformers import Pipeline

from .runtime import SimTracker
from .tracking import Tracker


class SimPipeline(SimTracker, Pipeline):
    """Tracks dialogues in batches, or live through `session()`.

    >>> tracker = pipeline("dialogue-state-tracking", model="runs/demo", trust_remote_code=True)
    >>> tracker("a cheap thai place, and their phone number")[0]["state"]
    {'food': 'thai', 'price range': 'cheap'}
    """

    # The model loads its own processor.
    _load_processor = _load_tokenizer = False
    _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: Any, backend: str | None = None, ontology: Any = None, **kwargs: Any) -> None:
        """The default backend is "onnx" for the `tuned` recipe on a CPU, where ONNX Runtime is installed."""
        if backend not in (None, "torch", "onnx"):
            raise ValueError(f"backend is {backend!r}; use 'torch' or 'onnx'")
        processor = kwargs.pop("processor", None) or model.processor
        if ontology is not None:
            processor = processor.with_ontology(ontology)
        if backend == "onnx":
            kwargs.setdefault("device", "cpu")
        Pipeline.__init__(self, model.eval(), processor=processor, **kwargs)
        self.backend = backend or ("onnx" if self.model.suits_onnx and find_spec("onnxruntime") else "torch")
        SimTracker.__init__(self, self.model, processor, ontology is not None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A forked worker has none of its parent's OpenMP threads, and would wait for them for ever.
        if multiprocessing.parent_process() and multiprocessing.get_start_method() == "fork":
            torch.set_num_threads(1)
        super().__setstate__(state)

    def tracker(self, ontology: Any = None) -> Tracker:
        # A backend holds its own copy of the weights, which training or `load_state_dict` would leave behind.
        if self._weight_edits() != self._edits_when_bound:
            self._start()
        return super().tracker(ontology)

    def _binder(self) -> Callable[[Any], Tracker]:
        self._watched = [weight for weight in self.model.parameters() if not weight.is_inference()]
        self._edits_when_bound = self._weight_edits()
        return self.model.eval().binder(self.backend)

    def _weight_edits(self) -> list[int]:
        return [weight._version for weight in self._watched]

    def save_pretrained(self, save_directory: str | os.PathLike[str], ontology: Any = None, **options: Any) -> None:
        self.model.save_pretrained(save_directory, self.processor.ontology if ontology is None else ontology, **options)

    def push_to_hub(self, repo_id: str, ontology: Any = None, **options: Any) -> Any:
        return self.model.push_to_hub(repo_id, self.processor.ontology if ontology is None else ontology, **options)

    def _sanitize_parameters(self, **unknown: Any) -> tuple[dict[str, Any], ...]:
        if unknown := {name: value for name, value in unknown.items() if name != "local_files_only"}:
            raise ValueError(f"unknown pipeline option: {', '.join(unknown)}")
        return {}, {}, {}
