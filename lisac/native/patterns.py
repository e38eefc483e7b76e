"""The joint outcomes of a layer's forks, multiplied out once for each combination of their rows."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lisac.native.kernels import Floats, Longs, Words, kernel
from lisac.native.layers import LayeredCycle
from lisac.native.table import Table, grown

RESERVED = 2
"""The graph's own patterns come first."""

_KEY_WORD, _KEY_SHIFT, _KEY_MASK, _FIRST_ROW, _OUTCOME_WORD, _FORK_COLUMNS = range(6)


class Options(NamedTuple):
    """The forks of each layer, the rows of each fork and the options of each row."""

    layer_forks: Longs
    forks: Longs
    row_options: Longs
    outcomes: Words
    """Each already shifted to its place in an item's word."""
    weights: Floats
    outcome_words: int


class Patterns(NamedTuple):
    keys: Table
    layer: Longs
    offsets: Longs
    weights: Floats
    outcomes: Words

    @staticmethod
    def reserved(key_words: int, outcome_words: int) -> "Patterns":
        keys = Table.empty(key_words).with_room(0, RESERVED)
        outcomes = np.zeros((1, outcome_words), np.int32)
        return Patterns(keys, np.full(RESERVED, -1), np.array([0, 0, 1]), np.ones(1), outcomes)

    def with_room(self, count: int, room: int, room_for_entries: int) -> "Patterns":
        entries = self.offsets[count]
        return Patterns(
            self.keys.with_room(count, room),
            grown(self.layer, count, room),
            grown(self.offsets, count + 1, room + 1),
            grown(self.weights, entries, room_for_entries),
            grown(self.outcomes, entries, room_for_entries),
        )


def tabulate(cycle: LayeredCycle, parameters: Mapping[str, Fraction]) -> Options:
    layer_forks, row_options = [0], [0]
    forks, outcomes, weights = [], [], []
    for layer, key in zip(cycle.layers, cycle.keys, strict=True):
        for fork in layer.forks:
            row, place = key.fields[fork.field], cycle.item.fields[fork.field]
            outcome_word = place.word - cycle.state.words
            forks.append((row.word, row.shift, row.mask, len(row_options) - 1, outcome_word))
            for options in fork.options(parameters):
                outcomes += [outcome << place.shift for outcome, _ in options]
                weights += [weight for _, weight in options]
                row_options.append(len(weights))
        layer_forks.append(len(forks))
    return Options(
        np.array(layer_forks),
        np.array(forks, np.int64),
        np.array(row_options),
        np.array(outcomes, np.uint32).view(np.int32),
        np.array(weights),
        cycle.item.words - cycle.state.words,
    )


def combinations(options: Options, layer: int, keys: Words, stride: int, at: int) -> int:
    count = 1
    for fork in range(options.layer_forks[layer], options.layer_forks[layer + 1]):
        row = _row(options, fork, keys, stride, at)
        count = min(count * (options.row_options[row + 1] - options.row_options[row]), 2**40)
    return count


def multiply_out(options: Options, patterns: Patterns, pattern: int) -> None:
    """Fill in the entries of a pattern whose key, layer and offsets are known."""
    start, width, layer = patterns.offsets[pattern], options.outcome_words, patterns.layer[pattern]
    if patterns.offsets[pattern + 1] == start:
        return
    patterns.weights[start] = 1.0
    for word in range(width):
        patterns.outcomes[start * width + word] = 0
    count = 1
    for fork in range(options.layer_forks[layer], options.layer_forks[layer + 1]):
        row = _row(options, fork, patterns.keys.rows, 1, pattern * patterns.keys.width)
        first, branches = (
            options.row_options[row],
            options.row_options[row + 1] - options.row_options[row],
        )
        # Backwards, so that the entries so far are overwritten last.
        for branch in range(branches - 1, -1, -1):
            for old in range(start, start + count):
                new = old + branch * count
                patterns.weights[new] = patterns.weights[old] * options.weights[first + branch]
                for word in range(width):
                    patterns.outcomes[new * width + word] = patterns.outcomes[old * width + word]
                place = new * width + options.forks[fork * _FORK_COLUMNS + _OUTCOME_WORD]
                patterns.outcomes[place] |= options.outcomes[first + branch]
        count *= branches


@kernel
def reweigh(options: Options, patterns: Patterns, count: int) -> None:
    for pattern in range(RESERVED, count):
        multiply_out(options, patterns, pattern)


def _row(options: Options, fork: int, keys: Words, stride: int, at: int) -> int:
    forks, base = options.forks, fork * _FORK_COLUMNS
    word = np.int64(keys[forks[base + _KEY_WORD] * stride + at])
    row = (word >> forks[base + _KEY_SHIFT]) & forks[base + _KEY_MASK]
    return forks[base + _FIRST_ROW] + row  # type: ignore[no-any-return]
