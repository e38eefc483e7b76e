"""Channels, messages and sights of a team that can have no effect."""

from collections.abc import Iterator

from lisac.analysis.lint.facts import Facts, Trap, tests_in, warning
from lisac.diagnostics import Span
from lisac.front.program import Act, steps
from lisac.front.teams.facts import TELLS
from lisac.front.teams.program import Teamwork, options
from lisac.ir.expressions import references
from lisac.ir.formulas import conditions
from lisac.ir.sentences import key
from lisac.ir.teams import Message


def team_traps(facts: Facts, team: Teamwork) -> Iterator[Trap]:
    yield from _spare_channels(facts, team)
    yield from _unhandled_messages(facts, team)
    yield from _blind_teammates(facts, team)
    for reason, span in team.idle_terms:
        hint = "it applies only when MCP takes up a request for that very task"
        yield warning("unused", f"{reason}, so this has no effect", span, hint)
    for span, meant in team.query_slips:
        yield warning("misspelt", f"no row has `{span.text}`", span, f"did you mean `{meant}`?")
    for span in team.impossible_debts:
        hint = "the one who must answer stands first, and owes a reply, an ack or an act"
        yield warning(
            "never-set", "no message makes this commitment, so it never holds", span, hint
        )


def _spare_channels(facts: Facts, team: Teamwork) -> Iterator[Trap]:
    if TELLS in facts.program.rewards:  # Constants decide which messages are generated.
        return
    used = {link.carrying.span for link in team.links}
    for name, span in team.spare_channels:
        if span not in used:
            title = f"nothing is ever sent over the channel {name}"
            yield warning("unused", title, span, "use it or remove it")


def _unhandled_messages(facts: Facts, team: Teamwork) -> Iterator[Trap]:
    """A place is at fault only if none of the messages that it can send is handled."""
    messages = {m.name: m for link in team.links for m in link.channel.messages}
    handled = _handled(facts, team, messages)
    places: dict[Span, list[Message]] = {}
    for plan in (plan for plan in facts.program.plans if not plan.generated):
        for step in steps(plan.body):
            sends = step.effect.turn.options if isinstance(step.effect, Act) else ()
            places.setdefault(step.span, []).extend(messages[o.message] for o in sends if o.message)
    for span, sent in places.items():
        if sent and handled.isdisjoint(each.name for each in sent):
            yield _unhandled(sent[0], span, _is_for_no_task(sent[0], facts))


def _is_for_no_task(message: Message, facts: Facts) -> bool:
    return message.topic.startswith("[") and key(message.topic) not in facts.tasks


def _unhandled(message: Message, span: Span, is_for_no_task: bool) -> Trap:
    hearer, topic = message.receiver, message.topic
    title = f"{hearer} does nothing with this message: no plan, rule or protocol takes it up"
    hint = f"let {hearer} read {topic}, as a note or counter: hearsay changes no percept"
    if topic.startswith("[") or message.performative.startswith("query"):
        hint = f"let {hearer} subscribe to MCP, or give it a plan `If {message.sender} gives ...`"
    if is_for_no_task and message.performative == "request":
        hint = f"no member has an action or procedure {topic}: compare it with the one you meant"
    return warning("unhandled-message", title, span, hint)


def _handled(facts: Facts, team: Teamwork, messages: dict[str, Message]) -> set[str]:
    """The messages that something reads, that change what something reads, or that were owed."""
    program, hearing = facts.program, [option for turn in team.hearing for option in turn.options]
    tests = [condition for each in program.properties for condition in conditions(each.formula)]
    tests += [rule.condition for rule in facts.rules]
    for plan in program.plans:
        tests += [plan.context, *(condition for condition, _ in tests_in(plan.body))]
    for option in options(program, team):
        if not (said := messages.get(option.message)) or said.performative == "ack":
            continue
        if not (said.performative == "refuse" and _is_for_no_task(said, facts)):
            tests.append(option.when)
    read = {*facts.read, *(name for test in tests for name in references(test))}
    read |= {name for name, belief in facts.beliefs.items() if belief.kind == "heard"}
    read |= {
        name
        for turn in team.speaking
        for o in turn.options
        if not o.message
        for name in references(o.when)
    }
    owed = {(each.debtor, each.creditor, each.topic) for each in team.commitments}
    read |= {
        n for n, m in messages.items() if m.answers and (m.sender, m.receiver, m.topic) in owed
    }
    # Each store moves the pointer, and so can make the hearer forget.
    effective = (o for o in hearing if o.stores or any(change.name in read for change in o.changes))
    return read.union(*(references(option.when) for option in effective))


def _blind_teammates(facts: Facts, team: Teamwork) -> Iterator[Trap]:
    """A teammate that has the fact from a source of its own is as good as seeing it."""
    own = {name for _, name, role in facts.program.mentions if role != "reads"}
    places: dict[Span, list[bool]] = {}
    supposed = [it for it in team.outlooks if it.member != it.observer and it.what[0] != "["]
    for outlook in supposed:
        places.setdefault(outlook.span, []).append(bool(outlook.source) or outlook.copy in own)
    for member, observer, what, span, *_ in supposed:
        if not any(places[span]):
            title = f"{observer} has no way to see {what}, so {member} wrongly takes it to know"
            hint = f"give {observer} the entry `Sees {what}.`, or remove this one"
            yield warning("blind-teammate", title, span, hint)
