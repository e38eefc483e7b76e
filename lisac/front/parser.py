"""From a source to its syntax tree, section by section, going on after each error."""

import re

from lisac.diagnostics import Diagnostic, LisaError, Source, Span
from lisac.front import limits
from lisac.front.layout import layout_errors
from lisac.front.scanner import Observer, Scanner
from lisac.front.sections import STEP, TEAM_HEADINGS, Heading
from lisac.front.sizes import too_much_written
from lisac.front.syntax import Constant, Entry, Section, Tree

_MONITOR = re.compile(r"monitor +the +following +booleans?\b *[:.]?", re.I)
_LINE = re.compile(r"^ *+(?=\S)", re.M)
# `Agent ready` can be one agent's sentence, so in small letters it takes more to make a team.
_TEAM = re.compile(
    rf"^ *+(?:AGENT +\w[^\n{{]*(?<![. ])|{'|'.join(TEAM_HEADINGS)}):? *$"
    r'|(?i:\A\s*+agent +\w|^ *+agent .*\bfrom +"|^ *+channels:? *\n\s*+.* (?:to|and) )'
    r"|(?i:^ *+(?:attention|protocols|observation):? *\n\s*+"
    r"(?:size .*, *radius |subscribes to [a-z]{3}\b|sees .*\[))"
    r"|\[(?i:tell|inform|confirm|restate|ask|request|give) [\w ]++(?:<[\w +-]*>[\w ]*+)?[\^#]?\[",
    re.M,
)


def parse(source: Source, section: str = "", observer: Observer | None = None) -> Tree:
    """Never raises: the tree holds its errors. Text before any heading belongs to `section`."""
    scanner = Scanner(source, observer)
    if _TEAM.search(scanner.text):
        from lisac.front.teams.parser import parse_team

        return parse_team(source, section, observer)
    return Parser(scanner).tree(section)


class Parser:
    def __init__(self, scanner: Scanner) -> None:
        self._source, self._scanner, self._text = scanner.source, scanner, scanner.text
        self._forms = scanner.dialect.forms
        self._sections: list[Section] = []
        self._errors: list[Diagnostic] = []
        self._skipped: list[Span] = []

    def tree(self, kind: str) -> Tree:
        if error := too_much_written(self._source, self._text):
            return Tree(self._source, (), (error,), (), lacks_file=True)
        span, world = Span(self._source, 0, 0), False
        while True:
            entries = self._entries(kind if kind in self._forms else "")
            if kind:
                self._add(Section(span, kind, world, entries))
            heading = self._heading()
            if heading is None:
                break
            span = Span(self._source, self._scanner.position, heading.end)
            self._scanner.position = heading.end
            kind = self._enter(heading)
            world = {"world": True, "agent": False}.get(kind, world)
            if heading.misspelt:
                hint = f"did you mean {heading.name}? A sentence like this needs its full stop"
                self._errors.append(Diagnostic("there is no such heading", span, hint))
        return Tree(self._source, tuple(self._sections), tuple(self._errors), tuple(self._skipped))

    def _enter(self, heading: Heading) -> str:
        """The kind of the section that it opens."""
        return self._scanner.dialect.headings[heading.name]

    def _add(self, section: Section) -> None:
        self._sections.append(section)

    def _heading(self) -> Heading | None:
        position = self._scanner.skip_space()
        heading = self._scanner.heading_at(position)
        if heading and self._text[self._text.rfind("\n", 0, position) + 1 : position].strip():
            return None
        return heading

    def _entries(self, kind: str) -> tuple[Entry | Constant, ...]:
        entries = []
        scanner = self._scanner
        in_broken_plan = False
        while not self._heading() and (start := scanner.position) < len(self._text):
            if kind == "percepts" and (found := _MONITOR.match(self._text, start)):
                scanner.position = found.end()
            elif not kind:
                self._outside_sections(start)
            elif in_broken_plan and re.compile(STEP, re.I).match(self._text, start):
                self._entry("initial_actions")
                self._skip(start, max(scanner.position, start + 1), kind)
            elif entry := self._entry(kind):
                entries.append(entry)
                in_broken_plan = False
            else:
                span = self._errors[-1].span
                self._skip(start, max(span.start if span else 0, start + 1), kind)
                in_broken_plan = kind == "plans"
        self._errors += layout_errors(entries)
        return tuple(entries)

    def _entry(self, kind: str) -> Entry | Constant | None:
        try:
            entry: Entry | Constant = self._scanner.entry(kind)
        except LisaError as error:
            self._errors += error.diagnostics
            return None
        return entry

    def _outside_sections(self, start: int) -> None:
        span = Span(
            self._source, start, start + len(self._text[start:].partition("\n")[0].rstrip())
        )
        hint = "put a heading above it, such as ACTIONS or EXECUTABLE PLANS, or // before it"
        self._errors.append(Diagnostic("this text is in no section", span, hint))
        self._skip(start, start + 1, "")

    def _skip(self, start: int, earliest: int, kind: str) -> None:
        """Move to the next line that starts an entry or a section."""
        end = len(self._text)
        entry = re.compile(self._forms[kind].start if kind else "(?!)", re.I | re.M)
        if len(self._errors) < limits.ERRORS:
            for line in _LINE.finditer(self._text, self._text.rfind("\n", 0, earliest) + 1):
                at = line.end()
                if at >= earliest and (self._scanner.heading_at(at) or entry.match(self._text, at)):
                    end = at
                    break
        self._skipped.append(Span(self._source, start, end))
        self._scanner.position = end
