"""Between a document's offsets and the protocol's lines and characters."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable

from lsprotocol.types import Position, Range

from lisac.editor.document import Document
from lisac.editor.formatter import LINE_END


class Positions:
    """pygls has this too, but it also ends lines at form feeds and the like, as no editor does."""

    def __init__(self, document: Document, units: Callable[[str], int]) -> None:
        """`units` measures text as the client does: usually in UTF-16 code units."""
        self._document, self._units = document, units
        ends = list(LINE_END.finditer(document.text))
        self._starts = [0, *(found.end() for found in ends)]
        self._ends = [*(found.start() for found in ends), len(document.text)]

    def offset(self, position: Position) -> int:
        if position.line >= len(self._starts):
            return len(self._document.source.text)
        start = self._starts[position.line]
        line = self._document.text[start : self._ends[position.line]]
        column = bisect_left(
            range(len(line)), position.character, key=lambda at: self._units(line[:at])
        )
        return self._document.offset(start + column)

    def range(self, start: int, end: int) -> Range:
        return self.saved_range(*self._document.saved(start, end))

    def saved_range(self, start: int, end: int) -> Range:
        return Range(self._position(start), self._position(end))

    def _position(self, saved: int) -> Position:
        line = bisect_right(self._starts, saved) - 1
        before = self._document.text[self._starts[line] : min(saved, self._ends[line])]
        return Position(line, self._units(before))
