"""The report's numbers, and its page in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import lisac
from lisac.analysis.report.assumptions import assumptions
from lisac.analysis.report.curves import time_chart
from lisac.native.work import Work
from tests.agreement import ROOT
from tests.cli.support import DOCK
from tests.cli.support import lisac as command

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --virtual-time-budget=5000"""

MARKUP = "<img src=/fetched onerror=alert(1)></td> &amp; $x$"
PROGRAM = f"""// <script src="/fetched"></script>
{DOCK}
"{MARKUP}": P<0.5 [ F ^[Missed] and ^[Docked] ]
"never misses": P>=0.9 [ G ~^[Missed] ]
"time": R{{"cycles"}}=? [ F ^[Docked] ]
PERCEPTION PROCESS
{"Unused" * 30}. {{[], [0.5, 2, 1]}}
"""

# The report allows no script, so a page beside it looks into it.
INSPECTOR = """<iframe src="report.html" style="width: 400px" onload="
  const page = contentDocument, all = query => [...page.querySelectorAll(query)];
  document.body.textContent = JSON.stringify({
    text: page.body.innerText,
    pictures: [...page.images].map(image => image.naturalWidth),
    scripts: page.scripts.length,
    brokenLinks: all('a').filter(a => !page.getElementById(a.hash.slice(1))).length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    failed: all('#results ~ div .fails').length,
  })"></iframe>"""


def chart(text, asked, cycles=None):
    program = lisac.loads(text).asking(asked)
    [property], [result] = program.model.properties, program.check().results
    return time_chart(program.model, property, result, cycles, Work())


def test_probability_against_time():
    [curve] = chart(DOCK, "docks", 6).curves
    assert curve.y == pytest.approx([1 - 0.2 ** max(k - 1, 0) for k in range(7)])
    assert chart(DOCK, "likely").threshold == 0.9
    [slow] = chart(DOCK.replace("p = 0.8", "p = 0.01"), "P=? [ F ^[Docked] ]").curves
    assert slow.y[-2] < 0.995 <= slow.y[-1]
    assert slow.y == pytest.approx([1 - 0.99 ** max(k - 1, 0) for k in slow.x])
    assert chart(DOCK, 'R{"cycles"}=? [ F ^[Docked] ]') is None


def test_an_open_choice_gives_a_band():
    text = (ROOT / "tests/programs/choice.lisa").read_text()
    [curve] = chart(text, "P=? [ F<=8 ^[Across] ]").curves
    for bound in (4, 8):
        [result] = lisac.loads(text).check(f"P=? [ F<={bound} ^[Across] ]").results
        ends = float(result.min), float(result.max)
        assert (curve.low[bound], curve.high[bound]) == pytest.approx(ends)


def test_assumptions_include_the_off_triple_that_is_left_out():
    program = lisac.loads("PERCEPTION PROCESS\nFog. {[], [1/3, 4, 1]}\nCall.")
    rows = [row[:4] for row in assumptions(program.origin.program, program.model)]
    assert rows[:2] == [
        ("^[Fog]", "becomes true", "1/3", "3 to 5"),
        ("^[Fog]", "becomes false", "2/3", "3 to 5"),
    ]
    assert "free" in rows[2][1]


def test_a_teams_report_has_every_file(tmp_path):
    small = {"blocks": 1, "dives": 1, "patience": 4, "jitter": 0}
    lisac.load(ROOT / "specs/survey-team.lisa", small).asking("aborted").report(
        tmp_path / "team.html"
    )
    page = (tmp_path / "team.html").read_text()
    assert page.count("SHA-256") == 3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "dock.lisa").write_text(PROGRAM)
    (folder / "inspector.html").write_text(INSPECTOR)
    command("report dock.lisa -o report.html --const tries=3", cwd=folder)
    return folder


def test_the_source_is_not_overwritten(folder):
    assert ".html" in command("report dock.lisa -o dock.lisa", 2, cwd=folder).stderr


def browse(folder, *arguments):
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    line = [BROWSER, *FLAGS.split(), *as_root, f"--user-data-dir={folder / 'profile'}", *arguments]
    return subprocess.run(line, capture_output=True, text=True, timeout=120, check=True).stdout


@pytest.mark.skipif(not BROWSER, reason="needs Chromium on the PATH")
def test_in_a_browser(folder):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            dom = browse(
                folder, "--dump-dom", f"http://127.0.0.1:{server.server_port}/inspector.html"
            )
        finally:
            server.shutdown()
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert set(asked) - {"/favicon.ico"} == {"/inspector.html", "/report.html"}
    assert len(seen["pictures"]) == 5 and all(seen["pictures"])
    assert [seen[key] for key in ("scripts", "brokenLinks", "overflow", "failed")] == [0, 0, 0, 1]
    for text in (MARKUP, "2 of 3 hold", "0.992", "set for this report", "unused", "numba"):
        assert text in seen["text"]
    assert "[Dock] ended with ^[Missed]" in seen["text"]
    assert all(line.strip() in seen["text"] for line in PROGRAM.splitlines())
    assert not re.search(r"""(src|href)=["'](?!data:|#)""", (folder / "report.html").read_text())
