"""Shorthands for the tests of the emitted files and of the engines that read them."""

import shutil

import pytest

from lisac.lower.cycle import lower
from lisac.solve.prism import check_with_prism
from lisac.solve.storm import check_with_storm
from tests.reference import checked

needs_prism = pytest.mark.skipif(not shutil.which("prism"), reason="PRISM is not on the PATH")
on_both_engines = pytest.mark.parametrize(
    "check",
    [
        pytest.param(check_with_storm, id="storm"),
        pytest.param(check_with_prism, id="prism", marks=needs_prism),
    ],
)


def compiled(text, select=None):
    return lower(checked(text), select)


def answers(report):
    return {each.pop("name"): each for each in report.to_json()["results"]}


def close_to(expected, margin=0):
    """What `answers` must equal: the same verdicts, and numbers that agree to seven digits."""

    def near(value):
        if isinstance(value, bool):
            return value
        return "inf" if value == float("inf") else pytest.approx(value, rel=1e-7, abs=margin)

    return {name: {k: near(v) for k, v in values.items()} for name, values in expected.items()}
