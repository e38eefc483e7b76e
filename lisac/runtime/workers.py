"""Runs users' functions away from the cycle, on daemon threads that can never hold up the exit."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import Any, TypeAlias


class Call:
    """One execution of a skill. Nothing else shares its result, so none can be mistaken for it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.began = time.monotonic()
        self.cancelled = Event()
        self.done = Event()
        self.result: object = None
        self.error: BaseException | None = None
        self.task: asyncio.Task[Any] | None = None


_Job: TypeAlias = tuple[Call, Callable[[], object], Callable[[], None]]


class Workers:
    def __init__(self, patience: float, inline: bool) -> None:
        self._patience, self._inline = patience, inline
        self._unfinished: set[Call] = set()
        self._jobs: SimpleQueue[_Job | None] | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._loop_lock = Lock()

    def start(self, call: Call, function: Callable[[], object], blocking: bool) -> bool:
        """Plain functions take turns on one thread, and are waited for: False if in vain."""
        self._unfinished.add(call)
        if blocking:
            name = f"lisac {call.name}"
            Thread(target=self._execute, args=[call, function], name=name, daemon=True).start()
        elif self._inline:
            self._execute(call, function)
            if isinstance(call.error, KeyboardInterrupt):
                raise call.error
        else:
            return self._hand_over(call, function)
        return True

    def cancel(self, call: Call) -> None:
        if call.cancelled.is_set():
            return  # A second cancellation would interrupt a coroutine's clean-up.
        call.cancelled.set()
        if self._loop and call.task:
            self._loop.call_soon_threadsafe(call.task.cancel)

    def settle(self) -> list[Call]:
        """Cancel all that is under way and give it time to stop. Returns what has not."""
        calls = self._unfinished.copy()
        for call in calls:
            self.cancel(call)
        deadline = time.monotonic() + self._patience
        return [call for call in calls if not call.done.wait(deadline - time.monotonic())]

    def close(self) -> None:
        self._retire_thread()
        if loop := self._loop:
            self._loop = None
            loop.call_soon_threadsafe(loop.stop)

    def _hand_over(self, call: Call, function: Callable[[], object]) -> bool:
        if self._jobs is None:
            self._jobs = SimpleQueue()
            Thread(target=self._serve, args=[self._jobs], name="lisac skills", daemon=True).start()
        busy, returned = Lock(), False
        busy.acquire()
        self._jobs.put((call, function, busy.release))
        try:
            returned = busy.acquire(timeout=self._patience)
        finally:
            if not returned:
                self._retire_thread()
        return returned

    def _serve(self, jobs: SimpleQueue[_Job | None]) -> None:
        while job := jobs.get():
            call, function, release = job
            self._execute(call, function)
            release()

    def _retire_thread(self) -> None:
        if self._jobs:
            self._jobs.put(None)
            self._jobs = None

    def _execute(self, call: Call, function: Callable[[], object]) -> None:
        try:
            result = function()
            if inspect.isawaitable(result):
                asyncio.run_coroutine_threadsafe(self._await(call, result), self._event_loop())
                return
            call.result = result
        except BaseException as error:  # Even sys.exit() in a skill is only that skill's failure.
            call.error = error
        self._finish(call)

    async def _await(self, call: Call, awaitable: Awaitable[object]) -> None:
        call.task = asyncio.current_task()
        try:
            if call.cancelled.is_set() and inspect.iscoroutine(awaitable):
                awaitable.close()  # It was given up before it began.
            else:
                call.result = await awaitable
        except BaseException as error:
            call.error = error
        self._finish(call)

    def _finish(self, call: Call) -> None:
        self._unfinished.discard(call)
        call.done.set()

    def _event_loop(self) -> asyncio.AbstractEventLoop:
        with self._loop_lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(_DaemonExecutor())
                Thread(target=_spin, args=[self._loop], name="lisac asyncio", daemon=True).start()
            return self._loop


class _DaemonExecutor(ThreadPoolExecutor):
    """For `asyncio.to_thread` in a skill: Python waits at exit for the usual executor's threads."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()

        def work() -> None:
            try:
                future.set_result(function(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        Thread(target=work, daemon=True).start()
        return future


def _spin(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()
