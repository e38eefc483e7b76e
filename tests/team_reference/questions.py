"""Properties about an explored team, each with the reference's exact minimum and maximum."""

from itertools import groupby, permutations
from typing import NamedTuple

from tests.team_reference import structure as s
from tests.team_reference.printer import show
from tests.team_reference.reading import Observer
from tests.team_reference.state import is_stored


class Question(NamedTuple):
    name: str
    formula: str | None
    """None for a property in a member's own file."""
    least: object
    most: object


def _content(team, name):
    if name in team.counters:
        return s.Counter(name)
    return s.Task(name) if team.is_task(name) or name in team.queries else s.Belief(name)


def _observables(team, agent, minds):
    """What a property can read of all that a member declares, or has in one of these minds."""
    me, others = agent.name, [each.name for each in team.members if each is not agent]

    def keys(table):
        return {key for mind in minds for key in getattr(mind, table)}

    def items(table):
        return {item for mind in minds for item in getattr(mind, table).items()}

    learned = {name for name in keys("unknown") if any(name not in mind.unknown for mind in minds)}
    for name in keys("counters") | learned:
        yield s.Counter(name, me)
        yield s.Stance(s.BELIEVES, s.Counter(name), me)
    for name in keys("attitudes") | agent.declared - set(agent.ranges):
        yield s.Belief(name, me)
        if name not in agent.sourced:
            yield s.Stance(s.NO_IDEA, s.Belief(name), me)
            if is_stored(agent, name):
                yield s.Salient(s.Belief(name, me))
    for name, attitude in items("attitudes"):
        yield s.Stance(attitude, s.Belief(name), me)
    for (*path, name), attitude in items("views"):
        yield s.Stance(attitude, _content(team, name), me, *path)
    for name in (keys("attitudes") | learned) - agent.feedbacks:
        for other in others:
            yield s.Stance(
                s.BELIEVES if name in team.counters else 0, _content(team, name), me, other
            )
    yield from (s.Doing(task, me) for task in (*agent.actions, *agent.procedures))
    yield from (s.Running(plan.name, me) for plan in agent[s.Plan])
    for sender, messages in items("heard"):
        for performative, topic, *_ in messages:
            yield s.Gives(sender, performative, _content(team, topic), me)
            yield from (
                s.Gives(sender, p, None, me) for p in team.performatives.below[performative]
            )
    for debtor, creditor, kind, topic in keys("ledger"):
        yield s.Owes(debtor, creditor, kind, _content(team, topic), me)
        yield s.Owes(debtor, creditor, kind)
    for other in others:
        if (other, me) in team.channels:
            yield s.Gives(other, "performative", None, me)
            yield from (s.ChannelIs(other, me, fact) for fact in ("overflows", "is empty"))
        if {(me, other), (other, me)} & set(team.channels):
            yield from (s.Owes(*pair, holder=me) for pair in permutations((me, other)))


class Examiner:
    """A question asks for some *pins* to hold. Each gives an observable a value in a cycle."""

    def __init__(self, team, explored):
        self.team, self.explored, self.horizon = team, explored, len(explored.moves)
        states = sorted({state for layer in explored.layers for state in layer})
        nodes = {s.AnythingOwed(), *(_content(team, name) for name in team.world.declared)}
        for agent in team.members:
            nodes.update(
                _observables(team, agent, [explored.states[n][agent.name] for n in states])
            )
        self.nodes = sorted(nodes, key=repr)
        self.values = {
            state: list(map(Observer(team, explored.states[state], team.world), self.nodes))
            for state in states
        }
        self.certain, self.uncertain = [], []
        for cycle, layer in enumerate(explored.layers):
            for at, column in enumerate(zip(*(self.values[state] for state in layer), strict=True)):
                pins = [(cycle, at, value) for value in sorted(set(column))]
                (self.uncertain if pins[1:] else self.certain).extend(pins)

    def questions(self, random, runs=3, marginals=8):
        """What is certain, the chances of some whole runs and some single pins, and the rewards."""
        questions = [self._question("what is certain", self.certain)]
        for number in range(runs if self.uncertain else 0):
            run = self.explored.sample(random)
            pins = [(t, at, v) for t, at, v in self.uncertain if self.values[run[t]][at] == v]
            questions.append(self._question(f"run {number}", pins))
        questions += self._singly(
            "in cycle", random.sample(self.uncertain, min(marginals, len(self.uncertain)))
        )
        return questions + self._rewards()

    def _singly(self, word, pins):
        return [self._question(f"{word} {pin[0]}, {self._text(*pin[1:])}", [pin]) for pin in pins]

    def by_cycle(self, cycle):
        """Every observable's distribution in one cycle, to find where a disagreement begins."""
        pins = [pin for pin in self.certain + self.uncertain if pin[0] == cycle]
        return self._singly("cycle", pins) + (self._rewards(cycle) if cycle else [])

    def _text(self, at, value):
        text = show(self.nodes[at])
        if isinstance(self.nodes[at], s.Counter):
            return f"{text} = {value}"
        return text if value else f"~({text})"

    def _question(self, name, pins):
        spans, wanted = {}, [[] for _ in self.explored.layers]
        for cycle, at, value in pins:
            wanted[cycle].append((at, value))
        for (at, value), group in groupby(
            sorted(pins, key=lambda p: (*p[1:], p[0])), lambda p: p[1:]
        ):
            for _, run in groupby(
                enumerate(pin[0] for pin in group), lambda pair: pair[1] - pair[0]
            ):
                cycles = [cycle for _, cycle in run]
                spans.setdefault((cycles[0], cycles[-1]), []).append(self._text(at, value))
        clauses = " and ".join(
            f"(#[Clock] < {first} or #[Clock] > {last} or {' and '.join(texts)})"
            for (first, last), texts in spans.items()
        )

        def worth(cycle, leaf, later):
            values = self.values[leaf.state]
            return later if later and all(values[at] == v for at, v in wanted[cycle]) else 0

        return self._answered(name, f"P=? [ G<={self.horizon} {clauses or 'true'} ]", 1, worth)

    def _answered(self, name, formula, at_end, worth):
        explored = self.explored
        most = explored.value(max, at_end, worth)
        is_open = explored.features & {"a plan is chosen", "a free percept is chosen"}
        least = explored.value(min, at_end, worth) if is_open and formula else most
        return Question(name, formula, least, most)

    def _rewards(self, horizon=None):
        team, names, bound = self.team, ["messages", "effort"], horizon or self.horizon
        if team[s.Proactive]:
            names += ["tells", "asks"]
        if any(agent[s.Memory] for agent in team.members):
            names += ["inferences", "retrievals"]

        def earned(reward, earners):
            keys = [(name, reward) for name in earners]
            return lambda t, leaf, later: later + sum(leaf.earned[k] for k in keys if t <= bound)

        questions = [
            self._answered(
                f"{name} to {horizon or 'the end'}",
                f'R{{"{name}"}}=? [ C<={bound} ]',
                0,
                earned(name, team.agents),
            )
            for name in names
        ]
        for agent in team.members:
            if agent.file and not horizon:
                at = self.nodes.index(s.Counter("Pick", agent.name))
                effort = earned("effort", (agent.name, s.WORLD))

                def picks(_, leaf, later, at=at):
                    return 1 if self.values[leaf.state][at] == 2 else later

                questions.append(self._answered(f"{agent.name}: effort", None, 0, effort))
                questions.append(self._answered(f"{agent.name}: picks", None, 0, picks))
        return questions
