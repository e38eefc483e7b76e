"""Different ways to write or save one program."""

import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from lisac.diagnostics import LisaError
from lisac.front.checker import check_program
from lisac.front.program import steps
from lisac.front.reading import read_source
from lisac.ir.expressions import Op, Ref
from tests.front.support import checked, meaning

CLEAN = """\
CONSTANTS
n = 3.
COUNTERS
Level. {-1..n, 0}
INITIAL BELIEFS AND GOALS
Don't stop.
PERCEPTION PROCESS
Monitor the following booleans:
Café re-opened. {[~Don't stop], [0.5, 2, 1]} {risk: 2}
दरवाज़ा खुला.
ACTIONS
Dock. {Docked [0.9, 4, 1], Not docked [0.1, 2, 0]}
EXECUTABLE PLANS
If ^[Café re-opened] while #[Level] >= 0 and ~^[दरवाज़ा खुला] then
  [Dock.]
  -#[Level] by n - 1
  -^[Don't stop].
PROPERTIES
"it's // docked": P=? [ F<=10 ^[Docked] and #[Level] != 2 ]
"""


def replacing(*pairs):
    def change(text):
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new)
        return text

    return change


VARIANTS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "CRLF": replacing(("\n", "\r\n")),
    "CR": replacing(("\n", "\r")),
    "tabs": replacing((" ", "\t")),
    "non-breaking spaces": replacing((" ", "\xa0")),
    "thin and invisible spaces": replacing((" ", "\u2009\u200b")),
    "blank lines and comments": replacing(("\n", "  // it's [a] \"comment\n\n")),
    "typographic quotes": replacing(('"it', "“it"), ('":', "”:"), ("'", "’")),
    "dashes": replacing(("-", "–")),
    "minus signs": replacing(("-", "−")),
    "mathematical signs": replacing((">=", "≥"), ("<=", "≤"), ("!=", "≠"), ("~", "∼")),
    "PRISM's operators": replacing((" and ", " & "), ("~^", "!^")),
    "not": replacing(("~^", "not ^")),
    "tilde inside": replacing(("~^", "^~")),
    "spaces around signs": replacing(("^[", " ^ ["), ("-#", "- #"), ("~", "~ ")),
    "letter case": replacing(("If", "IF"), ("ACTIONS", "Actions"), ("^[Café", "^[CAFÉ")),
    "no full stops": replacing((".\n", "\n"), (". {", " {"), (".]", "]")),
    "full stops in brackets": replacing(("stop]", "stop.]"), ("[Docked]", "[Docked.]")),
    "breaks in brackets": replacing(("^[Café ", "^[Café\n  "), ("], ", "],\n  ")),
    "annotation on the next line": replacing((" {", "\n  {")),
    "condition over lines": replacing((" and ", "\n and "), (" while", "\nwhile")),
    "operator at a line's end": replacing(("n - 1", "n -\n 1")),
    "plan on one line": replacing(("\n  ", " ")),
    "repeated heading": replacing(("दरवाज़ा खुला.", "ACTIONS\nPERCEPTION PROCESS\nदरवाज़ा खुला.")),
    "constants last": lambda text: text.partition("3.\n")[2] + "CONSTANTS\nn = 3",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_means_the_same(variant, tmp_path):
    path = tmp_path / "my agent.lisa"
    path.write_bytes(VARIANTS[variant](CLEAN).encode())
    assert meaning(check_program(read_source(path))) == meaning(checked(CLEAN))


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("cp1252", r"a.lisa:2:4: .* not UTF-8")],
)
def test_another_encoding_is_named(encoding, cause, tmp_path):
    (tmp_path / "a.lisa").write_bytes("ACTIONS\r\nCafé.\r\n".encode(encoding))
    with pytest.raises(LisaError, match=cause):
        read_source(tmp_path / "a.lisa")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(LisaError, match="No such file"):
        read_source(tmp_path / "a.lisa")
    with pytest.raises(LisaError, match="is a folder"):
        read_source(tmp_path)


def test_sentences_and_constants_may_be_keywords():
    sentences = [
        "When ready", "Otherwise fine", "If and or then", "For each visitor", "Actions",
        "And so on", "Version 2.0 loaded", "3D scan", "Not cured", "True north", "End",
    ]  # fmt: skip
    program = checked(
        "CONSTANTS\ncount = 1\nend = count + 1\nP = 3\nPERCEPTION PROCESS\n"
        + "".join(f"{sentence}.\n" for sentence in sentences)
        + f"All. {{[{', '.join(sentences)}], [1, end, count]}}\n"
        + "PROPERTIES\nP=? [ F<=P 3d_scan=1 ]"
    )
    assert [belief.sentence for belief in program.beliefs] == [*sentences, "All"]
    [case] = program.percepts[-1].cases
    assert case.conditions == Op("and", tuple(Ref(f"^[{sentence}]") for sentence in sentences))
    assert (case.on.shortest, case.on.longest) == (1, 3)


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("#[A] := 1\n+#[B]", 2),
        ("#[A] := 1 +#[B]", 1),
        ("#[A] := 1 +\n#[B]", 1),
        ("#[A] := 1 +^[N]", 2),
        ("+#[A] +#[B]", 2),
        ("wait until #[A] > 1\n+#[B]", 2),
        ("wait until #[A]\n+ #[B] > 1", 1),
        ("wait until #[A] > 1\nor #[B] > 1\nwithin 3\n{cost: 1}", 1),
        ("when ^[N] +#[A] otherwise -^[N] end", 2),
    ],
)
def test_where_a_step_ends(body, count):
    head = "COUNTERS\nA. {0..3}\nB. {0..3}\nINITIAL BELIEFS\nN\nEXECUTABLE PLANS\nIf ^[N] then\n"
    assert len(list(steps(checked(head + body).plans[0].body))) == count


def test_initial_steps_on_one_line_or_several_are_one_plan():
    [plan] = checked("INITIAL ACTIONS\n+^[A] +^[B].\nFor each i in 1..2: +^[C <i>]").plans
    assert [step.number for step in plan.body] == [1, 2, 3, 4]


def test_capitals_and_functions_are_not_mistaken():
    program = checked(
        "PERCEPTION PROCESS\nHOLD\nACTIVE\nLit. {[any(a in 1..1, b in 1..1: ^[Hold])], [1,1,0]}"
    )
    assert program.percepts[2].cases[0].conditions == Ref("^[HOLD]")


def test_the_tables_are_cached_but_need_no_cache(tmp_path):
    script = (
        "import sys; from lisac.front.tables import tables;"
        "print(len(tables().actions), 'lark' in sys.modules)"
    )

    def run(home):
        environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
        command = [sys.executable, "-c", script]
        root = Path(__file__).parents[2]
        return subprocess.check_output(command, env=environment, cwd=root, text=True).split()

    states, built = run(tmp_path)
    assert (built, run(tmp_path)) == ("True", [states, "False"])
    [cached] = tmp_path.rglob("grammar-*.json")
    cached.write_bytes(cached.read_bytes()[:100])
    assert run(tmp_path) == [states, "True"]
    assert run(cached) == [states, "True"], "a file stands where the cache's folder should"
