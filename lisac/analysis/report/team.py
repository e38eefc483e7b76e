"""A team's members, channels, memories and costs, as the rows of tables."""

from collections.abc import Iterator
from typing import NamedTuple

from lisac.diagnostics import Span
from lisac.front.program import Program
from lisac.front.teams.facts import ASKS, TELLS
from lisac.front.teams.program import Flow, Memory, Teamwork
from lisac.ir import formulas
from lisac.ir.teams import INFERENCES, MESSAGES, RETRIEVALS, Channel

_COSTS = {
    MESSAGES: "each message sent, acknowledgements and dropped ones included",
    TELLS: "each generated message that tells a static fact",
    ASKS: "each generated question about a dynamic fact",
    INFERENCES: "each belief that a member with a working memory infers",
    RETRIEVALS: "each place of a working memory that is searched",
}


class Member(NamedTuple):
    name: str
    span: Span
    plans: int
    sees: list[str]
    trusts: list[str]
    """What it takes its teammates to see."""


class Route(NamedTuple):
    channel: Channel
    span: Span
    carries: list[str]
    is_acknowledged: bool


class Cost(NamedTuple):
    reward: str
    earned_by: str
    asked_by: list[int]
    """Positions among the properties."""


class Roster(NamedTuple):
    members: list[Member]
    routes: list[Route]
    memories: tuple[Memory, ...]
    flow: tuple[Flow, ...]
    costs: list[Cost]


def roster(program: Program, team: Teamwork) -> Roster:
    asked = [set(formulas.rewards(each.formula)) for each in program.properties]
    costs = [
        Cost(reward, words, [at for at, rewards in enumerate(asked) if reward in rewards])
        for reward, words in _COSTS.items()
        if reward in program.rewards
    ]
    members = list(_members(program, team))
    return Roster(members, list(_routes(team)), team.memories, team.flow, costs)


def _members(program: Program, team: Teamwork) -> Iterator[Member]:
    for name, span in team.members.items():
        plans = sum(plan.agent == name and not plan.generated for plan in program.plans)
        own = [outlook for outlook in team.outlooks if outlook.member == name]
        sees = [outlook.what for outlook in own if outlook.when != 0]
        trusts = [f"{it.observer} sees {it.what}" for it in own if it.observer != name]
        yield Member(name, span, plans, sees, trusts)


def _routes(team: Teamwork) -> Iterator[Route]:
    messages = (message for link in team.links for message in link.channel.messages)
    acknowledged = {(m.receiver, m.sender) for m in messages if m.performative == "ack"}
    for channel, carrying, *_ in team.links:
        topics: dict[str, dict[str, None]] = {}
        for message in channel.messages:
            topics.setdefault(message.topic, {})[message.performative] = None
        carries = [f"{', '.join(performatives)} {topic}" for topic, performatives in topics.items()]
        ends = channel.sender, channel.receiver
        yield Route(channel, carrying.span, carries, ends in acknowledged)
