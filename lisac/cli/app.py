"""The commands, and how each kind of ending becomes an exit status."""

import errno
import logging
import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from lisac.cli.check import check
from lisac.cli.compare import compare
from lisac.cli.compile import compile_program
from lisac.cli.explain import explain
from lisac.cli.fit import fit
from lisac.cli.fmt import fmt
from lisac.cli.graph import graph
from lisac.cli.lint import lint
from lisac.cli.lsp import lsp
from lisac.cli.new import new
from lisac.cli.output import BAD_INPUT, CLOSED_PIPE, say
from lisac.cli.replay import replay
from lisac.cli.report import report
from lisac.cli.run import run
from lisac.cli.simulate import simulate
from lisac.cli.stats import stats
from lisac.cli.sweep import sweep
from lisac.diagnostics import LisaError, refusal

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(new)
app.command()(check)
app.command()(lint)
app.command()(explain)
app.command()(sweep)
app.command()(stats)
app.command()(graph)
app.command()(report)
app.command("compile")(compile_program)
app.command()(simulate)
app.command()(compare)
app.command()(run)
app.command()(replay)
app.command()(fit)
app.command()(fmt)
app.command()(lsp)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lisac {version('lisac')}")
        raise typer.Exit


@app.callback()
def _lisac(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Compile, verify and run LISA agent programs."""


def main() -> None:
    # No work here is linear algebra, and starting its threads costs every command time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="lisac: %(message)s")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = _run()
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
        app(prog_name="lisac")
    except LisaError as error:
        say(str(error))
        return BAD_INPUT
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):  # typer's 1 would mean "it fails".
            raise ending.__context__ from None
        return ending.code
    return 0
