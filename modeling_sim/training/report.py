"""The evaluation report: one self-contained page."""

import json
from collections import Counter
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from ..dialogue import printable, read_values
from ..text import split_values
from .metrics import SURE, Outcomes, calibration_bins
from .mistakes import Confusion, Mistake, find_mistakes
from .suggestions import Suggestion, suggest

_OPEN_CONFUSIONS = 25  # the others are folded away
_SUGGESTIONS = 20  # for each file
_LAST_TURN_NUMBER = 12  # later turns are counted together
_FEWEST_FOR_INTERVAL = 10  # resampling fewer dialogues gives an interval that is far too narrow


def render_report(outcomes: Outcomes, checkpoint: str, heading: str) -> str:
    scores, by_dialogue = outcomes.scores(), find_mistakes(outcomes)
    mistakes = [mistake for own in by_dialogue for mistake in own]
    slots = [
        (slot, *_score(outcomes, right), scores["slot_f1"].get(slot)) for slot, right in outcomes.slot_right.items()
    ]
    first_errors = [[mistake for mistake in own if mistake.number == own[0].number] for own in by_dialogue]
    suggestions = suggest(outcomes, mistakes)
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, finalize=_spell_out)
    environment.filters |= {"split_values": split_values, "read_values": read_values}
    return environment.get_template("report.html").render(
        checkpoint=checkpoint,
        heading=heading,
        scores=scores,
        sure=SURE,
        fewest_for_interval=_FEWEST_FOR_INTERVAL,
        measures=[(name.replace("_", " "), *_score(outcomes, right)) for name, right in outcomes.right.items()],
        slots=sorted(slots, key=lambda row: row[1]),
        by_turn=_by_turn(outcomes),
        calibration=calibration_bins(outcomes.confidence, outcomes.right["joint_goal"]),
        suggestions={file: _as_json(suggestions, file) for file in ("ontology", "phrases")},
        confusions=_confusions(mistakes),
        open_confusions=_OPEN_CONFUSIONS,
        first_errors=sorted(first_errors, key=lambda own: -own[0].result["joint_confidence"]),
    )


def _spell_out(value: Any) -> Any:
    """Control characters in whatever the template prints. A macro's output has been through this already."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _score(outcomes: Outcomes, right: np.ndarray) -> tuple[float, tuple[float, float] | None]:
    """The share of right turns, and its interval. Dialogues that all score alike show nothing of the uncertainty."""
    low, high = outcomes.interval(right)
    is_meaningful = len(outcomes.dialogues) >= _FEWEST_FOR_INTERVAL and low < high
    return float(right.mean()), (low, high) if is_meaningful else None


def _by_turn(outcomes: Outcomes) -> list[tuple[str, int, float]]:
    numbers, rows = outcomes.turn_numbers.clip(max=_LAST_TURN_NUMBER), []
    for number in np.unique(numbers):
        right = outcomes.right["joint_goal"][numbers == number]
        rows.append((f"{number}+" if number == _LAST_TURN_NUMBER else str(number), len(right), float(right.mean())))
    return rows


def _confusions(mistakes: list[Mistake]) -> list[tuple[int, Mistake]]:
    """The commonest first, each with its count and its first example."""
    examples: dict[Confusion, Mistake] = {mistake.confusion: mistake for mistake in reversed(mistakes)}
    counts = Counter(mistake.confusion for mistake in mistakes)
    return [(count, examples[confusion]) for confusion, count in counts.most_common()]


def _as_json(suggestions: Counter[Suggestion], file: str) -> dict[str, Any]:
    """The commonest suggestions for one file, as lines of JSON in that file's shape."""
    own = [suggestion for suggestion, _ in suggestions.most_common() if suggestion.file == file]
    content: dict[str, Any] = {}
    for _, (*parents, key), text in own[:_SUGGESTIONS]:
        section = content
        for parent in parents:
            section = section.setdefault(parent, {})
        section.setdefault(key, []).append(text)
    return {"lines": _json_lines(content), "shown": len(own[:_SUGGESTIONS]), "found": len(own)}


def _json_lines(content: dict[str, Any]) -> list[str]:
    """Indented, but with each list on one line."""
    lines = []
    for number, (key, entry) in enumerate(content.items(), 1):
        inner = _json_lines(entry) if isinstance(entry, dict) else [json.dumps(entry, ensure_ascii=False)]
        inner[0] = f"{json.dumps(key, ensure_ascii=False)}: {inner[0]}"
        if number < len(content):
            inner[-1] += ","
        lines += inner
    return ["{", *(f"  {line}" for line in lines), "}"]
