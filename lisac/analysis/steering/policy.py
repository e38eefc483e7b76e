"""The policy that settles forecasts and choices of plan from the tables."""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import mul

from lisac.analysis.steering.index import Possible, UnknownError
from lisac.analysis.steering.repairs import Repairs
from lisac.analysis.steering.tables import Costs, Tables
from lisac.ir.expressions import COMPARISONS
from lisac.ir.formulas import Query
from lisac.ir.nodes import AGENT, Choose, Draw
from lisac.ir.quantities import evaluate
from lisac.runtime.cycles import Cycle, Incident
from lisac.runtime.policies import Candidate, Choice, Policy, Setting
from lisac.runtime.tracking import Tracker
from lisac.runtime.trees import Fork, Leaf, Tree
from lisac.solve.results import Value
from lisac.solve.timetables import TIMED_TOLERANCE

_EXPECTED_TIE = 1e-9
"""An expected value this near a forecast's threshold, relative, counts as equal to it."""


class Steering(Policy):
    """`others` gets what is left: free percepts, ties, and plans that the property ignores."""

    def __init__(self, tables: Tables, others: Policy) -> None:
        self._others, self._repairs = others, Repairs(tables, self._give_up)
        self._forecasts = {forecast.subject: forecast for forecast in tables.model.forecasts}
        self._possible: Possible | None = None
        self._is_decided = False
        self.value: Value | None = tables.costs.value if tables.costs else None
        """What the choices secure from the start, whatever the free percepts do."""
        self.description = _describe(tables, others)
        if tables.sight:
            self.caveats = (f"in the model, {tables.sight}, so a real one can fare differently",)
        picks = "the first candidate" if type(others) is Policy else "the selection function"
        self._fallback = f"fallback: {picks}"

    def begin(self, setting: Setting) -> None:
        self._setting, self._tracker = setting, Tracker(setting, self._repairs.tables.variables)
        self._others.begin(setting)

    def observe(self, cycle: Cycle) -> None:
        self._tracker.now = self._tracker.after(cycle.number, cycle.before, cycle.transition[1])
        self._repairs.collect()
        tables = self._repairs.tables
        try:
            self._possible = tables.index.find(cycle.state, self._tracker.now)
        except UnknownError as unknown:
            self._possible = None
            self._solve(unknown, f"state {cycle.number}")
        else:
            if tables.costs and not self._is_decided:
                self._is_decided = all(tables.costs.decided.take(self._possible.states))
        self._others.observe(cycle)

    def choose(self, choice: Choice) -> Candidate | None:
        tables = self._repairs.tables
        if choice.subject.name in self._forecasts:
            return choice.candidates[self._forecast(choice)]
        name = choice.interpreter.cycle.points[len(choice.outcomes)].statement.name
        if not tables.costs or name not in tables.choices:
            return self._others.choose(choice)
        try:
            best = self._best_plans(choice, tables.costs)
        except UnknownError as unknown:
            self._solve(unknown, f"a state that cycle {choice.cycle} can lead to")
            choice.notes.append(f"not solved from here; {self._fallback}")
            best = choice.candidates
        if len(best) == 1:
            return best[0]
        return self._others.choose(replace(choice, candidates=best)) or best[0]

    def close(self) -> None:
        try:
            self._repairs.close()
        finally:
            self._others.close()

    def _forecast(self, choice: Choice) -> bool:
        name = choice.subject.name
        held = bool(choice.state[choice.interpreter.slot[name]])
        if self._possible is None:
            return held
        (states, chances), property = self._possible, self._forecasts[name].property
        verdicts, values = (table.take(states) for table in self._repairs.tables.forecasts[name])
        value, holds = sum(map(mul, chances, values.tolist())), bool(verdicts[0])
        if not all(verdicts == holds):
            assert isinstance(property.formula, Query) and property.formula.threshold
            test = property.formula.threshold
            limit = float(evaluate(test.value, choice.interpreter.model.parameters))
            is_tie = limit != 1 and math.isclose(value, limit, rel_tol=_EXPECTED_TIE)
            holds = COMPARISONS[test.relation](limit if is_tie else value, limit)
        if holds != held:
            choice.notes.append(f"{property.text}: the value is {value:.6g}")
        return holds

    def _best_plans(self, choice: Choice, costs: Costs) -> tuple[Candidate, ...]:
        left, note = self._cycles_left(costs, choice.cycle)
        rows, unknown = [], []
        for candidate in choice.candidates:
            try:
                rows.append(self._costs(choice, choice.future(candidate), costs, left))
            except UnknownError as error:
                unknown += error.rows
        if len(rows) < len(choice.candidates):
            raise UnknownError(unknown)
        for candidate, row in zip(choice.candidates, rows, strict=True):
            choice.values[candidate.name] = abs(row[0])
        choice.notes.extend(note)
        return tuple(choice.candidates[at] for at in _least(rows, costs, left))

    def _cycles_left(self, costs: Costs, cycle: int) -> tuple[int | None, list[str]]:
        """Those after this cycle that the values count, if any, and what the trace says of it."""
        is_late = costs.cycles is not None and cycle > costs.cycles
        if not (self._is_decided or is_late):
            return None if costs.cycles is None else costs.cycles - cycle, []
        why = "the property is decided" if self._is_decided else "the deadline has passed"
        if costs.cycles and costs.starts_afresh:
            return costs.cycles - 1, [f"{why}; the values ask it afresh"]
        how = "" if costs.cycles is None else ", with no deadline"
        return None, [f"{why}; the values ask it afresh{how}"]

    def _costs(self, choice: Choice, tree: Tree, costs: Costs, left: int | None) -> list[float]:
        if isinstance(tree, Leaf):
            return self._leaf_costs(choice, tree, costs, left)
        if not isinstance(tree, Fork):
            raise UnknownError([])
        rows = [self._costs(choice, branch.tree, costs, left) for branch in tree.branches]
        if isinstance(tree.statement, Draw):
            return _average(rows, [float(branch.probability) for branch in tree.branches])
        if tree.statement.owner == AGENT:
            return rows[_least(rows, costs, left)[0]]
        return max(rows)

    def _leaf_costs(
        self, choice: Choice, leaf: Leaf, costs: Costs, left: int | None
    ) -> list[float]:
        index = self._repairs.tables.index
        guesses = self._tracker.after(choice.cycle, choice.state, leaf.outcomes)
        states, chances = index.find(leaf.state, guesses)
        rows = costs.untimed.take(states, 0).tolist()
        if left is not None:
            columns = costs.column.take(states)
            if -1 in columns.tolist():
                raise UnknownError(index.rows(leaf.state, guesses)[0])
            timed = costs.timed[min(left, len(costs.timed) - 1)].take(columns).tolist()
            rows = [[cost, *row] for cost, row in zip(timed, rows, strict=True)]
        return _average(rows, chances)

    def _solve(self, unknown: UnknownError, what: str) -> None:
        if unknown.rows and self._repairs.request(unknown.rows):
            meanwhile = f"{self._fallback} for plans, and forecasts keep their values"
            message = f"{what} is outside the model; until it is solved, {meanwhile}"
            self._setting.report(Incident("unknown", "", message))

    def _give_up(self, reason: str) -> None:
        message = f"the states outside the model cannot be solved, and keep the fallback: {reason}"
        self._setting.report(Incident("unknown", "", message))


def _average(rows: list[list[float]], chances: list[float]) -> list[float]:
    if len(rows) == 1:
        return rows[0]
    return [sum(map(mul, chances, column)) for column in zip(*rows, strict=True)]


def _least(rows: Sequence[list[float]], costs: Costs, left: int | None) -> list[int]:
    """The positions of the cheapest rows. Each cost breaks the ties of those before it."""
    best = list(range(len(rows)))
    for at, column in enumerate(zip(*rows, strict=True)):
        tolerance = TIMED_TOLERANCE if left is not None and at == 0 else costs.tolerance
        least = min(column[row] for row in best)
        best = [row for row in best if math.isclose(column[row], least, rel_tol=tolerance)]
        if len(best) == 1:
            break
    return best


def _describe(tables: Tables, others: Policy) -> str:
    methods = ["by their queries for forecasts"] if tables.forecasts else []
    if tables.objective and tables.costs:
        verb, bound = (
            ("maximize", "least") if tables.objective.optimum == "max" else ("minimize", "most")
        )
        value = f"value {tables.costs.value}"
        if tables.costs.is_game:
            value = f"at {bound} {tables.costs.value}, whatever the free percepts do"
        methods.append(f'to {verb} "{tables.objective.property.name}" for plans ({value})')
    choices = (each for each in tables.model.cycle if isinstance(each, Choose))
    planned = tables.choices if tables.costs else ()
    if any(c.subject not in tables.forecasts and c.name not in planned for c in choices):
        methods.append(f"otherwise {others.description}")
    return ", ".join(methods)
