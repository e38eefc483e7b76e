"""lisac agrees with the reference on random teams, and those teams cover the team language."""

import re
from pathlib import Path

import pytest

from lisac.front.machine import Machine
from lisac.front.teams.dialect import TEAM
from tests.team_reference import campaign, printer
from tests.team_reference.generator import random_team

RARE_CORNERS = (
    1354,
    1516,
    2115,
    2315,
    2470,
    2563,
    2790,
    2876,
    3043,
    3740,
    3982,
    4009,
    4180,
    4570,
    4889,
)
SEEDS = *range(64), *RARE_CORNERS


@pytest.fixture
def unparsed(monkeypatch):
    """The rules and keywords of the team grammars that the parser has not met yet."""
    texts = (path.read_text() for path in TEAM.grammars if path.parent.name == "teams")
    grammar = re.sub(r"//.*", "", "\n".join(texts))
    missing = set(re.findall(r"^[!?]*(\w+):", grammar, re.M))
    missing |= {f"`{word}`" for word in re.findall(r'"(\w+)"i', grammar)}
    reduce, feed = Machine._reduce, Machine.feed

    def noting_rule(machine, production, ahead):
        missing.discard(production.origin)
        reduce(machine, production, ahead)

    def noting_token(machine, token):
        missing.discard(token.kind)
        feed(machine, token)

    monkeypatch.setattr(Machine, "_reduce", noting_rule)
    monkeypatch.setattr(Machine, "feed", noting_token)
    return missing


def test_teams_that_use_every_rule_and_feature_agree_with_the_reference(unparsed):
    sources = "".join(path.read_text() for path in Path(__file__).parent.glob("*.py"))
    unfired = set(re.findall(r'\.fired\("(.+?)"\)', sources))
    assert "a reply is relayed" in unfired and {"casting", "`jointly`"} <= unparsed
    for seed in SEEDS:
        judgement = campaign.judge(random_team(seed), seed)
        assert judgement.disagreements == [], f"seed {seed}"
        unfired -= judgement.features
    assert not unparsed
    assert not unfired


def test_a_program_with_a_slower_channel_is_noticed(monkeypatch):
    def slower(*arguments, files=printer.files):
        texts = files(*arguments).items()
        return {name: text.replace("{[1, 1, 0]}", "{[1, 2, 0]}") for name, text in texts}

    monkeypatch.setattr(printer, "files", slower)
    assert any(campaign.judge(random_team(seed), seed).disagreements for seed in SEEDS)
