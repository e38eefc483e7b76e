"""Writes to notes and counters, rules, and the order in which rules settle."""

from collections.abc import Container, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Literal

from lisac.front import syntax
from lisac.front.beliefs import described
from lisac.front.expressions import Expressions
from lisac.front.problems import Problems, Skip, survivors
from lisac.front.program import Rule, Write
from lisac.front.sentences import Selection
from lisac.front.symbols import Scope
from lisac.ir.expressions import Expr, op, references
from lisac.ir.intervals import hull


def check_rule(node: syntax.Rule, scope: Scope, expressions: Expressions) -> Rule:
    condition = expressions.condition(node.condition, scope)
    scope = scope.unless(condition == 0)
    if not isinstance(node.head, syntax.Belief):
        return Rule(condition, check_write(node.head, scope, expressions), node.span)
    head = expressions.sentences.one(
        expressions.symbols.beliefs, node.head.sentence, scope, "writes"
    )
    if head.kind != "defined":
        raise Skip
    return Rule(condition, Write((head.name,), 0, "set", 1), node.span)


def check_write(node: syntax.Change, scope: Scope, expressions: Expressions) -> Write:
    if isinstance(node, syntax.Added | syntax.Removed):
        span, target = node.sentence.span, _notes(node.sentence, scope, expressions)
        amount: Expr = int(isinstance(node, syntax.Added))
    else:
        span = node.counter.sentence.span
        targets = survivors(lambda c: expressions.counter(c, scope, "writes"), [node.counter])
        amount = _amount(node, targets[0] if targets else None, scope, expressions)
        target = targets[0]
    members = tuple(member.name for member in target.members)
    how: Literal["set", "add"] = "add" if isinstance(node, syntax.Adjustment) else "set"
    return Write(members, expressions.sentences.position(target, span), how, amount)


def _notes(sentence: syntax.Sentence, scope: Scope, expressions: Expressions) -> Selection:
    target = expressions.sentences.select(expressions.symbols.beliefs, sentence, scope, "writes")
    for member in target.members:
        if member.kind != "note":
            title = f"{described(member)}, so it cannot be added or removed"
            hint = "only a note can be: use another sentence for what the agent remembers"
            raise expressions.problems.report(title, sentence.span, hint)
    return target


def _amount(
    node: syntax.Adjustment | syntax.Assignment,
    target: Selection | None,
    scope: Scope,
    expressions: Expressions,
) -> Expr:
    operand = node.value if isinstance(node, syntax.Assignment) else node.amount
    if target is None:
        if operand and not isinstance(operand, syntax.Name):  # A name may be one of its modes.
            expressions.whole(operand, scope)
        raise Skip
    first = target.members[0]
    if isinstance(node, syntax.Assignment):
        return (
            expressions.mode(node.value, first, scope)
            if first.modes
            else expressions.whole(node.value, scope)
        )
    if first.modes:
        raise expressions.not_a_number(first, node.span)
    amount = expressions.whole(operand, scope) if operand else 1
    amount = amount if node.sign == "+" else op("-", 0, amount)
    for value in hull([expressions.symbols.ranges[member.name] for member in target.members]):
        expressions.fitted(op("+", amount, value), node.span)
    return amount


def settle(
    rules: Sequence[Rule], defined: Container[str], problems: Problems
) -> tuple[tuple[Rule, ...], ...]:
    """The rules by target, each target after those that it reads."""
    target_of = _targets(rules)
    groups: dict[str, list[Rule]] = {}
    reads: dict[str, dict[str, Rule]] = {}
    for rule in rules:
        target = target_of[rule.write.members[0]]
        groups.setdefault(target, []).append(rule)
        read = reads.setdefault(target, {})
        for expr in (rule.condition, rule.write.index, rule.write.amount):
            for name in references(expr):
                if name in target_of and (target_of[name] != target or target in defined):
                    read.setdefault(target_of[name], rule)
    while True:
        try:
            return tuple(
                tuple(groups[target]) for target in TopologicalSorter(reads).static_order()
            )
        except CycleError as error:
            circle = error.args[1][::-1]
            _report_circle([(a, b, reads[a][b]) for a, b in pairwise(circle)], problems)
            # A family may hold many copies of one circle: forget the rule's reads in them all.
            span = reads[circle[0]][circle[1]].span
            reads = {
                target: {name: rule for name, rule in read.items() if rule.span != span}
                for target, read in reads.items()
            }


def _targets(rules: Sequence[Rule]) -> dict[str, str]:
    """The first member of each thing's target. Arrays that overlap are one target."""
    parent: dict[str, str] = {}

    def root(name: str) -> str:
        while parent.setdefault(name, name) != name:
            parent[name] = parent[parent[name]]
            name = parent[name]
        return name

    for rule in rules:
        for member in rule.write.members:
            parent[root(member)] = root(rule.write.members[0])
    return {name: root(name) for name in parent}


def _report_circle(links: list[tuple[str, str, Rule]], problems: Problems) -> None:
    target, _, rule = links[0]
    if len(links) == 1:
        hint = f"to make it last, use a note: `If ... then +{target}`"
        problems.report(f"{target} is defined in terms of itself", rule.span, hint)
        return
    names = [name for name, _, _ in links]
    shown = " -> ".join([*names[:8], *(["..."] if names[8:] else []), target])
    details = [f"line {rule.span.line}: {a} depends on {b}" for a, b, rule in links[:8]]
    hint = "make one of these changes in a plan, where it takes effect a cycle later"
    problems.report(
        f"these rules depend on one another in a circle: {shown}", rule.span, hint, *details
    )
