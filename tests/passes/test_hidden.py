"""What the choices and forecasts behind a property see."""

import pytest

import lisac
from lisac.passes.hidden import hidden_reads_of_choices, hidden_reads_of_forecasts
from lisac.passes.slicing import Slicer

CHOOSING = """
INITIAL BELIEFS
Start.
ACTIONS
Go. {action}
EXECUTABLE PLANS
If ^[Start] then [Go.].
If ^[Start] then +^[Stayed].
"""
PLAIN = "{Done [0.5,1,0], Failed [0.5,1,0]}"
BY_CASE = "when ^[{0}] {{Done [1,{1},0]}} otherwise {{Failed [1,{1},0]}}"
WORLD = "WORLD\nINITIAL BELIEFS\nIce. {0.5}\nAGENT"


def seen(reads, text, goal):
    model = lisac.loads(text).asking(f"Pmax=? [ F {goal} ]").model
    sliced = Slicer(model).slice(model.properties)
    return {name for read in reads(sliced) for name in read.variables}


@pytest.mark.parametrize(
    ("before", "action", "hidden"),
    [
        ("", PLAIN, set()),
        (WORLD, PLAIN, set()),
        (WORLD, BY_CASE.format("Ice", 1), {"^[Ice]"}),
        ("PERCEPTION PROCESS\nFog.", BY_CASE.format("Fog", 1), set()),
        ("PERCEPTION PROCESS\nFog. {[],[0.5,1,0]}", BY_CASE.format("Fog", 1), set()),
        ("PERCEPTION PROCESS\nFog. {[],[0.5,3,1]}", BY_CASE.format("Fog", 1), {"^[Fog] timer"}),
        ("PERCEPTION PROCESS\nFog.", BY_CASE.format("Fog", 3), {"[Go] case"}),
    ],
)
def test_a_choice_sees_the_hidden_state_that_the_property_depends_on(before, action, hidden):
    text = before + CHOOSING.format(action=action)
    assert seen(hidden_reads_of_choices, text, "^[Done]") == hidden


def test_a_teammate_is_hidden_only_where_it_matters():
    text = f"AGENT A{CHOOSING.format(action=PLAIN)}AGENT B\nPERCEPTION PROCESS\nFog."
    assert seen(hidden_reads_of_choices, text, "^[A: Done]") == set()
    assert seen(hidden_reads_of_choices, text, "^[A: Done] and ^[B: Fog]") == {"^[B: Fog]"}
    assert seen(hidden_reads_of_choices, text, "^[B: Fog]") == set()


def test_a_forecast_sees_only_what_its_own_query_depends_on():
    text = f"""{WORLD}
PERCEPTION PROCESS
Fog. {{[],[0.5,1,0]}}
FORECASTS
Foggy. {{P>0.4 [ X ^[Fog] ]}}
Icy. {{P>0.4 [ X ^[Ice] ]}}
"""
    assert seen(hidden_reads_of_forecasts, text, "^[Foggy] and ^[Ice]") == set()
    assert seen(hidden_reads_of_forecasts, text, "^[Icy]") == {"^[Ice]"}
