"""What multiplies a model's states."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from lisac.ir.nodes import Model, Variable
from lisac.solve.results import Json

if TYPE_CHECKING:
    from lisac.native.work import Work

STATES_BY_DEFAULT = 2_000_000
_ROWS = 30
_MIXER = 0x9E3779B97F4A7C15


@dataclass(frozen=True)
class Factor:
    name: str
    kind: str
    file: str
    """Where `line` is, if not in the program's own source."""
    line: int
    values: int
    """How many it takes."""
    factor: float
    """By how much it multiplies the states that the factors before it tell apart."""


@dataclass(frozen=True)
class Stats:
    type: str
    states: int
    is_whole: bool
    """If not, the model has more states than were counted."""
    bits: int
    factors: tuple[Factor, ...]
    """Their product is the number of states."""
    notes: tuple[str, ...] = ()

    def to_json(self) -> Json:
        return asdict(self)


def stats(model: Model, work: "Work") -> Stats:
    """Of a simplified model, with its forecasts free."""
    import numpy as np

    from lisac.native.explore import Explorer, TooLargeError, distinct_values

    explorer = Explorer(model, work)
    explorer.start_at(explorer.initial_rows())
    try:
        rows, is_whole = explorer.run().rows, True
    except TooLargeError:
        rows, is_whole = explorer.rows, False
    layout = explorer.cycle.state
    values = distinct_values(layout, rows)
    ranked = sorted(model.variables, key=lambda v: (_is_derived(model, v), -values[v.name]))
    factors, told_apart = [], 1
    digest = np.zeros(len(rows), np.uint64)
    for position, variable in enumerate(ranked[:_ROWS]):
        work.report(f"counting: {position} of {min(len(ranked), _ROWS)} variables")
        digest = (digest ^ layout.column(rows, variable.name).view(np.uint64)) * np.uint64(_MIXER)
        digest ^= digest >> np.uint64(32)
        count = 1 + int(np.count_nonzero(np.diff(np.sort(digest))))
        if count > told_apart:
            subject, kind = model.subject[variable.subject], _kind(model, variable)
            sizes = values[variable.name], count / told_apart
            factors.append(Factor(variable.name, kind, subject.file, subject.line, *sizes))
        told_apart = count
    if told_apart < len(rows):
        most = max(values[variable.name] for variable in ranked[_ROWS:])
        rest = f"{len(ranked) - _ROWS} other variables"
        factors.append(Factor(rest, "", "", 0, most, len(rows) / told_apart))
    bits = sum(field.bits for field in layout.fields.values())
    notes = tuple(
        f"the forecast {forecast.subject} is left free, so the agent may not reach every state"
        for forecast in model.forecasts
    )
    return Stats(model.type, len(rows), is_whole, bits, tuple(factors), notes)


def _kind(model: Model, variable: Variable) -> str:
    kind = model.subject[variable.subject].kind
    if variable.name == variable.subject:
        return kind
    if kind == "channel" and variable.name.split()[-2:-1] in (["slot"], ["cargo"]):
        return "channel content"
    return "memory" if kind == "note" else f"{kind} timer"


def _is_derived(model: Model, variable: Variable) -> bool:
    """Plans and what they do follow the situation, so the situation is counted first."""
    return model.subject[variable.subject].kind not in ("counter", "percept", "action")
