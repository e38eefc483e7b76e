from pathlib import Path
from typing import Annotated

import typer

from lisac.cli import options
from lisac.cli.output import progress, say
from lisac.diagnostics import printable


def report(
    file: options.File,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = Path("report.html"),
    property: options.Properties = None,
    const: options.Constants = None,
    select: options.Select = None,
    cycles: Annotated[
        int | None,
        typer.Option(min=1, max=10**6, help="Where the charts end.  [default: at each bound]"),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Show long traces whole.")] = False,
    max_states: options.MaxStates = None,
    max_memory: options.MaxMemory = None,
) -> None:
    """Write one self-contained page for a safety review."""
    compilation = options.open_program(file, const, select, warn=False).asking(property)
    with progress() as show:
        gaps = compilation.report(
            output,
            cycles=cycles,
            full=full,
            max_states=max_states,
            max_memory=options.in_bytes(max_memory),
            progress=show,
        )
    for gap in gaps:
        say(printable(f"note: {gap}"))
    print(printable(str(output)))
