"""The syntax tree. Each node is built by the rule of the same name in grammar.lark.

Nodes are named tuples, because defining this many data classes would slow every start.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from lisac.diagnostics import Diagnostic, Source, Span


class Extension(NamedTuple):
    """A condition, step or trigger that only a team has."""

    span: Span
    node: Any


# ---- Names
class Name(NamedTuple):
    span: Span
    text: str


class Text(NamedTuple):
    """A quoted string, or the name of a reward."""

    span: Span
    text: str


class Sentence(NamedTuple):
    """Text and indices in turn, from text to text. Its span has no brackets."""

    span: Span
    parts: tuple["str | Numeric", ...]


class Range(NamedTuple):
    span: Span
    low: "Numeric"
    high: "Numeric"


class Binding(NamedTuple):
    span: Span
    name: Name
    range: Range


class Family(NamedTuple):
    span: Span
    bindings: tuple[Binding, ...]
    where: "Condition | None"


# ---- Numbers
class Number(NamedTuple):
    span: Span
    value: Fraction


class Counter(NamedTuple):
    span: Span
    sentence: Sentence


class Minus(NamedTuple):
    span: Span
    operand: "Numeric"


class Term(NamedTuple):
    span: Span
    sign: Literal["+", "-"]
    operand: "Numeric"


class Sum(NamedTuple):
    span: Span
    first: "Numeric"
    terms: tuple[Term, ...]


class Product(NamedTuple):
    span: Span
    left: "Numeric"
    sign: Literal["*", "/", "mod"]
    right: "Numeric"


class Function(NamedTuple):
    span: Span
    name: Literal["abs", "min", "max", "mod"]
    arguments: tuple["Numeric", ...]


class Count(NamedTuple):
    span: Span
    family: Family
    condition: "Condition"


class Total(NamedTuple):
    span: Span
    family: Family
    term: "Numeric"


Numeric: TypeAlias = Number | Name | Counter | Minus | Sum | Product | Function | Count | Total


# ---- Conditions and queries
class Truth(NamedTuple):
    span: Span
    word: Literal["true", "false"]


class Belief(NamedTuple):
    span: Span
    sentence: Sentence


class Running(NamedTuple):
    span: Span
    sentence: Sentence


class Doing(NamedTuple):
    span: Span
    sentence: Sentence


class Comparison(NamedTuple):
    span: Span
    left: Numeric
    relation: Literal["=", "!=", "<", "<=", ">", ">="]
    right: Numeric


class Not(NamedTuple):
    span: Span
    operand: "Condition"


class And(NamedTuple):
    span: Span
    operands: tuple["Condition", ...]


class Or(NamedTuple):
    span: Span
    operands: tuple["Condition", ...]


class Implies(NamedTuple):
    span: Span
    premise: "Condition"
    conclusion: "Condition"


class Quantifier(NamedTuple):
    span: Span
    word: Literal["any", "all"]
    family: Family
    condition: "Condition"


class Value(NamedTuple):
    """`=?`"""

    span: Span


class Threshold(NamedTuple):
    span: Span
    relation: Literal["<", "<=", ">", ">="]
    value: Numeric


class Probability(NamedTuple):
    span: Span
    operator: str
    question: Value | Threshold


class Reward(NamedTuple):
    span: Span
    operator: str
    name: Text | None
    optimum: str | None
    question: Value | Threshold


class Next(NamedTuple):
    span: Span
    goal: "Condition"


class Eventually(NamedTuple):
    span: Span
    bound: Numeric | None
    goal: "Condition"


class Always(NamedTuple):
    span: Span
    bound: Numeric | None
    hold: "Condition"


class Until(NamedTuple):
    span: Span
    hold: "Condition"
    bound: Numeric | None
    goal: "Condition"


class Reach(NamedTuple):
    span: Span
    goal: "Condition"


class Cumulative(NamedTuple):
    span: Span
    bound: Numeric


class Query(NamedTuple):
    span: Span
    head: Probability | Reward
    path: Next | Eventually | Always | Until | Reach | Cumulative


Condition: TypeAlias = (
    Truth | Belief | Running | Doing | Comparison | Not | And | Or | Implies | Quantifier | Query
) | Extension


class Property(NamedTuple):
    span: Span
    name: Text | None
    formula: Condition


# ---- Declarations
class Constant(NamedTuple):
    span: Span
    name: Name
    definition: Numeric


class Random(NamedTuple):
    span: Span
    range: Range | None


class Weight(NamedTuple):
    span: Span
    value: Numeric
    probability: Numeric


class Numbers(NamedTuple):
    span: Span
    range: Range
    start: Numeric | Random | tuple[Weight, ...] | None


class Mode(NamedTuple):
    span: Span
    name: Name
    probability: Numeric | None


class CounterDeclaration(NamedTuple):
    span: Span
    sentence: Sentence
    values: Numbers | tuple[Mode, ...]


class InitialBelief(NamedTuple):
    span: Span
    sentence: Sentence
    probability: Numeric | None


class Forecast(NamedTuple):
    span: Span
    sentence: Sentence
    formula: Condition


class Triple(NamedTuple):
    span: Span
    probability: Numeric
    mean: Numeric
    spread: Numeric


class Sensing(NamedTuple):
    span: Span
    conditions: tuple[Condition, ...] | None
    on: Triple
    off: Triple | None


class Feedback(NamedTuple):
    span: Span
    sentence: Sentence
    triple: Triple


class Outcomes(NamedTuple):
    span: Span
    feedbacks: tuple[Feedback, ...]


class Case(NamedTuple):
    span: Span
    when: Condition
    annotation: Sensing | Outcomes


Cases: TypeAlias = tuple[Case | Sensing | Outcomes, ...]


class PerCycle(NamedTuple):
    span: Span


class Earning(NamedTuple):
    span: Span
    name: Text | None
    amount: Numeric
    per_cycle: PerCycle | None


class Percept(NamedTuple):
    span: Span
    sentence: Sentence
    cases: Cases | None
    earnings: tuple[Earning, ...] | None


class Action(NamedTuple):
    span: Span
    sentence: Sentence
    cases: Cases | None


# ---- Rules and plans
class Added(NamedTuple):
    span: Span
    sentence: Sentence


class Removed(NamedTuple):
    span: Span
    sentence: Sentence


class Adjustment(NamedTuple):
    span: Span
    sign: Literal["+", "-"]
    counter: Counter
    amount: Numeric | None


class Assignment(NamedTuple):
    span: Span
    counter: Counter
    value: Numeric


Change: TypeAlias = Added | Removed | Adjustment | Assignment


class Rule(NamedTuple):
    span: Span
    condition: Condition
    head: Belief | Change


class Call(NamedTuple):
    span: Span
    sentence: Sentence


class Wait(NamedTuple):
    span: Span
    until: Condition


class Stop(NamedTuple):
    span: Span
    sentence: Sentence


class Within(NamedTuple):
    span: Span
    cycles: Numeric


class Step(NamedTuple):
    span: Span
    effect: Call | Wait | Stop | Change | Extension
    options: tuple[Within | Earning, ...]


class When(NamedTuple):
    span: Span
    condition: Condition
    then: "Block"
    otherwise: "Block | None"


class Repeat(NamedTuple):
    span: Span
    body: "Block"
    until: Condition


Statement: TypeAlias = Step | When | Repeat
Block: TypeAlias = tuple[Statement, ...]


class InitialSteps(NamedTuple):
    """One line of INITIAL ACTIONS, or one `when` or `repeat`."""

    span: Span
    body: Block


class Title(NamedTuple):
    span: Span
    sentence: Sentence


class Priority(NamedTuple):
    span: Span
    value: Numeric


class Uses(NamedTuple):
    span: Span
    resources: tuple[Sentence, ...]


class OnEvent(NamedTuple):
    span: Span
    trigger: Added | Removed | Extension
    context: Condition | None


class Whenever(NamedTuple):
    span: Span
    context: Condition


class Plan(NamedTuple):
    span: Span
    headers: tuple[Title | Priority | Uses, ...]
    head: OnEvent | Whenever
    body: Block


class Procedure(NamedTuple):
    span: Span
    sentence: Sentence
    body: Block


# ---- Measures
class Earned(NamedTuple):
    span: Span
    name: Text


Amount: TypeAlias = Numeric | Earned | Belief | Running | Doing
"""In a measure, any of these can stand where a number does."""


class Gauge(NamedTuple):
    span: Span
    name: Text | None
    amount: Amount


class Ending(NamedTuple):
    span: Span
    condition: Condition


# ---- The file
Item: TypeAlias = (
    CounterDeclaration
    | InitialBelief
    | Percept
    | Action
    | Forecast
    | Rule
    | InitialSteps
    | Plan
    | Procedure
    | Property
    | Gauge
    | Ending
)


class Entry(NamedTuple):
    span: Span
    family: Family | None
    item: Item


class Member(NamedTuple):
    """What follows `AGENT` in a team."""

    span: Span
    name: Sentence | None
    family: Family | None
    file: Text | None


class Section(NamedTuple):
    """Its span is its heading's, and its kind the rule of the grammar that reads its entries."""

    span: Span
    kind: str
    world: bool
    entries: tuple[Entry | Constant, ...]
    member: Member | None = None


class Tree(NamedTuple):
    source: Source
    sections: tuple[Section, ...]
    errors: tuple[Diagnostic, ...]
    skipped: tuple[Span, ...]
    """The text that could not be read, and is in no section."""
    is_team: bool = False
    """A team's sections include those of its members' files."""
    lacks_file: bool = False
    member_files: "tuple[Tree, ...]" = ()
    inclusions: tuple[tuple[Member, Source], ...] = ()
    """Each heading of a team with each file that its members begin with."""


Part = TypeVar("Part")


def parts(node: tuple[object, ...], kind: type[Part]) -> Iterator[Part]:
    """The nodes of this kind, at any depth."""
    if isinstance(node, kind):
        yield node
    for part in node:
        if isinstance(part, tuple):
            yield from parts(part, kind)


def names(node: tuple[object, ...]) -> Iterator[str]:
    """The constants, indices and other bare words in a part of the tree."""
    return (name.text for name in parts(node, Name))
