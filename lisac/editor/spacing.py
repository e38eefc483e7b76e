"""Whether a space goes between two tokens of a line."""

from bisect import bisect_left

from lisac.editor.document import Document, descendants, literal_text
from lisac.front import syntax
from lisac.front.machine import Token

_NONE_AFTER = {"(", "{", "^", "#", "@", "~", "+^", "-^", "-@", ".."}
_NONE_BEFORE = {")", "]", "}", ",", ".", ":", ".."}
_ARITHMETIC = {"+", "-", "*", "/"}
_PREFIXED = (
    syntax.Minus | syntax.Adjustment | syntax.Function | syntax.Count | syntax.Total
    | syntax.Quantifier
)  # fmt: skip


class Spacing:
    """One space, but for the signs above and what the syntax tree marks."""

    def __init__(self, document: Document) -> None:
        self._tokens, self._text = document.tokens, document.source.text
        self._starts = [token.start for token in self._tokens]
        self._before: dict[int, bool] = {}
        for section in document.sections:
            for node in descendants(section):
                self._mark(node)

    def between(self, left: Token, right: Token) -> bool:
        opens = literal_text(left) in _NONE_AFTER or self._text[left.start : left.end] == "["
        usual = not opens and literal_text(right) not in _NONE_BEFORE
        return self._before.get(right.start, usual)

    def _mark(self, node: tuple[object, ...]) -> None:
        match node:
            case syntax.Triple(span):  # [1-p,4,1]
                self._close_up(self._within(span.start, span.end), _ARITHMETIC | {","})
            case syntax.Range(span):  # 0..n-1
                self._close_up(self._within(span.start, span.end), _ARITHMETIC)
            case syntax.Sensing(on=on, off=off):  # {[],[0.1,2,0]}
                self._before |= {triple.span.start: False for triple in (on, off) if triple}
            case syntax.Query(span, head, path):  # R{"cost"}=? [ F ^[Done] ]
                self._join(self._within(head.span.start, head.span.end)[1:])
                self._before |= {path.span.start: True, span.end - 1: True}
                if bound := getattr(path, "bound", None):  # F<=n+1
                    self._mark_bound(self._within(bound.span.start, bound.span.end))
            case _ if isinstance(node, _PREFIXED):  # -1, +#[Tries], min(a, b)
                self._join(self._within(node.span.start, node.span.end)[1:2])

    def _mark_bound(self, places: range) -> None:
        if places:
            sign = places[0]
            while literal_text(self._tokens[sign]) != "<=":  # Parentheses are outside a span.
                sign -= 1
            self._join(range(sign, sign + 2))
            self._close_up(places, _ARITHMETIC)

    def _within(self, start: int, end: int) -> range:
        """The places of the tokens of a node. One inside a sentence has none."""
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def _join(self, places: range) -> None:
        self._before |= {self._starts[place]: False for place in places}

    def _close_up(self, places: range, signs: set[str]) -> None:
        for place in places[1:]:
            if not signs.isdisjoint(map(literal_text, self._tokens[place - 1 : place + 1])):
                self._before[self._starts[place]] = False
