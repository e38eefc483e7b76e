"""Messages of a team that never go, and commitments that stay open."""

from collections.abc import Iterator
from functools import partial

from lisac.analysis.lint.facts import warning
from lisac.analysis.lint.watch import Explored, Suspicion, Watch, where
from lisac.diagnostics import Span
from lisac.front.program import Act, act_name, steps
from lisac.ir.expressions import Expr, Ref, any_of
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

    def stuck(seen: Explored, entries: list[Expr]) -> Mask:
        first, *others = (~seen.can_reach(~seen[entry]) for entry in entries)
        for other in others:
            first |= other
        return first

    hint = "give the act a `timeout` and try again, or let the other member answer (MCP does)"
    for conversation, names in conversations.items():
        title = f"a commitment {conversation} can be made and never discharged"
        span = watch.facts.beliefs[names[0]].span
        trap = warning("open-commitment", title, span, hint, conversation)
        yield Suspicion(trap, partial(stuck, entries=[watch.state(Ref(name)) for name in names]))


def full_channels(watch: Watch) -> Iterator[Suspicion]:
    team = watch.facts.program.team
    for channel, carrying, overflow, _ in team.links if team else ():
        if not overflow:  # A program that asks about it knows.
            drops = any_of(watch.signal("overflowed", each.name) for each in channel.messages)
            title = f"the channel {channel.name} can be full, and then drops what is sent"
            hint = f"send less, or give it room: `holds {2 * len(channel.slots)}`"
            trap = warning("full-channel", title, carrying.span, hint, channel.name)
            yield where(trap, watch.flag(drops))
