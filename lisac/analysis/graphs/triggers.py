"""Which beliefs trigger which plans, and what plans, actions and rules bring about."""

from collections.abc import Iterable, Iterator
from itertools import product

from lisac.analysis.graphs.drawing import Drawing, Node, Style
from lisac.front.program import (
    Act,
    Block,
    Do,
    Plan,
    Program,
    Repeat,
    Step,
    Stop,
    Wait,
    Write,
    doing_name,
    plan_name,
    steps,
)
from lisac.front.teams.program import Teamwork
from lisac.ir.expressions import Expr, references
from lisac.lower.subjects import subjects

NODE_STYLES: dict[str, Style] = {
    "percept": {"fillcolor": "#cfe8cf"},
    "feedback": {"fillcolor": "#fde3c4"},
    "defined": {"fillcolor": "#e8dcf3"},
    "forecast": {"fillcolor": "#e8dcf3", "peripheries": "2"},
    "note": {"fillcolor": "#fff6c2"},
    "heard": {"fillcolor": "#d5f0ee"},
    "counter": {"fillcolor": "#eeeeee", "shape": "box"},
    "action": {"fillcolor": "#fde3c4", "shape": "box"},
    "plan": {"fillcolor": "#d3e4f7", "shape": "box", "style": "filled,rounded", "penwidth": "1.6"},
}
_TRIGGERS = {"color": "#0b5cad", "fontcolor": "#0b5cad", "penwidth": "2", "weight": "4"}
_RULE = {"color": "#7a4a9e", "fontcolor": "#7a4a9e", "style": "dashed"}
_STOPS = {"color": "#b3261e", "fontcolor": "#b3261e", "arrowhead": "tee"}
_MESSAGE = {"fillcolor": "#d5f0ee", "shape": "note"}
_SEES = {"color": "#0a6b3d", "fontcolor": "#0a6b3d"}
_READS = {"color": "#888888", "style": "dotted", "weight": "0"}


def trigger_graph(program: Program, reads: bool = False) -> Drawing:
    """`reads` adds what contexts, steps and annotations test. Nodes go by their subjects' names."""
    graph = _Graph(program, reads)
    for plan in program.plans:
        graph.add_plan(plan)
    for action in program.actions:
        for case in action.cases:
            graph.test([case.when], action.name)
            for feedback in case.feedbacks:
                graph.link(action.name, feedback.belief)
    for percept in program.percepts:
        graph.test((e for c in percept.cases for e in (c.when, c.conditions)), percept.belief)
    for rule in (rule for target in program.rules for rule in target):
        for name in _names([rule.condition, rule.write.amount, rule.write.index]):
            graph.write(name, rule.write, _RULE)
    if program.team:
        graph.add_team(program.team)
    return graph.drawing


class _Graph:
    def __init__(self, program: Program, reads: bool) -> None:
        self.drawing, self._reads = Drawing(), reads
        self._subjects = {s.name: s for s in subjects(program) if s.kind in NODE_STYLES}
        for subject in self._subjects.values():
            lines: tuple[str, ...] = (subject.name,)
            if subject.kind == "plan" and subject.sentence:
                lines += (f"@[{subject.sentence}]",)
            world = {"style": "filled,dashed"} if subject.hidden else {}
            style = {**NODE_STYLES[subject.kind], **world}
            self.drawing.nodes[subject.name] = Node(lines, style, subject.agent)
        self._records = {
            s.name for s in self._subjects.values() if "[" in s.sentence and s.kind != "plan"
        }
        """A team's bookkeeping, which is drawn only where a plan has to do with it."""
        self._facts: dict[str, str] = {}
        """The sender's own name for what each message is about."""
        self._messages: dict[str, str] = {}
        """The node of each, which those that differ only in a value share."""
        for link in program.team.links if program.team else ():
            for message in (each for each in link.channel.messages if each.performative != "ack"):
                lines = link.channel.name, f"{message.performative} {message.topic}"
                name = self._messages[message.name] = ": ".join(lines)
                self.drawing.nodes[name] = Node(lines, _MESSAGE)
                topic = message.topic
                self._facts[message.name] = topic.replace("[", f"[{message.sender}: ", 1)

    def add_team(self, team: Teamwork) -> None:
        for turn in (*team.hearing, *team.speaking):
            for option in turn.options:
                arrivals = [
                    self._messages[n] for n in references(option.when) if n in self._messages
                ]
                for source in arrivals or [self._facts.get(option.message, "")]:
                    self.link(source, self._messages.get(option.message, ""), "", _RULE)
                for source, (name, value, _) in product(arrivals, option.changes):
                    if value != 0 and not (name in self._records and name.startswith("#")):
                        self.link(source, name)
        for outlook in (each for each in team.outlooks if each.when != 0):
            self.link(outlook.source, outlook.copy, "sees", _SEES)
        for name in self._records - {end for edge in self.drawing.edges for end in edge[:2]}:
            del self.drawing.nodes[name]

    def add_plan(self, plan: Plan) -> None:
        if trigger := plan.trigger:
            self.link(trigger.belief, plan.name, "added" if trigger.added else "removed", _TRIGGERS)
            self.test([plan.context], plan.name)
        else:
            for name in _names([plan.context]):
                self.link(name, plan.name, "whenever", _TRIGGERS)
        self.test(_conditions(plan.body), plan.name)
        for step in steps(plan.body):
            match step.effect:
                case Write() as write:
                    self.write(plan.name, write, {})
                case Do(action):
                    self.link(plan.name, action)
                case Stop(number):
                    self.link(plan.name, plan_name(number, plan.agent), "stops", _STOPS)
                case Act(turn):
                    for option in turn.options:
                        self.link(plan.name, self._messages.get(option.message, ""))

    def write(self, source: str, write: Write, style: Style) -> None:
        for member in write.members:
            label = ""
            if member in self._subjects and self._subjects[member].kind == "note":
                label = "adds" if write.amount else "removes"
            self.link(source, member, label, style)

    def test(self, conditions: Iterable[Expr], reader: str) -> None:
        for name in _names(conditions) if self._reads else ():
            self.link(name, reader, "", _READS)

    def link(self, tail: str, head: str, label: str = "", style: Style | None = None) -> None:
        if tail in self.drawing.nodes and head in self.drawing.nodes:
            self.drawing.edges.setdefault((tail, head, label), style or {})


def _names(exprs: Iterable[Expr]) -> Iterator[str]:
    return (name.removeprefix(doing_name("")) for expr in exprs for name in references(expr))


def _conditions(block: Block) -> Iterator[Expr]:
    for item in block:
        if isinstance(item, Repeat):
            yield from (item.until, *_conditions(item.body))
        elif not isinstance(item, Step):
            yield from (item.condition, *_conditions(item.then), *_conditions(item.otherwise))
        elif isinstance(item.effect, Wait):
            yield item.effect.until
        elif isinstance(item.effect, Write):
            yield from (item.effect.index, item.effect.amount)
