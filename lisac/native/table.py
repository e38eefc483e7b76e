"""A hash table that numbers rows of words in the order that they arrive."""

from typing import NamedTuple

import numpy as np

from lisac.native.kernels import Longs, Words, kernel, prefetch

_LOW_HALF = 2**32 - 1


class Table(NamedTuple):
    slots: Longs
    """A row's hash above its number plus 1, or 0 for a free slot."""
    bits: int
    rows: Words
    width: int

    @staticmethod
    def empty(width: int) -> "Table":
        return Table(np.zeros(2, np.int64), 1, np.empty((0, width), np.int32), width)

    def with_room(self, count: int, room: int) -> "Table":
        """A table with the same `count` rows that can hold `room`."""
        table = self._replace(rows=grown(self.rows, count, room))
        if 8 * room > 5 * len(self.slots):
            bits = (2 * room).bit_length()
            table = table._replace(slots=np.zeros(2**bits, np.int64), bits=bits)
            _rehash(self, table)
        return table


def grown(array: np.ndarray, count: int, room: int) -> np.ndarray:
    """An array with the same first `count` elements and at least `room`."""
    if room <= len(array):
        return array
    larger = np.empty((max(room, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[:count] = array[:count]
    return larger


def home(table: Table, hashed: int) -> int:
    return (hashed & _LOW_HALF) >> (32 - table.bits)


def foresee(table: Table, batch: Words, stride: int, at: int) -> None:
    prefetch(table.slots, home(table, batch[table.width * stride + at]))


def find(table: Table, batch: Words, stride: int, at: int) -> int:
    """The number of a row of a routine's result; if it is new, minus 1 less the slot for it."""
    hashed = batch[table.width * stride + at]
    slot = home(table, hashed)
    while True:
        entry = table.slots[slot]
        if entry == 0:
            return -1 - slot
        if entry >> 32 == hashed:
            number = (entry & _LOW_HALF) - 1
            difference = 0
            word = 0
            while word < table.width and difference == 0:
                difference = table.rows[number * table.width + word] ^ batch[word * stride + at]
                word += 1
            if difference == 0:
                return number  # type: ignore[no-any-return]
        slot = (slot + 1) & ((1 << table.bits) - 1)


def insert(table: Table, batch: Words, stride: int, at: int, missing: int, number: int) -> None:
    """`missing` is what `find` answered."""
    table.slots[-1 - missing] = (np.int64(batch[table.width * stride + at]) << 32) | (number + 1)
    for word in range(table.width):
        table.rows[number * table.width + word] = batch[word * stride + at]


@kernel
def number_rows(table: Table, rows: Words, count: int, numbers: Longs, size: int) -> int:
    """Look up rows that end in their hash, stored word by word, and return the table's size.

    A new row is added, unless `size` is negative: then its number is negative.
    """
    for at in range(count):
        numbers[at] = find(table, rows, count, at)
        if numbers[at] < 0 and size >= 0:
            insert(table, rows, count, at, numbers[at], size)
            numbers[at] = size
            size += 1
    return size


@kernel
def _rehash(old: Table, new: Table) -> None:
    for position in range(1 << old.bits):
        entry = old.slots[position]
        if entry != 0:
            slot = home(new, entry >> 32)
            while new.slots[slot] != 0:
                slot = (slot + 1) & ((1 << new.bits) - 1)
            new.slots[slot] = entry
