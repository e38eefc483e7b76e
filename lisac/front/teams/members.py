"""Who is in the team, and whom a name means."""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from math import prod
from typing import TypeVar

from lisac.diagnostics import Source, Span
from lisac.front import limits, syntax
from lisac.front.expressions import Expressions
from lisac.front.problems import GiveUp, Skip
from lisac.front.quantities import Quantities
from lisac.front.symbols import Scope
from lisac.front.teams.program import Term
from lisac.front.teams.symbols import SELF, TeamSymbols
from lisac.ir.expressions import Expr, all_of, any_of, equals, has_guard
from lisac.ir.sentences import key

Found = TypeVar("Found")

_RESERVED = (SELF, "world")


class Members:
    def __init__(
        self,
        tree: syntax.Tree,
        expressions: Expressions,
        quantities: Quantities,
        symbols: TeamSymbols,
    ) -> None:
        self._expressions, self._symbols = expressions, symbols
        self._problems, self._sentences = expressions.problems, expressions.sentences
        self.spans: dict[str, Span] = {}
        """Where each is first named, in order."""
        self._scopes: dict[Span, list[Scope]] = {}
        for section in tree.sections:
            if (member := section.member) and member.span not in self._scopes:
                self._scopes[member.span] = []
                files = {file for heading, file in tree.inclusions if heading.span == member.span}
                try:
                    scopes = [
                        quantities.with_own_constants(s, files) for s in self._declare(member)
                    ]
                    self._scopes[member.span] = scopes
                    self._refuse_shared_indices(tree, files, scopes)
                except Skip:
                    self._problems.part_is_lost = True

    def _refuse_shared_indices(
        self, tree: syntax.Tree, files: set[Source], scopes: list[Scope]
    ) -> None:
        """Shared sections are read once, so there the index would silently be its default."""
        varying = {name for scope in scopes for name in (*scope.indices, *scope.constants)}
        varying &= {
            entry.name.text
            for section in tree.sections
            for entry in section.entries
            if isinstance(entry, syntax.Constant) and entry.span.source in files
        }
        for section in tree.sections if varying else ():
            is_shared = section.kind != "constants" and (section.world or not section.member)
            for entry in section.entries if is_shared else ():
                bound = {it.name.text for it in syntax.parts(entry, syntax.Binding)}
                is_query = section.kind == "queries"  # Its values are words or constants.
                for span, name in syntax.parts(entry, syntax.Text if is_query else syntax.Name):
                    if name in varying and name not in bound:
                        title = f"`{name}` differs from member to member, but this entry is shared"
                        hint = (
                            "write it in the team's file, with `For each` if each member needs one"
                        )
                        self._problems.report(title, span, hint)

    def owners(self, section: syntax.Section, is_common: bool) -> list[Scope]:
        if section.member:
            return self._scopes[section.member.span]
        if is_common:
            return [Scope({}, "agent")]
        if not self._scopes:
            title = "this speaks of teammates, but no heading names a member"
            hint = 'check the team\'s file, which names this one: AGENT Diver from "diver.lisa"'
            if section.kind == "attention":
                title = "only a named member has attention, but no heading names a member"
                hint = "begin with a heading such as `AGENT Operator`: a team may have one member"
            self._problems.report(title, section.span, hint)
            raise GiveUp
        if section.entries:
            hint = "put a heading such as `AGENT Surveyor` above it"
            self._problems.report("this section belongs to no member", section.span, hint)
            for entry in section.entries:
                self._problems.lose(entry.span)
        return []

    def _declare(self, member: syntax.Member) -> list[Scope]:
        if member.name is None:
            if member.span.text:
                hint = "name it, as in `AGENT Surveyor`"
                self._problems.report("this member has no name", member.span, hint)
            raise Skip
        scopes: dict[str, Scope] = {}
        span, constants = member.name.span, self._expressions.constants.values
        for index in () if member.family else member.name.parts:
            if isinstance(index, syntax.Name) and index.text not in constants:
                hint = f"write AGENT {span.text} for each {index.text} in 1..3"
                raise self._problems.report("this index has no range", index.span, hint)
        for scope in self._expressions.members(member.family, Scope({}, "agent")):
            written = self._sentences.text(member.name, scope)
            if key(written) in _RESERVED:
                raise self._problems.report(f"a member cannot be `{written}`", span, "rename it")
            name = self._symbols.members.setdefault(key(written), written)
            if name in scopes:
                hint = "put the index in its name, as in `AGENT Diver <d> for each d in 1..3`"
                raise self._problems.report(f"this family declares {name} twice", span, hint)
            scopes[name] = scope._replace(agent=name)
            self.spans.setdefault(name, span)
            self._symbols.member_indices.setdefault(name, scope.indices)
            if len(self.spans) > limits.TEAM_MEMBERS:
                title = f"this team has more members than the limit of {limits.TEAM_MEMBERS}"
                self._problems.report(title, span, "use a smaller range")
                raise GiveUp
        return list(scopes.values())

    def one(self, party: syntax.Sentence | None, scope: Scope) -> str:
        """The member that a name with a constant index means, or else the one whose scope it is."""
        return (
            self.named(self._sentences.text(party, scope), party, scope) if party else scope.agent
        )

    def named(self, text: str, party: syntax.Sentence, scope: Scope) -> str:
        if name := scope.agent if key(text) == SELF else self._symbols.members.get(key(text)):
            return name
        if scope.dead and len(party.parts) > 1:
            raise Skip
        hint = f"the members are: {', '.join(list(self.spans)[:20]) or 'none'}"
        raise self._problems.unknown(
            f"there is no agent {text}", party.span, text, self.spans, hint
        )

    def cases(
        self,
        sentence: syntax.Sentence,
        scope: Scope,
        find: Callable[[str], Found],
        checks: list[Term],
    ) -> list[tuple[Expr, Found]]:
        """What the sentence can be, each with when it is.

        A computed index must find something. That test is added to `checks`, for the step's turn
        to work out: within a case's condition it would be lost whenever that is folded away.
        """
        pieces, indices = self._sentences.template(sentence, scope)
        if not indices:
            return [(1, find(pieces[0]))]
        bounds = [self._sentences.bounds(index, sentence.span) for index in indices]
        axes = [range(low, high + 1) for low, high in bounds]
        self._problems.spend("members of families", prod(map(len, axes)), sentence.span)
        texts = {
            place: "".join(f"{piece}{at}" for piece, at in zip(pieces, (*place, ""), strict=True))
            for place in product(*axes)
        }
        found = []
        for place, text in texts.items():
            with self._problems.muted(), suppress(Skip):
                found.append((all_of(map(equals, indices, place)), find(text)))
        if not found:
            return [(1, find(next(iter(texts.values()))))]
        if len(found) < len(texts):
            valid = any_of(when for when, _ in found)
            title = f"an index of `{' '.join(sentence.span.text.split())}` is out of range"
            checks.append(Term("index", self._sentences.guarded(valid, title, sentence.span, 1)))
        else:
            checks += [Term("index", index) for index in indices if has_guard(index)]
        return found
