"""Which differences between two texts matter."""

import re
import unicodedata
from collections.abc import Iterator

from lisac.diagnostics import Source, Span
from lisac.ir.sentences import PLAIN, key

_QUOTE_OR_COMMENT = re.compile(r'"[^"\n]*"|(//.*)')


def plain(text: str) -> str:
    """The text with typographic signs made plain and comments blank. Nothing changes place."""
    return _QUOTE_OR_COMMENT.sub(
        lambda found: " " * len(found[1]) if found[1] else found[0], text.translate(PLAIN)
    )


def comments(source: Source) -> Iterator[Span]:
    for found in _QUOTE_OR_COMMENT.finditer(source.text.translate(PLAIN)):
        if found[1]:
            yield Span(source, *found.span())


def words(text: str) -> list[str]:
    """The runs of letters, marks and digits, as keys."""
    if not text.isascii():
        text = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return re.findall(r"[^\x00-/:-@\[-`{-\x7f]+", key(text))


def variable(sentence: str) -> str:
    """The sentence as a property's variable: `mission_complete`."""
    return "_".join(words(sentence))
