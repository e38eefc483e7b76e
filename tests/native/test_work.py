import signal
import threading
import time
from concurrent.futures import Future

import pytest

from lisac.native.work import CORES, Work


def test_nested_tasks_keep_their_order_and_share_the_cores():
    work, counting, busy, most = Work(), threading.Lock(), [0], [0]

    def leaf(number):
        with counting:
            busy[0] += 1
            most[0] = max(most[0], busy[0])
        time.sleep(0.001 * (number % 3))
        with counting:
            busy[0] -= 1
        return -number

    def row(tens):
        return work.each(leaf, range(tens, tens + 5), threads=5)

    rows = work.each(row, range(0, 60, 10), threads=6)
    assert rows == [[-number for number in range(tens, tens + 5)] for tens in range(0, 60, 10)]
    assert most[0] <= CORES


@pytest.mark.parametrize("nested", [False, True])
def test_a_failure_reaches_the_caller_and_ends_the_rest(nested):
    work, begun = Work(), []

    def task(number):
        begun.append(number)
        return [0, 1][number]

    def several(_):
        return work.each(task, range(5), threads=1)

    with pytest.raises(IndexError):
        work.each(several, [None]) if nested else several(None)
    assert begun == [0, 1, 2]
    assert work.each(abs, [-1, -2]) == [1, 2]


@pytest.mark.parametrize("how", ["each", "in_background"])
def test_ctrl_c_does_not_wait_for_a_task_and_cancels_the_work_begun_in_it(how):
    work, released, cancelled = Work(), threading.Event(), Future()

    def task(_):
        inner = Work()
        time.sleep(0.05)  # Until the caller waits.
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        cancelled.set_result(released.wait(10) and inner.cancelled[0])

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            getattr(work, how)(task, [None])
    finally:
        signal.signal(signal.SIGINT, previous)
    released.set()
    assert cancelled.result(20)
    assert not Work().cancelled[0]


def test_a_task_lends_its_core_to_the_background():
    work, together = Work(), threading.Barrier(CORES)

    def task(number):
        together.wait(20)
        return work.in_background(work.each, abs, [-number])

    assert work.each(task, range(CORES)) == [[number] for number in range(CORES)]
