"""`lisac fmt` and `lisac new`, and what they do to files."""

import resource
import stat
from pathlib import Path

import pytest

from lisac import load
from tests.cli.support import DOCK, lisac

MESSY = DOCK.replace("  repeat", "repeat   ")


def test_fmt_lists_what_it_changes_and_check_changes_nothing():
    messy = Path("my messy.lisa")
    messy.write_text(MESSY)
    assert lisac("fmt --check dock.lisa 'my messy.lisa'", status=1).stdout == "my messy.lisa\n"
    assert messy.read_text() == MESSY
    untouched = Path("dock.lisa").stat().st_ino
    assert lisac("fmt dock.lisa 'my messy.lisa'").stdout == "my messy.lisa\n"
    assert (messy.read_text(), Path("dock.lisa").stat().st_ino) == (DOCK, untouched)
    assert lisac("fmt --check 'my messy.lisa'").stdout == ""


def test_fmt_as_a_filter_keeps_the_bytes_whatever_the_locale():
    def saved(text):
        return f"\ufeff// é\n{text}".replace("\n", "\r\n").encode()

    done = lisac("fmt -", env={"PYTHONIOENCODING": "ascii"}, input=saved(MESSY), text=False)
    assert done.stdout == saved(DOCK)
    assert lisac("fmt --check -", status=1, input=MESSY).stdout == "<stdin>\n"
    assert lisac("fmt -", status=2, input="ACTIONS\nGo. {").stdout == ""


def test_fmt_leaves_unreadable_files_and_goes_on():
    files = {
        "broken.lisa": b"ACTIONS\n  Go. {",
        "latin.lisa": b" // caf\xe9",
        "messy.lisa": MESSY.encode(),
    }
    for name, data in files.items():
        Path(name).write_bytes(data)
    errors = lisac(f"fmt {' '.join(files)}", status=2).stderr
    assert "broken.lisa:2:" in errors
    assert "not UTF-8" in errors
    assert {n: Path(n).read_bytes() for n in files} == files | {"messy.lisa": DOCK.encode()}


def test_fmt_keeps_permissions_and_links():
    real = Path("dock.lisa")
    real.write_text(MESSY)
    real.chmod(0o640)
    Path("link.lisa").symlink_to(real)
    lisac("fmt link.lisa")
    assert Path("link.lisa").is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (DOCK, 0o640)


def test_a_write_that_fails_midway_leaves_the_old_file_whole():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    Path("dock.lisa").write_text(MESSY)
    done = lisac("fmt dock.lisa", 2, {"PYTHONDONTWRITEBYTECODE": "1"}, preexec_fn=limit)
    assert "cannot write dock.lisa" in done.stderr
    assert [path.read_text() for path in Path().iterdir()] == [MESSY]


def test_new_writes_a_starter_without_warnings():
    done = lisac("new 'a folder/my bot.lisa'")
    assert done.stdout.splitlines() == ["a folder/my bot.lisa", "a folder/my bot_skills.py"]
    assert "lisac check 'a folder/my bot.lisa'" in done.stderr
    assert load("a folder/my bot.lisa").findings == []


@pytest.mark.parametrize("taken", ["demo.lisa", "demo_skills.py"])
def test_new_never_overwrites(taken):
    Path("dock.lisa").rename(taken)
    assert f"{taken} exists already" in lisac("new demo", status=2).stderr
    assert [path.read_text() for path in Path().iterdir()] == [DOCK]


@pytest.mark.parametrize("name", ["''", ".", "folder/"])
def test_new_needs_a_name(name):
    assert "is not a name" in lisac(f"new {name}", status=2).stderr
