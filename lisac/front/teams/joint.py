"""The steps of team plans: binding a role, and having members act in parallel or jointly."""

from collections.abc import Iterator
from typing import NamedTuple

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.program import Act, doing_name
from lisac.front.symbols import Scope, Symbol
from lisac.front.teams.facts import Facts
from lisac.front.teams.program import Change, Option, Term, Turn
from lisac.front.teams.sight import Sight
from lisac.front.teams.team import Checked, Feature, Team
from lisac.ir.expressions import (
    Expr,
    Ref,
    all_of,
    any_of,
    both,
    choose_if,
    either,
    equals,
    negate,
    op,
    references,
)
from lisac.ir.intervals import interval


class Casting(NamedTuple):
    span: Span
    role: syntax.Counter
    binding: syntax.Binding
    constraint: syntax.Condition | None
    extreme: str | None
    score: syntax.Numeric | None


class Share(NamedTuple):
    span: Span
    family: syntax.Family | None
    doer: syntax.Sentence
    task: syntax.Sentence


class Allotment(NamedTuple):
    span: Span
    jointness: str | None
    shares: tuple[Share, ...]


class _Call(NamedTuple):
    """The note that holds from when a member is given its part until it has done it."""

    note: str
    doer: str
    task: Symbol
    waits: bool
    """The doer waits for the precondition by itself."""
    span: Span


class Joint(Feature):
    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._calls: dict[tuple[object, ...], _Call] = {}

    def declare(self) -> None:
        self.team.planner.expansions |= {Casting: self._bind, Allotment: self._allot}

    def _bind(self, node: Casting, step: syntax.Step, scope: Scope) -> syntax.Block:
        expressions, span = self.team.expressions, node.span
        role = expressions.sentences.one(
            self.team.symbols.counters, node.role.sentence, scope, "writes"
        )
        if role.modes:
            raise expressions.not_a_number(role, node.role.span)
        low, high = self.team.symbols.ranges[role.name]
        fits, scores = {}, {}
        for inner in expressions.members(syntax.Family(span, (node.binding,), None), scope):
            index = inner.indices[node.binding.name.text]
            if not low <= index <= high:
                title = f"{role.name} cannot hold {index}"
                raise self.problems.report(title, node.role.span, "widen its range")
            fits[index] = expressions.condition(node.constraint, inner) if node.constraint else 1
            score = expressions.whole(node.score, inner) if node.score else 0
            scores[index] = op("-", 0, score) if node.extreme == "most" else score
        if not fits:
            raise self.problems.report("this range is empty", node.binding.span, "widen it")
        ready = both(self._knows([*fits.values(), *scores.values()]), any_of(fits.values()))
        binds = Act(self._best(role.name, fits, scores), speaks=False)
        return *_awaiting(ready, span), syntax.Step(span, _checked(binds, span), step.options)

    def _knows(self, exprs: list[Expr]) -> Expr:
        """That the member knows every counter, and every dynamic proposition, that they read."""
        team, facts = self.team, self.team[Facts]
        needed = []
        for name in dict.fromkeys(name for expr in exprs for name in references(expr)):
            if name in team.counters:
                needed.append(team.symbols.counters.get(team.counters[name].sentence))
            elif name in team.beliefs:
                sentence, span = team.beliefs[name].sentence, team.beliefs[name].span
                fact = facts.of.get(team.topic("belief", team.symbols.split(sentence)[1], span))
                needed += (
                    [team.symbols.beliefs.get(sentence)] if fact and not fact.is_static else []
                )
        return facts.knows(filter(None, needed))

    def _best(self, role: str, fits: dict[int, Expr], scores: dict[int, Expr]) -> Turn:
        """The lowest index among those that fit and have the least score."""
        worst = max(interval(score, self.team.symbols.ranges)[1] for score in scores.values())
        least = op("min", *(choose_if(fits[at], scores[at], worst) for at in fits))
        best, last = Term(f"{role} least", least), max(fits)
        wins = (both(fits[at], equals(scores[at], Ref(best.name))) for at in fits)
        first = op("min", *(op("if", won, at, last) for at, won in zip(fits, wins, strict=True)))
        return Turn((Option(any_of(fits.values()), (Change(role, first),)),), terms=(best,))

    def _allot(self, node: Allotment, step: syntax.Step, scope: Scope) -> syntax.Block:
        span, parts = node.span, dict[_Call, Expr]()
        for meant, call in self._parts(node, scope):
            parts[call] = either(parts.get(call, 0), meant)
        if not parts:
            return ()
        is_open = any_of(Ref(call.note) for call in parts)
        starts = self._starts(node.jointness, parts)
        changes = tuple(Change(call.note, 1, when) for call, when in starts.items())
        calling = syntax.Step(span, _checked(Act(Turn((Option(1, changes),)), False), span), ())
        waiting = syntax.Step(
            span, syntax.Wait(span, _checked(negate(is_open), span)), step.options
        )
        if not node.jointness:
            return calling, waiting
        return syntax.Repeat(span, (calling,), _checked(is_open, span)), waiting

    def _starts(self, jointness: str | None, parts: dict[_Call, Expr]) -> dict[_Call, Expr]:
        if not jointness:
            return parts
        able = {call: both(meant, self._is_ready(call)) for call, meant in parts.items()}
        if jointness == "and":
            everyone = all_of(either(negate(parts[call]), able[call]) for call in parts)
            return {call: both(meant, everyone) for call, meant in parts.items()}
        if jointness == "or":
            return able
        values = list(able.values())
        self.problems.spend("terms", len(values) ** 2, next(iter(parts)).span)
        return {call: both(able[call], *map(negate, values[:at])) for at, call in enumerate(able)}

    def _is_ready(self, call: _Call) -> Expr:
        busy = either(Ref(call.note), Ref(doing_name(call.task.name)))
        return both(negate(busy), self._precondition(call))

    def _precondition(self, call: _Call) -> Expr:
        """A name for it, since the OBSERVATION sections are checked after the plans."""
        name = f"precondition of {call.task.name}"
        self.team.symbols.ranges[name] = (0, 1)
        return Ref(name)

    def _parts(self, node: Allotment, scope: Scope) -> Iterator[tuple[Expr, _Call]]:
        team, members = self.team, self.members
        for share in node.shares:
            for inner in team.expressions.members(share.family, scope):

                def find(text: str, share: Share = share, inner: Scope = inner) -> _Call:
                    doer = inner._replace(agent=members.named(text, share.doer, inner))
                    task = team.expressions.sentences.one(
                        team.symbols.actions, share.task, doer, "writes"
                    )
                    return self._call(node, scope, doer.agent, task)

                yield from members.cases(share.doer, inner, find)

    def _call(self, node: Allotment, leader: Scope, doer: str, task: Symbol) -> _Call:
        place = node.span, leader.agent, tuple(leader.indices.items()), task.name
        if place not in self._calls:
            sentence = self.team.symbols.split(task.sentence)[1]
            text = f"part {len(self._calls) + 1} [{sentence}] for {leader.agent}"
            note = self.team.record(doer, text, "note", node.span)
            self._calls[place] = _Call(note, doer, task, not node.jointness, node.span)
        return self._calls[place]

    def check(self) -> None:
        """Give each doer a plan for its part, which may hand out parts in turn."""
        done = 0
        while fresh := list(self._calls.values())[done:]:
            done += len(fresh)
            for call in fresh:
                self._play(call)

    def _play(self, call: _Call) -> None:
        team, span = self.team, call.span
        needs = team[Sight].precondition(call.task.name)
        team.aliases[next(references(self._precondition(call)))] = needs
        task = syntax.Call(span, syntax.Sentence(span, (call.task.sentence,)))
        ends = Act(Turn((Option(1, (Change(call.note, 0),)),)), speaks=False)
        body = (
            *_awaiting(needs if call.waits else 1, span),
            syntax.Step(span, task, ()),
            syntax.Step(span, _checked(ends, span), ()),
        )
        plan = syntax.Plan(span, (), syntax.Whenever(span, _checked(Ref(call.note), span)), body)
        team.plans.append(team.planner.generate(plan, Scope({}, "agent", agent=call.doer)))


def _checked(meaning: Expr | Act, span: Span) -> syntax.Extension:
    return syntax.Extension(span, Checked(meaning))


def _awaiting(condition: Expr, span: Span) -> syntax.Block:
    """A wait that takes no cycle if the condition holds already."""
    wait = syntax.Step(span, syntax.Wait(span, _checked(condition, span)), ())
    return (syntax.When(span, _checked(negate(condition), span), (wait,), None),) * (condition != 1)
