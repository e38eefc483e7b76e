"""A team's information flow: who provides each fact, who needs it, and how it travels."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lisac.analysis.graphs.drawing import Drawing, Node
from lisac.analysis.graphs.triggers import NODE_STYLES
from lisac.diagnostics import printable, refusal
from lisac.front.program import Program

if TYPE_CHECKING:
    from lisac.front.teams.program import Flow

_SERVED = {"color": "#0b5cad", "fontcolor": "#0b5cad"}
_UNSERVED = {"style": "dashed"}


class InformationFlow(Drawing):
    """A drawing that can also be read as `text`, or as `facts`."""

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.facts = program.team.flow if program.team else ()
        if not self.facts:
            hint = "declare the facts of a team under INFORMATION, as in `Static ^[Mine found].`"
            raise refusal("this program has no information flow", hint)
        for flow in self.facts:
            style = NODE_STYLES["note" if flow.is_static else "percept"]
            self.nodes[flow.fact] = Node((flow.fact, _permanence(flow)), style)
            for member in (*flow.providers, *flow.needers):
                self.nodes[member] = Node((member,), NODE_STYLES["plan"])
            for provider in flow.providers:
                self.edges[provider, flow.fact, "provides"] = {}
            served = {needer for _, needer in flow.routes}
            for needer in flow.needers:
                label = "needs" if needer not in served else "is told" if flow.is_static else "asks"
                self.edges[flow.fact, needer, label] = _SERVED if needer in served else _UNSERVED

    @property
    def text(self) -> str:
        return "".join(f"{printable(line)}\n" for flow in self.facts for line in _lines(flow))


def _permanence(flow: "Flow") -> str:
    return "static" if flow.is_static else "dynamic"


def _lines(flow: "Flow") -> Iterator[str]:
    yield f"{flow.fact} ({_permanence(flow)})"
    yield f"  provided by {', '.join(flow.providers) or 'nobody'}"
    yield f"  needed by {', '.join(flow.needers) or 'nobody'}"
    addressed: dict[str, list[str]] = {}
    for ends in flow.routes:
        speaker, hearer = ends if flow.is_static else ends[::-1]
        addressed.setdefault(speaker, []).append(hearer)
    for speaker, hearers in addressed.items():
        verb, joint = ("tells", ", ") if flow.is_static else ("asks", " or ")
        yield f"  {speaker} {verb} {joint.join(hearers)}"
