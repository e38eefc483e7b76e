"""`lisac lsp`, through pygls's client over standard input and output."""

import random

import pytest

from tests.editor.support import PROGRAMS, Editor

ROVER = """\
CONSTANTS
capacity = 3 * 4.
p_dock = 0.9.
COUNTERS
Battery. {0..capacity, capacity}
Mode. {Idle, Busy}
PERCEPTION PROCESS
Dust storm. {[],[0.1,4,1],[0.5,2,0]}
Glare. {[Dust storm],[0.25,1,0]}
Operator calls.
ACTIONS
Dock. {Docked [p_dock,2,1], Missed [1-p_dock,1,0]}
Beep.
REASONING
If #[Battery] <= 4 or ^[Glare] or ^[Operator calls] then ^[Battery low].
EXECUTABLE PLANS
@[Recharge] priority 1 uses Wheels
Whenever ^[Battery low] and ~^[Safe] and #[Mode] = Idle then
  [Go in.]
  +^[Safe]
  #[Mode] := Busy
  #[Battery] := capacity.
To [Go in] do
  [Beep.]
  repeat [Dock.] until ^[Docked].
PROPERTIES
"charging": P=? [ F @[Recharge] ]
"""
BELIEFS = {"Dust storm", "Glare", "Operator calls", "Docked", "Missed", "Battery low", "Safe"}


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("work"))
    yield editor
    editor.quit()


@pytest.fixture(scope="module")
def byte_editor(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("work"), "utf-8")
    yield editor
    editor.quit()


def pointing(marked):
    assert marked.replace("¦", "") in ROVER
    return ROVER.replace(marked.replace("¦", ""), marked, 1)


def test_diagnostics_follow_the_typing(editor):
    assert editor.open(ROVER) == []
    editor.type(ROVER.replace("until ^[Docked]", "until ^[Dock"))
    editor.type(ROVER.replace("until ^[Docked]", "until ^[Dockd]"))
    (error,) = editor.diagnostics()
    assert (editor.at(error.range), error.severity) == ("Dockd", 1)
    assert error.message == "there is no belief ^[Dockd]\nhint: did you mean ^[Docked]?"
    editor.type(ROVER.replace("COUNTERS", "spare = 1.\nCOUNTERS"))
    (warning,) = editor.diagnostics()
    assert (editor.at(warning.range), warning.severity, warning.code) == ("spare", 2, "unused")
    assert editor.close() == []


def test_a_text_past_the_limit_is_one_error(editor):
    (error,) = editor.open("//" + "x" * 4_000_000)
    assert "larger than the limit" in error.message
    assert editor.formatting() == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("If ^[¦", BELIEFS),
        ("If +^[¦", BELIEFS),
        ("If ^[Glare] while ^~[Du¦] then [Beep.].", BELIEFS),
        ("If ^[Glare] then\n  +^[¦", {"Safe"}),
        ("If ^[Glare] then\n  +#[¦]", {"Battery", "Mode"}),
        ("If ^[Glare] then\n  [¦", {"Dock", "Beep", "Go in"}),
        ("Whenever doing [¦", {"Dock", "Beep", "Go in"}),
        ("If ^[Glare] then -@[¦", {"Recharge"}),
        ("PERCEPTION PROCESS\nHaze. {[Glare, ~Du¦", BELIEFS),
        ("PERCEPTION PROCESS\nHaze. {[¦],[1,1,0]}", BELIEFS | {"Haze"}),
        ("// ^[¦", set()),
    ],
)
def test_completion_offers_the_sentences_of_the_right_kind(editor, typed, offered):
    editor.open(ROVER.replace("PROPERTIES", f"{typed}\nPROPERTIES"))
    assert set(editor.completions()) == offered


@pytest.mark.parametrize(
    ("typed", "offered", "withheld"),
    [
        ("If ^[Glare] wh¦", {"while", "then"}, {"repeat", "capacity", "ACTIONS"}),
        ("If ^[Glare] then\n  [Beep.]\n  re¦", {"repeat", "when", "whenever"}, {"while"}),
        ("Whenever #[Mode] = ¦", {"Busy", "capacity", "min"}, {"then"}),
        ("PERC¦", {"PERCEPTION PROCESS"}, {"capacity"}),
        ("ACTIONS\nGo. {Gone [p¦", {"p_dock"}, {"Dock", "Glare"}),
    ],
)
def test_completion_offers_the_words_that_the_grammar_takes(editor, typed, offered, withheld):
    editor.open(ROVER.replace("PROPERTIES", f"{typed}\nPROPERTIES"))
    labels = set(editor.completions())
    assert offered <= labels
    assert not withheld & labels


@pytest.mark.parametrize("typed", ["^[dust s¦", "^[¦]", "^[Du¦sk falls]"])
def test_a_completion_replaces_the_whole_sentence(editor, typed):
    editor.open(f"{ROVER}P=? [ F {typed}")
    item = editor.completions()["Dust storm"]
    assert item.detail == "percept"
    assert editor.edited(item.text_edit) == f"{ROVER}P=? [ F ^[Dust storm]"


def test_a_broken_plan_still_offers_its_own_notes(editor):
    editor.open(ROVER)
    editor.type(ROVER.replace("  +^[Safe]\n", "  +^[Safe]\n  -^[¦\n"))
    assert set(editor.completions()) == {"Safe"}


def test_a_large_family_is_narrowed_by_what_is_typed(editor):
    editor.open("PERCEPTION PROCESS\nFor each d in 1..900: Door <d>.\nREASONING\nIf ^[door 89¦")
    assert set(editor.completions()) == {"Door 89", *(f"Door 89{last}" for last in range(10))}


@pytest.mark.parametrize(
    ("marked", "line", "text"),
    [
        ("until ^[Doc¦ked]", 11, "Docked"),
        ("{[Dust¦ storm]", 7, "Dust storm"),
        ("Whenever ^¦[Battery low]", 14, "Battery low"),
        ("~^[Safe¦]", 19, "Safe"),
        ("[¦Go in.]", 22, "Go in"),
        ("[Beep.¦]", 12, "Beep"),
        ("F @[Re¦charge]", 16, "Recharge"),
        (":= cap¦acity", 1, "capacity"),
    ],
)
def test_definitions(editor, marked, line, text):
    editor.open(pointing(marked))
    (found,) = editor.definitions()
    assert (found.uri, found.range.start.line) == (editor.file.uri, line)
    assert editor.at(found.range) == text


def test_references(editor):
    editor.open(pointing("Bat¦tery. {"))
    assert sorted(found.range.start.line for found in editor.references()) == [14, 21]


HOVERS = {
    "{[Dust¦ storm]": [
        "^[Dust storm]: percept",
        "Turns true with probability 0.1 after 3 to 5 cycles.",
        "Turns false with probability 0.5 after 2 cycles.",
        "Starts as false.",
    ],
    "^[Gl¦are]": [
        "^[Glare]: percept",
        "Turns true with probability 0.25 after 1 cycle, while its conditions hold.",
        "Turns false with probability 0.75 after 1 cycle (it has no off-triple).",
    ],
    "^[Operator¦ calls]": ["^[Operator calls]: percept", "Free: it can be true or false"],
    "^[Docked¦]": [
        "^[Docked]: feedback",
        "True only in the cycle in which it arrives.",
        "[Dock] ends with it with probability 0.9 after 1 to 3 cycles.",
    ],
    "Whenever ^[B¦attery low]": ["^[Battery low]: defined belief", "True exactly", "Line 15: If"],
    "+^[S¦afe]": ["^[Safe]: note", "True from when it is added", "Starts as false."],
    "#[Bat¦tery]": ["#[Battery]: counter", "From 0 to 12;", "Starts as 12."],
    "#[M¦ode]": ["#[Mode]: mode", "One of Idle, Busy.", "Starts as Idle."],
    "[D¦ock.]": [
        "[Dock]: action",
        "Ends with ^[Docked] with probability 0.9 after 1 to 3 cycles.",
        "Ends with ^[Missed] with probability 0.1 after 1 cycle.",
    ],
    "[Be¦ep.]": ["[Beep]: action", "Takes one cycle"],
    "[Go¦ in.]": ["[Go in]: procedure"],
    "F @[R¦echarge]": ["@[Recharge]: plan 1", "Line 18:", "5 steps; priority 1; uses Wheels."],
    "0..capa¦city": ["capacity: constant", "Its value is 12."],
}


@pytest.mark.parametrize("marked", HOVERS)
def test_hover_gives_kind_and_timing(editor, marked):
    editor.open(pointing(marked))
    lines, starts = editor.hover().contents.value.split("\n"), HOVERS[marked]
    assert [line[: len(start)] for line, start in zip(lines, starts, strict=False)] == starts


def test_hover_finds_the_innermost_name_and_nothing_on_a_keyword(editor):
    text = "COUNTERS\nAt. {1..2}\nFor each d in 1..2: Dirt <d>. {0..d}\nREASONING\nIf true then +"
    editor.open(text + "#[Dirt <#[A¦t]>].")
    assert editor.hover().contents.value.startswith("#[At]: counter")
    editor.open(text + "#[Di¦rt <#[At]>].")
    assert editor.hover().contents.value.endswith("the first of 2 that this place can name.")
    editor.open(pointing("When¦ever"))
    assert (editor.hover(), editor.definitions()) == (None, [])


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("which", ["editor", "byte_editor"])
def test_positions_are_the_clients_own(request, which, ending):
    editor = request.getfixturevalue(which)
    assert editor.capabilities.position_encoding == editor.encoding
    lines = [
        "\ufeffACTIONS // 🚀\f",
        "Go 𝔘p\u200b. {🌊 Ok [0.5,1,0], Cafe\u0301 🌊 [0.5,1,0]}",
        "REASONING // two\u2028// rows",
        "If ^[🌊 O\u00adk] and ^[Caf¦é 🌊] and ^[𝔘 no\u0308pe] then +^[Done].",
    ]
    (error,) = editor.open(ending.join(lines))
    assert editor.at(error.range) == "𝔘 no\u0308pe"
    assert editor.at(editor.hover().range) == "Café 🌊"
    assert [editor.at(found.range) for found in editor.definitions()] == ["Cafe\u0301 🌊"]
    assert "and ^[🌊 Ok] and" in editor.edited(editor.completions()["🌊 Ok"].text_edit)
    colours = list(editor.colours())
    assert colours[:3] == [("ACTIONS", "namespace"), ("// 🚀\f", "comment"), ("Go 𝔘p", "function")]
    assert ("[Café 🌊]", "variable") in colours


def test_formatting(editor):
    editor.open("actions\r\n Go 🚀.{Gone[1, 2,0]}  ")
    (edit,) = editor.formatting()
    assert editor.edited(edit) == "ACTIONS\r\nGo 🚀. {Gone [1,2,0]}\r\n"
    for text in (ROVER, "actions\n Go.{"):
        editor.open(text)
        assert editor.formatting() == []


def test_half_typed_text_never_fails_a_request(editor):
    dice = random.Random(1)
    editor.open("")
    for path in dice.choices(PROGRAMS, k=40):
        text = path.read_text("utf-8")
        cut = dice.randrange(len(text))
        editor.type(f"{text[:cut]}¦{text[cut + dice.choice([1, 5, 40, len(text)]) :]}")
        for item in editor.completions().values():
            assert item.text_edit.range.start.line == editor.cursor.line
        assert all(editor.at(found.range) for found in editor.definitions())
        assert (hover := editor.hover()) is None or hover.contents.value
        assert all(text for text, _ in editor.colours())
    editor.diagnostics()
    assert not editor.complaints
