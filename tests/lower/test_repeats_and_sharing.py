"""Things that are listed twice, and plans that share an action, with values worked out by hand."""

from itertools import product
from pathlib import Path

import pytest

import lisac
from lisac.analysis.report.assumptions import assumptions
from lisac.runtime.expectations import ActionExpectation
from lisac.runtime.interpreter import Interpreter
from lisac.runtime.trees import initial_distribution
from tests.agreement import disagreements
from tests.lower.test_against_reference import assert_agreement
from tests.reference import checked

SAMPLES = Path(__file__).parent.parent / "runtime/samples/relowered"
MIXTURE = """
INITIAL ACTIONS
[Dock.] {fuel: 1, Fuel: 2} {fuel: 1}
PERCEPTION PROCESS
Fog. {[], [0, 1, 0]}
ACTIONS
Dock.
  when ^[Fog] {Missed [0.5, 1, 0], Missed [0.5, 1, 0]}
  otherwise {Docked [0.25, 1, 0], Missed [0.25, 3, 1], docked [0.5, 6, 1], Docked [0, 9, 0]}
PROPERTIES
"docks": P=? [ F ^[Docked] ]
"docks by 5": P=? [ F<=5 ^[Docked] ]
"time": R{"cycles"}=? [ F ^[Docked] or ^[Missed] ]
"fuel": R{"fuel"}=? [ C<=9 ]
"""


def assert_values(report, values):
    assert disagreements(report, {name: {"value": it} for name, it in values.items()}) == []


@pytest.mark.parametrize("engine", ["native", "storm"])
def test_a_repeated_feedback_is_a_mixture_of_delays(engine):
    report = lisac.load(SAMPLES / "repeated-feedback.lisa").check(engine=engine)
    assert_values(report, {"crashes": 0.1, "crashes early": 0.0999, "safe": False})
    report = lisac.loads(MIXTURE).check(engine=engine)
    assert_values(report, {"docks": 0.75, "docks by 5": 0.25 + 0.5 / 3, "time": 4, "fuel": 4})


def test_a_report_lists_each_triple_of_a_mixture():
    program = lisac.loads(MIXTURE)
    rows = assumptions(program.origin.program, program.model)
    assert [row.delay for row in rows if row.event == "ends with ^[Docked]"] == ["1", "5 to 7"]


def test_a_quick_skill_is_held_back_only_until_the_shortest_delay():
    skills = lisac.Skills(inline=True)
    skills.action("Dock")(lambda: "Crashed")
    program = lisac.load(SAMPLES / "repeated-feedback.lisa")
    with program.agent(skills=skills, report=lambda _: None) as agent:
        assert [cycle.gained for cycle in agent.cycles(2)] == [(), ("Crashed",)]


def test_a_skill_is_expected_at_each_delay_of_a_mixture_and_not_between():
    interpreter = Interpreter(lisac.loads(MIXTURE).model)
    draw = interpreter.cycle.points[-1].statement
    expected, docked = ActionExpectation(interpreter, draw), draw.outcomes.index("^[Docked]")
    expected.begin(*initial_distribution(interpreter))
    allowed = []
    for cycle in range(1, 10):
        if expected.allows(docked):
            allowed.append(cycle)
        expected.lasted += 1
    assert allowed == [1, 5, 6, 7]


def test_a_preempted_plan_does_not_keep_a_timed_out_action_going():
    assert_values(lisac.load(SAMPLES / "preempted-sharer.lisa").check(), {"asked": 0})


LEAVES = {
    "stays": "+^[Calm]",
    "is stopped": "-@[Sharer]",
    "is preempted": "wait until false within 1",
    "is preempted by a plan with no step": "when false\n+^[Calm]\nend",
}


@pytest.mark.parametrize("fate", LEAVES)
@pytest.mark.parametrize("head", ["If ^[Go] then", "Whenever true then"])
def test_every_way_to_leave_a_shared_action_agrees_with_the_reference(fate, head):
    """The alarm can come in any cycle: before, as and after either plan times out."""
    for retry, limit in product(["", "[Work.] within 3"], ["", "within 1", "within 2"]):
        text = f"""
            INITIAL ACTIONS
            [Work.] within 2
            {retry}
            PERCEPTION PROCESS
            Alarm. {{[], [0.5, 1, 0], [0.5, 1, 0]}}
            INITIAL BELIEFS
            Go.
            ACTIONS
            Work. {{Done [1, 4, 1]}}
            EXECUTABLE PLANS
            @[Sharer] uses Arm
            {head} [Work.] {limit}.
            priority 1 {"uses Arm" if "preempted" in fate else ""}
            If ^[Alarm] then
            {LEAVES[fate]}
            If ~^[Alarm] then [Work.] within 1.
        """
        assert_agreement(checked(text))


def test_a_property_is_not_lost_to_one_that_is_named_by_the_same_text():
    with pytest.raises(lisac.LisaError, match='"true" is already declared'):
        lisac.loads('PROPERTIES\n"true": false\ntrue')


CORNERS = {
    "a large addition after a smaller one": """
        COUNTERS
        Sum. {0..1e9, 1e9}
        REASONING
        If true then +#[Sum] by 5e8.
        If true then +#[Sum] by 1e9.
        PROPERTIES
        P>=1 [ G #[Sum] = 1e9 ]
    """,
    "an array of modes": """
        COUNTERS
        For each d in 1..2: Mode <d>. {Calm, Busy}
        PROPERTIES
        all(d in 1..2: #[Mode <d>] = Calm)
    """,
    "an index that a condition keeps safe, beside a query": """
        COUNTERS
        At. {1..3}
        For each d in 1..2: Stock <d>. {0..1}
        REASONING
        If true then +#[At].
        PROPERTIES
        P>=1 [ G #[At] = 3 or (P>=1 [ X #[At] > 1 ] and #[Stock <#[At]>] = 0) ]
    """,
    "cases and lists without a sentence": """
        PERCEPTION PROCESS
        Rain.
        When not (quite) dry.
        Fog.
          when not true {[], [0, 1, 0]}
          when 0.5 < 1 {[true and min(1, 2) = 1], [1, 1, 0]}
          otherwise {[], [0, 1, 0]}
        PROPERTIES
        P>=1 [ X ^[Fog] ]
    """,
}


@pytest.mark.parametrize("corner", CORNERS)
def test_corners_that_odd_programs_found(corner):
    assert [result.verdict for result in lisac.loads(CORNERS[corner]).check().results] == [True]
