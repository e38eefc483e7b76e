"""An order for the parts of a model that keeps those that interact close together.

A decision diagram must remember a value from the first part that touches it to the last, and can
double with each bit that it remembers. So this order decides whether PRISM's symbolic engines can
build the model at all.
"""

import heapq
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

_ROUNDS = 16
_MOST_PARTS = 64
"""A value that more parts touch is remembered all the way, whatever the order."""


class Net(NamedTuple):
    """A value of so many bits: the part that holds it, and those that read it."""

    parts: Sequence[str]
    bits: int


def arrange(reads: Mapping[str, Collection[str]], nets: Sequence[Net]) -> list[str]:
    """The keys of the dependency graph `reads`, in the better order of two heuristics."""
    nets = [net for net in nets if 1 < len(net.parts) <= _MOST_PARTS]
    start = _depth_first(reads)
    return min(_settled(start, nets), _grown(start, nets), key=lambda order: _length(order, nets))


def _length(order: Sequence[str], nets: Sequence[Net]) -> int:
    place = {name: at for at, name in enumerate(order)}.__getitem__
    return sum(bits * (max(map(place, parts)) - min(map(place, parts))) for parts, bits in nets)


def _settled(order: list[str], nets: Sequence[Net]) -> list[str]:
    """FORCE, by Aloul, Markov and Sakallah: each part moves to the middle of its nets."""
    stiffness = dict.fromkeys(order, 0.0)
    for parts, bits in nets:
        for name in parts:
            stiffness[name] += bits / len(parts)
    for _ in range(_ROUNDS):
        place = {name: at for at, name in enumerate(order)}
        pull = dict.fromkeys(order, 0.0)
        for parts, bits in nets:
            force = bits * sum(map(place.__getitem__, parts)) / len(parts) ** 2
            for name in parts:
                pull[name] += force
        order = sorted(order, key=lambda name: pull[name] / (stiffness[name] or 1))
    return order


def _grown(names: Sequence[str], nets: Sequence[Net]) -> list[str]:
    """Always takes the part that opens the fewest bits and comes nearest to closing the most."""
    number = {name: at for at, name in enumerate(names)}
    touched: dict[str, list[int]] = {name: [] for name in names}
    for at, net in enumerate(nets):
        for name in net.parts:
            touched[name].append(at)
    unplaced = [len(net.parts) for net in nets]
    costs = {name: float(sum(nets[at].bits for at in touched[name])) for name in names}
    queue = sorted((cost, number[name]) for name, cost in costs.items())
    order = []
    while queue:
        name = names[heapq.heappop(queue)[1]]
        if costs.pop(name, None) is None:  # Costs only fall, so this entry is stale.
            continue
        order.append(name)
        for at in touched[name]:
            parts, bits = nets[at]
            before = bits if unplaced[at] == len(parts) else -bits / unplaced[at]
            unplaced[at] -= 1
            for other in filter(costs.__contains__, parts):
                costs[other] -= before + bits / unplaced[at]
                heapq.heappush(queue, (costs[other], number[other]))
    return order


def _depth_first(reads: Mapping[str, Collection[str]]) -> list[str]:
    """Each part soon after what it reads."""
    order: list[str] = []
    seen: set[str] = set()
    read = {other for name in reads for other in reads[name] if other != name}
    path = [("", iter(sorted(reads, key=read.__contains__)))]
    while path:
        name = next((name for name in path[-1][1] if name not in seen), None)
        if name is None:
            order.append(path.pop()[0])
        else:
            seen.add(name)
            path.append((name, iter(reads[name])))
    return order[:-1]
