"""A fuzz target for the envelope readers, and for the post office behind them.

Install atheris, which is no dependency of lisac, and run from the repository's root:

    python -m tests.fuzz.envelopes -max_total_time=180

The test suite puts a few thousand seeded mutations through the same `check`.
"""

import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from xml.etree import ElementTree

from lisac.diagnostics import LisaError, printable
from lisac.ir.teams import Channel, Message, Team
from lisac.runtime import envelopes
from lisac.runtime.deployment.peer import Identity
from lisac.runtime.deployment.post import Post

TOPIC = "lisac/team/Alice/Bob"
REQUEST = Message("request", "Alice", "Bob", "request", "[Attend]", "[Attend]")
TEAM = Team(("Alice", "Bob"), (Channel("c", "Alice", "Bob", (REQUEST,), ("s",), "a"),), (), "Bob")
ALICE, BOB = Identity("Alice", "a", "program"), Identity("Bob", "b", "program")
HELLO = ALICE.says("hello", "Bob", BOB.run)
ASKING = replace(
    HELLO, performative="request", content="[Attend]", ontology="", reply_with="Alice$$1"
)
SEEDS = [
    envelopes.write(envelope, syntax).encode()
    for envelope in (HELLO, ASKING, replace(ASKING, content='"\\ & <水>', timeout="4"))
    for syntax in ("kqml", "xml")
]


def check(data):
    """Returns whether the bytes were an envelope, and whether Bob would hear it."""
    post = Post(TEAM, BOB.program, "team", "kqml", BOB.run)
    post.connected(lambda _, payload: envelopes.read(payload))
    post.open()
    post.receive(TOPIC, SEEDS[0])
    post.receive(TOPIC, data)
    reports = post.reports.take()
    assert all(each.message == printable(each.message) for each in reports)
    try:
        envelope = envelopes.read(data)
    except LisaError:
        assert [each.kind for each in reports] == ["dropped"] and not post.fronts()
        return False, False
    values = {field: envelopes.as_text(text) for field, text in asdict(envelope).items()}
    for syntax in ("kqml", "xml"):
        assert asdict(envelopes.read(envelopes.write(envelope, syntax).encode())) == values
    elements = ElementTree.fromstring(envelopes.write(envelope, "xml"))
    assert [each.text for each in elements] == [text for text in values.values() if text]
    if post.fronts():
        assert (envelope.sender, envelope.receiver) == ("Alice", "Bob")
        assert (envelope.content, envelope.conversation_id) == ("[Attend]", "a.b")
    return True, bool(post.fronts())


if __name__ == "__main__":
    import atheris

    atheris.instrument_all()
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
