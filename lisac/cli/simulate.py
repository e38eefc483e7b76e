import math
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import typer

from lisac.cli import options
from lisac.cli.output import print_json, print_table, progress, say_notes, status_of
from lisac.diagnostics import printable, refusal
from lisac.files import write_files
from lisac.sampling.results import (
    DEFAULT_CONFIDENCE,
    DEFAULT_MAX_CYCLES,
    DEFAULT_RUNS,
    Estimate,
    SimulationReport,
)

_NEGLIGIBLE = 1e-9

Runs = Annotated[int | None, typer.Option(help=f"How many runs.  [default: {DEFAULT_RUNS}]")]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same results.")]
Precision = Annotated[
    float | None,
    typer.Option(metavar="HALF-WIDTH", help="Run until each interval is this close to its value."),
]
Confidence = Annotated[float, typer.Option(help="The chance that an interval holds its value.")]
MaxCycles = Annotated[
    int | None,
    typer.Option(help=f"Cut runs off here.  [default: a step bound, or {DEFAULT_MAX_CYCLES}]"),
]
Measures = Annotated[
    list[str] | None,
    typer.Option("--measure", metavar="EXPR", help="A number to take from each run. Repeatable."),
]
Cycles = Annotated[int | None, typer.Option(help="A measured run ends after this many cycles.")]
Until = Annotated[
    str | None, typer.Option(metavar="CONDITION", help="A measured run ends when this holds.")
]
Threads = Annotated[int | None, typer.Option(help="[default: one for each core]")]


def simulate(
    file: options.File,
    property: options.Properties = None,
    const: options.Constants = None,
    select: options.Select = None,
    runs: Runs = None,
    seed: Seed = None,
    precision: Precision = None,
    confidence: Confidence = DEFAULT_CONFIDENCE,
    max_cycles: MaxCycles = None,
    measure: Measures = None,
    cycles: Cycles = None,
    until: Until = None,
    values: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each run's measures, as CSV.")
    ] = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    threads: Threads = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Estimate the program's properties, or measures, from many runs.

    Exits with 1 if a threshold fails, and with 3 if one is undecided.
    """
    if values and not measure:
        raise refusal("--values writes each run's measures", "add --measure")
    compilation = options.open_program(file, const, select)
    with progress() as show:
        report = compilation.simulate(
            property,
            runs=runs,
            seed=seed,
            precision=precision,
            confidence=confidence,
            max_cycles=max_cycles,
            measures=measure or (),
            cycles=cycles,
            until=until,
            values=values is not None,
            maximize=maximize,
            minimize=minimize,
            threads=threads,
            scheduler=scheduler,
            progress=show,
        )
    if json:
        print_json(report.to_json())
    else:
        _print_report(report)
    say_notes(report.notes)
    if values:
        write_files({values: _as_csv(report)})
    raise typer.Exit(status_of(result.verdict for result in report.results))


def interval_cells(value: float, low: float, high: float) -> list[str]:
    """With enough digits to show the interval's width, and its ends rounded outwards."""
    if math.isnan(value):
        return ["no value", ""]
    if not abs(value) * _NEGLIGIBLE < high - low < math.inf:
        return [f"{value:.7g}", "" if low == high else f"[{low:.7g}, {high:.7g}]"]
    places = max(0, 1 - math.floor(math.log10(high - low)))
    scale = 10**places
    low, high = math.floor(low * scale) / scale, math.ceil(high * scale) / scale
    return [f"{value:.{places}f}", f"[{low:.{places}f}, {high:.{places}f}]"]


def percent(confidence: float) -> str:
    return f"{confidence * 100:.10g}% confidence intervals"


def _print_report(report: SimulationReport) -> None:
    counts = {result.runs for result in report.results}
    runs = f"{counts.copy().pop():,} runs, " if len(counts) == 1 else ""
    print(f"{runs}seed {report.seed}, {percent(report.confidence)}")
    print(printable(f"Policy: {report.policy}"), end="\n\n")
    print_table(
        [it.name, *interval_cells(it.value, it.low, it.high), _remarks(it, len(counts) > 1)]
        for it in report.results
    )


def _remarks(result: Estimate, with_runs: bool) -> str:
    reason = f" ({result.reason})" if result.reason else ""
    remarks = (
        result.verdict is not None and str(result.verdict).lower() + reason,
        result.one_policy and "one policy",
        result.approximate and "approximate",
        with_runs and f"{result.runs:,} runs",
        result.undecided and f"{result.undecided:,} cut off",
    )
    return ", ".join(remark for remark in remarks if remark)


def _as_csv(report: SimulationReport) -> str:
    """The columns are numbered, since a spreadsheet would take an expression for a formula."""
    columns = [result.values.tolist() for result in report.results if result.values is not None]
    lines = [",".join(f"measure {number}" for number, _ in enumerate(columns, 1))]
    for row in zip_longest(*columns, fillvalue=math.nan):
        lines.append(
            ",".join("" if math.isnan(value) else f"{value:.15g}" for value in row) or '""'
        )
    return "\n".join(lines) + "\n"
