"""The steps of team plans: binding a role, and having members act in parallel or jointly."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple, TypeAlias

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.problems import Skip
from lisac.front.program import Act, doing_name, steps
from lisac.front.symbols import Scope, Symbol
from lisac.front.teams.facts import Facts
from lisac.front.teams.program import Change, Term, Turn, always, changes_of, reading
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


_Place: TypeAlias = tuple[Span, str, tuple[tuple[str, int], ...], str]
"""A step's text, its leader, the indices of its family, and one of its tasks."""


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
        self._numbers, self._attempts = count(1), count(1)
        self._unplayed: dict[str, tuple[_Call, dict[_Place, _Call]]] = {}
        """By note: each call that has no plan yet, with itself and the calls that led to it."""
        self._callers: dict[_Place, _Call] = {}
        """Those that led to the plan that is being generated."""
        self._tasks: dict[str, None] = {}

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
            scores[index] = self._score(node, inner.unless(fits[index] == 0))
        if not fits:
            raise self.problems.report("this range is empty", node.binding.span, "widen it")
        knows = self._knows([*fits.values(), *scores.values()])
        ready = both(knows, any_of(fits.values()))
        awaits = ((1, both(ready, reading(*scores.values()))),)
        binds = self._attempt(
            self._best(role.name, knows, fits, scores)._replace(awaits=awaits), ready
        )
        waiting = _awaiting(ready, span, _per_cycle(step))
        return *waiting, syntax.Step(span, _checked(binds, span), step.options)

    def _score(self, node: Casting, scope: Scope) -> Expr:
        """The least is the best. That of an index that constants rule out is never read."""
        try:
            score = self.team.expressions.whole(node.score, scope) if node.score else 0
        except Skip:
            return 0
        return 0 if scope.dead else op("-", 0, score) if node.extreme == "most" else score

    def _attempt(self, turn: Turn, can: Expr) -> Act:
        """An act that stays under way until it `can` take its turn."""
        succeeds = Term(f"attempt {next(self._attempts)}", can)
        options = tuple(option._replace(when=Ref(succeeds.name)) for option in turn.options)
        turn = turn._replace(options=options, terms=(*turn.terms, succeeds))
        return Act(turn, speaks=False, until=Ref(succeeds.name))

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

    def _best(
        self, role: str, knows: Expr, tests: dict[int, Expr], scores: dict[int, Expr]
    ) -> Turn:
        """The lowest index among those that fit and have the least score."""
        # As a term, each test costs its retrievals, whatever the scores let us fold away.
        terms = {at: Term(f"{role} fits {at}", both(knows, test)) for at, test in tests.items()}
        fits = {at: Ref(term.name) if term.value != 0 else 0 for at, term in terms.items()}
        worst = max(interval(score, self.team.symbols.ranges)[1] for score in scores.values())
        least = op("min", *(choose_if(fits[at], scores[at], worst) for at in fits))
        best, last = Term(f"{role} least", least), max(fits)
        wins = (both(fits[at], equals(scores[at], Ref(best.name))) for at in fits)
        first = op("min", *(op("if", won, at, last) for at, won in zip(fits, wins, strict=True)))
        return always([Change(role, first)])._replace(terms=(*terms.values(), best))

    def _allot(self, node: Allotment, step: syntax.Step, scope: Scope) -> syntax.Block:
        span, checks = node.span, list[Term]()
        written = list(self._parts(node, scope, checks))
        if not (parts := _by_call(written)):
            earnings = (option for option in step.options if isinstance(option, syntax.Earning))
            self.team.quantities.earnings(earnings, scope)  # A property may still name them.
            return ()
        if scope.dead:
            return (step._replace(effect=syntax.Wait(span, _checked(1, span))),)
        is_open = any_of(Ref(call.note) for call in parts)
        starts = (
            self._first_ready(written)
            if node.jointness == "xor"
            else self._starts(node.jointness, parts)
        )
        changes = tuple(Change(call.note, 1, when) for call, when in starts.items())
        calls = Act(always(changes)._replace(terms=tuple(checks)), speaks=False)
        if node.jointness:
            awaits = tuple((meant, _precondition(call.task.name)) for call, meant in parts.items())
            # Each doer tests itself, and pays for that search, whatever the others find.
            tests = (Term(f"{c.note} ready", both(m, self._is_ready(c))) for c, m in parts.items())
            turn = calls.turn._replace(awaits=awaits, terms=(*checks, *tests))
            calls = self._attempt(turn, any_of(starts.values()))
        waiting = syntax.Step(
            span, syntax.Wait(span, _checked(negate(is_open), span)), step.options
        )
        return syntax.Step(span, _checked(calls, span), _per_cycle(step)), waiting

    def _starts(self, jointness: str | None, parts: dict[_Call, Expr]) -> dict[_Call, Expr]:
        if not jointness:
            return parts
        able = {call: both(meant, self._is_ready(call)) for call, meant in parts.items()}
        if jointness == "and":
            everyone = all_of(either(negate(parts[call]), able[call]) for call in parts)
            return {call: both(meant, everyone) for call, meant in parts.items()}
        return able

    def _first_ready(self, written: list[tuple[Expr, _Call]]) -> dict[_Call, Expr]:
        """In the order of the text, where computed doers can name one part in several places."""
        able = [both(meant, self._is_ready(call)) for meant, call in written]
        self.problems.spend("terms", len(able) ** 2, written[0][1].span)
        firsts = (both(able[at], *map(negate, able[:at])) for at in range(len(able)))
        return _by_call(zip(firsts, (call for _, call in written), strict=True))

    def _is_ready(self, call: _Call) -> Expr:
        busy = either(Ref(call.note), Ref(doing_name(call.task.name)))
        return both(negate(busy), _precondition(call.task.name))

    def _parts(
        self, node: Allotment, scope: Scope, checks: list[Term]
    ) -> Iterator[tuple[Expr, _Call]]:
        """Each expansion has its own, but a part that leads back to its step is the same part."""
        team, members, calls = self.team, self.members, dict(self._callers)
        for share in node.shares:
            for inner in team.expressions.members(share.family, scope):

                def find(text: str, share: Share = share, inner: Scope = inner) -> _Call:
                    doer = inner._replace(agent=members.named(text, share.doer, inner))
                    task = team.expressions.sentences.one(
                        team.symbols.actions, share.task, doer, "writes"
                    )
                    place = node.span, scope.agent, tuple(scope.indices.items()), task.name
                    if place not in calls:
                        calls[place] = call = self._call(node, scope, doer.agent, task)
                        self._unplayed[call.note] = call, {**self._callers, place: call}
                    return calls[place]

                yield from members.cases(share.doer, inner, find, checks)

    def _call(self, node: Allotment, leader: Scope, doer: str, task: Symbol) -> _Call:
        sentence = self.team.symbols.split(task.sentence)[1]
        text = f"part {next(self._numbers)} [{sentence}] for {leader.agent}"
        note = self.team.record(doer, text, "note", node.span)
        self._tasks[task.name] = None
        self.team.symbols.ranges[_precondition(task.name).name] = (0, 1)
        return _Call(note, doer, task, not node.jointness, node.span)

    def plan(self) -> None:
        """Make a plan for each part that is handed out. It may hand out parts in turn."""
        while self._unplayed and (notes := self._handed_out()):
            for note in notes:
                call, self._callers = self._unplayed.pop(note)
                self._play(call)
            self._callers = {}
        for task in self._tasks:
            self.team.aliases[_precondition(task).name] = self.team[Sight].precondition(task)

    def derive(self) -> None:
        for note in self._unplayed:
            del self.team.beliefs[note]

    def _handed_out(self) -> list[str]:
        changed = {change.name for step in self.team.live_steps() for change in changes_of(step)}
        return [note for note in self._unplayed if note in changed]

    def _play(self, call: _Call) -> None:
        team, span = self.team, call.span
        task = syntax.Call(span, syntax.Sentence(span, (call.task.sentence,)))
        body = (
            *_awaiting(team[Sight].precondition(call.task.name) if call.waits else 1, span),
            syntax.Step(span, task, ()),
            syntax.Step(span, _checked(Act(Turn(()), speaks=False), span), ()),
        )
        node = syntax.Plan(span, (), syntax.Whenever(span, _checked(Ref(call.note), span)), body)
        plan = team.planner.generate(node, Scope({}, "agent", agent=call.doer))
        team.plans.append(plan)
        # The last step reports before stage 2, or it could wipe out a call of the same cycle.
        *_, report = steps(plan.body)
        reports = equals(Ref(plan.name), report.number)
        team.after_hearing.append(always([Change(call.note, 0, reports)]))


def _by_call(cases: Iterable[tuple[Expr, _Call]]) -> dict[_Call, Expr]:
    """When any of each call's conditions holds."""
    merged: dict[_Call, Expr] = {}
    for when, call in cases:
        merged[call] = either(merged.get(call, 0), when)
    return merged


def _precondition(task: str) -> Ref:
    """A name for it, since the OBSERVATION sections are checked after the plans."""
    return Ref(f"precondition of {task}")


def _checked(meaning: Expr | Act, span: Span) -> syntax.Extension:
    return syntax.Extension(span, Checked(meaning))


def _per_cycle(step: syntax.Step) -> tuple[syntax.Earning, ...]:
    """What it earns in every phase. Its other options belong to the last."""
    return tuple(it for it in step.options if isinstance(it, syntax.Earning) and it.per_cycle)


def _awaiting(
    condition: Expr, span: Span, earnings: tuple[syntax.Earning, ...] = ()
) -> syntax.Block:
    """A wait that takes no cycle if the condition holds already."""
    if condition == 1:
        return ()
    wait = syntax.Step(span, syntax.Wait(span, _checked(condition, span)), earnings)
    return (syntax.When(span, _checked(negate(condition), span), (wait,), None),)
