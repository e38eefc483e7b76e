"""The effects of a team's whole numbers. They change the states, so each takes a new check."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lisac.analysis.explain.flows import is_in_range
from lisac.analysis.explain.results import Setting
from lisac.diagnostics import Span
from lisac.front.program import Program
from lisac.front.teams.program import Link, Memory, Teamwork
from lisac.ir.formulas import Property
from lisac.ir.nodes import Model
from lisac.lower import Select
from lisac.lower.cycle import lower
from lisac.lower.subjects import file_of
from lisac.native.explore import TooLargeError
from lisac.native.work import Work
from lisac.solve.engine import check
from lisac.solve.results import Value

MOST_STATES = 2_000_000
"""Of all these checks together."""
_NOISE = 2e-6
"""Each of two values is right within one part in a million."""


class _Variant(NamedTuple):
    name: str
    span: Span
    team: Teamwork


def setting_effects(
    source: tuple[Program, Select | None], sliced: Model, asked: Property, value: Value, work: Work
) -> tuple[list[Setting], list[str]]:
    """Those that matter, strongest first, and the names of those that could not be checked."""
    program, select = source
    variants = list(_variants(program.team, sliced)) if program.team else []
    found, skipped = [], []
    for name, span, team in variants:
        room = min(work.max_states or MOST_STATES, MOST_STATES // len(variants))
        model = lower(replace(program, team=team), select)
        try:
            report = check(replace(model, properties=(asked,)), replace(work, max_states=room))
        except TooLargeError:
            skipped.append(name)
            continue
        [result] = report.results
        if result.verdict or not (result.value and all(map(is_in_range, (result.value, value)))):
            skipped.append(name)
        elif abs(change := float(result.value) - float(value)) > _NOISE * float(value):
            found.append(Setting(name, file_of(program, span), span.line, change))
    return sorted(found, key=lambda setting: -abs(setting.change)), skipped


def channel_names(links: Sequence[Link]) -> dict[str, str]:
    """`from A to B`, by the channel's name. The two of an entry with `and` are `between` them."""
    spans = {(it.channel.sender, it.channel.receiver): it.carrying.span for it in links}
    names: dict[tuple[str, str], str] = {}
    for (sender, receiver), span in spans.items():
        name = f"from {sender} to {receiver}"
        if spans.get((receiver, sender)) == span:
            name = names.get((receiver, sender), f"between {sender} and {receiver}")
        names[sender, receiver] = name
    return {it.channel.name: names[it.channel.sender, it.channel.receiver] for it in links}


def family(names: Sequence[str]) -> str:
    """One name for all that an entry declares."""
    first, *others = dict.fromkeys(names)
    return first + f", with {len(others)} more of its family" * bool(others)


def _variants(team: Teamwork, sliced: Model) -> Iterator[_Variant]:
    """For each entry that the slice has a part of. Its family changes with it."""
    subjects = {variable.subject for variable in sliced.variables}
    names = channel_names(team.links)
    for span in dict.fromkeys(it.carrying.span for it in team.links if it.channel.name in subjects):
        own = [link.channel.name for link in team.links if link.carrying.span == span]
        for what, change in (
            ("a message {} takes a cycle longer", _slower),
            ("the channel {} holds one more", _roomier),
        ):
            links = tuple(change(it) if it.channel.name in own else it for it in team.links)
            name = family([what.format(names[each]) for each in own])
            yield _Variant(name, span, team._replace(links=links))
    for span in dict.fromkeys(it.span for it in team.memories if subjects & set(it.followed)):
        own = [memory.member for memory in team.memories if memory.span == span]
        for what, grow in (("has a radius of one more", _wider), ("keeps one more copy", _deeper)):
            memories = tuple(grow(it) if it.member in own else it for it in team.memories)
            name = family([f"the memory of {member} {what}" for member in own])
            yield _Variant(name, span, team._replace(memories=memories))


def _wider(memory: Memory) -> Memory:
    return memory._replace(radius=memory.radius + 1)


def _deeper(memory: Memory) -> Memory:
    return memory._replace(copies=memory.copies + 1)


def _slower(link: Link) -> Link:
    cases = []
    for case in link.carrying.cases:
        triples = (end.triple for end in case.feedbacks)
        later = (replace(it, shortest=it.shortest + 1, longest=it.longest + 1) for it in triples)
        ends = (replace(end, triple=it) for end, it in zip(case.feedbacks, later, strict=True))
        cases.append(replace(case, feedbacks=tuple(ends)))
    return link._replace(carrying=replace(link.carrying, cases=tuple(cases)))


def _roomier(link: Link) -> Link:
    channel = link.channel
    slots = (*channel.slots, f"{channel.name} spare slot")
    return link._replace(channel=replace(channel, slots=slots))
