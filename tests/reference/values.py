"""The value of every form of property on a `Graph`."""

from fractions import Fraction
from math import inf, isclose, isfinite

from lisac.ir.formulas import Always, Connective, Holds, Next, RewardUntil, RewardWithin, Until
from tests.reference.arithmetic import RELATIONS, exact, value
from tests.reference.unbounded import Process, opposite

OPTIMA = {"min": min, "max": max}
CONNECTIVES = {"and": all, "or": any, "not": lambda truths: not any(truths)}


class Solver:
    """Works in floats, and again in fractions when a value is too near its threshold to call."""

    def __init__(self, graph, constants=()):
        self.graph, self.constants = graph, constants
        self.states = range(len(graph.moves))

    def answer(self, formula, is_mdp, number=float):
        """`{"value": ...}`, or `{"min": ..., "max": ...}` for a plain `=?` on an MDP."""
        if isinstance(formula, Holds | Connective) or formula.threshold:
            return {"value": self.holds_at_start(formula)}
        plain = OPTIMA if is_mdp else {"value": min}
        asked = {"value": OPTIMA[formula.optimum]} if formula.optimum else plain
        result = {}
        for key, optimum in asked.items():
            (average,) = self.average(self.measure(formula.measure, optimum, number))
            result[key] = number(average) if average != inf else average
        return result

    def holds_at_start(self, formula):
        match formula:
            case Holds():
                return self.satisfying(formula).issuperset(self.graph.start)
            case Connective(operator, operands):
                return CONNECTIVES[operator]([self.holds_at_start(each) for each in operands])
        return self.compare(formula, self.average)[0]

    def satisfying(self, formula):
        return set(filter(self.test(formula), self.states))

    def test(self, formula):
        """Whether it holds in a state. `and` and `or` stop at the operand that decides."""
        match formula:
            case Holds(condition):
                return lambda state: value(condition, self.graph.names[state])
            case Connective(operator, operands):
                tests = [self.test(operand) for operand in operands]
                return lambda state: CONNECTIVES[operator](test(state) for test in tests)
        return self.compare(formula, list).__getitem__

    def compare(self, query, pick):
        """Whether each of the values that `pick` makes of the states' meets the threshold."""
        relation, threshold = query.threshold.relation, exact(query.threshold.value, self.constants)
        optimum = OPTIMA[query.optimum or ("min" if relation in (">", ">=") else "max")]
        values = pick(self.measure(query.measure, optimum, float))
        if any(_is_near(each, threshold) for each in values):
            values = pick(self.measure(query.measure, optimum, Fraction))
        return [RELATIONS[relation](each, threshold) for each in values]

    def average(self, values):
        return [sum(p * values[state] for state, p in self.graph.start.items())]

    def measure(self, measure, optimum, number):
        """The measure's value in each state."""
        everywhere = set(self.states)
        match measure:
            case Next(goal):
                return self.iterate(self.indicator(goal), everywhere, 1, optimum, number)
            case Until(hold, goal, None):
                process = Process(self.graph, number)
                return process.until(self.satisfying(hold), self.satisfying(goal), optimum)
            case Until(hold, goal, bound):
                open_states = self.satisfying(hold) - self.satisfying(goal)
                return self.iterate(self.indicator(goal), open_states, bound, optimum, number)
            case Always(hold, None):
                process, broken = Process(self.graph, number), everywhere - self.satisfying(hold)
                return process.until(everywhere, broken, opposite(optimum), complement=True)
            case Always(hold, bound):
                safe = self.satisfying(hold)
                return self.iterate(self.indicator(hold), safe, bound, optimum, number)
            case RewardUntil(reward, goal):
                process = Process(self.graph, number, reward)
                return process.reward_until(self.satisfying(goal), optimum)
            case RewardWithin(reward, bound):
                nothing = [0 for _ in self.states]
                return self.iterate(nothing, everywhere, bound, optimum, number, reward)

    def indicator(self, formula):
        satisfying = self.satisfying(formula)
        return [int(state in satisfying) for state in self.states]

    def iterate(self, values, open_states, bound, optimum, number, reward=None):
        """Looks one cycle further ahead from each open state, `bound` times."""
        moves = {
            state: [
                (
                    number(move.rewards.get(reward, 0)),
                    [(number(p), options) for options, p in move.outcomes.items()],
                )
                for move in self.graph.moves[state]
            ]
            for state in open_states
        }
        for _ in range(int(exact(bound, self.constants))):
            later, values = values.__getitem__, list(values)
            for state in open_states:
                values[state] = optimum(
                    earned + sum(p * optimum(map(later, options)) for p, options in outcomes)
                    for earned, outcomes in moves[state]
                )
        return values


def _is_near(computed, threshold):
    is_rounded = isinstance(computed, float) and isfinite(computed)
    return is_rounded and isclose(computed, threshold, rel_tol=1e-8, abs_tol=1e-12)
