"""From the options of a training run to a recipe, checked data and an untrained model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import langcodes
import py3langid
import torch

from convert.vectors import load_spacy, load_vectors, spacy_name

from ..configuration_sim import SimConfig
from ..dialogue import Dialogue
from ..lexicon import Lexicon
from ..modeling_sim import SimModel
from ..ontology import Ontology
from ..processing_sim import SimProcessor
from ..tagger import Tagger
from ..text import name_as_words, plain_words
from .borrowed_phrases import with_borrowed
from .checkpoints import load_model, needs_own_code
from .corpus import Corpus, load_corpora
from .derived_ontology import default_ontology
from .generator import generate_dialogues
from .labels import all_turns, conform, has_asr, hear, hold_out, map_turns, require_now
from .notes import note
from .options import TrainingOptions
from .phrases import Phrases, paraphrases_in, read_phrases
from .recipes import LARGE_CORPUS_TURNS, RECIPES, Recipe

READY_MODEL = "base"
_FEW_VALIDATION_TURNS = 100
_GENERATED_VALIDATION = 50
_JUDGED_TURNS = 2_000
_JUDGED_WORDS = 5_000
_CLEAR_LOG_ODDS = 15


@dataclass
class Setup:
    recipe: Recipe
    corpora: list[Corpus]
    model: Any
    train: list[Dialogue]
    validation: list[Dialogue]
    synthetic: bool  # whether any validation dialogue is generated
    input: str
    language: str | None
    fine_tuned: bool
    base_model: str | None  # the Hub repository that it builds on
    phrases: Phrases | None = None
    calibrates: bool = True
    from_ready_model: bool = False
    is_ready_model: bool = False

    def summary(self) -> dict[str, Any]:
        """What the card and training.json say of the run. No local path belongs here."""
        numbers = {name: value for name, value in asdict(self.recipe).items() if isinstance(value, int | float)}
        return {
            "recipe": self.recipe.name,
            "settings": numbers | self.recipe.model,
            "dataset": self.corpora[0].name,
            "datasets": [corpus.name for corpus in self.corpora],
            "credit": " ".join(dict.fromkeys(corpus.credit for corpus in self.corpora)),
            "language": self.language,
            "dialogues": len(self.train),
            "vectors": self.model.config.vectors_name,
            "tagger": self.model.config.tagger_name,
            "input": self.input,
            "synthetic": self.synthetic,
            "fine_tuned": self.fine_tuned,
            "base_model": self.base_model,
            "calibrated": self.calibrates,
            "ready": self.is_ready_model,
            "from_ready": self.from_ready_model,
        }


def prepare(options: TrainingOptions) -> Setup:
    if options.language and not langcodes.tag_is_valid(options.language):
        raise ValueError(f"--language {options.language} is not a language code, such as en, de or pt-BR")
    base = _base(options.base)
    recipe = _recipe(options, base)
    known = base.processor.ontology if base and options.base != READY_MODEL else None
    corpora = load_corpora(options, known=known)
    first = corpora[0]
    generated_afresh = first.name == "generated" and recipe.generated  # the recipe makes new ones for every epoch
    ontology, train, validation = _data(first, [] if generated_afresh else first.split("train"), recipe, known)
    phrases = read_phrases(options.phrases, ontology)
    paraphrases = paraphrases_in(phrases, ontology)
    labelled = {slot for turn in all_turns(train) for slot in turn.state or {}} if first.ontology is None else set()
    if corpora[1:]:  # each corpus of a mixture is validated on
        train, validation = _with_validation(train, validation, options.seed)
    for corpus in corpora[1:]:
        own, more_train, more_validation = _data(corpus, corpus.split("train"), recipe, None)
        splits = _with_validation(more_train, more_validation, options.seed)
        for dialogues, more in zip((train, validation), splits, strict=True):
            dialogues += [dialogue._replace(ontology=dialogue.ontology or own) for dialogue in more]
    if recipe.name == "paper" and any(dialogue.ontology for dialogue in train + validation):
        raise ValueError("the paper recipe trains on one ontology, and these dialogues have several; use tuned")
    require_now(train + validation, ontology)

    turns = all_turns(train)
    said = [word for turn in turns[:: len(turns) // _JUDGED_TURNS + 1] for word in plain_words(turn.hypotheses()[0][0])]
    language = _language(options, corpora, said, ontology, recipe)
    english = (language or "").partition("-")[0] == "en"
    origin = options.base
    if origin is None and recipe.name == "tuned":
        origin = _default_base(options, recipe, english)
        base = _base(origin)
    recipe = _recipe(options, base, train)
    if not english and train:
        recipe = replace(recipe, generated=0.0, invented=0.0, bank=0.0)  # the templates are English
    if options.phrases is not None and not recipe.generated:
        raise ValueError("--phrases are for generated dialogues, which only the tuned recipe has, and only in English")
    synthetic = any(corpus.synthetic for corpus in corpora)
    if first.synthetic:
        recipe = replace(recipe, spliced=0.0)  # generated turns already come in every order
    if not (recipe.keep_last and recipe.generated):  # with no epoch to choose, every dialogue is better trained on
        train, validation = _with_validation(train, validation, options.seed)
    if train:
        note(f"Dialogues to train on: {len(train):,}, with {len(all_turns(train)):,} turns.")
    if recipe.generated and len(all_turns(validation)) < _FEW_VALIDATION_TURNS:
        note(f"Few or no real turns are held out, so validation gets {_GENERATED_VALIDATION} synthetic dialogues.")
        validation += generate_dialogues(ontology, _GENERATED_VALIDATION, "validation", phrases=phrases)
        synthetic = True
    if not validation:
        raise ValueError(f"{first.source}: {len(train)} dialogue(s) are too few to hold any out for validation")
    heard = "nbest" if has_asr(validation) and recipe.train_on_asr else "transcript"
    validation = map_turns(validation, lambda turn: hear(turn, heard))

    torch.manual_seed(options.seed)
    if base:
        model = base
        model.processor = model.processor.with_ontology(ontology)
    else:
        vectors = options.vectors or (recipe.vectors if english else recipe.multilingual_vectors or recipe.vectors)
        model = new_model(recipe, str(vectors), options.spacy_model or recipe.spacy_model, ontology, said, language)
    if recipe.borrowed_phrases and recipe.generated:
        phrases = with_borrowed(phrases, ontology, model.processor.lexicon)
    seen = [*(model.config.trained_on or ()), *(corpus.name for corpus in corpora)]
    model.config.trained_on = [name for name in dict.fromkeys(seen) if name not in ("custom", "generated")]
    model.config.paraphrases = (model.config.paraphrases or {}) | paraphrases or None
    note(f"Vectors: {model.config.vectors_name}.")
    labelled.update(model.processor.labelled_slots)
    model.processor.labelled_slots = [slot for slot in ontology.slots if slot in labelled and ontology.informable[slot]]
    source = (
        str(origin) if base and "/" in str(origin) and not Path(origin or "").exists() else model.config.vectors_name
    )
    base_model = source.partition("@")[0] if "/" in source else None
    return Setup(
        *(recipe, corpora, model, train, validation, synthetic, heard, language, base is not None, base_model, phrases),
        # Generated dialogues are easier than real ones, and would make a model surer than it has reason to be.
        calibrates=not (base and synthetic and recipe.name == "tuned"),
        from_ready_model=origin == READY_MODEL,
    )


def _default_base(options: TrainingOptions, recipe: Recipe, english: bool) -> str:
    if english and not options.vectors and recipe.model == RECIPES[recipe.name].model:
        note("Starting from the ready model, base; --from none starts from random weights.")
        return READY_MODEL
    cause = "has other vectors, or another shape" if english else "is English"
    note(f"Starting from random weights, since the ready model {cause}.")
    return "none"


def _base(source: Any) -> Any:
    if source in (None, "none"):
        return None
    if needs_own_code(source):
        raise ValueError(
            f"{source} is a tuned checkpoint of release 0.2.0 or earlier, which tracks but cannot be fine-tuned. "
            "Train a new one, without --from, with --ontology set to its ontology.json, and with all your dialogues"
        )
    return load_model(source)


def _recipe(options: TrainingOptions, base: Any, train: list[Dialogue] | None = None) -> Recipe:
    """Once the training dialogues are known, it suits their number."""
    name = options.recipe or "tuned"
    if base:
        name = "paper" if base.config.scorer == "pair" else "tuned"
        if options.vectors or options.spacy_model or options.recipe not in (None, name):
            raise ValueError("--from keeps the checkpoint's recipe, vectors and tagger; leave those flags out")
    if name not in RECIPES:
        raise ValueError(f"the recipe {name!r} is not one of {', '.join(RECIPES)}")
    settings, standard = options.settings, RECIPES[name]
    if train and len(all_turns(train)) > LARGE_CORPUS_TURNS:
        standard = standard.for_large_corpus(any(dialogue.ontology for dialogue in train))
    if base and train is not None:
        standard = standard.for_fine_tuning(len(train))
    recipe = standard.with_settings(
        [f"{k}={v}" for k, v in settings.items()] if isinstance(settings, Mapping) else list(settings)
    )
    if base and recipe.model != standard.model:
        raise ValueError("--from keeps the checkpoint's model; --set can change only how it is trained")
    if options.spacy_model and not recipe.spacy_model:
        raise ValueError(f"the {name} recipe uses no tagger; --spacy-model goes with --recipe paper")
    if base:
        recipe = replace(recipe, model={})
    return replace(recipe, epochs=options.epochs, turn_budget=0) if options.epochs else recipe


def _data(
    corpus: Corpus, train: list[Dialogue], recipe: Recipe, known: Ontology | None
) -> tuple[Ontology, list[Dialogue], list[Dialogue]]:
    validation = corpus.split("validation") if "validation" in corpus.records else []
    if corpus.name == "custom" and "test" in corpus.records:
        corpus.split("test")  # only to find a broken file now
    ontology = corpus.ontology or default_ontology(train, known, lists_only=recipe.name == "paper")
    origin = (
        "" if corpus.ontology else " (from the labels and the checkpoint)" if known else " (from the training labels)"
    )
    slots = ", ".join(f"{name} ({slot.type or len(slot.values)})" for name, slot in ontology.slots.items())
    note(f"Ontology{origin}: {slots[:300]}; {len(ontology.requestable)} requestable.")
    train = conform(train, ontology, strict=not corpus.keeps_quirks)
    # A derived ontology cannot know every value, so one that only validation has counts as an error.
    validation = conform(validation, ontology, strict=corpus.ontology is not None and not corpus.keeps_quirks)
    return ontology, train, validation


def _with_validation(
    train: list[Dialogue], validation: list[Dialogue], seed: int
) -> tuple[list[Dialogue], list[Dialogue]]:
    if not validation:
        train, validation = hold_out(train, seed)
        ids = ", ".join(dialogue.id for dialogue in validation[:5]) + (", ..." if len(validation) > 5 else "")
        note(f"No validation split: holding out {len(validation)} whole dialogue(s), by seed {seed}: {ids}")
    return train, validation


def _language(
    options: TrainingOptions, corpora: Sequence[Corpus], said: list[str], ontology: Ontology, recipe: Recipe
) -> str | None:
    if options.language:
        return langcodes.standardize_tag(options.language)
    languages = {corpus.language for corpus in corpora}
    if None not in languages:
        return languages.pop() if len(languages) == 1 else None
    return _judge_language(said, ontology) if recipe.multilingual_vectors else None


def _judge_language(said: list[str], ontology: Ontology) -> str | None:
    """English, or None if another language is clearly likelier. Values are left out: a menu is in any language."""
    names = _ontology_words(ontology)
    text = " ".join(islice((word for word in said if word.isalpha() and word not in names), _JUDGED_WORDS))
    likelihoods = dict(py3langid.rank(text))
    if not text or max(likelihoods.values()) - likelihoods["en"] < _CLEAR_LOG_ODDS:
        return "en"
    note("The dialogues do not look English, so they are treated as another language; --language en overrides this.")
    return None


def _ontology_words(ontology: Ontology) -> set[str]:
    names = (name_as_words(name) for pair in ontology.pairs for name in (pair.slot, pair.value) if name)
    return {word for name in names for word in plain_words(name)}


def new_model(
    recipe: Recipe, source: str, spacy_model: Any, ontology: Ontology, said: list[str], language: str | None
) -> Any:
    words = {*said, *_ontology_words(ontology)}
    settings, tagger = {**recipe.model, "vocabulary_from_data": False}, None
    if spacy_model:
        nlp = load_spacy(str(spacy_model))
        tagger = Tagger.from_spacy(nlp)
        settings |= {"tagger_name": spacy_name(nlp), "entity_types": len(tagger.entity_ids) + 1}
    vectors = load_vectors(source, words, (language or py3langid.classify(" ".join(said))[0]).partition("-")[0])
    config = SimConfig(**settings, vector_size=vectors.table.shape[1], vectors_name=vectors.name)
    return SimModel(config, SimProcessor(config, Lexicon(vectors.pieces, vectors.table), ontology, tagger))
