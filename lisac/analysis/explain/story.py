"""A team's run as each member lived it: what it said, heard, saw and forgot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lisac.analysis.explain.minds import Attitude
from lisac.front.program import Program
from lisac.front.teams.program import Option, Outlook, Turn
from lisac.ir.nodes import Model, Signal, SignalKind
from lisac.ir.teams import Message
from lisac.lower import Select
from lisac.lower.cycle import lower_unverified
from lisac.runtime.cycles import Cycle
from lisac.runtime.messages import Letter, conversation

SIGHT: SignalKind = "delivered"
_SEES = " sees "


class Episode(NamedTuple):
    cycle: int
    text: str


def sight_name(outlook: Outlook) -> str:
    return outlook.member + _SEES + outlook.what


def with_sights(program: Program, model: Model, select: Select | None) -> Model:
    """The program's model, with a signal for each sight. It names no subject: no trace shows it."""
    team = program.team
    sights = [outlook for outlook in team.outlooks if outlook.when != 0] if team else []
    if not (team and sights and team.observing):
        return model
    looks = (Turn((Option(it.when, signal=(SIGHT, sight_name(it))),)) for it in sights)
    observing = (team.observing[0], *looks, *team.observing[1:])
    return lower_unverified(replace(program, team=team._replace(observing=observing)), select)


def story(cycles: Sequence[Cycle]) -> dict[str, list[Episode]]:
    """For each member, in order. Acknowledgements are told only if they fail to arrive."""
    team = cycles[0].narrator.model.team
    if not team:
        return {}
    letters = [each for each in conversation(team, cycles) if isinstance(each, Letter)]
    told = [episode for letter in letters for episode in _heard(letter)]
    for cycle in cycles[1:]:
        happened = (*_seen(cycle), *_supposed(cycle), *_befallen(cycle))
        told += [(member, Episode(cycle.number, text)) for member, text in happened]
    told += [episode for letter in letters for episode in _said(letter)]
    stories: dict[str, list[Episode]] = {member: [] for member in team.members}
    for member, episode in sorted(told, key=lambda each: each[1].cycle):
        stories[member].append(episode)
    return stories


def worded(message: Message) -> str:
    return f"{message.performative} {message.content}"


def _said(letter: Letter) -> Iterator[tuple[str, Episode]]:
    message, fate = letter.message, f"{letter.fate} in cycle {letter.ended}"
    if letter.fate in ("overflowed", "under way"):
        fate = "still under way" if letter.ended is None else "dropped, as the channel is full"
    if message.performative != "ack" or letter.fate in ("lost", "overflowed"):
        text = f"sends {worded(message)} to {message.receiver}: {fate}"
        yield message.sender, Episode(letter.sent, text)


def _heard(letter: Letter) -> Iterator[tuple[str, Episode]]:
    message = letter.message
    if letter.ended and letter.fate == "delivered" and message.performative != "ack":
        text = f"hears {worded(message)} from {message.sender}"
        yield message.receiver, Episode(letter.ended, text)


def _seen(cycle: Cycle) -> Iterator[tuple[str, str]]:
    """Each action that is seen, and each fact that is news."""
    model, signals = cycle.narrator.model, cycle.narrator.interpreter.cycle.signals
    fired: list[Signal] = [signals[position] for position in cycle.transition[2]]
    for signal in (each for each in fired if each.subject not in model.subject):
        member, _, what = signal.subject.partition(_SEES)
        if what.startswith("["):
            doer, _, sentence = what[1:].partition(": ")
            yield member, f"sees {doer} do [{sentence}"
        elif news := _news(cycle, member, what):
            yield member, f"sees {news}"


def _news(cycle: Cycle, member: str, topic: str) -> str:
    own, changed = f"{member}: {topic[2:-1]}", cycle.changed
    attitudes = (Attitude.of(f"#[{name}]") for name in changed)
    is_news = Attitude(member, (), topic) in attitudes
    if topic.startswith("#"):
        return f"{topic} = {cycle.counters[own]}" if is_news or own in changed else ""
    is_news = is_news or own in (*cycle.gained, *cycle.lost)
    return topic + " is false" * (own not in cycle.beliefs) if is_news else ""


def _supposed(cycle: Cycle) -> Iterator[tuple[str, str]]:
    """The views that change with no message to account for it."""
    parts = (cycle.narrator.parts.get(each.subject.name) for each in cycle.happenings)
    talks = {(frozenset((m.sender, m.receiver)), m.topic) for m in parts if isinstance(m, Message)}
    for name, (_, mode) in cycle.changed.items():
        view = Attitude.of(f"#[{name}]")
        if not (view and view.teammates):
            continue
        if (frozenset((view.member, *view.teammates)), view.topic) not in talks:
            yield view.member, f"now {view.predicate(str(mode))}"


def _befallen(cycle: Cycle) -> Iterator[tuple[str, str]]:
    for kind, subject, _ in cycle.happenings:
        if kind in ("forgotten", "recalled"):
            verb = "forgets" if kind == "forgotten" else "recalls"
            yield subject.agent, f"{verb} {subject.name.replace(f'{subject.agent}: ', '', 1)}"
        elif kind == "withheld":
            yield subject.agent, f"sends nothing for {subject.quote}: its precondition fails"
        elif kind == "expired":
            yield subject.agent, f"gives up on {cycle.narrator.parts[subject.name]}"
