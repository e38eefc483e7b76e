"""Writing files so that a failure or an interrupt leaves the old ones whole."""

import errno
import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lisac.diagnostics import refusal


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file in full before any takes its place, creating folders as needed.

    A file keeps its permissions and owner, and a symbolic link is written through.
    """
    drafts: dict[Path, tuple[Path, Path]] = {}
    try:
        for path, content in contents.items():
            data = content.encode() if isinstance(content, str) else content
            if path.exists() and not path.is_file():  # A pipe or device must not be replaced.
                path.write_bytes(data)
                continue
            target = Path(os.path.realpath(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".lisac-{os.urandom(8).hex()}.part")
            drafts[path] = draft, target
            _write_draft(draft, target, data)
        for path in drafts:
            draft, target = drafts[path]
            draft.replace(target)
    except OSError as error:
        hint = "choose a place that you can write to"
        raise refusal(f"cannot write {path}: {error.strerror}", hint) from error
    finally:
        for draft, _ in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, target: Path, data: bytes) -> None:
    with draft.open("xb") as file:
        if target.exists():
            if not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            old = target.stat()
            if hasattr(os, "chown"):
                with suppress(OSError):  # Only root can give a file away.
                    os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
