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


def _table():
    return field(default_factory=dict)


@dataclass
class Mind:
    """The state of one member, or of the world. A table leaves out what is at its default."""

    attitudes: dict = _table()
    counters: dict = _table()
    unknown: dict = _table()
    plans: dict = _table()
    timers: dict = _table()  # action or percept: its case, and the cycles that it has lasted
    views: dict = _table()  # (teammate, sentence) or (teammate, third, sentence): an attitude
    heard: dict = _table()  # sender: the messages of this cycle
    ledger: dict = _table()  # (debtor, creditor, kind, topic): the value that an ack is for
    deadlines: dict = _table()  # commitment: cycles left
    duties: dict = _table()
    relays: dict = _table()  # the keys are a forwarded duty and "waiting" or "promised"
    outboxes: dict = _table()  # receiver: the messages in the channel
    flights: dict = _table()  # receiver: the front message's case, and the cycles it has lasted
    overflows: dict = _table()
    ages: dict = _table()  # fact, or (teammate, fact) for the memory that it knew
    hearsay: dict = _table()
    pauses: dict = _table()  # fact or (needer, fact): cycles until it may ask or tell again
    copies: dict = _table()  # note: the offsets of its copies from the pointer, newest first

    def copy(self):
        return Mind(*map(dict, vars(self).values()))

    def key(self):
        return tuple(frozenset(table.items()) for table in vars(self).values())

    def held(self, fact):
        """What it is sure of about a fact, and its counters' values, to tell whether that changes."""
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
