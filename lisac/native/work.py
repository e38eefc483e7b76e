"""Long work: its limits, its progress, and running it on all cores within reach of Ctrl-C."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar, TypeVarTuple

import numpy as np
from numpy.typing import NDArray

_Arguments = TypeVarTuple("_Arguments")
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_POLL_SECONDS = 0.05
_thread = threading.local()
_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


class CancelledError(Exception):
    """The thread that waits for this work was interrupted."""


def _enclosing_flag() -> NDArray[np.uint8]:
    return getattr(_thread, "cancelled", np.zeros(1, np.uint8))


@dataclass
class Work:
    max_states: int | None = None
    max_memory: int | None = None
    """In bytes. By default, what the machine has free."""
    progress: Callable[[str], None] | None = None
    cancelled: NDArray[np.uint8] = field(default_factory=_enclosing_flag)
    """A flag that long kernels watch. Work that begins in a task is cancelled with that task."""
    _cores: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(CORES))
    max_successors: int | None = None

    @cached_property
    def memory(self) -> int:
        import psutil

        free = int(psutil.virtual_memory().available)
        with suppress(OSError, ValueError):  # In a container, going past this kills the process.
            free = min(free, int(_CONTAINER_MEMORY.read_text()))
        return self.max_memory or free

    def report(self, text: str) -> None:
        if self.cancelled[0]:
            raise CancelledError
        if self.progress:
            self.progress(text)

    def each(
        self, task: Callable[[_Item], _Result], items: Iterable[_Item], threads: int = CORES
    ) -> list[_Result]:
        """The task's result for each item. The outermost caller only waits, so it gets signals.

        Ctrl-C is raised at once, and the tasks end when they next see `cancelled`.
        However tasks nest, no more of them work at once than there are cores. A task takes on its
        own items before it gives up its core, so what it has prepared does not idle in memory.
        """
        waiting = deque((Future[_Result](), partial(task, item)) for item in items)
        futures, has_core = [future for future, _ in waiting], getattr(_thread, "has_core", False)

        def help_out() -> None:
            with self._cores:
                _thread.has_core = True
                _work_through(waiting)

        try:
            for _ in range(min(threads, len(futures)) - has_core):
                self._start(help_out)
            if has_core:
                _work_through(waiting)
            self._wait_for(futures, has_core)
        except KeyboardInterrupt:
            self.cancelled[0] = 1
            _work_through(waiting, is_wanted=False)
            raise
        return [future.result() for future in futures]

    def in_background(
        self,
        task: Callable[[*_Arguments], _Result],
        *arguments: *_Arguments,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> _Result:
        """The task's result, from another thread, so that no native call delays Ctrl-C.

        Once the work is interrupted, cancelled or unwanted, the caller does not wait for it.
        """
        future, has_core = Future[_Result](), getattr(_thread, "has_core", False)

        def stand_in() -> None:
            _thread.has_core = has_core
            _work_through(deque([(future, partial(task, *arguments))]))

        try:
            self._start(stand_in)
            while not wait([future], _POLL_SECONDS).done:
                if self.cancelled[0] or not is_wanted():
                    raise CancelledError
        except BaseException:
            self.cancelled[0] = 1
            raise
        return future.result()

    def _start(self, task: Callable[[], None]) -> None:
        def run() -> None:
            _thread.cancelled = self.cancelled
            task()

        # Not a daemon: native code can crash if Python shuts down under it. The CLI knows the name.
        threading.Thread(target=run, name="lisac work").start()

    def _wait_for(self, futures: Sequence[Future[_Result]], has_core: bool) -> None:
        if lends_core := has_core and not all(future.done() for future in futures):
            self._cores.release()
        wait(futures)
        if lends_core:
            self._cores.acquire()


def _work_through(
    waiting: deque[tuple[Future[_Result], partial[_Result]]], is_wanted: bool = True
) -> None:
    """After a task has failed, the others are not begun."""
    with suppress(IndexError):
        while True:
            future, task = waiting.popleft()
            try:
                if not is_wanted:
                    raise CancelledError
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)
                is_wanted = False
