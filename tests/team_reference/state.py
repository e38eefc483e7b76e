"""A state of a team, and the cycle in progress that makes the next one."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.team_reference import structure as s


class Message(NamedTuple):
    performative: str
    topic: str | tuple
    """A sentence, or the counters of one fact."""
    value: object = None
    asker: str | None = None
    """The first asker, in a forwarded conversation."""
    answer: tuple = ()
    """What the answer to a query sets."""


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
    relays: dict = _table()  # (topic, asker, first asker, "waiting" or "promised"): the expert
    outboxes: dict = _table()  # receiver: the messages in the channel
    flights: dict = _table()  # receiver: the front message's case, and the cycles it has lasted
    overflows: dict = _table()
    ages: dict = _table()  # fact, or (teammate, fact) for the memory that it knew
    hearsay: dict = _table()
    told: dict = _table()  # (needer, fact): the value last told where no ack can come
    pauses: dict = _table()  # fact or (needer, fact): cycles until it may ask or tell again
    copies: dict = _table()  # note: the offsets of its copies from the pointer, newest first

    def copy(self):
        return Mind(*map(dict, vars(self).values()))

    def key(self):
        return tuple(frozenset(table.items()) for table in vars(self).values())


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
        self.deeds = {name: [] for name in old}  # the actions that each has done or seen

    def earn(self, agent, reward, amount=1):
        if amount:
            self.earned[agent.name, reward] += amount

    def store(self, agent, note):
        if is_stored(agent, note):
            self.stores[agent.name].append(note)

    def revise(self, agent, note, attitude, *, is_hearsay=False):
        mind = self.now[agent.name]
        if mind.attitudes.get(note, s.NO_IDEA) != attitude:
            put(mind.attitudes, note, attitude)
            self._changed(mind, note, is_hearsay)

    def assign(self, agent, counter, value, *, is_hearsay=False):
        mind, bounds = self.now[agent.name], self.team.bounds(agent, counter)
        value = min(max(value, bounds.low), bounds.high)
        if mind.counters.get(counter, bounds.low) != value:
            mind.counters[counter] = value
            for teammate in self.old:
                mind.views.pop((teammate, counter), None)
            self._changed(mind, counter, is_hearsay)

    def learn(self, agent, sentence, value, *, is_hearsay=False):
        """Takes on an attitude or a counter's value, from a message, sight or inference."""
        mind = self.now[agent.name]
        if sentence in self.team.counters:
            if mind.unknown.pop(sentence, None):
                self._changed(mind, sentence, is_hearsay)
            self.assign(agent, sentence, value, is_hearsay=is_hearsay)
        else:
            self.revise(agent, sentence, value, is_hearsay=is_hearsay)
        self._refresh(mind, sentence)

    def _changed(self, mind, sentence, is_hearsay):
        self._refresh(mind, sentence)
        if fact := self.team.static.get(sentence):
            put(mind.hearsay, fact, is_hearsay)

    def _refresh(self, mind, sentence):
        if fact := self.team.dynamic.get(sentence):
            mind.ages[fact] = 0

    def notice(self, agent, teammate, sentence):
        """Remembers that the teammate knows a dynamic fact just now."""
        if fact := self.team.dynamic.get(sentence):
            self.now[agent.name].ages[teammate, fact] = 0


def is_stored(agent, note):
    if not agent[s.Memory] or note in agent.sourced:
        return False
    return not agent[s.Stores] or any(each.belief.name == note for each in agent[s.Stores])


def parts(topic):
    return topic if isinstance(topic, tuple) else (topic,)
