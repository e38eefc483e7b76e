"""Machine code that maps a batch of packed rows to other packed rows, many rows an instruction.

A routine is `void(count, source, result, stride)`. Word w of row i is at `w * stride + i`, and it
works on whole vectors, so both arrays need room up to the next multiple of `LANES`. After the words
of its result it writes one more: their hash.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from lisac.ir.expressions import Expr, Op, Ref
from lisac.ir.nodes import Let
from lisac.native.kernels import Words, run_routine
from lisac.native.layout import WORD_BITS, Field, Layout
from lisac.native.machine import LANES, Library, object_code
from lisac.passes.liveness import Dependencies, names_in

NUMBER, TRUTH = f"<{LANES} x i32>", f"<{LANES} x i1>"

_COMPARE = {"=": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge"}
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul"}
_BLOCK = 200
"""LLVM's time for a block grows faster than its length."""
_QUICK_FROM = 6000
"""The number of instructions from which optimising takes longer than it saves."""
_CHUNK = 4096


@dataclass(frozen=True)
class Routine:
    source: Layout
    lets: Sequence[Let]
    result: Layout
    values: Mapping[str, Expr]
    """One for each field of the result."""

    def text(self, name: str) -> str:
        body = Body(self.source)
        live = Dependencies(self.lets).cone(names_in(self.values.values()))
        for let in self.lets:
            if let.name in live:
                body.define(let.name, let.value)
        words = body.pack(self.result, self.values)
        for position, word in enumerate([*words, body.hash(words)]):
            body.store(position, word)
        return body.function(name)


class Compiled:
    def __init__(self, routines: Sequence[Routine]) -> None:
        self.routines = routines
        self.text = "\n".join(r.text(f"routine{at}") for at, r in enumerate(routines))
        effort = 1 if self.text.count("\n") < _QUICK_FROM else 0
        self._library = Library(object_code(self.text, effort))
        self.addresses = [self._library.address(f"routine{at}") for at in range(len(routines))]

    def map(self, position: int, rows: Words) -> Words:
        """Run one routine on whole rows. The result's last column is the hash."""
        width = self.routines[position].result.words + 1
        results = np.empty((len(rows), width), np.int32)
        source = np.zeros((self.routines[position].source.words, _CHUNK), np.int32)
        result = np.empty((width, _CHUNK), np.int32)
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            source[: rows.shape[1], : len(chunk)] = chunk.T
            run_routine(self.addresses[position], len(chunk), source, result, _CHUNK)
            results[start : start + _CHUNK] = result[:, : len(chunk)].T
        return results


class Body:
    """The LLVM text of a routine's loop, which computes nothing twice."""

    def __init__(self, source: Layout) -> None:
        self._source = source
        self._lines: list[str] = []
        self._known: dict[str, str] = {}
        self._names: dict[str, tuple[str, str]] = {}

    def define(self, name: str, expr: Expr) -> None:
        self._names[name] = self._value(expr)

    def number(self, expr: Expr) -> str:
        kind, value = self._value(expr)
        return value if kind == NUMBER else self.emit(f"zext {TRUTH} {value} to {NUMBER}")

    def truth(self, expr: Expr) -> str:
        kind, value = self._value(expr)
        return value if kind == TRUTH else self.binary("icmp ne", value, splat(0))

    def emit(self, instruction: str) -> str:
        if instruction not in self._known:
            self._known[instruction] = name = f"%v{len(self._known)}"
            self._lines.append(f"{name} = {instruction}")
            if len(self._known) % _BLOCK == 0:
                self._lines.append(f"br label %b{len(self._known)}\nb{len(self._known)}:")
        return self._known[instruction]

    def binary(self, opcode: str, left: str, right: str, kind: str = NUMBER) -> str:
        return self.emit(f"{opcode} {kind} {left}, {right}")

    def select(self, condition: str, then: str, otherwise: str, kind: str = NUMBER) -> str:
        return self.emit(f"select {TRUTH} {condition}, {kind} {then}, {kind} {otherwise}")

    def load(self, word: int) -> str:
        return self.emit(f"load {NUMBER}, ptr {self._address('%source', word)}, align 4")

    def store(self, word: int, value: str) -> None:
        self._lines.append(f"store {NUMBER} {value}, ptr {self._address('%result', word)}, align 4")

    def pack(self, layout: Layout, values: Mapping[str, Expr]) -> list[str]:
        words = [splat(0)] * layout.words
        for name, field in layout.fields.items():
            value = self.number(values[name])
            value = self.binary("sub", value, splat(field.low)) if field.low else value
            value = self.binary("shl", value, splat(field.shift)) if field.shift else value
            words[field.word] = self.binary("or", words[field.word], value)
        return words

    def hash(self, words: Sequence[str]) -> str:
        mixed = splat(0x2545F491)
        for word in words:
            mixed = self.binary("xor", mixed, word)
            for factor, shift in ((0x9E3779B1, 16), (0x85EBCA6B, 13)):
                mixed = self.binary("mul", mixed, splat(factor))
                mixed = self.binary("xor", mixed, self.binary("lshr", mixed, splat(shift)))
        return self.binary("mul", mixed, splat(0xC2B2AE35))

    def function(self, name: str) -> str:
        return "\n".join(
            [
                f"define void @{name}(i64 %count, ptr noalias %source, ptr noalias %result,"
                " i64 %stride) nounwind {",
                "entry:\nbr label %loop",
                "loop:\n%row = phi i64 [0, %entry], [%next, %again]",
                *self._lines,
                f"br label %again\nagain:\n%next = add i64 %row, {LANES}",
                "%more = icmp slt i64 %next, %count\nbr i1 %more, label %loop, label %done",
                "done:\nret void\n}",
            ]
        )

    def _address(self, base: str, word: int) -> str:
        offset = self.emit(f"add i64 %row, {self.emit(f'mul i64 %stride, {word}')}")
        return self.emit(f"getelementptr i32, ptr {base}, i64 {offset}")

    def _value(self, expr: Expr) -> tuple[str, str]:
        """The type and the name of the expression's value."""
        if isinstance(expr, Ref):
            return self._names.get(expr.name) or self._unpack(self._source.fields[expr.name])
        if not isinstance(expr, Op):
            return NUMBER, splat(expr)
        name, operands = expr.operator, expr.operands
        if name in _COMPARE:
            return TRUTH, self.binary(f"icmp {_COMPARE[name]}", *map(self.number, operands))
        if name == "not":
            return TRUTH, self.binary("xor", self.truth(operands[0]), "splat (i1 true)", TRUTH)
        if name in ("and", "or"):
            truths = map(self.truth, operands)
            return TRUTH, reduce(lambda left, right: self.binary(name, left, right, TRUTH), truths)
        if name == "if":
            return NUMBER, self.select(self.truth(operands[0]), *map(self.number, operands[1:]))
        return NUMBER, self._arithmetic(name, [self.number(operand) for operand in operands])

    def _arithmetic(self, name: str, values: list[str]) -> str:
        first, *others = values
        if name == "abs":
            return self._arithmetic("max", [first, self.binary("sub", splat(0), first)])
        if name == "mod":
            divisor = self._arithmetic("max", [others[0], splat(1)])
            rest = self.binary("srem", first, divisor)
            is_negative = self.binary("icmp slt", rest, splat(0))
            return self.select(is_negative, self.binary("add", rest, divisor), rest)
        if name == "pick":
            picked = others[0]
            for position, option in enumerate(others[1:]):
                picked = self.select(
                    self.binary("icmp sgt", first, splat(position)), option, picked
                )
            return picked
        for other in others:
            if name in _ARITHMETIC:
                first = self.binary(_ARITHMETIC[name], first, other)
            else:
                wins = self.binary("icmp slt" if name == "min" else "icmp sgt", first, other)
                first = self.select(wins, first, other)
        return first

    def _unpack(self, field: Field) -> tuple[str, str]:
        word = self.load(field.word)
        if (field.low, field.high) == (0, 1):
            bit = self.binary("and", word, splat(1 << field.shift))
            return TRUTH, self.binary("icmp ne", bit, splat(0))
        value = self.binary("lshr", word, splat(field.shift)) if field.shift else word
        value = self.binary("and", value, splat(field.mask)) if field.bits < WORD_BITS else value
        return NUMBER, self.binary("add", value, splat(field.low)) if field.low else value


def splat(number: int) -> str:
    return f"splat (i32 {(number + 2**31) % 2**32 - 2**31})"
