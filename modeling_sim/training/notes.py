"""Tells the user what is happening."""

import os
import sys

from ..dialogue import printable


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def note(message: str) -> None:
    """Once, however many processes there are. Standard output is for results."""
    if is_first_process():
        print(printable(message), file=sys.stderr)
