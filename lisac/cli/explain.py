from typing import Annotated

import typer

from lisac.cli import options
from lisac.cli.output import print_json, progress, say_notes


def explain(
    file: options.File,
    property: Annotated[
        str | None,
        typer.Option(
            "--property", "-p", help="A property's name, or a formula.  [default: the only one]"
        ),
    ] = None,
    const: options.Constants = None,
    select: options.Select = None,
    full: Annotated[bool, typer.Option("--full", help="Leave nothing out of long lists.")] = False,
    max_states: options.MaxStates = None,
    max_memory: options.MaxMemory = None,
    json: options.Json = False,
) -> None:
    """Show why a property has its value: runs, ways to fail, strategies and what matters most."""
    from lisac.analysis.explain.text import render

    compilation = options.open_program(file, const, select)
    with progress() as show:
        explanation = compilation.explain(
            property,
            max_states=max_states,
            max_memory=options.in_bytes(max_memory),
            progress=show,
        )
    if json:
        print_json(explanation.to_json())
    else:
        print(render(explanation, full))
    say_notes(explanation.notes)
