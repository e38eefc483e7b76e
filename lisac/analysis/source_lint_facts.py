"""Who reads, writes and runs what in a program: the indexes that the source checks share."""

from collections.abc import Iterator
from fractions import Fraction

from lisac.diagnostics import Diagnostic, Span
from lisac.front.program import Do, Plan, Program, Rule, Step, Triple, Write, steps
from lisac.ir.expressions import Expr, Op, Ref
from lisac.ir.quantities import evaluate


def warning(code: str, title: str, span: Span, hint: str) -> Diagnostic:
    return Diagnostic(title, span, hint, "warning", code)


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
        self.read = {name for _, name, role in program.mentions if role == "reads"}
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

        self.givers: dict[str, set[str]] = {}
        """The actions that can end with each feedback."""
        self.runners: dict[str, set[int]] = {}
        """The plans that run those actions."""
        for action, feedbacks in self.feedbacks.items():
            for feedback in feedbacks:
                self.givers.setdefault(feedback, set()).add(action)
                self.runners.setdefault(feedback, set()).update(self.callers.get(action, ()))

    def _record(self, write: Write, writer: Plan | Rule, span: Span) -> None:
        self.written.update(write.members)
        rises = isinstance(write.amount, int) and write.amount > 0
        for name in write.members:
            if name in self.beliefs and rises:
                self.adders.setdefault(name, []).append((writer, span))
            elif not (rises and write.how == "add"):
                self.falling.add(name)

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
