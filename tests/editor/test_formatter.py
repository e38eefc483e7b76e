"""The formatter's style, and that it keeps comments and meaning whatever the layout."""

import random
import re

import pytest

from lisac import LisaError, loads
from lisac.editor import formatter
from lisac.editor.document import Document
from lisac.editor.formatter import format_text
from lisac.front.checker import check_program
from lisac.ir.printer import show_model
from tests.editor.support import PROGRAMS, ROOT
from tests.front.support import meaning
from tests.reference.generator import random_program

MESSY = """

   constants:
n=2*( 1+ - 1 )+ max (1,2) .   // kept where it was put
Counters
  Door   count.{ 0 .. n - 1,random }//beside
For  each d in 1..n:Dirt <d>.{0..2}



perception   process
  Monitor the following booleans:
Fog .{ [ ~ Wet , #[Door count]>0 ] , [ 1 - 0.5 , 2 , 0 ] }{risk:1}
Wet.
when ^[Fog]{[],[1,1,0]}
otherwise{[],[0,1,0]}
Executable Plans
For each d in 1..n:
@[ Go <d> ]priority d uses Wheels,Left   arm
If + ^ [ Fog ] while ~ ^[Wet]
and true then
      // about the loop
      repeat
[ Dock. ]{energy:1 per cycle}within 3
when ^[Fog]
- # [Door count] by-1
        // the end of this branch
otherwise
#[Door count]:=1+
2
end
until ^[Wet] .
// about the properties
PROPERTIES
"two  spaces":R { "risk" } max =? [C <= n + 1]
P >= 0.5[^[Fog]U<=( n )any( d in 1..n:#[Dirt <d>]=0 )]"""
TIDY = """\
CONSTANTS
n = 2 * (1 + -1) + max(1, 2). // kept where it was put
COUNTERS
Door count. {0..n-1, random} //beside
For each d in 1..n: Dirt <d>. {0..2}

PERCEPTION PROCESS
Monitor the following booleans:
Fog. {[~Wet, #[Door count] > 0],[1-0.5,2,0]} {risk: 1}
Wet.
  when ^[Fog] {[],[1,1,0]}
  otherwise {[],[0,1,0]}
EXECUTABLE PLANS
For each d in 1..n:
  @[Go <d>] priority d uses Wheels, Left arm
  If +^[Fog] while ~^[Wet]
      and true then
    // about the loop
    repeat
      [Dock.] {energy: 1 per cycle} within 3
      when ^[Fog]
        -#[Door count] by -1
        // the end of this branch
      otherwise
        #[Door count] := 1 +
          2
      end
    until ^[Wet].
// about the properties
PROPERTIES
"two  spaces": R{"risk"}max=? [ C<=n+1 ]
P>=0.5 [ ^[Fog] U<=(n) any(d in 1..n: #[Dirt <d>] = 0) ]
"""


def formatted(text):
    return format_text(text, "test.lisa")


def test_the_style():
    assert formatted(MESSY) == TIDY
    assert formatted(TIDY) == TIDY


def scrambled(text, dice):
    """The same program, with other spaces and blank lines, and numbered comments."""
    lines = []
    for number, line in enumerate(text.splitlines()):
        if "//" not in line and '"' not in line:
            line = re.sub(r" |(?<=[,{(])|(?=[})])", lambda _: dice.choice(" \t\xa0") * 2, line)
            line += dice.choice(["", "", " ", f'// {number}  "a" [b', f"    //{number}"])
        lines.append(dice.choice(["", " ", "\t", "      "]) + line)
        lines += dice.choice([[], [], [], [], ["", " "], [f"   // below {number}"]])
    return dice.choice(["", "\ufeff"]) + dice.choice(["\n", "\r\n"]).join(lines)


def code(text):
    lines = (line.partition("//")[0].rstrip() for line in text.lstrip("\ufeff").splitlines())
    return [re.sub(r"<[^<>]*>", lambda index: index[0].replace(" ", ""), x) for x in lines if x]


def assert_keeps_everything(text, name, seed):
    def checked(text):
        document = Document(text, name)
        program = document.is_member or meaning(check_program(document.source))
        return re.sub(r"start=\d+, end=\d+", "", repr(program))  # A team holds spans in tables.

    messy = scrambled(text, random.Random(seed))
    tidy = format_text(messy, name)
    assert format_text(tidy, name) == tidy
    assert checked(tidy) == checked(messy)
    assert re.findall(r"//.*\S", tidy) == re.findall(r"//.*\S", messy)
    assert code(tidy) == code(format_text(text, name))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_shipped_programs_in_a_messy_layout(path):
    assert_keeps_everything(path.read_text("utf-8"), str(path), path.name)


def test_random_programs_in_a_messy_layout():
    for seed in range(40):
        assert_keeps_everything(random_program(seed), "random.lisa", seed)


@pytest.mark.parametrize("name", ["templates/starter.lisa", "tests/teams/everything.lisa"])
def test_what_is_in_the_style(name):
    text = (ROOT / name).read_text("utf-8")
    assert formatted(text) == text


def test_a_team_has_the_same_ir_after_formatting():
    text = (ROOT / "tests/teams/everything.lisa").read_text("utf-8")
    messy = scrambled(text, random.Random(1))
    assert show_model(loads(formatted(messy)).model) == show_model(loads(messy).model)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "// only a comment\n",
        "\ufeffACTIONS\r\nCafe\u0301 l’été. // \u200fשלום\u200e — “x”\r\n",
        'PROPERTIES\n"a // b": P≥0.5 [ F≤3 true ]\n',
        "CONSTANTS\na = 1.      // in\nlonger = 2. // line\n",
        "INITIAL ACTIONS\n[Run the // why\n  self test.]\n",
        "INITIAL ACTIONS\n[Not declared.]\n",
        "INITIAL ACTIONS\n[Request Diver to [Dive].] timeout 3\n",
        'AGENT Diver from "a  file.lisa"\nCHANNELS\nBoat to Diver. {[0.9,2,1]} holds 2\n',
    ],
)
def test_what_is_left_as_it_is(text):
    assert formatted(text) == text


def test_a_syntax_error_is_reported():
    with pytest.raises(LisaError, match=r"test\.lisa:2:\d+: error: expected"):
        formatted("ACTIONS\nDock. {Docked")


@pytest.mark.parametrize(
    "fault",
    [
        lambda line: line.replace("+ 2", "- 2"),
        lambda line: line.replace("Door open", "Dooropen"),
        lambda line: line.partition("//")[0],
        lambda line: line.replace("unused", "unused\n"),
    ],
)
def test_a_layout_that_would_change_the_meaning_is_refused(monkeypatch, fault):
    text = "CONSTANTS\n// lint: allow unused\nn=1+2\nINITIAL BELIEFS\nDoor open."
    laid_out = formatter._laid_out
    monkeypatch.setattr(formatter, "_laid_out", lambda lines: map(fault, laid_out(lines)))
    with pytest.raises(LisaError, match="would change its meaning"):
        formatted(text)
