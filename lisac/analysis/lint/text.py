"""Findings as text for a terminal."""

from collections.abc import Iterator
from dataclasses import replace

from lisac.analysis.explain.text import numbers, shortened
from lisac.analysis.lint.results import Finding, LintReport

_WITNESS_LINES = 14


def render(report: LintReport, full: bool = False) -> str:
    blocks = [
        replace(finding.diagnostic, details=tuple(_details(finding, full))).render()
        for finding in report.findings
    ]
    count = len(blocks)
    return "\n\n".join([*blocks, f"{count or 'no'} finding{'s' * (count != 1)} in {scope(report)}"])


def scope(report: LintReport) -> str:
    if not report.states:
        return "the source alone"
    return f"the source and {report.states:,} {'' if report.is_whole else 'of the '}states"


def _details(finding: Finding, full: bool) -> Iterator[str]:
    chance, run = finding.probability, finding.witness
    if chance:
        yield f"probability: {numbers(chance)}"
    if run:
        never = chance and chance.value and chance.value.exact == 0
        heading = "the most probable run:" if chance else "a run on which it happens:"
        yield "the nearest that a run comes:" if never else heading
        yield from (
            f"  {line}" for line in (run.lines if full else shortened(run, 0, _WITNESS_LINES))
        )
