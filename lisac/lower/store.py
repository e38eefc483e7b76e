"""The beliefs and counters as a cycle changes them, and stages 2 and 3, which write them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lisac.front.program import Program, Rule, Write
from lisac.ir.expressions import Expr, any_of, both, choose_if, either, equals, negate, op, total
from lisac.ir.intervals import LARGEST, Interval
from lisac.lower.code import Code, View


@dataclass
class _Batch:
    """Writes in a row whose order does not matter, so that one formula can make them all."""

    value: Expr | None
    """What they set, or None if they add."""
    sign: int = 0
    """All that they add has this sign, so clamping once is the same as clamping each time."""
    terms: list[Expr] = field(default_factory=list)
    reach: int = 0


class Store:
    def __init__(self, code: Code, program: Program, before: View) -> None:
        self._code = code
        self._before = before
        self._values: dict[str, Expr] = {}
        self._batches: dict[str, _Batch] = {}
        self._limits: dict[str, Interval] = {c.name: (c.low, c.high) for c in program.counters}
        self.defined = {belief.name for belief in program.beliefs if belief.kind == "defined"}

    def read(self, name: str) -> Expr:
        if batch := self._batches.pop(name, None):
            self._values[name] = self._apply(name, batch)
        return self._values[name] if name in self._values else self._before(name)

    def put(self, name: str, value: Expr) -> Expr:
        self._values[name] = self._code.let(f"{name} now", value)
        return self._values[name]

    def take_notes(self, writes: Iterable[tuple[Expr, Write]]) -> None:
        """Stage 2: each write whose step is under way sees what those before it left."""
        steps: dict[str, tuple[list[Expr], list[Expr]]] = {}
        for under_way, write in writes:
            for name, when, amount in self._effects(under_way, write):
                self._write(name, when, write.how == "set", amount)
                if name not in self._limits:
                    steps.setdefault(name, ([], []))[amount == 1].append(when)
        for name, (removals, additions) in steps.items():
            self._code.signal("contested", name, both(any_of(removals), any_of(additions)))

    def reason(self, targets: Iterable[Sequence[Rule]]) -> None:
        """Stage 3: the rules of a target all see it as it was before any of them."""
        for rules in targets:
            effects = [
                (rule.write.how == "set", effect)
                for rule in rules
                for effect in self._effects(
                    self._code.evaluate(rule.condition, self.read), rule.write
                )
            ]
            for _, (name, _, _) in effects:
                if name in self.defined:
                    self._values[name] = 0
            for sets, (name, when, amount) in effects:
                self._write(name, when, sets, amount)

    def _effects(self, when: Expr, write: Write) -> list[tuple[str, Expr, Expr]]:
        """Each member that the write may change, when it does, and its amount."""
        index = self._code.evaluate(write.index, self.read, when)
        amount = self._code.evaluate(write.amount, self.read, when)
        first = write.members[0]
        if len(write.members) == 1:
            return [(first, when, amount)]
        when = self._code.let(f"{first} array written", when)
        index = self._code.let(f"{first} array index", index)
        amount = self._code.let(f"{first} array amount", amount)
        return [
            (member, both(when, equals(index, position)), amount)
            for position, member in enumerate(write.members)
        ]

    def _write(self, name: str, when: Expr, sets: bool, amount: Expr) -> None:
        batch = self._batches.get(name)
        if sets:
            if batch is None or batch.value != amount:
                batch = self._start(name, _Batch(amount))
            batch.terms.append(when)
            return
        low, high = self._limits[name]
        # An amount past the width of the range clamps all the same, and cannot overflow.
        amount = self._code.simplified(_clamp(amount, low - high - 1, high - low + 1))
        least, most = self._code.interval(amount)
        sign = (least >= 0) - (most <= 0)
        reach = max(most, -least)
        room = min(LARGEST // 4, LARGEST - max(high, -low) - reach)  # For the terms before it.
        if batch is None or not sign or batch.sign != sign or batch.reach > room:
            batch = self._start(name, _Batch(None, sign))
        batch.terms.append(op("if", when, amount, 0))
        batch.reach += reach

    def _start(self, name: str, batch: _Batch) -> _Batch:
        self.read(name)
        self._batches[name] = batch
        return batch

    def _apply(self, name: str, batch: _Batch) -> Expr:
        before = self.read(name)
        if name not in self._limits:
            written = any_of(batch.terms)
            value = either(before, written) if batch.value == 1 else both(before, negate(written))
            return self._code.let(f"{name} now", value)
        low, high = self._limits[name]
        if batch.value is None:
            written, wanted = 1, total([before, *batch.terms])
        else:
            written, wanted = any_of(batch.terms), batch.value
        outside = either(op("<", wanted, low), op(">", wanted, high))
        self._code.signal("clamped", name, both(written, outside))
        return self._code.let(f"{name} now", choose_if(written, _clamp(wanted, low, high), before))


def _clamp(value: Expr, low: int, high: int) -> Expr:
    return op("max", op("min", value, high), low)
