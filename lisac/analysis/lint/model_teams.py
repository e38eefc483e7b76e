"""Messages of a team that never go, sights that never come, and commitments that stay open."""

from collections.abc import Iterator
from functools import partial, reduce
from operator import or_

from lisac.analysis.explain.story import SIGHT, sight_name
from lisac.analysis.lint.facts import warning
from lisac.analysis.lint.watch import Explored, Suspicion, Watch, where
from lisac.diagnostics import Span
from lisac.front.program import Act, act_name, steps
from lisac.front.teams.program import Outlook
from lisac.ir.expressions import Expr, Ref, any_of, negate
from lisac.solve.reach import Mask


def failed_preconditions(watch: Watch) -> Iterator[Suspicion]:
    """A place in a family or a procedure fails if any of its copies does."""
    places: dict[Span, list[Expr]] = {}
    for plan in watch.facts.program.plans:
        for step in steps(plan.body):
            if isinstance(step.effect, Act):
                fails = watch.signal("withheld", act_name(plan, step))
                places.setdefault(step.span, []).append(fails)
    title = "this act can come when its precondition fails, and then nothing is sent"
    hint = (
        "test the precondition with `when`; Tell picks a fitting act, and Restate or Give has none"
    )
    for span, failures in places.items():
        trap = warning("failed-precondition", title, span, hint, f"step at {span.start}")
        yield where(trap, watch.flag(any_of(failures)))


def open_commitments(watch: Watch) -> Iterator[Suspicion]:
    """One for each conversation: two members and a topic."""
    team = watch.model.team
    conversations: dict[str, list[str]] = {}
    for owed in team.commitments if team else ():
        parties = " and ".join(sorted([owed.debtor, owed.creditor]))
        conversations.setdefault(f"between {parties} about {owed.topic}", []).append(owed.name)

    def stuck(seen: Explored, discharged: list[Expr]) -> Mask:
        return reduce(or_, map(seen.never_again, discharged))

    hint = "give the act a `timeout` and try again, or let the other member answer (MCP does)"
    for conversation, names in conversations.items():
        title = f"a commitment {conversation} can be made and never discharged"
        span = watch.facts.beliefs[names[0]].span
        trap = warning("open-commitment", title, span, hint, conversation)
        discharged = [watch.state(negate(Ref(name))) for name in names]
        yield Suspicion(trap, partial(stuck, discharged=discharged), discharged)


def never_seen(watch: Watch) -> Iterator[Suspicion]:
    """An entry of a family shows something if any of its copies does."""
    team = watch.facts.program.team
    places: dict[Span, list[Outlook]] = {}
    for outlook in (each for each in team.outlooks if each.when != 0) if team else ():
        places.setdefault(outlook.span, []).append(outlook)

    def unless(seen: Explored, sees: Expr) -> Mask | None:
        return None if seen[sees].any() else seen[sees]

    for span, outlooks in places.items():
        sees = watch.flag(any_of(watch.signal(SIGHT, sight_name(each)) for each in outlooks))
        member, _, what, *_ = outlooks[0]
        why = "it never ends while this" if what.startswith("[") else "this condition never"
        title = f"{member} never sees {what}: {why} holds"
        trap = warning(
            "never-seen", title, span, "weaken the condition, or remove the entry", title
        )
        yield Suspicion(trap, partial(unless, sees=sees), [sees], never=True)


def full_channels(watch: Watch) -> Iterator[Suspicion]:
    team = watch.facts.program.team
    for channel, carrying, overflow, _ in team.links if team else ():
        if not overflow:  # A program that asks about it knows.
            drops = any_of(watch.signal("overflowed", each.name) for each in channel.messages)
            title = f"the channel {channel.name} can be full, and then drops what is sent"
            hint = f"send less, or give it room: `holds {2 * len(channel.slots)}`"
            trap = warning("full-channel", title, carrying.span, hint, channel.name)
            yield where(trap, watch.flag(drops))
