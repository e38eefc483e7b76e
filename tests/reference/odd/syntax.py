"""A program as its author thinks of it: a list of `Entry`, in file order.

In a term, an `int` or a `Fraction` is a number, a `bool` is a truth value, and a `str` is the name
of a constant, an index or a mode.
"""

from dataclasses import dataclass, fields, is_dataclass, replace

node = dataclass(frozen=True)


@node
class Sentence:
    words: str
    """With `{}` for each index."""
    indices: tuple = ()


@node
class Family:
    ranges: tuple
    """Each index with its first and last value."""
    where: object = None


# ---- Terms


@node
class Read:
    sigil: str
    """`^`, `#`, `@` or `doing`."""
    sentence: Sentence


@node
class Variable:
    """A belief, a counter or the number of a plan, as only a property can write it."""

    of: Read | int


@node
class Apply:
    operator: str
    operands: tuple


@node
class Over:
    word: str
    """`any`, `all`, `count` or `sum`."""
    family: Family
    body: object


@node
class Query:
    reward: str | None
    """None for a probability."""
    optimum: str | None
    threshold: tuple | None
    """A relation and a number."""
    path: str
    """`X`, `F`, `G`, `U` or `C`."""
    bound: object
    operands: tuple


@node
class Earned:
    """A reward, in a measure."""

    reward: str


# ---- Declarations


@node
class Constant:
    name: str
    value: object


@node
class Uniform:
    part: tuple | None


@node
class Counter:
    sentence: Sentence
    low: object
    high: object
    start: object
    """None, a number, `Uniform`, or pairs of a value and its probability."""


@node
class Modes:
    sentence: Sentence
    modes: tuple
    """Each name with its probability or None."""


@node
class Initial:
    sentence: Sentence
    probability: object = None


@node
class Triple:
    probability: object
    mean: object
    spread: object


@node
class Earning:
    reward: str
    amount: object
    per_cycle: bool


@node
class Sensing:
    conditions: tuple
    on: Triple
    off: Triple | None


@node
class Feedback:
    sentence: Sentence
    triple: Triple


@node
class Outcomes:
    feedbacks: tuple


@node
class Case:
    when: object
    """None in the last."""
    annotation: Sensing | Outcomes


@node
class Percept:
    sentence: Sentence
    cases: tuple
    earnings: tuple = ()


@node
class Action:
    sentence: Sentence
    cases: tuple


@node
class Forecast:
    sentence: Sentence
    query: Query


@node
class Property:
    """Also a measure or the end of a run, which are written alike."""

    name: str | None
    formula: object


# ---- Rules and plans


@node
class Change:
    sign: str
    """`+`, `-` or `:=`."""
    target: Read
    amount: object = None


@node
class Rule:
    condition: object
    head: Read | Change


@node
class Call:
    sentence: Sentence


@node
class Wait:
    until: object


@node
class Step:
    effect: Call | Wait | Change
    """To remove a plan is to stop it."""
    within: object = None
    earnings: tuple = ()


@node
class When:
    condition: object
    then: tuple
    otherwise: tuple | None


@node
class Repeat:
    body: tuple
    until: object


@node
class Plan:
    title: Sentence | None
    priority: object
    resources: tuple
    trigger: Change | None
    """None for `Whenever`."""
    context: object
    body: tuple


@node
class Procedure:
    sentence: Sentence
    body: tuple


@node
class InitialSteps:
    body: tuple


@node
class Entry:
    item: object
    family: Family | None = None
    world: bool = False


def rewritten(tree, change):
    """The tree with `change` applied to each node, from the leaves up."""
    if isinstance(tree, tuple | list):
        return type(tree)(rewritten(part, change) for part in tree)
    if is_dataclass(tree):
        parts = {it.name: rewritten(getattr(tree, it.name), change) for it in fields(tree)}
        tree = replace(tree, **parts)
    return change(tree)


def walk(tree):
    if is_dataclass(tree):
        yield tree
        tree = [getattr(tree, field.name) for field in fields(tree)]
    if isinstance(tree, tuple | list):
        for part in tree:
            yield from walk(part)
