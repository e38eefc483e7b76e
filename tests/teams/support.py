"""Short ways to run a team and to read what it said."""

import os
from pathlib import Path

import pytest

import lisac
from lisac.diagnostics import LisaError
from lisac.ir.verify import verify
from lisac.runtime.messages import Letter, conversation

SPECS = Path(__file__).parents[2] / "specs"
ENGINE = {"engine": name} if (name := os.environ.get("LISAC_TEAM_ENGINE")) else {}
"""Set it to `storm` or `prism` to have that peer work out each `value`."""


def team(text, **constants):
    compiled = lisac.loads(text, constants, name="team.lisa")
    verify(compiled.model)
    return compiled


def letters(compiled, cycles=40, seed=0):
    news = conversation(compiled.model.team, compiled.run(cycles, seed=seed))
    return [each for each in news if isinstance(each, Letter)]


def said(compiled, cycles=40):
    """Every message of a run but the acknowledgements."""
    messages = (letter.message for letter in letters(compiled, cycles))
    return [message.name for message in messages if message.performative != "ack"]


def value(compiled, formula):
    [result] = compiled.check(formula, **ENGINE).results
    return float(result.value)


def chance(text, goal, **constants):
    return value(team(text, **constants), f"P=? [ F {goal} ]")


def edited(text, *pairs):
    """With each old text, which must be there, replaced by the new one after it."""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def errors(load, *arguments):
    with pytest.raises(LisaError) as raised:
        load(*arguments)
    return raised.value.diagnostics
