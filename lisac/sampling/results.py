"""What a simulation returns."""

import math
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal

from lisac.extras import frame
from lisac.solve.results import Json

if TYPE_CHECKING:
    from lisac.native.kernels import Floats

DEFAULT_RUNS, DEFAULT_MAX_CYCLES, DEFAULT_CONFIDENCE = 100_000, 10_000, 0.95


@dataclass(frozen=True)
class Estimate:
    """The true value lies from `low` to `high`, with the report's confidence."""

    name: str
    value: float
    low: float
    high: float
    runs: int
    approximate: bool = False
    """The values have no known bound, so the confidence is reached only with many runs."""
    undecided: int = 0
    """How many runs were cut off. The interval allows for anything that they might have done."""
    undefined: int = 0
    """How many runs give a measure no value. The mean is that of the others."""
    verdict: bool | Literal["undecided"] | None = None
    reason: str = ""
    """Why the verdict is undecided."""
    one_policy: bool = False
    """The value depends on the report's policy, so it is neither a minimum nor a maximum."""
    values: "Floats | None" = field(default=None, repr=False, compare=False)
    """For a measure: each run's value, or NaN if it has none."""

    def __float__(self) -> float:
        return self.value

    def to_json(self) -> Json:
        numbers = {key: json_number(getattr(self, key)) for key in ("value", "low", "high")}
        counts = {key: getattr(self, key) for key in ("runs", "undecided", "undefined")}
        labels = {"approximate": self.approximate, "one_policy": self.one_policy}
        verdict = verdict_json(self.verdict, self.reason)
        return {"name": self.name, **numbers, **counts, **labels, **verdict}


@dataclass(frozen=True)
class SimulationReport:
    results: tuple[Estimate, ...]
    policy: str
    """How the choices were resolved."""
    seed: int
    confidence: float
    cycles: int
    """How many reasoning cycles were simulated in all."""
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Estimate:
        return {result.name: result for result in self.results}[name]

    def to_json(self) -> Json:
        settings = {key: getattr(self, key) for key in ("policy", "seed", "confidence", "cycles")}
        results = [result.to_json() for result in self.results]
        return {"results": results, **settings, "notes": list(self.notes)}

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each result."""
        columns = [it.name for it in fields(Estimate) if it.name != "values"]
        return frame([{key: getattr(result, key) for key in columns} for result in self.results])


def verdict_json(verdict: bool | Literal["undecided"] | None, reason: str) -> Json:
    if verdict is None:
        return {}
    return {"verdict": verdict, "reason": reason} if reason else {"verdict": verdict}


def json_number(number: float) -> float | str | None:
    """JSON has neither infinity nor NaN."""
    return None if math.isnan(number) else str(number) if math.isinf(number) else number
