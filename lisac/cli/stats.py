from typing import Annotated

import typer

from lisac.analysis.stats import STATES_BY_DEFAULT, Factor
from lisac.cli import options
from lisac.cli.output import print_json, print_table, progress, say_notes


def stats(
    file: options.File,
    property: Annotated[
        list[str] | None,
        typer.Option("--property", "-p", help="Count only what this property needs. Repeatable."),
    ] = None,
    const: options.Constants = None,
    select: options.Select = None,
    max_states: options.MaxStates = STATES_BY_DEFAULT,
    max_memory: options.MaxMemory = None,
    json: options.Json = False,
) -> None:
    """Show which percepts, timers and counters multiply the states."""
    compilation = options.open_program(file, const, select, warn=False)
    with progress() as show:
        found = compilation.stats(
            property, max_states=max_states, max_memory=options.in_bytes(max_memory), progress=show
        )
    say_notes(found.notes)
    if json:
        print_json(found.to_json())
        return
    count = f"{found.states:,} states" if found.is_whole else f"the first {found.states:,} states"
    print(f"{found.type.upper()}, {count} of {found.bits} bits each\n")
    rows = [
        (f"x {each.factor:.2f}", each.name, each.kind, str(each.values), _place(each))
        for each in sorted(found.factors, key=lambda each: -each.factor)
    ]
    print_table([("factor", "variable", "kind", "values", "line"), *rows])


def _place(factor: Factor) -> str:
    return f"{factor.file}:" * bool(factor.file) + str(factor.line or "")
