"""The built-in corpus: synthetic dialogues, so that a first run needs no download."""

from typing import Any

# The one import from modeling_sim in this package: generating dialogues is training's job.
from modeling_sim.training.generator import generate

from .builder import DialogueBuilder, Row

ONTOLOGY = {
    "informable": {
        "food": [
            *("thai", "italian", "indian", "chinese", "mexican", "french", "japanese", "greek", "korean", "turkish"),
            *("vegan", "seafood", "barbeque", "pizza", "sushi", "north american", "south indian", "middle eastern"),
        ],
        "area": ["north", "south", "east", "west", "centre", "old town"],
        "price range": ["cheap", "moderate", "expensive"],
    },
    "requestable": ["phone", "address", "opening hours", "food", "area", "price range"],
    "aliases": {"food": {"barbeque": ["bbq"]}, "area": {"centre": ["downtown"]}, "price range": {"cheap": ["budget"]}},
}
SIZES = {"train": 300, "validation": 100, "test": 100}


class Demo(DialogueBuilder):
    def _read(self, dl_manager: Any) -> tuple[Row, dict[str, list[Row]]]:
        return ONTOLOGY, {split: generate(ONTOLOGY, size, seed=f"demo-{split}") for split, size in SIZES.items()}
