"""The options that commands share, and opening the program that they name."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lisac.api import Compilation, load
from lisac.cli.output import say
from lisac.diagnostics import refusal

File = Annotated[Path, typer.Argument(help="A .lisa program, or an agent compiled to IR.")]
Constants = Annotated[
    list[str] | None,
    typer.Option("--const", metavar="NAME=VALUE", help="Change a constant. Repeatable."),
]
Select = Annotated[
    Literal["first", "uniform"] | None,
    typer.Option(help="Settle the choice among applicable plans."),
]
Properties = Annotated[
    list[str] | None,
    typer.Option("--property", "-p", help="A property's name, or a formula. Repeatable."),
]
Maximize = Annotated[
    str | None, typer.Option(metavar="NAME", help="Choose plans to make this property high.")
]
Minimize = Annotated[
    str | None, typer.Option(metavar="NAME", help="Choose plans to make this property low.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Dask cluster.")
]
MaxStates = Annotated[int | None, typer.Option(min=1, help="Stop at this many states.")]
MaxMemory = Annotated[
    float | None,
    typer.Option(
        min=0.001, max=1e6, metavar="GIB", help="Stop at this much memory.  [default: what is free]"
    ),
]


def open_program(
    file: Path,
    constants: list[str] | None,
    select: Literal["first", "uniform"] | None,
    warn: bool = True,
) -> Compilation:
    """Load the program, and print the traps that its source shows."""
    compilation = load(file, assignments(constants), select)
    for finding in compilation.findings if warn else ():
        say(finding.render() + "\n")
    return compilation


def assignments(options: list[str] | None) -> dict[str, str]:
    """From `a=1` and, as in PRISM, `a=1,b=2`."""
    values: dict[str, str] = {}
    for option in options or ():
        parts = option.split(",")
        for part in parts if all("=" in part for part in parts) else [option]:
            name, equals, value = (text.strip() for text in part.partition("="))
            if not (name and equals and value):
                raise refusal(f"--const {option} gives no value", "write --const name=value")
            if name in values:
                raise refusal(f"--const gives {name} twice", "keep one of the values")
            values[name] = value
    return values


def in_bytes(gibibytes: float | None) -> int | None:
    return int(gibibytes * 2**30) if gibibytes else None
