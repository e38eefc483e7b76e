"""The stack machine that runs the LALR tables and builds the syntax tree."""

from typing import Any, NamedTuple

from lisac.diagnostics import LisaError, Source, Span, refusal
from lisac.front import limits
from lisac.front.dialect import Dialect
from lisac.front.tables import END, Production, tables

_STACK = 10 * limits.NESTING


class Token(NamedTuple):
    kind: str
    start: int
    end: int
    value: object = None
    depth: int = 0
    """That of the indices in a sentence."""


class Frame(NamedTuple):
    state: int
    value: Any
    start: int
    depth: int


class Machine:
    """Parses one `start` of the grammar, a token at a time."""

    def __init__(self, source: Source, start: str, dialect: Dialect) -> None:
        self.source, self.dialect = source, dialect
        self._actions, self._productions, starts, ends = tables(dialect)
        self._final = ends[start]
        self.stack = [Frame(starts[start], None, 0, 0)]
        self.last = Token("", 0, 0)

    @property
    def candidates(self) -> dict[str, int]:
        """Every kind of token that can come next, among some that cannot."""
        return self._actions[self.stack[-1].state]

    def openers(self, start: str, *after: str) -> dict[str, int]:
        """The kinds of token that can begin this start, or follow those that begin it."""
        state = tables(self.dialect).starts[start]
        for kind in after:
            state = self._actions[state][kind]
        return self._actions[state]

    def accepts(self, kind: str) -> bool:
        """Whether this kind of token can come next, found by trying the reductions it causes."""
        kept = len(self.stack)
        pushed: list[int] = []
        action = self.candidates.get(kind)
        while action is not None and action < 0:
            production = self._productions[~action]
            kept -= max(production.size - len(pushed), 0)
            del pushed[max(len(pushed) - production.size, 0) :]
            below = pushed[-1] if pushed else self.stack[kept - 1].state
            pushed.append(self._actions[below][production.origin])
            if kind == END and pushed[-1] == self._final:
                return True
            action = self._actions[pushed[-1]].get(kind)
        return action is not None

    def feed(self, token: Token) -> None:
        """Take a token that `accepts` allows. After `END` the result is on top of the stack."""
        while (action := self.candidates[token.kind]) < 0:
            self._reduce(self._productions[~action], token)
            if token.kind == END and self.stack[-1].state == self._final:
                return
        self.stack.append(Frame(action, token.value, token.start, token.depth))
        self.last = token
        if len(self.stack) > _STACK:
            raise too_deep(Span(self.source, token.start, token.end))

    def _reduce(self, production: Production, ahead: Token) -> None:
        origin, size, node, positions = production
        stack = self.stack
        frames = stack[len(stack) - size :]
        del stack[len(stack) - size :]
        start = frames[0].start if frames else ahead.start
        if node:
            value = _children(frames, positions)
            depth = max([frame.depth for frame in frames], default=0)
            if build := self.dialect.nodes.get(node):
                value = build(Span(self.source, start, self.last.end), *value)
                depth += 1
                if depth > limits.NESTING + 5:  # An entry's own nodes are not the user's nesting.
                    raise too_deep(value.span)
            elif not origin.startswith("_"):
                value = tuple(value)
        else:
            _, value, _, depth = frames[positions[0] or 0]
        stack.append(Frame(self._actions[stack[-1].state][origin], value, start, depth))


def too_deep(span: Span) -> LisaError:
    title = f"this is nested more deeply than the limit of {limits.NESTING}"
    return refusal(title, "give a part of it a name: a constant, a defined belief or a plan", span)


def _children(frames: list[Frame], positions: list[int | None]) -> Any:
    """A list comes from a rule whose name starts with `_`, and is spliced into its parent."""
    children: list[object] = []
    for position in positions:
        child = None if position is None else frames[position].value
        if not isinstance(child, list):
            children.append(child)
        elif children:
            children += child
        else:
            children = child  # Not a copy, so a long repetition takes linear time.
    return children
