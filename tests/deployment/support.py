"""A real broker on loopback, and a stand-in that delivers by hand."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from collections import deque
from fnmatch import fnmatchcase

import pytest

from lisac.passes.member import member_model
from lisac.runtime.deployment.member import Member
from lisac.runtime.deployment.post import Post

MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
needs_mosquitto = pytest.mark.skipif(not MOSQUITTO, reason="mosquitto is not installed")


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


class Mosquitto:
    def __init__(self, folder, settings="allow_anonymous true"):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"mqtt://{self.address}"
        self._config, self._log = (folder / f"{self.port}.{end}" for end in ("conf", "log"))
        # As root it would otherwise become a user that cannot read the test's folder.
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1", settings, ""]
        self._config.write_text("\n".join(lines))

    def __enter__(self):
        with self._log.open("w") as log:
            self._process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=log)
        until(lambda: " running" in self._log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, self._log.read_text()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()


class Network:
    """Joins post offices as a broker would, but moves nothing until `flush`."""

    def __init__(self, compiled, syntax="kqml"):
        self._compiled, self._syntax = compiled, syntax
        self.online, self.pending, self.history = [], deque(), []

    def post(self, name, program="same"):
        return Post(member_model(self._compiled.model, name).team, program, "team", self._syntax)

    def member(self, name, kind=Member, program="same", **options):
        model, post = member_model(self._compiled.model, name), self.post(name, program)
        member = kind(model, post, self.connect, 0, **options)
        self.flush()
        return member

    def connect(self, post):
        self.online.append(post)
        post.connected(lambda *packet: self.pending.append(packet))
        return _Plug(self, post)

    def cut(self, post):
        self.online.remove(post)
        post.publish = None

    def flush(self, most=10**6):
        for _ in range(most):
            if not self.pending:
                return
            self.history.append(packet := self.pending.popleft())
            for post in self.online:
                if any(
                    fnmatchcase(packet[0], each.replace("+", "*")) for each in post.subscriptions
                ):
                    post.receive(*packet)


class _Plug:
    def __init__(self, network, post):
        self._network, self._post = network, post

    def close(self):
        self._network.cut(self._post)
        self._network.pending.append(self._post.farewell)
