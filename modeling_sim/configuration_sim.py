"""The model's shape and switches. Nothing here depends on an ontology."""

from typing import Any

from transformers import PretrainedConfig

from .checkpoint_reading import FORMAT_VERSION


class SimConfig(PretrainedConfig):
    """The defaults are the paper's; docs/model.md explains each field."""

    model_type = "sim"

    format_version: int = FORMAT_VERSION
    scorer: str = "pair"
    vectors_name: str = ""
    tagger_name: str = ""
    trained_on: list[str] | None = None  # the named corpora whose training splits it has seen
    paraphrases: dict[str, dict[str, list[str]]] | None = None  # by slot and value: aliases that came from phrases
    digests: dict[str, str] | None = None  # SHA-256 of the files that were saved with this config
    vocabulary_from_data: bool = True  # as it was in the releases that did not write this field
    vector_size: int = 300
    hidden_size: int = 125
    dropout: float = 0.1
    variational_dropout: bool = True
    word_dropout: float = 0.1
    match_features: bool = True
    system_acts: bool = True

    # Read by the "pair" scorer
    char_cnn: bool = True
    tag_features: bool = True
    char_size: int = 50
    char_window: int = 3
    char_filters: int = 50
    pos_size: int = 12
    entity_size: int = 8
    entity_types: int = 19
    all_acts: bool = False
    confirm_as_inform: bool = False
    match_values_only: bool = False
    threshold: float = 0.5

    # Read by the "candidates" scorer
    input_size: int = 64
    head_size: int = 96
    candidate_size: int = 48
    topic_size: int = 32
    query_dropout: float = 0.1
    system_text: bool = True
    near_matches: bool = True

    # Fitted on validation data; see confidence.py
    confidence_slope: float = 1.0
    confidence_scale: float = 1.0
    # What format 1 fitted instead: confidence = ceiling * belief ** power
    confidence_ceiling: float = 1.0
    confidence_power: float = 1.0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"this checkpoint has format version {self.format_version}, but this code reads up to "
                f"{FORMAT_VERSION}: upgrade sim-dst, or load it with trust_remote_code=True"
            )
        if self.scorer == "mention":
            raise ValueError(
                f"this is a tuned checkpoint of format {self.format_version}, which only its own code runs: load it "
                "with pipeline or AutoModel and trust_remote_code=True, or train it again with this release"
            )
        if self.scorer not in ("pair", "candidates"):
            raise ValueError(f"scorer is {self.scorer!r}; use 'pair' or 'candidates'")
        super().__post_init__(**kwargs)
