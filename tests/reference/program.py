"""A program as the reference runs it: names resolved, families and procedures written out.

Conditions and amounts are `Op` trees over `^[Fog]`, `#[Battery]`, `plan 3` and `doing [Dock]`.
"""

from typing import NamedTuple


class Belief(NamedTuple):
    name: str
    kind: str
    start: tuple
    """Pairs of a value and its probability."""


class Counter(NamedTuple):
    name: str
    low: int
    high: int
    start: tuple


class Triple(NamedTuple):
    probability: object
    shortest: int
    longest: int


class Reward(NamedTuple):
    name: str
    amount: object
    per_cycle: bool


class PerceptCase(NamedTuple):
    when: object
    conditions: object
    on: Triple
    off: Triple | None


class Percept(NamedTuple):
    belief: str
    cases: tuple
    rewards: tuple


class Feedback(NamedTuple):
    belief: str
    triple: Triple


class ActionCase(NamedTuple):
    when: object
    feedbacks: tuple


class Action(NamedTuple):
    name: str
    cases: tuple


class Write(NamedTuple):
    """Sets `members[index]` to the amount, or adds that."""

    members: tuple
    index: object
    how: str
    amount: object


class Do(NamedTuple):
    action: str


class Wait(NamedTuple):
    until: object


class Stop(NamedTuple):
    plan: int


class Step(NamedTuple):
    number: int
    effect: Write | Do | Wait | Stop
    within: int | None
    rewards: tuple
    procedures: tuple


class When(NamedTuple):
    condition: object
    then: tuple
    otherwise: tuple


class Repeat(NamedTuple):
    body: tuple
    until: object


class Trigger(NamedTuple):
    belief: str
    added: bool


class Plan(NamedTuple):
    number: int
    trigger: Trigger | None
    context: object
    priority: int
    resources: tuple
    body: tuple

    @property
    def name(self):
        return f"plan {self.number}"


class Rule(NamedTuple):
    condition: object
    write: Write


class Program(NamedTuple):
    beliefs: tuple
    counters: tuple
    percepts: tuple
    actions: tuple
    procedures: tuple
    rules: tuple
    """The rules of each target, and the targets in an order in which they settle."""
    plans: tuple
    properties: tuple
    forecasts: tuple
    constants: tuple = ()


_KINDS = {
    kind.__name__: kind
    for kind in (
        *(Belief, Counter, Triple, Reward, PerceptCase, Percept, Feedback, ActionCase, Action),
        *(Write, Do, Wait, Stop, Step, When, Repeat, Trigger, Plan, Rule, Program),
    )
}


def adopted(node):
    """A copy of lisac's checked program in these classes, for programs that exist only as text."""
    if type(node) is tuple:
        return tuple(map(adopted, node))
    kind = _KINDS.get(type(node).__name__)
    if kind is None or isinstance(node, kind):
        return node
    return kind(*(adopted(getattr(node, field)) for field in kind._fields))


def doing_name(action):
    return f"doing {action}"
