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
from transformers import BatchFeature, ProcessorMixin

from .candidates import Candidates
from .checkpoint import AUTO_MAP, find_file, hub_options, reader_of, with_config, write_folder
from .checkpoint_reading import GRAPH_FILES, WEIGHTS_FILE, resolve_base
from .configuration_sim import SimConfig
from .dialogue import read_dialogue
from .featurizer import Featurizer
from .inputs import Situation, collate_candidates, ontology_arrays
from .lexicon import Lexicon
from .mentions import Candidate
from .ontology import Ontology
from .paper_features import PaperFeaturizer
from .tagger import TAGGER_FILES, Tagger
from .text import label_key
from .turn_arrays import collate_turns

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
        self.ontology = ontology

    def __call__(self, turns: Any, ontology: Any = None, return_tensors: str = "pt") -> BatchFeature:
        """The model's inputs for a list of turns (records or strings). Each is scored alone, as if it came first."""
        if ontology is not None:
            return self.with_ontology(ontology)(turns)
        if return_tensors != "pt":
            raise ValueError(f"return_tensors is {return_tensors!r}; the processor gives PyTorch tensors, 'pt'")
        checked = read_dialogue(turns)
        if not checked:
            raise ValueError("the processor needs at least one turn")
        return BatchFeature(self.batch(self.featurizer.read(checked)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.config, self.lexicon, self.ontology, self.tagger, self.labelled_slots)

    def __repr__(self) -> str:
        return f"SimProcessor({len(self.ontology.informable)} slots, {len(self.ontology.requestable)} requestable)"

    def with_ontology(self, ontology: Any) -> SimProcessor:
        other = Ontology.load(ontology)
        # A list that was only trimmed or renamed still came from the labels.
        earlier = [set(self.ontology.informable[slot]) for slot in self.labelled_slots]
        labelled = [
            slot
            for slot, values in other.informable.items()
            if any(2 * len(old.intersection(values)) >= len(old) for old in earlier)
        ]
        return type(self)(self.config, self.lexicon, other, self.tagger, labelled)

    @cached_property
    def featurizer(self) -> Any:
        if self.config.scorer == "candidates":
            return Featurizer(self.config, self.lexicon, self.ontology)
        if self.tagger is None:
            raise ValueError("the pair scorer needs a tagger")
        return PaperFeaturizer(self.config, self.lexicon, self.ontology, self.tagger)

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates(self.featurizer, self.config.topic_size)

    def batch(self, turns: Sequence[Any]) -> dict[str, torch.Tensor]:
        """The model's inputs, for turns that the featurizer has read."""
        if self.config.scorer == "pair":
            arrays, ontology = self.featurizer.collate(turns), self.featurizer.ontology_inputs()
        else:
            arrays, ontology = self._first_turns(turns), ontology_arrays(self.candidates)
        return as_tensors(arrays | {ONTOLOGY_PREFIX + name: array for name, array in ontology.items()})

    def _first_turns(self, turns: Sequence[Any]) -> dict[str, np.ndarray]:
        candidates, arrays = self.candidates, collate_turns(turns)
        memories = [candidates.with_mentions(candidates.start, turn.mentions) for turn in turns]
        situations = [Situation(t, t.mentions, candidates, memory) for t, memory in zip(turns, memories, strict=True)]
        pair_candidates, first = np.full((len(turns), len(self._goal_columns)), -1), 0
        for row, memory in enumerate(memories):
            for candidate, place in candidates.rows_of(memory).items():
                if candidate in self._goal_columns:
                    pair_candidates[row, self._goal_columns[candidate]] = first + place
            first += len(memory.traces)
        return {
            **arrays.inputs._asdict(),
            **collate_candidates(situations, arrays)._asdict(),
            "traces": np.concatenate([memory.traces for memory in memories]),
            "topics": np.array([memory.topics for memory in memories]),
            "pair_candidates": pair_candidates,
            "request_rows": np.array(self.featurizer.queries.request_rows, np.int64),
        }

    @cached_property
    def _goal_columns(self) -> dict[Candidate, int]:
        rows, goals = self.featurizer.slot_rows, (pair for pair in self.ontology.pairs if not pair.request)
        return {Candidate(rows[slot], label_key(value or "")): column for column, (slot, value, _) in enumerate(goals)}

    def to_dict(self) -> dict[str, Any]:
        return {
            "processor_class": type(self).__name__,
            "auto_map": {"AutoProcessor": AUTO_MAP["AutoProcessor"]},
            "format_version": self.config.format_version,
            "labelled_slots": self.labelled_slots,
        }

    def save_pretrained(self, save_directory: str | os.PathLike[str], **_: Any) -> None:
        # After the model's own `save_pretrained`, the new config.json must still vouch for what that wrote.
        of_model = [Path(save_directory, name) for name in (WEIGHTS_FILE, *GRAPH_FILES)]
        files = self.files() | {path.name: path.read_bytes() for path in of_model if path.exists()}
        write_folder(with_config(files, self.config), save_directory)

    def files(self) -> dict[str, bytes]:
        return {
            "processor_config.json": json.dumps(self.to_dict(), indent=2).encode(),
            "ontology.json": json.dumps(self.ontology.to_dict(), indent=1, ensure_ascii=False).encode(),
            "vocabulary.json": self.lexicon.pieces.to_str().encode(),
            "vectors.safetensors": safetensors.save({"vectors": self.lexicon.table}),
            **(self.tagger.files if self.tagger else {}),
        }

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> SimProcessor:
        source = resolve_base(pretrained_model_name_or_path)
        find_file(source, "config.json", kwargs)  # written last: without it the folder is no checkpoint
        config = kwargs.get("config") or SimConfig.from_pretrained(source, **hub_options(kwargs))
        reader = reader_of(source, config, kwargs)
        tagger = Tagger({name: reader.read(name) for name in TAGGER_FILES}) if config.scorer == "pair" else None
        ontology = Ontology.load(find_file(source, "ontology.json", kwargs))
        labelled = reader.read("processor_config.json", json.loads).get("labelled_slots", ())
        labelled = [slot for slot in labelled if ontology.informable.get(slot)]
        return cls(config, reader.lexicon(), ontology, tagger, labelled)


def as_tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
