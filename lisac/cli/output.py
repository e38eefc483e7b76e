"""Results go to standard output; progress, warnings and errors to standard error."""

import json
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum

from lisac.diagnostics import display_width, printable


class Status(IntEnum):
    """How a command ends. docs/install.md explains each."""

    FAILED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    BUG = 70  # EX_SOFTWARE of sysexits.h.
    CLOSED_PIPE = 141  # What a shell shows for a command that SIGPIPE ended.


FAILED, BAD_INPUT, UNDECIDED, BUG, CLOSED_PIPE = Status

_QUIET_SECONDS = 1.0
_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 5.0


def status_of(verdicts: Iterable[object]) -> int:
    found = set(verdicts)
    return FAILED if False in found else UNDECIDED if "undecided" in found else 0


def say(text: str) -> None:
    print(text, file=sys.stderr)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(printable(f"note: {note}"))


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """The rows may differ in length."""
    table = [[printable(cell) for cell in row] for row in rows]
    widths: dict[int, int] = {}
    for row in table:
        for column, cell in enumerate(row):
            widths[column] = max(widths.get(column, 0), display_width(cell))
    for row in table:
        cells = (cell + " " * (widths[at] - display_width(cell)) for at, cell in enumerate(row))
        print("  ".join(cells).rstrip())


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Shows long work: on a terminal as one changing line, in a log as a line now and then."""
    is_terminal, due, shown = sys.stderr.isatty(), time.monotonic() + _QUIET_SECONDS, False

    def show(text: str) -> None:
        nonlocal due, shown
        if time.monotonic() < due:
            return
        due, shown = time.monotonic() + (_TERMINAL_SECONDS if is_terminal else _LOG_SECONDS), True
        text = printable(text)
        line = f"\r\x1b[K{text[: shutil.get_terminal_size().columns - 1]}"
        print(line if is_terminal else text + "\n", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown and is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
