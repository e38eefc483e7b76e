"""The TABLES and QUERIES sections, and how a subscriber answers a query."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import ClassVar, NamedTuple

from lisac.diagnostics import Span
from lisac.front import limits, syntax
from lisac.front.constants import shown
from lisac.front.problems import Skip, every
from lisac.front.program import Program, belief_name, counter_name
from lisac.front.sections import Form
from lisac.front.symbols import Scope, Symbol
from lisac.front.teams.answers import Answer, Constraint, Row, Value, answer
from lisac.front.teams.channels import Channels
from lisac.front.teams.core import Task
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.program import Change, full_name
from lisac.front.teams.protocols import Protocols
from lisac.front.teams.team import Feature, Team
from lisac.ir.sentences import closest, key

_NUMBER = re.compile(r"-?\d{1,100}(/[1-9]\d{0,99}|(\.\d{1,100})?([eE][+-]?\d{1,2})?)", re.A)
_LOGIC = re.compile(r"^not | (?:and|or) ", re.I)
_COUNTS = ("matches", "suggestions", "row")
_ROWS_SHOWN = 10


class TableRow(NamedTuple):
    span: Span
    cells: tuple[syntax.Text, ...]


class Table(NamedTuple):
    """The first row names the columns."""

    span: Span
    sentence: syntax.Sentence
    rows: tuple[TableRow, ...]


class Requirement(NamedTuple):
    span: Span
    column: syntax.Text
    relation: str
    value: syntax.Text


class Search(NamedTuple):
    span: Span
    sentence: syntax.Sentence
    table: syntax.Text
    requirements: tuple[Requirement, ...]


class Queries(Feature):
    forms: ClassVar = {
        "tables": Form("a table", "Rooms. {Beds, Price} {double, 450} {single, 280}", r"\w"),
        "queries": Form("a query", "Cheap double. {Rooms: Beds = double, Price < 300}", r"\w"),
    }
    common = ("queries",)

    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._tables: dict[tuple[str, str], tuple[Table, Scope]] = {}
        self._searches: dict[Topic, tuple[Search, Scope]] = {}
        self._askers: set[tuple[str, Topic]] = set()
        self._clashes: dict[tuple[str, Topic], Symbol] = {}
        """A counter of the asker's own that has the name of one of the answer's."""
        self._put: set[tuple[str, str, Topic]] = set()
        """By asker and holder."""
        self._rows: dict[tuple[str, str], list[Row]] = {}
        self._learnt: dict[Said, tuple[Change, ...]] = {}
        self._slips: dict[Span, str] = {}

    def declare(self) -> None:
        self.team.entries.check(Table, self._table)
        self.team.entries.check(Search, self._search)

    def _table(self, node: Table, scope: Scope) -> None:
        name, (header, *rows) = (
            self.team.expressions.sentences.text(node.sentence, scope),
            node.rows,
        )
        if first := self._tables.get((scope.agent, key(name))):
            raise self.team.symbols.declared_twice(f"the table {name}", first[0].span, node.span)
        if len({key(cell.text) for cell in header.cells}) < len(header.cells):
            raise self.problems.report("two columns have one name", header.span, "rename one")
        for span, cells in rows:
            if len(cells) != len(header.cells):
                self.problems.lose(node.sentence.span)
                title = f"this row has {len(cells)} cells, for {len(header.cells)} columns"
                raise self.problems.report(title, span, "a cell holds no comma: write 1.5 or 1500")
        self._tables[scope.agent, key(name)] = node, scope

    def _search(self, node: Search, scope: Scope) -> None:
        topic = self.team.topic_of(Task(node.span, node.sentence), scope)
        if first := self._searches.get(topic):
            raise self.team.symbols.declared_twice(topic.name, first[0].span, node.span)
        if len(node.requirements) > limits.CONSTRAINTS:
            title = f"this query has more constraints than the limit of {limits.CONSTRAINTS}"
            raise self.problems.report(title, node.sentence.span, "leave some out")
        self._searches[topic] = node, scope

    def expect(self, asker: str, topic: Topic, span: Span) -> None:
        """Give the asker the names under which it learns the answer."""
        if topic in self._searches and (asker, topic) not in self._askers:
            self._askers.add((asker, topic))
            team, most = self.team, max((len(t.rows) for t, _ in self._tables.values()), default=1)
            for sentence in (f"{topic.sentence} {count}" for count in _COUNTS):
                if own := team.symbols.counters.get(full_name(asker, sentence)):
                    self._clashes[asker, topic] = own
                else:
                    team.publish(team.counter(asker, sentence, range(most), span))
            for requirement in self._searches[topic][0].requirements:
                team.note(asker, _fails_on(topic, requirement), span)

    def require(self, asker: str, holder: str, topic: Topic, span: Span) -> None:
        if topic not in self._searches:
            known, hint = [each.name for each in self._searches], "declare it under QUERIES"
            raise self.problems.unknown(
                f"there is no query {topic.name}", span, topic.name, known, hint
            )
        if own := self._clashes.get((asker, topic)):
            title = f"the answer to {topic.name} sets {own.name}, which needs no declaration"
            raise self.problems.report(title, own.span, "remove this, or rename it")
        table = self._searches[topic][0].table
        if (holder, key(table.text)) not in self._tables:
            title, hint = f"{holder} has no table {table.text}", f"declare it in {holder}'s TABLES"
            raise self.problems.unknown(title, span, table.text, (), hint)
        if (asker, holder, topic) not in self._put:
            self._put.add((asker, holder, topic))
            rows = len(self._tables[holder, key(table.text)][0].rows) - 1
            constraints = len(self._searches[topic][0].requirements)
            self.problems.spend("comparisons", rows * constraints, span)

    # ---- Answering

    def react(self, said: Said) -> None:
        team, holder, topic = self.team, said.receiver, said.topic
        is_query = topic.kind == "task" and team[Performatives].is_a(said.performative, "query-ref")
        can_answer = team[Protocols].follows(holder, "MCP") and team[Channels].exists(
            holder, said.sender
        )
        if not (is_query and can_answer):
            return
        try:
            self.require(said.sender, holder, topic, team.messages[said])
            option = team.say(said.arrives, self._answer(said), team.messages[said])
        except Skip:
            return
        team.answers.setdefault((said.sender, holder), []).append(option)

    def _answer(self, question: Said) -> Said:
        holder, asker, topic = question.receiver, question.sender, question.topic
        search, scope = self._searches[topic]
        table, _ = self._tables[holder, key(search.table.text)]
        rows = self._values(holder, key(search.table.text))
        constraints = every(lambda r: self._constraint(r, table, rows, scope), search.requirements)
        found, follows = answer(rows, constraints), self.team[Protocols].follows
        found = found._replace(
            failing=found.failing if follows(holder, "CAP") else [],
            nearest=found.nearest if follows(holder, "SAP") else [],
        )
        kinds = (
            ("notify", found.matches),
            ("suggestion", found.nearest),
            ("correction", found.failing),
        )
        performative = next((kind for kind, given in kinds if given), "failure")
        words = f"{topic.name}: {_words(found, table, search, constraints)}"
        said = Said(holder, asker, performative, topic, words=words)
        if (asker, topic) in self._askers:
            self._learnt[said] = tuple(_learnt(asker, topic, search, found))
        return said

    def _values(self, holder: str, name: str) -> list[Row]:
        if (holder, name) not in self._rows:
            table, scope = self._tables[holder, name]
            self._rows[holder, name] = [
                [self._value(cell, scope) for cell in row.cells] for row in table.rows[1:]
            ]
        return self._rows[holder, name]

    def _value(self, cell: syntax.Text, scope: Scope) -> Value:
        if _NUMBER.fullmatch(cell.text):
            return Fraction(cell.text)
        if cell.text in scope.indices or cell.text in self.team.expressions.constants.values:
            number = self.team.expressions.number(syntax.Name(*cell), scope.read_by("constant"))
            assert isinstance(number, int | Fraction)
            return Fraction(number)
        return key(cell.text.strip('"'))

    def _constraint(
        self, node: Requirement, table: Table, rows: Sequence[Row], scope: Scope
    ) -> Constraint:
        names, name = [cell.text for cell in table.rows[0].cells], node.column.text
        if key(name) not in map(key, names):
            title, hint = f"the table has no column {name}", f"its columns are {', '.join(names)}"
            raise self.problems.unknown(title, node.column.span, name, names, hint)
        column, value = list(map(key, names)).index(key(name)), self._value(node.value, scope)
        is_numeric = isinstance(value, Fraction)
        if not is_numeric and node.relation not in ("=", "!="):
            title = f"only numbers have an order, and `{node.value.text}` is no number or constant"
            raise self.problems.report(title, node.value.span, "compare it with = or !=")
        if _LOGIC.search(node.value.text) and all(row[column] != value for row in rows):
            title = f"`{node.value.text}` is one value, and no row has it"
            hint = "write each constraint by itself, as in Colour != red, Colour != blue"
            raise self.problems.report(title, node.value.span, hint)
        if isinstance(value, str):
            self._note_slip(node.value, value, {str(row[column]) for row in rows})
        for row, written in zip(rows, table.rows[1:], strict=True):
            if isinstance(row[column], Fraction) != is_numeric:
                cell = written.cells[column]
                title = f"`{cell.text}` cannot be compared with `{node.value.text}`"
                raise self.problems.report(title, cell.span, "make both numbers, or both words")
        return Constraint(column, node.relation, value)

    def _note_slip(self, written: syntax.Text, value: str, column: set[str]) -> None:
        """To ask for what no row has is legal, but not likely if a row has nearly that word."""
        if value in column or any(map(str.isdigit, value)):
            return
        swapped = (word for word in sorted(column) if sorted(word) == sorted(value))
        if meant := next(swapped, None) or closest(value, sorted(column), likeness=0.85):
            self._slips[written.span] = meant

    def completed(self, program: Program) -> Program:
        assert program.team
        return replace(program, team=program.team._replace(query_slips=(*self._slips.items(),)))

    def heard(self, said: Said) -> tuple[Change, ...]:
        return self._learnt.get(said, ())


def _fails_on(topic: Topic, requirement: Requirement) -> str:
    return f"{topic.sentence} fails on {requirement.column.text}"


def _learnt(asker: str, topic: Topic, search: Search, found: Answer) -> Iterator[Change]:
    first = [*found.matches, *found.nearest, -1][0] + 1
    for count, value in zip(_COUNTS, (len(found.matches), len(found.nearest), first), strict=True):
        yield Change(counter_name(full_name(asker, f"{topic.sentence} {count}")), value)
    names = [_fails_on(topic, requirement) for requirement in search.requirements]
    blamed = {key(names[at]) for failing in found.failing for at in failing}
    for name in {key(name): name for name in reversed(names)}.values():
        yield Change(belief_name(full_name(asker, name)), int(key(name) in blamed))


def _words(found: Answer, table: Table, search: Search, constraints: list[Constraint]) -> str:
    def listed(rows: list[int]) -> str:
        cells = (", ".join(c.text for c in table.rows[at + 1].cells) for at in rows[:_ROWS_SHOWN])
        more = f" and {len(rows) - _ROWS_SHOWN} more" if len(rows) > _ROWS_SHOWN else ""
        return ", ".join(f"({row})" for row in cells) + more

    def constraint(at: int) -> str:
        written, value = search.requirements[at], constraints[at].value
        text = shown(value) if isinstance(value, Fraction) else written.value.text
        return f"{written.column.text} {written.relation} {text}"

    parts = [f"none with {' and '.join(map(constraint, each))}" for each in found.failing]
    parts += [f"nearest {listed(found.nearest)}"] if found.nearest else []
    return listed(found.matches) or "; ".join(parts) or "none"
