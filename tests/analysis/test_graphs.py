"""Drawings, as Graphviz reads them."""

from fractions import Fraction
from xml.etree import ElementTree

import pygraphviz
import pytest

import lisac
from lisac.analysis.graphs.drawing import Drawing, Node
from lisac.native.work import Work
from lisac.solve.spaces import state_space
from tests.agreement import ROOT
from tests.cli.support import DOCK
from tests.cli.support import lisac as command

ASV = ROOT / "specs/asv.lisa"


def edges(drawing):
    graph = pygraphviz.AGraph(string=drawing.dot, strict=False)
    first_line = {node: node.attr["label"].split("\\n")[0] for node in graph}
    return {(first_line[e[0]], e.attr["label"], first_line[e[1]]) for e in graph.edges()}


def test_triggers_and_writes():
    drawn = edges(lisac.load(ASV).graph())
    triggered = {
        head for tail, label, head in drawn if (tail, label) == ("^[Block scanned]", "added")
    }
    assert triggered == {"plan 2", "plan 4", "plan 5"}
    assert drawn >= {
        ("plan 8", "", "[Ask the operator]"),
        ("[Ask the operator]", "", "^[Abort]"),
        ("plan 9", "removes", "^[Awaiting orders]"),
        ("plan 10", "stops", "plan 6"),
        ("^[Driving]", "adds", "^[Under way]"),
    }
    assert ("^[Sea is rough]", "", "plan 2") in edges(lisac.load(ASV).graph(reads=True)) - drawn


@pytest.mark.parametrize("path", sorted(ROOT.glob("specs/*.lisa")), ids=lambda path: path.stem)
def test_every_plan_of_every_example_is_laid_out(path):
    program = lisac.load(path)
    texts = set(ElementTree.fromstring(program.graph(reads=True).render()).itertext())
    assert {plan.name for plan in program.origin.program.plans} <= texts


@pytest.mark.parametrize("text", ['a "b" \\N \\', "&amp; <b>x</b> {a|b}", '"]; x -> y; //', "雨 é"])
def test_sentences_stay_text(text):
    drawing = Drawing()
    drawing.nodes[text] = Node((text,), {}, group=text)
    drawing.edges[text, text, text] = {}
    shown = ElementTree.fromstring(drawing.render()).iterfind(".//{*}text")
    assert [each.text for each in shown] == [text] * 3


@pytest.mark.parametrize("name", ["choice", "percepts", "retry"])
def test_states_are_the_explorers_and_their_chances_add_up(name):
    program = lisac.load(ROOT / f"tests/programs/{name}.lisa")
    drawing, totals = program.state_graph(), {}
    for (tail, _, label), style in drawing.edges.items():
        if not style:
            totals[tail] = totals.get(tail, 0) + Fraction(label or 1)
    states = [node for node in drawing.nodes if node.startswith("state")]
    assert len(states) == state_space(program.model, Work(), whole=True).graph.states
    assert set(totals.values()) == {1} and set(states) <= totals.keys()


def test_a_large_model_is_refused_but_its_start_or_a_slice_is_drawn():
    program = lisac.load(ASV)
    with pytest.raises(lisac.LisaError, match="more than 200 states"):
        program.state_graph()
    assert len(program.state_graph(cycles=1).nodes) == 3
    assert len(program.state_graph("P=? [ F ^[Sea is rough] ]").nodes) == 1 + 2 * 10


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dock.lisa").write_text(DOCK)
    assert command("graph dock.lisa").stdout == lisac.loads(DOCK).graph().dot
    command("graph dock.lisa --states -o states.svg")
    assert {"0.8", "0.2"} <= set(ElementTree.parse("states.svg").getroot().itertext())
    assert ".dot" in command("graph dock.lisa -o dock.lisa", 2).stderr
