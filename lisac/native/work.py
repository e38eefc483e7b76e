"""Long work: its limits, its progress, and running it on all cores within reach of Ctrl-C."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from lisac.native.kernels import Bytes

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_thread = threading.local()
_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


class CancelledError(Exception):
    """The thread that waits for this work was interrupted."""


@dataclass
class Work:
    max_states: int | None = None
    max_memory: int | None = None
    """In bytes. By default, what the machine has free."""
    progress: Callable[[str], None] | None = None
    cancelled: Bytes = field(default_factory=lambda: np.zeros(1, np.uint8))
    """A flag that long kernels watch."""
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
        """The task's result for each item. The calling thread only waits, so it gets signals.

        However tasks nest, no more of them work at once than there are cores, to save memory.
        """

        def on_a_core(item: _Item) -> _Result:
            with self._cores:
                _thread.has_core = True
                return task(item)

        pool, had_core = ThreadPoolExecutor(threads), getattr(_thread, "has_core", False)
        if had_core:
            self._cores.release()
        try:
            return list(pool.map(on_a_core, items))
        except KeyboardInterrupt:
            self.cancelled[0] = 1
            raise
        finally:
            pool.shutdown(cancel_futures=True)
            if had_core:
                self._cores.acquire()
