"""The nodes of core.lark."""

from typing import NamedTuple, TypeAlias

from lisac.diagnostics import Span
from lisac.front import syntax


class Task(NamedTuple):
    """An action, a procedure or a query, or just a name for something to do."""

    span: Span
    sentence: syntax.Sentence


class Denial(NamedTuple):
    span: Span
    belief: syntax.Belief


Written: TypeAlias = syntax.Belief | syntax.Counter | Task | Denial | syntax.Not
"""The content of a message."""


class Matter(NamedTuple):
    span: Span
    performative: syntax.Text
    link: tuple[str, ...] | None
    content: Written | None
