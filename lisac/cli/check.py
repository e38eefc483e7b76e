from pathlib import Path
from typing import Annotated, Literal

import typer

from lisac.cli import options
from lisac.cli.output import print_json, print_table, progress, say_notes, status_of
from lisac.diagnostics import printable
from lisac.solve.results import CheckReport, Result, Value

_REASONS_SHOWN = 3


def check(
    file: options.File,
    property: options.Properties = None,
    const: options.Constants = None,
    select: options.Select = None,
    engine: Annotated[
        Literal["native", "storm", "prism"] | None,
        typer.Option(help="Who builds and solves the model.  [default: native]"),
    ] = None,
    prism: Annotated[
        Path | None, typer.Option(metavar="PATH", help="PRISM's program, if it is not on PATH.")
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Give fractions.")] = False,
    max_states: options.MaxStates = None,
    max_memory: options.MaxMemory = None,
    json: options.Json = False,
) -> None:
    """Answer the program's properties.

    Exits with 1 if a threshold fails, and with 3 if a result is undecided.
    """
    compilation = options.open_program(file, const, select)
    with progress() as show:
        report = compilation.check(
            property,
            engine=engine or ("prism" if prism else "native"),
            exact=exact,
            prism=prism,
            max_states=max_states,
            max_memory=options.in_bytes(max_memory),
            progress=show,
        )
    if json:
        print_json(report.to_json())
    else:
        _print_report(report, compilation.model.closed_loop.nondeterminism)
    say_notes((*report.notes, *_advice(report, file)))
    raise typer.Exit(status_of(result.verdict for result in report.results))


def _print_report(report: CheckReport, reasons: tuple[str, ...]) -> None:
    more = len(reasons) - _REASONS_SHOWN
    why = "; ".join(reasons[:_REASONS_SHOWN]) + (f"; and {more} more" if more > 0 else "")
    heading = f"{report.type.upper()}, {report.states:,} states explored"
    print(printable(f"{heading}: {why}" if report.type == "mdp" else heading), end="\n\n")
    print_table((result.name, *_cells(result, report.exact)) for result in report.results)


def _cells(result: Result, exact: bool) -> list[str]:
    def shown(value: Value) -> str:
        return value.fraction if exact else str(value)

    if result.verdict is not None:
        verdict = str(result.verdict).lower()
        return [verdict, f"(value {shown(result.value)})"] if result.value else [verdict]
    if result.min and result.max:
        return [f"min {shown(result.min)}", f"max {shown(result.max)}"]
    return [shown(result.value)] if result.value else []


def _advice(report: CheckReport, file: Path) -> list[str]:
    import shlex

    if not report.results:
        return ["the program has no PROPERTIES; add some, or ask one with --property"]
    failed = [result.name for result in report.results if result.verdict is False]
    return [
        f"to see why it fails: {shlex.join(['lisac', 'explain', str(file), '--property', name])}"
        for name in failed[:1]
    ]
