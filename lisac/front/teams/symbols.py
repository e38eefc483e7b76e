"""A team's names: each member has its own, and may read no others."""

from collections.abc import Iterable, Iterator

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.problems import Problems, Skip
from lisac.front.symbols import Namespace, Role, Scope, Symbol, Symbols, shape
from lisac.front.teams.phrases import ACTS
from lisac.front.teams.program import full_name
from lisac.ir.nodes import CYCLES
from lisac.ir.sentences import closest, key

SELF = "me"


class TeamSymbols(Symbols):
    def __init__(self, problems: Problems, member_files: Iterable[syntax.Tree]) -> None:
        super().__init__(problems)
        self._file_constants = {tree.source.name: set(_constants(tree)) for tree in member_files}
        self.members: dict[str, str] = {}
        """Their names, by key."""
        self.shares: dict[tuple[str, str], None] = {}
        """Each member and reward of which a query asks for the share."""

    def split(self, sentence: str, me: str = "") -> tuple[str, str]:
        """The member that a sentence begins with, if any, and the rest."""
        first, colon, rest = sentence.partition(":")
        name = key(first.strip()) if colon else ""
        member = me if name == SELF else self.members.get(name, "")
        return (member, rest.lstrip()) if member else ("", sentence)

    def full(self, sentence: str, scope: Scope, span: Span) -> str:
        member, rest = self.split(sentence, scope.agent)
        if member not in ("", scope.agent):
            title = f"{scope.agent or 'the WORLD'} cannot declare or write what belongs to {member}"
            raise self._problems.report(title, span, f"tell {member}, or give it a percept")
        return full_name(scope.agent, rest) if scope.agent else rest

    def misnames_a_member(self, sentence: str) -> bool:
        first, colon, _ = self.split(sentence)[1].partition(":")
        if not colon:
            return False
        names = [shape(name).strip() for name in (*self.members, "world")]
        return closest(shape(first).strip(), names, likeness=0.8) is not None

    def meant(
        self, space: Namespace, pieces: tuple[str, ...], scope: Scope, role: Role, span: Span
    ) -> tuple[str, ...]:
        member, first = self.split(pieces[0], scope.agent)

        def of(owner: str) -> tuple[str, ...]:
            return (full_name(owner, first) if owner else first, *pieces[1:])

        def has(owner: str) -> bool:
            return bool(space.array(of(owner)) if pieces[1:] else space.get(of(owner)[0]))

        if member:
            return of(member)
        if scope.asks_member and has(scope.agent) and has(""):
            own = space.name("<...>".join(of(scope.agent)))
            title = f"this could mean {own} or the WORLD's {space.name('<...>'.join(pieces))}"
            hint = "rename one of them, or put the property in the team's file"
            raise self._problems.report(title, span, hint)
        own_first = scope.reader == "agent" or role != "reads"
        for owner in (scope.agent, "") if own_first else ("", scope.agent):
            if has(owner):
                return of(owner)
        owners = [owner for owner in self.members.values() if has(owner)]
        if len(owners) > 1 and scope.reader != "agent":
            title = f"{owners[0]} and {owners[1]} both have {space.name('<...>'.join(pieces))}"
            hint = f"say whose, as in {space.name('<...>'.join(of(owners[0])))}"
            raise self._problems.report(title, span, hint)
        return of(owners[0] if owners else scope.agent)

    def earned(self, reward: str, scope: Scope) -> str:
        if not scope.agent or reward == CYCLES:
            return reward
        self.shares[scope.agent, reward] = None
        return full_name(scope.agent, reward)

    def spellings(self, sentence: str) -> set[str]:
        return {sentence, self.split(sentence)[1]}

    def within_reach(self, alike: list[Symbol], scope: Scope) -> list[Symbol]:
        near = [it for it in alike if self.split(it.sentence)[0] in (scope.agent, "")]
        return near if scope.agent and near else alike

    def is_bound_elsewhere(self, node: syntax.Name, scope: Scope) -> bool:
        own = self._file_constants.get(node.span.source.name)
        is_local = node.text in scope.indices.keys() - self.member_indices.get(scope.agent, {})
        return own is not None and node.text not in own and not is_local

    def refuse_stand_in(self, note: Symbol) -> None:
        for member in self.members.values():
            if own := self.beliefs.get(full_name(member, note.sentence)):
                title = f"the WORLD cannot change {own.name}, and nothing adds a note of its own"
                hint = f"declare {note.name} in the WORLD alone, or let {member} remove its own"
                raise self._problems.report(title, note.span, hint)

    def unknown(self, space: Namespace, sentence: str, span: Span) -> Skip:
        if self._problems.excuses(self.split(sentence)[1], span):
            return Skip()
        if self.misnames_a_member(sentence):
            title = f"there is no agent {self.split(sentence)[1].partition(':')[0]}"
            hint = "correct the name, or leave it out; to change a teammate's mind, tell it"
            return self._problems.report(title, span, hint)
        return super().unknown(space, sentence, span)

    def _remedy(self, space: Namespace, sentence: str) -> str:
        verb, *words = key(self.split(sentence)[1]).split() or [""]
        members = {name.split()[0] for name in self.members}
        if space is self.actions and verb in ACTS and not members.isdisjoint(words[:2]):
            return f"a message's content has brackets of its own: {ACTS[verb]}"
        return space.remedy

    def _alike(self, sentence: str, known: list[str]) -> list[str]:
        """A member's name alone would make any two of its short sentences look alike."""
        member, short = self.split(sentence)
        if not member:
            return known
        parts = {each: self.split(each) for each in known}
        own = {rest: each for each, (owner, rest) in parts.items() if owner in (member, "")}
        if meant := closest(short, own):
            return [own[meant]]
        return [each for each, (_, rest) in parts.items() if key(rest) == key(short)]

    def use(self, symbol: Symbol, span: Span, scope: Scope, role: Role) -> None:
        owner, short = self.split(symbol.sentence)
        is_foreign = scope.reader == "agent" and owner != scope.agent
        if is_foreign and role == "reads" and self._problems.excuses(short, span):
            raise Skip  # The entry that gives the member its own may have had an error.
        super().use(symbol, span, scope, role)
        if owner in ("", scope.agent) or scope.reader != "agent":
            return
        name = symbol.name if symbol.kind != "plan" else f"@[{symbol.sentence}]"
        if role == "reads":
            raise self.unknowable(name, owner, scope, span)
        title = f"{scope.agent} cannot run or change {name}, which belongs to {owner}"
        raise self._problems.report(title, span, f"send it a message: [Request {owner} to [...].]")

    def unknowable(self, what: str, owner: str, scope: Scope, span: Span, hint: str = "") -> Skip:
        title = f"{scope.agent} cannot read {what}, which only {owner} knows"
        hint = hint or f"let {owner} tell it, ask {owner}, or give {scope.agent} a percept"
        return self._problems.report(title, span, hint)


def _constants(tree: syntax.Tree) -> Iterator[str]:
    for section in tree.sections:
        yield from (it.name.text for it in section.entries if isinstance(it, syntax.Constant))
