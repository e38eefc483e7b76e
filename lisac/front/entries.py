"""A program's entries, with each family expanded once."""

from collections.abc import Callable, Iterator
from itertools import chain, product
from typing import TypeVar

from lisac.front import syntax
from lisac.front.expressions import Expressions
from lisac.front.problems import Skip, survivors
from lisac.front.sizes import Sizes
from lisac.front.symbols import Scope

Node = TypeVar("Node")
Result = TypeVar("Result")

_AGENT_ONLY = {
    **dict.fromkeys(
        ("actions", "initial_actions", "plans", "forecasts"), "actions, plans or forecasts"
    ),
    **{kind: kind for kind in ("attitudes", "protocols", "tables", "observation", "attention")},
}


class Entries:
    """`owners` gives a scope for each member of a team that a section belongs to."""

    def __init__(
        self,
        tree: syntax.Tree,
        expressions: Expressions,
        owners: Callable[[syntax.Section], list[Scope]] = lambda _: [Scope({}, "agent")],
    ) -> None:
        self._members: dict[type, list[tuple[syntax.Item, Scope]]] = {}
        problems = expressions.problems
        sizes, written = Sizes(expressions), []
        for section in tree.sections:
            world = section.world and section.kind not in _AGENT_ONLY
            if section.world and not world:
                title = f"the WORLD has no {_AGENT_ONLY[section.kind]}"
                problems.report(title, section.span, "put the heading AGENT above this section")
            outers = [Scope({}, "world")] if world else owners(section)
            entries = [entry for entry in section.entries if isinstance(entry, syntax.Entry)]
            sizes.foresee(entries, outers)
            written.append(product(outers, entries))
        for outer, entry in chain.from_iterable(written):
            try:
                scopes = expressions.members(entry.family, outer)
            except Skip:
                problems.lose(entry.span)
                continue
            problems.spend("entries", len(scopes), entry.span)
            sizes.catch_up(entry, scopes)
            members = self._members.setdefault(type(entry.item), [])
            members += [(entry.item, scope) for scope in scopes]

    def of(self, kind: type[Node]) -> list[tuple[Node, Scope]]:
        return [(item, at) for item, at in self._members.get(kind, ()) if isinstance(item, kind)]

    def check(self, kind: type[Node], check: Callable[[Node, Scope], Result]) -> list[Result]:
        """The results of the entries of this kind that have a meaning."""
        return survivors(lambda member: check(*member), self.of(kind))


def written_steps(entries: Entries) -> Iterator[tuple[syntax.Step, Scope]]:
    blocks = [
        *((line.body, scope) for line, scope in entries.of(syntax.InitialSteps)),
        *((plan.body, scope) for plan, scope in entries.of(syntax.Plan)),
        *((procedure.body, scope) for procedure, scope in entries.of(syntax.Procedure)),
    ]
    return ((step, scope) for block, scope in blocks for step in statements(block))


def statements(block: syntax.Block) -> Iterator[syntax.Step]:
    for item in block:
        match item:
            case syntax.Step():
                yield item
            case syntax.When():
                yield from statements(item.then + (item.otherwise or ()))
            case syntax.Repeat():
                yield from statements(item.body)
