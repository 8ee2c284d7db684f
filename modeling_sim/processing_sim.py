"""The processor: from turns to tensors, for one ontology."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import numpy as safetensors
from tokenizers import Tokenizer
from transformers import BatchFeature, ProcessorMixin

from .checkpoint import AUTO_MAP, find_file, hub_options, save_code
from .configuration_sim import SimConfig
from .dialogue import Turn, read_dialogue
from .lexicon import Lexicon
from .mention_features import MentionFeaturizer
from .ontology import Ontology
from .pair_features import PairFeaturizer
from .tagger import TAGGER_FILES, Tagger

ONTOLOGY_PREFIX = "ontology_"


class SimProcessor(ProcessorMixin):
    def __init__(self, config: SimConfig, lexicon: Lexicon, ontology: Ontology, tagger: Tagger | None = None) -> None:
        super().__init__()
        self.config, self.lexicon, self.tagger = config, lexicon, tagger
        self.ontology = ontology.with_number_words() if config.number_words else ontology

    def __call__(self, turns: Any, ontology: Any = None, return_tensors: str = "pt") -> BatchFeature:
        """The model's inputs for a list of turns (records or strings) or for one dialogue."""
        if ontology is not None:
            return self.with_ontology(ontology)(turns)
        if return_tensors != "pt":
            raise ValueError(f"return_tensors is {return_tensors!r}; the processor gives PyTorch tensors, 'pt'")
        checked = read_dialogue(turns)
        if not checked:
            raise ValueError("the processor needs at least one turn")
        return BatchFeature(self.batch(self.featurizer.featurize(checked)))

    def __repr__(self) -> str:
        return f"SimProcessor({len(self.ontology.informable)} slots, {len(self.ontology.pairs)} pairs)"

    def with_ontology(self, ontology: Any) -> "SimProcessor":
        return type(self)(self.config, self.lexicon, Ontology.load(ontology), self.tagger)

    @cached_property
    def featurizer(self) -> Any:
        if self.config.scorer == "mention":
            return MentionFeaturizer(self.config, self.lexicon, self.ontology)
        if self.tagger is None:
            raise ValueError("the pair scorer needs a tagger")
        return PairFeaturizer(self.config, self.lexicon, self.ontology, self.tagger)

    @cached_property
    def ontology_inputs(self) -> dict[str, torch.Tensor]:
        return as_tensors({**self.featurizer.ontology_inputs(), "block_slots": self.ontology.block_slots})

    def batch(self, featurized: Sequence[Any]) -> dict[str, torch.Tensor]:
        layout = as_tensors({"goal_cells": self.ontology.goal_cells, "empty_belief": self.ontology.empty_belief()})
        constants = {ONTOLOGY_PREFIX + name: value for name, value in {**self.ontology_inputs, **layout}.items()}
        return {**as_tensors(self.featurizer.collate(featurized)), **constants}

    def labels(self, turns: Sequence[Turn]) -> torch.Tensor:
        """[turns, pairs], from each turn's `informs` and `requests`. Labels outside the ontology have no column."""
        ontology = self.ontology
        cells = np.zeros((len(turns), ontology.goal_cells[-1] + 1), np.float32)
        for row, turn in enumerate(turns):
            goals = [(slot, value or None) for slot, value in (turn.informs or {}).items()]
            cells[row, [ontology.cells[goal] for goal in goals if goal in ontology.cells]] = 1
        requests = np.array([[slot in turn.requests for slot in ontology.requestable] for turn in turns], np.float32)
        return torch.from_numpy(np.concatenate([cells[:, ontology.goal_cells], requests], 1))

    def to_dict(self) -> dict[str, Any]:
        return {
            "processor_class": type(self).__name__,
            "auto_map": {"AutoProcessor": AUTO_MAP["AutoProcessor"]},
            "format_version": self.config.format_version,
        }

    def save_pretrained(self, save_directory: str | os.PathLike[str], **_: Any) -> None:
        folder = Path(save_directory)
        folder.mkdir(parents=True, exist_ok=True)
        save_code(self.config, folder)
        files = {
            "processor_config.json": json.dumps(self.to_dict(), indent=2).encode(),
            "ontology.json": json.dumps(self.ontology.to_dict(), indent=1, ensure_ascii=False).encode(),
            "vocabulary.json": self.lexicon.pieces.to_str().encode(),
            "vectors.safetensors": safetensors.save({"vectors": self.lexicon.table}),
            **(self.tagger.files if self.tagger else {}),
        }
        for name, content in files.items():
            (folder / name).write_bytes(content)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> "SimProcessor":
        def find(name: str) -> Path:
            return find_file(pretrained_model_name_or_path, name, kwargs)

        find("config.json")  # written last: without it the folder is no checkpoint
        config = kwargs.get("config") or SimConfig.from_pretrained(pretrained_model_name_or_path, **hub_options(kwargs))
        pieces = Tokenizer.from_file(str(find("vocabulary.json")))
        lexicon = Lexicon(pieces, safetensors.load_file(find("vectors.safetensors"))["vectors"])
        tagger = Tagger({name: find(name).read_bytes() for name in TAGGER_FILES}) if config.scorer == "pair" else None
        return cls(config, lexicon, Ontology.load(find("ontology.json")), tagger)


def as_tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
