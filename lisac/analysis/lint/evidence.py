"""The states that each suspicion is judged by: all of them, a slice's, or those of a sample."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lisac.analysis.lint.samples import sampled_space
from lisac.analysis.lint.source import is_allowed
from lisac.analysis.lint.watch import Explored, Suspicion, Watch
from lisac.native.explore import TooLargeError
from lisac.native.work import Work
from lisac.passes.liveness import names_in
from lisac.solve.spaces import state_space

_MOST_STATES = 2_000_000
"""Of all slices together."""
_MOST_FAILURES = 2
"""Slices are tried smallest first, so after these the next would hardly fit."""


class Evidence(NamedTuple):
    explored: list[Explored | None]
    """For each suspicion, the best that there is."""
    states: int | None
    """Of the largest space."""
    obstacle: str = ""
    """Why the whole model was not explored."""


def gather(watch: Watch, suspicions: Sequence[Suspicion], work: Work) -> Evidence:
    model = watch.watched_model()
    try:
        whole = Explored(state_space(model, work, whole=True), watch.conditions)
        return Evidence([whole] * len(suspicions), whole.space.graph.states)
    except TooLargeError as error:
        obstacle = error.diagnostics[0].title
    space = sampled_space(model, work)
    sample = Explored(space, watch.conditions) if space else None
    explored = [sample] * len(suspicions)
    open_ = {
        at: suspicion
        for at, suspicion in enumerate(suspicions)
        if not (is_allowed(suspicion.trap) or suspicion.is_refuted_by(sample))
    }
    for at, seen in _slices(watch, open_, work):
        explored[at] = seen
    sizes = (seen.space.graph.states for seen in (sample, *explored) if seen)
    return Evidence(explored, max(sizes, default=None), obstacle)


def _slices(
    watch: Watch, suspicions: dict[int, Suspicion], work: Work
) -> Iterator[tuple[int, Explored]]:
    """Suspicions that depend on the same variables share one."""
    cones: dict[frozenset[str], list[int]] = {}
    for at, suspicion in suspicions.items():
        cones.setdefault(watch.own_variables(suspicion.reads), []).append(at)
    too_large, room = [watch.own_variables(watch.conditions)], _MOST_STATES
    for cone in sorted(cones, key=len):
        if room <= 0 or len(too_large) > _MOST_FAILURES or any(map(cone.issuperset, too_large)):
            continue
        reads = dict.fromkeys(each for at in cones[cone] for each in suspicions[at].reads)
        limited = replace(work, max_states=min(room, work.max_states or room))
        try:
            space = state_space(watch.slicer.slice((), names_in(reads)), limited, whole=True)
        except TooLargeError:
            too_large.append(cone)
            continue
        room -= space.graph.states
        seen = Explored(space, reads)
        yield from ((at, seen) for at in cones[cone])
