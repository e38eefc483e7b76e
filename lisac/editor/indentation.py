"""How deeply each line of an entry is indented, from the shape of its syntax tree."""

from bisect import bisect_left
from typing import Any

from lisac.editor.document import Document, children
from lisac.front import syntax


def levels(document: Document) -> dict[int, int]:
    """For the start of each token, the level of a line that begins with it."""
    indenter = _Indenter([token.start for token in document.tokens])
    for section in document.sections:
        for entry in section.entries:
            indenter.entry(entry)
    return indenter.levels


class _Indenter:
    def __init__(self, starts: list[int]) -> None:
        self._starts = starts
        self.levels: dict[int, int] = {}

    def entry(self, entry: Any) -> None:
        item = entry.item if isinstance(entry, syntax.Entry) else entry
        self._continued(entry, 0, by=1)
        level = int(item.span.line > entry.span.line)  # Below its `For each`.
        if isinstance(item, syntax.InitialSteps):
            for statement in item.body:
                self._block(statement, level)
        else:
            self._block(item, level)

    def _block(self, node: Any, level: int) -> None:
        """A node's own words and its heads stay at its level, and its statements go one deeper."""
        parts = list(children(node))
        has_steps = any(isinstance(part, syntax.Statement) for part in parts)
        if not (has_steps or isinstance(node, syntax.When | syntax.Repeat)):
            self._continued(node, level, by=1)
            return
        self._continued(node, level, by=0)
        for part in parts:
            if isinstance(part, syntax.Statement):
                self._block(part, level + 1)
            else:
                self._continued(part, level, by=2)  # Deeper than the steps that follow it.

    def _continued(self, node: Any, level: int, by: int) -> None:
        first, last = (bisect_left(self._starts, at) for at in (node.span.start, node.span.end))
        self.levels |= dict.fromkeys(self._starts[first:last], level + by)
        self.levels[node.span.start] = level
