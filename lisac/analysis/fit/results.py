"""What `fit` finds, as records. docs/fitting.md describes their JSON."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

from lisac.extras import frame
from lisac.solve.results import Json

Quantity = Literal["probability", "shortest", "longest", "mean wait"]
Status = Literal["consistent", "contradicted", "not observed", "not identifiable"]


@dataclass(frozen=True)
class Estimate:
    value: float | None
    """None if the data fit a whole range equally well."""
    low: float
    high: float


@dataclass(frozen=True)
class Fitted:
    """One triple: of a feedback, or of a percept turning on or off."""

    subject: str
    case: int | None
    """Counted from 1, if the subject has several."""
    part: str
    """`on`, `off`, a feedback's name, or `done` for an action that has none."""
    file: str
    """Where `line` is, if not in the program's own source."""
    line: int
    status: Status
    observed: int
    """How often it happened."""
    cut_short: int
    """The waits or executions whose end was not seen."""
    declared: dict[Quantity, float]
    estimates: dict[Quantity, Estimate]
    reasons: tuple[str, ...] = ()
    """Why it is contradicted, or not identifiable."""

    def to_json(self) -> Json:
        record = {key: value for key, value in asdict(self).items() if key != "declared"}
        record["estimates"] = {
            quantity: {key: _json_number(number) for key, number in row.items()}
            for quantity, row in self.rows().items()
        }
        return record

    def rows(self) -> dict[Quantity, dict[str, float | None]]:
        unknown = dict.fromkeys(("value", "low", "high"))
        return {
            quantity: {"declared": self.declared.get(quantity)}
            | (asdict(self.estimates[quantity]) if quantity in self.estimates else unknown)
            for quantity in self.declared | self.estimates
        }


@dataclass(frozen=True)
class FitReport:
    annotations: tuple[Fitted, ...]
    logs: int
    cycles: int
    confidence: float
    notes: tuple[str, ...] = ()

    @property
    def contradicted(self) -> list[Fitted]:
        return [each for each in self.annotations if each.status == "contradicted"]

    def to_json(self) -> Json:
        counts = {"logs": self.logs, "cycles": self.cycles, "confidence": self.confidence}
        annotations = [each.to_json() for each in self.annotations]
        return {"annotations": annotations, **counts, "notes": list(self.notes)}

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each quantity of each triple."""
        keys = "subject", "case", "part", "file", "line", "status", "observed", "cut_short"
        return frame(
            [
                {**{key: getattr(each, key) for key in keys}, "quantity": quantity, **row}
                for each in self.annotations
                for quantity, row in each.rows().items()
            ]
        )


def _json_number(number: float | None) -> float | str | None:
    return "inf" if number == math.inf else number
