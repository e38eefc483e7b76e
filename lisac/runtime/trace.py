"""Cycles as text for people and as JSON for scripts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from fractions import Fraction
from itertools import groupby
from typing import Any

from lisac.diagnostics import printable
from lisac.ir.nodes import Subject
from lisac.runtime.cycles import Cycle, Decision, Happening

_INDENT = 14
_SENSED = ("ended", "delivered", "lost")
_GROUPS = {"event": "events", "plan": "plans", "action": "actions", "act": "acts"}
_TEAM_GROUPS = {"message": "messages", "commitment": "commitments"}


def trace(cycles: Iterable[Cycle]) -> Iterator[str]:
    """The lines of a run, with each stretch of uneventful cycles folded into one."""
    for first, last, lines in fold(cycles):
        if first == last:
            heading = f"cycle {first}" if first else "start"
        else:
            heading = f"cycles {first}-{last}"
        for line in lines:
            yield f"{heading:<{_INDENT - 1}} {line}"
            heading = ""


def fold(cycles: Iterable[Cycle]) -> Iterator[tuple[int, int, list[str]]]:
    """The first and last number and the description of each eventful cycle or quiet stretch."""
    described = ((cycle, describe(cycle)) for cycle in cycles)
    for eventful, stretch in groupby(described, lambda pair: bool(pair[1])):
        if eventful:
            for cycle, lines in stretch:
                earned = [_earned(rewards)] if (rewards := cycle.rewards) else []
                yield cycle.number, cycle.number, lines + earned
        else:
            yield _quiet(cycle for cycle, _ in stretch)


def describe(cycle: Cycle) -> list[str]:
    """What happened, in the order of the cycle's stages. Rewards alone make no cycle eventful."""
    happenings = cycle.happenings
    lines = [_happening(each) for each in happenings if each.kind in _SENSED]
    for verb, beliefs in (("gained", cycle.gained), ("lost", cycle.lost)):
        if beliefs:
            lines.append(f"{verb} " + ", ".join(f"^[{belief}]" for belief in beliefs))
    if cycle.number:
        lines += [f"#[{name}] {old} -> {new}" for name, (old, new) in cycle.changed.items()]
    else:
        lines += [f"#[{name}] = {value}" for name, value in cycle.counters.items()]
    decisions = list(cycle.decisions)
    for happening in happenings:
        if happening.kind in ("started", "preempted", "refused"):
            lines += [line for decision in decisions for line in _decision(decision)]
            decisions.clear()
        if happening.kind not in _SENSED:
            lines.append(_happening(happening))
    lines += [line for decision in decisions for line in _decision(decision)]
    lines += [f"! {incident.kind}: {incident.message}" for incident in cycle.incidents]
    return [printable(line) for line in lines]


def as_json(cycle: Cycle) -> dict[str, Any]:
    """docs/formats.md describes the keys."""
    record: dict[str, Any] = {
        "cycle": cycle.number,
        "beliefs": cycle.beliefs,
        "counters": cycle.counters,
        "gained": cycle.gained,
        "lost": cycle.lost,
        "changed": cycle.changed,
        "events": [],
        "plans": [],
        "actions": [],
        "writes": [],
        "rewards": {name: float(amount) for name, amount in cycle.rewards.items()},
        "decisions": [decision_json(decision) for decision in cycle.decisions],
        "incidents": [asdict(incident) for incident in cycle.incidents],
    }
    if cycle.narrator.model.team:
        record |= {"messages": [], "commitments": [], "acts": []}
    for kind, subject, detail in cycle.happenings:
        if subject.kind in _TEAM_GROUPS:
            parts = asdict(cycle.narrator.parts[subject.name])
            record[_TEAM_GROUPS[subject.kind]].append(parts | {"what": kind})
            continue
        entry = {"name": subject.name, "sentence": subject.sentence, "what": kind}
        group = _GROUPS.get(subject.kind, "writes")
        record[group].append(entry | {"detail": detail} if detail else entry)
    return record


def json_records(cycles: Iterable[Cycle]) -> Iterator[dict[str, Any]]:
    """One for each cycle. The start is no cycle, so the first one carries it."""
    start: dict[str, Any] = {}
    for cycle in cycles:
        if cycle.number:
            yield as_json(cycle) | start
        start = {} if cycle.number else {"start": as_json(cycle)}


def decision_json(decision: Decision) -> dict[str, Any]:
    values = {name: v if math.isfinite(v) else str(v) for name, v in decision.values.items()}
    return asdict(decision) | {"values": values}


def _happening(happening: Happening) -> str:
    kind, subject, detail = happening
    if subject.kind == "message":
        return f"{kind} {subject.name}"
    if subject.kind == "commitment":
        return f"{kind} {subject.sentence}"
    if subject.kind == "act":
        return f"{subject.name} {kind}, as its precondition fails: {subject.quote}"
    text = f"{_label(subject)} {kind}"
    if not detail:
        return text
    return f"{text} with {detail}" if kind == "ended" else f"{text}: {detail}"


def _label(subject: Subject) -> str:
    if subject.kind == "event":
        return f"event {subject.name}"
    if subject.kind == "plan" and subject.sentence:
        return f"{subject.name} @[{subject.sentence}]"
    return subject.name


def _decision(decision: Decision) -> Iterator[str]:
    values = decision.values
    options = (f"{c} ({values[c]:.6g})" if c in values else c for c in decision.candidates)
    yield f"chose {decision.chosen} for {decision.subject}, from {', '.join(options)}"
    yield from (f"  {note}" for note in decision.notes)


def _earned(rewards: dict[str, Fraction]) -> str:
    amounts = (f"{name} {float(amount):.10g}" for name, amount in rewards.items())
    return printable(f"earned {', '.join(amounts)}")


def _quiet(cycles: Iterable[Cycle]) -> tuple[int, int, list[str]]:
    length = last = 0
    earned: dict[str, Fraction] = {}
    for cycle in cycles:
        length, last = length + 1, cycle.number
        for name, amount in cycle.rewards.items():
            earned[name] = earned.get(name, 0) + amount
    return last - length + 1, last, [f"(quiet; {_earned(earned)})" if earned else "(quiet)"]
