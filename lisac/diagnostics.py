"""Problems that are the user's to fix, as records, and the one place that renders them."""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

_EXCERPT_WIDTH = 160


@dataclass(frozen=True)
class Source:
    """A named text whose lines end in a line feed alone."""

    name: str
    text: str = field(repr=False)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def line_text(self, line: int) -> str:
        start = self.line_starts[line - 1]
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None]


@dataclass(frozen=True, slots=True)
class Span:
    """The characters from `start` up to `end`. Lines and columns count from 1."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def first_line(self) -> "Span":
        return Span(self.source, self.start, self.start + len(self.text.partition("\n")[0]))


@dataclass(frozen=True)
class Diagnostic:
    title: str
    span: Span | None = None
    hint: str = ""
    severity: Literal["error", "warning"] = "error"
    code: str = ""
    details: tuple[str, ...] = ()
    """Further lines, such as the run that leads to the problem."""

    def render(self) -> str:
        heading = f"{self.severity}[{self.code}]" if self.code else self.severity
        lines = [f"{heading}: {self.title}"]
        if span := self.span:
            lines[0] = f"{span.source.name}:{span.line}:{span.column}: {lines[0]}"
            lines += _excerpt(span)
        lines += [f"  {detail}" for detail in self.details]
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return "\n".join(map(printable, lines))


class LisaError(Exception):
    """The user's input or set-up is at fault. Any other exception is a bug in lisac."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(diagnostic.render() for diagnostic in self.diagnostics)


def refusal(title: str, hint: str = "", span: Span | None = None) -> LisaError:
    return LisaError(Diagnostic(title, span, hint))


def located(file: str, line: int) -> str:
    """A place in a member's file, or with no `file` in the program's own."""
    return f"{file}, line {line}" if file else f"line {line}"


def printable(text: str) -> str:
    """One line of the user's text, with nothing left in it that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", "\ufffd", text)


def _excerpt(span: Span) -> list[str]:
    text = span.source.line_text(span.line).replace("\t", " ")
    skipped = max(0, span.column - 1 - _EXCERPT_WIDTH // 2) if len(text) > _EXCERPT_WIDTH else 0
    text = text[skipped : skipped + _EXCERPT_WIDTH]
    start = span.column - 1 - skipped
    carets = "^" * max(1, display_width(text[start : start + span.end - span.start]))
    gutter = " " * len(str(span.line))
    return [f"  {span.line} | {text}", f"  {gutter} | {' ' * display_width(text[:start])}{carets}"]


def display_width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if not unicodedata.combining(character)
    )
