from typing import Annotated

import typer

from lisac.cli import options
from lisac.cli.output import FAILED, print_json, progress, say_notes


def lint(
    file: options.File,
    source_only: Annotated[
        bool, typer.Option("--source-only", help="Do not explore the model.")
    ] = False,
    const: options.Constants = None,
    select: options.Select = None,
    full: Annotated[bool, typer.Option("--full", help="Show each witness from its start.")] = False,
    max_states: options.MaxStates = None,
    max_memory: Annotated[
        float | None,
        typer.Option(
            min=0.001, max=1e6, metavar="GIB", help="Stop at this much memory.  [default: 1]"
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Find what the program does that its author is unlikely to mean.

    Exits with 1 if there are findings.
    """
    from lisac.analysis.lint.text import render

    compilation = options.open_program(file, const, select, warn=False)
    with progress() as show:
        report = compilation.lint(
            source_only=source_only,
            max_states=max_states,
            max_memory=options.in_bytes(max_memory),
            progress=show,
        )
    if json:
        print_json(report.to_json())
    else:
        print(render(report, full))
    say_notes(report.notes)
    raise typer.Exit(FAILED if report.findings else 0)
