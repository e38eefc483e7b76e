import json
import tracemalloc
from collections import Counter

import pytest

from lisac.diagnostics import LisaError, Source
from lisac.runtime import agent as agent_module
from lisac.runtime.agent import Agent
from lisac.runtime.policies import Policy
from lisac.runtime.trace import json_records, trace
from lisac.runtime.witness import retrace
from tests.runtime.support import ASV, BAD_INDEX, CHOICE, compiled

DOCKING = """
COUNTERS
Place. {Sea, Port}
INITIAL ACTIONS
[Dock.] {fuel: 2 per cycle}
ACTIONS
Dock. {Docked [1,4,0]}
Moor. {Moored [1,9,0]}
EXECUTABLE PLANS
@[Tie up]
If ^[Docked] then
  #[Place] := Port
  [Moor.] within 1.
If ~^[Docked] while false then [Moor.].
"""


def lines(agent, cycles):
    return list(trace([agent.now, *agent.cycles(cycles)]))


def test_the_trace_tells_a_run_in_the_programs_sentences():
    assert [" ".join(line.split()) for line in lines(Agent(compiled(DOCKING)), 9)] == [
        "start #[Place] = Sea",
        "plan 0 started",
        "[Dock] begun",
        "cycles 1-3 (quiet; earned fuel 6)",
        "cycle 4 [Dock] ended with ^[Docked]",
        "gained ^[Docked]",
        "event +^[Docked] raised",
        "plan 0 finished",
        "plan 1 @[Tie up] started",
        "earned fuel 2",
        "cycle 5 lost ^[Docked]",
        "#[Place] Sea -> Port",
        "event -^[Docked] raised",
        "event -^[Docked] dropped: no plan applies",
        "[Moor] begun",
        "cycle 6 plan 1 @[Tie up] timed out: [Moor.] within 1",
        "plan 1 @[Tie up] finished",
        "[Moor] cancelled",
        "cycles 7-9 (quiet)",
    ]


def test_json_has_one_record_a_cycle_and_the_first_carries_the_start():
    agent = Agent(compiled(DOCKING))
    records = json.loads(json.dumps(list(json_records([agent.now, *agent.cycles(5)]))))
    assert [record["cycle"] for record in records] == [1, 2, 3, 4, 5]
    assert ["start" in record for record in records] == [True, False, False, False, False]
    assert records[0]["start"]["actions"] == [
        {"name": "[Dock]", "sentence": "Dock", "what": "begun"}
    ]
    assert (records[3]["beliefs"], records[3]["rewards"]) == (["Docked"], {"fuel": 2})
    assert records[4]["counters"] == {"Place": "Port"}
    assert records[4]["changed"] == {"Place": ["Sea", "Port"]}


def test_a_seed_fixes_the_run():
    model = compiled(ASV)
    first = Agent(model)
    assert lines(first, 200) == lines(Agent(model, seed=first.seed), 200)
    assert lines(Agent(model, seed=1), 200) != lines(Agent(model, seed=2), 200)


def test_outcomes_come_at_their_declared_rates():
    model = compiled("""
        PERCEPTION PROCESS
        Called.
        ACTIONS
        Try. {Won [1/4,2,1], Lost [3/4,1,0]}
        EXECUTABLE PLANS
        Whenever true then [Try.].
    """)
    held = Counter(b for cycle in Agent(model, seed=3).cycles(25_000) for b in cycle.beliefs)
    # A try lasts 5/4 cycles on average.
    assert held == pytest.approx({"Won": 5_000, "Lost": 15_000, "Called": 12_500}, abs=350)


def test_open_choices_go_both_ways_by_default():
    model = compiled(CHOICE)
    assert {Agent(model, seed=s).run(2).counters["Mode"] for s in range(12)} == {"Fast", "Slow"}


def test_a_selection_function_sees_the_beliefs_of_this_cycle():
    seen = []

    def select(event, plans, view):
        seen.append((event, [plan.sentence for plan in plans], {*view.beliefs}, view.counters))
        return plans[1]

    assert Agent(compiled(CHOICE), policy=select).run(2).counters == {"Mode": "Slow"}
    assert seen == [("+^[Go]", ["Hurry", "Stroll"], {"Go", "Going", "Noted"}, {"Mode": "Idle"})]


def test_a_bad_selection_leaves_the_agent_as_it_was():
    answers = iter([lambda plans: "Hurry", lambda plans: plans[0]])
    agent = Agent(compiled(CHOICE), policy=lambda event, plans, view: next(answers)(plans))
    with pytest.raises(LisaError, match="returned 'Hurry'"):
        agent.step()
    assert (agent.step().number, agent.step().counters) == (1, {"Mode": "Fast"})


def test_a_policy_sees_where_each_candidate_leads_and_its_values_are_shown():
    class Lookahead(Policy):
        def choose(self, choice):
            for plan in choice.candidates:
                after = choice.interpreter.values(choice.future(plan).state)
                choice.values[plan.name] = after["plan 2"] / 4
            choice.notes.append(f"in cycle {choice.cycle}")
            return max(choice.candidates, key=lambda plan: choice.values[plan.name])

    text = "\n".join(lines(Agent(compiled(CHOICE), policy=Lookahead()), 1))
    assert "chose plan 2 for +^[Go], from plan 1 (0), plan 2 (0.25)\n" in text
    assert "in cycle 1" in text


@pytest.mark.parametrize(
    ("source", "place"), [(None, "test.lisa, line 7"), (Source("a.lisa", BAD_INDEX), "a.lisa:7:")]
)
def test_a_fault_gives_its_line_and_the_cycles_before(source, place):
    with pytest.raises(LisaError) as raised:
        Agent(compiled(BAD_INDEX), source=source).run(20)
    assert place in str(raised.value)
    assert "in cycle 6" in str(raised.value)
    assert "#[Next] 2 -> 3" in str(raised.value)


def test_a_run_is_retraced_from_its_outcomes():
    model = compiled(ASV)
    agent = Agent(model, seed=5)
    cycles = [agent.now, *agent.cycles(150)]
    assert list(trace(retrace(model, [cycle.outcomes for cycle in cycles]))) == list(trace(cycles))


def test_a_witness_with_an_impossible_outcome_is_refused():
    with pytest.raises(ValueError, match="cannot be 1"):
        list(retrace(compiled(DOCKING), [{}, {"[Dock] outcome": 1}]))


def test_a_fixed_rate_reports_an_overrun_and_does_not_hurry_afterwards(monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr(agent_module, "time", clock := Clock())
    seen = []
    for cycle in Agent(compiled(DOCKING)).cycles(4, rate=4):
        seen.append((clock.now, [incident.kind for incident in cycle.incidents]))
        clock.sleep(1 if cycle.number == 2 else 0.125)
    assert seen == [(0.25, []), (0.5, []), (1.5, ["overrun"]), (1.75, [])]


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf")])
def test_a_senseless_rate_is_refused(rate):
    with pytest.raises(LisaError, match="the rate cannot be"):
        Agent(compiled(DOCKING)).run(1, rate)


def test_memory_does_not_grow_with_the_run(tmp_path):
    with Agent(compiled(ASV), seed=1, log=tmp_path / "log") as agent:
        agent.run(500)
        tracemalloc.start()
        agent.run(3_000)
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert held < 100_000
