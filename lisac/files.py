"""Writing files so that a failure or an interrupt leaves the old ones whole."""

import os
from collections.abc import Mapping
from pathlib import Path

from lisac.diagnostics import refusal


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file in full before any takes its place, creating folders as needed."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".{path.name}.{os.getpid()}.part")
            drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        hint = "choose a place that you can write to"
        raise refusal(f"cannot write {path}: {error.strerror}", hint) from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
