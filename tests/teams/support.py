"""Short ways to run a team and to read what it said."""

from pathlib import Path

import pytest

import lisac
from lisac.diagnostics import LisaError
from lisac.ir.verify import verify
from lisac.runtime.messages import Letter, conversation

SPECS = Path(__file__).parents[2] / "specs"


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
    [result] = compiled.check(formula).results
    return float(result.value)


def errors(load, *arguments):
    with pytest.raises(LisaError) as raised:
        load(*arguments)
    return raised.value.diagnostics
