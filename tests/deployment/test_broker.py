"""Members as whole processes, and their connections, through a real Mosquitto."""

import json
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

import lisac
from lisac.runtime.deployment.broker import PASSWORD_VARIABLE
from lisac.runtime.deployment.connection import LARGEST_PACKET
from lisac.runtime.envelopes import LARGEST_ENVELOPE
from lisac.runtime.trace import as_json
from tests.cli.support import LISAC
from tests.cli.support import lisac as command
from tests.deployment.support import Mosquitto, needs_mosquitto, until
from tests.teams.support import SPECS

pytestmark = needs_mosquitto
publish = pytest.importorskip("paho.mqtt.publish")

MEETING = SPECS / "meeting.lisa"
PASSWORD = "correct hörse #1"
SLIDES = ["request", "agree", "ack", "done", "ack", "confirm", "ack"]
HEARD_BY_BOB = ["request", "ack", "ack", "confirm"]


@pytest.fixture(scope="module")
def meeting():
    return lisac.load(MEETING)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as running:
        yield running


@pytest.fixture
def start(tmp_path):
    """Starts a member as a process, whose `records()` are its JSON trace so far."""
    processes = []

    def start(file, name, broker, *options):
        out, err = tmp_path / f"{name}.out", tmp_path / f"{name}.err"
        line = [*LISAC, "run", file, "--agent", name, "--broker", broker.url, "--json", *options]
        with out.open("w") as stdout, err.open("w") as stderr:
            processes.append(process := subprocess.Popen(line, stdout=stdout, stderr=stderr))

        def records():
            assert process.poll() in (None, 130), err.read_text()
            assert "Traceback" not in err.read_text()
            return [json.loads(line) for line in out.read_text().split("\n")[:-1]]

        process.records = records
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()


def stop(process):
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 130
    return process.records()


def messages(records, what):
    return [each for record in records for each in record["messages"] if each["what"] == what]


def ledger(records, holder):
    entries = (each for record in records for each in record["commitments"])
    return [(each["what"], each["name"]) for each in entries if each["holder"] == holder]


def converse(*members):
    """Step them until the meeting is over. Returns the performatives that each heard."""
    heard = {member.name: [] for member in members}

    def step():
        for member in members:
            heard[member.name] += [
                m.sentence.split()[0] for m in member.step().subjects("delivered")
            ]
        return "confirm" in heard["Bob"]

    until(step)
    return heard


def test_the_meeting_as_two_processes_is_the_slides_conversation(meeting, broker, start, tmp_path):
    [compiled] = meeting.compile(tmp_path, "ir")
    log, expected = tmp_path / "alice.jsonl", [as_json(cycle) for cycle in meeting.run(40, seed=1)]
    members = {
        "Alice": start(MEETING, "Alice", broker, "--log", log),
        "Bob": start(compiled, "Bob", broker, "--syntax", "xml"),
    }
    for name, process in members.items():
        until(lambda n=name, p=process: len(ledger(p.records(), n)) >= len(ledger(expected, n)))
    traces = {name: stop(process) for name, process in members.items()}
    assert [each["performative"] for each in messages(expected, "sent")] == SLIDES
    for name, records in traces.items():
        for what, end in (("sent", "sender"), ("delivered", "receiver")):
            assert messages(records, what) == [
                m for m in messages(expected, what) if m[end] == name
            ]
        assert ledger(records, name) == ledger(expected, name) != []
    replayed = command(f"replay {MEETING} {log} --json").stdout.splitlines()
    assert list(map(json.loads, replayed))[: len(traces["Alice"])] == traces["Alice"]


def test_the_survey_team_runs_as_three_processes(broker, start):
    options = "--const", "blocks=3", "--rate", "20", "--seed", "4"
    names = "Surveyor", "Inspector", "Operator"
    processes = [start(SPECS / "survey-team.lisa", name, broker, *options) for name in names]
    until(lambda: any("Area covered" in each["beliefs"] for each in processes[2].records()))
    surveyor, inspector, _ = map(stop, processes)
    assert surveyor[-1]["counters"]["Blocks done"] == 3
    assert "agree" in [each["performative"] for each in messages(surveyor, "delivered")]
    assert any(record["actions"] for record in inspector)


def test_a_restart_of_the_broker_loses_nothing(meeting, tmp_path):
    incidents, server = [], Mosquitto(tmp_path)
    with ExitStack() as members:
        with server:
            alice, bob = (
                members.enter_context(meeting.member(name, server.url, report=incidents.append))
                for name in ("Alice", "Bob")
            )
            assert alice.now.number == bob.now.number == 0
        alice.step()
        assert [each.performative for each in alice.sent] == ["request"]
        with server:
            assert converse(alice, bob)["Bob"] == HEARD_BY_BOB
            members.close()
    for words in ("is away", f"{server.address} is back"):
        assert sum(words in each.message for each in incidents) == 2
    assert {each.kind for each in incidents} == {"connection"}


def test_a_teammate_that_is_killed_is_missed(meeting, broker, start):
    incidents, bob = [], start(MEETING, "Bob", broker)
    with meeting.member("Alice", broker.url, report=incidents.append) as alice:
        alice.step()
        bob.kill()
        until(lambda: alice.step() and any("Bob has left" in each.message for each in incidents))


def test_bad_messages_from_the_broker_are_reported(meeting, broker):
    def post(payload, **options):
        where = {"hostname": "127.0.0.1", "port": broker.port}
        publish.single("lisac/meeting/Alice/Bob", payload, qos=1, **where, **options)

    post("(request :version 1 :sender Alice :receiver Bob :content [Attend])", retain=True)
    incidents = []
    with meeting.member("Bob", broker.url, wait=0, report=incidents.append) as bob:
        for payload in (b"x" * LARGEST_PACKET, b"x" * (LARGEST_ENVELOPE + 1), b"\x1b[2J"):
            post(payload)
        until(lambda: bob.step() and len(incidents) == 3)
        for incident, words in zip(incidents, ("retained", "limit", "neither"), strict=True):
            assert incident.kind == "dropped" and words in incident.message
        with meeting.member("Alice", broker.url) as alice:
            assert converse(alice, bob)["Bob"] == HEARD_BY_BOB


def test_teams_of_other_names_are_apart(meeting, broker):
    with meeting.member("Bob", broker.url, team="+") as bob:
        with (
            meeting.member("Alice", broker.url, team="a/#", wait=0.2) as alice,
            pytest.raises(lisac.LisaError, match="Bob did not join Alice"),
        ):
            alice.step()
        with meeting.member("Alice", broker.url, team="+") as alice:
            assert converse(alice, bob)["Bob"] == HEARD_BY_BOB


def test_a_lone_member_prints_its_envelopes_and_says_what_was_not_sent(broker):
    done = command(
        f"run {MEETING} --agent Alice --broker {broker.url} --wait 0 --cycles 2 --envelopes kqml"
    )
    assert done.stdout.startswith("(request :version 1 :sender Alice :receiver Bob")
    assert "undelivered: request [Attend] never reached Bob" in done.stderr


def test_no_broker_is_an_error_that_keeps_the_log(meeting, tmp_path):
    log = tmp_path / "log.jsonl"
    meeting.agent(log=log).close()
    before = log.read_text()
    with socket.socket() as deaf, pytest.raises(lisac.LisaError, match="cannot use the broker"):
        deaf.bind(("127.0.0.1", 0))
        meeting.member("Bob", f"127.0.0.1:{deaf.getsockname()[1]}", log=log)
    assert log.read_text() == before


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """An authority, its certificates for the broker, another host and a client, and passwords."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("keys")
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName="
    for name, more in {
        "ca": "-addext keyUsage=keyCertSign",
        "broker": f"{signed}IP:127.0.0.1",
        "other": f"{signed}DNS:other.invalid",
        "client": f"{signed}DNS:client.invalid",
    }.items():
        line = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        line += f" -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        subprocess.run(line.split(), cwd=folder, check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", folder / "users", "me", PASSWORD], check=True)
    return folder


def tls(keys, name="broker", more="allow_anonymous true"):
    files = f"cafile {keys}/ca.pem\ncertfile {keys}/{name}.pem\nkeyfile {keys}/{name}.key"
    return Mosquitto(keys, f"{files}\n{more}")


def test_tls_with_a_client_certificate_and_a_password(meeting, keys, monkeypatch, tmp_path):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    (file := tmp_path / "password").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    with tls(keys, more=f"require_certificate true\npassword_file {keys}/users") as server:
        url, files = f"mqtts://me@{server.address}", ("ca.pem", "client.pem", "client.key")
        ca, *identity = (keys / each for each in files)
        with meeting.member("Alice", lisac.Broker(url, ca, *identity)) as alice:
            monkeypatch.setenv(PASSWORD_VARIABLE, "wrong")
            with meeting.member("Bob", lisac.Broker(url, ca, *identity, file)) as bob:
                assert converse(alice, bob)["Bob"] == HEARD_BY_BOB
        for broker, words in (
            (lisac.Broker(url, ca, *identity), "refuses the connection"),
            (lisac.Broker(url, ca, password_file=file), "cannot use the broker"),
            (server.url, "cannot use the broker"),
        ):
            with pytest.raises(lisac.LisaError, match=words):
                meeting.member("Bob", broker)


@pytest.mark.parametrize(
    ("certificate", "ca", "words"),
    [("broker", None, "certificate"), ("other", "ca.pem", "mismatch")],
)
def test_an_untrusted_broker_is_refused(meeting, keys, certificate, ca, words):
    with tls(keys, certificate) as server:
        broker = lisac.Broker(f"mqtts://{server.address}", ca and keys / ca)
        with pytest.raises(lisac.LisaError, match=f"is not trusted: .*{words}"):
            meeting.member("Bob", broker)


def test_the_password_is_never_shown_or_logged(keys, tmp_path):
    log = tmp_path / "log.jsonl"
    with tls(keys, more=f"password_file {keys}/users") as server:
        line = f"run {MEETING} --agent Bob --broker mqtts://me@{server.address} --wait 0 --cycles 1"
        line += f" --ca-file {keys}/ca.pem --log {log}"
        runs = [
            command(line, status, {PASSWORD_VARIABLE: password})
            for status, password in ((0, PASSWORD), (2, PASSWORD + "x"))
        ]
    assert "correct" not in log.read_text() + "".join(run.stdout + run.stderr for run in runs)


def test_the_documented_access_rules_suffice_and_a_refusal_is_reported(meeting, tmp_path):
    page = (Path(__file__).parents[2] / "docs/deployment.md").read_text("utf-8")
    rules = [line for line in page.splitlines() if line.startswith("pattern ")]
    (tmp_path / "acl").write_text("\n".join([*rules, ""]))
    incidents = []
    with (
        Mosquitto(tmp_path, f"allow_anonymous true\nacl_file {tmp_path}/acl") as server,
        meeting.member("Bob", f"Bob@{server.address}") as bob,
    ):
        with meeting.member(
            "Alice", f"Eve@{server.address}", wait=0, report=incidents.append
        ) as eve:
            until(lambda: eve.step() and incidents)
        assert "the broker refuses a message" in incidents[0].message
        with meeting.member("Alice", f"Alice@{server.address}") as alice:
            assert converse(alice, bob)["Bob"] == HEARD_BY_BOB
