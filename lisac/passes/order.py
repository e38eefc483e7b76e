"""An order for the parts of a model that keeps those that interact close together.

A decision diagram must remember a value from the variable that holds it to the last one that
depends on it, so this order decides whether PRISM's symbolic engines can build the model at all.
"""

from collections.abc import Collection, Mapping

_ROUNDS = 12


def arrange(reads: Mapping[str, Collection[str]], last: Collection[str] = ()) -> list[str]:
    """The keys of the dependency graph `reads`, ending with those in `last`.

    This is the FORCE heuristic of Aloul, Markov and Sakallah: each part moves to the middle of the
    groups that it is in, where a group is a part with all that it reads.
    """
    order = best = _depth_first(reads, last)
    groups = [
        group
        for name in order
        if len(group := [part for part in dict.fromkeys((name, *reads[name])) if part not in last])
        > 1
    ]
    shortest = None
    for _ in range(_ROUNDS):
        position = {name: at for at, name in enumerate(order)}
        pulls: dict[str, list[float]] = {name: [] for name in order}
        length = 0
        for group in groups:
            places = [position[name] for name in group]
            length += max(places) - min(places)
            middle = sum(places) / len(places)
            for name in group:
                pulls[name].append(middle)
        if shortest is not None and length >= shortest:
            break
        best, shortest = order, length
        moved = {n: sum(pull) / len(pull) if pull else position[n] for n, pull in pulls.items()}
        order = sorted(order, key=moved.__getitem__)
    return [*best, *(name for name in reads if name in last)]


def _depth_first(reads: Mapping[str, Collection[str]], skipped: Collection[str]) -> list[str]:
    """Each part soon after what it reads."""
    order: list[str] = []
    seen = set(skipped)
    path = [("", iter(reads))]
    while path:
        name = next((name for name in path[-1][1] if name not in seen), None)
        if name is None:
            order.append(path.pop()[0])
        else:
            seen.add(name)
            path.append((name, iter(reads[name])))
    return order[:-1]
