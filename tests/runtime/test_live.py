"""Real skills against the model: when they keep to it, and when they leave it."""

from itertools import product

import pytest

from lisac.diagnostics import LisaError
from lisac.runtime.agent import Agent
from lisac.runtime.interpreter import Interpreter
from lisac.runtime.log import Log
from lisac.runtime.policies import Policy
from lisac.runtime.skills import Skills
from lisac.runtime.trace import trace
from lisac.runtime.trees import cycle_tree, initial_distribution, leaves
from tests.runtime.support import compiled, eventually

MINE = """
WORLD
INITIAL BELIEFS
Mine. {1/2}
PERCEPTION PROCESS
Current. {[],[0.5,1,0]} {drift: 1}
AGENT
PERCEPTION PROCESS
Echo. {[Mine],[0.5,2,0],[1,1,0]}
Fog. {[],[0.4,3,1],[0.7,2,0]}
ACTIONS
Probe.
  when ^[Mine] {Found [1,4,0]}
  otherwise {Clear [0.5,1,0], Unsure [0.5,2,0]}
EXECUTABLE PLANS
Whenever ~^[Fog] then [Probe.].
"""


def path_exists(model, cycles):
    """By brute force: whether some run of the model shows what these cycles show."""
    machine = Interpreter(model)
    seen = [machine.slot[s.name] for s in model.subjects if s.name in machine.slot and not s.hidden]
    states = set(initial_distribution(machine))
    for cycle in cycles:
        if cycle.number:
            states = {leaf.state for s in states for _, leaf in leaves(cycle_tree(machine, s))}
        states = {s for s in states if all(s[slot] == cycle.state[slot] for slot in seen)}
    return bool(states)


def scripted(model, percept, readings):
    skills, script = Skills(patience=30), iter(readings)
    skills.percept(percept)(lambda: next(script))
    with Agent(model, skills=skills, seed=0, report=lambda incident: None) as agent:
        return [agent.now, *agent.cycles(len(readings))]


@pytest.mark.parametrize("seed", range(6))
def test_the_log_of_skills_that_keep_to_their_annotations_is_a_path_of_the_model(seed, tmp_path):
    # The real world is another run of the model, so its hidden state is not the agent's.
    model = compiled(MINE)
    world = Agent(model, seed=100 + seed)
    truth = [world.now, *world.cycles(90)]
    skills = Skills(patience=30)
    for name in ("Echo", "Fog"):
        readings = iter([name in cycle.beliefs for cycle in truth[1:]])
        skills.percept(name)(readings.__next__)
    endings = (h.detail for cycle in truth for h in cycle.happenings if h.kind == "ended")
    skills.action("Probe")(endings.__next__)
    with Agent(model, skills=skills, seed=seed, log=tmp_path / "log") as agent:
        agent.run(60)
    cycles = list(Log(tmp_path / "log").replay(model))
    assert sum(len(cycle.subjects("ended")) for cycle in cycles) > 3
    assert path_exists(model, cycles)
    assert {incident.kind for cycle in cycles for incident in cycle.incidents} <= {"early"}


@pytest.mark.parametrize(
    "annotation", ["[0.5,3,0],[1,1,0]", "[1,2,1]", "[0.5,3,1],[0.5,2,0]", "[1,2,0],[1,3,1]"]
)
def test_a_percept_is_called_impossible_exactly_when_the_model_has_no_such_path(annotation):
    model = compiled(f"PERCEPTION PROCESS\nFog. {{[],{annotation}}}")
    for readings in product([False, True], repeat=6):
        cycles = scripted(model, "Fog", readings)
        assert path_exists(model, cycles) != any(cycle.incidents for cycle in cycles), readings


def test_an_impossible_reading_is_believed_and_reported_once():
    model = compiled("PERCEPTION PROCESS\nDawn. {[],[1,2,0]}")
    cycles = scripted(model, "Dawn", [False] * 5 + [True, False])
    reports = {cycle.number: cycle.incidents[0].message for cycle in cycles if cycle.incidents}
    assert list(reports) == [2, 7]
    assert ("stayed false" in reports[2], "became false" in reports[7]) == (True, True)
    assert (cycles[6].gained, cycles[7].lost) == (("Dawn",), ("Dawn",))


def test_a_live_run_shows_nothing_of_the_world():
    model = compiled(MINE)
    assert "Current" in "".join(trace(Agent(model, seed=0).cycles(30)))
    text = "".join(trace(scripted(model, "Echo", [False] * 30)))
    assert "[Probe]" in text
    assert not any(word in text for word in ("Current", "Mine", "drift"))


def test_the_worlds_percepts_cannot_be_bound():
    with pytest.raises(LisaError, match="a live run has no world"):
        scripted(compiled(MINE), "Current", [])


def test_a_policy_is_told_what_the_skills_hide():
    class Listener(Policy):
        def begin(self, setting):
            self.hidden = setting.hidden

    model, skills = compiled(MINE), Skills()
    assert Agent(model, policy=Listener()).policy.hidden == set()
    skills.percept("Fog")(bool)
    hidden = Agent(model, policy=Listener(), skills=skills).policy.hidden
    assert hidden == {"^[Mine]", "^[Current]", "^[Fog] timer"}


def docking(skill, **options):
    text = "INITIAL ACTIONS\n[Dock.]\nACTIONS\nDock. {Docked [1,3,1], Sunk [0,1,0]}"
    skills = Skills(patience=30)
    skills.action("Dock", **options)(skill)
    return Agent(compiled(text), skills=skills)


def story(cycles):
    return [(cycle.gained, [incident.kind for incident in cycle.incidents]) for cycle in cycles]


def test_an_early_feedback_waits_until_it_is_due():
    with docking(lambda: "Docked") as agent:
        assert story(agent.cycles(2)) == [((), ["early"]), (("Docked",), [])]


def test_a_feedback_of_probability_zero_is_believed_and_reported(caplog):
    with docking(lambda: "Sunk") as agent:
        assert story(agent.cycles(1)) == [(("Sunk",), ["impossible"])]
    assert "[Dock] gave Sunk" in caplog.text


def test_a_late_feedback_is_reported_when_overdue_and_still_arrives():
    gate = []
    with docking(lambda: eventually(lambda: gate) or "Docked", blocking=True) as agent:
        assert [c.number for c in agent.cycles(30) if c.incidents] == [4]
        assert agent.interpreter.values(agent.now.state)["[Dock] timer"] == 3
        gate.append("open")
        eventually(lambda: "Docked" in agent.step().beliefs)
