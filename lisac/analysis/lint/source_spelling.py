"""Names that need no declaration, so that a slip in one silently makes another."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from lisac.analysis.lint.facts import Facts, Trap, warning
from lisac.diagnostics import Span
from lisac.front.program import steps
from lisac.ir.sentences import key

_WORD = re.compile(r"[^\W\d]{4,}")


def misspelt_names(facts: Facts) -> Iterator[Trap]:
    program = facts.program
    beliefs = {it.name: it.span for it in program.beliefs if it.name.count("[") == 1}
    for pair in _lookalikes(beliefs):
        # Two beliefs that are both read are both meant.
        slip, meant = sorted(pair, key=lambda name: (name in facts.read, -beliefs[name].start))
        if slip not in facts.read:
            yield _trap(f"{slip} is never read, and is not {meant}", beliefs[slip], slip)
    rewards = [
        (it.name, facts.beliefs[p.belief].span) for p in program.percepts for it in p.rewards
    ]
    resources = []
    for plan in program.plans:
        rewards += [(it.name, step.span) for step in steps(plan.body) for it in step.rewards]
        resources += [(name, plan.span) for name in plan.resources]
    yield from _rarer_of_two("rewards", rewards)
    yield from _rarer_of_two("resources", resources)


def _rarer_of_two(kind: str, uses: list[tuple[str, Span]]) -> Iterator[Trap]:
    counts, places = Counter(name for name, _ in uses), dict(reversed(uses))
    for pair in _lookalikes(places):
        slip, meant = sorted(pair, key=lambda name: (counts[name], -places[name].start))
        yield _trap(f"`{slip}` and `{meant}` are two {kind}", places[slip], slip)


def _trap(title: str, span: Span, name: str) -> Trap:
    return warning("misspelt", title, span, "if they are one thing, spell them alike", name)


def _lookalikes(names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each pair that differs by one slip. One member stands for a whole family."""
    spellings = {re.sub(r"\d+", "0", key(name)): name for name in names}
    squeezed: dict[str, str] = {}
    for spelling, name in spellings.items():
        other = squeezed.setdefault(re.sub(r"[-_' ](?!(?<=[ \[]-)0)", "", spelling), name)
        if other != name:
            yield name, other
        yield from ((name, spellings[it]) for it in _slips(spelling) if it in spellings)


def _slips(text: str) -> Iterator[str]:
    """The text with a letter left out, or two swapped.

    Other changes often make another word, as in Packed and Picked, Blocked and Locked, or
    Charged and Charge.
    """
    for word in _WORD.finditer(text):
        for at in range(word.start() + 1, word.end()):
            before, letter, after = text[:at], text[at], text[at + 1 :]
            is_last = at + 1 == word.end()
            if not (is_last and letter in "dnr"):
                yield before + after
            if not is_last and letter != after[0]:
                yield before + after[0] + letter + after[1:]
