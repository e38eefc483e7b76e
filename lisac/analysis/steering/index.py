"""Finds the explored states that a running agent may be in."""

from collections.abc import Sequence
from heapq import nlargest
from operator import itemgetter, mul
from typing import NamedTuple

import numpy as np

from lisac.ir.nodes import Model
from lisac.native.kernels import Longs
from lisac.native.layout import WORD_BITS
from lisac.native.space import StateSpace
from lisac.runtime.interpreter import State
from lisac.runtime.tracking import Guess

MOST_POSSIBILITIES = 2**14
"""Of more combinations of hidden values, only the likeliest count."""


class Possible(NamedTuple):
    states: Longs
    chances: list[float]


class UnknownError(Exception):
    """Some possible states were not explored. `rows` has each, packed."""

    def __init__(self, rows: list[bytes]) -> None:
        super().__init__()
        self.rows = rows


class Index:
    def __init__(self, space: StateSpace, model: Model) -> None:
        """`model` is the whole agent, of which the space may hold a slice."""
        self._layout = layout = space.cycle.state
        fields = [layout.fields.get(variable.name) for variable in model.variables]
        self._units = [1 << (f.word * WORD_BITS + f.shift) if f else 0 for f in fields]
        self._least = sum(map(mul, self._units, (variable.low for variable in model.variables)))
        self._size = layout.words * WORD_BITS // 8
        self._type = np.dtype(f"S{self._size}")
        rows = np.ascontiguousarray(space.rows, "<i4").view(self._type).ravel()
        self._order = np.argsort(rows)
        self._rows = rows[self._order]

    def find(self, state: State, guesses: Sequence[Guess]) -> Possible:
        rows, chances = self.rows(state, guesses)
        return Possible(self.numbers(rows), chances)

    def rows(self, state: State, guesses: Sequence[Guess]) -> tuple[list[bytes], list[float]]:
        """The state, with its hidden values replaced by each combination of the guesses."""
        packed = {sum(map(mul, self._units, state)) - self._least: 1.0}
        for slots, chances in guesses:
            units = [self._units[slot] for slot in slots]
            own = sum(map(mul, units, map(state.__getitem__, slots)))
            shifts: dict[int, float] = {}
            for values, chance in chances.items():
                shift = sum(map(mul, units, values)) - own
                shifts[shift] = shifts.get(shift, 0.0) + chance
            packed = {row + s: p * q for row, p in packed.items() for s, q in shifts.items()}
            if len(packed) > MOST_POSSIBILITIES:
                packed = dict(nlargest(MOST_POSSIBILITIES, packed.items(), itemgetter(1)))
        rows = [row.to_bytes(self._size, "little") for row in packed]
        total = sum(packed.values())
        return rows, [chance / total for chance in packed.values()]

    def numbers(self, rows: list[bytes]) -> Longs:
        joined = b"".join(rows)
        places = self._rows.searchsorted(wanted := np.frombuffer(joined, self._type))
        found = self._rows.take(places, mode="clip")
        if found.tobytes() != joined:
            raise UnknownError([rows[at] for at in np.flatnonzero(found != wanted)])
        return self._order.take(places)

    def unpack(self, row: bytes) -> dict[str, int]:
        return self._layout.unpack(np.frombuffer(row, "<i4"))
