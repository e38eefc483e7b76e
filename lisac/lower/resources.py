"""Who gets each resource.

Level by level, the running plans renew their claims, and then the chosen ones ask in file order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

from lisac.front.program import Plan
from lisac.ir.expressions import Expr, any_of, both, choose_if, either, equals, negate, op
from lisac.lower.code import Code

FEW = 8
"""Up to this many rivals, each names those before it. For more, that would grow as their square
in a tool that expands formulas in place, so each is compared with the position of the first."""


@dataclass(frozen=True)
class Claim:
    plan: Plan
    is_new: bool
    """The plan is chosen to start. Otherwise it is running."""
    when: Expr
    lasts: Expr = 1
    """A plan that finds no step to take stops others, but holds nothing."""


def first_of(code: Code, name: str, conditions: Sequence[Expr]) -> Expr:
    """The position of the first condition that holds, or else their number."""
    none = len(conditions)
    positions = [choose_if(it, at, none) for at, it in enumerate(conditions) if it != 0]
    return code.let(name, op("min", *positions) if positions else none)


def verdicts(code: Code, levels: Sequence[Sequence[Claim]]) -> dict[tuple[str, bool], Expr]:
    """By plan and `is_new`: when a running plan is ousted, or a chosen one starts."""
    arbiter = _Arbiter(code)
    found: dict[tuple[str, bool], Expr] = {}
    for resources, claims in _queues(levels):
        if sum(claim.is_new for claim in claims) > FEW:
            own = arbiter.together(resources, claims)
        else:
            own = [arbiter.alone(resources, claim) for claim in claims]
        found |= {(c.plan.name, c.is_new): it for c, it in zip(claims, own, strict=True)}
    return found


def _queues(levels: Sequence[Sequence[Claim]]) -> list[tuple[tuple[str, ...], list[Claim]]]:
    """The claims, in runs that want the same resources and that no other claim interrupts.

    Plans in one run depend on each other. So a run spans levels only until the number of claims
    has doubled, which keeps most lower plans out of the slice of a higher one.
    """
    telling = _telling([claim.plan for level in levels for claim in level])
    queues: list[tuple[tuple[str, ...], list[Claim]]] = []
    latest: dict[str, tuple[tuple[str, ...], int, list[Claim]]] = {}
    count = 0
    for level in levels:
        count += len(level)
        for claim in level:
            resources = tuple(sorted(telling.intersection(claim.plan.resources)))
            key = resources, count.bit_length()
            if not resources or any(latest.get(it, ())[:2] != key for it in resources):
                queues.append((resources, []))
                latest |= dict.fromkeys(resources, (*key, queues[-1][1]))
            (latest[resources[0]][2] if resources else queues[-1][1]).append(claim)
    return queues


def _telling(plans: Sequence[Plan]) -> set[str]:
    """The resources, less each whose users all share another anyway."""
    users: dict[str, set[str]] = {}
    beside: dict[str, Sequence[str]] = {}
    for plan in plans:
        for resource in plan.resources:
            users.setdefault(resource, set()).add(plan.name)
            beside[resource] = plan.resources
    kept = set(users)
    for resource, own in users.items():
        if any(it != resource and it in kept and own <= users[it] for it in beside[resource]):
            kept.remove(resource)
    return kept


class _Arbiter:
    """Tracks when each resource is held, taken by a plan that starts, or freed by one with no step.

    What is taken and not freed is held, and what is held stays so. The updates rely on that to
    name a resource's own earlier claims only once, which keeps the expanded formulas linear.
    """

    def __init__(self, code: Code) -> None:
        self._code = code
        self._so_far: dict[tuple[str, str], list[Expr]] = {}

    def alone(self, resources: Sequence[str], claim: Claim) -> Expr:
        if not claim.is_new:
            self._hold(resources, claim.when, 0)
            return self._any("taken", resources)
        blocked = self._any("held", resources)
        starts = self._code.let(f"{claim.plan.name} starts", both(claim.when, negate(blocked)))
        self._hold(resources, 0, both(claim.when, claim.lasts))
        self._add("taken", resources, starts)
        self._add("freed", resources, both(starts, negate(claim.lasts)))
        return starts

    def together(self, resources: Sequence[str], claims: Sequence[Claim]) -> list[Expr]:
        """The first to ask takes the resources, unless a plan before it still holds one."""
        code, name = self._code, " and ".join(resources)
        asking = [claim for claim in claims if claim.is_new]
        none = len(asking)
        turns = list(accumulate((claim.is_new for claim in claims), initial=0))
        running: list[list[Expr]] = [[] for _ in range(none + 1)]  # By the turn that they precede.
        for turn, claim in zip(turns, claims, strict=False):
            running[turn] += [] if claim.is_new else [claim.when]
        runs = code.let(f"{name} in use", any_of(chain(*running)))
        asker = first_of(code, f"{name} asker", [claim.when for claim in asking])
        keeper = first_of(code, f"{name} keeper", [both(c.when, c.lasts) for c in asking])
        stays = runs
        if any(running[1:]):
            holder = first_of(code, f"{name} holder", list(map(any_of, running)))
            stays = op("<=", holder, asker)
        held, lost, freed = (self._any(role, resources) for role in ("held", "taken", "freed"))
        is_open = both(negate(held), either(freed, negate(stays)))
        taken = code.let(f"{name} changes hands", both(is_open, op("<", asker, none)))
        self._add("freed", resources, 0 if keeper == asker else both(taken, equals(keeper, none)))
        self._hold(resources, runs, op("<", keeper, none))
        self._add("taken", resources, taken)

        def starts(turn: int, claim: Claim) -> Expr:
            is_next = both(claim.when, op(">=", keeper, turn))
            return both(taken, equals(asker, turn) if keeper == asker else is_next)

        return [
            starts(turn, claim) if claim.is_new else either(lost, taken)
            for turn, claim in zip(turns, claims, strict=False)
        ]

    def _hold(self, resources: Sequence[str], runs: Expr, asks: Expr) -> None:
        """A plan that `runs` holds them unless it is ousted, and one that `asks` unless blocked."""
        holds = {}
        for resource in resources:
            others = [other for other in resources if other != resource]
            ousted = runs and either(self._any("freed", [resource]), self._any("taken", others))
            blocked = asks and self._any("held", others)
            holds[resource] = either(both(runs, negate(ousted)), both(asks, negate(blocked)))
        for resource, when in holds.items():
            self._add("held", [resource], when)

    def _any(self, role: str, resources: Sequence[str]) -> Expr:
        for resource in resources:
            so_far = any_of(self._so_far.get((role, resource), ()))
            self._so_far[role, resource] = [self._code.let(f"{resource} {role}", so_far)]
        return any_of(self._so_far[role, resource][0] for resource in resources)

    def _add(self, role: str, resources: Sequence[str], when: Expr) -> None:
        for resource in resources:
            self._so_far.setdefault((role, resource), []).append(when)
