from pathlib import Path
from typing import Annotated

import typer

from lisac.cli import options
from lisac.diagnostics import printable, refusal


def graph(
    file: options.File,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .dot, .svg, .png or .pdf file to write."
        ),
    ] = None,
    reads: Annotated[
        bool, typer.Option("--reads", help="Also draw what contexts and conditions test.")
    ] = False,
    flow: Annotated[
        bool, typer.Option("--flow", help="Show who provides and who needs a team's facts.")
    ] = False,
    states: Annotated[bool, typer.Option("--states", help="Draw the model's states.")] = False,
    property: Annotated[
        list[str] | None,
        typer.Option("--property", "-p", help="Keep in the states only what this depends on."),
    ] = None,
    cycles: Annotated[
        int | None, typer.Option(min=0, help="Draw only the states of the first cycles.")
    ] = None,
    max_states: Annotated[
        int | None, typer.Option(min=1, help="Draw up to this many states.  [default: 200]")
    ] = None,
    const: options.Constants = None,
    select: options.Select = None,
) -> None:
    """Draw which beliefs trigger which plans, or a small model's states.

    Without --output it prints DOT, or the flow as text.
    """
    states = states or bool(property or max_states) or cycles is not None
    if states and reads:
        raise refusal("--reads belongs to the graph of plans, not of states", "leave it out")
    if flow and (states or reads):
        raise refusal("--flow is a graph of its own", "leave out the options of the other graphs")
    compilation = options.open_program(file, const, select, warn=False)
    if states:
        drawing = compilation.state_graph(property, cycles=cycles, max_states=max_states)
    else:
        drawing = compilation.information_flow() if flow else compilation.graph(reads=reads)
    if output:
        drawing.save(output)
        print(printable(str(output)))
    else:
        print(compilation.information_flow().text if flow else drawing.dot, end="")
