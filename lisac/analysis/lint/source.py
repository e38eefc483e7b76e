"""Warnings that the source alone shows.

A false alarm is worse than a miss, so each check asks for clear signs of a mistake.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from lisac.analysis.lint import source_events as events
from lisac.analysis.lint import source_feedback as feedback
from lisac.analysis.lint import source_percepts as percepts
from lisac.analysis.lint.facts import Facts, Trap, warning
from lisac.analysis.lint.source_spelling import misspelt_names
from lisac.diagnostics import Diagnostic, Source, Span
from lisac.front.program import Program
from lisac.front.spelling import comments
from lisac.ir.formulas import Holds

_ALLOW = re.compile(r"lint:\s*allow\s+([\w-]+(?:\s*,\s*[\w-]+)*)", re.I)


def source_findings(program: Program) -> list[Diagnostic]:
    return list(reported(source_traps(Facts(program))))


def source_traps(facts: Facts) -> list[Trap]:
    checks = (
        _unused,
        _never_set,
        _never_heard,
        _asked_of_the_start,
        misspelt_names,
        events.goals_never_removed,
        events.missed_events,
        events.events_never_raised,
        events.overlapping_fallbacks,
        events.shared_actions,
        feedback.stale_feedback,
        feedback.ignored_failures,
        percepts.rare_percepts,
        percepts.stuck_percepts,
        percepts.counted_every_cycle,
    )
    traps = [trap for check in checks for trap in check(facts)]
    if team := facts.program.team:
        from lisac.analysis.lint.source_teams import team_traps

        traps += team_traps(facts, team)
    return traps


def reported(traps: Iterable[Trap]) -> list[Trap]:
    """In file order, and the first of each code for a place, however large its family is."""
    kept: dict[tuple[str, int, str], Trap] = {}
    for trap in traps:
        assert trap.span
        if not is_allowed(trap):
            kept.setdefault((trap.span.source.name, trap.span.start, trap.code), trap)
    return [kept[place] for place in sorted(kept)]


def is_allowed(trap: Trap) -> bool:
    """By `// lint: allow code`, on its line or alone on the line above."""
    return bool(trap.span and (trap.span.line, trap.code) in _allowances(trap.span.source))


@lru_cache(16)
def _allowances(source: Source) -> set[tuple[int, str]]:
    allowed = set()
    for comment in comments(source):
        if found := _ALLOW.search(comment.text):
            alone = not source.line_text(comment.line)[: comment.column - 1].strip()
            allowed |= {(comment.line + alone, c.strip().lower()) for c in found[1].split(",")}
    return allowed


def _unused(facts: Facts) -> Iterator[Trap]:
    program = facts.program
    used = {*facts.read, *(percept.belief for percept in program.percepts if percept.rewards)}
    used |= {name for name, belief in facts.beliefs.items() if belief.kind == "feedback"}
    used |= {m.name for m in program.mentions if m.role == "writes" and m.name not in facts.beliefs}
    used |= {plan.name for plan in program.plans} | facts.told | facts.spoken
    # A note that only steps write is not declared anywhere: it is a remark in the trace.
    used |= {name for name in facts.notes if not facts.may_start_true(name)}
    places: dict[Span, list[str]] = {}
    for span, name, role in program.mentions:
        if role == "declares":
            places.setdefault(span, []).append(name)
    for span, names in places.items():
        if used.isdisjoint(names):
            verb = "called" if names[0].startswith("[") else "read"
            title = f"{names[0]} is never {verb}, so it has no effect"
            yield warning("unused", title, span, "use it or remove it")


def _asked_of_the_start(facts: Facts) -> Iterator[Trap]:
    spans = dict(facts.program.property_spans)
    for each in facts.program.properties:
        if isinstance(each.formula, Holds) and not isinstance(each.formula.condition, int):
            title = f'"{each.name}" has no query, so it is asked of state 0 alone'
            hint = "to ask it of every state, write `P>=1 [ G ... ]` around it"
            yield warning("vacuous-property", title, spans[each.name], hint, each.name)


def _never_heard(facts: Facts) -> Iterator[Trap]:
    awaited = [b for b in facts.program.beliefs if b.kind == "heard" and not b.hidden]
    switched_off = {p.trigger.belief for p in facts.program.plans if p.trigger and p.context == 0}
    excused = facts.told | switched_off
    possible = {belief.span for belief in awaited if belief.name in excused}
    for belief in awaited:
        if belief.span not in possible:
            title = "no step or protocol sends a message like this, so it never comes"
            hint = "compare the sentence with the sender's; to answer unasked, it subscribes to MCP"
            yield warning("never-set", title, belief.span, hint, belief.name)


def _never_set(facts: Facts) -> Iterator[Trap]:
    places: dict[Span, list[str]] = {}
    for span, name, role in facts.program.mentions:
        if role == "reads":
            places.setdefault(span, []).append(name)
    never = {name for name in facts.notes if not facts.may_start_true(name)} - set(facts.adders)
    never -= facts.told
    for span, names in places.items():
        if never.issuperset(names):
            never.difference_update(names)
            title = f"nothing adds {names[0]}, so it is always false"
            hint = f"add it with +{names[0]}, or list it under INITIAL BELIEFS"
            yield warning("never-set", title, span, hint, names[0])
    never = never.difference(facts.read, facts.spoken)
    for span, name, role in facts.program.mentions:
        if role == "writes" and name in never:
            never.remove(name)
            title = f"nothing adds or reads {name}, so removing it has no effect"
            yield warning("never-set", title, span, "compare it with the note that you meant", name)
    families = Counter(counter.span for counter in facts.program.counters)
    for counter in facts.program.counters:
        # A family that nothing writes is a table, and a random start is a setting.
        fixed = len(counter.start) == 1 and counter.name not in facts.written
        if fixed and counter.name in facts.read and families[counter.span] == 1:
            title = f"nothing changes {counter.name}, so it keeps its first value"
            hint = "change it in a step or a rule, or make it a constant"
            yield warning("never-set", title, counter.span, hint, counter.name)
