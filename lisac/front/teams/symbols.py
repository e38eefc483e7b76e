"""A team's names: each member has its own, and may read no others."""

from lisac.diagnostics import Span
from lisac.front.problems import Problems, Skip
from lisac.front.symbols import Namespace, Role, Scope, Symbol, Symbols
from lisac.front.teams.program import full_name
from lisac.ir.sentences import key


class TeamSymbols(Symbols):
    def __init__(self, problems: Problems) -> None:
        super().__init__(problems)
        self.members: dict[str, str] = {}
        """Their names, by key."""

    def split(self, sentence: str) -> tuple[str, str]:
        """The member that a sentence begins with, if any, and the rest."""
        first, colon, rest = sentence.partition(":")
        member = self.members.get(key(first.strip()), "") if colon else ""
        return (member, rest.lstrip()) if member else ("", sentence)

    def full(self, sentence: str, scope: Scope, span: Span) -> str:
        member, rest = self.split(sentence)
        if member not in ("", scope.agent):
            title = f"{scope.agent or 'the WORLD'} cannot declare or write what belongs to {member}"
            raise self._problems.report(title, span, f"tell {member}, or give it a percept")
        return full_name(scope.agent, rest) if scope.agent else rest

    def meant(
        self, space: Namespace, pieces: tuple[str, ...], scope: Scope, role: Role, span: Span
    ) -> tuple[str, ...]:
        member, first = self.split(pieces[0])

        def of(owner: str) -> tuple[str, ...]:
            return (full_name(owner, first) if owner else first, *pieces[1:])

        def has(owner: str) -> bool:
            return bool(space.array(of(owner)) if pieces[1:] else space.get(of(owner)[0]))

        if member:
            return of(member)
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

    def spellings(self, sentence: str) -> set[str]:
        return {sentence, self.split(sentence)[1]}

    def use(self, symbol: Symbol, span: Span, scope: Scope, role: Role) -> None:
        super().use(symbol, span, scope, role)
        owner, _ = self.split(symbol.sentence)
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
