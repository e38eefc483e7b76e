"""What makes a model well formed. Readers may rely on all of it."""

from collections.abc import Iterable
from fractions import Fraction

from lisac.ir import formulas
from lisac.ir.chances import clocks, reads_clock, weights
from lisac.ir.expressions import LOGICAL, Expr, Op
from lisac.ir.intervals import LARGEST, Interval, interval, overflows
from lisac.ir.nodes import Assign, Choose, Draw, Earn, Fail, Let, Model, Signal, Statement
from lisac.ir.nodes import expressions as evaluated
from lisac.ir.quantities import evaluate

_ARITY = {"not": (1, 1), "abs": (1, 1), "if": (3, 3), "guard": (0, 0)}
_ANY_NUMBER = ("and", "or", "+", "min", "max", "pick")


def verify(model: Model) -> None:
    """Raise ValueError, with the reason, unless the model is well formed."""
    try:
        _verify(model)
    except KeyError as error:
        raise ValueError(f"{error.args[0]!r} is used but not defined") from error
    except ZeroDivisionError as error:
        raise ValueError("a number is divided by zero") from error


def temporaries(statements: Iterable[Statement], ranges: dict[str, Interval]) -> None:
    """Add to `ranges` those of the names that the statements define."""
    for statement in statements:
        if isinstance(statement, Let):
            ranges[statement.name] = interval(statement.value, ranges)
        elif isinstance(statement, Draw | Choose):
            ranges[statement.name] = 0, len(statement.outcomes) - 1


def state_ranges(model: Model) -> dict[str, Interval]:
    return {variable.name: (variable.low, variable.high) for variable in model.variables}


def _verify(model: Model) -> None:
    ranges = state_ranges(model)
    _require(len(ranges) == len(model.variables), "two variables share a name")
    for variable in model.variables:
        _require(-LARGEST <= variable.low <= variable.high <= LARGEST, f"{variable.name}: range")
        _require(variable.subject in model.subject, f"{variable.name} has no subject")
        count = variable.high - variable.low + 1
        _require(len(variable.labels) in (0, count), f"{variable.name} has too few labels")
    _require(_block(model, model.init, {}) == set(ranges), "a variable has no initial value")
    _require(not any(isinstance(s, Choose | Earn) for s in model.init), "init chooses or earns")
    _block(model, model.cycle, dict(ranges))
    for property in (*model.properties, *(forecast.property for forecast in model.forecasts)):
        for condition in formulas.conditions(property.formula):
            _expression(condition, ranges)
        for reward in formulas.rewards(property.formula):
            _require(reward in model.rewards, f"there is no reward {reward!r}")


def _block(model: Model, statements: Iterable[Statement], ranges: dict[str, Interval]) -> set[str]:
    assigned: set[str] = set()
    for statement in statements:
        for expr in evaluated(statement):
            _expression(expr, ranges)
        if isinstance(statement, Let | Draw | Choose):
            name = statement.name
            _require(name not in ranges and name not in model.variable, f"{name} is defined twice")
        if isinstance(statement, Draw | Choose | Earn | Signal):
            _require(statement.subject in model.subject, f"no subject {statement.subject!r}")
        match statement:
            case Assign(name, value):
                _require(name not in assigned, f"{name} is assigned twice")
                assigned.add(name)
                variable, (low, high) = model.variable[name], interval(value, ranges)
                _require(variable.low <= low and high <= variable.high, f"{name} leaves its range")
            case Draw():
                _weights(statement, model)
            case Choose():
                count = len(statement.outcomes)
                _require(0 < count == len(statement.enabled), f"{statement.name}: outcomes")
                for enabled in statement.enabled:
                    _condition(enabled, ranges)
            case Earn(reward, times, amount):
                _require(reward in model.rewards, f"there is no reward {reward!r}")
                factors = interval(times, ranges)[0], evaluate(amount, model.parameters)
                _require(factors[0] >= 0 and factors[1] >= 0, f"{reward} can be negative")
            case Fail(fault):
                low, high = interval(fault, ranges)
                _require(low >= 0 and high <= len(model.faults), "a fault has no description")
        temporaries([statement], ranges)
    return assigned


def _weights(draw: Draw, model: Model) -> None:
    _require(bool(draw.cases), f"{draw.name} has no case")
    for case in draw.cases:
        _require(len(case.weights) == len(draw.outcomes), f"{draw.name}: a weight is missing")
        values = clocks(case)
        _require(len(values) > 0, f"{draw.name}: a span is empty")
        _require(bool(case.span) or not reads_clock(case), f"{draw.name}: a span is missing")
        for clock in {values[0], values[len(values) // 2], values[-1]}:
            row = weights(case, model.parameters, clock)
            is_distribution = sum(row, Fraction(0)) == 1 and min(row) >= 0
            _require(is_distribution, f"the weights of {draw.name} are no distribution")


def _expression(expr: Expr, ranges: dict[str, Interval]) -> None:
    pending = [expr]
    tested: list[Expr] = []
    while pending:
        if isinstance(node := pending.pop(), Op):
            count = len(node.operands)
            least, most = _ARITY.get(
                node.operator, (2, count if node.operator in _ANY_NUMBER else 2)
            )
            _require(0 < least <= count <= most, f"{node.operator} has {count} operands")
            pending += node.operands
            if node.operator in ("not", "and", "or", "if"):
                tested += node.operands[:1] if node.operator == "if" else node.operands
    for condition in reversed(tested):  # Inner ones first: an interval relies on them.
        _condition(condition, ranges)
    _require(not overflows(expr, ranges), "a value can overflow")


def _condition(expr: Expr, ranges: dict[str, Interval]) -> None:
    if not (isinstance(expr, Op) and expr.operator in LOGICAL):
        low, high = interval(expr, ranges)
        _require(low >= 0 and high <= 1, "a number stands in place of a condition")


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
