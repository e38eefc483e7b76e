"""How the process ends after Ctrl-C."""

import atexit
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

_Status = TypeVar("_Status")

INTERRUPTED = 130


def ending_promptly(command: Callable[[], _Status]) -> _Status | int:
    """The command's status. If it was interrupted, do not wait for the work that it abandoned.

    By then the command has printed and cleaned up, but a thread of `Work` may still be in a long
    native call, and Python would wait for it.
    """
    status: _Status | int
    try:
        status = command()
    except KeyboardInterrupt:  # typer handles only those that come once the command has begun.
        status = INTERRUPTED
    if status == INTERRUPTED and any(it.name == "lisac work" for it in threading.enumerate()):
        atexit._run_exitfuncs()
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(INTERRUPTED)
    return status
