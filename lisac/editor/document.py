"""A program's text exactly as an editor holds it, and what the parser makes of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from lisac.diagnostics import Span
from lisac.front.dialect import ONE_AGENT
from lisac.front.machine import Machine, Token
from lisac.front.parser import parse
from lisac.front.reading import source_from_text
from lisac.front.tables import END


class Document:
    """Offsets are the source's, which lacks byte-order marks and the like, unless named `saved`."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.source = source_from_text(text, name)
        self.tokens: list[Token] = []
        """In order. A sentence is one token, whatever indices it holds."""
        self.dialect = ONE_AGENT
        self.tree = parse(self.source, observer=self._take)
        if self.tree.errors and not self.tree.is_team:
            self._try_as_member()
        self.sections = [each for each in self.tree.sections if each.span.source is self.source]
        """Without those that a team reads from other files."""
        files = {s.member.file.span for s in self.sections if s.member and s.member.file}
        self.errors = [
            error
            for error in self.tree.errors
            if error.span and error.span.source is self.source and error.span not in files
        ]
        """Of syntax, in this file. That a member's file cannot be read is not one."""

    def _try_as_member(self) -> None:
        """Nothing but its syntax shows that a file is written to be part of a team."""
        from lisac.front.teams.parser import parse_team

        alone, self.tokens = (self.tokens, self.dialect), []
        tree = parse_team(self.source, observer=self._take)
        if len(tree.errors) < len(self.tree.errors):
            self.tree = tree
        else:
            self.tokens, self.dialect = alone

    @property
    def is_member(self) -> bool:
        """Whether it is one member of a team that another file puts together."""
        return self.tree.is_team and not any(each.member for each in self.tree.sections)

    def _take(self, machine: Machine, token: Token) -> None:
        if machine.source != self.source or token.kind == END or token.start == token.end:
            return
        self.dialect = machine.dialect
        if machine.accepts(token.kind):
            while self.tokens and self.tokens[-1].end > token.start:
                self.tokens.pop()
            self.tokens.append(token)

    @cached_property
    def _dropped(self) -> list[int]:
        """The saved offsets of the characters that the source lacks."""
        odd = re.finditer(r"\r\n|[^\x00-\x7f]", self.text)
        return [found.end() - 1 for found in odd if _shrinks(found[0])]

    @cached_property
    def _gaps(self) -> list[int]:
        return [saved - earlier for earlier, saved in enumerate(self._dropped)]

    def offset(self, saved: int) -> int:
        return saved - bisect_left(self._dropped, saved)

    def saved(self, start: int, end: int) -> tuple[int, int]:
        first = start + bisect_right(self._gaps, start)
        return first, max(first, end + bisect_left(self._gaps, end))


@cache
def _shrinks(text: str) -> bool:
    return len(source_from_text(text, "").text) < len(text)


def literal_text(token: Token) -> str:
    """A keyword or sign as the grammar spells it. Empty for any other token."""
    return token.kind[1:-1] if token.kind.startswith("`") else ""


def is_node(value: object) -> bool:
    return isinstance(getattr(value, "span", None), Span)


def children(value: Any) -> Iterator[Any]:
    """The nodes directly inside a node of the syntax tree, or inside a tuple of them."""
    for part in value:
        if is_node(part):
            yield part
        elif isinstance(part, tuple):
            yield from children(part)


def descendants(value: Any) -> Iterator[Any]:
    for child in children(value):
        yield child
        yield from descendants(child)
