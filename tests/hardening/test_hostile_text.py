"""Whatever a sentence, a name or a path holds, every output shows it as text."""

import re
import sys

import pytest

from lisac.cli import app

OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
ESCAPES = "\x1b(0\x07\x9b2J\u202e"
PROGRAM = f"""
// {ESCAPES} */ endmodule
COUNTERS
Count. {{0..2}}
PERCEPTION PROCESS
Fog. {{[], [0.5, 1, 0]}} // {ESCAPES}
Unused. {{[], [0.5, 1, 0]}} // {ESCAPES}
ACTIONS
Dock. {{Docked [p, 1, 0], Missed [1 - p, 1, 0]}}
CONSTANTS
p = 0.5.
EXECUTABLE PLANS
If ^[Fog] then [Dock.] within 3.
@[Note {ESCAPES}] If ^[Docked] then +^[Safe {ESCAPES} */].
If ^[Safe {ESCAPES} */] then +#[Count].
PROPERTIES
"=cmd|' /C calc'!A0 {ESCAPES}": P=? [ F<=6 ^[Safe {ESCAPES} */] ]
"""
TEAM = f"""
AGENT Ann
INITIAL ACTIONS
[Request Bob to [Say {ESCAPES}].]
+^[Seen {ESCAPES}]
[Tell Bob ^[Seen {ESCAPES}].]
AGENT Bob
EXECUTABLE PLANS
If ^[Seen {ESCAPES}] then +^[Done].
CHANNELS
Ann and Bob. {{[1, 1, 0]}}
INFORMATION
Static ^[Seen {ESCAPES}].
"""
FILE = f"雾 a{ESCAPES}\nendmodule.lisa"


@pytest.fixture
def lisac(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / FILE).write_text(PROGRAM, "utf-8")

    def command(name, *options):
        monkeypatch.setattr(sys, "argv", ["lisac", name, FILE, *options])
        status = app._run()
        shown = "".join(capsys.readouterr())
        assert status in (0, 1), shown
        return shown

    return command


@pytest.mark.parametrize(
    "line",
    [
        "check",
        "lint",
        "explain",
        "stats",
        "graph",
        "compile",
        "compile --emit ir",
        "simulate --runs 20",
        "run --cycles 6 --seed 1",
        "sweep --const p=0.25:0.25:0.5",
        "fmt --check",
    ],
)
def test_a_terminal_gets_nothing_to_obey(lisac, line):
    shown = lisac(*line.split())
    assert shown
    assert not OBEYED.search(shown), ascii(shown)


@pytest.mark.parametrize(
    "line", ["graph --flow", "run --cycles 6", "run --cycles 6 --sequence text", "lint"]
)
def test_nor_does_it_from_a_team(lisac, tmp_path, line):
    (tmp_path / FILE).write_text(TEAM, "utf-8")
    shown = lisac(*line.split())
    assert shown
    assert not OBEYED.search(shown), ascii(shown)


def test_prism_files_hold_it_in_comments_and_names(lisac, tmp_path):
    lisac("compile", "--output", "out")
    model, properties = (path.read_text("utf-8") for path in sorted((tmp_path / "out").iterdir()))
    assert not OBEYED.search(model + properties)
    code = re.sub("//.*", "", model + properties)
    assert code.isascii() and "calc'" not in code
    assert code.count("endmodule") == len(re.findall("^module ", code, re.MULTILINE))
