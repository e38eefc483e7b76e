"""A member alone does what it does in the team's model, or is refused."""

from dataclasses import replace

import pytest

import lisac
from lisac.ir.expressions import Ref, either
from lisac.ir.nodes import Assign
from lisac.ir.verify import verify
from lisac.passes.member import borrowers, member_model
from lisac.runtime.deployment.member import Member
from lisac.runtime.envelopes import envelope_of
from lisac.runtime.messages import Letter, conversation
from tests.deployment.support import Network
from tests.teams.generator import random_team
from tests.teams.support import SPECS, edited, team
from tests.teams.test_answers import ASKERS, BY_HAND, RESTATING
from tests.teams.test_needs import DEAD_CASE
from tests.teams.test_team_plans import LAPSE

DIVER = """
WORLD
INITIAL BELIEFS
Mine.
REASONING
If ^[Cleared] then -^[Mine].
AGENT Boat
PERCEPTION PROCESS
Contact. {[Mine], [1, 1, 0], [0, 1, 0]}
Gone.
  when ^[Mine] {[], [0, 1, 0], [1, 1, 0]}
  otherwise {[], [1, 1, 0], [0, 1, 0]}
INITIAL ACTIONS
[Request Diver to [Clear mine].]
AGENT Diver
PROTOCOLS
Subscribes to MCP.
ACTIONS
Clear mine. {Cleared [0.5, 1, 0], Missed [0.5, 1, 0]}
CHANNELS
Boat and Diver.
"""


class Copycat(Member):
    """Takes its chances and choices from a cycle of the whole team, but not its arrivals."""

    original = None

    def _hook(self, point):
        name = point.statement.name
        if name in self._senders:
            return super()._hook(point)
        return lambda *_: self.original.outcomes[name]


def own_part(cycle, name):
    model = cycle.narrator.model
    values = cycle.narrator.interpreter.values(cycle.state)
    mine = {v.name for v in model.variables if model.subject[v.subject].agent == name}
    happenings = [
        (kind, subject.name, detail)
        for kind, subject, detail in cycle.happenings
        if kind not in ("lost", "overflowed")
        and name
        == (cycle.narrator.parts[subject.name].receiver if kind == "delivered" else subject.agent)
    ]
    return {variable: values[variable] for variable in mine}, happenings


def imitate(compiled, seed, length):
    """Run each member on the envelopes that it got in lock step. Returns how many those were."""
    with compiled.agent(seed=seed) as whole:
        cycles = [whole.now, *whole.cycles(length)]
    letters = [each for each in conversation(compiled.model.team, cycles) if type(each) is Letter]
    for name in compiled.model.team.members:
        network = Network(compiled, ("kqml", "xml")[seed % 2])
        others = {each: network.post(each) for each in compiled.model.team.members if each != name}
        for post in others.values():
            network.connect(post)
            post.open()
        member = network.member(name, Copycat, report=pytest.fail)
        verify(member.interpreter.model)
        for member.original in cycles:
            number = member.original.number
            for each in letters:
                if (each.message.receiver, each.fate, each.ended) == (name, "delivered", number):
                    others[each.message.sender].send(name, envelope_of(each))
            network.flush()
            cycle = member.step() if number else member.now
            assert own_part(cycle, name) == own_part(member.original, name)
            sent = [each for each in letters if (each.message.sender, each.sent) == (name, number)]
            assert member.sent == list(map(envelope_of, sent))
    return sum(letter.fate == "delivered" for letter in letters)


def test_random_members_behave_as_in_lock_step():
    assert sum(imitate(team(random_team(seed)), seed, 25) for seed in range(40)) > 100


@pytest.mark.parametrize("spec", ["meeting", "hotel", "design-world", "survey-team"])
def test_the_members_of_the_specs_do(spec):
    assert imitate(lisac.load(SPECS / f"{spec}.lisa"), 1, 150) > 2


@pytest.mark.parametrize(
    "text",
    [
        ASKERS,
        edited(ASKERS, *BY_HAND),
        edited(RESTATING, "{[0, 1, 0]}", "{[0.3, 2, 0]}"),
        DEAD_CASE,
        LAPSE,
        edited(LAPSE, "+^[Bound]", "when false\nhave B do [Go]\nend") + "AGENT B\nACTIONS\nGo.",
    ],
    ids=["relay", "written replies", "time-out", "dead case", "role", "dead part"],
)
def test_members_that_relay_wait_and_bind_do(text):
    assert imitate(team(text), 1, 30) > 0


def test_a_member_that_sees_a_teammate_is_refused():
    with pytest.raises(lisac.LisaError, match=r"Operator cannot run alone, because .* reads"):
        member_model(lisac.load(SPECS / "survey-team.lisa", {"observing": 1}).model, "Operator")


def test_a_member_keeps_nothing_of_teammates_that_it_does_not_need():
    model = member_model(lisac.load(SPECS / "survey-team.lisa").model, "operator")
    assert {model.subject[variable.subject].agent for variable in model.variables} <= {
        "Operator",
        "",
    }
    assert borrowers(model) == []


def test_annotations_read_a_private_copy_that_is_never_shown():
    compiled = team(DIVER.replace("Cleared [0.5, 1, 0], Missed [0.5, 1, 0]", "Cleared [1, 1, 0]"))
    assert borrowers(member_model(compiled.model, "Boat")) == ["^[Boat: Contact]", "^[Boat: Gone]"]
    boat = Network(compiled).member("Boat")
    cycles = [boat.step() for _ in range(10)]
    assert "Gone" not in cycles[0].beliefs and "Gone" in cycles[-1].beliefs
    assert {each.subject.agent for cycle in cycles for each in cycle.happenings} == {"Boat"}
    assert not {"Mine", "Diver: Cleared"} & {each for cycle in cycles for each in cycle.beliefs}


@pytest.mark.parametrize("prefix", ["", "Diver: "])
def test_skills_go_by_its_own_sentences_or_by_full_names(prefix):
    skills, network = lisac.Skills(inline=True), Network(team(DIVER))
    skills.action(f"{prefix}Clear mine")(lambda: f"{prefix}Missed")
    boat, diver = network.member("Boat"), network.member("Diver", skills=skills, report=pytest.fail)
    gained = []
    for _ in range(6):
        boat.step()
        network.flush()
        gained += diver.step().gained
    assert "Missed" in gained and "Cleared" not in gained


def test_teammates_with_one_seed_draw_differently():
    twins = "AGENT Twin <t> for each t in 1..2\nPERCEPTION PROCESS\nFog. {[], [0.5,1,0], [0.5,1,0]}"
    network = Network(team(twins))
    members = (network.member(name, seed=1) for name in ("Twin 1", "Twin 2", "Twin 1"))
    first, second, again = ([each.step().beliefs for _ in range(30)] for each in members)
    assert first == again != second


def test_a_teammates_action_takes_no_skill():
    skills, network = lisac.Skills(), Network(team(DIVER))
    skills.action("Diver: Clear mine")(lambda: None)
    with pytest.raises(lisac.LisaError, match='no action "Diver: Clear mine"'):
        network.member("Boat", skills=skills)
    assert network.online == []


@pytest.mark.parametrize("other", ["^[Diver: Cleared]", "^[Mine]", "Boat to Diver slot 1"])
def test_whatever_reads_past_its_percepts_and_messages_is_refused(other):
    def peeking(statement):
        if isinstance(statement, Assign) and statement.variable == "^[Boat: Contact]":
            return replace(statement, value=either(statement.value, Ref(other)))
        return statement

    model = team(DIVER).model
    stages = (replace(s, statements=tuple(map(peeking, s.statements))) for s in model.stages)
    with pytest.raises(lisac.LisaError) as raised:
        member_model(replace(model, stages=tuple(stages)), "Boat")
    reason = f"line 9: Boat cannot run alone, because ^[Boat: Contact] reads {other[:13]}"
    assert reason in str(raised.value)


def test_only_the_member_with_a_forecast_is_refused():
    forecast = "AGENT Boat\nFORECASTS\nHopeful. {P>=0.5 [ F ^[Gone] ]}\n"
    model = team(DIVER.replace("AGENT Boat\n", forecast)).model
    with pytest.raises(lisac.LisaError, match="Hopeful] is a forecast"):
        member_model(model, "Boat")
    assert member_model(model, "Diver").forecasts == ()
