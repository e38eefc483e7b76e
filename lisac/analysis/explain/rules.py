"""An optimal strategy as a few rules over what the agent believes, and what they really achieve."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from lisac.analysis.explain.flows import Play
from lisac.analysis.explain.paths import field_of
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.results import Rule
from lisac.analysis.explain.trees import Feature, Leaf, Samples, learn
from lisac.analysis.explain.wording import phrase, plan_label
from lisac.ir.expressions import Ref, any_of, choose_if, equals, op, total
from lisac.ir.formulas import Optimum, Property, Query
from lisac.ir.nodes import ENVIRONMENT, Assign, Choose, Model, Stage, Variable
from lisac.native.graph import AGENT_CHOICE
from lisac.native.kernels import Floats, Longs
from lisac.native.work import Work
from lisac.passes.dead import reset_beliefs
from lisac.solve.checker import Checker
from lisac.solve.choices import Choices, decided
from lisac.solve.results import Result

_GOOD_ENOUGH = 0.25
"""Of the distance between the best and the worst value."""
_HUGE = 1e30


def with_choices_recorded(model: Model) -> Model:
    """Each state also says which plan was chosen on the way there, if there was a choice."""
    choices = _agent_choices(model)
    variables = (Variable(_record(c), 0, len(c.outcomes) - 1, c.subject) for c in choices)
    records = (
        Assign(_record(c), choose_if(op(">", total(c.enabled), 1), Ref(c.name), 0)) for c in choices
    )
    return replace(
        model,
        variables=(*model.variables, *variables),
        init=(*model.init, *(Assign(_record(choice), 0) for choice in choices)),
        stages=(*model.stages, Stage("record", tuple(records))),
    )


def _agent_choices(model: Model) -> list[Choose]:
    return [s for s in model.cycle if isinstance(s, Choose) and s.owner != ENVIRONMENT]


def _record(choice: Choose) -> str:
    return f"{choice.name} made"


@dataclass(frozen=True)
class _Event:
    choice: Choose
    options: Longs
    """Positions among all the options: those of the nodes at which this event has a choice."""
    plans: Longs
    """The outcome of the choice on each of them."""
    features: list[Feature]


class Rules:
    def __init__(self, question: Question, work: Work) -> None:
        self._question, self._work, self._space = question, work, question.space
        space, model = self._space, self._space.model
        self._choices = choices = Choices(question.graph)
        # Choosing a plan changes no belief or counter, so any state after a choice shows them.
        after = choices.targets.astype(np.int64)
        while (inner := after >= space.graph.states).any():
            after[inner] = space.graph.targets[space.graph.first[after[inner]]]
        self._rows = space.rows[after]
        self._is_agent = choices.kinds == AGENT_CHOICE
        layers = space.patterns.layer[space.graph.pattern[choices.nodes]][choices.owner]
        self.events = []
        for choice in _agent_choices(model):
            forks = ([fork.field for fork in layer.forks] for layer in space.cycle.layers)
            layer = next(at for at, f in enumerate(forks) if field_of(choice) in f)
            plans = space.cycle.state.column(self._rows, _record(choice))
            if len(options := np.flatnonzero((layers == layer) & (plans > 0))):
                features = list(_features(model, model.subject[choice.subject].agent))
                self.events.append(_Event(choice, options, plans[options], features))

    def find(
        self, optimum: Optimum, play: Play, gap: float, on_missing: Callable[[], None]
    ) -> tuple[tuple[Rule, ...], Result]:
        """`gap` is how far apart the two optima are. For an infinite reward, `play` is that of
        missing the goal."""
        flows, edges, best = play.flows, self._choices.edges, float(self._question.value(optimum))
        worth = np.fmin(flows.worth[edges] / max(float(play.worth), 1), _HUGE)
        worth *= play.sign * (1 if play.optimum == "max" else -1)

        def shortfall(result: Result) -> float:
            if result.verdict or not result.value:
                return math.inf
            return 0 if float(result.value) == best else abs(float(result.value) - best)

        found = self._attempt(optimum, -worth, on_missing)
        # Options of equal worth are not always alike: one may only put the goal off for ever.
        if shortfall(found[1]) > _GOOD_ENOUGH * gap:
            copied = self._attempt(optimum, -flows.taken[edges], on_missing)
            found = min(found, copied, key=lambda attempt: shortfall(attempt[1]))
        return found

    def _attempt(
        self, optimum: Optimum, costs: Floats, on_missing: Callable[[], None]
    ) -> tuple[tuple[Rule, ...], Result]:
        choices, rules, ranks = self._choices, list[Rule](), np.zeros(len(costs))
        for event in self.events:
            _, firsts, node = np.unique(choices.owner[event.options], True, True)
            rows = self._rows[event.options[firsts]]
            column = self._space.cycle.state.column
            values = np.zeros((len(rows), len(event.features)), np.int64)
            for at, feature in enumerate(event.features):
                values[:, at] = feature.of(column(rows, feature.variable))
            table = np.full((len(rows), len(event.choice.outcomes)), np.nan)
            np.fmin.at(table, (node, event.plans), costs[event.options])
            leaves = learn(Samples(values, table - np.nanmin(table, axis=1)[:, None]), on_missing)
            for leaf in leaves:
                inside = leaf.holds(values)[node]
                place = np.full(table.shape[1], table.shape[1])
                place[list(leaf.order)] = range(len(leaf.order))
                ranks[event.options[inside]] += place[event.plans[inside]]
            rules += self._worded(event, leaves)
        options = choices.first(choices.best([ranks], np.zeros_like(self._is_agent), 0))
        space = decided(self._space, choices.nodes[self._is_agent], options[self._is_agent])
        query = Query(self._question.measure, optimum)
        return tuple(rules), Checker(space, self._work).result(Property("rules", query, ""))

    def _worded(self, event: _Event, leaves: list[Leaf]) -> Iterator[Rule]:
        """One rule for each order of the plans. The one that is longest to say comes last."""
        model, groups = self._space.model, dict[tuple[int, ...], list[Leaf]]()
        for leaf in leaves:
            groups.setdefault(leaf.order, []).append(leaf)
        orders = sorted(groups, key=lambda order: sum(len(leaf.bounds) for leaf in groups[order]))
        for order in orders:
            condition = any_of(leaf.condition(event.features) for leaf in groups[order])
            is_last = order == orders[-1]
            plans = tuple(plan_label(event.choice.outcomes[plan], model) for plan in order[:-1])
            words = "" if is_last else phrase(condition, model)
            yield Rule(event.choice.subject, plans, words, is_last and len(orders) > 1)


def _features(model: Model, member: str) -> Iterator[Feature]:
    """What the agent's contexts can read. In a team, that is nothing of a teammate's."""
    reset = reset_beliefs(model)
    for subject in (each for each in model.subjects if each.agent == member):
        variable = model.variable.get(subject.name)
        if variable is None or variable.hidden or subject.kind == "plan" or variable.name in reset:
            continue
        name = Ref(variable.name)
        if variable.labels:
            modes = range(variable.low, variable.high + 1)
            yield from (Feature(variable.name, equals(name, mode), mode) for mode in modes)
        else:
            yield Feature(variable.name, None if subject.kind == "counter" else name)
