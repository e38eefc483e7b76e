"""Where observation stands among the rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from lisac.front.program import Rule
from lisac.front.teams.program import Turn
from lisac.ir.expressions import references

Targets: TypeAlias = Sequence[Sequence[Rule]]


def strata(targets: Targets, observing: Sequence[Turn]) -> tuple[Targets, Targets]:
    """The rules that settle before observation, and those that depend on it and so come after."""
    changed = {c.name for turn in observing for option in turn.options for c in option.changes}
    if not changed:
        return targets, ()
    early, late = [], []
    for rules in targets:
        if any(changed & _reads(rule) for rule in rules):
            changed.update(name for rule in rules for name in rule.write.members)
            late.append(rules)
        else:
            early.append(rules)
    return early, late


def keeping_strata(targets: Targets) -> tuple[tuple[Rule, ...], ...]:
    """A rule's place goes by its text, and not by what we can prove of it."""
    return tuple(tuple(replace(it, once_read=_reads(it)) for it in rules) for rules in targets)


def _reads(rule: Rule) -> frozenset[str]:
    exprs = rule.condition, rule.write.index, rule.write.amount
    return rule.once_read.union(*map(references, exprs))
