from pathlib import Path
from typing import Annotated, Literal

import typer

from lisac.cli import options
from lisac.cli.output import say
from lisac.diagnostics import printable


def compile(
    file: options.File,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the files go.")
    ] = Path(),
    emit: Annotated[
        Literal["prism", "ir"],
        typer.Option(help="A PRISM model with its properties, or an agent that runs alone."),
    ] = "prism",
    only_for: Annotated[
        list[str] | None,
        typer.Option(
            "--for", metavar="PROPERTY", help="Keep only what this property needs. Repeatable."
        ),
    ] = None,
    const: options.Constants = None,
    select: options.Select = None,
) -> None:
    """Write the program as a PRISM model, or as a compiled agent."""
    written = options.open_program(file, const, select).compile(output, emit, only_for)
    for path in written:
        print(printable(str(path)))
    for note in written.notes:
        say(printable(f"warning: {note}"))
