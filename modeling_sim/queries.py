"""An ontology as the model sees it: a query for each slot, request and task, known only by its words."""

import re
from typing import NamedTuple

import numpy as np

from .lexicon import Lexicon, row_products, unit_rows
from .ontology import Ontology
from .slot import PARSED_TYPES, Slot
from .text import name_as_words, plain_words

# How a word of a turn relates to a query. The first four are cosines; the rest run from 0 to 1.
LIKE_NAME, LIKE_DESCRIPTION, LIKE_VALUES, LIKE_THIS_RATHER_THAN_OTHERS = range(4)
IS_NAME, IS_VALUE, IS_MISFIT, SHAPED_AS_EXAMPLE = range(4, 8)
RELATIONS = 8
KINDS: tuple[str, ...] = (
    "informable",
    "requestable",
    "task",
    "open",
    "boolean",
    "listed",
    "has task",
    "multiple",
    *PARSED_TYPES,
)
KINDS += ("has digits", "capitalized", "several words")  # said of its examples

_DESCRIPTION_WORDS = 24
_SAMPLED_VALUES = 32
# Nobody says "origin": a slot that is named for its role is also known by the word that marks the role.
ROLE_WORDS = {"origin": "from", "source": "from", "departure": "from", "destination": "to"}
_PREFIXED = re.compile(r"([^-.]+)[-.](.+)")


def shape(word: str) -> str:
    """The same for "4417" and "1234", and for "k9x" and "b2c". A word without digits is its own shape."""
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]", "a", word)) if any(map(str.isdigit, word)) else word


class Query(NamedTuple):
    name: str  # as the ontology spells it
    names: list[str]  # as people say it: the name, then its aliases
    description: str
    values: list[str]  # some that it can hold or, for a task, the names of its slots
    task: str | None
    kinds: set[str]


class Queries:
    """The informable slots come first, then the slots that are only requestable, then the tasks."""

    def __init__(self, ontology: Ontology, lexicon: Lexicon) -> None:
        tasks, slot_tasks = _tasks(ontology)
        self.all = _list_queries(ontology, tasks, slot_tasks)
        self.first_task = len(self.all) - len(tasks)
        rows = {query.name: row for row, query in enumerate(self.all[: self.first_task])}
        self.request_rows = [rows[ontology.find_slot(name) or name] for name in ontology.requestable]
        task_rows = {task: row for row, task in enumerate(tasks, self.first_task)}
        # A query without a task points at itself.
        self.task_rows = np.array([task_rows.get(query.task or "", row) for row, query in enumerate(self.all)])
        self.task_numbers = [task_rows.get(query.task or "", 0) for query in self.all]  # 0 for none
        self.kinds = np.array([[kind in query.kinds for kind in KINDS] for query in self.all], np.float32)

        names = [plain_words(" ".join(query.names))[:_DESCRIPTION_WORDS] or [query.name] for query in self.all]
        descriptions = [
            plain_words(query.description)[:_DESCRIPTION_WORDS] or name
            for query, name in zip(self.all, names, strict=True)
        ]
        words = [word for phrase in names + descriptions for word in phrase]
        sizes = [len(phrase) for phrase in names + descriptions]
        vectors = lexicon.stack(lexicon.look_up(word)[0] for word in words)
        weights = np.sqrt(lexicon.weights(vectors))
        weights[: sum(map(len, names))] = 1  # but "to" may be all of a name
        word_vectors = unit_rows(vectors) * weights
        self._phrase_starts = np.cumsum([0, *sizes[:-1]])
        value_vectors = lexicon.phrase_vectors([plain_words(" ".join(query.values)) for query in self.all])
        name_vectors, description_vectors = np.split(unit_rows(np.add.reduceat(word_vectors, self._phrase_starts)), 2)
        self.vectors = np.concatenate([name_vectors, description_vectors, value_vectors], 1)
        # `relate` works in double precision.
        self._words, self._values = word_vectors.T.astype(np.float64), value_vectors.T.astype(np.float64)
        self._shapes: dict[str, set[int]] = {}
        for row, slot in enumerate(ontology.slots.values()):
            for word in plain_words(" ".join(slot.examples[:_SAMPLED_VALUES])):
                self._shapes.setdefault(shape(word), set()).add(row)

        # A slot's rivals for a word are the other slots of its task, and a task's are the other tasks.
        groups = [f"{query.task} {'informable' in query.kinds} {'task' in query.kinds}" for query in self.all]
        numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        self._groups = np.array([numbers[group] for group in groups])
        members = np.eye(len(numbers), dtype=np.float32)[self._groups]
        self._group_means = members / members.sum(0)
        meanings = unit_rows(name_vectors + description_vectors).T
        self._meanings_and_leads = np.concatenate([meanings, self._leads(meanings)], 1)

    def __len__(self) -> int:
        return len(self.all)

    def compare(self, sentences: np.ndarray) -> np.ndarray:
        """[turns, queries, 2 * sentences]: each sentence's cosine with the query, then each one's lead."""
        turns, count, _ = sentences.shape
        compared = (sentences @ self._meanings_and_leads).reshape(turns, count, 2, len(self))
        return compared.transpose(0, 3, 2, 1).reshape(turns, len(self), -1)

    def _leads(self, by_query: np.ndarray) -> np.ndarray:
        """How far each column is above the mean of its rivals and itself."""
        return by_query - (by_query @ self._group_means).take(self._groups, 1)

    def relate(self, words: list[str], directions: np.ndarray) -> np.ndarray:
        """[words, queries, RELATIONS], as far as a word alone tells. `directions` are their vectors, of unit length."""
        relations = np.zeros((len(directions), len(self), RELATIONS), np.float32)
        nearest = np.maximum.reduceat(row_products(directions, self._words), self._phrase_starts, 1)
        name, description = nearest[:, : len(self)], nearest[:, len(self) :]
        either = np.maximum(name, description)
        relations[:, :, LIKE_NAME], relations[:, :, LIKE_DESCRIPTION] = name, description
        relations[:, :, LIKE_VALUES] = row_products(directions, self._values)
        relations[:, :, LIKE_THIS_RATHER_THAN_OTHERS] = self._leads(either)
        for index, word in enumerate(words if self._shapes else ()):
            if rows := self._shapes.get(shape(word)):
                relations[index, list(rows), SHAPED_AS_EXAMPLE] = 1
        return relations


def _kinds(slot: Slot) -> set[str]:
    has = {"open": slot.open, "listed": slot.values, "multiple": slot.multiple}
    examples = sorted(slot.examples or slot.values)[:_SAMPLED_VALUES] if slot.open else []
    for kind, pattern in (("has digits", r"\d"), ("capitalized", r"\b[A-Z][a-z]"), ("several words", r"\s")):
        has[kind] = 2 * sum(bool(re.search(pattern, example)) for example in examples) > len(examples)
    return {"informable", slot.type or "", *(kind for kind, true in has.items() if true)}


def _tasks(ontology: Ontology) -> tuple[dict[str, str], dict[str, str | None]]:
    """The tasks, and each slot's. Names such as `hotel-area` and `restaurant-area` imply tasks where none are given."""
    parts = [match.groups() for name in ontology.slots if (match := _PREFIXED.fullmatch(name))]
    if ontology.tasks or len(parts) < len(ontology.slots) or len({rest for _, rest in parts}) == len(parts):
        return ontology.tasks, {name: slot.task for name, slot in ontology.slots.items()}
    return {task: "" for task, _ in parts}, {name: task for name, (task, _) in zip(ontology.slots, parts, strict=True)}


def _list_queries(ontology: Ontology, tasks: dict[str, str], slot_tasks: dict[str, str | None]) -> list[Query]:
    def names(name: str, task: str | None) -> list[str]:
        # Every slot of a task may begin with the task's name, which then tells none from another.
        spoken = name_as_words(ontology.spoken_names.get(name, name)).removeprefix(
            f"{name_as_words(task)} " if task else ""
        )
        is_place = not spoken.endswith(("time", "date"))
        roles = [ROLE_WORDS[word] for word in spoken.split() if word in ROLE_WORDS and is_place]
        return [spoken, *ontology.slot_aliases.get(name, ()), *roles]

    requested = {ontology.find_slot(name) or name: None for name in ontology.requestable}
    queries = []
    for name, slot in ontology.slots.items():
        task = slot_tasks[name]
        kinds = _kinds(slot) | {kind for kind, true in (("requestable", name in requested), ("has task", task)) if true}
        values = sorted(slot.values + slot.examples)  # sorted, so that the ontology's order changes nothing
        sample = values[:: len(values) // _SAMPLED_VALUES + 1]
        queries.append(Query(name, names(name, task), slot.description, sample, task, kinds))
    for name in requested:
        if name not in ontology.slots:
            owners = (task for task in tasks if name.startswith((f"{task}-", f"{task}_", f"{task}.")))
            task = max(owners, key=len, default=None)
            kinds = {"requestable", "has task"} if task else {"requestable"}
            queries.append(Query(name, names(name, task), "", [], task, kinds))
    for task, description in tasks.items():
        slots = sorted(query.names[0] for query in queries if query.task == task)
        spoken = name_as_words(task).rstrip(" 0123456789") or task  # "hotels 2" is not said with its number
        queries.append(Query(task, [spoken], description, slots, None, {"task"}))
    return queries
