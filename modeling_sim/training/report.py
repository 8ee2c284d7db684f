"""The evaluation report: one self-contained page."""

from collections import Counter
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, Template
from markupsafe import Markup

from ..dialogue import printable
from .metrics import Outcomes, calibration_bins

_CONFUSIONS = 25
_LAST_TURN_NUMBER = 12  # later turns are counted together


@cache
def page_template(package: str, name: str) -> Template:
    """Whatever a template prints is escaped, with its control characters spelt out."""

    def finalize(value: Any) -> Any:
        return type(value)(printable(value)) if isinstance(value, str | Markup) else value

    return Environment(loader=PackageLoader(package, "."), autoescape=True, finalize=finalize).get_template(name)


def render_report(outcomes: Outcomes, heading: str) -> str:
    def row(name: str, right: Any) -> tuple[str, float, float, float]:
        return name, right.mean(), *outcomes.interval(right)

    joint, numbers = outcomes.right["joint_goal"], outcomes.turn_numbers.clip(max=_LAST_TURN_NUMBER)
    by_turn = [
        (
            f"{number}{'+' * (number == _LAST_TURN_NUMBER)}",
            int((numbers == number).sum()),
            joint[numbers == number].mean(),
        )
        for number in range(1, int(numbers.max()) + 1)
    ]
    confusions, failures = _mistakes(outcomes)
    return page_template(__package__, "report.html").render(
        heading=heading,
        scores=outcomes.scores(),
        measures=[row(name.replace("_", " "), right) for name, right in outcomes.right.items()],
        slots=[row(slot, right) for slot, right in outcomes.slot_right.items()],
        by_turn=by_turn,
        calibration=calibration_bins(outcomes.confidence, joint),
        confusions=confusions,
        failures=failures,
    )


def _mistakes(outcomes: Outcomes) -> tuple[list[tuple[Any, ...]], list[dict[str, Any]]]:
    """Confusions, each counted where it begins and not on every turn that it lasts; each dialogue's first error."""
    counts: Counter[tuple[str, str | None, str | None]] = Counter()
    examples: dict[tuple[str, str | None, str | None], str] = {}
    failures = []
    states = zip(outcomes.gold, outcomes.predicted, strict=True)
    for dialogue, results in zip(outcomes.dialogues, outcomes.results, strict=True):
        earlier: list[tuple[str, str | None, str | None]] = []
        failed = False
        for number, (turn, result) in enumerate(zip(dialogue.turns, results, strict=True), 1):
            gold, predicted = next(states)
            wrong = [(s, gold.get(s), predicted.get(s)) for s in outcomes.slots if gold.get(s) != predicted.get(s)]
            asked, found = turn.requests, result["requests"]
            requests = [("(request)", name, None) for name in asked if name not in found]
            for confusion in [*wrong, *requests, *(("(request)", None, name) for name in found if name not in asked)]:
                if confusion not in earlier:
                    counts[confusion] += 1
                    examples.setdefault(confusion, turn.hypotheses()[0][0])
            if wrong and not failed:
                said = [(t.system, t.hypotheses()[0][0]) for t in dialogue.turns[:number]]
                failures.append({"id": dialogue.id, "said": said, "wrong": wrong, "sure": result["joint_confidence"]})
                failed = True
            earlier = wrong
    confusions = [(*confusion, count, examples[confusion]) for confusion, count in counts.most_common(_CONFUSIONS)]
    return confusions, sorted(failures, key=lambda failure: -failure["sure"])
