"""Stage 5: how the index of each plan moves, and what its steps earn."""

from collections.abc import Mapping
from dataclasses import dataclass

from lisac.front.program import (
    Act,
    Block,
    Do,
    Plan,
    Program,
    Repeat,
    Step,
    Stop,
    Wait,
    When,
    doing_name,
    plan_name,
    steps,
)
from lisac.ir.expressions import Expr, Ref, any_of, both, choose_if, either, equals, negate, op
from lisac.lower.code import Code, View
from lisac.lower.sensing import Execution
from lisac.lower.subjects import quote


def under_way(plan: Plan, step: Step) -> Expr:
    return equals(Ref(plan.name), step.number)


class Positions:
    """Where in the plans each action and procedure stands, and who can stop each plan."""

    def __init__(self, program: Program) -> None:
        names = [*(action.name for action in program.actions), *program.procedures]
        self.steps: dict[str, list[tuple[Plan, Step]]] = {doing_name(name): [] for name in names}
        self.stops: dict[str, list[Expr]] = {}
        for plan in program.plans:
            for step in steps(plan.body):
                action = [step.effect.action] if isinstance(step.effect, Do) else []
                for name in (*action, *step.procedures):
                    self.steps[doing_name(name)].append((plan, step))
                if isinstance(step.effect, Stop):
                    stopped = plan_name(step.effect.plan, plan.agent)
                    self.stops.setdefault(stopped, []).append(under_way(plan, step))

    def doing(self, name: str, index: View = Ref) -> Expr:
        return any_of(equals(index(plan.name), step.number) for plan, step in self.steps[name])

    def view(self, code: Code, values: View, suffix: str = "") -> View:
        """`values`, with each `doing` worked out from its plan indices."""
        known: dict[str, Expr] = {}

        def read(name: str) -> Expr:
            if name not in self.steps:
                return values(name)
            if name not in known:
                known[name] = code.let(name + suffix, self.doing(name, values))
            return known[name]

        return read

    def can_abandon(self, action: str) -> bool:
        """Whether a plan can leave the action before it ends."""
        return any(
            step.within or plan.resources or plan.name in self.stops
            for plan, step in self.steps[doing_name(action)]
        )


class Route:
    """The step that a plan comes to next, past the branches and loops, which take no cycle.

    Where deciding a branch is a fault, the step is minus that fault's number.
    """

    def __init__(self, code: Code, plan: Plan, view: View) -> None:
        self._code, self._plan, self._view = code, plan, view
        self.after: dict[int, Expr] = {}
        self.first = self._follow(plan.body, 0, link=True)

    def checked(self, step: Expr, when: Expr = 1) -> Expr:
        self._code.fail(choose_if(when, op("max", op("-", 0, step), 0), 0))
        return self._code.simplified(op("max", step, 0))

    def _follow(self, block: Block, then: Expr, link: bool) -> Expr:
        for item in reversed(block):
            match item:
                case Step():
                    if link:
                        self.after[item.number] = then
                    then = item.number
                case When():
                    branches = (self._follow(b, then, link) for b in (item.then, item.otherwise))
                    then = self._branch(item.condition, *branches)
                case Repeat():
                    # Every path through the body meets a step, so its start needs no sequel.
                    start = self._follow(item.body, 0, link=False)
                    if link:
                        self._follow(item.body, self._branch(item.until, then, start), link)
                    then = start
        return then

    def _branch(self, condition: Expr, then: Expr, otherwise: Expr) -> Expr:
        value, fault = self._code.split(condition, self._view)
        taken = choose_if(value, then, otherwise)
        step = choose_if(op("!=", fault, 0), op("-", 0, fault), taken)
        return self._code.let(f"{self._plan.name} branch", step)


@dataclass(frozen=True)
class Progress:
    """A plan after stage 5."""

    route: Route
    index: Expr
    stopped: Expr
    timed_out: Mapping[int, Expr]
    """For each step with a limit, whether this cycle ends it for that reason."""
    timer: Expr
    waits_on: Expr
    """It is still at a step with a limit."""
    ends: Mapping[int, Expr]
    """For each step, whether this cycle ends it if it is under way."""


def advance(
    code: Code, plan: Plan, view: View, executions: Mapping[str, Execution], stopped: Expr
) -> Progress:
    route = Route(code, plan, view)
    all_steps = list(steps(plan.body))
    limit = max((step.within or 1 for step in all_steps), default=1)
    timer = code.timer(plan.name, "timer", limit - 1)
    options: list[Expr] = [0]
    timed_out, waiting, endings = {}, [], {}
    for step in all_steps:
        here = under_way(plan, step)
        done = earns = ends = _is_done(code, plan, step, view, executions)
        if step.within:
            ends = either(done, op(">=", timer, step.within - 1))
            earns = done if isinstance(step.effect, Do) else ends
            late = both(here, negate(done), op(">=", timer, step.within - 1))
            timed_out[step.number] = late
            code.signal("timed out", plan.name, late, quote(step.span))
            waiting.append(both(here, negate(ends)))
        for reward in step.rewards:
            when = here if reward.per_cycle else both(here, earns)
            code.earn(reward.name, when, reward.amount, plan.name)
        endings[step.number] = ends
        options.append(op("if", ends, route.after[step.number], step.number))
    moved = op("if", stopped, 0, op("pick", Ref(plan.name), *options))
    index = route.checked(code.let(f"{plan.name} advanced", moved))
    index = code.let(f"{plan.name} advanced", index)
    was_running = op("!=", Ref(plan.name), 0)
    code.signal("stopped", plan.name, both(was_running, stopped))
    code.signal("finished", plan.name, both(was_running, negate(stopped), equals(index, 0)))
    waits_on = both(any_of(waiting), negate(stopped))
    return Progress(route, index, stopped, timed_out, timer, waits_on, endings)


def is_given_up(places: list[tuple[Plan, Step]], progress: Mapping[str, Progress]) -> Expr:
    """Whether an action timed out, and no plan that stood at it still waits for it."""
    late = [progress[plan.name].timed_out.get(step.number, 0) for plan, step in places]
    waits = (
        both(under_way(plan, step), negate(is_late), negate(progress[plan.name].stopped))
        for (plan, step), is_late in zip(places, late, strict=True)
    )
    return both(any_of(late), negate(any_of(waits)))


def _is_done(
    code: Code, plan: Plan, step: Step, view: View, executions: Mapping[str, Execution]
) -> Expr:
    match step.effect:
        case Do(action):
            return executions[action].ended
        case Wait(until) | Act(until=until):
            holds = code.evaluate(until, view, under_way(plan, step))
            return code.let(f"{plan.name} wait {step.number} over", holds)
    return 1
