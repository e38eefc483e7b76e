"""From a team's source, and the files of its members, to one syntax tree."""

import re
from contextlib import suppress
from pathlib import Path

from lisac.diagnostics import Diagnostic, LisaError, Source, Span, refusal
from lisac.front import limits
from lisac.front.parser import Parser
from lisac.front.reading import read_source
from lisac.front.scanner import Observer
from lisac.front.sections import Heading
from lisac.front.syntax import Constant, Entry, Member, Section, Text, Tree
from lisac.front.teams.dialect import COMMON
from lisac.front.teams.scanner import TeamScanner
from lisac.ir.sentences import closest, key

_IN_CAPITALS = re.compile(r"^ *+AGENT +\w", re.M)
_LONG_TABLE = re.compile(rf"([^\n{{]*+)\s*+(?:\{{[^{{}}]*+\}}\s*+){{{limits.TABLE_ROWS + 2},}}+")


def parse_team(source: Source, section: str = "", observer: Observer | None = None) -> Tree:
    tree = _TeamParser(TeamScanner(source, observer)).tree(section)
    return _Files(tree).joined()


def member_path(file: Text) -> Path:
    """Either kind of slash will do, so that a team written on Windows opens anywhere."""
    return Path(file.span.source.name).parent / file.span.text[1:-1].replace("\\", "/")


class _TeamParser(Parser):
    """Reads one file. The section of a heading that names a file has that as its `member`."""

    _member: Member | None = None
    _opened: Member | None = None

    def _enter(self, heading: Heading) -> str:
        rest = self._text[heading.end :].partition("\n")[0]
        if heading.name == "AGENT" and rest.strip(" :"):
            try:
                self._opened = member = self._scanner.entry("member")
            except LisaError as error:
                self._errors += error.diagnostics
                self._skip(heading.end, heading.end + 1, "")
                member = Member(Span(self._source, heading.end, heading.end), None, None, None)
            self._refuse_sentence(heading, member)
            if member.name or not member.file:
                self._member = member._replace(file=None)
        return super()._enter(heading)

    def _refuse_sentence(self, heading: Heading, member: Member) -> None:
        """Where the other headings are in capitals, `Agent ready` may be a sentence."""
        word = Span(self._source, heading.end - len("AGENT"), heading.end)
        is_bare = not (member.file or member.family or word.text.isupper())
        if is_bare and _IN_CAPITALS.search(self._text):
            hint = "write AGENT for a member, or end a sentence with a full stop"
            self._errors.append(Diagnostic("this could be a heading or a sentence", word, hint))

    def _entry(self, kind: str) -> Entry | Constant | None:
        if kind != "tables" or not (table := _LONG_TABLE.match(self._text, self._scanner.position)):
            return super()._entry(kind)
        title = f"this table has more rows than the limit of {limits.TABLE_ROWS:,}"
        self._errors.append(Diagnostic(title, Span(self._source, *table.span(1)), "split it"))
        return None

    def _add(self, section: Section) -> None:
        member, opened, self._opened = self._member, self._opened, None
        if opened and opened.file:
            member = (member or opened)._replace(file=opened.file)
        super()._add(section._replace(member=member))


class _Files:
    """Puts the sections of each member's file where its heading stands."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._errors, self._skipped = list(tree.errors), list(tree.skipped)
        self._trees: dict[Path, Tree] = {}
        self._sections: list[Section] = []
        self._lacks_file = tree.lacks_file
        self._defaults: list[Section] = []
        self._inclusions: list[tuple[Member, Source]] = []
        self._taken: set[tuple[Span, tuple[str, ...]]] = set()

    def joined(self) -> Tree:
        chain = (Path(self._tree.source.name),)
        for section in self._tree.sections:
            common = section.kind in COMMON
            self._sections.append(section._replace(member=None, world=False) if common else section)
            if section.member and section.member.file:
                self._include(section.member.file, section.member._replace(file=None), chain)
        entries = (entry for section in self._sections for entry in section.entries)
        defined = {entry.name.text for entry in entries if isinstance(entry, Constant)}
        for section in self._defaults:
            kept = (e for e in section.entries if isinstance(e, Constant))
            entries_left = tuple(entry for entry in kept if entry.name.text not in defined)
            self._sections.append(section._replace(entries=entries_left))
        sections, errors, skipped = self._sections, self._errors, self._skipped
        parts = tuple(sections), tuple(errors), tuple(skipped)
        files = tuple(self._trees.values()), tuple(self._inclusions)
        return Tree(self._tree.source, *parts, True, self._lacks_file, *files)

    def _include(self, file: Text, member: Member, chain: tuple[Path, ...]) -> None:
        path = member_path(file)
        try:
            tree = self._read(path, chain)
        except LisaError as error:
            [first, *_] = error.diagnostics
            self._errors.append(Diagnostic(first.title, first.span or file.span, first.hint))
            self._lacks_file = True
            return
        self._inclusions.append((member, tree.source))
        for section in tree.sections:
            shared = section.kind != "properties" and (section.world or section.kind in COMMON)
            if section.member and section.member.name:
                title = "a member's file cannot hold a team"
                hint = "write just AGENT here, or nothing: the team's file names the member"
                self._errors.append(Diagnostic(title, section.member.span, hint))
            elif self._is_new(section, None if shared else member):
                own = section._replace(member=None if shared else member)
                if section.kind == "properties":
                    own = section._replace(member=member, world=False)
                (self._defaults if section.kind == "constants" else self._sections).append(own)
                if section.member and section.member.file:
                    self._include(section.member.file, member, (*chain, path))

    def _is_new(self, section: Section, member: Member | None) -> bool:
        """A repeated heading continues the first, so it is told by its words and not its place."""
        count, parts = len(self._taken), (member.name, member.family) if member else ()
        self._taken.add((section.span, tuple(key(part.span.text) for part in parts if part)))
        return len(self._taken) > count

    def _read(self, path: Path, chain: tuple[Path, ...]) -> Tree:
        try:
            real = path.resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise refusal(f"cannot read {path}", "check the file's name") from error
        if any(real == outer.resolve() for outer in chain):
            circle = " -> ".join(each.name for each in (*chain, path))
            raise refusal(f"files name one another in a circle: {circle}", "remove one `from`")
        if real not in self._trees:
            if len(self._trees) >= limits.MEMBER_FILES:
                title = f"this team has more files than the limit of {limits.MEMBER_FILES}"
                raise refusal(title, "let a family of members share one")
            if meant := _slip_for(path):
                raise refusal(
                    f"cannot read {path}: there is no such file", f"did you mean {meant}?"
                )
            tree = self._trees[real] = _TeamParser(TeamScanner(read_source(path))).tree("")
            self._errors += tree.errors
            self._skipped += tree.skipped
            self._lacks_file |= tree.lacks_file
        return self._trees[real]


def _slip_for(path: Path) -> str | None:
    """The program beside it that was meant, if there is no such file."""
    with suppress(OSError):
        if not path.exists():
            return closest(path.name, (each.name for each in path.parent.glob("*.lisa")))
    return None
