"""The examples in the README and the docs.

A `lisa` block is a whole program. The `python` blocks of a page run in order, and so does each
`$ lisac` line of a `console` block, whose output must hold the lines shown; `...` is any text.
A block whose first line is a comment with only a file name is saved under that name.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lisac
from tests.agreement import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(lisa|python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) *([\w./-]+\.(?:lisa|py)) *\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    for folder in ("specs", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "example"}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        named = FILE_NAME.match(text)
        path = Path(named[1] if named else "example.lisa")
        if named or language == "lisa":
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
        if language == "lisa":
            compilation = lisac.load(path)
            if compilation.model.properties:
                compilation.check()
        elif language == "console":
            run_commands(text)
        elif not named:
            exec(compile(text, page.name, "exec"), scope)


def run_commands(text):
    for example in re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = example.splitlines()
        program, *arguments = shlex.split(command, comments=True)
        if program != "lisac":
            continue
        run = subprocess.run(
            [sys.executable, "-u", "-m", "lisac", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert run.returncode != 2 or "error" in example, run.stdout
        assert "Traceback" not in run.stdout, run.stdout
        output, position = " ".join(run.stdout.split()), 0
        for piece in (" ".join(part.split()) for line in shown for part in line.split("...")):
            position = output.find(piece, position)
            assert position >= 0, f"{command}\nlacks: {piece}\n{run.stdout}"
            position += len(piece)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
