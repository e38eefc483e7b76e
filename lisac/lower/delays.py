"""The chance that a delay ends now, given that it has not ended yet.

The clock is the number of cycles that the delay had lasted before this one.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from lisac.front.program import Triple
from lisac.ir.expressions import Expr
from lisac.ir.nodes import Case
from lisac.ir.quantities import ONE, ZERO, Clock, Quantity, add_up, calculate


def percept_cases(guard: Expr, triple: Triple | None) -> Iterator[Case]:
    """Weights for a percept that holds, waits or flips. With no triple it can only hold."""
    if triple is None:
        yield Case(guard, (ONE, ZERO, ZERO))
        return
    for span, waits, (ends,) in _hazards([[triple]]):
        holds = calculate("*", calculate("-", ONE, triple.probability), ends)
        yield Case(guard, (holds, waits, calculate("*", triple.probability, ends)), span)


def action_cases(guard: Expr, endings: Sequence[Sequence[Triple]]) -> Iterator[Case]:
    """Weights for an action that runs on or ends. Each ending is a mixture of its triples."""
    for span, runs_on, ends in _hazards(endings):
        yield Case(guard, (runs_on, *ends), span)


def _hazards(
    endings: Sequence[Sequence[Triple]],
) -> Iterator[tuple[tuple[int, int], Quantity, list[Quantity]]]:
    """Each range of the clock, with the chance of going on and of each ending."""
    delays = [(ending, triple) for ending, triples in enumerate(endings) for triple in triples]
    edges = {edge for _, triple in delays for edge in (triple.shortest - 1, triple.longest)}
    for first, after in pairwise(sorted({0, *edges})):
        clock: Quantity = Fraction(first) if after == first + 1 else Clock()
        left = [(ending, triple) for ending, triple in delays if triple.longest > first]
        if all(triple.shortest - 1 > first for _, triple in left):
            yield (first, after - 1), ONE, [ZERO] * len(endings)
            continue
        # Each delay's chance of lasting to this cycle, of lasting past it, and of ending in it.
        lasted, lasts = [], []
        ends: list[list[Quantity]] = [[] for _ in endings]
        for ending, triple in left:
            share = triple.probability if len(left) > 1 else Fraction(_lengths(triple))
            if triple.shortest - 1 <= first:
                ends_now = calculate("/", share, Fraction(_lengths(triple)))
                ends[ending].append(ends_now)
                lasted.append(_times_left(ends_now, triple.longest, clock))
                lasts.append(_times_left(ends_now, triple.longest - 1, clock))
            else:
                lasted.append(share)
                lasts.append(share)
        so_far = add_up(lasted) if first or isinstance(clock, Clock) or len(left) == 1 else ONE
        hazards = [calculate("/", add_up(chances), so_far) for chances in ends]
        yield (first, after - 1), calculate("/", add_up(lasts), so_far), hazards


def _lengths(triple: Triple) -> int:
    return triple.longest - triple.shortest + 1


def _times_left(chance: Quantity, longest: int, clock: Quantity) -> Quantity:
    return calculate("*", chance, calculate("-", Fraction(longest), clock))
