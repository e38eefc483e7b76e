"""Refusing a program that is too large before the work of reading or expanding it is done.

Each count here is a lower bound, so the checker still counts as it goes.
"""

import re
from collections import Counter
from collections.abc import Set
from itertools import islice
from typing import get_args

from lisac.diagnostics import Diagnostic, Source, Span
from lisac.front import limits, syntax
from lisac.front.expressions import Expressions
from lisac.front.problems import Budget, Skip, past_limit
from lisac.front.symbols import Scope

_GOES_ON = (
    "and|or|by|within|then|when|otherwise|end|repeat|until|wait|holds|unacknowledged|while|with"
    "|where|bind|have|jointly|forget|lean|disbelieve"
)
_WRITTEN: dict[Budget, tuple[int, str]] = {
    "entries": (
        limits.ENTRIES,
        rf'^ *+(?:".*|(?!\w+ *=).*[.}}] *$(?!\s*+(?:[^\w"@]|(?:{_GOES_ON})\b)))',
    ),
    "steps": (limits.STEPS, r"^ *+(?:\[[^\n\[\],]*\]|[+-][\^@]|#\[[^\n\]]*\] *:=)"),
}
"""Lines that are sure to be one, or to end one."""
_TERMS = frozenset((*get_args(syntax.Condition), *get_args(syntax.Numeric))) - {syntax.Extension}


def too_much_written(source: Source, text: str) -> Diagnostic | None:
    lines = text.count("\n") + 1
    for budget, (limit, pattern) in _WRITTEN.items():
        if lines > limit:
            for line in islice(re.finditer(pattern, text, re.I | re.M), limit, None):
                return past_limit(budget, Span(source, *line.span()))
    return None


class Sizes:
    """Counts what entries will expand to, from their syntax and the ranges of their families."""

    def __init__(self, expressions: Expressions) -> None:
        self._expressions, self._problems = expressions, expressions.problems
        self._foreseen: Counter[Budget] = Counter()
        self._put_off: set[Span] = set()
        """The entries whose family has to be expanded to be counted."""

    def foresee(self, entries: list[syntax.Entry], outers: list[Scope]) -> None:
        indices = {name for scope in outers for name in (*scope.indices, *scope.constants)}
        for entry in entries if outers else ():
            self._count(entry, len(outers), indices)
            self._afford(entry.span)

    def catch_up(self, entry: syntax.Entry, scopes: list[Scope]) -> None:
        """Its family turned out to have these members."""
        if scopes and entry.span in self._put_off:
            self._count(entry.item, len(scopes), {*scopes[0].indices, *scopes[0].constants})
            self._afford(entry.span)

    def _afford(self, span: Span) -> None:
        for budget, amount in self._foreseen.items():
            self._problems.afford(budget, amount, span)

    def _count(self, node: tuple[object, ...], times: int, indices: Set[str]) -> None:
        if type(node) in _TERMS:
            self._foreseen["terms"] += times
        elif isinstance(node, syntax.Statement):
            self._foreseen["steps"] += times
        family = getattr(node, "family", None)
        if family:
            indices = indices | {binding.name.text for binding in family.bindings}
            times *= self._combinations(family, indices)
            self._foreseen["members of families"] += times
            if family.where and times:
                self._count(family.where, times, indices)
            if family.where or not times:  # Nobody knows yet how many it leaves.
                self._put_off.update([node.span] if isinstance(node, syntax.Entry) else [])
                return
        if isinstance(node, syntax.Entry):
            self._foreseen["entries"] += times
        for part in node:
            if isinstance(part, tuple) and part is not family:
                self._count(part, times, indices)

    def _combinations(self, family: syntax.Family, indices: Set[str]) -> int:
        """0 where that depends on an index."""
        count = 1
        for binding in family.bindings:
            if not indices.isdisjoint(syntax.names(binding.range)):
                return 0
            try:
                with self._problems.muted():
                    low, high = self._expressions.extent(binding.range, Scope({}, "constant"))
            except Skip:
                return 0
            count *= max(high - low + 1, 0)
        return count
