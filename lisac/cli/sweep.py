import signal
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lisac.api import Compilation, load
from lisac.cli import options
from lisac.cli.interrupts import INTERRUPTED
from lisac.cli.output import BAD_INPUT, UNDECIDED, print_json, print_table, progress, say, say_notes
from lisac.diagnostics import LisaError, printable, refusal
from lisac.lower import Select

if TYPE_CHECKING:
    from lisac.analysis.ranges import Setting
    from lisac.analysis.sweep.results import Sweep
    from lisac.analysis.sweep.tables import Cell


def sweep(
    file: options.File,
    const: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=RANGE", help="LOW:HIGH, LOW:STEP:HIGH or one value. Repeatable."
        ),
    ],
    property: options.Properties = None,
    select: options.Select = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for spreadsheets.")] = False,
    json: options.Json = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as .svg, .png or .pdf.")
    ] = None,
    scheduler: options.Scheduler = None,
    max_states: options.MaxStates = None,
    max_memory: options.MaxMemory = None,
) -> None:
    """Answer the properties at each value of some constants.

    Exits with 2 if a point could not be checked, and with 3 if a result is undecided.
    """
    from lisac.analysis.ranges import grid, varying
    from lisac.analysis.sweep.results import SweepInterrupted

    if csv and json:
        raise refusal("--csv and --json both ask for standard output", "give one of them")
    ranges = options.assignments(const)
    settings = grid(ranges)
    if plot:
        from lisac.analysis.plots import picture_format
        from lisac.analysis.sweep.pictures import require_plottable

        picture_format(plot)
        require_plottable(varying(settings))
    compilation = _open(file, settings, select)
    for finding in compilation.findings:
        say(finding.render() + "\n")
    for name, text in ranges.items():
        if ":" in text and name not in varying(settings):
            say(printable(f"note: {name}={text} is one value; a step goes in the middle"))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress() as show:
            found = compilation.sweep(
                ranges,
                property,
                scheduler=scheduler,
                max_states=max_states,
                max_memory=options.in_bytes(max_memory),
                progress=show,
            )
    except SweepInterrupted as interrupted:
        found = interrupted.sweep
    try:
        _print(found, csv, json)
    finally:  # A closed pipe must not cost the picture.
        if plot and any(point.results for point in found.points):
            found.plot(plot)
    raise typer.Exit(_conclude(found))


def _open(file: Path, settings: "Sequence[Setting]", select: Select | None) -> Compilation:
    """The program may be in error at either end of a range, or at its own values."""
    errors = []
    for constants in (settings[0], settings[-1], settings[len(settings) // 2], {}):
        try:
            return load(file, constants, select)
        except LisaError as error:
            errors.append(error)
    raise errors[0]


def _print(found: "Sweep", csv: bool, json: bool) -> None:
    from lisac.analysis.sweep.tables import as_csv, rows

    if json:
        print_json(found.to_json())
    elif csv:
        print(as_csv(found), end="")
    elif table := rows(found):
        print_table([list(table[0]), *([_shown(cell) for cell in row.values()] for row in table)])


def _shown(cell: "Cell") -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else str(cell)


def _conclude(found: "Sweep") -> int:
    from lisac.analysis.ranges import describe

    failed = [point for point in found.points if point.error]
    for point in failed[:1]:
        count = f"{len(failed):,} of the points could not be checked"
        say(printable(f"{count}, first {describe(point.constants)}:") + f"\n{point.error}")
    say_notes(found.notes)
    if found.unfinished:
        say(f"interrupted: {len(found.points):,} points finished, {found.unfinished:,} did not")
        return INTERRUPTED
    verdicts = {result.verdict for point in found.points for result in point.results}
    return BAD_INPUT if failed else UNDECIDED if "undecided" in verdicts else 0
