"""The ATTENTION section: a member's working memory, and `^[Fog] is salient`."""

from typing import ClassVar, NamedTuple

from lisac.diagnostics import Span
from lisac.front import limits, syntax
from lisac.front.beliefs import described
from lisac.front.problems import Skip, every
from lisac.front.program import Program
from lisac.front.sections import Form
from lisac.front.symbols import Scope, Symbol
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.minds import Stance
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.program import Memory, salience_name
from lisac.front.teams.salience import Limiter
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, Ref, both, negate, op
from lisac.ir.teams import INFERENCES, RETRIEVALS

_EXAMPLE = "Size 16, radius 4, copies 2."
_TERMS_OF_A_COPY = 30


class Capacity(NamedTuple):
    span: Span
    size: syntax.Numeric
    radius: syntax.Numeric
    copies: syntax.Numeric | None


class Storing(NamedTuple):
    span: Span
    belief: syntax.Belief


class Salience(NamedTuple):
    span: Span
    belief: syntax.Belief


class Attention(Feature):
    forms: ClassVar = {"attention": Form("a memory", f"{_EXAMPLE}  or  Stores ^[Fog].", r"\w")}

    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._declared: dict[str, Span] = {}
        self._memories: dict[str, Memory] = {}
        self._listed: dict[str, set[str]] = {}
        self._asked: set[str] = set()
        """The notes whose salience a condition names."""

    def declare(self) -> None:
        team = self.team
        team.add_condition(Salience, self._salience)
        team.entries.check(Capacity, self._capacity)
        team.entries.check(Storing, self._storing)
        if self._declared:
            team.quantities.build_in(INFERENCES)
            team.quantities.build_in(RETRIEVALS)
        for member in self._memories:
            first = [note for note in self._notes(member) if self._is_initial(*note)]
            team.starts_at_random |= len(first) > 1

    def _is_initial(self, *names: str) -> bool:
        parts = (self.team.beliefs.get(name) or self.team.counters.get(name) for name in names)
        return any(value for part in parts if part for value, _ in part.start)

    def _capacity(self, node: Capacity, scope: Scope) -> None:
        member = scope.agent
        if first := self._declared.get(member):
            raise self.team.symbols.declared_twice(f"the memory of {member}", first, node.span)
        self._declared[member] = node.span
        size, radius, copies = every(
            lambda part: self._within(*part, scope),
            (
                (node.size, "size", 1, limits.MEMORY_SIZE),
                (node.radius, "radius", 0, limits.COUNTER_VALUE),
                (node.copies, "number of copies", 1, limits.COPIES),
            ),
        )
        self._memories[member] = Memory(member, size, radius, copies, node.span)

    def _within(
        self, node: syntax.Numeric | None, what: str, low: int, high: int, scope: Scope
    ) -> int:
        value = self.team.expressions.integer(node, scope) if node else low
        if node and not low <= value <= high:
            hint = f"it goes from {low} to the limit of {high:,}"
            raise self.problems.report(f"a memory's {what} cannot be {value}", node.span, hint)
        return value

    def _storing(self, node: Storing, scope: Scope) -> None:
        member, team = scope.agent, self.team
        if member not in self._declared:
            raise self._has_no_memory(member, node.span)
        sentence = node.belief.sentence
        note = team.expressions.sentences.one(team.symbols.beliefs, sentence, scope, "writes")
        self._require_note(note, sentence.span)
        self._listed.setdefault(member, set()).add(note.name)

    def _has_no_memory(self, member: str, span: Span) -> Skip:
        hint = f"give {member} an ATTENTION section with: {_EXAMPLE}"
        if not member:
            hint = "for a member's note of it, put the member first, as in ^[Operator: Fog]"
        return self.problems.report(f"{member or 'the WORLD'} has no working memory", span, hint)

    def _require_note(self, symbol: Symbol, span: Span) -> None:
        if symbol.kind != "note":
            hint = "it is usable whenever it holds; to remember it, let a rule add a note"
            raise self.problems.report(f"{described(symbol)}, so it is never stored", span, hint)

    def _stores(self, member: str, symbol: Symbol) -> bool:
        is_listed = member not in self._listed or symbol.name in self._listed[member]
        is_own = self.team.symbols.split(symbol.sentence)[0] == member
        return is_own and symbol.kind == "note" and is_listed

    def _notes(self, member: str) -> list[tuple[str, str]]:
        """What its memory holds, each note with its doubt, in the order of the first stores."""
        attitudes = self.team[Attitudes]
        notes = [it.name for it in self.team.symbols.beliefs if self._stores(member, it)]
        places = {name: place for place, name in enumerate(attitudes.started)}
        notes.sort(key=lambda note: places.get(note, -1))
        return [(note, attitudes.minds.kept_doubt(note)) for note in notes]

    def _salience(self, node: Salience, scope: Scope) -> Expr:
        symbols, sentences = self.team.symbols, self.team.expressions.sentences
        found = sentences.select(symbols.beliefs, node.belief.sentence, scope, "reads")
        for symbol in found.members:
            member, _ = symbols.split(symbol.sentence)
            if member not in self._declared:
                raise self._has_no_memory(member, node.span)
            self._require_note(symbol, node.span)
            if not self._stores(member, symbol):
                title = f"the memory of {member} does not store {symbol.name}"
                raise self.problems.report(title, node.span, "add a `Stores` entry for it")
            self._asked.add(symbol.name)
            symbols.ranges[salience_name(symbol.name)] = (0, 1)
        minds = self.team[Attitudes].minds
        values = (
            both(Ref(salience_name(symbol.name)), negate(minds.holds(symbol, Stance.NO_IDEA)))
            for symbol in found.members
        )
        return op("pick", sentences.position(found, node.span), *values)

    def finish(self) -> None:
        """A commitment or an attitude that never changes must not fold its condition away.

        The member does not know that, and still searches for the notes that come before it.
        """
        team = self.team
        for member, span in list(self._declared.items())[:1]:
            for name, value in list(team.aliases.items()):
                if isinstance(value, int):
                    never = Ref(team.counter(member, "[never]", range(1), span).name)
                    team.aliases[name] = negate(never) if value else never

    def completed(self, program: Program) -> Program:
        if not self._memories:
            return program
        memories = [
            memory._replace(notes=dict(self._notes(member)))
            for member, memory in self._memories.items()
        ]
        for memory in memories:
            terms = _TERMS_OF_A_COPY * memory.copies * len(memory.notes)
            self.problems.spend("terms", terms, memory.span)
        spoken: dict[str, str] = {}
        heard: dict[str, str] = {}
        for said in filter(self.team[Performatives].states, self.team.messages):
            for member, notes in ((said.sender, spoken), (said.receiver, heard)):
                if own := self.team.own(member, said.topic):
                    notes[said.name] = own.name
        return Limiter(memories, spoken, heard, self._asked).limited(program)
