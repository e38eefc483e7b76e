"""What a sweep returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from lisac.analysis.ranges import as_number
from lisac.diagnostics import LisaError
from lisac.extras import frame
from lisac.solve.results import Json, Result, with_notes


@dataclass(frozen=True)
class Point:
    constants: Mapping[str, Fraction]
    results: tuple[Result, ...]
    error: LisaError | None = None
    """Why some or all of the results are missing."""

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]

    @property
    def problem(self) -> str:
        return self.error.diagnostics[0].title if self.error else ""

    def to_json(self) -> Json:
        return {
            "constants": {name: as_number(value) for name, value in self.constants.items()},
            "results": [result.to_json() for result in self.results],
            **({"error": self.problem} if self.error else {}),
        }


@dataclass(frozen=True)
class Sweep:
    swept: tuple[str, ...]
    """The constants that take several values."""
    points: tuple[Point, ...]
    unfinished: int = 0
    """The points that are left out because the sweep was stopped."""
    notes: tuple[str, ...] = ()

    def to_json(self) -> Json:
        record: Json = {"points": [point.to_json() for point in self.points]}
        if self.unfinished:
            record["unfinished"] = self.unfinished
        return with_notes(record, self.notes)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each point."""
        from lisac.analysis.sweep.tables import as_records

        return frame(as_records(self))

    def plot(self, path: str | Path) -> None:
        from lisac.analysis.plots import save
        from lisac.analysis.sweep.pictures import panels

        save(panels(self), path)


class SweepInterrupted(KeyboardInterrupt):
    """Ctrl-C, with the points that had finished."""

    def __init__(self, sweep: Sweep) -> None:
        super().__init__()
        self.sweep = sweep
