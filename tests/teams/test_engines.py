"""Teams mean the same to every reader, and a team of one means what its agent does.

`LISAC_SEEDS=300 pytest tests/teams/test_engines.py` tries more teams.
"""

import os
import subprocess
import sys

import pytest

import lisac
from lisac.ir.nodes import Assign, Choose, Draw, Signal
from lisac.passes.liveness import Dependencies, defined_name, reads
from tests.agreement import ROOT, disagreements
from tests.reference.generator import random_program
from tests.reference.graph import TooLarge
from tests.reference.interpreted import interpreted_graph
from tests.reference.values import Solver
from tests.teams.generator import random_team
from tests.teams.support import SPECS, team

SEEDS = range(int(os.environ.get("LISAC_SEEDS", "12")))


def interpreted_values(model):
    """None if the model is too large."""
    try:
        solver = Solver(interpreted_graph(model, limit=600), model.constants)
    except TooLarge:
        return None
    return {p.name: solver.answer(p.formula, model.type == "mdp") for p in model.properties}


def by_name(report):
    return {result.pop("name"): result for result in report.to_json()["results"]}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_explorer_agrees_with_storm_on_the_emitted_files(seed):
    pytest.importorskip("stormpy")
    compiled = team(random_team(seed))
    assert not disagreements(compiled.check(engine="storm"), by_name(compiled.check()))


def test_the_explorer_agrees_with_the_interpreter():
    compared = 0
    for seed in SEEDS:
        compiled = team(random_team(seed))
        if (truth := interpreted_values(compiled.model)) is None:
            continue
        assert not disagreements(compiled.check(), truth), seed
        compared += 1
    assert compared > len(SEEDS) / 2


@pytest.mark.parametrize("seed", SEEDS)
def test_a_member_depends_on_teammates_only_through_what_arrives(seed):
    model = team(random_team(seed)).model
    owner = {name: model.subject[v.subject].agent for name, v in model.variable.items()}
    owner.pop("cycle is first", None)  # Each member can keep this clock for itself.
    points = [s for s in model.cycle if isinstance(s, Draw | Choose)]
    owner |= {point.name: model.subject[point.subject].agent for point in points}
    owner |= {channel.arrival: channel.receiver for channel in model.team.channels}
    # A draw is where the world may enter, as a skill stands in for it.
    within = Dependencies(s for s in model.cycle if defined_name(s) not in owner)
    for statement in model.cycle:
        if isinstance(statement, Assign):
            member = owner.get(statement.variable)
        elif isinstance(statement, Signal) and statement.kind in ("sent", "begun"):
            member = model.subject[statement.subject].agent
        else:
            continue
        sources = {owner[name] for name in within.cone(reads(statement)) if name in owner}
        assert not member or sources <= {member}, statement


@pytest.mark.parametrize("seed", range(15))
def test_a_team_of_one_is_its_agent(seed, tmp_path):
    (tmp_path / "agent.lisa").write_text(random_program(seed), "utf-8")
    (tmp_path / "team.lisa").write_text('AGENT Solo from "agent.lisa"')
    alone, joined = (lisac.load(tmp_path / name).check() for name in ("agent.lisa", "team.lisa"))
    assert (joined.type, joined.states) == (alone.type, alone.states)
    assert by_name(joined) == {f"Solo: {name}": each for name, each in by_name(alone).items()}


def test_two_members_that_never_meet_are_independent(tmp_path):
    path = tmp_path / "team.lisa"
    path.write_text(f'AGENT Arm <n> for each n in 1..2 from "{ROOT / "tests/programs/retry.lisa"}"')
    alone = by_name(lisac.load(ROOT / "tests/programs/retry.lisa").check())
    joined = lisac.load(path).check([f"Arm 2: {name}" for name in alone if "cycles" not in name])
    assert not disagreements(joined, {n: alone[n.removeprefix("Arm 2: ")] for n in by_name(joined)})


def test_one_agent_loads_no_team_code():
    script = (
        f"import sys, lisac; lisac.load({str(SPECS / 'asv.lisa')!r}).findings;"
        "print([m for m in sys.modules if 'front.teams' in m or 'lower.teams' in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
