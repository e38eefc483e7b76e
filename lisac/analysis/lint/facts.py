"""Who reads, writes and runs what in a program: the indexes that the checks share."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from lisac.diagnostics import Diagnostic, Span
from lisac.front.program import (
    Block,
    Do,
    Plan,
    Program,
    Repeat,
    Rule,
    Step,
    Trigger,
    Triple,
    Wait,
    When,
    Write,
    steps,
)
from lisac.ir.expressions import Expr, Op, Ref, references
from lisac.ir.quantities import evaluate
from lisac.ir.sentences import key

if TYPE_CHECKING:
    from lisac.front.teams.program import Teamwork


@dataclass(frozen=True)
class Trap(Diagnostic):
    about: str = ""
    """The belief, action or plan at fault. With the code, it tells when two checks agree."""


def warning(code: str, title: str, span: Span, hint: str, about: str = "") -> Trap:
    return Trap(title, span, hint, "warning", code, about=about)


def tests_in(block: Block) -> Iterator[tuple[Expr, Span]]:
    """The conditions of a plan's waits, branches and loops, each with its line."""
    for item in block:
        match item:
            case Step(effect=Wait(until)):
                yield until, item.span
            case When(condition, then, otherwise, span):
                yield condition, span.first_line
                yield from tests_in(then + otherwise)
            case Repeat(body, until, span):
                yield from tests_in(body)
                yield until, last_line(span)


def last_line(span: Span) -> Span:
    return Span(span.source, span.end - len(span.text.rpartition("\n")[2].lstrip()), span.end)


def conjuncts(condition: Expr) -> tuple[Expr, ...]:
    if isinstance(condition, Op) and condition.operator == "and":
        return condition.operands
    return (condition,)


def required(condition: Expr) -> list[str]:
    """Names that must be true for the condition to hold."""
    return [part.name for part in conjuncts(condition) if isinstance(part, Ref)]


class Facts:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.beliefs = {belief.name: belief for belief in program.beliefs}
        self.notes = {belief.name for belief in program.beliefs if belief.kind == "note"}
        self.hidden = {belief.name for belief in program.beliefs if belief.hidden}
        self.hidden |= {counter.name for counter in program.counters if counter.hidden}
        self.percepts = {percept.belief: percept for percept in program.percepts}
        self.actions = {action.name: action for action in program.actions}
        self.rules = [rule for group in program.rules for rule in group]
        self.read = Counter(name for _, name, role in program.mentions if role == "reads")
        self._parameters: dict[str, Fraction] = {}
        for constant in program.constants:
            self._parameters[constant.name] = evaluate(constant.definition, self._parameters)

        self.feedbacks = {
            action.name: list(dict.fromkeys(f.belief for c in action.cases for f in c.feedbacks))
            for action in program.actions
        }
        self.triggered: dict[str, list[Plan]] = {}
        """The plans of each event."""
        self.callers: dict[str, dict[int, Step]] = {}
        """For each action, the plans that run it, with the first step at which they do."""
        self.written: set[str] = set()
        self.falling: set[str] = set()
        """What some write may lower: notes that are removed, and counters."""
        self.removed: set[str] = set()
        """The part of that which the program's own steps and rules lower."""
        self.ruled = {name for rule in self.rules for name in rule.write.members}
        self.adders: dict[str, list[tuple[Plan | Rule, Span]]] = {}
        for rule in self.rules:
            self._record(rule.write, rule, rule.span)
        for plan in program.plans:
            if plan.trigger:
                self.triggered.setdefault(plan.trigger.name, []).append(plan)
            for step in steps(plan.body):
                if isinstance(step.effect, Write):
                    self._record(step.effect, plan, step.span)
                elif isinstance(step.effect, Do):
                    self.callers.setdefault(step.effect.action, {}).setdefault(plan.number, step)

        self.told: set[str] = set()
        """What a team's messages and attitudes can make true or change."""
        self.spoken: set[str] = set()
        """What decides its messages."""
        self.tasks: set[str] = set()
        """The keys of its members' actions and procedures, less the member's name."""
        if program.team:
            self._record_team(program.team)

        self.givers: dict[str, set[str]] = {}
        """The actions that can end with each feedback."""
        self.runners: dict[str, set[int]] = {}
        """The plans that run those actions."""
        for action, feedbacks in self.feedbacks.items():
            for feedback in feedbacks:
                self.givers.setdefault(feedback, set()).add(action)
                self.runners.setdefault(feedback, set()).update(self.callers.get(action, ()))

    def _record_team(self, team: "Teamwork") -> None:
        from lisac.front.teams.program import options

        tasks = (*self.actions, *self.program.procedures)
        self.tasks = {key("[" + name.partition(": ")[2]) for name in tasks}
        for option in options(self.program, team):
            self.spoken.update(references(option.when))
            for name, value, _ in option.changes:
                is_belief = name in self.beliefs
                (self.falling if is_belief and value == 0 else self.told).add(name)
        self.falling |= self.told - self.beliefs.keys()
        self.written |= self.told | self.falling
        self.ruled |= self.told

    def _record(self, write: Write, writer: Plan | Rule, span: Span) -> None:
        self.written.update(write.members)
        rises = isinstance(write.amount, int) and write.amount > 0
        for name in write.members:
            if name in self.beliefs and rises:
                self.adders.setdefault(name, []).append((writer, span))
            elif not (rises and write.how == "add"):
                self.falling.add(name)
                self.removed.add(name)

    def may_start_true(self, belief: str) -> bool:
        return any(value for value, _ in self.beliefs[belief].start)

    def starts_true(self, belief: str) -> bool:
        return all(value for value, _ in self.beliefs[belief].start)

    def chance(self, triple: Triple) -> Fraction:
        return evaluate(triple.probability, self._parameters)

    def longest(self, action: str) -> int:
        cases = self.actions[action].cases
        return max((end.triple.longest for case in cases for end in case.feedbacks), default=1)

    def stays_true(self, belief: str) -> bool:
        """Whether it can never become false again."""
        if percept := self.percepts.get(belief):
            return bool(percept.cases) and all(
                self.chance(case.off) == 0 if case.off else self.chance(case.on) == 1
                for case in percept.cases
            )
        return belief in self.notes and belief not in self.falling

    def is_pulse(self, belief: str) -> bool:
        """Whether it is a percept that never lasts more than one cycle."""
        cases = self.percepts[belief].cases if belief in self.percepts else ()
        return bool(cases) and all(
            c.off and c.off.longest == self.chance(c.off) == 1 for c in cases
        )

    def on_added(self, belief: str) -> list[Plan]:
        return self.triggered.get(Trigger(belief, added=True).name, [])

    def is_only_a_goal(self, belief: str) -> bool:
        """Whether nothing reads it but the triggers that wait for it to be added."""
        return self.read[belief] <= len(self.on_added(belief))

    def brings_about(self, actor: Plan | Rule) -> Iterator[str]:
        """The beliefs that a plan or rule can make true."""
        effects = (
            [actor.write] if isinstance(actor, Rule) else [s.effect for s in steps(actor.body)]
        )
        for effect in effects:
            if isinstance(effect, Do):
                yield from self.feedbacks[effect.action]
            elif isinstance(effect, Write) and effect.amount and effect.members[0] in self.beliefs:
                yield from effect.members
