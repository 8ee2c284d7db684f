"""Puts corrected turns into the words that the page shows."""

from typing import Any

from ..dialogue import printable
from ..ontology import Ontology
from ..training.labels import changes
from .corrections import CorrectedTurn
from .results import labels_of, readable, remarks


def turn_views(turns: list[CorrectedTurn], ontology: Ontology) -> list[dict[str, Any]]:
    views = []
    before: dict[str, Any] = {}
    by_hand: dict[str, Any] = {}
    for turn in turns:
        state = turn.labelled["state"]
        changed = changes(before, state)
        by_hand = {slot: value for slot, value in by_hand.items() if state.get(slot) == value}
        by_hand |= {slot: state.get(slot) for slot in turn.corrected}
        rows = [
            {
                "slot": printable(slot),
                "value": printable(readable(state[slot])) if slot in state else None,
                "confidence": turn.result["confidence"].get(slot),
                "changed": slot in changed,
                "corrected": slot in by_hand,
            }
            for slot in ontology.slots
        ]
        evidence = {slot: words for slot, words in turn.result["evidence"].items() if slot not in turn.corrected}
        views.append(
            {
                "system": printable(turn.labelled["system"]),
                "pieces": _pieces(turn.labelled["user"], evidence),
                "changes": [printable(f"{slot} → {readable(value) or 'cleared'}") for slot, value in changed.items()],
                "remarks": [(key, printable(text)) for key, text in _remarks(turn)],
                "rows": rows,
                "unfit": list(map(printable, turn.unfit)),
            }
        )
        before = state
    return views


def _remarks(turn: CorrectedTurn) -> list[tuple[str, str]]:
    tracked, labelled = labels_of(turn.result), turn.labelled
    unclear = {
        slot: turn.result["unclear"][slot] if tracked["unclear"].get(slot) == text else {"text": text, "candidates": []}
        for slot, text in labelled["unclear"].items()
    }
    # The tracker made its call before the corrections, so it is shown only where they change nothing in it.
    call_stands = all(tracked[key] == labelled[key] for key in ("state", "task"))
    return remarks({**(turn.result if call_stands else {}), **labelled, "unclear": unclear})


def _pieces(text: str, evidence: dict[str, list[dict[str, Any]]]) -> list[tuple[str, list[str]]]:
    """The text in pieces, each with the slots that it is evidence for."""
    spans = [(word["start"], word["end"], slot) for slot, words in evidence.items() for word in words]
    edges = sorted({0, len(text), *(edge for start, end, _ in spans for edge in (start, end))})
    return [
        (printable(text[left:right]), [printable(slot) for start, end, slot in spans if start <= left < end])
        for left, right in zip(edges, edges[1:], strict=False)
    ]
