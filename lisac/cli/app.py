"""The commands, and how each kind of ending becomes an exit status."""

import logging
import os
import sys
from typing import Annotated

import typer

from lisac.cli.check import check
from lisac.cli.compile import compile_program
from lisac.cli.output import BAD_INPUT, say
from lisac.cli.replay import replay
from lisac.cli.run import run
from lisac.diagnostics import LisaError

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(check)
app.command("compile")(compile_program)
app.command()(run)
app.command()(replay)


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
        app(prog_name="lisac")
    except LisaError as error:
        say(str(error))
        sys.exit(BAD_INPUT)
