"""Stands real skills in for draws, and says where they or the world depart from the model."""

import reprlib
import time
from collections.abc import Callable
from functools import partial

from lisac.diagnostics import refusal
from lisac.ir.nodes import FLIPS, HOLDS, RUNNING, WAITS, Draw
from lisac.ir.sentences import key, typed
from lisac.runtime.cycles import Cycle, Incident, IncidentKind, Narrator
from lisac.runtime.expectations import ActionExpectation, PerceptExpectation
from lisac.runtime.interpreter import Hook, Point, Situation, State
from lisac.runtime.skills import Skill, Skills, bind, describe
from lisac.runtime.workers import Call, Workers


class Live:
    """In each cycle: `sense`, then the interpreter with `hooks`, then `act`."""

    def __init__(self, narrator: Narrator, skills: Skills, report: Callable[[Incident], None]):
        self.narrator, self.report, self.patience = narrator, report, skills.patience
        self.workers = Workers(skills.patience, skills.inline)
        self._finalisers = skills.finalisers
        self._percepts: list[_Percept] = []
        self._actions: dict[str, _Action] = {}
        self.hooks: dict[int, Hook] = {}
        bound = bind(skills, narrator.model)
        self.real = frozenset(bound)
        for position, point in enumerate(narrator.interpreter.cycle.points):
            if not (skill := bound.get(point.statement.subject)):
                continue
            if skill.kind == "action":
                action = self._actions[point.statement.subject] = _Action(self, point, skill)
                self.hooks[position] = action.outcome
            else:
                self._percepts.append(_Percept(self, point, skill))
                self.hooks[position] = self._percepts[-1].outcome

    def sense(self, state: State) -> None:
        # Results first: a feedback then never comes with readings from before its action ended.
        for action in self._actions.values():
            action.collect()
        for percept in self._percepts:
            percept.read(state)

    def act(self, cycle: Cycle) -> None:
        if cycle.number:
            for percept in self._percepts:
                percept.judge(cycle.before)
            for running in self._actions.values():
                running.judge()
        signals = self.narrator.interpreter.block(cycle.number).signals
        beginning = []
        for position in cycle.transition[2]:
            if action := self._actions.get(signals[position].subject):
                action.stop()
                if signals[position].kind == "begun":
                    beginning.append(action)
        # All that ends is cancelled before anything begins, as they may share hardware.
        for action in beginning:
            action.begin(cycle.state)

    def close(self) -> None:
        try:
            for call in self.workers.settle():
                self._abandon(call)
        finally:
            for finaliser in reversed(self._finalisers):
                call = Call("a shutdown function")
                self.workers.start(call, finaliser, blocking=False)
                if not call.done.wait(call.began + self.patience - time.monotonic()):
                    self._abandon(call)
                elif call.error:
                    self.report(
                        Incident("failed", "", f"{call.name} raised {describe(call.error)}")
                    )
            self.workers.close()

    def _abandon(self, call: Call) -> None:
        message = f"{call.name} did not stop within {self.patience:g} s, and is left behind"
        self.report(Incident("unresponsive", "", message))


class _Binding:
    def __init__(self, live: Live, point: Point, skill: Skill) -> None:
        self.live, self.point, self.skill = live, point, skill
        self.subject = point.statement.subject
        self.call: Call | None = None
        self.reported: set[IncidentKind] = set()

    def launch(self, state: State) -> Call:
        call = self.call = Call(f"the skill for {self.subject}")
        arguments: dict[str, object] = dict(self.skill.arguments)
        for name in self.skill.wants:
            arguments[name] = self.live.narrator.view(state) if name == "view" else call.cancelled
        function = partial(self.skill.function, **arguments)
        if not self.live.workers.start(call, function, self.skill.blocking):
            problem = f"{call.name} has not returned after {self.live.patience:g} s"
            self.report("unresponsive", f"{problem}; it goes on beside the cycle, as if blocking")
        return call

    def report(self, kind: IncidentKind, message: str) -> None:
        """A trouble that lasts is reported when it begins."""
        if kind not in self.reported:
            self.reported.add(kind)
            self.live.report(Incident(kind, self.subject, message))


class _Percept(_Binding):
    def __init__(self, live: Live, point: Point, skill: Skill) -> None:
        super().__init__(live, point, skill)
        interpreter, statement = live.narrator.interpreter, point.statement
        self._slot = interpreter.slot[self.subject]
        self._held = self._reading = False
        self._expected = (
            PerceptExpectation(interpreter, statement) if isinstance(statement, Draw) else None
        )

    def read(self, state: State) -> None:
        self._held = self._reading = bool(state[self._slot])
        if self.call and self.call.done.is_set():
            self._take(self.call)
        if self.call is None:
            call = self.launch(state)
            if call.done.is_set() and not self.skill.blocking:
                self._take(call)
        elif time.monotonic() - self.call.began > self.live.patience:
            problem = f"{self.call.name} has not answered for {self.live.patience:g} s"
            self.report("unresponsive", f"{problem}; the belief keeps its value")

    def outcome(self, _: list[int], situation: Situation) -> int:
        if self._expected is None:
            return int(self._reading)
        if self._reading != self._held:
            return FLIPS
        # No sensor tells holding from waiting, so the timer in the state is only a guess.
        chances = self.point.chances(situation)
        return HOLDS if HOLDS in chances and WAITS not in chances else WAITS

    def judge(self, before: State) -> None:
        if self._expected is None:
            return
        flips = self._reading != self._held
        outcomes = (FLIPS,) if flips else (WAITS, HOLDS)
        if self._expected.admit(before, outcomes, otherwise=outcomes[0]):
            self.reported.discard("impossible")
        else:
            what = f"{'became' if flips else 'stayed'} {str(self._reading).lower()}"
            self.report("impossible", f"{self.subject} {what}, which its annotation rules out now")
        if flips:
            self.reported.discard("impossible")

    def _take(self, call: Call) -> None:
        self.call = None
        # NumPy's booleans and integers are welcome, without importing it.
        is_scalar = isinstance(call.result, int) or getattr(call.result, "shape", None) == ()
        if call.error:
            problem = f"{call.name} raised {describe(call.error)}"
            self.report("failed", f"{problem}; the belief keeps its value")
        elif is_scalar and call.result in (False, True):
            self._reading = bool(call.result)
            self.reported &= {"impossible"}
        else:
            problem = f"{call.name} returned {reprlib.repr(call.result)}, not True or False"
            self.report("undeclared", f"{problem}; the belief keeps its value")


class _Action(_Binding):
    def __init__(self, live: Live, point: Point, skill: Skill) -> None:
        super().__init__(live, point, skill)
        assert isinstance(point.statement, Draw)
        self._expected = ActionExpectation(live.narrator.interpreter, point.statement)
        self._endings = {
            outcome: subject.sentence if (subject := live.narrator.shown.get(name)) else name
            for outcome, name in enumerate(point.statement.outcomes)
            if outcome != RUNNING
        }
        # A member that runs alone has its own sentences, and their full names are good too.
        self._by_key = {key(typed(point.statement.outcomes[at])): at for at in self._endings}
        self._by_key |= {key(sentence): outcome for outcome, sentence in self._endings.items()}
        self._running = False
        self._result = self._delivered = RUNNING
        self._on_error = RUNNING if skill.on_error is None else self._ending(skill.on_error)
        if skill.on_error is not None and self._on_error == RUNNING:
            title = f"on_error={skill.on_error!r} is no feedback of {self.subject}"
            raise refusal(title, f"use one of: {', '.join(self._endings.values())}")

    def begin(self, state: State) -> None:
        self._running = True
        self.reported.clear()
        self._expected.begin(state)
        self.launch(state)

    def stop(self) -> None:
        if self.call:
            self.live.workers.cancel(self.call)
        self.call, self._running, self._result = None, False, RUNNING

    def collect(self) -> None:
        if (call := self.call) and call.done.is_set():
            self.call, self._result = None, self._interpret(call)
        early = (
            self._result != RUNNING
            and not self._expected.allows(self._result)
            and self._expected.allows_later(self._result)
        )
        self._delivered = RUNNING if early else self._result

    def outcome(self, _: list[int], __: Situation) -> int:
        return self._delivered

    def judge(self) -> None:
        if not self._running:
            return
        outcome, ending = self._delivered, self._endings.get(self._result)
        cycles = f"{self._expected.lasted + 1} cycle{'s' if self._expected.lasted else ''}"
        if outcome != self._result:
            problem = f"{self.subject} gave {ending} after {cycles}, sooner than declared"
            self.report("early", f"{problem}; it is held back until it is due")
        elif self._expected.allows(outcome):
            pass
        elif outcome == RUNNING:
            self.report("late", f"{self.subject} is overdue: it has not ended after {cycles}")
        elif self._expected.ever_allows(outcome):
            self.report("late", f"{self.subject} gave {ending} after {cycles}, later than declared")
        else:
            problem = f"{self.subject} gave {ending}, which its annotation rules out here"
            self.report("impossible", problem)
        self._expected.lasted += 1

    def _interpret(self, call: Call) -> int:
        """The outcome that a finished call stands for. No feedback is ever made up."""
        if call.error:
            return self._failed("failed", f"{call.name} raised {describe(call.error)}")
        if call.result is None and len(self._endings) == 1:
            return next(iter(self._endings))
        if outcome := self._ending(call.result):
            return outcome
        declared = " or ".join(map(repr, self._endings.values()))
        problem = f"{call.name} returned {reprlib.repr(call.result)}, not {declared}"
        return self._failed("undeclared", problem)

    def _failed(self, kind: IncidentKind, problem: str) -> int:
        if self._on_error == RUNNING:
            self.report(kind, f"{problem}; the action stays under way until its plans give it up")
        else:
            self.report(kind, f"{problem}; the action ends with {self._endings[self._on_error]}")
        return self._on_error

    def _ending(self, result: object) -> int:
        return self._by_key.get(key(typed(result)), RUNNING) if isinstance(result, str) else RUNNING
