"""Settings that are refused before any connection is tried."""

import socket

import pytest

import lisac
from lisac.runtime.deployment.broker import PASSWORD_VARIABLE, Broker
from tests.cli.support import lisac as command
from tests.teams.support import SPECS


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "secret")


@pytest.mark.parametrize(
    ("broker", "address"),
    [
        (Broker(), ("localhost", 1883, False, "")),
        (Broker("Base.invalid:99"), ("base.invalid", 99, False, "")),
        (Broker("MQTTS://Diver%202@[::1]/"), ("::1", 8883, True, "Diver 2")),
    ],
)
def test_addresses(broker, address):
    assert broker.address == address


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"url": "mqtts://me:secret@base.invalid"}, "holds a password"),
        ({"url": "mqtts://me:secret/x@base.invalid"}, "bad host or port"),
        ({"url": "mqtt://me@base.invalid"}, "in clear"),
        ({"url": "mqtt://me@localhost.invalid"}, "in clear"),
        ({"url": "mqtt://me@192.0.2.1"}, "in clear"),
        ({"url": "http://base.invalid"}, "not a broker's URL"),
        ({"url": "mqtt://base.invalid/topic"}, "not a broker's URL"),
        ({"url": ""}, "not a broker's URL"),
        ({"url": "mqtt://a..invalid"}, "bad host"),
        ({"ca_file": "ca.pem"}, "no TLS"),
        ({"url": "mqtts://base.invalid", "key_file": "key"}, "without its certificate"),
        ({"password_file": "secret"}, "without a user"),
        ({"url": "me@localhost", "password_file": "secret"}, "cannot read the password file"),
    ],
)
def test_bad_settings_are_refused_without_showing_the_password(settings, words):
    with pytest.raises(lisac.LisaError, match=words) as raised:
        Broker(**settings)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "url", ["me@localhost", "me@127.0.0.1", "me@[::1]", "mqtts://me@b.invalid"]
)
def test_a_password_may_go_to_this_machine_or_through_tls(url):
    assert Broker(url).password() == b"secret"


@pytest.mark.parametrize("option", ["ca_file", "cert_file"])
@pytest.mark.parametrize("name", ["missing.pem", "first.lisa"])
def test_a_bad_certificate_file_is_named(option, name):
    with pytest.raises(lisac.LisaError, match=f"cannot use .*{name}"):
        Broker("mqtts://base.invalid", **{option: SPECS / name}).tls()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("meeting.lisa --agent Alise", 'did you mean "Alice"'),
        ("first.lisa --agent Bob", "not a team"),
        ("meeting.lisa --wait 1", "--agent NAME"),
        ("meeting.lisa --agent Bob --maximize attends", "state of the whole team"),
        ("meeting.lisa --agent Bob --sequence text", "both ends"),
    ],
)
def test_what_a_member_cannot_do_is_refused(line, words):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        line += f" --broker 127.0.0.1:{deaf.getsockname()[1]}"
        assert words in command(f"run {line}", 2, cwd=SPECS).stderr
