"""Independent tasks, spread over the workers of a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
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

    def map(self, function: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> list[_Result]:
        """The results in order, if every task has one."""
        results = {}
        for position, result in self.each(function, tasks):
            if isinstance(result, WorkersDied):
                raise result
            results[position] = result
        return [results[position] for position in range(len(tasks))]

    def each(
        self, function: Callable[[_Task], _Result], tasks: Sequence[_Task]
    ) -> Iterator[tuple[int, _Result | WorkersDied]]:
        """Each task's position and result, as they finish. A lost worker's tasks are run again."""
        wanted = _version()
        calls = (_Opaque(partial(function, task)) for task in tasks)
        futures = [self._client.submit(_run, call, wanted, pure=False) for call in calls]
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
    """Leaving the block stops the tasks that have not finished."""
    distributed = require("distributed", "dask", "a cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        hint = "start one with `dask scheduler`, and give the address that it prints"
        raise refusal(f"no Dask scheduler answers at {address}", hint) from error
    with _quiet(), client:
        found = client.run(_version, on_error="return")
        if not found:
            logging.getLogger("lisac").warning("the cluster has no workers yet: waiting for some")
        for installed in found.values():
            _require_version(installed if isinstance(installed, str) else None, _version())
        yield Cluster(client, distributed)


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for the troubles that we report as errors."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


class _Opaque:
    """Dask looks inside lists and dataclasses for tasks of its own, but not inside this."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self.call = call


def _run(task: _Opaque, wanted: str) -> Any:
    _require_version(_version(), wanted)  # A worker may have joined since we connected.
    from distributed import get_worker

    from lisac.native.work import Work

    # Dask cannot stop a task that has begun. It only marks one that nobody waits for.
    worker = get_worker()
    task_state = worker.state.tasks[worker.get_current_task()]
    return Work().in_background(task.call, is_wanted=lambda: task_state.state != "cancelled")


@cache
def _version() -> str:
    from importlib.metadata import version

    return version("lisac")


def _require_version(installed: str | None, wanted: str) -> None:
    if installed != wanted:
        has = f"lisac {installed}" if installed else "no lisac"
        raise refusal(f"a worker has {has}", f"install lisac {wanted} on every worker")
