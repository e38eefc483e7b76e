"""Working memory: docs/attention.md."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

from tests.team_reference import structure as s


def _distance(offset, size):
    return sum(min(x, size - x) for x in offset)


def _reach(memory):
    return 3 * memory.size if memory.radius >= memory.size else memory.radius


def _nearest(agent, mind, note):
    """The distance of the nearest copy within reach, or None."""
    [memory] = agent[s.Memory]
    distances = (_distance(offset, memory.size) for offset in mind.copies.get(note, ()))
    return min((each for each in distances if each <= _reach(memory)), default=None)


def is_within_reach(agent, mind, note):
    return _nearest(agent, mind, note) is not None


def is_salient(cycle, agent, note):
    return note in cycle.stores[agent.name] or is_within_reach(agent, cycle.now[agent.name], note)


def search(cycle, agent, note):
    if (agent.name, note, cycle.has_walked) in cycle.searched:
        return
    cycle.searched.add((agent.name, note, cycle.has_walked))
    [memory] = agent[s.Memory]
    nearest = (
        0 if note in cycle.stores[agent.name] else _nearest(agent, cycle.now[agent.name], note)
    )
    depth = _reach(memory) if nearest is None else nearest
    places = product(range(memory.size), repeat=3)
    cycle.earn(agent, "retrievals", sum(_distance(each, memory.size) <= depth for each in places))


def walk(cycle):
    """Takes one step for each store of this cycle."""
    for agent in cycle.team.members:
        mind, stores = cycle.now[agent.name], cycle.stores[agent.name]
        if stores:
            cycle.fired("a note is stored")
            copies = tuple(sorted(mind.copies.items()))
            mind.copies = dict(cycle.draw(_after(agent[s.Memory][0], copies, tuple(stores))))
        mind.copies = {note: each for note, each in mind.copies.items() if note in mind.attitudes}
        stores.clear()
    cycle.has_walked = True


@cache
def _after(memory, copies, stores):
    """The distribution of the copies after these stores."""
    if not stores:
        return {copies: 1}
    outcomes = Counter()
    for axis, step in product(range(3), (1, -1)):
        moved = {
            note: [
                [(x - step * (i == axis)) % memory.size for i, x in enumerate(o)] for o in offsets
            ]
            for note, offsets in copies
        }
        moved[stores[0]] = [[0, 0, 0], *moved.get(stores[0], [])][: memory.copies or 1]
        for later, p in _after(memory, _turned(moved, memory.size), stores[1:]).items():
            outcomes[later] += p * Fraction(1, 6)
    return outcomes


def _turned(copies, size):
    """One representative of all the ways to swap and mirror the axes, which change no distance."""
    notes = sorted(copies)
    axes = zip(*(offset for note in notes for offset in copies[note]), strict=True)
    axes = sorted(min(axis, tuple(-x % size for x in axis)) for axis in axes)
    offsets = zip(*axes, strict=True)
    return tuple((note, tuple(next(offsets) for _ in copies[note])) for note in notes)
