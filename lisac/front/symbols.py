"""What a program's sentences name."""

import re
from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from lisac.diagnostics import Span
from lisac.front import limits, syntax
from lisac.front.problems import Problems, Skip
from lisac.front.program import Mention, action_name, belief_name, counter_name, doing_name
from lisac.ir.intervals import Interval
from lisac.ir.quantities import Valued
from lisac.ir.sentences import key

Role = Literal["declares", "reads", "writes"]
_NUMERALS = re.compile(r"[-0-9]+")


class Scope(NamedTuple):
    """Where in the program something stands."""

    indices: Mapping[str, int]
    reader: Literal["agent", "world", "annotation", "property", "constant"]
    """A constant reads no state, and the agent none that is hidden."""
    dead: bool = False
    """A constant condition rules this branch out, so a bad index in it is no error."""
    agent: str = ""
    """The member of a team whose section it is."""
    asks_member: bool = False
    """It is a property in a member's own file, which was written without the team's WORLD."""
    constants: Mapping[str, Valued] = MappingProxyType({})
    """Those that have a value of their own in this member, since they follow from its index."""

    def read_by(self, reader: Literal["annotation", "property", "constant"]) -> "Scope":
        return self._replace(reader=reader)

    def unless(self, ruled_out: bool) -> "Scope":
        return self._replace(dead=True) if ruled_out else self


class Symbol(NamedTuple):
    name: str
    sentence: str
    kind: str
    hidden: bool
    span: Span
    modes: tuple[str, ...] = ()


class Namespace:
    def __init__(self, noun: str, name: Callable[[str], str], remedy: str) -> None:
        self.noun, self.name, self.remedy = noun, name, remedy
        self._symbols: dict[str, Symbol] = {}
        self._shapes: dict[str, list[str]] = {}
        self._arrays: dict[tuple[str, ...], dict[tuple[int, ...], Symbol]] = {}

    def __iter__(self) -> Iterator[Symbol]:
        return iter(self._symbols.values())

    def get(self, sentence: str) -> Symbol | None:
        return self._symbols.get(key(sentence))

    def add(self, symbol: Symbol) -> None:
        self._symbols[key(symbol.sentence)] = symbol
        self._shapes.setdefault(shape(symbol.sentence), []).append(key(symbol.sentence))
        self._arrays.clear()

    def array(self, pieces: tuple[str, ...]) -> dict[tuple[int, ...], Symbol]:
        """The symbols that are these pieces with whole numbers between them, by those numbers."""
        if pieces not in self._arrays:
            pattern = re.compile("(0|-?[1-9][0-9]{0,9})".join(re.escape(key(p)) for p in pieces))
            matches = map(pattern.fullmatch, self._shapes.get(shape("".join(pieces)), ()))
            self._arrays[pieces] = {
                tuple(map(int, found.groups())): self._symbols[found[0]]
                for found in matches
                if found
            }
        return self._arrays[pieces]


def shape(sentence: str) -> str:
    """Equal for all members of a family."""
    return _NUMERALS.sub("", key(sentence))


class Symbols:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self.beliefs = Namespace(
            "belief",
            belief_name,
            "declare it as a percept or a feedback, define it with a rule, or add it in a step",
        )
        self.counters = Namespace("counter", counter_name, "declare it under COUNTERS")
        self.actions = Namespace(
            "action", action_name, "declare it under ACTIONS, or define it with `To [...] do`"
        )
        self.plans = Namespace("plan", "@[{}]".format, "name a plan with @[...] above its `If`")
        self.plan_numbers: dict[str, int] = {}
        """Of every plan, by its name in expressions."""
        self.first_plans: dict[str, Span] = {}
        """Where each member's plan 1 is."""
        self.member_indices: dict[str, Mapping[str, int]] = {}
        """Those that the name of a team's member stands for."""
        self.modal_shapes: set[str] = set()
        self.ranges: dict[str, Interval] = {}
        self.mentions: dict[Mention, None] = {}

    def full(self, sentence: str, scope: Scope, span: Span) -> str:
        """The sentence under which something is declared. A team puts the member's name first."""
        return sentence

    def meant(
        self, space: Namespace, pieces: tuple[str, ...], scope: Scope, role: Role, span: Span
    ) -> tuple[str, ...]:
        """The full sentence that a use means, in pieces around its computed indices."""
        return pieces

    def earned(self, reward: str, scope: Scope) -> str:
        """The reward that a query means. In a team, a member's own asks for its share."""
        return reward

    def spellings(self, sentence: str) -> set[str]:
        """The ways to write a full sentence."""
        return {sentence}

    def within_reach(self, alike: list[Symbol], scope: Scope) -> list[Symbol]:
        """Of the symbols that share a spelling, those that it can mean here."""
        return alike

    def is_bound_elsewhere(self, node: syntax.Name, scope: Scope) -> bool:
        """Whether this index or constant is in a member's file, which does not define it."""
        return False

    def misnames_a_member(self, sentence: str) -> bool:
        """Whether its short form begins like a member's name and a colon."""
        return False

    def refuse_stand_in(self, note: Symbol) -> None:
        """The WORLD only ever removes this note, so it may have meant a member's."""

    def mention(self, span: Span, name: str, role: Role) -> None:
        self.mentions[Mention(span, name, role)] = None

    def declare(self, space: Namespace, symbol: Symbol, values: Interval = (0, 1)) -> Symbol:
        if first := space.get(symbol.sentence):
            raise self.declared_twice(space.name(symbol.sentence), first.span, symbol.span)
        space.add(symbol)
        if symbol.modes:
            self.modal_shapes.update(map(shape, self.spellings(symbol.sentence)))
        self.ranges[doing_name(symbol.name) if space is self.actions else symbol.name] = values
        self.mention(symbol.span, symbol.name, "declares")
        return symbol

    def add_plan(self, name: str, number: int) -> None:
        self.plan_numbers[name] = number
        self.ranges[name] = (0, limits.STEPS)

    def declared_twice(self, name: str, first: Span, second: Span) -> Skip:
        if first == second:
            hint = "put every index of the family in it, as in `Door <d> open`"
            return self._problems.report(f"this family declares {name} twice", second, hint)
        elsewhere = "" if first.source == second.source else f" of {first.source.name}"
        title = f"{name} is already declared, on line {first.line}{elsewhere}"
        return self._problems.report(title, second, "remove one of them, or rename it")

    def unknown(self, space: Namespace, sentence: str, span: Span) -> Skip:
        name, hint = space.name(sentence), self._remedy(space, sentence)
        if self._problems.excuses(name, span):
            return Skip()
        known = [symbol.sentence for symbol in space]
        for other in (self.beliefs, self.counters, self.actions, self.plans):
            if other.get(sentence):
                hint = f"did you mean the {other.noun} {other.name(sentence)}?"
        if "<" in span.text:
            members = [space.name(member) for member in known if shape(member) == shape(sentence)]
            if members:
                known = []
                hint = f"the family goes from {members[0]} to {members[-1]}: keep the index "
                hint += "within it, with `where` or a condition such as `d < n and ...`"
        title = f"there is no {space.noun} {name}"
        return self._problems.unknown(
            title, span, name, map(space.name, self._alike(sentence, known)), hint
        )

    def _remedy(self, space: Namespace, sentence: str) -> str:
        return space.remedy

    def _alike(self, sentence: str, known: list[str]) -> list[str]:
        """Those that it may be a slip for."""
        return known

    def use(self, symbol: Symbol, span: Span, scope: Scope, role: Role) -> None:
        """Record a use, which must keep the agent and the world apart."""
        self.mention(span, symbol.name, role)
        verb = role.removesuffix("s")
        if scope.reader == "constant":
            title = f"this must be known before the program runs, but {symbol.name} can change"
            hint = "use constants here; to cover each value, write `For each` and test it"
            raise self._problems.report(title, span, hint)
        if symbol.hidden and scope.reader == "agent":
            title = f"the agent cannot {verb} {symbol.name}, which belongs to the WORLD"
            hint = {
                "reads": "give the agent a percept whose annotation reads it",
                "writes": "let a rule of the WORLD change it when an action's feedback arrives",
            }[role]
            raise self._problems.report(title, span, hint)
        if role == "writes" and scope.reader == "world" and not symbol.hidden:
            title = f"the WORLD cannot write {symbol.name}, which belongs to the agent"
            hint = "declare it in the WORLD, and give the agent a percept that reads it"
            raise self._problems.report(title, span, hint)
