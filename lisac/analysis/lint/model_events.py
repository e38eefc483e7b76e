"""Events that are lost, and the work that is then left undone.

Contexts exist to turn events down, so a drop is a finding only where something is lost by it.
"""

from collections.abc import Iterator
from functools import partial

from lisac.analysis.lint.facts import conjuncts, warning
from lisac.analysis.lint.source_events import overlapping_fallback
from lisac.analysis.lint.watch import Explored, Suspicion, Watch, endless_waits, running, where
from lisac.front.program import Plan, Rule, Trigger, Write, steps
from lisac.ir.expressions import Expr, Ref, any_of, both, either, negate
from lisac.lower.plans import under_way
from lisac.solve.reach import Mask

NO_PLAN, STILL_RUNNING = "no plan applies", "its plan is still running"


def lost_events(watch: Watch) -> Iterator[Suspicion]:
    for plans in watch.facts.triggered.values():
        event = _Event(watch, plans)
        if event.dropped != 0:
            yield event.missed()
        yield from event.overlooked()
        yield from event.fallbacks()
        if event.trigger.added and event.belief in watch.facts.notes:
            yield from event.added_again()
            if event.belief in watch.facts.removed:
                yield event.left_undone()


def endless_waiting(watch: Watch) -> Iterator[Suspicion]:
    for plan in watch.facts.program.plans:
        for step in endless_waits(plan):
            title = f"{_who(plan)} can wait here for ever, with nothing else left to do"
            hint = "add `within` and a number of cycles, and then say what to do instead"
            trap = warning("idle-for-ever", title, step.span, hint, plan.name)
            away, busy = watch.state(negate(under_way(plan, step))), watch.busy(plan.agent)
            yield Suspicion(trap, partial(_stuck, away=away, busy=busy), [away, busy])


def _stuck(seen: Explored, away: Expr, busy: Expr) -> Mask:
    states = ~seen[away] & seen.never_again(busy)
    return states & seen.never_again(away) if states.any() else states


def _who(plan: Plan) -> str:
    return plan.agent or "the agent"


class _Event:
    def __init__(self, watch: Watch, plans: list[Plan]) -> None:
        assert plans[0].trigger
        self.trigger: Trigger = plans[0].trigger
        self.belief, self.name = self.trigger.belief, self.trigger.name
        self._watch, self._facts, self._plans = watch, watch.facts, plans
        self._busy = watch.busy(plans[0].agent)
        self._level = Ref(self.belief) if self.trigger.added else negate(Ref(self.belief))
        self._context = any_of(plan.context for plan in plans)
        drops = watch.signal("dropped", self.name, NO_PLAN) if self._context != 0 else 0
        self.dropped = watch.flag(drops)
        self._pending: Expr = 0
        """It was dropped, and its belief has not changed since."""
        if drops != 0 and self.belief not in self._facts.givers:
            lasts = watch.after(self._level)
            self._pending = watch.variable(lambda pending: both(lasts, either(drops, pending)))

    def missed(self) -> Suspicion:
        watch = self._watch
        too_late = watch.state(both(self._pending, self._context, negate(self.dropped)))
        applies = watch.state(self._context)
        is_occurrence = self.trigger.added and self._facts.is_pulse(self.belief)

        def states(seen: Explored) -> Mask:
            lost = seen[self.dropped]
            lost = lost if is_occurrence else lost & seen.never_again(self._busy)
            return seen[too_late] | (lost & seen.can_reach(seen[applies]) if lost.any() else lost)

        title = f"{self.name} is dropped because no context holds yet, and is not raised again"
        title += " when one does"
        level = self.belief if self.trigger.added else f"~{self.belief}"
        hint = f"to wait for the context, write `Whenever {level} and ...`"
        if is_occurrence or self.belief in self._facts.givers:
            hint = f"keep it in a note, `If {level} then +^[...]`, for a `Whenever` plan to handle"
        trap = warning("missed-event", title, self._plans[0].span, hint, self.belief)
        return Suspicion(trap, states, [self.dropped, too_late, applies, self._busy])

    def overlooked(self) -> Iterator[Suspicion]:
        """Its plan was applicable, and still could not start."""
        watch, facts = self._watch, self._facts
        hint = "keep the request in a note or a counter, and work it off with a `Whenever` plan"
        for plan in self._plans:
            title = f"{self.name} is dropped because another plan holds what this one uses"
            trap = warning("dropped-event", title, plan.span, hint, plan.name)
            yield where(trap, watch.flag(watch.signal("refused", plan.name)))
            if plan.number in facts.runners.get(self.belief, ()) or not self._each_counts(plan):
                continue
            title = f"{self.name} is dropped because this plan is still running from the last one"
            trap = warning("dropped-event", title, plan.span, hint, plan.name)
            busy = watch.signal("dropped", self.name, STILL_RUNNING)
            yield where(trap, watch.flag(both(busy, watch.after(running(plan)))))

    def _each_counts(self, plan: Plan) -> bool:
        """Whether each event is a piece of work, and not just news of a lasting condition."""
        facts, kind = self._facts, self._facts.beliefs[self.belief].kind
        if any(isinstance(s.effect, Write) and s.effect.how == "add" for s in steps(plan.body)):
            return True
        is_goal = kind == "note" and (facts.is_only_a_goal(self.belief) or self._removes(plan))
        return self.trigger.added and (is_goal or kind == "feedback" or facts.is_pulse(self.belief))

    def _removes(self, plan: Plan) -> bool:
        removal = Write((self.belief,), 0, "set", 0)
        return any(step.effect == removal for step in steps(plan.body))

    def fallbacks(self) -> Iterator[Suspicion]:
        watch = self._watch
        parts = {plan.name: set(conjuncts(plan.context)) - {1} for plan in self._plans}
        for plan in self._plans:
            level = (other for other in self._plans if other.priority == plan.priority)
            if narrower := [other for other in level if parts[plan.name] < parts[other.name]]:
                applies = watch.at_selection(any_of(other.context for other in narrower))
                chosen = watch.flag(both(watch.signal("started", plan.name), applies))
                yield where(overlapping_fallback(plan, narrower[0]), chosen)

    def added_again(self) -> Iterator[Suspicion]:
        watch, goal = self._watch, self.belief
        consumers = [plan for plan in self._plans if self._removes(plan)]
        if not (consumers or self._facts.is_only_a_goal(goal)):
            return
        wanted = both(
            Ref(goal), watch.at_selection(both(Ref(goal), self._context)), negate(self._pending)
        )
        title = f"{goal} is added while it still holds, which raises no event, so no plan starts"
        hint = f"write -{goal} as the first step of each of its plans, or use `Whenever`"
        for adder, span in self._facts.adders.get(goal, ()):
            if isinstance(adder, Rule):
                writes = adder.write.members == (goal,)
                adds = both(watch.after(adder.condition), negate(watch.before(adder.condition)))
            else:
                addition = Write((goal,), 0, "set", 1)
                places = [s for s in steps(adder.body) if s.span == span and s.effect == addition]
                writes, adds = True, any_of(under_way(adder, step) for step in places)
            # A request that comes while its plan is at work is served by that work.
            served = any_of(running(plan) for plan in consumers if plan is not adder)
            excused = either(served, watch.signal("contested", goal))
            if writes:
                trap = warning("goal-never-removed", title, span, hint, goal)
                yield where(trap, watch.flag(both(adds, wanted, negate(excused))))

    def left_undone(self) -> Suspicion:
        watch, goal = self._watch, self.belief
        held, pending = watch.state(Ref(goal)), watch.state(self._pending)
        handled: Expr = 1
        if pending != 0:
            starts = any_of(watch.signal("started", plan.name) for plan in self._plans)
            handled = watch.variable(lambda earlier: either(earlier, starts))
        handled = watch.state(handled)

        def states(seen: Explored) -> Mask:
            # Once its plan has run, a context that turns the goal down is the end of a loop. And a
            # note that is left on every run is a record, not a goal.
            undone = seen[pending] & ~seen[handled] & seen[handled].any()
            idle = seen.never_again(self._busy)
            if (idle & ~seen[held]).any():
                undone |= seen[held] & ~seen[pending]
            return undone & idle

        title = f"{_who(self._plans[0])} can become idle for ever while the goal {goal} still holds"
        hint = f"to keep trying, write `Whenever {goal} ...`; to give up, write -{goal}"
        trap = warning("idle-for-ever", title, self._plans[0].span, hint, goal)
        causes = {(code, goal) for code in ("missed-event", "goal-never-removed")}
        causes |= {(code, p.name) for code in ("dropped-event", trap.code) for p in self._plans}
        return Suspicion(
            trap, states, [held, pending, handled, self._busy], unless=frozenset(causes)
        )
