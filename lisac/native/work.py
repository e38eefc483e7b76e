"""Long work: its limits, its progress, and running it on all cores within reach of Ctrl-C."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from lisac.native.kernels import Bytes

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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

    @cached_property
    def memory(self) -> int:
        import psutil

        return self.max_memory or int(psutil.virtual_memory().available)

    def report(self, text: str) -> None:
        if self.cancelled[0]:
            raise CancelledError
        if self.progress:
            self.progress(text)

    def each(
        self, task: Callable[[_Item], _Result], items: Iterable[_Item], threads: int = CORES
    ) -> list[_Result]:
        """The task's result for each item. The calling thread only waits, so it gets signals."""
        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(task, items))
        except KeyboardInterrupt:
            self.cancelled[0] = 1
            raise
        finally:
            pool.shutdown(cancel_futures=True)
