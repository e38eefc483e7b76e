"""Identifiers and comments that both PRISM and Storm accept, whatever the user wrote."""

import re
import unicodedata
from collections import Counter

from lisac.diagnostics import printable

_LONGEST = 60

# Identifiers are in lower case, so the keywords that hold a capital cannot come up.
_PRISM = """
    bool clock const ctmc double dtmc endinit endinvariant endmodule endobservables endrewards
    endsystem false filter formula func global init int invariant label max maxmax maxmin mdp min
    minmax minmin module nondeterministic observable observables pomdp popta prob probabilistic pta
    rate rewards stochastic system true ceil floor log mod multi pow round deadlock
"""
_STORM = """
    ctmdp ma smg player endplayer quantile multilex cos sin overlap_guards out_of_bounds unexplored
"""
RESERVED = frozenset((_PRISM + _STORM).split())

# Storm matches these before it looks for the end of the word, and `endmodule` even inside one.
_RESERVED_START = re.compile(r"\d|invariant|endrewards|true|false")
_EVENT = re.compile(r"^([+-])\^\[(.*)\]( raised)?")


class Names:
    """One namespace. The same key always gets the same identifier, and no other key gets it."""

    def __init__(self) -> None:
        self._given: dict[str, str] = {}
        self._taken: set[str] = set()
        self._tries: Counter[str] = Counter()

    def __call__(self, key: str) -> str:
        if key not in self._given:
            self._given[key] = self.fresh(key)
        return self._given[key]

    def fresh(self, text: str) -> str:
        name = stem = _identifier(text)
        while name in self._taken:
            self._tries[stem] += 1
            name = f"{stem}_{self._tries[stem] + 1}"
        self._taken.add(name)
        return name


def comment(text: str) -> str:
    """The text on one line, so that it cannot leave its comment."""
    return printable(" ".join(text.split()))


def _identifier(text: str) -> str:
    text = _EVENT.sub(lambda found: f"{found[2]} {'added' if found[1] == '+' else 'removed'}", text)
    if not text.isascii():
        text = "".join(map(_spelled, unicodedata.normalize("NFKD", text.casefold())))
    text = text.lower().replace("endmodule", "end module")
    name = re.sub(r"[^a-z0-9]+", "_", text)[:_LONGEST].strip("_")
    if not name or _RESERVED_START.match(name):
        return f"x_{name}"
    return f"{name}_" if name in RESERVED else name


def _spelled(character: str) -> str:
    if unicodedata.combining(character):
        return ""
    return f"u{ord(character):04x}" if character > "\x7f" and character.isalnum() else character
