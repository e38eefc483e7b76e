"""The value of a number or a condition."""

import operator

from tests.team_reference import memory
from tests.team_reference import structure as s
from tests.team_reference.roster import Duty
from tests.team_reference.state import is_stored

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "mod": operator.mod,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Observer:
    """Reads everything, salient or not, as an annotation, a rule of the world or a property does.

    `@` and `doing` are read from `standing`.
    """

    def __init__(self, team, minds, agent, standing=None):
        self.team, self.minds, self.agent = team, minds, agent
        self.standing, self.mind, self.index = standing or minds, minds[agent.name], None

    def __call__(self, node):
        match node:
            case s.Belief() | s.Counter():
                name = self.name(node.name)
                return self.read(self.owner(node.owner, name), name, isinstance(node, s.Counter))
            case s.Stance():
                return self._has_stance(node)
            case s.Gives(sender, performative, content, hearer):
                return any(
                    self.team.performatives.is_a(message.performative, performative)
                    and (not content or content.name == message.topic)
                    for message in self._mind(hearer).heard.get(sender, ())
                )
            case s.Owes():
                return self._is_owed(node)
            case None:
                return True
            case int():
                return node
            case s.Op(left, "and", right):
                return self(left) and self(right)
            case s.Op(left, "or", right):
                return self(left) or self(right)
            case s.Op(left, sign, right):
                return OPERATORS[sign](self(left), self(right))
            case s.Not(operand):
                return not self(operand)
            case s.Doing(task, owner):
                return is_doing(self._agent(owner), self.standing, task)
            case s.Running(name, owner):
                agent = self._agent(owner)
                return any(agent.plans[n].name == name for n in self.standing[agent.name].plans)
            case s.ChannelIs(sender, receiver, "overflows"):
                return receiver in self.minds[sender].overflows
            case s.ChannelIs(sender, receiver):
                return receiver not in self.minds[sender].outboxes
            case s.Salient(belief):
                return self.is_salient(self._agent(belief.owner), belief.name)
            case s.AnythingOwed():
                return any(mind.ledger for mind in self.ledgers())
            case s.Switch(is_on):
                return bool(is_on)
            case s.Index():
                return self.index
            case Duty():
                return node in self.mind.duties
        raise TypeError(node)

    def name(self, name):
        return f"{name.base} {self(name.index)}" if isinstance(name, s.Name) else name

    def knows(self, sentence):
        if sentence in self.team.counters:
            return sentence not in self.mind.unknown
        return abs(self.attitude(self.agent, sentence)) == s.BELIEVES

    def value(self, sentence):
        """Its own attitude, or its own counter's value."""
        if sentence in self.team.counters:
            return self.read(self.agent, sentence, is_counter=True)
        return self.attitude(self.agent, sentence)

    def read(self, agent, name, is_counter):
        if is_counter:
            return self.minds[agent.name].counters.get(name, 0)
        return self.attitude(agent, name) == s.BELIEVES

    def attitude(self, agent, name):
        default = s.DISBELIEVES if name in agent.sourced else s.NO_IDEA
        return self.minds[agent.name].attitudes.get(name, default)

    def owner(self, owner, name):
        return (
            self.team.world
            if not owner and name in self.team.world.declared
            else self._agent(owner)
        )

    def is_salient(self, agent, note):
        return memory.is_within_reach(agent, self.minds[agent.name], note)

    def ledgers(self):
        return self.minds.values()

    def _agent(self, name):
        return self.agent if name in (None, "me") else self.team.agents[name]

    def _mind(self, name):
        return self.minds[self._agent(name).name]

    def _has_stance(self, stance):
        holder, name = self._agent(stance.holder), self.name(stance.about.name)
        if stance.teammate:
            path = (stance.teammate, stance.third) if stance.third else (stance.teammate,)
            return self.minds[holder.name].views.get((*path, name), s.NO_IDEA) == stance.attitude
        if isinstance(stance.about, s.Counter):
            return name not in self.minds[holder.name].unknown
        return self.attitude(holder, name) == stance.attitude

    def _is_owed(self, debt):
        pair = (self._agent(debt.debtor).name, self._agent(debt.creditor).name)
        return any(
            (debtor, creditor) == pair
            and debt.performative in (None, kind)
            and (not debt.content or debt.content.name == topic)
            for mind in ([self._mind(debt.holder)] if debt.holder else self.ledgers())
            for debtor, creditor, kind, topic in mind.ledger
        )


class Thinker(Observer):
    """Reads as a member's plans, rules and protocols do: its own beliefs, if they are salient."""

    def __init__(self, cycle, agent, standing=None, *, pays=True):
        super().__init__(cycle.team, cycle.now, agent, standing or cycle.old)
        self.cycle, self.pays = cycle, pays

    def owner(self, owner, name):
        return self.agent

    def ledgers(self):
        return [self.mind]

    def attitude(self, agent, name):
        if is_stored(agent, name):
            if self.pays:
                memory.search(self.cycle, agent, name)
            if not memory.is_salient(self.cycle, agent, name):
                if name in self.mind.attitudes:
                    self.cycle.fired("a belief is out of mind")
                return s.NO_IDEA
        return super().attitude(agent, name)

    def is_salient(self, agent, note):
        return self.attitude(agent, note) != s.NO_IDEA


class Knower(Thinker):
    """Reads a member's own beliefs, salient or not."""

    attitude = Observer.attitude

    def is_salient(self, agent, note):
        return note in self.mind.attitudes and memory.is_salient(self.cycle, agent, note)


def claimed(claim):
    return s.DISBELIEVES if isinstance(claim, s.Denial) else s.BELIEVES


def is_doing(agent, minds, task):
    lines = (agent.code[number][place.line] for number, place in minds[agent.name].plans.items())
    return any(task in line.procedures or line.step.does == s.Task(task) for line in lines)


def under_way(cycle, agent):
    """The number, place and step of each plan that ran in the state before, in plan order."""
    places = sorted(cycle.old[agent.name].plans.items())
    return [(number, place, agent.code[number][place.line].step) for number, place in places]
