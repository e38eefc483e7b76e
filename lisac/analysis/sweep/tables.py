"""A sweep as rows: the constants, then a column for each value of each property."""

import csv
import io
import math
from collections.abc import Iterable
from typing import TypeAlias

from lisac.analysis.ranges import as_number
from lisac.analysis.sweep.results import Sweep
from lisac.diagnostics import printable
from lisac.solve.results import Result, Value, notes_of

Cell: TypeAlias = str | int | float | bool | Value | None
Row: TypeAlias = dict[str, Cell]

_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def fields(sweep: Sweep) -> dict[str, tuple[str, ...]]:
    """For each property, `value`, or else `min` and `max` if any point has those."""
    found: dict[str, tuple[str, ...]] = {}
    for point in sorted(sweep.points, key=lambda point: point.error is not None):
        for result in point.results:
            if result.min or result.name not in found:
                found[result.name] = ("min", "max") if result.min else ("value",)
    return found


def cell(result: Result, field: str) -> Cell:
    """Where the constants make the program a DTMC, its value is both the least and the greatest."""
    if result.verdict is not None:
        return result.verdict
    return result.values.get(field, result.value)


def rows(sweep: Sweep) -> list[Row]:
    columns = [(name, field) for name, own in fields(sweep).items() for field in own]
    failed = any(point.error for point in sweep.points)
    noted = any(result.notes for point in sweep.points for result in point.results)
    table = []
    for point in sweep.points:
        results = {result.name: result for result in point.results}
        row: list[tuple[str, Cell]] = [(n, as_number(v)) for n, v in point.constants.items()]
        for name, field in columns:
            heading = name if field == "value" else f"{name} {field}"
            row.append((heading, cell(results[name], field) if name in results else None))
        if noted:
            row.append(("notes", "; ".join(notes_of(point.results)) or None))
        if failed:
            row.append(("error", point.problem or None))
        table.append(_with_own_headings(row))
    return table


def as_records(sweep: Sweep) -> list[Row]:
    """For a data frame, whose columns of numbers must hold nothing else."""
    table = rows(sweep)
    numeric = {heading for row in table for heading, it in row.items() if isinstance(it, Value)}
    for row in table:
        for heading in numeric:
            row[heading] = it.double if isinstance(it := row[heading], Value) else math.nan
    return table


def as_csv(sweep: Sweep) -> str:
    text, table = io.StringIO(), rows(sweep)
    lines = [list(table[0]), *(row.values() for row in table)] if table else []
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, line) for line in lines)
    return text.getvalue()


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, Value):
        return cell.to_json()
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, str):
        return "'" * cell.lstrip().startswith(_FORMULA_SIGNS) + printable(cell)
    return cell


def _with_own_headings(row: Iterable[tuple[str, Cell]]) -> Row:
    """A property may be named like a constant."""
    named: Row = {}
    for heading, value in row:
        while heading in named:
            heading += "'"
        named[heading] = value
    return named
