import json

import numpy as np
import pytest
from scipy.stats import ks_2samp
from typer.testing import CliRunner

import lisac
from lisac.cli.app import application

SHOTS = """
CONSTANTS
p = 0.5.
shots = 2.
COUNTERS
Hits. {0..9}
Shots. {0..shots}
ACTIONS
Shoot. {Hit [p,1,0], Missed [1-p,1,0]}
REASONING
If ^[Hit] then +#[Hits].
EXECUTABLE PLANS
Whenever #[Shots] < shots then [Shoot.] +#[Shots].
PROPERTIES
"hits": P=? [ F ^[Hit] ]
"""


def sides(p):
    return lisac.loads(SHOTS), lisac.loads(SHOTS, {"p": p})


def test_small_models_are_compared_exactly_over_a_range():
    a, b = sides(0.9)
    points = a.compare(b, constants={"shots": "1:3"}).points
    differences = [point["hits"].difference.value for point in points]
    assert differences == pytest.approx([0.5**n - 0.1**n for n in (1, 2, 3)])
    assert {point["hits"].method for point in points} == {"exact"}


def test_large_models_are_simulated():
    a, b = sides(0.9)
    comparison = a.compare(b, max_states=3, seed=1, runs=5000)
    row = comparison.points[0]["hits"]
    assert row.method == "simulated" and "more than 3 states" in comparison.notes[0]
    assert 0.2 < row.difference.low < 0.24 < row.difference.high < 0.28


def test_an_mdp_is_compared_at_both_bounds():
    free = lisac.loads('PERCEPTION PROCESS\nHit.\nPROPERTIES\n"hits": P=? [ F ^[Hit] ]')
    [point] = free.compare(lisac.loads(SHOTS)).points
    assert {row.name: row.difference.value for row in point.rows} == pytest.approx(
        {"hits (min)": 0.75, "hits (max)": -0.25}
    )


@pytest.mark.parametrize(("p", "differs"), [(0.5, False), (0.6, True)])
def test_measures_get_the_kolmogorov_smirnov_test(p, differs):
    a, b = sides(p)
    options = {"measures": "#[Hits] / 3", "cycles": 9, "runs": 2000}
    [row] = a.compare(b, seed=1, **options).points[0].rows
    samples = (side.simulate(seed=n, **options).results[0].values for n, side in ((1, a), (2, b)))
    assert row.ks == pytest.approx(tuple(ks_2samp(*samples, method="asymp")))
    assert (row.ks[1] < 0.01) == differs and row.ks[0] > 0


def test_rounding_is_no_difference():
    a, b = (
        lisac.loads(f"INITIAL ACTIONS\n+^[A] {{{first}}}\n+^[B] {{{second}}}")
        for first, second in ((0.1, 0.2), (0.3, 0))
    )
    [row] = a.compare(b, measures='R{"reward"}', cycles=3, runs=50).points[0].rows
    assert row.a.value != row.b.value and np.isclose(row.a.value, row.b.value)
    assert row.ks == (0, 1)


def test_the_command_prints_and_plots(tmp_path):
    pytest.importorskip("matplotlib")
    (file := tmp_path / "shots.lisa").write_text(SHOTS)
    arguments = ["compare", str(file), "--const-b", "p=0.9", "--const", "shots=1:2"]
    printed = CliRunner().invoke(
        application(), [*arguments, "--json", "--plot", str(tmp_path / "d.svg")]
    )
    last = json.loads(printed.stdout)["points"][-1]
    assert last["constants"] == {"shots": 2}
    assert last["results"][0]["difference"]["value"] == pytest.approx(0.24)
    assert "B - A" in (tmp_path / "d.svg").read_text("utf-8")
    row = CliRunner().invoke(application(), arguments).stdout.splitlines()[-1]
    assert row.split() == ["2", "hits", "0.75", "0.99", "0.24", "exact"]


def test_programs_with_nothing_in_common_are_refused():
    with pytest.raises(lisac.LisaError, match="no property of the same name"):
        lisac.loads(SHOTS).compare(lisac.loads(SHOTS.replace('"hits"', '"other"')))
