"""State 0."""

from collections.abc import Callable, Mapping

from lisac.front.program import Program, Start, doing_name
from lisac.ir.expressions import Expr, equals, op
from lisac.ir.nodes import ENVIRONMENT, Case, Draw
from lisac.lower.code import Code
from lisac.lower.plans import Positions, Route
from lisac.lower.store import Store


def initial_values(
    code: Code,
    program: Program,
    positions: Positions,
    derived: Callable[[Mapping[str, Expr]], dict[str, Expr]],
) -> dict[str, Expr]:
    """The value of each belief, counter and plan 0. Whatever else there is starts at 0."""
    values = {b.name: _start(code, b.name, b.start, 0, ("false", "true")) for b in program.beliefs}
    values |= {c.name: _start(code, c.name, c.start, c.low, c.modes) for c in program.counters}
    values |= derived(values)
    # There is no earlier state, so rules and branches see no plan running.
    store = Store(code, program, lambda name: values.get(name, 0))
    store.reason(rules for rules in program.rules if rules[0].write.members[0] in store.defined)
    values = {name: store.read(name) for name in values}
    initial = [plan for plan in program.plans if plan.number == 0]
    for plan in initial:
        route = Route(code, plan, store.read)
        values[plan.name] = first = route.checked(route.first)
        code.signal("started", plan.name, 1)
        code.signal("finished", plan.name, equals(first, 0))
    for action in program.actions if initial else ():
        stands = positions.doing(doing_name(action.name), lambda name: values.get(name, 0))
        code.signal("begun", action.name, stands)
    return values


def _start(code: Code, subject: str, start: Start, low: int, labels: tuple[str, ...]) -> Expr:
    values = [value for value, _ in start]
    if len(values) <= 1:
        return values[0] if values else low
    outcomes = tuple(labels[value - low] if labels else str(value) for value in values)
    case = Case(1, tuple(weight for _, weight in start))
    drawn = code.outcome(Draw(code.fresh(subject), subject, ENVIRONMENT, outcomes, (case,)))
    if values == list(range(values[0], values[0] + len(values))):
        return op("+", drawn, values[0])
    return op("pick", drawn, *values)
