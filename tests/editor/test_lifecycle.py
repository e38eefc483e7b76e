"""The language server's start and end, as the protocol has them."""

import json
import os
import re

import pytest

from tests.cli.support import lisac

PARAMS = {"initialize": {"capabilities": {}}}


def framed(methods):
    messages = ""
    for number, method in enumerate(methods):
        request = {} if method == "exit" else {"id": number}
        body = json.dumps(
            {"jsonrpc": "2.0", "method": method, "params": PARAMS.get(method)} | request
        )
        messages += f"Content-Length: {len(body)}\r\n\r\n{body}"
    return messages


def errors_in_answers(methods, status):
    output = lisac("lsp", status, input=framed(methods)).stdout
    answers = map(json.loads, re.split(r"Content-Length.*?\n\n", output, flags=re.S)[1:])
    return [answer.get("error", {}).get("code") for answer in answers]


@pytest.mark.parametrize(
    ("methods", "status", "errors"),
    [
        ("initialize shutdown exit", 0, [None, None]),
        ("initialize exit", 1, [None]),
        (
            "shutdown initialize initialize shutdown shutdown exit",
            0,
            [-32002, None, -32600, None, -32600],
        ),
    ],
)
def test_lifecycle(methods, status, errors):
    assert errors_in_answers(methods.split(), status) == errors


def test_an_editor_that_has_gone_ends_the_server_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    assert lisac("lsp", 141, input=framed(["initialize"]), stdout=writing).stderr == ""
    os.close(writing)
