"""When two spellings are one sentence. Programs and the skills bound to them share these rules."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

_TYPOGRAPHY = {
    " ": "\t\v\f\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))),
    "'": "‘’‚‛′ʼ",
    '"': "“”„‟″«»",
    "-": "‐‑‒–—―−",
    "~": "∼˜¬",
    "^": "ˆ",
    "*": "×∗",
}
PLAIN = {ord(fancy): plain for plain, forms in _TYPOGRAPHY.items() for fancy in forms}
_CANDIDATES = 1_000


def tidy(text: str) -> str:
    """One line, with single spaces and composed accents."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def spell(text: str) -> str:
    return tidy(text).removesuffix(".").rstrip()


def key(sentence: str) -> str:
    """Equal for two tidy spellings of one sentence."""
    return unicodedata.normalize("NFC", sentence.casefold())


def typed(sentence: str) -> str:
    """The tidy form of a sentence given outside a program, perhaps with its brackets."""
    text = tidy(sentence.translate(PLAIN))
    found = re.fullmatch(r"\^? ?\[(.*)\]", text)
    return spell(found[1] if found else text)


def closest(text: str, candidates: Iterable[str], likeness: float = 0.66) -> str | None:
    """The candidate that `text` is most likely a slip for."""
    from difflib import get_close_matches  # Only a faulty program pays for the import.

    spellings = {key(candidate)[:80]: candidate for candidate in islice(candidates, _CANDIDATES)}
    matches = get_close_matches(key(text)[:80], spellings, n=1, cutoff=likeness)
    return spellings[matches[0]] if matches else None
