from pathlib import Path

import pytest

from tests.cli.support import DOCK


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    Path("dock.lisa").write_text(DOCK)
