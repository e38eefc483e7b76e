"""Binding, and the three kinds of function."""

import asyncio
import sys
import threading
from unittest.mock import Mock

import numpy as np
import pytest

from lisac.diagnostics import LisaError
from lisac.runtime.agent import Agent
from lisac.runtime.skills import Skills
from tests.runtime.support import compiled, eventually

ROBOT = """
COUNTERS
Tries. {0..9}
PERCEPTION PROCESS
Alarm.
ACTIONS
Dock. {Docked [0.5,1,0], Missed [0.5,500000,499999]}
Visit l'élève-roi.
REASONING
If ^[Docked] then +^[Safe].
EXECUTABLE PLANS
@[Home] uses Wheels
Whenever ~^[Safe] and ~^[Alarm] then
  +#[Tries]
  [Dock.] LIMIT.
If ^[Safe] then [Visit l'élève-roi.].
"""
INTERRUPTIONS = {
    "stopped": ROBOT.replace("LIMIT", "") + "If ^[Alarm] then -@[Home].",
    "preempted": ROBOT.replace("LIMIT", "")
    + "@[Flee] priority 1 uses Wheels\nIf ^[Alarm] then +^[Fled].",
    "timed out": ROBOT.replace("LIMIT", "within 2"),
}


def robot(dock=None, alarm=lambda: False, how="stopped", patience=30, **options):
    skills = Skills(patience)
    skills.percept("Alarm")(alarm)
    if dock:
        skills.action("Dock", **options)(dock)
    incidents = []
    return Agent(compiled(INTERRUPTIONS[how]), skills=skills, report=incidents.append), incidents


def kinds(incidents):
    return [incident.kind for incident in incidents]


def test_a_plain_function_gives_its_feedback_in_the_next_cycle():
    agent, incidents = robot(lambda view: ["missed.", " DOCKED"][view.counters["Tries"] - 1])
    with agent:
        beliefs = [cycle.beliefs for cycle in agent.cycles(5)]
    assert (beliefs, incidents) == ([(), (), ("Missed",), (), ("Docked", "Safe")], [])


@pytest.mark.parametrize("style", ["blocking", "coroutine"])
def test_the_cycle_goes_on_beside_a_long_skill(style):
    release = threading.Event()

    async def coroutine():
        return await asyncio.to_thread(release.wait) and "Missed"

    functions = {"blocking": lambda: release.wait() and "Missed", "coroutine": coroutine}
    agent, incidents = robot(functions[style], blocking=style == "blocking")
    with agent:
        assert agent.run(50).counters == {"Tries": 1}
        release.set()
        eventually(lambda: "Missed" in agent.step().beliefs)
    assert incidents == []


@pytest.mark.parametrize("how", INTERRUPTIONS)
def test_a_plan_that_leaves_its_action_cancels_it(how):
    begun, cleaned = threading.Event(), threading.Event()

    async def dock():
        try:
            begun.set()
            await asyncio.sleep(1000)
        finally:
            await asyncio.sleep(0)
            cleaned.set()

    agent, _ = robot(dock, lambda: begun.is_set() and how != "timed out", how)
    with agent:
        agent.run(2)
        assert begun.wait(30)
        last = agent.run(3, until=lambda cycle: cycle.subjects("cancelled"))
        assert [plan.sentence for plan in last.subjects(how)] == ["Home"]
        assert cleaned.wait(30)


def test_the_result_of_a_cancelled_execution_is_not_taken_for_the_next():
    gates, flags, threads = [threading.Event(), threading.Event()], {}, {}

    def dock(cancelled, view):
        attempt = view.counters["Tries"] - 1
        flags[attempt], threads[attempt] = cancelled, threading.current_thread()
        gates[attempt].wait()
        return "Docked"

    agent, _ = robot(dock, how="timed out", blocking=True)
    with agent:
        agent.run(5)
        eventually(lambda: len(threads) == 2)
        assert (flags[0].is_set(), flags[1].is_set()) == (True, False)
        gates[0].set()
        threads[0].join()
        assert agent.step().beliefs == ()
        gates[1].set()
        threads[1].join()
        assert agent.step().beliefs == ("Docked", "Safe")


BROKEN = [
    (lambda: 1 / 0, "failed", "ZeroDivisionError: division by zero (test_skills.py, line"),
    (lambda: sys.exit(3), "failed", "SystemExit"),
    (lambda: "Parked", "undeclared", "returned 'Parked'"),
    (lambda: None, "undeclared", "returned None"),
    (lambda: np.zeros(2), "undeclared", "returned array"),
]


@pytest.mark.parametrize(("skill", "kind", "text"), BROKEN)
def test_a_broken_action_invents_no_feedback(skill, kind, text):
    agent, incidents = robot(skill)
    with agent:
        assert not any(cycle.beliefs for cycle in agent.cycles(20))
    assert kinds(incidents) == [kind]
    assert text in incidents[0].message


@pytest.mark.parametrize(("skill", "kind", "text"), BROKEN)
def test_a_broken_action_ends_with_its_on_error(skill, kind, text):
    agent, _ = robot(skill, on_error="missed")
    with agent:
        cycle = agent.run(3)
    assert (cycle.beliefs, kinds(cycle.incidents)) == (("Missed",), [kind])


@pytest.mark.parametrize(("skill", "kind", "text"), BROKEN)
def test_a_broken_percept_keeps_its_value(skill, kind, text):
    readings = iter([lambda: np.True_, skill, skill, lambda: 0])
    agent, incidents = robot(alarm=lambda: next(readings)())
    with agent:
        assert ["Alarm" in cycle.beliefs for cycle in agent.cycles(4)] == [True, True, True, False]
    assert kinds(incidents) == [kind]


def test_a_plain_function_that_hangs_holds_up_neither_the_cycle_nor_other_skills():
    release, alarm = threading.Event(), Mock(return_value=False)
    agent, incidents = robot(lambda: release.wait() and "Missed", alarm, patience=0.3)
    with agent:
        agent.run(10)
        eventually(lambda: agent.step() and alarm.call_count >= 10)
        assert "[Dock] has not returned" in "".join(incident.message for incident in incidents)
    assert "[Dock] did not stop" in incidents[-1].message
    release.set()


@pytest.mark.parametrize("inline", [False, True])
def test_plain_functions_share_one_thread(inline):
    skills, threads = Skills(30, inline), set()
    skills.percept("Alarm")(lambda: threads.add(threading.current_thread()) or False)
    skills.action("Dock")(lambda: threads.add(threading.current_thread()) or "Docked")
    with Agent(compiled(INTERRUPTIONS["stopped"]), skills=skills) as agent:
        assert "Safe" in agent.run(3).beliefs
    assert [thread is threading.current_thread() for thread in threads] == [inline]


def test_a_slow_percept_is_never_called_twice_at_once():
    release, calls, skills = threading.Event(), [], Skills(patience=0.01)
    skills.percept("Alarm", blocking=True)(lambda: calls.append(1) or release.wait())
    with Agent(compiled(INTERRUPTIONS["stopped"]), skills=skills) as agent:
        eventually(lambda: kinds(agent.step().incidents) == ["unresponsive"])
        eventually(lambda: calls)
        assert ("Alarm" in agent.run(5).beliefs, calls) == (False, [1])
        release.set()
        eventually(lambda: "Alarm" in agent.step().beliefs)


def test_closing_cancels_skills_then_runs_shutdown_functions_and_leaves_no_thread():
    before, order, skills = set(threading.enumerate()), [], Skills(patience=30)
    skills.percept("Alarm")(lambda: asyncio.sleep(0, False))
    skills.action("Dock", blocking=True)(
        lambda cancelled: cancelled.wait() and order.append("dock")
    )
    skills.at_shutdown(lambda: order.append("motors off"))
    with Agent(compiled(INTERRUPTIONS["stopped"]), skills=skills) as agent:
        agent.run(3)
    assert order == ["dock", "motors off"]
    eventually(lambda: set(threading.enumerate()) <= before)
    with pytest.raises(LisaError, match="closed"):
        agent.step()


@pytest.mark.parametrize("spelling", ["visit  L’ÉLÈVE–ROI.", "[Visit\xa0l'e\u0301le\u0300ve-roi.]"])
def test_sentences_match_as_they_do_in_programs(spelling):
    skills, visit = Skills(), Mock(return_value=None)
    skills.percept("^[alarm]")(lambda: False)
    skills.action("Dock")(lambda: "Docked")
    skills.action(spelling)(visit)
    with Agent(compiled(INTERRUPTIONS["stopped"]), skills=skills) as agent:
        assert agent.run(6).incidents == []
    visit.assert_called_once_with()


def test_one_function_serves_a_family_and_a_member_can_have_its_own():
    model = compiled("""
        ACTIONS
        For each i in 1..12: Open door <i>.
        INITIAL ACTIONS
        [Open door 12.]
        [Open door 2.]
        [Open door 1.]
    """)
    skills, opened = Skills(), []
    skills.action("Open door 2")(lambda: opened.append("by hand"))
    skills.action("open door <door>.")(lambda door: opened.append(door))
    with Agent(model, skills=skills) as agent:
        agent.run(5)
    assert opened == [12, "by hand", 1]


@pytest.mark.parametrize(
    ("sentence", "function", "options", "message"),
    [
        ("Dok", lambda: None, {}, 'did you mean "Dock"?'),
        ("Fly <height>", lambda height: None, {}, "its actions are: Dock, Visit"),
        ("Alarm", lambda: None, {}, "another kind: percept"),
        ("Dock", lambda speed: None, {}, "missing a required argument: 'speed'"),
        ("Dock", lambda: (yield), {}, "yields"),
        ("Dock", lambda: None, {"on_error": "Oops"}, "use one of: Docked, Missed"),
        ("Visit l'élève-roi", lambda: None, {}, "has two skills"),
    ],
)
def test_a_bad_binding_is_refused_before_anything_runs(sentence, function, options, message):
    skills = Skills()
    skills.action("Visit l'élève-roi")(lambda: None)
    skills.action(sentence, **options)(function)
    with pytest.raises(LisaError) as raised:
        Agent(compiled(INTERRUPTIONS["stopped"]), skills=skills)
    assert message in str(raised.value)
