"""Sweeps against `check` at each point, and the work that they save."""

import csv
import io
import json
import math
import sys
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import pytest

import lisac
from lisac.analysis.ranges import grid, values_of
from lisac.analysis.sweep import solving
from lisac.analysis.sweep.pictures import panels
from lisac.analysis.sweep.results import Point, Sweep, SweepInterrupted
from lisac.analysis.sweep.tables import as_csv, rows
from lisac.solve.bounded import Schedule
from lisac.solve.results import Result, Value
from tests.agreement import ROOT
from tests.analysis.test_explain_stiff import SENSORS
from tests.cli.support import DOCK
from tests.cli.support import lisac as command

COURIER = """
CONSTANTS
p = 0.5.
rain = 0.2.
half = p / 2.
k = 5.
level = 0.3.
fare = 2.
stops = 2.
COUNTERS
Done. {0..stops}
PERCEPTION PROCESS
Rain. {[], [rain, 2, 1], [0.5, 1, 0]}
ACTIONS
Ride. {There [p, 2, 1], Flat [1 - p, 1, 0]}
Walk. {There [half, 1, 0], Lost [0.25, 3, 0], Flat [0.75 - half, 2, 0]}
INITIAL BELIEFS
Go.
REASONING
If ^[There] then +#[Done].
If ^[Lost] then +^[Gone].
EXECUTABLE PLANS
If ^[Go] then repeat [Ride.] {cost: fare} until #[Done] = stops.
If ^[Go] while stops > 1 then repeat [Walk.] until #[Done] = stops or ^[Gone].
PROPERTIES
"soon": P=? [ F<=k #[Done] = stops ]
"sooner": Pmax=? [ ~^[Rain] U<=k+1 #[Done] = stops ]
"safe": P=? [ G<=k ~^[Gone] ]
"ever": P=? [ F #[Done] = stops ]
"next": P>=level [ X ^[Rain] ]
"likely": Pmax>=level [ F<=k #[Done] = stops ]
"likely ever": P>=level [ F #[Done] = stops ]
"can": Pmax>0 [ F<=k #[Done] = stops ]
"sure": P>=1 [ G<=k ~^[Gone] ]
"cost": R{"cost"}=? [ C<=k ]
"whole cost": R{"cost"}=? [ F #[Done] = stops or ^[Gone] ]
"nested": P=? [ F<=k Pmax>0.77 [ F<=k #[Done] = stops ] ]
"both": Pmax>0.1 [ F<=k ^[There] ] and P<level [ F<=2 ^[Rain] ]
"wet": P=? [ F<=4 ^[Rain] ]
"""

TIE = """
CONSTANTS
a = 0.1. level = 0.3. k = 2.
INITIAL ACTIONS
[Try.]
ACTIONS
Try. {A [a, 1, 0], B [0.2, 2, 0], C [0.8 - a, 1, 0]}
PROPERTIES
"at most": P<=level [ F<=k ^[A] or ^[B] ]
"below": P<level [ F ^[A] or ^[B] ]
"""


def assert_as_check(text, ranges, properties=None):
    found = lisac.loads(text).sweep(ranges, properties)
    assert [point.constants for point in found.points] == grid(ranges)
    for point in found.points:
        expected = lisac.loads(text, point.constants).check(properties).to_json()["results"]
        for ours, theirs in zip(point.to_json()["results"], expected, strict=True):
            near = {k: pytest.approx(v, 1e-6, 0) for k, v in theirs.items() if type(v) is float}
            assert ours == theirs | near, point.constants
    return found


@pytest.fixture
def calls(monkeypatch):
    """The models explored, the properties solved and the countdowns begun."""
    seen = {"explored": [], "solved": [], "begun": []}

    def spy(owner, name, kind, note):
        original = getattr(owner, name)

        def noting(first, *rest, **named):
            seen[kind] += note(first)
            return original(first, *rest, **named)

        monkeypatch.setattr(owner, name, noting)

    spy(solving, "state_space", "explored", lambda model: [model])
    spy(solving, "answers", "solved", lambda space: [it.name for it in space.model.properties])
    spy(Schedule, "begin", "begun", lambda schedule: [schedule.cycles])
    return seen


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("2:5", "2 3 4 5"),
        ("0.1:0.1:0.3", "1/10 1/5 3/10"),
        ("0:1/3:1", "0 1/3 2/3 1"),
        (" -1 : 2 : 4", "-1 1 3"),
        ("0.5:2", "1/2 3/2"),
        ("1e-3:1e-3:2e-3", "1/1000 1/500"),
        ("7:7", "7"),
    ],
)
def test_ranges(text, values):
    assert values_of("c", text) == [Fraction(value) for value in values.split()]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("5:1", "ends before"),
        ("0.1:0.5:0.1", "goes in the middle"),
        ("1:0:3", "not positive"),
        ("1:", "two or three"),
        ("1:2:3:4", "two or three"),
        ("1:x", "not a number"),
        ("0:1e-99:1", "limit"),
    ],
)
def test_bad_ranges(text, problem):
    with pytest.raises(lisac.LisaError, match=problem):
        values_of("c", text)


@pytest.mark.parametrize(
    "ranges",
    [
        {"k": [6, 0, 1, 3, 40]},
        {"p": "0:1/3:1"},
        {"level": [0, 0.35], "fare": "0:1"},
        {"k": "2:3", "stops": "1:2"},
    ],
    ids=str,
)
def test_every_point_equals_check(ranges):
    assert_as_check(COURIER, ranges)


def test_ties_are_settled_exactly_at_each_point():
    tiny = Fraction(1, 10**20)
    chances = [Fraction(1, 10) + change for change in (-tiny, 0, tiny)]
    found = lisac.loads(TIE).sweep({"a": chances, "k": "1:2"})
    assert [point["at most"].verdict for point in found.points] == [True] * 5 + [False]
    assert [point["below"].verdict for point in found.points] == [True] * 2 + [False] * 4


def test_forecasts_follow_the_constants():
    text = (ROOT / "specs/forecast.lisa").read_text().replace("[0.2, 3", "[wind, 3")
    text = text.replace("legs = 6", "wind = 0.2. legs = 2").replace("charge = 17", "charge = 6")
    found = assert_as_check(text, {"wind": [0.1, 0.9], "confidence": [0.5, 0.95]}, "surveys")
    assert len({float(point["surveys"].value) for point in found.points}) > 2


def test_a_deadline_is_one_pass(calls):
    lisac.loads(COURIER).sweep({"k": "1:20"}, ["soon", "ever"])
    # For each optimum, one pass finds the values and one finds which are exactly 0.
    assert len(calls["explored"]) == 1 and calls["begun"] == [20] * 4
    assert calls["solved"].count("ever") == 1


def test_a_probability_is_explored_again_only_at_0_and_1(calls):
    lisac.loads(COURIER).sweep({"p": "0:0.1:1"}, "soon")
    assert len(calls["explored"]) == 3


def test_a_property_is_solved_once_for_constants_that_it_does_not_depend_on(calls):
    lisac.loads(COURIER).sweep({"stops": "2:3", "fare": "1:3"}, ["wet", "soon", "cost"])
    assert [calls["solved"].count(name) for name in ("wet", "soon", "cost")] == [1, 2, 6]


def test_a_point_that_fails_loses_no_other():
    found = lisac.loads(COURIER).sweep({"p": [-1, 0.5, 2]}, "soon")
    assert [len(point.results) for point in found.points] == [0, 1, 0]
    assert "between 0 and 1" in found.to_json()["points"][2]["error"]
    text = "CONSTANTS\nk = 1.\nCOUNTERS\nN. {0..9999}\nREASONING\nIf true then +#[N]."
    found = lisac.loads(text).sweep({"k": [5, 9, 5000]}, "P=? [ F<=k #[N] = 9999 ]", max_states=99)
    assert ["more than 99" in point.problem for point in found.points] == [False, False, True]


def test_a_bad_index_is_its_points_error():
    text = """CONSTANTS\nlast = 2.\nCOUNTERS\nAt. {1..last}\nFor each i in 1..2: Seen <i>. {0..1}
    EXECUTABLE PLANS\nWhenever true then\n+#[At]\n+#[Seen <#[At]>]."""
    good, bad = lisac.loads(text).sweep({"last": "2:3"}, "P=? [ F #[Seen 2] = 1 ]").points
    assert float(good.results[0].value) == 1 and "cycle" in bad.problem


def test_an_interrupt_keeps_the_finished_points():
    def progress(text):
        if text == "2 of 5 points done":
            raise KeyboardInterrupt

    for ranges in ({"p": "0.1:0.1:0.5"}, {"tries": "1:5"}):
        with pytest.raises(SweepInterrupted) as stopped:
            lisac.loads(DOCK).sweep(ranges, "docks", progress=progress)
        assert stopped.value.sweep.points == lisac.loads(DOCK).sweep(ranges, "docks").points[:2]
        assert stopped.value.sweep.unfinished == 3


def test_names_stay_text_in_csv_and_plots(tmp_path):
    names = ["=SUM(A1), $x$", "@a <b>", "p"]
    asked = [f'"{name}": P=? [ F<=2 ^[Docked] ]' for name in names]
    found = lisac.loads(DOCK).sweep({"p": [0.25, 0.5]}, asked)
    table = list(csv.reader(io.StringIO(as_csv(found))))
    assert table[:2] == [["p", "'=SUM(A1), $x$", "'@a <b>", "p'"], ["0.25"] * 4]
    found.plot(tmp_path / "curve.svg")
    assert set(names) <= set(ElementTree.parse(tmp_path / "curve.svg").getroot().itertext())


def test_a_heat_map_has_each_value_in_its_cell():
    from lisac.analysis.sweep.pictures import panels

    docks, likely = panels(lisac.loads(DOCK).sweep({"p": [0.5, 0.9], "tries": "1:3"}))
    assert (docks.x_label, docks.rows[2]) == ("p", pytest.approx([0.875, 0.999]))
    assert likely.rows == [[0, 1]] * 3


def test_data_frames():
    program = lisac.loads(DOCK)
    frame = program.sweep({"tries": "1:2"}).to_frame()
    assert frame.to_dict("list") == {"tries": [1, 2], "docks": [0.8, 0.96], "likely": [False, True]}
    checked = program.check().to_frame().set_index("name")
    assert checked["value"].tolist() == pytest.approx([0.96, 0.96])
    assert checked["verdict"].tolist() == [None, True]
    simulated = program.simulate("docks", runs=2000, seed=1).to_frame()
    assert simulated["low"][0] < 0.96 < simulated["high"][0]


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    found = lisac.loads(DOCK).sweep({"tries": "1:2"})
    for module, extra, use in (
        ("pandas", "frames", found.to_frame),
        ("matplotlib", "plot", lambda: found.plot("unwritten.png")),
        ("pygraphviz", "graph", lisac.loads(DOCK).graph().render),
        ("distributed", "dask", lambda: lisac.loads(DOCK).sweep({}, scheduler="unused")),
    ):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(lisac.LisaError, match=rf'pip install "\.\[{extra}\]"'):
            use()


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dock.lisa").write_text(DOCK)
    done = command("sweep dock.lisa --const p=0.5:0.5:1.5,tries=1:2 --json --plot map.png", 2)
    assert json.loads(done.stdout)["points"][1] == {
        "constants": {"p": 0.5, "tries": 2},
        "results": [{"name": "docks", "value": 0.75}, {"name": "likely", "value": False}],
    }
    assert "2 of the points could not be checked, first p=1.5, tries=1" in done.stderr
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")
    assert "did you mean tries?" in command("sweep dock.lisa --const trys=1:3", 2).stderr
    assert ".svg" in command("sweep dock.lisa --const tries=1:3 --plot dock.lisa", 2).stderr


def test_memoryless_percepts_add_no_states_and_stay_right_at_0_and_1():
    found = lisac.loads(SENSORS).sweep({"p": "0:1/4:1"}, max_states=50)
    for point in found.points:
        p = point.constants["p"]
        alarm = sum(math.comb(12, k) * p**k * (1 - p) ** (12 - k) for k in range(4, 13))
        wanted = sum(
            math.comb(100, k) * alarm**k * (1 - alarm) ** (100 - k) for k in range(20, 101)
        )
        assert float(point["a"].value) == pytest.approx(float(wanted), rel=1e-6, abs=0)
    cells = [str(row["a"]) for row in rows(found)]
    assert (cells[0], *cells[2:]) == ("0", "0.9999999", "0.9999999", "1")


def test_numbers_that_are_undecided_or_beyond_doubles(tmp_path):
    results = (
        Result("r", verdict="undecided", notes=("too loose",)),
        Result("r", Value.exactly(Fraction(10**400))),
        Result("r", Value.exactly(Fraction(1, 2))),
    )
    found = Sweep(("n",), tuple(Point({"n": Fraction(n)}, (it,)) for n, it in enumerate(results)))
    assert as_csv(found) == 'n,r,notes\n0,undecided,"""r"": too loose"\n1,1e+400,\n2,0.5,\n'
    assert list(found.to_frame()["r"]) == pytest.approx([math.nan, math.nan, 0.5], nan_ok=True)
    assert not panels(found)[0].levels
    found.plot(tmp_path / "r.svg")
