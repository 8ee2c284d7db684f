"""The options of a training run: the arguments of `modeling_sim.train`, and the flags of `sim-dst train`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

PathLike = str | os.PathLike[str]


@dataclass(kw_only=True)
class DataOptions:
    dataset: PathLike | Sequence[PathLike] | None = None
    """A named corpus, a file, a folder or a Hub dataset; or several of these, of which the first gives the ontology."""
    data_dir: PathLike | Sequence[PathLike] | None = None
    """A local copy of each named corpus, in their order, instead of the download."""
    ontology: Any = None
    """A dictionary or a file. With no `dataset`, dialogues are generated for it."""
    csv_labels: str | None = None
    """Whether a CSV row has the whole goal, "state", or only its "changes"."""
    csv_slots: Sequence[str] = ()
    """The CSV columns that are slots."""
    csv_encoding: str | None = None


@dataclass(kw_only=True)
class TrainingOptions(DataOptions):
    output_dir: PathLike
    """Becomes the checkpoint."""
    recipe: str | None = None
    """"tuned", the default, or "paper"."""
    base: PathLike | None = None
    """The checkpoint to fine-tune, as `--from` gives it: by default "base", for English; "none" for random weights."""
    phrases: Any = None
    """A dictionary or a file with the domain's own wording, for the generated dialogues."""
    settings: Mapping[str, Any] | Sequence[str] = ()
    """Changes to the recipe, as a dictionary or as the NAME=VALUE of `--set`."""
    vectors: PathLike | None = None
    """A GloVe file, a spaCy pipeline or a Hub model."""
    spacy_model: PathLike | None = None
    """The paper recipe's tagger."""
    language: str | None = None
    """A code such as "de"; by default it is judged from the dialogues."""
    seed: int = 0
    epochs: int | None = None
    resume: bool = False
    overwrite: bool = False
    mixed_precision: str | None = None
    log_with: Sequence[str] | None = None
    """Accelerate's trackers, such as "tensorboard"."""
    threads: int | None = None


def as_list(one_or_more: Any) -> list[Any]:
    return [one_or_more] if isinstance(one_or_more, str | os.PathLike) else list(one_or_more or ())
