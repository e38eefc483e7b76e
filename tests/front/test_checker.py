from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest

from lisac.front.checker import check_program
from lisac.front.parser import parse
from lisac.front.program import Do, Reward, Stop, Trigger, steps
from lisac.front.reading import read_source
from lisac.ir.expressions import Op, Ref, substitute
from lisac.ir.formulas import Always, Connective, Holds, Query, RewardWithin, Threshold, Until
from lisac.ir.nodes import Constant
from lisac.ir.quantities import Arithmetic, Parameter
from tests.front.support import checked, errors

ROOT = Path(__file__).parents[2]
PROGRAMS = sorted([*ROOT.glob("specs/*.lisa"), *ROOT.glob("tests/programs/*.lisa")])
FAULT = "fault"


def evaluate(expr, state):
    """The value, or FAULT where a guard fails. `and` and `or` stop at the deciding operand."""
    if not isinstance(expr, Op):
        return substitute(expr, state)
    values = []
    for operand in expr.operands:
        values.append(evaluate(operand, state))
        if values[-1] == FAULT or (expr.operator, values) == ("guard", [0]):
            return FAULT
        if (expr.operator, values[-1]) in (("and", 0), ("or", 1)):
            return values[-1]
    return substitute(Op(expr.operator, tuple(values)), {})


def context(condition, declarations):
    text = f"{declarations}\nEXECUTABLE PLANS\nWhenever {condition} then +^[Done]"
    return checked(text).plans[0].context


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_shipped_programs_check(path):
    assert check_program(read_source(path)).properties


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("~#[A] > 1 and #[B] = 0 or #[B] = 2", lambda a, b: (a <= 1 and b == 0) or b == 2),
        ("#[A] = 0 => #[B] = 0 => false", lambda a, b: a != 0 or b != 0),
        ("#[A] - #[B] - 1 + 2 * -#[B] = 0", lambda a, b: a - b - 1 - 2 * b == 0),
        ("(#[A] + 1) * 2 > #[B] * (6 / 2)", lambda a, b: (a + 1) * 2 > b * 3),
        ("#[A] mod 3 = mod(#[B] + 1, 2)", lambda a, b: a % 3 == (b + 1) % 2),
        ("abs(#[A]) < max(#[B], min(1, 2), 0)", lambda a, b: abs(a) < max(b, 1)),
        (
            "count(i in -1..2 where i != 0: #[A] > i) = #[B]",
            lambda a, b: sum(a > i for i in (-1, 1, 2)) == b,
        ),
        ("sum(i in 1..2, j in i..2: j * #[B]) > #[A] + 5", lambda a, b: 5 * b > a + 5),
        ("any(i in 1..0: true) or all(i in 0..1: #[A] != i)", lambda a, b: a not in (0, 1)),
        ("#[A] mod #[B] = 1", lambda a, b: a % b == 1 if b else FAULT),
        ("#[B] > 0 and #[A] mod #[B] = 1", lambda a, b: b > 0 and a % b == 1),
    ],
)
def test_conditions_mean_what_they_do_in_python(condition, expected):
    expr = context(condition, "COUNTERS\nA. {-3..3}\nB. {0..2}")
    for a, b in product(range(-3, 4), range(3)):
        assert evaluate(expr, {"#[A]": a, "#[B]": b}) == expected(a, b)


@pytest.mark.parametrize("where", ["", "where x != y and x + y != 2"])
def test_a_computed_index_finds_its_member_or_faults(where):
    program = checked(f"""
        COUNTERS
        X. {{-2..4}}
        Y. {{-2..4}}
        For each x in -1..2, y in 1..3 {where}: Cell <x> <y>. {{0..99}}
        EXECUTABLE PLANS
        Whenever true then #[Cell <#[X]> <#[Y]>] := #[cell <#[X]> <#[Y]>]
    """)
    write = program.plans[0].body[0].effect
    cells = {counter.name: number for number, counter in enumerate(program.counters[2:])}
    assert len(cells) == (8 if where else 12)
    for x, y in product(range(-2, 5), repeat=2):
        state, name = cells | {"#[X]": x, "#[Y]": y}, f"#[Cell {x} {y}]"
        assert evaluate(write.amount, state) == cells.get(name, FAULT)
        position = evaluate(write.index, state)
        assert write.members[position] == name if name in cells else position == FAULT


def test_an_index_that_is_always_in_range_needs_no_guard():
    program = check_program(read_source(ROOT / "specs/patrol.lisa"), {"n": 20})
    assert program.guards == ()
    assert sum(belief.name.startswith("^[Hazard") for belief in program.beliefs) == 400


def test_a_computed_write_makes_the_notes_that_it_can_reach():
    program = checked("COUNTERS\nX. {1..3}\nINITIAL ACTIONS\n+^[Seen <#[X] + 1>]")
    assert [belief.sentence for belief in program.beliefs] == ["Seen 2", "Seen 3", "Seen 4"]


def test_a_bad_index_is_allowed_where_a_constant_condition_rules_it_out():
    program = checked("""
        PERCEPTION PROCESS
        For each d in 1..2: Door <d> open.
        REASONING
        For each d in 1..2: If d < 2 and ^[Door <d+1> open] then ^[Draught <d>].
    """)
    assert [rule.condition for [rule] in program.rules] == [Ref("^[Door 2 open]"), 0]


def test_families_of_plans_procedures_and_properties():
    program = checked("""
        ACTIONS
        For each d in 1..2: Open <d>.
        EXECUTABLE PLANS
        For each d in 1..2:
        @[Guard <d>] priority -d uses Left arm, Key <d>
        If -^[Shut <d>] then [Enter <d>.] {time: d per cycle} -@[Guard <3 - d>] +^[Shut <d>].
        For each d in 1..2: To [Enter <d>] do [Open <d>.] within d + 1.
        PROPERTIES
        For each d in 1..2: "in <d>": P>0 [ F doing [Enter <d>] ]
        For each d in 1..2: "guard": P>0 [ F @[Guard <d>] ]
    """)
    plan = program.plans[1]
    assert (plan.number, plan.sentence, plan.priority) == (2, "Guard 2", -2)
    assert (plan.trigger, plan.resources) == (Trigger("^[Shut 2]", False), ("Left arm", "Key 2"))
    first, second, _ = steps(plan.body)
    assert (first.effect, first.within, first.procedures) == (Do("[Open 2]"), 3, ("[Enter 2]",))
    assert first.rewards == (Reward("time", Fraction(2), per_cycle=True),)
    assert (second.number, second.effect, second.rewards) == (2, Stop(1), ())
    assert [p.name for p in program.properties] == ["in 1", "in 2", "guard (d=1)", "guard (d=2)"]


@pytest.mark.parametrize(
    ("declaration", "start"),
    [
        ("COUNTERS\nC. {2..4}", {2: "1"}),
        ("COUNTERS\nC. {2..4, random}", {2: "1/3", 3: "1/3", 4: "1/3"}),
        ("COUNTERS\nC. {0..9, random 2..3}", {2: "1/2", 3: "1/2"}),
        ("COUNTERS\nC. {0..2, 2 with 0.1, 1 with 0, 0 with 0.9}", {2: "1/10", 0: "9/10"}),
        ("COUNTERS\nC. {Random, Wait}", {0: "1"}),
        ("COUNTERS\nC. {Dry with 0.8, Icy, Wet with 0.2}", {0: "4/5", 2: "1/5"}),
        ("INITIAL BELIEFS\nB. {0.1}", {0: "9/10", 1: "1/10"}),
        ("INITIAL BELIEFS\nB. {0}", {0: "1"}),
    ],
)
def test_starts(declaration, start):
    program = checked(declaration)
    [declared] = program.counters + program.beliefs
    assert {value: str(chance) for value, chance in declared.start} == start


def test_rules_settle_after_what_they_read_and_an_array_is_one_target():
    program = checked("""
        COUNTERS
        X. {1..2}
        For each i in 1..2: Load <i>. {0..5}
        REASONING
        If #[Load 2] > 3 then ^[Heavy].
        If #[Load 1] > 0 then -#[Load 2].
        If true then +#[Load <#[X]>].
        If true then #[X] := 3 - #[X].
    """)
    assert [[rule.span.line for rule in group] for group in program.rules] == [[9], [7, 8], [6]]


TUNED = """
    CONSTANTS
    n = 4. p = 1 / n. q = 0.5. fail = 1 - q. unit = 2. size = 2 * unit. horizon = 10.
    COUNTERS
    C. {0..size}
    PERCEPTION PROCESS
    Fog. {[], [p, 1, 0]} {risk: unit}
    ACTIONS
    Go. {Done [q, 1, 0], Failed [fail, 1, 0]}
    PROPERTIES
    "Soon": P=? [ F<=horizon ^[Done] ]
    "late": P=? [ G<=n ~^[Done] ]
"""


def test_constants_stay_parameters_unless_they_shape_the_states():
    program = checked(TUNED)
    assert [constant.name for constant in program.constants] == ["n", "p", "q", "fail", "horizon"]
    assert program.constants[1] == Constant("p", Arithmetic("/", Fraction(1), Parameter("n")))
    assert program.percepts[0].rewards == (Reward("risk", Fraction(2)),)


def test_a_constant_that_turns_out_structural_is_folded_in_earlier_uses_too():
    program = checked(TUNED + "P=? [ F #[C] = n ]")
    assert program.constants[0] == Constant("p", Fraction(1, 4))
    assert program.properties[1].formula.measure.bound == 4


def test_a_feedback_of_probability_zero_is_dropped_and_its_constants_folded():
    program = checked(TUNED, {"q": 1})
    [feedback] = program.actions[0].cases[0].feedbacks
    assert (feedback.belief, feedback.triple.probability) == ("^[Done]", 1)
    assert [constant.name for constant in program.constants] == ["n", "p", "horizon"]
    assert "^[Failed]" in [belief.name for belief in program.beliefs]


@pytest.mark.parametrize(
    ("given", "value"),
    [
        ("0.1", "1/10"),
        (0.1, "1/10"),
        (" 1 / 3", "1/3"),
        ("1e-9", "1/1000000000"),
        (Fraction(2, 7), "2/7"),
    ],
)
def test_overrides_are_exact(given, value):
    assert checked(TUNED, {"p": given}).constants[1] == Constant("p", Fraction(value))


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ({"horizn": 1}, "did you mean horizon?"),
        ({"p": "0,5"}, "not a comma"),
        ({"p": "1/0"}, "not a number"),
        ({"p": float("nan")}, "not a number"),
        ({"p": "1e999999999"}, "too many digits"),
        ({"p": 2}, "between 0 and 1"),
        ({"n": 0}, "divisor is 0"),
        ({"horizon": 2.5}, "a bound cannot be 2.5"),
    ],
)
def test_bad_overrides(constants, message):
    [error] = errors(TUNED, constants)
    assert message in error.render()


def test_one_tree_is_checked_with_many_values():
    tree = parse(read_source(ROOT / "specs/patrol.lisa"))
    assert [check_program(tree, {"n": n}).counters[-1].high for n in (2, 3)] == [2, 3]


def test_given_properties_replace_the_programs():
    asked = ["soon", '"mine": R{"RISK"}max=? [ C<=3 ]', "P>=q  [ G fog=0 ] & ~(c>1)"]
    soon, mine, unnamed = checked(TUNED, properties=asked).properties
    assert soon.name == "Soon"
    assert soon.formula == Query(Until(Holds(1), Holds(Ref("^[Done]")), Parameter("horizon")))
    assert (mine.name, mine.formula) == ("mine", Query(RewardWithin("risk", 3), "max"))
    assert unnamed.name == "P>=q [ G fog=0 ] & ~(c>1)"
    clear = Always(Holds(Op("=", (Ref("^[Fog]"), 0))))
    assert unnamed.formula == Connective(
        "and",
        (Query(clear, None, Threshold(">=", Parameter("q"))), Holds(Op("<=", (Ref("#[C]"), 1)))),
    )


def test_errors_in_given_properties_point_into_them():
    typo, unknown = errors(TUNED, properties=["P=? [ F ^[Dne] ]", "lat"])
    assert (typo.span.source.text, typo.span.text) == ("P=? [ F ^[Dne] ]", "Dne")
    assert unknown.hint == 'did you mean "late"?'


def test_a_constant_and_a_counter_may_share_a_word():
    text = "CONSTANTS\ntries = 2\nCOUNTERS\nTries. {0..3}\nMode. {Idle, Busy}\nPROPERTIES\n"
    [first] = checked(text + "#[Tries] = tries & mode = busy").properties
    assert first.formula.condition.operands == (
        Op("=", (Ref("#[Tries]"), 2)),
        Op("=", (Ref("#[Mode]"), 1)),
    )


def test_forecasts_and_the_world():
    program = checked("""
        WORLD
        PERCEPTION PROCESS
        Upset.
        REASONING
        If ^[Upset] then +^[Broken].
        AGENT
        FORECASTS
        At risk. {Pmax>0.5 [ F<=5 ^[Broken] ]}
    """)
    assert {(b.sentence, b.kind, b.hidden) for b in program.beliefs} == {
        ("Upset", "percept", True),
        ("Broken", "note", True),
        ("At risk", "forecast", False),
    }
    assert [(f.name, f.formula.optimum) for f in program.forecasts] == [("^[At risk]", "max")]
    assert [percept.belief for percept in program.percepts] == ["^[Upset]"]
