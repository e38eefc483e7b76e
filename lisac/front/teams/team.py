"""The team as it is being checked: what its features share, and what they add to the program."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

from lisac.diagnostics import Span
from lisac.front import limits, syntax
from lisac.front.entries import Entries
from lisac.front.expressions import Expressions
from lisac.front.plans import Plans
from lisac.front.problems import GiveUp
from lisac.front.program import Act, Belief, Counter, Plan, Program, Step, belief_name, counter_name
from lisac.front.quantities import Quantities
from lisac.front.sections import Form
from lisac.front.symbols import Scope, Symbol
from lisac.front.teams.core import Denial, Task, Written
from lisac.front.teams.members import Members
from lisac.front.teams.messages import Kind, Said, Topic
from lisac.front.teams.program import Change, Option, Turn, full_name, live
from lisac.front.teams.symbols import TeamSymbols
from lisac.ir.expressions import Expr, Ref
from lisac.ir.nodes import BeliefKind, RecordKind, Variable
from lisac.ir.quantities import ONE
from lisac.ir.sentences import key

Wanted = TypeVar("Wanted", bound="Feature")


class Checked(NamedTuple):
    """In a generated `syntax.Extension`: a condition or a step that needs no more checking."""

    meaning: Expr | Act


def _meaning(node: Checked, _: Scope) -> Any:
    return node.meaning


class Feature:
    """One part of the team language. Its hooks are called in this order, on each in turn."""

    forms: ClassVar[Mapping[str, Form]] = {}
    """The kinds of section that it adds, each a rule of the grammar beside its module."""
    common: ClassVar[tuple[str, ...]] = ()
    """Those of them that belong to no member."""

    def __init__(self, team: "Team") -> None:
        self.team, self.problems, self.members = team, team.problems, team.members

    def declare(self) -> None:
        """Add names, and the meaning of conditions and steps. No condition has been read yet."""

    def check(self) -> None:
        """Read its own sections. All that the members wrote has been checked."""

    def react(self, said: Said) -> None:
        """This message can be sent. Whatever is said in answer gets here too."""

    def plan(self) -> None:
        """Add the plans that those so far call for. It alternates with `react`."""

    def derive(self) -> None:
        """Draw conclusions from all plans. What it says gets to `react`, but makes no plan."""

    def sent(self, said: Said) -> Iterable[Change]:
        """What it changes in its sender. All messages are known by now."""
        return ()

    def heard(self, said: Said) -> Iterable[Change]:
        """What it changes in its receiver."""
        return ()

    def finish(self) -> None:
        """Add the last turns and aliases."""

    def completed(self, program: Program) -> Program:
        """Change the whole program, whose `team` is in place."""
        return program


class Team:
    def __init__(
        self,
        program: Program,
        members: Members,
        symbols: TeamSymbols,
        entries: Entries,
        expressions: Expressions,
        quantities: Quantities,
        planner: Plans,
    ) -> None:
        self.members, self.symbols, self.entries, self.planner = members, symbols, entries, planner
        self.expressions, self.quantities = expressions, quantities
        self.problems = expressions.problems
        self.program = program
        """From `check` on, it has all that the members wrote."""
        self.features: dict[type[Feature], Feature] = {}
        self.beliefs = {belief.name: belief for belief in program.beliefs}
        self.counters = {counter.name: counter for counter in program.counters}
        self.plans: list[Plan] = []
        """Those that nobody wrote."""
        self.starts_at_random = False
        self.timers: dict[str, Variable] = {}
        self.aliases: dict[str, Expr] = {}
        """Names that conditions may read before their meaning is known. They are then replaced."""
        self.messages: dict[Said, Span] = {}
        """Each with the first text that causes it."""
        self.spoken_of: dict[Topic, None] = {}
        """By some step, even one that a constant switches off."""
        self.before_hearing: list[Turn] = []
        self.after_hearing: list[Turn] = []
        self.observing: list[Turn] = []
        self.preparing: list[Turn] = []
        self.volunteering: list[Turn] = []
        """What is said unasked, between the answers and the last words."""
        self.answers: dict[tuple[str, ...], list[Option]] = {}
        """The options of each turn that follows the plans' acts. Its key begins with the ends of
        the channel that brings what it answers."""
        self.last_words: dict[Hashable, list[Option]] = {}
        """The same, for the turns that end the cycle's speaking."""
        self._topics: dict[tuple[Kind, str], Topic] = {}
        expressions.extensions[Checked] = planner.extensions[Checked] = _meaning

    def __getitem__(self, kind: type[Wanted]) -> Wanted:
        feature = self.features[kind]
        assert isinstance(feature, kind)
        return feature

    def add_condition(self, node: type, meaning: Callable[[Any, Scope], Expr]) -> None:
        """Only constants switch steps off, so such a condition hides a fixed value in an alias."""

        def unfolded(written: Any, scope: Scope) -> Expr:
            value = meaning(written, scope)
            if scope.dead or not isinstance(value, int):
                return value
            name = f"[condition that is {value}]"
            self.aliases[name], self.symbols.ranges[name] = value, (0, 1)
            return Ref(name)

        self.expressions.extensions[node] = unfolded

    def live_steps(self) -> Iterator[Step]:
        """Those of all plans so far that no constant switches off."""
        for plan in (*self.program.plans, *self.plans):
            yield from (item for item in live(plan) if isinstance(item, Step))

    # ---- Messages

    def topic(self, kind: Kind, sentence: str, span: Span) -> Topic:
        member, short = self.symbols.split(sentence)
        if member:
            hint = f"write {Topic(kind, short).name}: members that use one sentence mean one thing"
            raise self.problems.report(
                f"the name {member} cannot stand in this sentence", span, hint
            )
        return self._topics.setdefault((kind, key(sentence)), Topic(kind, sentence))

    def require_topic(self, topic: Topic, span: Span, scope: Scope) -> None:
        """It is a slip if no step speaks of it and no member has it."""
        owners = (self.own(member, topic) for member in self.members.spans)
        if not (scope.dead or topic in self.spoken_of or any(owners)):
            known, hint = (
                [each.name for each in self.spoken_of],
                "write it as the sender's step does",
            )
            title = f"no member has {topic.name}, or speaks of it"
            raise self.problems.unknown(title, span, topic.name, known, hint)

    def about(self, node: Written) -> tuple[Kind, syntax.Sentence]:
        match node:
            case syntax.Not():
                hint = "`~` means that it is not believed: for its opposite, write ^[...] is false"
                raise self.problems.report("a message cannot hold `~`", node.span, hint)
            case Denial():
                return "belief", node.belief.sentence
            case Task():
                return "task", node.sentence
        return "belief" if isinstance(node, syntax.Belief) else "counter", node.sentence

    def topic_of(self, node: Written, scope: Scope) -> Topic:
        """For content whose indices must be constant."""
        kind, sentence = self.about(node)
        return self.topic(kind, self.expressions.sentences.text(sentence, scope), sentence.span)

    def say(self, when: Expr, said: Said, span: Span, *changes: Change) -> Option:
        """An option that sends this message. Its channel must exist."""
        if when != 0 and said not in self.messages:
            self.messages[said] = span
            self.afford_messages(len(self.messages), span)
        return Option(when, changes, said.name if when != 0 else "")

    def afford_messages(self, count: int, span: Span) -> None:
        if count > limits.MESSAGES:
            title = f"this team has more messages than the limit of {limits.MESSAGES:,}"
            hint = "tell counters with narrower ranges, or let fewer members talk to one another"
            self.problems.report(title, span, hint)
            raise GiveUp

    # ---- Names that nobody declared

    def own(self, member: str, topic: Topic) -> Symbol | None:
        """What the member itself calls by the topic's sentence."""
        spaces = {"belief": self.symbols.beliefs, "counter": self.symbols.counters}
        return spaces.get(topic.kind, self.symbols.actions).get(full_name(member, topic.sentence))

    def note(self, member: str, sentence: str, span: Span) -> Symbol:
        """The member's belief, which its conditions can name. It is a note if it is new."""
        full = full_name(member, sentence)
        if not (symbol := self.symbols.beliefs.get(full)):
            symbol = Symbol(self.record(member, sentence, "note", span), full, "note", False, span)
            self.symbols.beliefs.add(symbol)
        return symbol

    def record(self, member: str, text: str, kind: BeliefKind | RecordKind, span: Span) -> str:
        """A belief that starts false. Brackets in `text` keep it apart from any sentence."""
        sentence = full_name(member, text) if member else text
        name = belief_name(sentence)
        self.beliefs.setdefault(name, Belief(name, sentence, kind, ((0, ONE),), not member, span))
        self.symbols.ranges[name] = (0, 1)
        return name

    def counter(
        self, member: str, text: str, values: range, span: Span, modes: tuple[str, ...] = ()
    ) -> Counter:
        """A counter that starts at its lowest value."""
        sentence = full_name(member, text)
        name, low, high = counter_name(sentence), values[0], values[-1]
        counter = Counter(name, sentence, low, high, ((low, ONE),), modes, False, span)
        self.symbols.ranges.setdefault(name, (low, high))
        return self.counters.setdefault(name, counter)

    def publish(self, counter: Counter) -> Symbol:
        """Let its member's conditions name it."""
        symbol = Symbol(
            counter.name, counter.sentence, "counter", False, counter.span, counter.modes
        )
        return self.symbols.declare(self.symbols.counters, symbol, (counter.low, counter.high))
