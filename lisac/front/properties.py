"""Properties and forecasts: PCTL over the program's conditions."""

from collections.abc import Container, Iterable
from functools import partial

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.expressions import Expressions
from lisac.front.problems import Skip, survivors
from lisac.front.quantities import DEFAULT_REWARD, Quantities
from lisac.front.spelling import plain
from lisac.front.symbols import Scope
from lisac.ir import formulas
from lisac.ir.expressions import Expr, Op, Ref, both, has_guard, negate, references
from lisac.ir.formulas import Connective, Formula, Holds, Optimum, Property, Query
from lisac.ir.quantities import Quantity
from lisac.ir.sentences import key, tidy

_OPTIMA: dict[str, Optimum] = {"min": "min", "max": "max"}


class Properties:
    """A query first stands in its condition as an atom, so conditions are read in one place."""

    def __init__(
        self, expressions: Expressions, quantities: Quantities, random_start: bool
    ) -> None:
        self._expressions, self._quantities = expressions, quantities
        self._problems = expressions.problems
        self._random_start = random_start
        self._queries: dict[str, Query] = {}
        self._whole: syntax.Condition | None = None
        self.spans: dict[str, Span] = {}
        expressions.query = self._atom

    def check(self, nodes: Iterable[tuple[syntax.Property, Scope]]) -> dict[str, Property]:
        """The properties by name."""
        found: dict[str, Property] = {}
        places: dict[str, Span] = {}
        for node, scope in nodes:
            text = _text(node.formula)
            implied = self._expressions.symbols.member_indices.get(scope.agent, {})
            written = node.name.text if node.name and node.name.text else text
            name = member_name(written, scope, implied)
            place = node.name.span if node.name else node.span
            if name in places and (node.name or (name in found and found[name].text != text)):
                self._expressions.symbols.declared_twice(f'"{name}"', places[name], place)
            places[name] = place
            asking = scope._replace(asks_member=bool(scope.agent))
            for formula in survivors(partial(self._top, scope=asking), [node.formula]):
                found[name] = Property(name, formula, text)
        self.spans |= places
        return found

    def forecast(self, node: syntax.Forecast, scope: Scope) -> Property:
        query = node.formula
        if not isinstance(query, syntax.Query) or isinstance(query.head.question, syntax.Value):
            title = "a forecast is one query with a threshold"
            raise self._problems.report(title, query.span, "write it like P<0.6 [ F<=50 ^[Done] ]")
        beliefs = self._expressions.symbols.beliefs
        belief = self._expressions.sentences.one(beliefs, node.sentence, scope, "declares")
        return Property(belief.name, self._top(query, scope), _text(query))

    def _top(self, node: syntax.Condition, scope: Scope) -> Formula:
        self._whole = node
        formula = self._formula(node, scope.read_by("property"))
        if self._random_start and _reads_first_state(formula):
            title = "the program starts at random, so a condition outside P and R has no one value"
            raise self._problems.report(title, node.span, "ask for its chance: P=? [ F<=0 ... ]")
        return formula

    def _formula(self, node: syntax.Condition, scope: Scope) -> Formula:
        return self._lift(self._expressions.condition(node, scope), node.span)

    def _lift(self, expr: Expr, span: Span, reached: Expr = 1) -> Formula:
        """`reached` holds unless a condition to the left has decided an `and` or `or` around it."""
        if not any(name in self._queries for name in references(expr)):
            return Holds(both(reached, expr) if has_guard(expr) else expr)
        match expr:
            case Ref(name):
                return self._queries[name]
            case Op("not" | "and" | "or" as operator, operands):
                parts = []
                for operand in operands:
                    parts.append(self._lift(operand, span, reached))
                    if isinstance(parts[-1], Holds):
                        reached = both(reached, operand if operator == "and" else negate(operand))
                return Connective(operator, tuple(parts))
        hint = "combine queries with `and`, `or`, `any` and `all`"
        raise self._problems.report("queries cannot be counted", span, hint)

    def _atom(self, node: syntax.Query, scope: Scope) -> Expr:
        if scope.reader != "property":
            raise self._problems.report("a query cannot stand here", node.span, "use a constant")
        threshold = survivors(partial(self._threshold, scope=scope), [node])
        measure = self._measure(node, scope)
        if not threshold:
            raise Skip
        name = f"query {len(self._queries)}"
        self._queries[name] = Query(measure, self._optimum(node.head), threshold[0])
        self._expressions.symbols.ranges[name] = (0, 1)
        return Ref(name)

    def _threshold(self, node: syntax.Query, scope: Scope) -> formulas.Threshold | None:
        question = node.head.question
        if isinstance(question, syntax.Value):
            if node is not self._whole:
                title = "`=?` can only be asked of a whole property"
                raise self._problems.report(title, node.head.span, "give it a threshold: P>=0.9")
            return None
        if isinstance(node.head, syntax.Reward):
            value = self._quantities.amount(question.value, scope)
        else:
            value = self._quantities.probability(question.value, scope).quantity
        return formulas.Threshold(question.relation, value)

    def _optimum(self, head: syntax.Probability | syntax.Reward) -> Optimum | None:
        written = head.operator[1:] + ((isinstance(head, syntax.Reward) and head.optimum) or "")
        if written and written not in _OPTIMA:
            raise self._problems.report("this has two of `min` and `max`", head.span, "keep one")
        return _OPTIMA.get(written)

    def _measure(self, node: syntax.Query, scope: Scope) -> formulas.Measure:
        match node.path:
            case syntax.Next(_, goal):
                return formulas.Next(self._formula(goal, scope))
            case syntax.Eventually(_, bound, goal):
                return formulas.Until(
                    Holds(1), self._formula(goal, scope), self._bound(bound, scope)
                )
            case syntax.Always(_, bound, hold):
                return formulas.Always(self._formula(hold, scope), self._bound(bound, scope))
            case syntax.Until(_, hold, bound, goal):
                sides = self._formula(hold, scope), self._formula(goal, scope)
                return formulas.Until(*sides, self._bound(bound, scope))
            case syntax.Reach(_, goal):
                target = self._formula(goal, scope)
                return formulas.RewardUntil(self._reward(node.head, scope), target)
            case syntax.Cumulative(_, bound):
                cycles = self._quantities.step_bound(bound, scope)
                return formulas.RewardWithin(self._reward(node.head, scope), cycles)

    def _bound(self, node: syntax.Numeric | None, scope: Scope) -> Quantity | None:
        return self._quantities.step_bound(node, scope) if node else None

    def _reward(self, head: syntax.Probability | syntax.Reward, scope: Scope) -> str:
        assert isinstance(head, syntax.Reward)
        span, name = head.name or (head.span, DEFAULT_REWARD)
        reward = self.reward(span, name, is_written=head.name is not None)
        return self._expressions.symbols.earned(reward, scope)

    def reward(self, span: Span, name: str, is_written: bool = True) -> str:
        rewards = self._quantities.rewards
        if key(name) in rewards:
            return rewards[key(name)]
        known = [f'R{{"{reward}"}}' for reward in rewards.values()]
        title, hint = f'there is no reward "{name}"', f"write one of {', '.join(known[:20])}"
        raise self._problems.unknown(
            title, span, name, rewards.values() if is_written else (), hint
        )


def _text(node: syntax.Condition) -> str:
    return tidy(plain(node.span.text))


def member_name(name: str, scope: Scope, implied: Container[str] = ()) -> str:
    """`door <d>` becomes `door 2`. Indices that the name leaves out follow it: `open (d=2)`."""
    unnamed = (index for index in scope.indices if f"<{index}>" not in name)
    missing = [f"{index}={scope.indices[index]}" for index in unnamed if index not in implied]
    name = f"{scope.agent}: {name}" if scope.agent else name
    for index, value in scope.indices.items():
        name = name.replace(f"<{index}>", str(value))
    return f"{name} ({', '.join(missing)})" if missing else name


def _reads_first_state(formula: Formula) -> bool:
    if isinstance(formula, Connective):
        return any(map(_reads_first_state, formula.operands))
    return isinstance(formula, Holds) and not isinstance(formula.condition, int)
