"""lisac agrees with the reference on random teams, and those teams cover the team language."""

import re
from pathlib import Path

import pytest

from lisac.front.machine import Machine
from lisac.front.teams.dialect import TEAM
from tests.team_reference import campaign, printer
from tests.team_reference.cycle import Reference
from tests.team_reference.exploration import Exploration
from tests.team_reference.generator import random_team

SEEDS = range(90)
GRAMMARS = [path for path in TEAM.grammars if path.parent.name == "teams"]


@pytest.mark.parametrize("seed", SEEDS)
def test_lisac_agrees_with_the_reference(seed):
    assert campaign.judge(random_team(seed), seed).disagreements == []


def test_a_program_that_differs_a_little_is_noticed(monkeypatch):
    def slower(*arguments, files=printer.files):
        texts = files(*arguments).items()
        return {name: text.replace("{[1, 1, 0]}", "{[1, 2, 0]}") for name, text in texts}

    monkeypatch.setattr(printer, "files", slower)
    assert any(campaign.judge(random_team(seed), seed).disagreements for seed in SEEDS)


def test_every_feature_fires_in_these_teams():
    sources = "".join(path.read_text() for path in Path(__file__).parent.glob("*.py"))
    missing = set(re.findall(r'\.fired\("(.+?)"\)', sources))
    assert len(missing) > 20
    for seed in SEEDS:
        reference = Reference(random_team(seed))
        missing -= Exploration(reference, campaign.CYCLES, campaign.TRANSITIONS).features
    assert not missing


def test_every_rule_and_keyword_of_the_team_grammars_is_generated(monkeypatch, tmp_path):
    grammar = re.sub(r"//.*", "", "\n".join(path.read_text() for path in GRAMMARS))
    missing = set(re.findall(r"^[!?]*(\w+):", grammar, re.M))
    missing |= {f"`{word}`" for word in re.findall(r'"(\w+)"i', grammar)}
    assert {"casting", "`jointly`"} <= missing
    reduce, feed = Machine._reduce, Machine.feed

    def noting_rule(machine, production, ahead):
        missing.discard(production.origin)
        reduce(machine, production, ahead)

    def noting_token(machine, token):
        missing.discard(token.kind)
        feed(machine, token)

    monkeypatch.setattr(Machine, "_reduce", noting_rule)
    monkeypatch.setattr(Machine, "feed", noting_token)
    for seed in SEEDS:
        campaign.load(random_team(seed), 1, tmp_path)
        if not missing:
            break
    assert not missing
