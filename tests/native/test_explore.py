import math

import pytest

import lisac
from tests.agreement import ROOT


def percepts(count, annotation="{[],[0.5,1,0]}"):
    return f"PERCEPTION PROCESS\nFor each n in 1..{count}: Bit <n>. {annotation}\n"


def test_the_whole_asv_has_the_states_that_an_enumeration_finds():
    stats = lisac.load(ROOT / "specs/asv.lisa").stats()
    assert stats.states == 56_276
    assert math.prod(factor.factor for factor in stats.factors) == pytest.approx(stats.states)


def test_stats_gives_independent_parts_their_own_sizes():
    text = "COUNTERS\nFuel. {0..6, random}\nIdle. {0..9}\n" + percepts(1, "{[],[0.5,3,0]}")
    factors = {factor.name: factor.factor for factor in lisac.loads(text).stats().factors}
    assert factors == {"#[Fuel]": 7, "^[Bit 1] timer": 3, "^[Bit 1]": 2}


def test_stats_counts_the_first_states_of_a_model_that_is_too_large():
    stats = lisac.load(ROOT / "specs/asv.lisa", {"blocks": 500}).stats(max_states=5000)
    assert not stats.is_whole and 5000 < stats.states < 100_000


def test_states_that_differ_only_past_128_bits_stay_apart():
    text = """
        COUNTERS
        At. {0..300}
        PERCEPTION PROCESS
        Tick. {[],[0.5,1,0],[1,1,0]}
        REASONING
        If ^[Tick] and #[At] = 299 then +^[Mark 299].
        If ^[Tick] and #[At] = 298 then +^[Mark 298].
        If true then +#[At].
        For each n in 1..297: If #[At] = n then +^[Mark <n>].
    """
    report = lisac.loads(text).check("P=? [ F count(n in 1..299: ^[Mark <n>]) = 298 ]")
    assert float(report.results[0].value) == pytest.approx(2 / 3)  # Tick holds a third of the time.


def test_a_state_with_more_successors_than_a_batch():
    report = lisac.loads(percepts(16)).check("P=? [ X count(n in 1..16: ^[Bit <n>]) = 8 ]")
    assert float(report.results[0].value) == pytest.approx(math.comb(16, 8) / 2**16)


def test_slicing_leaves_out_what_a_property_cannot_see():
    report = lisac.loads(percepts(200)).check("P=? [ F<=3 ^[Bit 7] ]")
    assert (report.states, float(report.results[0].value)) == (2, pytest.approx(7 / 8))


@pytest.mark.parametrize("count", [40, 100])
def test_too_many_successors_are_refused_at_once(count):
    with pytest.raises(lisac.LisaError, match=r"more than [\d,]+ successors"):
        lisac.loads(percepts(count)).check(f"P=? [ X all(n in 1..{count}: ^[Bit <n>]) ]")


def test_too_many_initial_states_are_refused():
    with pytest.raises(lisac.LisaError, match="can start in more than"):
        lisac.load(ROOT / "specs/patrol.lisa", {"n": 7}).check()


@pytest.mark.parametrize("limit", [{"max_states": 20_000}, {"max_memory": 2**22}])
def test_a_limit_names_what_makes_the_model_large(limit):
    with pytest.raises(lisac.LisaError, match=r"#\[Blocks done\] takes \d+ values"):
        lisac.load(ROOT / "specs/asv.lisa", {"blocks": 5000}).check("aborted", **limit)


def test_a_bad_index_is_an_error_with_a_witness_even_outside_the_slice():
    text = """
        COUNTERS
        At. {1..3}
        For each n in 1..2: Cell <n>. {0..1}
        PERCEPTION PROCESS
        Fog. {[],[0.5,1,0]}
        Move. {[],[0.1,2,0]}
        EXECUTABLE PLANS
        If ^[Move] then
          +#[At]
          +#[Cell <#[At]>].
    """
    with pytest.raises(lisac.LisaError) as error:
        lisac.loads(text).check("P=? [ F<=1 ^[Fog] ]")
    assert error.value.diagnostics[0].span.line == 11
    assert "#[At] 2 -> 3" in str(error.value)
