from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lisac.api import load
from lisac.cli import options, simulate
from lisac.cli.output import print_json, print_table, progress, say, say_notes, status_of
from lisac.diagnostics import refusal
from lisac.sampling.results import DEFAULT_CONFIDENCE

if TYPE_CHECKING:
    from lisac.analysis.compare import Comparison, Row
    from lisac.analysis.figures import Figure

_OneSide = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="A constant of this side alone.")
]


def compare(
    a: options.File,
    b: Annotated[Path | None, typer.Argument(help="The other program.  [default: A]")] = None,
    property: options.Properties = None,
    const: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=RANGE", help="A constant of both: a value or LOW:STEP:HIGH."),
    ] = None,
    const_a: _OneSide = None,
    const_b: _OneSide = None,
    select: options.Select = None,
    measure: simulate.Measures = None,
    cycles: simulate.Cycles = None,
    until: simulate.Until = None,
    runs: simulate.Runs = None,
    seed: simulate.Seed = None,
    precision: simulate.Precision = None,
    confidence: simulate.Confidence = DEFAULT_CONFIDENCE,
    max_cycles: simulate.MaxCycles = None,
    max_states: Annotated[
        int | None, typer.Option(min=0, help="Simulate a model that has more states than this.")
    ] = None,
    max_memory: options.MaxMemory = None,
    threads: simulate.Threads = None,
    scheduler: options.Scheduler = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the differences over the range.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Set two programs, or two settings of one, side by side.

    Exits with 1 if a threshold fails on either side, and with 3 if one is undecided.
    """
    from lisac.analysis.compare import swept_constant
    from lisac.analysis.plots import picture_format
    from lisac.analysis.ranges import grid

    if not (b or const_a or const_b):
        raise refusal("there is nothing to compare", "give a second file, or --const-b name=value")
    ranges, own = options.assignments(const), list(map(options.assignments, (const_a, const_b)))
    if twice := sorted(ranges.keys() & (own[0].keys() | own[1].keys())):
        raise refusal(
            f"{twice[0]} is set for both sides and for one", "use --const-a and --const-b"
        )
    settings = grid(ranges)
    if plot:
        picture_format(plot)
        swept_constant(settings)
    sides = [load(f, settings[0] | it, select) for f, it in zip((a, b or a), own, strict=True)]
    for finding in dict.fromkeys(f.render() for side in sides for f in side.findings):
        say(finding + "\n")
    with progress() as show:
        comparison = sides[0].compare(
            sides[1],
            property,
            constants=ranges,
            max_states=max_states,
            max_memory=options.in_bytes(max_memory),
            measures=measure or (),
            cycles=cycles,
            until=until,
            runs=runs,
            seed=seed,
            precision=precision,
            confidence=confidence,
            max_cycles=max_cycles,
            threads=threads,
            scheduler=scheduler,
            progress=show,
        )
    if json:
        print_json(comparison.to_json())
    else:
        _print_comparison(comparison)
    say_notes(comparison.notes)
    if plot:
        comparison.plot(plot)
    rows = [row for point in comparison.points for row in point.rows]
    raise typer.Exit(status_of(side.verdict for row in rows for side in (row.a, row.b)))


def _print_comparison(comparison: "Comparison") -> None:
    from lisac.analysis.ranges import as_number, varying

    points = comparison.points
    if any(row.method != "exact" for point in points for row in point.rows):
        print(f"Seed {comparison.seed}, {simulate.percent(comparison.confidence)}", end="\n\n")
    swept = varying([point.constants for point in points])
    rows = (
        [*(str(as_number(point.constants[name])) for name in swept), *_cells(row)]
        for point in points
        for row in point.rows
    )
    print_table([[*swept, "", "A", "B", "B - A"], *rows])


def _cells(row: "Row") -> list[str]:
    test = ", KS {:.3g} (p = {:.2g})".format(*row.ks) if row.ks else ""
    return [row.name, *map(_shown, (row.a, row.b, row.difference)), row.method + test]


def _shown(figure: "Figure") -> str:
    numbers = figure.value, figure.low, figure.high
    cells = [figure.text] if figure.text else simulate.interval_cells(*numbers)
    verdict = "" if figure.verdict is None else str(figure.verdict).lower()
    return " ".join(filter(None, [*cells, verdict]))
