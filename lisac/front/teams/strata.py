"""Where observation stands among the rules."""

from collections.abc import Sequence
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
        exprs = (e for rule in rules for e in (rule.condition, rule.write.index, rule.write.amount))
        if any(name in changed for expr in exprs for name in references(expr)):
            changed.update(name for rule in rules for name in rule.write.members)
            late.append(rules)
        else:
            early.append(rules)
    return early, late
