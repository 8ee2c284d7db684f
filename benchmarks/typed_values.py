"""Checks the parsers of typed values on the resolved values of NLU++ (Casanueva et al. 2022), and times them.

    python benchmarks/typed_values.py --data DIR [--misses]

DIR holds nlupp.tar.gz. A value is found if a proposal of its type overlaps its span and has it among its readings.
"""

import argparse
import json
import tarfile
import time
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

from modeling_sim.typed_values import find_values

Record = dict[str, Any]
TYPES = ("integer", "number", "date", "time", "email", "phone")
NOW = datetime(2022, 3, 15, 9, 0)  # what the corpus's relative values were resolved against
TIMED_WORDS = 25
REPEATS = 5


def read_examples(archive: Path) -> Iterator[Record]:
    with tarfile.open(archive) as members:
        for member in members:
            if Path(member.name).match("fold*.json") and (file := members.extractfile(member)):
                yield from json.load(file)


def typed_label(value: Any) -> tuple[str, str] | None:
    match value:
        case int():
            return "integer", str(value)
        case {"amount": amount}:
            return "number", str(amount).removesuffix(".0")
        case {"year": year, "month": month, "day": day}:
            return "date", date(year, month, day).isoformat()
        case {"hour": hour, "minute": minute}:
            return "time", f"{hour:02}:{minute:02}"
    return None


def print_recall(examples: list[Record], show_misses: bool) -> None:
    labels, found, first = Counter[str](), Counter[str](), Counter[str]()
    for example in examples:
        proposals = find_values(example["text"], TYPES, NOW)
        for slot in example.get("slots", {}).values():
            if label := typed_label(slot.get("value")):
                kind, value = label
                start, end = slot["span"]
                readings = [p.values for p in proposals if p.type == kind and p.start < end and start < p.end]
                is_first = any(values[0] == value for values in readings)
                is_found = any(value in values for values in readings)
                labels[kind] += 1
                first[kind] += is_first
                found[kind] += is_found
                if show_misses and not is_first:
                    outcome = "later" if is_found else "missed"
                    print(
                        outcome, kind, repr(slot["text"]), value, [v[0] for v in readings], example["text"], sep=" | "
                    )
    print("| Type | Labels | Among the readings | First reading |\n|---|---|---|---|")
    for kind, count in sorted(labels.items()):
        print(f"| {kind} | {count} | {found[kind] / count:.1%} | {first[kind] / count:.1%} |")


def microseconds_a_text(texts: list[str]) -> float:
    passes = []
    for _ in range(REPEATS):
        started = time.process_time()
        for text in texts:
            find_values(text, TYPES, NOW)
        passes.append(time.process_time() - started)
    return 1e6 * min(passes) / len(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the folder of nlupp.tar.gz")
    parser.add_argument("--misses", action="store_true", help="print each value that is not a first reading")
    args = parser.parse_args()
    examples = list(read_examples(args.data / "nlupp.tar.gz"))
    print_recall(examples, args.misses)
    texts = [example["text"] for example in examples]
    words = " ".join(texts).split()
    joined = [" ".join(words[start : start + TIMED_WORDS]) for start in range(0, len(words), TIMED_WORDS)]
    print(f"\n{microseconds_a_text(texts):.0f} µs a text of {len(words) / len(texts):.0f} words on average")
    print(f"{microseconds_a_text(joined):.0f} µs a text of {TIMED_WORDS} words")


if __name__ == "__main__":
    main()
