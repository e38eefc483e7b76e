"""At the ends of the whole numbers, every engine gives what Python's integers give."""

from importlib.util import find_spec

import pytest

import lisac

BILLION = 10**9


def clamped(value):
    return max(-BILLION, min(BILLION, value))


STEPS = {
    "+#[Up] by #[High]": clamped(2 * BILLION),
    "-#[Down] by #[High]": clamped(-2 * BILLION),
    "#[Across] := #[High] - #[Low]": clamped(2 * BILLION),
    "+#[Back] by #[Low]": 0,
    "#[Square] := #[Root] * #[Root] mod 1000000007": 46340**2 % 1000000007,
    "#[Rest] := mod(#[Low] - #[High], #[Root])": -2 * BILLION % 46340,
    "#[Size] := abs(#[Low] - #[High]) mod 999999999": 2 * BILLION % 999999999,
}
EXPECTED = {step.split("[")[1].split("]")[0]: value for step, value in STEPS.items()}
EXPECTED |= {"Piled": BILLION - 1}
STARTS = {"High": BILLION, "Up": BILLION, "Back": BILLION, "Low": -BILLION, "Down": -BILLION}
PROGRAM = "\n".join(
    [
        "COUNTERS\nRoot. {-46340..46340, 46340}",
        *(f"{name}. {{-1e9..1e9, {STARTS.get(name, 0)}}}" for name in EXPECTED | STARTS),
        "INITIAL BELIEFS\nGo.\nEXECUTABLE PLANS",
        *(f"If ^[Go] then {step}." for step in STEPS if "Across" in step),
        *["Whenever ^[Go] then +#[Piled] by #[High]."] * 5,
        "Whenever ^[Go] then -#[Piled].\nINITIAL ACTIONS",
        *(step for step in STEPS if "Across" not in step),
        "PROPERTIES",
        f"P=? [ F<=9 {' and '.join(f'#[{name}] = {value}' for name, value in EXPECTED.items())} ]",
    ]
)


@pytest.fixture(scope="module")
def program():
    return lisac.loads(PROGRAM)


def test_a_run_does_not_wrap(program):
    assert program.run(9, seed=1)[-1].counters.items() >= EXPECTED.items()


@pytest.mark.parametrize("engine", ["native", "storm"])
def test_a_check_does_not_wrap(program, engine):
    if engine == "storm" and not find_spec("stormpy"):
        pytest.skip("stormpy is not installed")
    assert program.check(engine=engine).to_json()["results"][0]["value"] == 1


def test_a_simulation_does_not_wrap(program):
    assert program.simulate(runs=20, seed=1).to_json()["results"][0]["value"] == 1


@pytest.mark.parametrize("value", ["#[A] * #[A]", "#[A] + #[A] + #[A] - #[A]", "3 * #[A] mod 7"])
def test_what_could_wrap_is_refused(value):
    with pytest.raises(lisac.LisaError, match="2,147,483,647"):
        lisac.loads(f"COUNTERS\nA. {{0..1e9}}\nINITIAL ACTIONS\n#[A] := {value}")
