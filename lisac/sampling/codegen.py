"""Machine code for one cycle of many runs, which draws for itself and takes choices uniformly."""

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import SupportsInt

from lisac.ir import chances
from lisac.ir.expressions import Expr, Ref, any_of, both, equals, op, total
from lisac.ir.nodes import Case, Choose, Draw, Let, Statement
from lisac.ir.quantities import Arithmetic, Clock, Quantity, evaluate, leaves
from lisac.native.codegen import NUMBER, TRUTH, Body, Routine, splat
from lisac.native.layout import Layout
from lisac.native.machine import LANES
from lisac.passes.simplify import applies
from lisac.sampling import streams
from lisac.sampling.streams import LEADING_BITS, TRAILING_BITS

LONG, REAL = f"<{LANES} x i64>", f"<{LANES} x double>"

_SIGNS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_UNROLLED = 7
"""Up to this many values of a clock, comparing with each beats computing the weights."""
_TRAILING = Ref(" trailing bits")


@dataclass(frozen=True)
class Step(Routine):
    """A routine on rows that end in 64-bit numbers: the run's key, and then its sums."""

    statements: Sequence[Statement]
    parameters: Mapping[str, Fraction]
    cycle: Expr
    sums: Sequence[Sequence[tuple[Expr, Fraction]]]
    """What is added to each sum: amounts, each so many times."""

    def text(self, name: str) -> str:
        key = self.source.words
        body = RandomBody(self.source, self.parameters, key, self.cycle)
        for statement in (*self.statements, *self.lets):
            body.execute(statement)
        for position, word in enumerate(body.pack(self.result, self.values)):
            body.store(position, word)
        for position in (key, key + 1):
            body.store(position, body.load(position))
        for position, terms in enumerate(self.sums, 1):
            body.add_to_sum(key + 2 * position, terms)
        return body.function(name)


class RandomBody(Body):
    def __init__(
        self, source: Layout, parameters: Mapping[str, Fraction], key: int, cycle: Expr
    ) -> None:
        super().__init__(source)
        self._parameters = parameters
        offset = self.binary("mul", self._long(self.number(cycle)), _wide(streams.GOLDEN), LONG)
        bits = self.binary("add", self._load_long(key), offset, LONG)
        for shift, factor in streams.SPLITMIX:
            bits = self.binary("mul", self._fold(bits, _wide(shift), LONG), _wide(factor), LONG)
        self._low, self._high = self._halves(self._fold(bits, _wide(streams.SPLITMIX_END), LONG))
        self._bind(_TRAILING.name, self.binary("and", self._high, splat(2**TRAILING_BITS - 1)))

    def execute(self, statement: Statement) -> None:
        match statement:
            case Let(name, value):
                self.define(name, value)
            case Draw():
                self.define(statement.name, self._drawn(statement))
            case Choose():
                self.define(statement.name, self._chosen(statement))

    def add_to_sum(self, word: int, terms: Sequence[tuple[Expr, Fraction]]) -> None:
        value = self.emit(f"bitcast {LONG} {self._load_long(word)} to {REAL}")
        for times, amount in terms:
            earned = self.binary("fmul", self._real(times), _real(amount), REAL)
            value = self.binary("fadd", value, earned, REAL)
        for half, bits in enumerate(self._halves(self.emit(f"bitcast {REAL} {value} to {LONG}"))):
            self.store(word + half, bits)

    def leading_bits(self, name: str) -> str:
        first, second = streams.salts(name)
        low = self.binary("xor", self._low, splat(first))
        high = self.binary("xor", self._high, splat(second))
        mixed = splat(0)
        for (factor, shift), added in zip(streams.HASH, (low, high, splat(0)), strict=True):
            mixed = self.binary("mul", self.binary("add", mixed, added), splat(factor))
            mixed = self._fold(mixed, splat(shift), NUMBER)
        mixed = self.binary("mul", mixed, splat(streams.HASH_END))
        return self.binary("lshr", mixed, splat(32 - LEADING_BITS))

    def _drawn(self, draw: Draw) -> Expr:
        """The outcome is the number of cumulative weights that the random number reaches."""
        leading = self._bind(f" bits of {draw.name}", self.leading_bits(draw.name))
        if all(sizes := [_equally_likely(case) for case in draw.cases]):
            guards = (applies(case, draw.clock) for case in draw.cases)
            return self._rank(leading, op("max", min(sizes), *map(_if_then, guards, sizes)))
        reached: list[list[Expr]] = [[] for _ in draw.outcomes[1:]]
        for when, tests in self._rows(draw, leading):
            for ways, test in zip(reached, tests, strict=True):
                ways.append(both(when, test))
        return total(map(any_of, reached))

    def _rows(self, draw: Draw, leading: Ref) -> Iterator[tuple[Expr, list[Expr]]]:
        for case in draw.cases:
            clocks = chances.clocks(case)
            if len(clocks) > _UNROLLED:
                yield applies(case, draw.clock), self._computed(case, draw.clock, leading)
                continue
            for clock in clocks:
                is_now = both(case.guard, equals(draw.clock, clock))
                edges = accumulate(chances.weights(case, self._parameters, clock)[:-1])
                when = is_now if len(clocks) > 1 else applies(case, draw.clock)
                yield when, [_reaches(leading, edge) for edge in edges]

    def _computed(self, case: Case, clock: Expr, leading: Ref) -> list[Expr]:
        weights = (self._quantity(weight, clock) for weight in case.weights)
        *edges, whole = accumulate(weights, lambda a, b: self.binary("fadd", a, b, REAL))
        # Scaled by the computed sum, so that rounding gives no chance to a weight of 0.
        number = self.binary("fmul", self._uniform(leading), whole, REAL)
        tests = (self.binary("fcmp oge", number, edge, REAL) for edge in edges)
        return [self._bind(f" {test}", test, TRUTH) for test in tests]

    def _quantity(self, quantity: Quantity, clock: Expr) -> str:
        if Clock() not in leaves(quantity):
            return _real(evaluate(quantity, self._parameters))
        if not isinstance(quantity, Arithmetic):
            return self._real(clock)
        left, right = (self._quantity(side, clock) for side in (quantity.left, quantity.right))
        return self.binary(_SIGNS[quantity.sign], left, right, REAL)

    def _chosen(self, choice: Choose) -> Expr:
        leading = self._bind(f" bits of {choice.name}", self.leading_bits(choice.name))
        counts: list[Expr] = [0]
        for enabled in choice.enabled:
            count = self.number(total([counts[-1], enabled]))
            counts.append(self._bind(f" {len(counts)} enabled in {choice.name}", count))
        rank = self._rank(leading, counts[-1])
        return total(op("<=", count, rank) for count in counts[1:-1])

    def _rank(self, leading: Ref, count: Expr) -> Ref:
        scaled = self.binary("fmul", self._uniform(leading), self._real(count), REAL)
        return self._bind(f" {scaled}", self.emit(f"fptosi {REAL} {scaled} to {NUMBER}"))

    def _uniform(self, leading: Ref) -> str:
        rest = self.binary("fmul", self._real(_TRAILING), _real(2.0**-TRAILING_BITS), REAL)
        bits = self.binary("fadd", self._real(leading), rest, REAL)
        return self.binary("fmul", bits, _real(2.0**-LEADING_BITS), REAL)

    def _bind(self, name: str, value: str, kind: str = NUMBER) -> Ref:
        self._names[name] = kind, value
        return Ref(name)

    def _real(self, expr: Expr) -> str:
        return self.emit(f"sitofp {NUMBER} {self.number(expr)} to {REAL}")

    def _long(self, value: str) -> str:
        return self.emit(f"zext {NUMBER} {value} to {LONG}")

    def _load_long(self, word: int) -> str:
        high = self.binary("shl", self._long(self.load(word + 1)), _wide(32), LONG)
        return self.binary("or", high, self._long(self.load(word)), LONG)

    def _halves(self, value: str) -> list[str]:
        halves = value, self.binary("lshr", value, _wide(32), LONG)
        return [self.emit(f"trunc {LONG} {half} to {NUMBER}") for half in halves]

    def _fold(self, value: str, shift: str, kind: str) -> str:
        return self.binary("xor", value, self.binary("lshr", value, shift, kind), kind)


def _equally_likely(case: Case) -> int:
    """How many outcomes share all the weight, if they are the first and share it equally."""
    size = case.weights.count(case.weights[0])
    return size if set(case.weights[:size]) == {Fraction(1, size)} else 0


def _if_then(condition: Expr, value: int) -> Expr:
    return op("if", condition, value, 0)


def _reaches(leading: Ref, edge: Fraction) -> Expr:
    if edge in (0, 1):
        return int(edge == 0)
    whole, rest = divmod(math.ceil(edge * 2 ** (LEADING_BITS + TRAILING_BITS)), 2**TRAILING_BITS)
    return op(
        ">=", leading, op("if", op("<", _TRAILING, rest), whole + 1, whole) if rest else whole
    )


def _wide(number: SupportsInt) -> str:
    return f"splat (i64 {(int(number) + 2**63) % 2**64 - 2**63})"


def _real(number: Fraction | float) -> str:
    return f"splat (double 0x{struct.pack('>d', number).hex()})"
