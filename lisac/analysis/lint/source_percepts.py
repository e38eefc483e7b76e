"""Traps in how long a percept lasts."""

from collections.abc import Iterator
from fractions import Fraction

from lisac.analysis.lint.facts import Facts, Trap, conjuncts, required, warning
from lisac.front.constants import shown
from lisac.front.program import Rule
from lisac.front.spelling import words
from lisac.ir.expressions import Expr, Op, Ref, references

_RARE = Fraction(1, 10)
_TALLIES = {"count", "counter", "number", "tally"}
_TIMES = {"time", "timer", "cycles", "ticks", "steps", "seconds", "minutes", "hours", "days"}


def rare_percepts(facts: Facts) -> Iterator[Trap]:
    for percept in facts.program.percepts:
        for case in percept.cases:
            if case.off is None and 0 < (chance := facts.chance(case.on)) < _RARE:
                title = (
                    f"{percept.belief} is rare and has no off-triple, so it turns off again "
                    f"with probability {shown(1 - chance)} after each delay"
                )
                hint = "add an off-triple that says how it ends: [0,1,0] if it never does"
                span = facts.beliefs[percept.belief].span
                yield warning("rare-percept", title, span, hint, percept.belief)


def stuck_percepts(facts: Facts) -> Iterator[Trap]:
    for name, percept in facts.percepts.items():
        if facts.stays_true(name) and not any(case.off for case in percept.cases):
            parts = (part for case in percept.cases for part in conjuncts(case.conditions))
            if not all(_lasts(facts, part) for part in parts):
                title = f"once true, {name} stays true for ever, even when its conditions end"
                hint = "add an off-triple such as [1,1,0], or define it with a rule: `If ... then`"
                yield warning("stuck-percept", title, facts.beliefs[name].span, hint, name)


def _lasts(facts: Facts, condition: Expr) -> bool:
    """Whether a condition that has come to hold is sure to go on holding, or is a single moment."""
    match condition:
        case Ref(name):
            return facts.stays_true(name) or name in facts.givers
        case Op(">=" | ">" | "=", [Ref(name), int()]) if name.startswith("#"):
            return name not in facts.falling
    return isinstance(condition, int)


def counted_every_cycle(facts: Facts) -> Iterator[Trap]:
    for rule in tallying_rules(facts):
        # Anything else in the condition, such as a feedback or a note, may pick out one cycle.
        read = references(rule.condition)
        if all(name in facts.percepts and not facts.is_pulse(name) for name in read):
            yield overcounted(rule)


def tallying_rules(facts: Facts) -> Iterator[Rule]:
    """Those that seem meant to count how often a belief comes to hold."""
    resets = {
        name for rule in facts.rules if rule.write.how == "set" for name in rule.write.members
    }
    for rule in facts.rules:
        counter = rule.write.members[0]
        adds_one = (rule.write.how, rule.write.amount) == ("add", 1)
        if adds_one and counter not in resets and _is_tally(counter) and required(rule.condition):
            yield rule


def overcounted(rule: Rule) -> Trap:
    counter, cause = rule.write.members[0], required(rule.condition)[0]
    title = f"{counter} grows in every cycle in which {cause} holds, not once each time"
    hint = f"to count it once, write the plan `If {cause} then +{counter}`"
    return warning("counted-every-cycle", title, rule.span, hint)


def _is_tally(counter: str) -> bool:
    """`Faults` counts occasions, while `Heat` and `Cycles in fog` are meant to grow steadily."""
    parts = words(counter)
    plural = any(word.endswith("s") and not word.endswith("ss") for word in parts)
    return (plural or not _TALLIES.isdisjoint(parts)) and _TIMES.isdisjoint(parts)
