"""A recipe is a set of values for the model's config and for the training loop."""

import json
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any

from ..configuration_sim import SimConfig

LARGE_CORPUS_TURNS = 30_000
_FEW_DIALOGUES, _MANY_DIALOGUES = 100, 1_000


@dataclass(frozen=True)
class Recipe:
    name: str
    vectors: str
    multilingual_vectors: str | None = None
    spacy_model: str | None = None
    model: dict[str, Any] = field(default_factory=dict)

    epochs: int = 25  # fewer on a large corpus, so that it sees about `turn_budget` turns (0 for no budget)
    turn_budget: int = 100_000
    batch_turns: int = 50
    learning_rate: float = 1e-3
    decay: bool = False
    orthogonal_steps: bool = False
    max_gradient_norm: int = 2
    weight_decay: float = 0.0
    averaging: float = 0.0  # the decay of a moving average of the weights; 0 for none
    keep_last: bool = False  # and not the epoch that is best on validation data
    anchoring: float = 0.0  # the share of the starting weights in the final ones
    train_on_asr: bool = False

    epoch_dialogues: int = 600  # a smaller corpus is repeated, and topped up with generated dialogues
    corpus_share: float = 1.0  # of the labelled dialogues, that one epoch takes

    # Augmentation, each as a share of the training dialogues
    bank: float = 0.0
    borrowed_phrases: bool = False
    value_swap: float = 0.0
    spliced: float = 0.0
    generated: float = 0.0
    invented: float = 0.0
    context_dropout: float = 0.0
    simulated_asr: float = 0.0
    restating: float = 0.0
    reworded: float = 0.0
    lower_case: float = 0.0
    trimmed: float = 0.0

    def for_large_corpus(self, many_ontologies: bool) -> Recipe:
        """Much data feeds a wider model in larger batches, and needs less dropout."""
        if self.name == "paper":
            return self
        model = {**self.model, "hidden_size": 128, "input_size": 128, "candidate_size": 64, "dropout": 0.05}
        batch_turns = 64
        if many_ontologies:  # then it is for unseen slots, which only the likeness of words can tell apart
            model["query_dropout"], batch_turns = 0.2, 96
        shorter = replace(self, epochs=3, turn_budget=500_000, bank=0.0, invented=0.0, trimmed=0.8, reworded=0.45)
        steps = replace(shorter, batch_turns=batch_turns, learning_rate=6e-3, orthogonal_steps=True, averaging=0.98)
        return replace(steps, model=model)

    def for_fine_tuning(self, dialogues: int) -> Recipe:
        """A model that already reads dialogues needs fewer and smaller steps, and the bank keeps it from forgetting."""
        if self.name == "paper":
            return self
        # The less real data there is, the more of what the model knew is worth keeping.
        anchoring = 0.0 if dialogues > _MANY_DIALOGUES else 0.2 if dialogues else 0.4
        tuning = replace(self, orthogonal_steps=True, invented=0.0, anchoring=anchoring)
        if dialogues > _FEW_DIALOGUES:
            mixture = replace(tuning, spliced=0.15, generated=0.25, bank=min(self.bank, 0.03))
            return replace(mixture, epochs=min(self.epochs, 4), learning_rate=3e-3)
        # Validation is then mostly generated, and cannot tell which epoch is best on real dialogues.
        return replace(tuning, epochs=3, learning_rate=2e-3, keep_last=True, bank=0.5, borrowed_phrases=True)

    def with_settings(self, settings: list[str]) -> Recipe:
        """Applies `name=value` settings, to the recipe or to its model."""
        own = {f.name: f.default for f in fields(self) if isinstance(f.default, int | float)}
        unread = _TUNED_ONLY if self.name == "paper" else _PAPER_ONLY
        defaults = own | {name: getattr(SimConfig, name) for name in SimConfig.__annotations__}
        defaults = {name: value for name, value in defaults.items() if name not in _DERIVED + unread}
        recipe = self
        for setting in settings:
            name, _, text = setting.partition("=")
            if name not in defaults:
                nearest = get_close_matches(name, defaults, 1, 0)[0]
                raise ValueError(f"the {self.name} recipe has no setting {name!r}; the nearest is {nearest!r}")
            value = _parse(name, text, type(defaults[name]))
            recipe = replace(recipe, **({name: value} if name in own else {"model": {**recipe.model, name: value}}))
        return recipe


_DERIVED = (
    *(
        "format_version",
        "scorer",
        "vectors_name",
        "trained_on",
        "paraphrases",
        "tagger_name",
        "digests",
        "vocabulary_from_data",
        "vector_size",
        "entity_types",
    ),
    *("confidence_slope", "confidence_scale", "confidence_ceiling", "confidence_power"),
)
_PAPER_ONLY = (
    *("char_cnn", "tag_features", "char_size", "char_window", "char_filters", "pos_size", "entity_size"),
    *("all_acts", "confirm_as_inform", "match_values_only", "threshold"),
)
_TUNED_ONLY = (
    *("input_size", "head_size", "candidate_size", "topic_size", "query_dropout", "system_text"),
    *("near_matches", "value_swap", "spliced", "simulated_asr", "restating", "reworded", "lower_case", "trimmed"),
    *("bank", "borrowed_phrases", "epoch_dialogues", "generated", "invented", "context_dropout"),
)


def _parse(name: str, text: str, kind: type) -> Any:
    try:
        value = json.loads(text.lower())
    except ValueError:
        value = None
    least = 0 if name == "turn_budget" else 1
    if type(value) not in ((int, float) if kind is float else (kind,)) or not (
        value >= least if kind is int else 0 <= value <= 1
    ):
        wanted = {bool: "true or false", int: f"a whole number from {least}", float: "a number from 0 to 1"}[kind]
        raise ValueError(f"the setting {name} needs {wanted}, not {text!r}")
    return value


RECIPES = {
    "paper": Recipe(
        "paper",
        vectors="glove.840B.300d",
        spacy_model="en_core_web_sm",
        model={"confirm_as_inform": True, "match_values_only": True},
        turn_budget=65_000,
        batch_turns=20,
        max_gradient_norm=1,
        averaging=0.995,
    ),
    "tuned": Recipe(
        "tuned",
        vectors="sentence-transformers/all-MiniLM-L6-v2",
        multilingual_vectors="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        model={"scorer": "candidates", "hidden_size": 64, "dropout": 0.2},
        epochs=12,
        turn_budget=85_000,
        batch_turns=48,
        learning_rate=4e-3,
        decay=True,
        weight_decay=0.05,
        averaging=0.99,
        train_on_asr=True,
        value_swap=0.3,
        spliced=0.5,
        generated=0.4,
        invented=0.15,
        bank=0.1,
        context_dropout=0.15,
        simulated_asr=0.1,
        restating=0.3,
        reworded=0.6,
        lower_case=0.1,
    ),
}
