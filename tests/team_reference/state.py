"""A state of a team, and the cycle in progress that makes the next one."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.team_reference import structure as s


class Message(NamedTuple):
    performative: str
    topic: str
    value: object = None
    asker: str | None = None
    """The first asker, in a forwarded conversation."""
    answer: tuple = ()
    """What the answer to a query sets."""
    cargo: tuple = ()
    """In a generated message, each counter of the fact with its value."""


class Place(NamedTuple):
    """Where a running plan stands."""

    line: int
    age: int = 0
    """Cycles since it came to the step, if that has a `within`."""
    phase: str = "acting"
    """Or "waiting", before a `bind` and after the parts of a `have` were handed out."""


@dataclass
class Mind:
    """The state of one member, or of the world. A table leaves out what is at its default."""

    attitudes: dict = field(default_factory=dict)
    counters: dict = field(default_factory=dict)
    unknown: dict = field(default_factory=dict)
    plans: dict = field(default_factory=dict)
    timers: dict = field(default_factory=dict)  # action or percept: case, cycles so far
    views: dict = field(default_factory=dict)  # (teammate, [third,] sentence): attitude
    heard: dict = field(default_factory=dict)  # sender: the messages of this cycle
    ledger: dict = field(default_factory=dict)  # (debtor, creditor, kind, topic): value to ack
    deadlines: dict = field(default_factory=dict)  # commitment: cycles left
    duties: dict = field(default_factory=dict)
    relays: dict = field(default_factory=dict)  # (forwarded duty, "waiting" or "promised")
    outboxes: dict = field(default_factory=dict)  # receiver: the messages in the channel
    flights: dict = field(default_factory=dict)  # receiver: case, cycles so far
    overflows: dict = field(default_factory=dict)
    ages: dict = field(default_factory=dict)  # fact, or (teammate, fact) since it knew
    hearsay: dict = field(default_factory=dict)
    pauses: dict = field(default_factory=dict)  # fact to ask, or (needer, fact): cycles left
    copies: dict = field(default_factory=dict)  # note: offsets from the pointer, newest first

    def copy(self):
        return Mind(*map(dict, vars(self).values()))

    def key(self):
        return tuple(frozenset(table.items()) for table in vars(self).values())

    def held(self, fact):
        """What it is sure of about a fact, and its counters' values."""
        attitudes = (self.attitudes.get(each, 0) for each in fact)
        return (
            [each for each in attitudes if abs(each) == s.BELIEVES],
            [self.counters.get(each, 0) for each in fact],
            any(each in self.unknown for each in fact),
        )


def put(table, key, value):
    if value:
        table[key] = value
    else:
        table.pop(key, None)


class Cycle:
    """`old` and `now` hold each agent's mind. `chooser` settles the draws and the open choices."""

    def __init__(self, team, old, chooser):
        self.team, self.old = team, old
        self.now = {name: mind.copy() for name, mind in old.items()}
        self.draw, self.choose, self.fired = chooser.draw, chooser.choose, chooser.fired
        self.earned = Counter()
        self.ended = set()  # (member, action)
        self.finished = set()  # (member, plan) whose `bind` or first phase of `have` is over
        self.stores = {name: [] for name in old}
        self.searched = set()
        self.has_walked = False
        self.renewed = set()  # (member, sentence) that is told, seen or inferred
        self.shown = []  # (member, teammate, counter, the value that a message shows it to hold)
        self.deeds = {name: [] for name in old}  # the actions that each has done or seen

    def earn(self, agent, reward, amount=1):
        if amount:
            self.earned[agent.name, reward] += amount

    def store(self, agent, note):
        if is_stored(agent, note):
            self.stores[agent.name].append(note)

    def revise(self, agent, note, attitude):
        put(self.now[agent.name].attitudes, note, attitude)

    def assign(self, agent, counter, value):
        bounds = self.team.bounds(agent, counter)
        self.now[agent.name].counters[counter] = min(max(value, bounds.low), bounds.high)

    def learn(self, agent, sentence, value):
        """Takes on an attitude or a counter's value, from a message, sight or inference."""
        if sentence in self.team.counters:
            self.now[agent.name].unknown.pop(sentence, None)
            self.assign(agent, sentence, value)
        elif sentence not in agent.sourced:
            self.revise(agent, sentence, value)
        self.renewed.add((agent.name, sentence))

    def notice(self, agent, teammate, sentence, age):
        """Remembers that the teammate knew a dynamic fact so many cycles ago."""
        if fact := self.team.dynamic.get(sentence):
            ages = self.now[agent.name].ages
            ages[teammate, fact] = min(age, ages.get((teammate, fact), age))


def is_stored(agent, note):
    if not agent[s.Memory] or note in agent.sourced:
        return False
    return not agent[s.Stores] or any(each.belief.name == note for each in agent[s.Stores])
