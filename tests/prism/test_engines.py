"""Closed forms for what a model checker gets wrong when it is asked naively."""

import sys
from fractions import Fraction

import pytest

import lisac
from lisac.diagnostics import LisaError
from lisac.native.explore import TooLargeError
from lisac.native.work import Work
from lisac.solve.prism import check_with_prism
from lisac.solve.storm import check_with_storm
from tests.cli.support import HUGE
from tests.prism.support import answers, close_to, compiled, needs_prism, on_both_engines

TOSS = """
INITIAL ACTIONS
[Toss.]
ACTIONS
Toss. {A [0.1,1,0], B [0.2,1,0], C [0.7,1,0]}
PROPERTIES
"""

RETRIES = """
COUNTERS
Misses. {0..%d}
ACTIONS
Try. {Hit [1-%s,1,0], Miss [%s,1,0]}
REASONING
If ^[Hit] then +^[Done].
If ^[Miss] then +#[Misses].
EXECUTABLE PLANS
Whenever ~^[Done] and #[Misses] < %d then [Try.].
"""


def retries(limit, miss):
    return RETRIES % (limit, miss, miss, limit)


def verdicts(report):
    return {result.name: result.verdict for result in report.results}


@on_both_engines
def test_a_tie_is_decided_exactly(check):
    report = check(
        compiled(f"""{TOSS}
        "at most": P<=0.3 [ F ^[A] or ^[B] ]
        "above": P>0.3 [ F<=1 ^[A] or ^[B] ]
        "nested": P>0 [ F doing [Toss] and P<=0.3 [ F ^[A] or ^[B] ] ]
        "surely": P>=1 [ X ^[A] or ^[B] or ^[C] ]
        """)
    )
    assert verdicts(report) == {"at most": True, "above": False, "nested": True, "surely": True}
    assert report["at most"].value.exact == Fraction(3, 10)


NESTED_BOUNDED_TIE = f'{TOSS}"tie": P=? [ F doing [Toss] and P<=0.3 [ X ^[A] or ^[B] ] ]'


def test_storm_settles_a_nested_tie_with_a_bound():
    assert check_with_storm(compiled(NESTED_BOUNDED_TIE))["tie"].value.exact == 1


@needs_prism
def test_prism_admits_that_it_cannot():
    report = check_with_prism(compiled(NESTED_BOUNDED_TIE))
    assert verdicts(report) == {"tie": "undecided"}
    assert "not supported by exact engine" in report.notes[0]


@on_both_engines
def test_zero_and_one_are_not_reached_by_rounding(check):
    text = f"""{retries(120, "0.001")}PROPERTIES
        "surely": P>=1 [ F ^[Done] ]
        "surely soon": P>=1 [ F<=200 ^[Done] ]
        "may fail": P>0 [ F<=200 #[Misses] = 120 ]
        "not so soon": P>0 [ F<=100 #[Misses] = 120 ]
        """
    assert verdicts(check(compiled(text))) == {
        "surely": False,
        "surely soon": False,
        "may fail": True,
        "not so soon": False,
    }


@on_both_engines
@pytest.mark.parametrize("free", ["", "PERCEPTION PROCESS\nNoise.\n"], ids=["dtmc", "mdp"])
def test_a_small_chance_of_always_keeps_its_digits(check, free):
    text = f"""{retries(4, "0.001")}{free}PROPERTIES
        "least": Pmin=? [ G ~^[Done] ]
        "most": Pmax=? [ G ~^[Done] ]
        "for a while": Pmin=? [ G<=50 ~^[Done] ]
        "never": Pmin=? [ G ~^[Done] and #[Misses] < 4 ]
        """
    tiny = {"value": 1e-12}
    assert answers(check(compiled(text))) == close_to(
        {"least": tiny, "most": tiny, "for a while": tiny, "never": {"value": 0}}
    )


@on_both_engines
def test_rewards_mind_policies_that_never_arrive(check):
    text = """
        ACTIONS
        Idle.
        Go. {There [1,2,0]}
        REASONING
        If ^[There] then +^[Arrived].
        EXECUTABLE PLANS
        If ^[Ask] then [Idle.].
        If ^[Ask] while ~^[Arrived] then [Go.] {fuel: 5}.
        PERCEPTION PROCESS
        Ask. {[],[0.5,1,0]}
        PROPERTIES
        "fuel": R{"fuel"}=? [ F ^[Arrived] ]
        "never": R{"fuel"}min=? [ F false ]
        """
    infinite = float("inf")
    assert answers(check(compiled(text))) == close_to(
        {"fuel": {"min": 5, "max": infinite}, "never": {"value": infinite}}
    )


@on_both_engines
def test_an_iteration_too_slow_to_converge_is_replaced(check):
    text = """
        ACTIONS
        Wait. {Won [0.000000001,1,0], Lost [0.000000003,1,0], Again [0.999999996,1,0]}
        INITIAL ACTIONS
        repeat
          [Wait.]
        until ~^[Again]
        PROPERTIES
        "wins": P=? [ F ^[Won] ]
        """
    assert answers(check(compiled(text))) == close_to({"wins": {"value": 0.25}})


@on_both_engines
def test_exact_values_are_fractions(check):
    text = f"""{retries(3, "1/3")}PROPERTIES
        "done": P=? [ F ^[Done] ]
        "still trying": P=? [ G<=3 ~^[Done] ]
        "time": R{{"cycles"}}=? [ C<=3 ]
        """
    values = [result.value.exact for result in check(compiled(text), exact=True).results]
    assert values == [Fraction(26, 27), Fraction(1, 9), 3]


@on_both_engines
def test_a_difference_of_constants_is_not_rounded(check):
    text = """
        CONSTANTS
        p = 0.7.
        q = 0.3.
        nearly = 0.9999999999999.
        ACTIONS
        Toss. {A [p,1,0], B [q,1,0], C [1-p-q,1,0]}
        Risk. {Fine [nearly,1,0], Bad [1-nearly,1,0]}
        INITIAL ACTIONS
        [Toss.]
        [Risk.]
        PROPERTIES
        "c": P=? [ F ^[C] ]
        "bad": P=? [ F ^[Bad] ]
        """
    assert answers(check(compiled(text))) == close_to({"c": {"value": 0}, "bad": {"value": 1e-13}})


@on_both_engines
def test_a_bad_index_is_reported_with_its_line(check):
    text = """COUNTERS
        Place. {1..3}
        For each i in 1..2: Visits <i>. {0..1}
        EXECUTABLE PLANS
        Whenever true then
          +#[Visits <#[Place]>]
          +#[Place].
        """
    with pytest.raises(LisaError, match=r"\.lisa, line 6: .*Visits"):
        check(compiled(text))


def test_storm_keeps_its_log_off_our_output(capfd):
    test_an_iteration_too_slow_to_converge_is_replaced(check_with_storm)
    assert capfd.readouterr().out == ""


def test_a_missing_storm_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "stormpy", None)
    with pytest.raises(LisaError, match=r'pip install "\.\[storm\]"'):
        check_with_storm(compiled(TOSS))


def test_a_missing_prism_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(LisaError, match="PRISM is not on the PATH"):
        check_with_prism(compiled(TOSS))
    with pytest.raises(LisaError, match="nowhere is not a program"):
        check_with_prism(compiled(TOSS), tmp_path / "nowhere")


@pytest.mark.parametrize(
    "output", ["Error: Out of memory.", "States: 4\nModel checking: q\nError: Out of memory."]
)
def test_a_failure_is_relayed_though_prism_exits_with_0(tmp_path, output):
    fake = tmp_path / "prism"
    fake.write_text(f"#!/bin/sh\necho '{output}'\n")
    fake.chmod(0o755)
    with pytest.raises(LisaError, match="Out of memory"):
        check_with_prism(compiled(f'{TOSS}"a": P=? [ F ^[A] ]'), fake)


@on_both_engines
@pytest.mark.parametrize("exact", [False, True])
def test_a_model_is_whole_or_refused_at_the_limit_on_states(check, exact):
    model = compiled(f'{retries(3, "1/3")}PROPERTIES\n"done": P=? [ F ^[Done] ]')
    whole = check(model, exact=exact)
    assert check(model, exact=exact, work=Work(whole.states)) == whole
    with pytest.raises(TooLargeError, match=f"more than {whole.states - 1} states"):
        check(model, exact=exact, work=Work(whole.states - 1))


@pytest.mark.parametrize("engine", ["storm", pytest.param("prism", marks=needs_prism)])
@pytest.mark.parametrize(
    ("limit", "message"),
    [({"max_states": 1000}, "more than 1,000 states"), ({"max_memory": 2**26}, "0.0625 GiB")],
)
def test_a_huge_model_is_stopped_at_its_limit(engine, limit, message):
    with pytest.raises(TooLargeError, match=message):
        lisac.loads(HUGE).check(engine=engine, **limit)
