"""Where each bounded number lies in a row of 32-bit words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lisac.ir.intervals import Interval
from lisac.native.kernels import Longs, Words

WORD_BITS = 32


@dataclass(frozen=True, slots=True)
class Field:
    word: int
    shift: int
    bits: int
    low: int
    high: int

    @property
    def mask(self) -> int:
        return (1 << self.bits) - 1


class Layout:
    def __init__(self, ranges: Mapping[str, Interval], after: "Layout | None" = None) -> None:
        """With `after`, the fields are those of that layout and then, in fresh words, these."""
        self.fields: dict[str, Field] = dict(after.fields) if after else {}
        first = after.words if after else 0
        used = [0]
        for name, (low, high) in ranges.items():
            bits = (high - low).bit_length()
            recent = range(max(len(used) - 4, 0), len(used))
            word = next((at for at in recent if used[at] + max(bits, 1) <= WORD_BITS), len(used))
            used += [0] * (word == len(used))
            self.fields[name] = Field(first + word, used[word], bits, low, high)
            used[word] += bits
        self.words: int = first + len(used)

    @property
    def ranges(self) -> dict[str, Interval]:
        return {name: (field.low, field.high) for name, field in self.fields.items()}

    def column(self, rows: Words, name: str) -> Longs:
        """The value of one field in each row."""
        field = self.fields[name]
        return ((rows[:, field.word].astype(np.int64) >> field.shift) & field.mask) + field.low

    def unpack(self, row: Words) -> dict[str, int]:
        words = row.tolist()
        return {
            name: ((words[field.word] >> field.shift) & field.mask) + field.low
            for name, field in self.fields.items()
        }

    def pack(self, columns: Mapping[str, Longs | int], count: int) -> Words:
        rows = np.zeros((count, self.words), np.uint32)
        for name, values in columns.items():
            field = self.fields[name]
            rows[:, field.word] |= np.asarray((values - field.low) << field.shift, np.uint32)
        return rows.view(np.int32)
