"""Which differences between two texts matter."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice

from lisac.diagnostics import Source, Span

_TYPOGRAPHY = {
    " ": "\t\v\f\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))),
    "'": "‘’‚‛′ʼ",
    '"': "“”„‟″«»",
    "-": "‐‑‒–—―−",
    "~": "∼˜¬",
    "^": "ˆ",
    "*": "×∗",
}
_PLAIN = {ord(fancy): plain for plain, forms in _TYPOGRAPHY.items() for fancy in forms}
_QUOTE_OR_COMMENT = re.compile(r'"[^"\n]*"|(//.*)')
_CANDIDATES = 1_000


def plain(text: str) -> str:
    """The text with typographic signs made plain and comments blank. Nothing changes place."""
    return _QUOTE_OR_COMMENT.sub(
        lambda found: " " * len(found[1]) if found[1] else found[0], text.translate(_PLAIN)
    )


def comments(source: Source) -> Iterator[Span]:
    for found in _QUOTE_OR_COMMENT.finditer(source.text.translate(_PLAIN)):
        if found[1]:
            yield Span(source, *found.span())


def tidy(text: str) -> str:
    """One line, with single spaces and composed accents."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def key(sentence: str) -> str:
    """Equal for two tidy spellings of one sentence."""
    return unicodedata.normalize("NFC", sentence.casefold())


def words(text: str) -> list[str]:
    """The runs of letters, marks and digits, as keys."""
    if not text.isascii():
        text = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return re.findall(r"[^\x00-/:-@\[-`{-\x7f]+", key(text))


def variable(sentence: str) -> str:
    """The sentence as a property's variable: `mission_complete`."""
    return "_".join(words(sentence))


def closest(text: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `text` is most likely a slip for."""
    from difflib import get_close_matches  # Only a faulty program pays for the import.

    spellings = {key(candidate)[:80]: candidate for candidate in islice(candidates, _CANDIDATES)}
    matches = get_close_matches(key(text)[:80], spellings, n=1, cutoff=0.7)
    return spellings[matches[0]] if matches else None
