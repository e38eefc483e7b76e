"""The commands, and how each kind of ending becomes an exit status."""

import ctypes
import errno
import logging
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from lisac.cli.interrupts import ending_promptly
from lisac.cli.output import BAD_INPUT, BUG, CLOSED_PIPE, FAILED, say
from lisac.diagnostics import LisaError, refusal

COMMANDS = (
    "new", "check", "lint", "explain", "sweep", "stats", "graph", "report", "compile",
    "simulate", "compare", "run", "replay", "fit", "fmt", "lsp",
)  # fmt: skip
"""Each is the function of that name in the module of that name."""

_MMAP_THRESHOLD = -3
_WRITE_ERRORS = {
    errno.EBADF: "leave standard output open, or send it to /dev/null",
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "free some space"),
}


def application(wanted: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_lisac)
    for name in wanted:
        app.command()(getattr(import_module(f"lisac.cli.{name}"), name))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lisac {version('lisac')}")
        raise typer.Exit


def _lisac(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Compile, verify and run LISA agent programs."""


def main() -> None:
    _replace_closed_streams()
    # No work here is linear algebra, and starting its threads costs every command time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_MMAP_THRESHOLD, 2**21)  # Or glibc keeps freed arrays, and memory doubles.
    logging.basicConfig(format="lisac: %(message)s")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = ending_promptly(_run)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try it again as it exits, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def _replace_closed_streams() -> None:
    """Otherwise the next file to be opened would take a closed stream's number, and its text.

    Input is then empty and messages are dropped, but writing a result still fails.
    """
    for name, mode, access in (
        ("stdin", "r", os.O_RDONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            number = os.open(os.devnull, access)  # The lowest that is free, so the stream's own.
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, mode, errors="backslashreplace"))


def _report(error: Exception) -> int:
    """Say what went wrong, if there is anywhere to say it, and return its status."""
    if isinstance(error, BrokenPipeError):
        return CLOSED_PIPE
    if isinstance(error, MemoryError):
        error = refusal("there is not enough memory", "try a smaller setting of the program")
    elif isinstance(error, OSError) and error.errno in _WRITE_ERRORS:
        error = refusal(f"cannot write the output: {error.strerror}", _WRITE_ERRORS[error.errno])
    with suppress(OSError):
        if isinstance(error, LisaError):
            say(str(error))
        else:
            traceback.print_exception(error)
            say("error: this is a bug in lisac, and says nothing about your program")
    return BAD_INPUT if isinstance(error, LisaError) else BUG


def _run() -> int:
    try:
        status = _run_command()
        sys.stdout.flush()
    except Exception as error:
        return _report(error)
    return status


def _run_command() -> int:
    try:
        # Declaring a command costs time, so one that is named is the only one declared.
        application([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(
            prog_name="lisac"
        )
    except SystemExit as ending:
        return _status(ending)
    return 0


def _status(ending: SystemExit) -> int:
    """Only lisac's own `FAILED` stays 1. typer, and a file of skills, use 1 for any trouble."""
    code, cause = ending.code or 0, ending.__context__
    if isinstance(cause, BrokenPipeError | typer.Abort):
        raise cause from cause.__cause__
    if not isinstance(code, int):
        raise refusal(str(code))
    return BAD_INPUT if code == FAILED and code is not FAILED else code
