"""The processor: from turns to tensors, for one ontology."""

import json
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from safetensors import numpy as safetensors
from tokenizers import Tokenizer
from transformers import BatchFeature, ProcessorMixin

from .checkpoint import AUTO_MAP, find_file, hub_options, read_checked, with_config, write_folder
from .configuration_sim import SimConfig
from .dialogue import Turn, read_dialogue
from .lexicon import Lexicon
from .mention_features import MentionFeaturizer
from .ontology import Ontology
from .pair_features import PairFeaturizer
from .tagger import TAGGER_FILES, Tagger

ONTOLOGY_PREFIX = "ontology_"


class SimProcessor(ProcessorMixin):
    def __init__(
        self,
        config: SimConfig,
        lexicon: Lexicon,
        ontology: Ontology,
        tagger: Tagger | None = None,
        labelled_slots: Sequence[str] = (),
    ) -> None:
        """`labelled_slots` are those whose values were gathered from training labels."""
        super().__init__()
        self.labelled_slots = list(labelled_slots)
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

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.config, self.lexicon, self.ontology, self.tagger, self.labelled_slots)

    def __repr__(self) -> str:
        return f"SimProcessor({len(self.ontology.informable)} slots, {len(self.ontology.pairs)} pairs)"

    def with_ontology(self, ontology: Any) -> "SimProcessor":
        other = Ontology.load(ontology)
        labelled = [s for s in self.labelled_slots if {*self.ontology.informable[s]} <= {*other.informable.get(s, ())}]
        return type(self)(self.config, self.lexicon, other, self.tagger, labelled)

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
            "labelled_slots": self.labelled_slots,
        }

    def save_pretrained(self, save_directory: str | os.PathLike[str], **_: Any) -> None:
        write_folder(with_config(self.files(), self.config), save_directory)

    def files(self) -> dict[str, bytes]:
        return {
            "processor_config.json": json.dumps(self.to_dict(), indent=2).encode(),
            "ontology.json": json.dumps(self.ontology.to_dict(), indent=1, ensure_ascii=False).encode(),
            "vocabulary.json": self.lexicon.pieces.to_str().encode(),
            "vectors.safetensors": safetensors.save({"vectors": self.lexicon.table}),
            **(self.tagger.files if self.tagger else {}),
        }

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> "SimProcessor":
        source = pretrained_model_name_or_path
        find_file(source, "config.json", kwargs)  # written last: without it the folder is no checkpoint
        config = kwargs.get("config") or SimConfig.from_pretrained(source, **hub_options(kwargs))

        def read(name: str, parse: Callable[[bytes], Any] = bytes) -> Any:
            content = read_checked(source, name, config, kwargs)
            try:
                return parse(content)
            except Exception as error:  # tokenizers raises nothing narrower
                raise ValueError(f"{source}: {name} is damaged: {error}") from None

        pieces, vectors = read("vocabulary.json", Tokenizer.from_buffer), read("vectors.safetensors", safetensors.load)
        tagger = Tagger({name: read(name) for name in TAGGER_FILES}) if config.scorer == "pair" else None
        ontology = Ontology.load(find_file(source, "ontology.json", kwargs))
        labelled = read("processor_config.json", json.loads).get("labelled_slots", ())
        labelled = [slot for slot in labelled if slot in ontology.informable]
        return cls(config, Lexicon(pieces, vectors["vectors"]), ontology, tagger, labelled)


def as_tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
