"""The reasoning cycle, written once: from a checked program to the model that all readers take."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath

from lisac.diagnostics import Diagnostic, LisaError
from lisac.front.program import Plan, Program, Trigger, Write, doing_name, steps
from lisac.ir.expressions import Expr, Ref, any_of, both, either, negate, op
from lisac.ir.formulas import Property, Query, map_conditions
from lisac.ir.nodes import CYCLES, Fault, Forecast, Model, Stage, Statement, forecast_reason
from lisac.ir.quantities import ONE
from lisac.ir.verify import own_mistakes, verify
from lisac.lower import Select, selection
from lisac.lower.code import Code, View
from lisac.lower.plans import Positions, advance, is_given_up, under_way
from lisac.lower.sensing import arrivals, choose_freely, sense_action, sense_percept
from lisac.lower.start import initial_values
from lisac.lower.store import Store
from lisac.lower.subjects import CYCLE, file_of, subjects, variables


def lower(program: Program, select: Select | None = None) -> Model:
    """The program's model, which has passed the verifier."""
    model = lower_unverified(program, select)
    with own_mistakes():
        verify(model)
    return model


def lower_unverified(program: Program, select: Select | None) -> Model:
    if program.team:
        from lisac.lower.teams.attention import AttentiveCycle
        from lisac.lower.teams.cycle import TeamCycle

        kind = AttentiveCycle if program.team.memories else TeamCycle
        return kind(program, program.team, select).model()
    return Cycle(program, select).model()


class Cycle:
    def __init__(self, program: Program, select: Select | None) -> None:
        self.program, self.select = program, select
        self.reasons: list[str] = []
        self.code, self.init_code = Code(), Code("initial ")
        for variable in variables(program):
            self.code.declare(variable)
        self.positions = Positions(program)
        self.initial = initial_values(self.init_code, program, self.positions, self._derived_start)
        self.before = self.positions.view(self.code, Ref)
        self.store = Store(self.code, program, self.before)
        self.events: dict[Trigger, list[Plan]] = {}
        for plan in program.plans:
            if plan.trigger:
                self.events.setdefault(plan.trigger, []).append(plan)

    def _derived_start(self, values: Mapping[str, Expr]) -> dict[str, Expr]:
        """More of state 0, which follows from the initial beliefs and counters."""
        return {}

    def model(self) -> Model:
        program = self.program
        properties = tuple(map(self.over_variables, program.properties))
        forecasts = tuple(Forecast(p.name, self.over_variables(p)) for p in program.forecasts)
        stages = tuple(stage for stage in self.stages() if stage.statements)
        _require_optima(program, self.reasons)
        return Model(
            source=PurePath(program.source.name).name,
            constants=program.constants,
            subjects=tuple(subjects(program)),
            variables=tuple(self.code.variables),
            init=self.init(),
            stages=stages,
            rewards=program.rewards,
            properties=properties,
            nondeterminism=(*self.reasons, *(forecast_reason(f.subject) for f in forecasts)),
            faults=tuple(
                Fault(g.title, g.span.line, g.span.column, file_of(program, g.span))
                for g in program.guards
            ),
            forecasts=forecasts,
        )

    def stages(self) -> Iterator[Stage]:
        code = self.code
        property_checks, code.statements = code.statements, []
        self._choose_free_percepts()
        yield code.stage("choose free percepts")
        code.statements += property_checks
        self._sense()
        yield code.stage("sense")
        yield from self._think()
        raised = self._raise_events()
        yield code.stage("raise events")
        self._advance()
        yield code.stage("advance")
        self._start(self._select(raised))
        yield code.stage("select")

    def init(self) -> tuple[Statement, ...]:
        for variable in self.code.variables:
            self.init_code.assign(Ref(variable.name), self.initial.get(variable.name, 0))
        return tuple(self.init_code.statements)

    def over_variables(self, property: Property) -> Property:
        def view(name: str) -> Expr:
            return self.positions.doing(name) if name in self.positions.steps else Ref(name)

        formula = map_conditions(property.formula, lambda atom: self.code.evaluate(atom, view))
        return replace(property, formula=formula)

    def _choose_free_percepts(self) -> None:
        free = [percept.belief for percept in self.program.percepts if not percept.cases]
        self.reasons += [f"the percept {belief} is free" for belief in free]
        for belief in (*free, *(forecast.name for forecast in self.program.forecasts)):
            self._sensed(belief, choose_freely(self.code, belief))

    def _sense(self) -> None:
        code, program = self.code, self.program
        code.earn(CYCLES, 1, ONE, CYCLE)
        for percept in program.percepts:
            for reward in percept.rewards:
                code.earn(reward.name, Ref(percept.belief), reward.amount, percept.belief)
            if percept.cases:
                self._sensed(percept.belief, sense_percept(code, percept, self.before))
        self.executions = {}
        for action in program.actions:
            execution = sense_action(
                code, action, self.before(doing_name(action.name)), self.before
            )
            self.executions[action.name] = execution
            if not self.positions.can_abandon(action.name):
                execution.carry_on(code, 1)
        arrived = arrivals(list(self.executions.values()))
        for belief in program.beliefs:
            if belief.kind == "feedback":
                self._sensed(belief.name, arrived.get(belief.name, 0))

    def _sensed(self, belief: str, value: Expr) -> None:
        self.code.assign(Ref(belief), self.store.put(belief, value))

    def _think(self) -> Iterator[Stage]:
        self._take_notes()
        yield self.code.stage("take notes")
        self.store.reason(self.program.rules)
        self._keep()
        yield self.code.stage("reason")

    def _take_notes(self) -> None:
        self.store.take_notes(self._writes())

    def _writes(self) -> Iterator[tuple[Expr, Write]]:
        return (
            (under_way(plan, step), step.effect)
            for plan in self.program.plans
            for step in steps(plan.body)
            if isinstance(step.effect, Write)
        )

    def _keep(self) -> None:
        written = [b.name for b in self.program.beliefs if b.kind in ("note", "defined")]
        for name in (*written, *(counter.name for counter in self.program.counters)):
            self.code.assign(Ref(name), self.store.read(name))

    def _raise_events(self) -> dict[Trigger, Expr]:
        """Stage 4, for the events that some plan waits for."""
        code = self.code
        held_at_first = {t for t in self.events if self.initial[t.belief] != 0}
        first = code.timer(CYCLE, "is first", int(bool(held_at_first)))
        code.assign(first, 0)
        if isinstance(first, Ref):
            self.initial[first.name] = 1
        feedback = {b.name for b in self.program.beliefs if b.kind in ("feedback", "heard")}
        raised = {}
        for trigger in self.events:
            was = both(Ref(trigger.belief), negate(first) if trigger in held_at_first else 1)
            now = self.store.read(trigger.belief)
            if trigger.added:
                happens = now if trigger.belief in feedback else both(now, negate(was))
            else:
                happens = both(was, negate(now))
            raised[trigger] = code.let(f"{trigger.name} raised", happens)
            code.signal("raised", trigger.name, raised[trigger])
        return raised

    def _advance(self) -> None:
        self.progress = {}
        for plan in self.program.plans:
            stops = any_of(self.positions.stops.get(plan.name, ()))
            stopped = self.code.let(f"{plan.name} is stopped", stops)
            self.progress[plan.name] = advance(
                self.code, plan, self.store.read, self.executions, stopped
            )

    def _advanced_view(self) -> View:
        progress = self.progress
        return self.positions.view(
            self.code,
            lambda name: progress[name].index if name in progress else self.store.read(name),
            " advanced",
        )

    def _select(self, raised: dict[Trigger, Expr]) -> dict[str, Expr]:
        """When each plan is chosen."""
        code, view = self.code, self._advanced_view()
        chosen: dict[str, Expr] = {}
        for plan in self.program.plans:
            if plan.number and not plan.trigger:
                chosen |= selection.candidates(code, [plan], 1, view, None)
        ranges = code.ranges | dict.fromkeys(self.positions.steps, (0, 1))
        contests = {event: selection.rivals(plans, ranges) for event, plans in self.events.items()}
        for trigger, plans in self.events.items():
            rivals = contests[trigger]
            chosen |= selection.candidates(code, plans, raised[trigger], view, trigger.name, rivals)
        for name in chosen:
            chosen[name] = code.let(f"{name} can start", chosen[name])
        for trigger, rivals in contests.items():
            if rivals:
                can_start = {plan.name: chosen[plan.name] for plan in rivals}
                chosen |= selection.choose(code, trigger.name, can_start, self.select)
                if self.select is None:
                    self.reasons.append(f"plans {_listed(rivals)} compete for {trigger.name}")
        return chosen

    def _start(self, chosen: dict[str, Expr]) -> None:
        code, indices, preempted = self.code, {}, {}
        self.starts: dict[str, Expr] = {}
        started = selection.start(code, self.program.plans, chosen, self.progress)
        for plan, index, starts, ousted in started:
            indices[plan.name], self.starts[plan.name] = index, starts
            preempted[plan.name] = ousted
            code.assign(Ref(plan.name), index)
            timer, waits_on = self.progress[plan.name].timer, self.progress[plan.name].waits_on
            if timer != 0:
                later = op("min", op("+", timer, 1), code.interval(timer)[1])
                code.assign(timer, op("if", both(waits_on, negate(ousted)), later, 0))
        for name, execution in self.executions.items():
            stands = self.positions.doing(doing_name(name), indices.__getitem__)
            given_up: Expr = 0
            if self.positions.can_abandon(name):
                places = self.positions.steps[doing_name(name)]
                given_up = is_given_up(places, self.progress, preempted)
                given_up = code.let(f"{name} given up", given_up)
                wanted = code.let(f"{name} still wanted", both(stands, negate(given_up)))
                execution.carry_on(code, wanted)
                unfinished = both(execution.running, negate(execution.ended))
                code.signal("cancelled", name, both(unfinished, negate(wanted)))
            afresh = either(negate(execution.running), execution.ended, given_up)
            code.signal("begun", name, both(stands, afresh))


def _listed(plans: list[Plan]) -> str:
    *others, last = [str(plan.number) for plan in plans]
    return f"{', '.join(others)} and {last}"


def _require_optima(program: Program, reasons: list[str]) -> None:
    """A forecast is one number, so on an MDP it must say which."""
    spans = {belief.name: belief.span for belief in program.beliefs}
    problems = [
        Diagnostic(
            f"the forecast {forecast.name} must say min or max, because {reasons[0]}",
            spans[forecast.name],
            "write Pmin or Pmax (Rmin or Rmax for a reward)",
        )
        for forecast in program.forecasts
        if reasons and isinstance(forecast.formula, Query) and not forecast.formula.optimum
    ]
    if problems:
        raise LisaError(*problems)
