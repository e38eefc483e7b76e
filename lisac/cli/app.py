"""The commands, and how each kind of ending becomes an exit status."""

import ctypes
import errno
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from lisac.cli.interrupts import ending_promptly
from lisac.cli.output import BAD_INPUT, CLOSED_PIPE, say
from lisac.diagnostics import LisaError, refusal

COMMANDS = (
    "new", "check", "lint", "explain", "sweep", "stats", "graph", "report", "compile",
    "simulate", "compare", "run", "replay", "fit", "fmt", "lsp",
)  # fmt: skip
"""Each is the function of that name in the module of that name."""

_MMAP_THRESHOLD = -3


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
    # No work here is linear algebra, and starting its threads costs every command time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_MMAP_THRESHOLD, 2**21)  # Or glibc keeps freed arrays, and memory doubles.
    logging.basicConfig(format="lisac: %(message)s")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = ending_promptly(_run)
        sys.stdout.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        status = CLOSED_PIPE if error.errno == errno.EPIPE else BAD_INPUT
        if status == BAD_INPUT:
            with suppress(OSError):
                say(str(refusal(f"cannot write the output: {error.strerror}", "free some space")))
        for stream in (sys.stdout, sys.stderr):  # Or Python would try them again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def _run() -> str | int | None:
    try:
        # Declaring a command costs time, so one that is named is the only one declared.
        application([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(
            prog_name="lisac"
        )
    except LisaError as error:
        say(str(error))
        return BAD_INPUT
    except MemoryError:
        say(str(refusal("there is not enough memory", "try a smaller setting of the program")))
        return BAD_INPUT
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):  # typer's 1 would mean "it fails".
            raise ending.__context__ from None
        return ending.code
    return 0
