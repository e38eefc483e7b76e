"""Agents that choose by a property or act on forecasts, simulated and with real skills."""

import json
import math
import subprocess
import sys
import threading
from collections import Counter

import pytest

import lisac
from lisac.ir.formulas import Until, is_flat
from lisac.ir.nodes import Draw
from lisac.runtime.policies import Candidate, Choice
from lisac.runtime.trace import trace
from lisac.runtime.trees import Leaf, cycle_tree, initial_distribution
from tests.agreement import EXPECTED, ROOT
from tests.reference.arithmetic import value
from tests.runtime.support import eventually


def decisions(cycles):
    return [decision for cycle in cycles for decision in cycle.decisions]


def successors(agent, number, state, tree):
    """Each next state with its chance, when the agent's policy makes the choices."""
    if isinstance(tree, Leaf):
        yield tree.state, 1.0
        return
    branches = [(branch, float(branch.probability)) for branch in tree.branches]
    if not isinstance(tree.statement, Draw):
        machine, leaf = agent.interpreter, tree
        while not isinstance(leaf, Leaf):
            leaf = leaf.branches[0].tree
        given = leaf.outcomes[: [p.statement for p in machine.cycle.points].index(tree.statement)]
        candidates = tuple(Candidate(str(b.outcome), "", b.outcome) for b in tree.branches)
        subject = machine.model.subject[tree.statement.subject]
        chosen = agent.policy.choose(Choice(machine, subject, candidates, number, state, given))
        branches = [(tree.branches[candidates.index(chosen) if chosen else 0], 1.0)]
    for branch, chance in branches:
        for after, rest in successors(agent, number, state, branch.tree):
            yield after, chance * rest


def achieved(agent, measure, cycles):
    """The exact chance of `hold U goal` within so many cycles, by the interpreter alone."""
    machine, won = agent.interpreter, 0.0
    mass = initial_distribution(machine)
    for number in range(1, cycles + 2):
        following = Counter()
        for state, chance in mass.items():
            if value(measure.goal.condition, machine.values(state)):
                won += chance
            elif number <= cycles and value(measure.hold.condition, machine.values(state)):
                for after, step in successors(agent, number, state, cycle_tree(machine, state)):
                    following[after] += chance * step
        mass = following
    return won


CASES = [
    (path, name)
    for path, expected in EXPECTED.items()
    if expected["type"] == "mdp" and path.startswith("tests/")
    for name, result in expected["results"].items()
    if "min" in result
]


@pytest.mark.parametrize("optimum", ["min", "max"])
def test_agents_reach_the_known_bounds(optimum):
    tried = 0
    for path, name in CASES:
        program = lisac.load(ROOT / path)
        [formula] = [each.formula for each in program.model.properties if each.name == name]
        has_free = any("free" in reason for reason in program.model.nondeterminism)
        if is_flat(formula) and isinstance(formula.measure, Until) and not has_free:
            agent = program.agent(**{f"{optimum}imize": name})
            truth = EXPECTED[path]["results"][name][optimum]
            cycles = int(formula.measure.bound or 40)
            assert achieved(agent, formula.measure, cycles) == pytest.approx(truth, rel=1e-6)
            tried += 1
    assert tried >= 2


ERRAND = """
ACTIONS
Idle. {Ready [1,1,0]}
Gamble. {Done [0.2,1,0], Ready [0.8,1,0]}
Walk. {Done [0.9,5,0], Lost [0.1,5,0]}
INITIAL ACTIONS
[Idle.]
EXECUTABLE PLANS
If ^[Ready] then [Idle.].
If ^[Ready] then [Gamble.].
If ^[Ready] then [Walk.].
If ^[Done] then [Idle.].
PROPERTIES
"in time": P=? [ F<=12 ^[Done] ]
"ever": P=? [ F ^[Done] ]
"safe": P=? [ G<=6 ~^[Lost] ]
"""


def test_the_cycles_that_remain_change_the_plan():
    program = lisac.loads(ERRAND)
    agent = program.agent(maximize="in time")
    best = 1 - 0.8**6 * 0.1  # Gamble six times, then walk.
    assert float(agent.policy.value) == pytest.approx(best)
    assert achieved(agent, program.model.properties[0].formula.measure, 12) == pytest.approx(best)


def test_the_trace_shows_each_value():
    text = "\n".join(trace(lisac.loads(ERRAND).run(1, seed=1, maximize="ever")))
    assert "chose plan 2 for +^[Ready], from plan 1 (1), plan 2 (1), plan 3 (0.9)" in text


def test_choices_stay_sensible_once_the_property_is_decided():
    program = lisac.loads(ERRAND)
    late = decisions(program.run(80, seed=3, maximize="in time")[12:])
    assert {decision.chosen for decision in late} == {"plan 2"}
    assert all("afresh" in decision.notes[0] for decision in late)
    assert "plan 3" not in {d.chosen for d in decisions(program.run(80, seed=3, maximize="safe"))}


def test_a_selection_function_breaks_only_true_ties():
    offered = []

    def last(event, candidates, view):
        offered.append([candidate.name for candidate in candidates])
        return candidates[-1]

    twins = ERRAND.replace("PROPERTIES", "If ^[Ready] then [Gamble.].\nPROPERTIES")
    with lisac.loads(twins).agent(maximize="ever", policy=last, seed=1) as agent:
        assert [decision.chosen for decision in agent.step().decisions] == ["plan 5"]
    assert offered == [["plan 2", "plan 5"]]


JAMMED = """
PERCEPTION PROCESS
Jam.
ACTIONS
Radio. {Sent [1,1,0]}
Walk. {Arrived [0.7,3,0], Lost [0.3,3,0]}
INITIAL BELIEFS
Go.
REASONING
If ^[Arrived] or ^[Sent] and ~^[Jam] then ^[Told].
EXECUTABLE PLANS
If ^[Go] then [Radio.].
If ^[Go] then [Walk.].
PROPERTIES
"told": Pmax=? [ F ^[Told] ]
"soon": Pmax=? [ F<=4 ^[Told] ]
"""


@pytest.mark.parametrize("name", ["told", "soon"])
def test_a_free_percept_is_an_adversary(name):
    program = lisac.loads(JAMMED)
    assert float(program.check()[name].value) == 1
    with program.agent(maximize=name, seed=1) as agent:
        assert agent.step().decisions[0].values == pytest.approx({"plan 1": 0, "plan 2": 0.7})
        assert "at least 0.7, whatever the free percepts do" in agent.policy.description


DOORS = """
WORLD
INITIAL BELIEFS
Tiger. {0.4}
AGENT
COUNTERS
Heard. {0..3}
ACTIONS
Listen.
  when ^[Tiger] {Roar [0.8,1,0], Hush [0.2,1,0]}
  otherwise {Roar [0.3,1,0], Hush [0.7,1,0]}
Enter.
  when ^[Tiger] {Eaten [1,1,0]}
  otherwise {Through [1,1,0]}
Go round. {Through [0.5,1,0], Lost [0.5,1,0]}
FORECASTS
Likely. {Pmax>0.75 [ F ^[Tiger] ]}
REASONING
If ^[Roar] or ^[Hush] then +#[Heard].
If #[Heard] = 3 then ^[Ready].
EXECUTABLE PLANS
Whenever #[Heard] < 3 then [Listen.].
If ^[Ready] then [Enter.].
If ^[Ready] then [Go round.].
PROPERTIES
"through": P=? [ F ^[Through] ]
"""


def listening(*sounds):
    skills, heard = lisac.Skills(inline=True), iter(sounds)
    skills.action("Listen")(lambda: next(heard))
    return skills


@pytest.mark.parametrize("roars", range(4))
def test_a_hidden_world_goes_by_bayes(roars):
    tiger, empty = 0.4 * 0.8**roars * 0.2 ** (3 - roars), 0.6 * 0.3**roars * 0.7 ** (3 - roars)
    safe = empty / (tiger + empty)
    program = lisac.loads(DOORS)
    for seed in range(4):  # The simulated world differs with the seed, and must not matter.
        skills = listening(*["Hush"] * (3 - roars), *["Roar"] * roars)
        with program.agent(maximize="through", skills=skills, seed=seed) as agent:
            decision = agent.run(4).decisions[-1]
            assert decision.values == pytest.approx({"plan 2": safe, "plan 3": 0.5})
            assert decision.chosen == ("plan 2" if safe > 0.5 else "plan 3")
            assert ("Likely" in agent.step().beliefs) == (1 - safe > 0.75)


STORM = """
PERCEPTION PROCESS
Storm. {[],[0.5,2,1],[0,1,0]}
Order.
ACTIONS
Sail. {Landed [1,1,0]}
Wait.
REASONING
If ^[Landed] and ~^[Storm] then ^[Across].
EXECUTABLE PLANS
If ^[Order] then [Sail.].
If ^[Order] then [Wait.].
"""


@pytest.mark.parametrize("calm", [1, 2, 3, 6])
def test_a_hidden_timer_goes_by_its_distribution(calm):
    def quiet(cycles):
        """The chance of no storm in so many cycles: each delay of 1 to 3 ends in one, or not."""
        return sum(1 if delay > cycles else quiet(cycles - delay) / 2 for delay in (1, 2, 3)) / 3

    skills, orders = lisac.Skills(inline=True), iter([False] * (calm - 1) + [True])
    skills.percept("Storm")(lambda: False)
    skills.percept("Order")(lambda: next(orders))
    goal = f"P=? [ F<={calm + 1} ^[Across] ]"
    with lisac.loads(STORM).agent(maximize=goal, skills=skills) as agent:
        [decision] = agent.run(calm).decisions
    assert decision.values["plan 1"] == pytest.approx(quiet(calm + 1) / quiet(calm))


def test_a_simulated_action_does_not_give_the_world_away():
    text = """
    WORLD
    INITIAL BELIEFS
    Mine. {0.5}
    AGENT
    PERCEPTION PROCESS
    Order.
    INITIAL ACTIONS
    [Probe.]
    ACTIONS
    Probe.
      when ^[Mine] {Found [1,4,0]}
      otherwise {Clear [1,4,0]}
    FORECASTS
    Hopeful. {Pmax>0.4 [ F ^[Clear] ]}
    """
    program, incidents = lisac.loads(text), []
    for seed in range(4):
        skills = lisac.Skills(inline=True)
        skills.percept("Order")(lambda: False)
        with program.agent(skills=skills, seed=seed, report=incidents.append) as agent:
            assert all("Hopeful" in cycle.beliefs for cycle in agent.cycles(4))
    assert incidents == []


ICE = """
PERCEPTION PROCESS
Ice. {[false],[1,1,0],[0,1,0]}
ACTIONS
Drive.
  when ^[Ice] {Arrived [0.1,1,0], Stuck [0.9,1,0]}
  otherwise {Arrived [1,1,0]}
Walk. {Arrived [0.8,1,0], Stuck [0.2,1,0]}
FORECASTS
Slippery. {Pmin<0.5 [ X ~^[Ice] ]}
INITIAL BELIEFS
Go.
REASONING
If ~^[Go] then +^[Go].
If ^[Arrived] or ^[Stuck] then -^[Go].
EXECUTABLE PLANS
If ^[Go] then [Drive.].
If ^[Go] then [Walk.].
PROPERTIES
"arrives": P=? [ ~^[Stuck] U ^[Arrived] ]
"""


def icy(**options):
    skills = lisac.Skills(inline=True)
    skills.percept("Ice")(lambda: True)
    incidents = []
    agent = lisac.loads(ICE).agent(
        maximize="arrives", skills=skills, seed=1, report=incidents.append, **options
    )
    return agent, incidents


def test_an_unknown_state_is_solved_beside_the_run_and_the_log_replays(tmp_path):
    agent, incidents = icy(log=tmp_path / "run.log")
    with agent:
        cycles = [agent.now, agent.step()]
        [first] = cycles[-1].decisions
        assert (first.chosen, first.values) == ("plan 1", {})
        assert "fallback: the first candidate" in first.notes[0]

        def is_solved():
            cycles.append(agent.step())
            return any(decision.values for decision in cycles[-1].decisions)

        eventually(is_solved)
        assert cycles[-1].decisions[-1].values == pytest.approx({"plan 1": 0.1, "plan 2": 0.8})
        cycles += agent.cycles(6)
    assert "Slippery" in cycles[-1].beliefs and "Slippery" not in cycles[2].beliefs
    assert {incident.kind for incident in incidents} == {"impossible", "unknown"}
    assert list(trace(lisac.loads(ICE).replay(tmp_path / "run.log"))) == list(trace(cycles))


def test_closing_stops_the_solver():
    agent, _ = icy()
    with agent:
        agent.step()
    assert not [thread for thread in threading.enumerate() if "solver" in thread.name]


def test_a_failed_solution_is_reported_and_the_run_goes_on(monkeypatch):
    agent, incidents = icy()
    monkeypatch.setattr("lisac.native.explore._MOST_NODES", 1)
    with agent:
        eventually(lambda: agent.step() and "cannot be solved" in incidents[-1].message)
        assert {decision.chosen for decision in decisions(agent.cycles(6))} == {"plan 1"}


def test_runs_with_forecasts_agree_with_check():
    drone = lisac.load(ROOT / "specs/forecast.lisa", {"legs": 2, "charge": 5, "confidence": "0.8"})
    truth, runs = float(drone.check()["surveys"].value), 200
    ends = (drone.run(20, seed=seed)[-1].beliefs for seed in range(runs))
    share = sum({"Landed", "Surveyed"} <= set(beliefs) for beliefs in ends) / runs
    assert abs(share - truth) < 4 * math.sqrt(truth * (1 - truth) / runs)


def test_a_compiled_agent_steers_from_the_command_line(tmp_path):
    program = lisac.loads(DOORS)
    [path] = program.compile(tmp_path, emit="ir")
    command = ["run", str(path), "--maximize", "through", "--seed", "2", "--cycles", "6", "--json"]
    output = subprocess.run([sys.executable, "-m", "lisac", *command], capture_output=True)
    printed = [json.loads(line) for line in output.stdout.splitlines()]
    cycles = program.run(6, seed=2, maximize="through")
    assert [tuple(each["beliefs"]) for each in printed] == [cycle.beliefs for cycle in cycles]
    assert printed[3]["decisions"][0]["values"] == cycles[3].decisions[0].values


@pytest.mark.parametrize(
    ("select", "options", "message"),
    [
        (None, {"maximize": "ever", "minimize": "ever"}, "both given"),
        (None, {"maximize": "^[Done]"}, "no single P or R query"),
        (None, {"minimize": "evr"}, "evr"),
        ("first", {"maximize": "ever"}, "no choice of plans"),
    ],
)
def test_refusals(select, options, message):
    with pytest.raises(lisac.LisaError, match=message):
        lisac.loads(ERRAND, select=select).agent(**options)
