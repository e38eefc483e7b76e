"""Runs other programs, and library calls that cannot be interrupted, in child processes.

A child stays within the memory of its `Work`. It ends, with all that it started, when the work is
interrupted or cancelled, and when this process ends in any way.
"""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, TypeVar, cast
from weakref import WeakSet

import psutil

from lisac.diagnostics import Diagnostic, LisaError, refusal

if TYPE_CHECKING:  # A child imports this module, and should not pay for numpy and LLVM.
    from lisac.native.work import Work

_Result = TypeVar("_Result")

OUTPUT = "output.txt"
"""The file in a child's working folder that takes its standard output and error."""

_GUARD = 'read _; rm -rf "$0"; kill -s KILL 0'
"""Waits for the end of its input, which comes even if we are killed. Then ends its whole group."""
_SERVE = "import sys; from lisac.native.children import serve; serve(int(sys.argv[1]))"
_POLL_SECONDS = 0.05
_MOST_IDLE_BYTES = 2**28


def run(
    name: str,
    command: Sequence[str],
    files: Mapping[str, str],
    work: "Work",
    watch: Callable[[str], None] = lambda output: None,
) -> str:
    """The output of a program, run in a folder with those files. `watch` may raise to stop it."""
    with ExitStack() as cleanup:
        child = _Child(cleanup, command, files)
        while not child.has_ended(_POLL_SECONDS):
            child.supervise(name, work)
            watch(child.output)
        watch(child.output)
        if child.process.returncode:
            raise child.failure(name)
        return child.output


def call(name: str, task: Callable[[], _Result], work: "Work") -> _Result:
    """The result of a task that can be pickled. A small child is kept for the next call."""
    with ExitStack() as cleanup:
        server = _idle_server(work) or _Server()
        cleanup.callback(server.close)
        result, error = server.ask(name, task, work)
        if server.child.memory <= _MOST_IDLE_BYTES:
            cleanup.pop_all()
            _idle.append(server)
    if error:
        raise error
    return cast(_Result, result)


def serve(descriptor: int) -> None:
    """The child's side of `call`."""
    connection = Connection(descriptor)
    with suppress(EOFError):
        while True:
            task = connection.recv()
            os.truncate(OUTPUT, 0)
            try:
                connection.send((task(), None))
            except Exception as error:
                error.add_note(traceback.format_exc())
                connection.send((None, error))


def too_large(title: str) -> LisaError:
    from lisac.native.explore import TooLargeError

    hint = "raise the limit, try a smaller setting, or estimate the value with `lisac simulate`"
    return TooLargeError(Diagnostic(title, hint=hint))


def out_of_memory(name: str, work: "Work") -> LisaError:
    return too_large(f"{name} needs more than {work.memory / 2**30:.3g} GiB of memory")


class _Child:
    """A program in a temporary folder, and in the process group of a guard. `cleanup` ends it."""

    def __init__(
        self,
        cleanup: ExitStack,
        command: Sequence[str],
        files: Mapping[str, str],
        environment: Mapping[str, str] | None = None,
        descriptors: Sequence[int] = (),
    ) -> None:
        self._folder = Path(mkdtemp(prefix="lisac-")).absolute()
        cleanup.callback(shutil.rmtree, self._folder, ignore_errors=True)
        guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, self._folder], stdin=subprocess.PIPE, process_group=0
        )
        _guards.add(cleanup.enter_context(guard))
        for name, text in files.items():
            (self._folder / name).write_text(text, "utf-8")
        with (self._folder / OUTPUT).open("ab") as output:
            try:
                self.process = subprocess.Popen(
                    command,
                    cwd=self._folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=descriptors,
                    process_group=guard.pid,
                )
            except OSError as error:
                raise refusal(f"cannot run {command[0]}: {error.strerror}") from error
        cleanup.enter_context(self.process)
        cleanup.callback(os.killpg, guard.pid, signal.SIGKILL)

    @property
    def output(self) -> str:
        return (self._folder / OUTPUT).read_text("utf-8", "replace")

    @property
    def memory(self) -> int:
        total = 0
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(self.process.pid)
            for process in (root, *root.children(recursive=True)):
                total += process.memory_info().rss
        return total

    def has_ended(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode is not None

    def supervise(self, name: str, work: "Work") -> None:
        memory = self.memory
        work.report(f"waiting for {name}: {memory / 2**30:.1f} GiB")
        if memory > work.memory:
            raise out_of_memory(name, work)

    def failure(self, name: str) -> LisaError:
        status = self.process.wait()
        how = (
            f"crashed ({signal.strsignal(-status)})" if status < 0 else f"failed (status {status})"
        )
        hint = "the system may have run out of memory" if status == -signal.SIGKILL else ""
        return LisaError(Diagnostic(f"{name} {how}", hint=hint, details=last_lines(self.output)))


def last_lines(output: str) -> tuple[str, ...]:
    return tuple(line[:400] for line in output.splitlines() if line.strip("- "))[-6:]


class _Server:
    """A child that runs `serve`. It finds modules where we do, and never imports `__main__`."""

    def __init__(self) -> None:
        paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
        self._connection, theirs = Pipe()
        with ExitStack() as cleanup, theirs:
            cleanup.enter_context(self._connection)
            command = [sys.executable, "-c", _SERVE, str(theirs.fileno())]
            environment = os.environ | {"PYTHONPATH": paths}
            self.child = _Child(cleanup, command, {}, environment, [theirs.fileno()])
            self.close = cleanup.pop_all().close

    def ask(
        self, name: str, task: Callable[[], object], work: "Work"
    ) -> tuple[object, Exception | None]:
        try:
            self._connection.send(task)
            while not self._connection.poll(_POLL_SECONDS):
                self.child.supervise(name, work)
            return cast(tuple[object, Exception | None], self._connection.recv())
        except (EOFError, ConnectionError):
            if self.child.has_ended(1):
                raise self.child.failure(name) from None
            raise


_idle: list[_Server] = []
_guards: WeakSet[subprocess.Popen[bytes]] = WeakSet()


def _idle_server(work: "Work") -> _Server | None:
    """One that still lives, and whose earlier tasks have not used up this one's memory."""
    with suppress(IndexError):
        server = _idle.pop()
        if not server.child.has_ended(0) and server.child.memory <= work.memory // 2:
            return server
        server.close()
    return None


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _disown() -> None:
    """A fork of this process must neither use our children nor keep them alive."""
    for guard in _guards:
        assert guard.stdin
        guard.stdin.close()
    _idle.clear()


os.register_at_fork(after_in_child=_disown)
