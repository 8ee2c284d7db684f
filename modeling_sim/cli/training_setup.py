"""From the arguments of `sim-dst train` to a recipe, checked data and an untrained model."""

from argparse import Namespace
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
from ..lexicon import Lexicon, split_words
from ..modeling_sim import SimModel
from ..ontology import Ontology, name_as_words
from ..processing_sim import SimProcessor
from ..tagger import Tagger
from ..training.labels import all_turns, conform, derive_ontology, has_asr, hear, hold_out, map_turns
from ..training.recipes import RECIPES, Recipe
from .corpus import Corpus, generate_dialogues, load_corpus
from .loading import load_model, note

_FEW_VALIDATION_TURNS = 100
_GENERATED_VALIDATION = 50
_GENERATED_EPOCHS = 15
_JUDGED_WORDS = 5_000
_CLEAR_LOG_ODDS = 15


@dataclass
class Setup:
    recipe: Recipe
    corpus: Corpus
    model: Any
    train: list[Dialogue]
    validation: list[Dialogue]
    synthetic: bool  # whether any validation dialogue is generated
    input: str
    language: str | None
    fine_tuned: bool
    base_model: str | None  # the Hub repository that it builds on

    def summary(self) -> dict[str, Any]:
        """What the card and training.json say of the run. No local path belongs here."""
        numbers = {name: value for name, value in asdict(self.recipe).items() if isinstance(value, int | float)}
        return {
            "recipe": self.recipe.name,
            "settings": numbers | self.recipe.model,
            "dataset": self.corpus.name,
            "credit": self.corpus.credit,
            "language": self.language,
            "dialogues": len(self.train),
            "vectors": self.model.config.vectors_name,
            "tagger": self.model.config.tagger_name,
            "input": self.input,
            "synthetic": self.synthetic,
            "fine_tuned": self.fine_tuned,
            "base_model": self.base_model,
        }


def prepare(args: Namespace) -> Setup:
    if args.language and not langcodes.tag_is_valid(args.language):
        raise ValueError(f"--language {args.language} is not a language code, such as en, de or pt-BR")
    base = load_model(args.base) if args.base else None
    recipe = _recipe(args, base)
    corpus = load_corpus(args, known=base.processor.ontology if base else None)
    generated_afresh = corpus.name == "generated" and recipe.generated  # the recipe makes new ones for every epoch
    if generated_afresh:
        recipe = replace(recipe, epochs=args.epochs or min(recipe.epochs, _GENERATED_EPOCHS))
    ontology, train, validation = _data(corpus, [] if generated_afresh else corpus.split("train"), args, base)

    said = [word for turn in all_turns(train) for word in split_words(turn.hypotheses()[0][0])]
    language = langcodes.standardize_tag(args.language) if args.language else corpus.language
    if not language and recipe.multilingual_vectors:
        language = _judge_language(said, ontology)
    english = (language or "").partition("-")[0] == "en"
    if not english and train:
        recipe = replace(recipe, generated=0.0, invented=0.0)  # the templates are English
    synthetic = corpus.synthetic
    if synthetic:
        recipe = replace(recipe, spliced=0.0)  # generated turns already come in every order
    if recipe.generated and len(all_turns(validation)) < _FEW_VALIDATION_TURNS:
        note(f"Too few validation turns to choose an epoch by: adding {_GENERATED_VALIDATION} synthetic dialogues.")
        validation, synthetic = validation + generate_dialogues(ontology, _GENERATED_VALIDATION, "validation"), True
    if not validation:
        raise ValueError(f"{corpus.source}: {len(train)} dialogue(s) are too few to hold any out for validation")
    heard = "nbest" if has_asr(validation) and recipe.train_on_asr else "transcript"
    validation = map_turns(validation, lambda turn: hear(turn, heard))

    torch.manual_seed(args.seed)
    number_words = english and ontology.with_number_words() is not ontology
    if base:
        model = base
        model.config.number_words |= number_words
        model.processor = model.processor.with_ontology(ontology)
    else:
        vectors = args.vectors or (recipe.vectors if english else recipe.multilingual_vectors or recipe.vectors)
        model = _new_model(recipe, vectors, args.spacy_model or recipe.spacy_model, ontology, said, number_words)
    note(f"Vectors: {model.config.vectors_name}.")
    if corpus.ontology is None:
        labelled = {slot for turn in all_turns(train) for slot in turn.state or {}} | {*model.processor.labelled_slots}
        model.processor.labelled_slots = [slot for slot in ontology.informable if slot in labelled]
    origin = args.base if base and not Path(args.base).exists() else model.config.vectors_name
    base_model = origin.partition("@")[0] if "/" in origin else None
    return Setup(recipe, corpus, model, train, validation, synthetic, heard, language, base is not None, base_model)


def _recipe(args: Namespace, base: Any) -> Recipe:
    name = args.recipe or "tuned"
    if base:
        name = "paper" if base.config.scorer == "pair" else "tuned"
        if args.vectors or args.spacy_model or args.recipe not in (None, name):
            raise ValueError("--from keeps the checkpoint's recipe, vectors and tagger; leave those flags out")
    recipe = RECIPES[name].with_settings(args.set)
    if base and recipe.model != RECIPES[name].model:
        raise ValueError("--from keeps the checkpoint's model; --set can change only how it is trained")
    if args.spacy_model and not recipe.spacy_model:
        raise ValueError(f"the {name} recipe uses no tagger; --spacy-model goes with --recipe paper")
    if base:
        recipe = replace(recipe, model={})
    return replace(recipe, epochs=args.epochs, turn_budget=0) if args.epochs else recipe


def _data(
    corpus: Corpus, train: list[Dialogue], args: Namespace, base: Any
) -> tuple[Ontology, list[Dialogue], list[Dialogue]]:
    validation = corpus.split("validation") if "validation" in corpus.records else []
    if corpus.name == "custom" and "test" in corpus.records:
        corpus.split("test")  # only to find a broken file now
    ontology = corpus.ontology or derive_ontology(train, base.processor.ontology if base else None)
    origin = "" if corpus.ontology else f" (from the training labels{' and the checkpoint' * bool(base)})"
    slots = ", ".join(f"{slot} ({len(values)})" for slot, values in ontology.informable.items())
    note(f"Ontology{origin}: {slots[:300]}; {len(ontology.requestable)} requestable.")
    train = conform(train, ontology, strict=True)
    # A named corpus keeps its quirks, and a derived ontology cannot know every value: both count as errors.
    own_ontology = corpus.ontology is not None and (corpus.language is None or args.ontology is not None)
    validation = conform(validation, ontology, strict=own_ontology)
    if not validation:
        train, validation = hold_out(train, args.seed)
        ids = ", ".join(dialogue.id for dialogue in validation[:5]) + ", ..." * (len(validation) > 5)
        note(f"No validation split: holding out {len(validation)} whole dialogue(s), by seed {args.seed}: {ids}")
    return ontology, train, validation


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
    return {word for name in names for word in split_words(name)}


def _new_model(
    recipe: Recipe, source: str, spacy_model: str | None, ontology: Ontology, said: list[str], number_words: bool
) -> Any:
    words = {*said, *_ontology_words(ontology)}
    settings, tagger = {**recipe.model, "number_words": number_words, "vocabulary_from_data": False}, None
    if spacy_model:
        nlp = load_spacy(spacy_model)
        tagger = Tagger.from_spacy(nlp)
        settings |= {"tagger_name": spacy_name(nlp), "entity_types": len(tagger.entity_ids) + 1}
    vectors = load_vectors(source, words)
    config = SimConfig(**settings, vector_size=vectors.table.shape[1], vectors_name=vectors.name)
    return SimModel(config, SimProcessor(config, Lexicon(vectors.pieces, vectors.table), ontology, tagger))
