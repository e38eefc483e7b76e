"""Names that need no declaration, so that a slip in one silently makes another."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from lisac.analysis.lint.facts import Facts, Trap, warning
from lisac.diagnostics import Span
from lisac.front.program import steps
from lisac.front.quantities import DEFAULT_REWARD
from lisac.front.spelling import words
from lisac.ir.sentences import key

_WORD = re.compile(r"[^\W\d]{3,}")


def misspelt_names(facts: Facts) -> Iterator[Trap]:
    program = facts.program
    beliefs = {it.name: it.span for it in program.beliefs if it.name.count("[") == 1}
    for pair in _lookalikes(beliefs):
        # Two beliefs that are both read are both meant.
        slip, meant = sorted(pair, key=lambda name: (name in facts.read, -beliefs[name].start))
        if slip not in facts.read:
            yield _trap(f"{slip} is never read, and is not {meant}", beliefs[slip], slip)
    counters = {key(it.sentence): it.name for it in program.counters}
    for name in sorted(facts.notes - facts.read.keys() - facts.told):
        if counter := counters.get(key(facts.beliefs[name].sentence)):
            title = f"{name} is a note that is never read, and is not the counter {counter}"
            yield warning(
                "misspelt", title, facts.beliefs[name].span, "for a counter, write #", name
            )
    rewards = [
        (it.name, facts.beliefs[p.belief].span) for p in program.percepts for it in p.rewards
    ]
    resources = []
    for plan in program.plans:
        rewards += [(it.name, step.span) for step in steps(plan.body) for it in step.rewards]
        resources += [(name, plan.span) for name in plan.resources]
    yield from _rarer_of_two("rewards", rewards)
    yield from _rarer_of_two("resources", resources)
    yield from _swallowed_resources(resources)
    yield from _options_as_rewards(rewards)
    for percept in program.percepts:
        if not percept.cases and [it.name for it in percept.rewards] == [DEFAULT_REWARD]:
            title = f"{percept.belief} is free, and this number is a reward and no probability"
            hint = "write {[], [0.1, 1, 0]} for a chance, or name the reward: {risk: 1}"
            yield warning("misspelt", title, facts.beliefs[percept.belief].span, hint)


def _swallowed_resources(uses: list[tuple[str, Span]]) -> Iterator[Trap]:
    """`uses Wheels with priority 1` names the resource `Wheels with`."""
    places: dict[str, set[Span]] = {}
    for name, span in uses:
        places.setdefault(name, set()).add(span)
    parts = {name: _owner_and_words(name) for name in places}
    single = {(owner, it[0]): name for name, (owner, it) in parts.items() if len(it) == 1}
    for name, (owner, spelt) in parts.items():
        others = [single[owner, word] for word in spelt if (owner, word) in single]
        if others and len(spelt) > 1 and len(places[name]) == 1:
            title = f"`{name}` is one resource, which no other plan uses, and is not `{others[0]}`"
            hint = "separate resources with commas, and put nothing else between them"
            yield warning("misspelt", title, next(iter(places[name])), hint, name)


def _owner_and_words(name: str) -> tuple[str, list[str]]:
    owner, _, short = name.rpartition(": ")
    return owner, words(short)


def _options_as_rewards(uses: list[tuple[str, Span]]) -> Iterator[Trap]:
    for name, span in uses:
        if key(name) in ("within", "timeout") or key(name).endswith("per cycle"):
            hint = "write `[Dock.] within 3`, or `{energy: 2 per cycle}`"
            yield warning("misspelt", f"`{name}` is only the name of a reward here", span, hint)


def _rarer_of_two(kind: str, uses: list[tuple[str, Span]]) -> Iterator[Trap]:
    counts, places = Counter(name for name, _ in uses), dict(reversed(uses))
    for pair in _lookalikes(places, from_first_letter=True):
        slip, meant = sorted(pair, key=lambda name: (counts[name], -places[name].start))
        yield _trap(f"`{slip}` and `{meant}` are two {kind}", places[slip], slip)


def _trap(title: str, span: Span, name: str) -> Trap:
    return warning("misspelt", title, span, "if they are one thing, spell them alike", name)


def _lookalikes(
    names: Collection[str], from_first_letter: bool = False
) -> Iterator[tuple[str, str]]:
    """Each pair that differs by one slip. One member stands for a whole family."""
    spellings = {re.sub(r"\d+", "0", key(name)): name for name in names}
    squeezed: dict[str, str] = {}
    for spelling, name in spellings.items():
        other = squeezed.setdefault(re.sub(r"[-_' ](?!(?<=[ \[]-)0)", "", spelling), name)
        if other != name:
            yield name, other
        slips = _slips(spelling, from_first_letter)
        yield from ((name, spellings[it]) for it in slips if it in spellings)


def _slips(text: str, from_first_letter: bool) -> Iterator[str]:
    """The text with a letter left out, or two swapped.

    Other changes often make another word, as in Packed and Picked, Blocked and Locked, or
    Charged and Charge. So does the first letter of a short word, as in Track and Rack.
    """
    for word in _WORD.finditer(text):
        kept = 0 if from_first_letter and len(word[0]) > 5 else 1
        for at in range(word.start() + kept, word.end()):
            before, letter, after = text[:at], text[at], text[at + 1 :]
            is_last = at + 1 == word.end()
            if len(word[0]) > 3 and not (is_last and letter in "dnr"):
                yield before + after
            if not is_last and letter != after[0]:
                yield before + after[0] + letter + after[1:]
