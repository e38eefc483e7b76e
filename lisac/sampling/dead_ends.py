"""Proves goals out of reach on the graph, where the model is small and ranges prove too little."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lisac.ir.nodes import Model
from lisac.native.explore import TooLargeError, explore
from lisac.native.graph import Graph
from lisac.native.kernels import Words
from lisac.native.layout import Layout
from lisac.native.work import Work
from lisac.sampling.watches import Watch
from lisac.solve.reach import Mask, Reversed, on_nodes

_MOST_WORDS, _MOST_SUCCESSORS, _MOST_BYTES = 6, 2**14, 2**26
"""Fixed, so that neither the memory nor the results depend on the model's size or the machine."""


class DeadEnds:
    def __init__(self, model: Model, state: Layout, watches: Sequence[Watch]) -> None:
        self._model, self._words, self._watches = model, state.words, watches
        self._states: list[NDArray[Any]] | None = None
        self._searching = threading.Lock()

    def hopeless(self, rows: Words, asked: Mask, work: Work) -> Mask:
        """As `BoxProver.hopeless`."""
        proved = np.zeros_like(asked)
        if not asked.any():
            return proved
        with self._searching:
            if self._states is None:
                self._states = self._search(work)
        for at, dead in enumerate(self._states):
            if len(dead):
                states = _as_keys(rows[asked[at], : self._words])
                proved[at, asked[at]] = dead[np.searchsorted(dead, states) % len(dead)] == states
        return proved

    def _search(self, work: Work) -> list[NDArray[Any]]:
        if self._words > _MOST_WORDS:
            return []
        limits = Work(
            max_memory=_MOST_BYTES, max_successors=_MOST_SUCCESSORS, cancelled=work.cancelled
        )
        try:
            space = explore(self._model, limits)
        except TooLargeError:
            return []
        labels = space.evaluate([expr for w in self._watches for expr in (w.hold, w.goal)])
        return [
            np.sort(_as_keys(space.rows[out_of_reach(space.graph, hold != 0, goal != 0)]))
            for hold, goal in zip(labels[::2], labels[1::2], strict=True)
        ]


def out_of_reach(graph: Graph, hold: Mask, goal: Mask) -> Mask:
    """The states from which no path leads through `hold` to the goal."""
    edges = Reversed.of(graph.ended(on_nodes(graph, ~hold)))
    return ~edges.attractor(on_nodes(graph, goal))[: graph.states]


def _as_keys(rows: Words) -> NDArray[Any]:
    return np.ascontiguousarray(rows).view(f"S{4 * rows.shape[1]}")[:, 0]
