"""The failures, split by the step with which each passes its point of no return.

A step is told by the outcomes that set it apart from the nearest step that would not have failed,
and by what is then sure to follow.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np

from lisac.analysis.explain.failures import CheckedFailures
from lisac.analysis.explain.flows import Play, is_in_range
from lisac.analysis.explain.paths import field_of, item_of
from lisac.analysis.explain.question import condition
from lisac.analysis.explain.results import Cause, Ending
from lisac.analysis.explain.wording import happening, phrase
from lisac.front.teams.program import salience_name
from lisac.ir.expressions import Expr, Op, Ref, any_of, negate, op
from lisac.ir.formulas import Next, Until
from lisac.ir.nodes import Choose, Draw
from lisac.native.graph import CHANCE
from lisac.native.kernels import Longs
from lisac.passes.dead import reset_beliefs
from lisac.solve.reach import Mask, on_nodes
from lisac.solve.results import ALMOST_ONE, PRECISION
from lisac.solve.values import UnsolvedError

LATE = "the deadline passes"

_FROM_THE_START = "the start alone"
_CANDIDATES = 6
_SELDOM = 0.05
"""A belief marks a failure only if the runs that can still succeed hold it less than this."""
_ALTERNATIVES = 64
_STEPS_TOLD = 2000
_LONGEST_SEQUEL = 40


class Endings:
    def __init__(self, play: Play) -> None:
        question = self._question = play.question
        self._play, self._space = play, question.space
        self._visits, self._failures = play.flows.visits, play.flows.failures
        self._chance: Callable[[Longs], float] = lambda it: float(play.flows.failures[it].sum())
        if play.chain and not question.is_reward and _are_in_doubt(play):
            checked = CheckedFailures(play, play.chain)
            self._visits, self._failures = checked.visited, checked.taken
            self._chance = checked.chance
        self._graph, self._failed = question.graph, play.flows.failed.view(np.bool_)
        points = (s for s in self._space.model.cycle if isinstance(s, Draw | Choose))
        self._points = {field_of(point): point for point in points}

    def split(self) -> tuple[Ending, ...]:
        """Raises `UnsolvedError` unless they add up to the checked probability of failure."""
        play, space = self._play, self._space
        parts: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        at_once = play.failing_starts * space.initial_weights * self._failed[space.initial]
        starts = enumerate(np.bincount(self._sequels[space.initial], at_once))
        for sequel, step, mass in (*((s, _FROM_THE_START, m) for s, m in starts), *self._steps()):
            if mass > 0:
                parts[int(sequel)][step] += float(mass)
        endings = [self._ending(sequel, causes) for sequel, causes in parts.items()]
        if play.late:
            is_next = isinstance(self._question.measure, Next)
            endings.append(Ending("state 1 decides it" if is_next else LATE, play.late))
        total, whole = math.fsum(it.probability for it in endings), play.failing
        if not (is_in_range(whole) and math.isclose(total, float(whole), rel_tol=2 * PRECISION)):
            raise UnsolvedError
        most = 1.0 if whole.low == 1 and len(endings) == 1 else ALMOST_ONE
        endings = [_at_most(most, ending) for ending in endings]
        return tuple(sorted(endings, key=lambda ending: -ending.probability))

    def _ending(self, sequel: int, causes: dict[str, float]) -> Ending:
        outcome = "the goal is out of reach"
        if sequel or self._question.fails_by_reaching:
            outcome = self._consequences[sequel - 1][0] if sequel else "it reaches the goal"
        ranked = (Cause(step, causes[step]) for step in sorted(causes, key=lambda s: -causes[s]))
        return Ending(outcome, sum(causes.values()), tuple(ranked))

    def sequel(self, node: int) -> list[tuple[int, int]]:
        """The steps of a short way from a failed state to what is sure to follow it."""
        graph, steps, sequel = self._graph, [], self._sequels[node]
        if not sequel or (marks := self._consequences[sequel - 1][1]) is None or marks[node]:
            return []
        cycles = self._question.edges.cycles_to(marks)
        while 0 < cycles[node] <= _LONGEST_SEQUEL:
            targets, weights = graph.edges(node)
            nearer = cycles[targets] + (targets < graph.states) == cycles[node]
            option = int(np.where(nearer, weights, -1).argmax())
            steps.append((node, int(graph.first[node]) + option))
            node = int(targets[option])
        return steps

    def _steps(self) -> Iterator[tuple[int, str, float]]:
        """The number of a consequence, a step that leads to it, and its probability."""
        graph, flows = self._graph, self._play.flows
        nodes = np.flatnonzero(flows.is_brink.view(np.bool_) & (self._visits > 0))
        if not len(nodes):
            return
        owner, option = graph.options(nodes)
        edges, roots = graph.first[nodes][owner] + option, self._states_above(nodes)
        fails = self._failed[graph.targets[edges]]
        # Nodes tell the same story if their patterns, failing options and situations are the same.
        salt = np.random.default_rng(0).integers(2**62, size=option.max() + 3)
        story = np.add.reduceat(salt[option + 2] * fails, np.flatnonzero(option == 0))
        story = story + graph.pattern[nodes] * salt[0]
        for name in self._situation:
            story = story * (salt[1] | 1) + self._space.cycle.state.column(
                self._space.rows[roots], name
            )
        live = np.flatnonzero(self._failures[edges] > 0)
        sequels = self._sequels[graph.targets[edges[live]]]
        keys = (story[owner[live]] * (salt[1] | 1) + option[live]) * 2 * _CANDIDATES + sequels
        saliences = self._saliences(graph.targets[edges[live]])
        for column in saliences.values():
            keys = keys * (salt[1] | 1) + column
        _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(-np.bincount(group, self._failures[edges[live]]))
        numbers: dict[str, int] = {"rarer steps": 0}
        causes = np.zeros(len(firsts), np.int64)
        for at in order[:_STEPS_TOLD]:
            source = owner[live[firsts[at]]]
            after = {
                flag: int(it[firsts[at]]) for flag, it in saliences.items() if it[firsts[at]] >= 0
            }
            cause = self._cause(nodes[source], option[live[firsts[at]]], roots[source], after)
            causes[at] = numbers.setdefault(cause, len(numbers))
        parts, words = sequels * np.int64(len(numbers)) + causes[group], list(numbers)
        order = np.argsort(parts, kind="stable")
        distinct, starts = np.unique(parts[order], return_index=True)
        for part, own in zip(distinct, np.split(edges[live][order], starts[1:]), strict=False):
            sequel, number = divmod(int(part), len(words))
            yield sequel, words[number], self._chance(own)

    def _cause(self, node: int, option: int, state: int, after: Mapping[str, int]) -> str:
        graph, space = self._graph, self._space
        targets, weights = graph.edges(node)
        others = np.flatnonzero(~self._failed[targets])
        others = others[np.argsort(-weights[others], kind="stable")[:_ALTERNATIVES]]
        items = item_of(space, graph.offsets[graph.pattern[node]] + np.append(option, others))
        outcomes = np.array([space.cycle.item.column(items, field) for field in self._points])
        differs = outcomes[:, 1:] != outcomes[:, :1]
        decisive, values = differs[:, differs.sum(axis=0).argmin()], space.state(state)
        parts = (
            happening(point, int(outcome), values, after, space.model)
            for point, outcome, matters in zip(
                self._points.values(), outcomes[:, 0], decisive, strict=True
            )
            if matters
        )
        return " and ".join(dict.fromkeys(parts))

    @cached_property
    def _situation(self) -> list[str]:
        """The variables that a step's words depend on."""
        model = self._space.model
        fronts = (channel.slots[0] for channel in (model.team.channels if model.team else ()))
        return [
            *self._variables("percept"),
            *(f for f in fronts if f in model.variable),
            *self._flags,
        ]

    @cached_property
    def _flags(self) -> list[str]:
        return [v.name for v in self._space.model.variables if v.name == salience_name(v.subject)]

    def _saliences(self, nodes: Longs) -> dict[str, Longs]:
        """Each flag at the end of these nodes' cycle, or -1 where draws are yet to decide it."""
        graph, space, nodes = self._space.graph, self._space, nodes.copy()
        while (
            self._flags
            and (chooses := (nodes >= graph.states) & (graph.kinds(nodes) != CHANCE)).any()
        ):
            nodes[chooses] = graph.targets[graph.first[nodes[chooses]]]
        is_state, column = nodes < graph.states, space.cycle.state.column
        return {
            flag: np.where(is_state, column(space.rows[nodes * is_state], flag), -1)
            for flag in self._flags
        }

    def _variables(self, *kinds: str) -> list[str]:
        model = self._space.model
        known = model.variable.keys() - reset_beliefs(model)
        return [s.name for s in model.subjects if s.kind in kinds and s.name in known]

    def _states_above(self, nodes: Longs) -> Longs:
        edges, nodes = self._question.edges, nodes.copy()
        while (inner := nodes >= self._graph.states).any():
            nodes[inner] = edges.sources[edges.starts[nodes[inner]]]
        return nodes

    @cached_property
    def _sequels(self) -> Longs:
        """For each node, the number from 1 of the first consequence that is sure, or else 0."""
        sequels = np.zeros(self._graph.nodes, np.int8)
        for number, (_, _, sure) in reversed(list(enumerate(self._consequences, 1))):
            sequels[sure] = number
        return sequels  # type: ignore[return-value]

    @cached_property
    def _consequences(self) -> list[tuple[str, Mask | None, Mask]]:
        """Each in words, with the nodes that show it and those that are sure to come to them."""
        question, graph, edges = self._question, self._graph, self._question.edges
        found: list[tuple[str, Mask | None, Mask]] = []
        entered = np.zeros(graph.nodes, np.bool_)
        entered[graph.targets[self._failures > 0]] = entered[self._space.initial] = True
        entered &= self._failed
        if not question.fails_by_reaching and (kept := entered & ~question.hopeless).any():
            found.append(("these choices avoid the goal for ever", None, ~question.hopeless))
            entered &= ~kept
        for words, marks in self._candidates() if entered.any() else ():
            sure = ~edges.attractor(~edges.attractor(marks, unavoidable=True))
            if (entered & sure).any():
                found.append((words, marks, sure))
                entered &= ~sure
            if not entered.any():
                break
        return found

    def _candidates(self) -> Iterator[tuple[str, Mask]]:
        question, space, graph = self._question, self._space, self._graph
        if question.fails_by_reaching:
            ends, whole = question.goal, question.target
        else:
            hold = condition(question.measure.hold) if isinstance(question.measure, Until) else 1
            ends, whole = self._failed, None if hold in (None, 1) else negate(hold or 0)
        parts = [] if whole is None else [*_ways(whole)[: _CANDIDATES - 1], whole]
        for part, column in zip(parts, space.evaluate(parts) if parts else (), strict=True):
            yield f"it comes to {phrase(part, space.model)}", ends & on_nodes(graph, column != 0)
        if question.fails_by_reaching:
            return
        for name in self._telling_beliefs():
            yield f"it comes to {name}", ends & on_nodes(graph, space.column(name) != 0)
        if plans := self._variables("plan"):
            [running] = space.evaluate([any_of(op("!=", Ref(plan), 0) for plan in plans)])
            busy = question.edges.attractor(on_nodes(graph, running != 0))
            yield "no plan that could help runs again", ~busy & on_nodes(graph, question.hold)

    def _telling_beliefs(self) -> list[str]:
        """Those that are most common after a failure, among those that are rare before one."""
        space, failed = self._space, self._failed[: self._graph.states]
        visits = self._visits[: len(failed)] * ~failed
        before, after = np.flatnonzero(visits), np.flatnonzero(failed)
        rows_before, rows_after, visits = space.rows[before], space.rows[after], visits[before]
        column, shares = space.cycle.state.column, {}
        for name in self._variables("note", "defined", "percept"):
            if visits @ column(rows_before, name) <= _SELDOM * visits.sum() and not self._passes(
                name
            ):
                shares[name] = column(rows_after, name).sum()
        ranked = sorted(filter(shares.get, shares), key=shares.__getitem__, reverse=True)
        return ranked[: _CANDIDATES - 2]

    def _passes(self, name: str) -> bool:
        """Whether it is a percept that comes and goes after a failure, and so marks none."""
        if self._space.model.subject[name].kind != "percept":
            return False
        holds = self._space.column(name) != 0
        lapses = self._question.edges.attractor(on_nodes(self._graph, ~holds))
        return bool((on_nodes(self._graph, holds) & self._failed & lapses).any())


def _are_in_doubt(play: Play) -> bool:
    """Whether the errors of the flows could show in the endings: on a small model, in any one."""
    failures, whole = play.flows.failures, float(play.failing)
    least = failures[failures > 0].min(initial=whole) if play.question.is_small else whole
    return whole > 0 and not play.errors.of_failures <= PRECISION * least


def _ways(expr: Expr) -> list[Expr]:
    """Conditions of which one holds whenever this does."""
    match expr:
        case Op("or", operands):
            return list(operands)
        case Op("not", (Op("and", operands),)):
            return [negate(operand) for operand in operands]
    return []


def _at_most(most: float, ending: Ending) -> Ending:
    """A sum can round up to 1."""
    of_cause = most if len(ending.causes) == 1 else ALMOST_ONE
    causes = tuple(Cause(it.step, min(it.probability, of_cause)) for it in ending.causes)
    return Ending(ending.outcome, min(ending.probability, most), causes)
