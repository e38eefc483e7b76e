"""What each piece of a program is, for colouring it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from lisac.editor.document import Document, literal_text
from lisac.front import syntax
from lisac.front.dialect import Dialect
from lisac.front.machine import Token
from lisac.front.spelling import comments, plain
from lisac.front.tables import tables

Role: TypeAlias = Literal[
    "heading", "comment", "keyword", "operator", "punctuation", "number", "string", "name",
    "belief", "counter", "action", "plan",
]  # fmt: skip

_SIGILS: dict[str, Role] = {"^": "belief", "#": "counter", "@": "plan"}
_DECLARED: dict[type, Role] = {syntax.CounterDeclaration: "counter", syntax.Action: "action"}
_SIGIL = re.compile(r"([\^#@])[\s~]*\Z")
_ROUGH = re.compile(
    r'(?P<string>"[^"\n]*")|(?P<number>\d+(?:\.\d+)?\b)|(?P<name>\w+)'
    r"|(?P<action>\[(?![^\]]*,)[^\W\d][^\[\]\n]*\])|(?P<operator>\S)"
)


class Mark(NamedTuple):
    start: int
    end: int
    role: Role


def marks(document: Document) -> Iterator[Mark]:
    """In order, in the offsets of the saved text. Each lies within one line."""
    text = plain(document.source.text)
    found = [Mark(comment.start, comment.end, "comment") for comment in comments(document.source)]
    for start, end, role in _code(document, text):
        found += [
            Mark(start + row.start(), start + row.end(), role)
            for row in re.finditer(r"\S(?:.*\S)?", text[start:end])
        ]
    return (Mark(*document.saved(start, end), role) for start, end, role in sorted(found))


def _code(document: Document, text: str) -> Iterator[Mark]:
    declared = {
        entry.item.sentence.span.start: _DECLARED[type(entry.item)]
        for section in document.sections
        for entry in section.entries
        if isinstance(entry, syntax.Entry)
        and isinstance(entry.item, syntax.CounterDeclaration | syntax.Action)
    }
    headings = {section.span.start: section.span.end for section in document.sections}
    words, done = keywords(document.dialect), 0
    for token in document.tokens:
        yield from _guessed(text, range(done, token.start), headings, words)
        role = isinstance(token.value, syntax.Sentence) and declared.get(token.value.span.start)
        yield Mark(token.start, token.end, role or _role(token, text))
        done = token.end
    yield from _guessed(text, range(done, len(text)), headings, words)


def _role(token: Token, text: str) -> Role:
    if word := literal_text(token):
        return _sign(text[token.start : token.end] if word in ("and", "or") else word)
    match token.value:
        case syntax.Sentence() if text[token.start] == "[":
            return bracketed(text, token.start)
        case syntax.Sentence():
            return "belief" if token.kind in ("DECLARED", "LISTED") else "name"
        case syntax.Number():
            return "number"
    if token.kind.startswith("_"):
        return _sign(text[token.start])
    return "string" if token.kind == "QUOTED" else "name"


def _sign(word: str) -> Role:
    return "keyword" if word[0].isalpha() else "punctuation" if word in "()[]{},.:" else "operator"


def bracketed(text: str, bracket: int) -> Role:
    """What the sentence that opens at this bracket names."""
    sigil = _SIGIL.search(text, max(0, bracket - 20), bracket)
    return _SIGILS[sigil[1]] if sigil else "action"


def _guessed(
    text: str, gap: range, headings: dict[int, int], words: frozenset[str]
) -> Iterator[Mark]:
    """Headings, and text that the parser could not read: a fragment, or a half-typed entry."""
    done = gap.start
    while found := _ROUGH.search(text, done, gap.stop):
        start, done = found.span()
        if headings.get(start, 0) > start:
            done = min(headings[start], gap.stop)
            yield Mark(start, done, "heading")
        else:
            yield Mark(start, done, _guess(found, words))


def _guess(found: re.Match[str], words: frozenset[str]) -> Role:
    match found.lastgroup:
        case "string" | "number" as role:
            return role
        case "action":
            return bracketed(found.string, found.start())
        case "name":
            return "keyword" if {found[0], found[0].lower()} & words else "name"
    return _sign(found[0])


@cache
def keywords(dialect: Dialect) -> frozenset[str]:
    kinds = {kind for row in tables(dialect).actions for kind in row}
    return frozenset(kind[1:-1] for kind in kinds if kind[0] == "`" and kind[1].isalpha())
