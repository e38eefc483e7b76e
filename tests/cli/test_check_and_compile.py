"""`lisac check` and `lisac compile`, as users call them."""

import json
from pathlib import Path

import pytest

from tests.cli.support import DOCK, lisac

CHOICE = """\
INITIAL BELIEFS
Start.
ACTIONS
Rush. {Arrived [0.5,1,0], Fell [0.5,1,0]}
Walk. {Arrived [0.9,1,0], Fell [0.1,1,0]}
EXECUTABLE PLANS
If ^[Start] then [Rush.].
If ^[Start] then [Walk.].
PROPERTIES
"arrives": P=? [ F ^[Arrived] ]
"""


def table(done):
    return [line.split() for line in done.stdout.splitlines()[2:]]


def test_the_table():
    done = lisac("check dock.lisa")
    assert done.stdout.startswith("DTMC, ")
    assert done.stdout.splitlines()[1:] == ["", "docks   0.96", "likely  true  (value 0.96)"]


def test_json_stands_alone_on_standard_output():
    Path("dock.lisa").write_text(DOCK + "CONSTANTS\nspare = 1.")
    done = lisac("check dock.lisa --json --const tries=1", status=1)
    report = json.loads(done.stdout)
    docks, likely = report["results"]
    assert (report["model"]["type"], docks["name"], likely["value"]) == ("dtmc", "docks", False)
    assert docks["value"] == pytest.approx(0.8)
    assert "warning[unused]" in done.stderr
    assert "lisac explain dock.lisa --property likely" in done.stderr


def test_constants_and_properties():
    formula = '"first": P=? [ F<=2 ^[Docked] ]'
    done = lisac(f"check dock.lisa --const p=1/2,tries=3 -p docks --property '{formula}'")
    assert table(done) == [["docks", "0.875"], ["first", "0.5"]]


@pytest.mark.parametrize(
    ("option", "cells"),
    [("", "min 0.5 max 0.9"), ("--select first", "0.5"), ("--select uniform", "0.7")],
)
def test_selection(option, cells):
    Path("choice.lisa").write_text(CHOICE)
    assert table(lisac(f"check choice.lisa {option}")) == [["arrives", *cells.split()]]


def test_an_undecided_threshold_exits_with_3():
    Path("race.lisa").write_text(DOCK.replace("[1-p,1,0]", "[1-2*p,1,0], Sunk [p,1,0]"))
    tie = '"tie": P>=0.5 [ ~^[Sunk] U<=1000000 ^[Docked] ]'  # It is less by 0.2 ** 999999 / 2.
    done = lisac(f"check race.lisa --const p=0.4 -p '{tie}'", status=3)
    assert table(done)[0][:2] == ["tie", "undecided"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check", "Missing argument"),
        ("check absent.lisa", "cannot read absent.lisa"),
        ("check dock.lisa --const q=1", "no constant `q`"),
        ("check dock.lisa --const p=0,5", "a decimal has a point, not a comma"),
        ("check dock.lisa --const p", "write --const name=value"),
        ("check dock.lisa --select best", "'first', 'uniform'"),
        ("check dock.lisa --json -p dock", 'did you mean "docks"?'),
        ("check dock.lisa --max-states 2", "states"),
        ("compile dock.lisa -o out --const p=2", "dock.lisa:7:"),
        ("compile dock.lisa -o out --for nothing", 'no property "nothing"'),
        ("compile dock.lisa -o dock.lisa", "cannot write"),
    ],
)
def test_bad_input_exits_with_2_and_gives_nothing(line, message):
    done = lisac(line, status=2)
    assert message in done.stderr
    assert done.stdout == ""
    assert list(Path().iterdir()) == [Path("dock.lisa")]


def test_compile_with_spaces_in_paths():
    Path("dock.lisa").rename("my döck.lisa")
    done = lisac("compile 'my döck.lisa' -o 'out put/a' --const p=0.25")
    assert done.stdout.splitlines() == ["out put/a/my döck.prism", "out put/a/my döck.props"]
    assert "dtmc" in Path("out put/a/my döck.prism").read_text()
    assert '"docks"' in Path("out put/a/my döck.props").read_text()
    lisac("compile 'my döck.lisa' --emit ir --const p=0.25")
    assert table(lisac("check 'my döck.ir.json' -p docks")) == [["docks", "0.4375"]]


def test_compile_replaces_no_file_unless_it_can_write_all():
    Path("dock.prism").write_text("old")
    Path("dock.props").mkdir()
    assert "cannot write dock.props" in lisac("compile dock.lisa", status=2).stderr
    assert Path("dock.prism").read_text() == "old"
    assert len(list(Path().iterdir())) == 3
