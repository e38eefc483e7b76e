"""Refuses text whose layout says one thing and whose grammar another.

Layout has no meaning. But where it shows that some text was meant to continue what is before it,
reading it as a new entry or step would check a program that its author did not write.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from lisac.diagnostics import Diagnostic, Span
from lisac.front import syntax

_VALUE = re.compile(r"[\[(0-9]|(?:true|false)\b", re.I)
_LAST_TERM_LIKE_A_STEP = re.compile(r"[\w\])]\s+[+-]#\[(?:[^\[\]]|\[[^\[\]]*\])*\]$")


def layout_errors(entries: Sequence[syntax.Entry | syntax.Constant]) -> Iterator[Diagnostic]:
    written = [entry for entry in entries if isinstance(entry, syntax.Entry)]
    initial_steps: list[syntax.Statement] = []
    for entry in written:
        if isinstance(entry.item, syntax.Plan | syntax.Procedure):
            yield from _wrapped_sums(entry.item.body)
        elif isinstance(entry.item, syntax.InitialSteps):
            initial_steps += entry.item.body
    yield from _wrapped_sums(initial_steps)
    for first, second in pairwise(written):
        if _seems_a_step_of(first, second.span):
            title = "this is indented like a step, but would begin a new plan"
            hint = "to branch, write `when ... end`; or end the plan above with a full stop"
            yield Diagnostic(title, second.span.first_line, hint)
        elif _seems_an_annotation_of(first, second.span):
            title = "this would be another declaration on the same line"
            hint = "an annotation stands in braces, as in `Tyre ok. {0.9}`; or begin a new line"
            yield Diagnostic(title, second.span, hint)


def _seems_a_step_of(plan: syntax.Entry, later: Span) -> bool:
    if not isinstance(plan.item, syntax.Plan | syntax.Procedure) or plan.span.text.endswith("."):
        return False
    is_adjacent = later.source.text.count("\n", plan.span.end, later.start) == 1
    is_aligned = later.column == plan.item.body[0].span.column
    return _is_under(later, plan.span) and (is_adjacent or is_aligned)


def _seems_an_annotation_of(declaration: syntax.Entry, later: Span) -> bool:
    if not isinstance(declaration.item, syntax.InitialBelief | syntax.Percept | syntax.Action):
        return False
    is_same_line = "\n" not in later.source.text[declaration.span.end : later.start]
    return is_same_line and _VALUE.match(later.text) is not None


def _wrapped_sums(block: Sequence[syntax.Statement]) -> Iterator[Diagnostic]:
    for first, second in pairwise(block):
        match second:
            case syntax.Step(span, syntax.Adjustment(amount=None)):
                if _ends_in_a_number(first) and _is_under(span, first.span):
                    title = "this could be a step, or the rest of the sum above it"
                    hint = "for a sum, end the line above with the sign; for a step, align the two"
                    yield Diagnostic(title, span, hint)
    for statement in block:
        if isinstance(statement, syntax.When):
            if _swallows_a_step(statement):
                title = "the counter at the end of this condition is part of a sum, and no step"
                hint = "put a step on a line of its own; in a sum, write a space after the sign"
                yield Diagnostic(title, statement.condition.span, hint)
            yield from _wrapped_sums(statement.then)
            yield from _wrapped_sums(statement.otherwise or ())
        elif isinstance(statement, syntax.Repeat):
            yield from _wrapped_sums(statement.body)


def _swallows_a_step(branch: syntax.When) -> bool:
    condition = branch.condition.span
    if branch.then and "\n" in condition.source.text[condition.end : branch.then[0].span.start]:
        return False
    return _LAST_TERM_LIKE_A_STEP.search(condition.text) is not None


def _ends_in_a_number(node: object) -> bool:
    match node:
        case syntax.Step(_, last, ()) | syntax.Repeat(until=last) | syntax.Wait(until=last):
            return _ends_in_a_number(last)
        case syntax.And(operands=operands) | syntax.Or(operands=operands):
            return _ends_in_a_number(operands[-1])
        case syntax.Adjustment(amount=amount):
            return amount is not None
    return isinstance(node, syntax.Assignment | syntax.Comparison)


def _is_under(later: Span, earlier: Span) -> bool:
    """Whether it begins a line, and further right than the earlier text does."""
    if later.column <= earlier.column:
        return False
    return not later.source.line_text(later.line)[: later.column - 1].strip()
