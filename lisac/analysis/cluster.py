"""Independent tasks, spread over the workers of a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, TypeVar

from lisac.diagnostics import Diagnostic, LisaError, refusal
from lisac.extras import require

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_CONNECT_SECONDS = 10
_DIED = Diagnostic("every worker that tried this task died", hint="give the workers more memory")


class WorkersDied(LisaError):
    """One worker after another died while it had this task."""


class Cluster:
    def __init__(self, client: Any, distributed: Any) -> None:
        self._client, self._distributed = client, distributed

    @property
    def threads(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def each(
        self, function: Callable[[_Task], _Result], tasks: Sequence[_Task]
    ) -> Iterator[tuple[int, _Result | WorkersDied]]:
        """Each task's position and result, as they finish. A lost worker's tasks are run again."""
        futures = [
            self._client.submit(_run, function, _Opaque(task), version("lisac"), pure=False)
            for task in tasks
        ]
        positions = {future.key: position for position, future in enumerate(futures)}
        for future in self._distributed.as_completed(futures, loop=self._client.loop):
            try:
                yield positions[future.key], future.result()
            except self._distributed.KilledWorker:
                yield positions[future.key], WorkersDied(_DIED)
            except (OSError, self._distributed.CancelledError) as error:
                raise refusal("the Dask scheduler was lost", "start it again") from error


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Leaving the block gives up the tasks that have not finished."""
    distributed = require("distributed", "dask", "a cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        hint = "start one with `dask scheduler`, and give the address that it prints"
        raise refusal(f"no Dask scheduler answers at {address}", hint) from error
    with client:
        found = client.run(version, "lisac", on_error="return")
        if not found:
            logging.getLogger("lisac").warning("the cluster has no workers yet: waiting for some")
        for installed in found.values():
            _require_version(installed if isinstance(installed, str) else None, version("lisac"))
        yield Cluster(client, distributed)


class _Opaque:
    """Dask looks inside lists and dataclasses for tasks of its own, but not inside this."""

    def __init__(self, task: Any) -> None:
        self.task = task


def _run(function: Callable[[Any], _Result], wrapped: _Opaque, wanted: str) -> _Result:
    _require_version(version("lisac"), wanted)  # A worker may have joined since we connected.
    return function(wrapped.task)


def _require_version(installed: str | None, wanted: str) -> None:
    if installed != wanted:
        has = f"lisac {installed}" if installed else "no lisac"
        raise refusal(f"a worker has {has}", f"install lisac {wanted} on every worker")
