"""From a sentence with indices to what it names: one symbol, or one picked from an array."""

from collections.abc import Callable
from itertools import pairwise, product
from math import prod
from typing import NamedTuple

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.problems import Problems, Skip, every
from lisac.front.program import Guard
from lisac.front.spelling import plain
from lisac.front.symbols import Namespace, Role, Scope, Symbol, Symbols
from lisac.ir.expressions import Expr, Op, Ref, all_of, any_of, op, total
from lisac.ir.intervals import Interval, interval
from lisac.ir.sentences import spell, tidy

_HOLE = "["
"""Stands for a computed index. No sentence can hold it."""


class Template(NamedTuple):
    """The text of a sentence, in pieces around its computed indices."""

    pieces: tuple[str, ...]
    indices: tuple[Expr, ...]


class Selection(NamedTuple):
    members: tuple[Symbol, ...]
    position: Expr = 0
    valid: Expr = 1


class Sentences:
    def __init__(
        self, problems: Problems, symbols: Symbols, whole: Callable[[syntax.Numeric, Scope], Expr]
    ) -> None:
        self._problems, self._symbols, self._whole = problems, symbols, whole
        self.guards: dict[Guard, int] = {}

    def template(self, sentence: syntax.Sentence, scope: Scope) -> Template:
        parts = every(
            lambda part: part if isinstance(part, str) else self._whole(part, scope), sentence.parts
        )
        text = "".join(_HOLE if isinstance(part, Ref | Op) else str(part) for part in parts)
        indices = tuple(part for part in parts if isinstance(part, Ref | Op))
        return Template(tuple(spell(text).split(_HOLE)), indices)

    def text(self, sentence: syntax.Sentence, scope: Scope) -> str:
        """A sentence whose indices must be constant."""
        return self.template(sentence, scope.read_by("constant")).pieces[0]

    def declared(self, sentence: syntax.Sentence, scope: Scope) -> str:
        return self._symbols.full(self.text(sentence, scope), scope, sentence.span)

    def one(self, space: Namespace, sentence: syntax.Sentence, scope: Scope, role: Role) -> Symbol:
        written = (self.text(sentence, scope),)
        [text] = self._symbols.meant(space, written, scope, role, sentence.span)
        symbol = self._find(space, text, sentence, scope)
        self._symbols.use(symbol, sentence.span, scope, role)
        return symbol

    def select(
        self, space: Namespace, sentence: syntax.Sentence, scope: Scope, role: Role
    ) -> Selection:
        pieces, indices = self.template(sentence, scope)
        pieces = self._symbols.meant(space, pieces, scope, role, sentence.span)
        if not indices:
            selection = Selection((self._find(space, pieces[0], sentence, scope),))
        elif array := space.array(pieces):
            selection = self._pick(array, indices, sentence.span)
        else:
            raise self._missing(space, "<...>".join(pieces), sentence, scope)
        for member in selection.members:
            self._symbols.use(member, sentence.span, scope, role)
        return selection

    def value(self, selection: Selection, span: Span) -> Expr:
        picked = op("pick", selection.position, *(Ref(member.name) for member in selection.members))
        return self._in_range(selection, span, picked)

    def position(self, selection: Selection, span: Span) -> Expr:
        return self._in_range(selection, span, selection.position)

    def guarded(self, condition: Expr, title: str, span: Span, value: Expr) -> Expr:
        if condition == 1:
            return value
        number = self.guards.setdefault(Guard(title, span), len(self.guards) + 1)
        return op("guard", condition, number, value)

    def bounds(self, expr: Expr, span: Span, copies: int = 3) -> Interval:
        """Also pays for the copies that a guard makes, which multiply as guards nest."""
        self._problems.spend("terms", copies * _size(expr), span)
        return interval(expr, self._symbols.ranges)

    def _in_range(self, selection: Selection, span: Span, value: Expr) -> Expr:
        if selection.valid == 1:
            return value
        written = f"{selection.members[0].name[0]}[{tidy(plain(span.text))}]"
        return self.guarded(selection.valid, f"an index of {written} is out of range", span, value)

    def _find(self, space: Namespace, text: str, sentence: syntax.Sentence, scope: Scope) -> Symbol:
        if symbol := space.get(text):
            return symbol
        raise self._missing(space, text, sentence, scope)

    def _missing(
        self, space: Namespace, text: str, sentence: syntax.Sentence, scope: Scope
    ) -> Skip:
        if scope.dead and len(sentence.parts) > 1:
            return Skip()
        return self._symbols.unknown(space, text, sentence.span)

    def _pick(
        self, array: dict[tuple[int, ...], Symbol], indices: tuple[Expr, ...], span: Span
    ) -> Selection:
        """Members lie row by row in the smallest box that holds them all."""
        axes = [range(min(values), max(values) + 1) for values in zip(*array, strict=True)]
        self._problems.spend("terms", prod(map(len, axes)), span)
        checks: list[Expr] = []
        cell: Expr = 0
        for index, axis in zip(indices, axes, strict=True):
            low, high = self.bounds(index, span)
            checks += [op(">=", index, axis[0])] if low < axis[0] else []
            checks += [op("<=", index, axis[-1])] if high > axis[-1] else []
            cell = total([op("*", cell, len(axis)), op("-", index, axis[0])])
        cells = list(product(*axes))
        members = tuple(array[place] for place in cells if place in array)
        if len(members) == len(cells):
            return Selection(members, cell, all_of(checks))
        # A family with `where` leaves gaps in its box.
        self.bounds(cell, span, copies=2 * len(members))
        filled = [number for number, place in enumerate(cells) if place in array]
        position, present = _close_gaps(cell, filled)
        return Selection(members, position, all_of([*checks, present]))


def _close_gaps(cell: Expr, filled: list[int]) -> tuple[Expr, Expr]:
    """The position of `cell` among the filled cells, and whether it is one of them."""
    gaps = [(before, after) for before, after in pairwise([-1, *filled]) if after > before + 1]
    skipped = (op("*", op(">=", cell, after), after - before - 1) for before, after in gaps)
    outside = (any_of([op("<=", cell, before), op(">=", cell, after)]) for before, after in gaps)
    return op("-", cell, total(skipped)), all_of([*outside, op("<=", cell, filled[-1])])


def _size(expr: Expr) -> int:
    return 1 + sum(map(_size, expr.operands)) if isinstance(expr, Op) else 1
