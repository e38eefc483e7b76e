from pathlib import Path

import pytest

from lisac.diagnostics import LisaError
from lisac.front import limits
from lisac.front.program import steps
from lisac.front.reading import read_source, source_from_text
from tests.front.support import checked, errors

HEAD = "COUNTERS\nC. {0..1}\nFor each i in 0..1: A <i>. {0..1}\nACTIONS\nGo.\nEXECUTABLE PLANS\n"


def plan(condition="true", body="[Go]"):
    return f"{HEAD}Whenever {condition} then {body}\n"


def procedures(depth, calls, last="[Go]"):
    chain = "".join(f"To [P{n}] do {f'[P{n + 1}] ' * calls}\n" for n in range(depth))
    return f"{plan(body='[P0]')}{chain}To [P{depth}] do {last}"


def nested(opening, core, closing, depth):
    return opening * depth + core + closing * depth


TOO_MUCH = {
    "sentence": f"ACTIONS\n{'long ' * 300}",
    "parentheses": plan(nested("(", "true", ")", 50_000)),
    "negations": plan("~" * 500 + "true"),
    "products": plan("#[C]" + " * #[C]" * 5_000 + " > 0"),
    "blocks": plan(body=nested("when true ", "[Go]", " end", 5_000)),
    "indices": plan(nested("#[A <", "0", ">]", 5_000) + " = 0"),
    "deep indices": plan(nested("#[A <" + "-" * 60, "0", ">]", 9) + " = 0"),
    "calls": procedures(200, 1),
    "doubling calls": procedures(60, 2),
    "doubling guards": plan(nested("mod(1, ", "#[C]", " + #[C])", 24) + " = 0"),
    "literal": "CONSTANTS\nn = " + "9" * 5_000,
    "exponent": "CONSTANTS\nn = 1e999999999",
    "squaring": "CONSTANTS\nc0 = 3\n" + "".join(f"c{n + 1} = c{n} * c{n}\n" for n in range(99)),
    "reward": plan(body="[Go] {1e399}"),
    "threshold": 'PROPERTIES\nR{"cycles"}<1e399 [ C<=1 ]',
    "probability": "PERCEPTION PROCESS\nFog. {[], [1e-399, 1, 0]}",
    "counter": "COUNTERS\nC. {0..1e10}",
    "random start": "COUNTERS\nC. {0..1e9, random}",
    "delay": "ACTIONS\nGo. {Gone [1, 1e7, 0]}",
    "time-out": plan(body="[Go] within 1e7"),
    "bound": "PROPERTIES\nP=? [ F<=1e9 true ]",
    "family": "ACTIONS\nFor each a in 1..1e9: Go <a>.",
    "entries": "ACTIONS\nFor each a in 1..100001: Go <a>.",
    "grid": "ACTIONS\nFor each a in 1..1000, b in 1..1000: Go <a> <b>.",
    "quantifiers": plan(nested("any(i in 1..1e5: ", "true", ")", 4)),
    "notes": "COUNTERS\nC. {0..1e9}\nINITIAL ACTIONS\n+^[Seen <#[C]>]",
    "sparse array": "COUNTERS\nA 1. {0..1}\nA 999999999. {0..1}\nINITIAL ACTIONS\n+#[A <#[A 1]>]",
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_past_a_limit_is_refused(case):
    assert "the limit of" in errors(TOO_MUCH[case])[0].render()


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big.lisa").write_bytes(b" " * (limits.FILE_BYTES + 1))
    with pytest.raises(LisaError, match="larger than the limit"):
        read_source(tmp_path / "big.lisa")


def test_a_dense_file_is_refused_before_it_is_parsed():
    source_from_text("// a comment of many words\n" * (limits.FILE_BYTES // 30), "a.lisa")
    with pytest.raises(LisaError, match="1,000,000 words and signs"):
        source_from_text("1+" * limits.TOKENS, "a.lisa")


def test_a_pile_of_accents_is_refused_before_it_is_normalised():
    with pytest.raises(LisaError, match="accents or symbols in a row"):
        source_from_text("ACTIONS\nGo" + "\u0301\u0323" * 100_000, "a.lisa")


def test_checking_stops_after_many_errors():
    found = errors("REASONING\n" + "If ?\n" * 10_000)
    assert len(found) == limits.ERRORS + 1
    assert found[-1].title == f"checking stopped after {limits.ERRORS} errors"


def test_the_deepest_expression_in_the_deepest_call_is_checked():
    value = nested("abs(", "#[C]", ")", limits.NESTING)
    program = checked(procedures(limits.NESTING - 1, 1, last=f"#[C] := {value}"))
    [step] = steps(program.plans[0].body)
    assert len(step.procedures) == limits.NESTING


def test_long_is_not_deep():
    program = checked(plan(" or ".join(f"#[C] = {n}" for n in range(2_000)), "[Go]\n" * 2_000))
    assert len(program.plans[0].context.operands) == len(program.plans[0].body) == 2_000


def test_every_limit_is_documented():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text("utf-8")
    for name, value in vars(limits).items():
        assert not name.isupper() or f" {value:,} " in page.replace("±", ""), name
