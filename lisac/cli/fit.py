import math
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lisac.api import load
from lisac.cli import options
from lisac.cli.output import FAILED, print_json, print_table, progress, say_notes
from lisac.diagnostics import located, printable

if TYPE_CHECKING:
    from lisac.analysis.fit.results import FitReport, Fitted


def fit(
    file: options.File,
    logs: Annotated[list[Path], typer.Argument(help="Logs that `lisac run --log` wrote.")],
    ran: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The program that wrote the logs, if it has changed."),
    ] = None,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Also count what had no skill.")
    ] = False,
    confidence: Annotated[float, typer.Option(help="Of each interval.")] = 0.95,
    const: options.Constants = None,
    json: options.Json = False,
) -> None:
    """Estimate the annotations from the logs of real runs.

    Exits with 1 if the logs contradict one.
    """
    compilation = options.open_program(file, const, None, warn=False)
    with progress() as show:
        report = compilation.fit(
            logs,
            ran=load(ran) if ran else None,
            simulated=simulated,
            confidence=confidence,
            progress=show,
        )
    if json:
        print_json(report.to_json())
    else:
        _print_report(report)
    say_notes(report.notes)
    raise typer.Exit(FAILED if report.contradicted else 0)


def _print_report(report: "FitReport") -> None:
    print(f"{report.cycles:,} cycles in {report.logs:,} log{'s' * (report.logs != 1)}")
    headings = "", "", "declared", "estimate", f"{report.confidence * 100:g}% interval"
    for _, group in groupby(report.annotations, lambda each: (each.subject, each.case)):
        parts = list(group)
        case = f", case {parts[0].case}" if parts[0].case else ""
        place = located(parts[0].file, parts[0].line)
        print("\n" + printable(f"{parts[0].subject}{case} ({place})"))
        for part in parts:
            print(printable(f"  {part.part}: {part.status}{_counts(part)}"))
            for reason in part.reasons:
                print(printable(f"    {reason}"))
            if part.estimates:
                print_table(["", *row] for row in (headings, *_rows(part)))


def _counts(part: "Fitted") -> str:
    cut = f", {part.cut_short:,} cut short" if part.cut_short else ""
    return f" ({part.observed:,} seen{cut})" if part.observed or cut else ""


def _rows(part: "Fitted") -> Iterator[list[str]]:
    for quantity, estimate in part.estimates.items():
        numbers = part.declared.get(quantity), estimate.value, estimate.low, estimate.high
        declared, value, low, high = map(_shown, numbers)
        yield ["", quantity, declared, value, low if low == high else f"{low} to {high}"]


def _shown(number: float | None) -> str:
    if number is None:
        return "?"
    if 0.999 < number < 1:  # It must not read as certain.
        return f"{number:.{2 - math.floor(math.log10(1 - number))}f}"
    return f"{number:.0f}" if 100 <= number < math.inf else f"{number:.3g}"
