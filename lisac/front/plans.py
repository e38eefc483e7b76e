"""Plans, with their procedures expanded in place."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple, TypeVar

from lisac.diagnostics import Span
from lisac.front import limits, syntax
from lisac.front.entries import Entries
from lisac.front.expressions import Expressions
from lisac.front.problems import Skip
from lisac.front.program import (
    Act,
    Block,
    Do,
    Plan,
    Repeat,
    Reward,
    Step,
    Stop,
    Trigger,
    Wait,
    When,
    Write,
    action_name,
    plan_name,
)
from lisac.front.quantities import Quantities
from lisac.front.rules import check_write
from lisac.front.symbols import Scope, Symbol
from lisac.ir.expressions import Ref
from lisac.ir.sentences import key

Header = TypeVar("Header")


class Site(NamedTuple):
    """Where in an expanded plan a statement stands."""

    scope: Scope
    calls: tuple[str, ...] = ()
    rewards: tuple[Reward, ...] = ()
    """Those of the calls around it."""
    depth: int = 0

    def within(self, ruled_out: bool = False) -> "Site":
        return self._replace(scope=self.scope.unless(ruled_out), depth=self.depth + 1)


class Plans:
    def __init__(self, entries: Entries, expressions: Expressions, quantities: Quantities) -> None:
        self._entries, self._expressions, self._quantities = entries, expressions, quantities
        self._problems, self._symbols = expressions.problems, expressions.symbols
        self._sentences = expressions.sentences
        self.procedures: dict[str, tuple[syntax.Procedure, Scope]] = {}
        self.extensions: dict[type, Callable[[Any, Scope], Act]] = {}
        """The meaning of each kind of step that a team adds."""
        self.expansions: dict[type, Callable[[Any, syntax.Step, Scope], syntax.Block]] = {}
        """The same, for those that stand for several steps."""
        self._titles: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._written: list[tuple[int, syntax.Plan, Scope]] = []
        self._initial: dict[str, list[tuple[syntax.InitialSteps, Scope]]] = {}
        self._resources: dict[str, str] = {}
        self._resource_spans: dict[str, Span] = {}
        self._expanded: set[str] = set()
        self._numbers = count(1)
        self._skipped = 0

    # ---- Names

    def declare(self) -> None:
        self._entries.check(syntax.Action, lambda n, at: self._callable(n.sentence, at, "action"))
        self._entries.check(syntax.Procedure, self._procedure)
        for line, scope in self._entries.of(syntax.InitialSteps):
            self._initial.setdefault(scope.agent, []).append((line, scope))
            self._symbols.add_plan(plan_name(0, scope.agent), 0)
        for plan, scope in self._entries.of(syntax.Plan):
            self._written.append((self._number(plan, scope), plan, scope))

    def _number(self, plan: syntax.Plan, scope: Scope) -> int:
        self._counts[scope.agent] += 1
        self._symbols.first_plans.setdefault(scope.agent, plan.span)
        number = self._counts[scope.agent]
        name = plan_name(number, scope.agent)
        for title in _headers(plan, syntax.Title)[:1]:
            with suppress(Skip):
                sentence = self._titles[name] = self._sentences.declared(title.sentence, scope)
                symbol = Symbol(name, sentence, "plan", False, title.sentence.span)
                self._symbols.declare(self._symbols.plans, symbol)
        self._symbols.add_plan(name, number)
        return number

    def _callable(self, node: syntax.Sentence, scope: Scope, kind: str) -> Symbol:
        sentence = self._sentences.declared(node, scope)
        symbol = Symbol(action_name(sentence), sentence, kind, False, node.span)
        return self._symbols.declare(self._symbols.actions, symbol)

    def _procedure(self, node: syntax.Procedure, scope: Scope) -> None:
        self.procedures[self._callable(node.sentence, scope, "procedure").name] = (node, scope)

    # ---- Plans

    def check(self) -> tuple[Plan, ...]:
        plans = []
        for agent, initial in self._initial.items():
            self._numbers = count(1)
            body = tuple(item for line, at in initial for item in self._block(line.body, Site(at)))
            plans.append(Plan(0, "", None, 0, 0, (), body, initial[0][0].span, agent))
        plans += [self._plan(*written) for written in self._written]
        for name, (procedure, scope) in self.procedures.items():
            if name not in self._expanded:
                self._block(procedure.body, Site(scope, (name,)))
        for name, span in self._resource_spans.items():
            if (parts := name.split(" and "))[1:] and self._resources.keys() & parts:
                title = "this is one resource, but a part of its name is another"
                self._problems.report(title, span, "separate resources with commas, or rename it")
        return tuple(plans)

    def generate(self, node: syntax.Plan, scope: Scope) -> Plan:
        """A plan that nobody wrote, numbered after the agent's others."""
        return replace(self._plan(self._number(node, scope), node, scope), generated=True)

    def _plan(self, number: int, node: syntax.Plan, scope: Scope) -> Plan:
        for span, _ in (*_headers(node, syntax.Title)[1:], *_headers(node, syntax.Priority)[1:]):
            self._problems.report("this plan has one of these already", span, "remove one")
        head, trigger, priority = node.head, None, 0
        resources: dict[str, None] = {}
        for header in node.headers:
            with suppress(Skip):
                if isinstance(header, syntax.Priority):
                    priority = self._expressions.integer(header.value, scope)
                elif isinstance(header, syntax.Uses):
                    for used in header.resources:
                        name = self._sentences.declared(used, scope)
                        resources[self._resources.setdefault(key(name), name)] = None
                        self._resource_spans.setdefault(key(name), used.span)
        if isinstance(head, syntax.OnEvent):
            with suppress(Skip):
                trigger = self._trigger(head.trigger, scope)
        context = self._expressions.condition(head.context, scope) if head.context else 1
        self._numbers = count(1)
        body = self._block(node.body, Site(scope.unless(context == 0)))
        title, uses = self._titles.get(plan_name(number, scope.agent), ""), tuple(resources)
        return Plan(number, title, trigger, context, priority, uses, body, head.span, scope.agent)

    def _trigger(
        self, node: syntax.Added | syntax.Removed | syntax.Extension, scope: Scope
    ) -> Trigger:
        if not isinstance(node, syntax.Extension):
            belief = self._sentences.one(self._symbols.beliefs, node.sentence, scope, "reads")
            return Trigger(belief.name, isinstance(node, syntax.Added))
        happens = self._expressions.condition(node, scope)
        if not isinstance(happens, Ref):
            raise Skip
        return Trigger(happens.name, added=True)

    # ---- Statements

    def _block(self, nodes: Iterable[syntax.Statement], site: Site) -> Block:
        items: list[Step | When | Repeat] = []
        for node in nodes:
            self._problems.spend("steps", 1, node.span)
            try:
                items += self._statement(node, site)
            except Skip:
                self._skipped += not site.scope.dead
        return tuple(items)

    def _statement(self, node: syntax.Statement, site: Site) -> Block:
        if site.depth > limits.NESTING:
            title = f"blocks and calls are nested more deeply than the limit of {limits.NESTING}"
            raise self._problems.report(title, node.span, "split the work between several plans")
        match node:
            case syntax.When(span, test, then, otherwise):
                holds = self._expressions.condition(test, site.scope)
                first = self._block(then, site.within(ruled_out=holds == 0))
                second = self._block(otherwise or (), site.within(ruled_out=holds == 1))
                return (When(holds, first, second, span),)
            case syntax.Repeat(span, body, until):
                skipped = self._skipped
                block = self._block(body, site.within())
                done = self._expressions.condition(until, site.scope)
                if _always_steps(block):
                    return (Repeat(block, done, span),)
                if self._skipped > skipped or (site.scope.dead and body):
                    raise Skip
                keyword = Span(span.source, span.start, span.start + len("repeat"))
                hint = "put a step on every path through it; to do nothing until then, `wait until`"
                raise self._problems.report("this loop can go round without a step", keyword, hint)
            case syntax.Step(_, syntax.Extension(_, inner)) if type(inner) in self.expansions:
                return self._block(self.expansions[type(inner)](inner, node, site.scope), site)
            case syntax.Step():
                return self._step(node, site)

    def _step(self, node: syntax.Step, site: Site) -> Block:
        scope = site.scope
        earnings = [option for option in node.options if isinstance(option, syntax.Earning)]
        rewards = site.rewards + self._quantities.earnings(earnings, scope)
        effect = self._effect(node.effect, scope)
        is_call = isinstance(effect, Do) and effect.action in self.procedures
        within = self._within(node, scope, isinstance(effect, Do | Wait) and not is_call)
        if not (is_call and isinstance(effect, Do)):
            return (Step(next(self._numbers), effect, within, rewards, site.calls, node.span),)
        for earning in earnings:
            if not earning.per_cycle:
                hint = "put it on one of the procedure's steps, or write `per cycle`"
                self._problems.report(
                    "a call is not a step, so it cannot earn once", earning.span, hint
                )
        return self._expand(effect.action, node.span, site._replace(rewards=rewards))

    def _effect(
        self,
        node: syntax.Call | syntax.Wait | syntax.Stop | syntax.Change | syntax.Extension,
        scope: Scope,
    ) -> Write | Do | Wait | Stop | Act:
        match node:
            case syntax.Extension(_, inner):
                return self.extensions[type(inner)](inner, scope)
            case syntax.Call(_, sentence):
                return Do(
                    self._sentences.one(self._symbols.actions, sentence, scope, "writes").name
                )
            case syntax.Wait(_, until):
                return Wait(self._expressions.condition(until, scope))
            case syntax.Stop(_, sentence):
                plan = self._sentences.one(self._symbols.plans, sentence, scope, "writes")
                return Stop(self._symbols.plan_numbers[plan.name])
        return check_write(node, scope, self._expressions)

    def _within(self, node: syntax.Step, scope: Scope, allowed: bool) -> int | None:
        options = [option for option in node.options if isinstance(option, syntax.Within)]
        for extra in options[allowed:]:
            hint = "only an action or a `wait` takes one; in a procedure, put it on those steps"
            self._problems.report("`within` cannot stand here", extra.span, hint)
        for span, cycles in options[:allowed]:
            limit = self._expressions.integer(cycles, scope)
            return self._quantities.delay(limit, span, "write `within 1` or more")
        return None

    def _expand(self, name: str, span: Span, site: Site) -> Block:
        self._expanded.add(name)
        if name in site.calls:
            circle = " -> ".join([*site.calls[site.calls.index(name) :], name])
            title = f"procedures call one another in a circle: {circle}"
            raise self._problems.report(title, span, "use `repeat ... until` to do it again")
        procedure, scope = self.procedures[name]
        inside = Site(
            scope.unless(site.scope.dead), (*site.calls, name), site.rewards, site.depth + 1
        )
        return self._block(procedure.body, inside)


def _headers(plan: syntax.Plan, kind: type[Header]) -> list[Header]:
    return [header for header in plan.headers if isinstance(header, kind)]


def _always_steps(block: Block) -> bool:
    return any(
        not isinstance(item, When) or (_always_steps(item.then) and _always_steps(item.otherwise))
        for item in block
    )
