"""The probabilities in a program's annotations, and how its weights move with each.

Each probability gets a constant of value 0 added to it, so that the lowering's own formulas say how
the weights of the draws depend on it.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from lisac.analysis.explain.settings import channel_names, family
from lisac.diagnostics import Span
from lisac.front.program import Action, ActionCase, Belief, Percept, Program, Triple
from lisac.front.teams.program import Link, Teamwork
from lisac.ir.nodes import Constant, Earn, Model
from lisac.ir.quantities import ONE, ZERO, Arithmetic, Clock, Parameter, Quantity, add_up, calculate

Slopes: TypeAlias = Mapping[str, Fraction]
"""A derivative by each of some constants."""


class Knob(NamedTuple):
    """A number whose effect is asked for."""

    name: str
    span: Span | None
    value: Fraction
    direction: Slopes
    """How fast each constant moves when this does."""


@dataclass(frozen=True)
class _Annotation:
    names: list[str]
    """One for each member of its family."""
    span: Span
    value: Fraction
    direction: dict[str, Fraction]
    """How fast each added constant moves when this probability does."""


class Annotations:
    def __init__(self, program: Program, tied: Collection[str] = ()) -> None:
        """The percepts in `tied` are memoryless. They stay so: each off-triple moves with its
        on-triple."""
        self._tied = tied
        self.hidden_triples: dict[str, None] = {}
        """The percepts whose written off-triple therefore has no effect of its own."""
        self._known: dict[str, tuple[Fraction, Slopes]] = {}
        for constant in program.constants:
            value, slopes = self.differentiate(constant.definition)
            self._known[constant.name] = value, {**slopes, constant.name: ONE}
        self._spans = {m.name: m.span for m in program.mentions if m.role == "declares"}
        self._own = [constant.name for constant in program.constants]
        self._annotations: dict[tuple[Span, Fraction], _Annotation] = {}
        self._fixed: set[str] = set()
        """The constants whose change would bring new states, or chances that do not add up to 1."""
        for counter in program.counters:
            self._keep_sum(weight for _, weight in counter.start)
        percepts = tuple(map(self._percept, program.percepts))
        actions = tuple(map(self._action, program.actions))
        beliefs = tuple(map(self._belief, program.beliefs))
        team = program.team and self._team(program.team)
        added = (Constant(name, ZERO) for name in self._known if name not in self._own)
        self.program = replace(
            program,
            constants=(*program.constants, *added),
            percepts=percepts,
            actions=actions,
            beliefs=beliefs,
            team=team,
        )
        """It means the same as the original."""

    def probabilities(self) -> Iterator[Knob]:
        for it in self._annotations.values():
            yield Knob(family(it.names), it.span, it.value, it.direction)

    def in_rewards(self, model: Model) -> list[str]:
        """The constants that set a reward."""
        amounts = (statement.amount for statement in model.cycle if isinstance(statement, Earn))
        names = {name for amount in amounts for name in self.differentiate(amount)[1]}
        return [name for name in self._own if name in names]

    def constants(self, model: Model) -> Iterator[Knob]:
        """Those that act on the model through its probabilities alone."""
        left_out = self._fixed.union(self.in_rewards(model))
        for name in self._own:
            if name not in left_out:
                yield Knob(name, self._spans.get(name), self._known[name][0], {name: ONE})

    def _keep_sum(self, chances: Iterable[Quantity]) -> None:
        slopes = self.differentiate(add_up(chances))[1]
        self._fixed.update(name for name, slope in slopes.items() if slope)

    def _nudged(self, probability: Quantity, name: str, span: Span) -> Quantity:
        """The probability with its added constant, which the members of a family share."""
        value, slopes = self.differentiate(probability)
        if value in (0, 1):
            self._fixed.update(slopes)
            return probability
        constant = f"nudge {len(self._annotations)}"
        new = _Annotation([], span, value, {constant: ONE})
        annotation = self._annotations.setdefault((span, value), new)
        annotation.names.append(name)
        constant = next(iter(annotation.direction))
        self._known[constant] = ZERO, {constant: ONE}
        return calculate("+", probability, Parameter(constant))

    def _triple(self, triple: Triple, name: str) -> Triple:
        assert triple.span
        return replace(triple, probability=self._nudged(triple.probability, name, triple.span))

    def _percept(self, percept: Percept) -> Percept:
        name, cases = percept.belief, []
        for number, case in enumerate(percept.cases, 1):
            which = f" in case {number}" * (len(percept.cases) > 1)
            on = self._triple(case.on, f"{name} turns true{which}")
            off = None
            if case.off and name in self._tied:
                self.hidden_triples[name] = None
            elif case.off:
                off = self._triple(case.off, f"{name} turns false{which}")
            cases.append(replace(case, on=on, off=off))
        return replace(percept, cases=tuple(cases))

    def _action(self, action: Action) -> Action:
        several = len(action.cases) > 1
        cases = (
            self._feedbacks(case, action.name, f" in case {number}" * several)
            for number, case in enumerate(action.cases, 1)
        )
        return replace(action, cases=tuple(cases))

    def _feedbacks(self, case: ActionCase, action: str, which: str) -> ActionCase:
        """One feedback gains at the cost of the others, in proportion to their chances."""
        feedbacks, nudged = [], []
        self._keep_sum(end.triple.probability for end in case.feedbacks)
        for end in case.feedbacks:
            triple = self._triple(end.triple, f"{action} ends with {end.belief}{which}")
            feedbacks.append(replace(end, triple=triple))
            key = triple.span, self.differentiate(triple.probability)[0]
            nudged += [self._annotations[key]] if key in self._annotations else []
        for annotation in nudged:
            for other in (each for each in nudged if each is not annotation):
                share = other.value / (1 - annotation.value)
                annotation.direction[next(iter(other.direction))] = -share
        if len(nudged) == 2:  # The second would only repeat the first, with the other sign.
            nudged[1].direction.update(dict.fromkeys(nudged[1].direction, ZERO))
        return replace(case, feedbacks=tuple(feedbacks))

    def _team(self, team: Teamwork) -> Teamwork:
        names = channel_names(team.links)
        return team._replace(
            links=tuple(self._link(it, names[it.channel.name]) for it in team.links)
        )

    def _link(self, link: Link, name: str) -> Link:
        cases = list(link.carrying.cases)
        for at, case in enumerate(cases):
            first, *lost = case.feedbacks
            if first.triple.span:  # A channel without an annotation is certain.
                which = f" in case {at + 1}" * (len(cases) > 1)
                triple = self._triple(first.triple, f"a message {name} is delivered{which}")
                rest = replace(triple, probability=calculate("-", ONE, triple.probability))
                ends = replace(first, triple=triple), *(replace(it, triple=rest) for it in lost)
                cases[at] = replace(case, feedbacks=ends)
        return link._replace(carrying=replace(link.carrying, cases=tuple(cases)))

    def _belief(self, belief: Belief) -> Belief:
        if len(belief.start) != 2:
            return belief
        chance = self._nudged(dict(belief.start)[1], f"{belief.name} starts true", belief.span)
        start = ((v, chance if v else calculate("-", Fraction(1), chance)) for v, _ in belief.start)
        return replace(belief, start=tuple(start))

    def differentiate(self, quantity: Quantity, clock: int = 0) -> tuple[Fraction, Slopes]:
        match quantity:
            case Parameter(name):
                return self._known[name]
            case Clock():
                return Fraction(clock), {}
            case Arithmetic(sign, left, right):
                (a, da), (b, db) = (self.differentiate(side, clock) for side in (left, right))
                if sign == "/":
                    value, by_a, by_b = a / b, 1 / b, -a / b**2
                elif sign == "*":
                    value, by_a, by_b = a * b, b, a
                else:
                    value, by_a, by_b = (a + b, ONE, ONE) if sign == "+" else (a - b, ONE, -ONE)
                return value, {n: da.get(n, 0) * by_a + db.get(n, 0) * by_b for n in {*da, *db}}
        return quantity, {}
