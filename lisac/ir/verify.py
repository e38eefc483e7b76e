"""What makes a model well formed. Readers may rely on all of it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from lisac.diagnostics import refusal
from lisac.ir import formulas
from lisac.ir.chances import clocks
from lisac.ir.distributions import prove_distribution
from lisac.ir.expressions import LOGICAL, Expr, Op
from lisac.ir.intervals import LARGEST, Interval, interval, overflows
from lisac.ir.nodes import AGENT, Assign, Choose, Draw, Earn, Fail, Let, Model, Signal, Statement
from lisac.ir.nodes import expressions as evaluated
from lisac.ir.quantities import LARGEST_REWARD, evaluate

LONGEST_SPAN = 1_000_000
"""Of a case whose weights read the clock: readers make a table of them."""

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


def verify_weights(model: Model) -> None:
    """The part of `verify` that proves every draw to be a distribution, at every clock."""
    for draw in (each for each in (*model.init, *model.cycle) if isinstance(each, Draw)):
        _require(bool(draw.cases), f"{draw.name} has no case")
        for case in draw.cases:
            _require(len(case.weights) == len(draw.outcomes), f"{draw.name}: a weight is missing")
            count = len(clocks(case)) if case.span else 1
            _require(0 < count <= LONGEST_SPAN, f"{draw.name}: a span is empty or too long")
            try:
                prove_distribution(case, model.parameters)
            except ValueError as error:
                title = f"the weights of {draw.name} are no distribution: {error}"
                raise ValueError(title) from error


@contextmanager
def own_mistakes() -> Iterator[None]:
    """Around the verification of a model that was just compiled, and so must be well formed."""
    try:
        yield
    except ValueError as error:
        hint = "this is a mistake in lisac and not in your program; please report it"
        raise refusal(f"the compiled model is not well formed: {error}", hint) from error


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
    for draw in (statement for statement in model.init if isinstance(statement, Draw)):
        is_plain = [(case.guard, case.span) for case in draw.cases] == [(1, None)]
        _require(is_plain, f"the initial draw {draw.name} has conditions")
    _block(model, model.cycle, dict(ranges))
    verify_weights(model)
    _choices(model)
    for property in (*model.properties, *(forecast.property for forecast in model.forecasts)):
        _formula(property, model)
        for condition in formulas.conditions(property.formula):
            _expression(condition, ranges)
        for reward in formulas.rewards(property.formula):
            _require(reward in model.rewards, f"there is no reward {reward!r}")


def _choices(model: Model) -> None:
    choices = [statement for statement in model.cycle if isinstance(statement, Choose)]
    _require(not choices or model.type == "mdp", "a DTMC has a choice")
    for forecast in model.forecasts:
        own = [(c.owner == AGENT, c.enabled) for c in choices if c.subject == forecast.subject]
        is_belief = state_ranges(model)[forecast.subject] == (0, 1)
        _require(is_belief and own == [(False, (1, 1))], f"{forecast.subject} is no free belief")
        query = forecast.property.formula
        is_test = isinstance(query, formulas.Query) and query.threshold is not None
        _require(is_test, f"the forecast {forecast.subject} has no threshold")


def _formula(property: formulas.Property, model: Model) -> None:
    name = f'"{property.name}"'
    for part in formulas.walk(property.formula):
        if isinstance(part, formulas.Connective):
            count = len(part.operands)
            _require(count == 1 if part.operator == "not" else count > 1, f"{name}: operands")
        elif isinstance(part, formulas.Query):
            if part.threshold:
                value = evaluate(part.threshold.value, model.parameters)
                _require(0 <= value <= LARGEST_REWARD, f"{name}: threshold")
            else:
                _require(part is property.formula, f"a query within {name} has no threshold")
            if (bound := getattr(part.measure, "bound", None)) is not None:
                cycles = evaluate(bound, model.parameters)
                _require(cycles.denominator == 1 and 0 <= cycles < LARGEST, f"{name}: step bound")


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
            case Choose():
                count = len(statement.outcomes)
                _require(0 < count == len(statement.enabled), f"{statement.name}: outcomes")
                for enabled in statement.enabled:
                    _condition(enabled, ranges)
            case Earn(reward, times, amount):
                _require(reward in model.rewards, f"there is no reward {reward!r}")
                factors = interval(times, ranges)[0], evaluate(amount, model.parameters)
                _require(factors[0] >= 0 and factors[1] >= 0, f"{reward} can be negative")
                _require(factors[1] <= LARGEST_REWARD, f"{reward} is too large")
            case Fail(fault):
                low, high = interval(fault, ranges)
                _require(low >= 0 and high <= len(model.faults), "a fault has no description")
        temporaries([statement], ranges)
    return assigned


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
