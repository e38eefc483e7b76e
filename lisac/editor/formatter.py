"""Lays out a program. It changes spaces and blank lines, and leaves line breaks to the author."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lisac.diagnostics import LisaError, Span, display_width, refusal
from lisac.editor.document import Document
from lisac.editor.indentation import levels
from lisac.editor.spacing import Spacing
from lisac.front import syntax
from lisac.front.machine import Token
from lisac.front.spelling import comments, plain
from lisac.ir.sentences import tidy

_INDENT = "  "
_BYTE_ORDER_MARK = "\ufeff"
LINE_END = re.compile(r"\r\n?|\n")
_ROW = re.compile(r"^ *((?:.*\S)?)", re.M)
_UNPARSED = re.compile(r"\S(?:.*\S)?")


def format_text(text: str, name: str) -> str:
    """Raises `LisaError` for a syntax error, or if the result would not mean the same."""
    before = Document(text, name)
    if before.errors:
        raise LisaError(*before.errors)
    ending = found[0] if (found := LINE_END.search(text)) else "\n"
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    result = mark + "".join(line + ending for line in _laid_out(_lines(before)))
    if result != text and _meaning(Document(result, name)) != _meaning(before):
        title = f"formatting {name} would change its meaning, so it is left as it is"
        raise refusal(title, "this is a fault in lisac: please report it, with the file")
    return result


class _Piece(NamedTuple):
    """A token, or what the parser reads without tokens, such as a heading."""

    start: int
    end: int
    token: Token | None = None


@dataclass
class _Line:
    code: str = ""
    level: int = 0
    comment: str = ""
    margin: int = 0
    """The column at which its author began it."""
    comment_column: int = 0
    """Only of a comment that its author set apart from the code."""


def _lines(document: Document) -> list[_Line]:
    source = document.source
    lines = [
        _Line(margin=len(text) - len(text.lstrip()))
        for text in source.text.expandtabs(len(_INDENT)).split("\n")
    ]
    spacing, level = Spacing(document), levels(document)
    last: Token | None = None
    for piece in _pieces(document):
        span = Span(source, piece.start, piece.end)
        line, texts = lines[span.line - 1], _spelling(document, piece)
        if not line.code:
            line.level = level.get(piece.start, 0)
        elif spacing.between(last, piece.token) if last and piece.token else _spaced(span):
            line.code += " "
        line.code += texts[0]
        for below, text in enumerate(texts[1:], span.line):
            lines[below].code, lines[below].level = text, line.level + 1
        last = piece.token
    for comment in comments(source):
        line, code = lines[comment.line - 1], source.line_text(comment.line)[: comment.column - 1]
        line.comment = _saved(document, comment.start, comment.end).rstrip()
        if code.expandtabs().endswith("  "):
            line.comment_column = display_width(code.expandtabs())
    return lines


def _pieces(document: Document) -> Iterator[_Piece]:
    text, done = plain(document.source.text), 0
    for token in document.tokens:
        yield from (_Piece(*found.span()) for found in _UNPARSED.finditer(text, done, token.start))
        yield _Piece(token.start, token.end, token)
        done = token.end
    yield from (_Piece(*found.span()) for found in _UNPARSED.finditer(text, done))


def _spelling(document: Document, piece: _Piece) -> list[str]:
    """A text for each of its lines: only a sentence can have several."""
    rows = _ROW.finditer(plain(document.source.text[piece.start : piece.end]))
    texts = [_saved(document, piece.start + row.start(1), piece.start + row.end(1)) for row in rows]
    if '"' in plain(texts[0]):
        return texts
    texts = [" ".join(text.split()) for text in texts]
    if not piece.token:
        heading = texts[0].rstrip(": ").upper()
        return [heading] if heading in document.dialect.headings else texts
    if isinstance(piece.token.value, syntax.Sentence):
        return [re.sub(r"(?<=\[) | (?=\])", "", text) for text in texts]
    is_sign = isinstance(piece.token.value, str)  # Such as `+ ^`.
    return [text.replace(" ", "") for text in texts] if is_sign else texts


def _saved(document: Document, start: int, end: int) -> str:
    return document.text[slice(*document.saved(start, end))]


def _spaced(span: Span) -> bool:
    return span.source.text[span.start - 1].isspace()


def _laid_out(lines: list[_Line]) -> Iterator[str]:
    _indent_comments(lines)
    started = gap = False
    for line in lines:
        if not (line.code or line.comment):
            gap = started
            continue
        if gap:
            yield ""
        started, gap = True, False
        text = _INDENT * line.level + line.code
        if line.code and line.comment:
            text += " " * max(1, line.comment_column - display_width(text))
        yield text + line.comment


def _indent_comments(lines: list[_Line]) -> None:
    """A comment goes with the code below it, unless it was set deeper, to close a block."""
    above = _Line()
    waiting: list[_Line] = []
    for line in [*lines, _Line("the end")]:
        if line.code:
            for comment in waiting:
                deeper = comment.margin > line.margin
                comment.level = max(above.level, line.level) if deeper else line.level
            above, waiting = line, []
        else:
            waiting.append(line)


def _meaning(document: Document) -> object:
    """The syntax tree, and each comment with the code that a `lint: allow` in it would cover."""
    source = document.source
    code = plain(source.text + "\n").upper().split("\n")
    lines = ["".join(line.split()).rstrip(":") for line in code]
    remarks = [
        (comment.text.rstrip(), lines[comment.line - 1] or lines[comment.line])
        for comment in comments(source)
    ]
    return bool(document.errors), _without_layout(tuple(document.sections)), remarks


def _without_layout(value: object) -> object:
    if isinstance(value, syntax.Sentence):
        words = tidy("[".join(part if isinstance(part, str) else "" for part in value.parts))
        return words, [_without_layout(part) for part in value.parts if not isinstance(part, str)]
    if isinstance(value, tuple):
        return type(value), [_without_layout(part) for part in value if not isinstance(part, Span)]
    return value
