import os
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial

import psutil
import pytest

from lisac.diagnostics import LisaError
from lisac.native import children
from lisac.native.explore import TooLargeError
from lisac.native.work import CancelledError, Work
from tests.cli.support import DOCK
from tests.runtime.support import eventually, has_ended


def call(function, *arguments):
    return children.call("It", partial(function, *arguments), Work())


def test_a_child_is_reused_and_relays_results_and_errors():
    first = call(os.getpid)
    assert call(pow, Fraction(2, 3), 20_000) == Fraction(2, 3) ** 20_000
    with pytest.raises(ZeroDivisionError):
        call(divmod, 1, 0)
    assert call(os.getpid) == first != os.getpid()


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(partial(call, abs), range(0, -200, -1))) == list(range(200))


def test_a_crash_is_an_error_and_the_next_call_works():
    with pytest.raises(LisaError, match=r"(?s)It crashed \(Killed.*out of memory"):
        call(signal.raise_signal, signal.SIGKILL)
    idle = psutil.Process(call(os.getpid))
    idle.kill()
    eventually(lambda: has_ended(idle))
    assert call(abs, -1) == 1


def test_a_failed_program_is_quoted():
    with pytest.raises(LisaError, match=r"It failed \(status 3\)\n  no luck"):
        children.run("It", ["sh", "-c", "cat words; exit 3"], {"words": "no luck"}, Work())


def test_the_memory_of_a_grandchild_counts():
    greedy = shlex.join([sys.executable, "-c", "import time; x = b'x' * 2**27; time.sleep(60)"])
    with pytest.raises(TooLargeError, match=r"It needs more than 0\.0625 GiB"):
        children.run("It", ["sh", "-c", f"{greedy} & wait"], {}, Work(max_memory=2**26))


@pytest.mark.parametrize("error", [CancelledError, ZeroDivisionError])
def test_a_grandchild_ends_with_the_work(error):
    work, found = Work(), []

    def watch(output):
        if output:
            found.append(psutil.Process(int(output)))
            if error is not CancelledError:
                raise error
            work.cancelled[0] = 1

    with pytest.raises(error):
        children.run("It", ["sh", "-c", "sleep 60 & echo $!; wait"], {}, work, watch)
    eventually(lambda: has_ended(found[0]))


UNGUARDED = """
import os, sys, lisac

def check():
    report = lisac.loads(sys.argv[1]).check(engine="storm", exact=True)
    print(report["docks"].value.exact, flush=True)

check()
if fork := os.fork():
    os.waitpid(fork, 0)
check()
"""


def test_a_script_may_be_unguarded_and_fork(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    (temporary := tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary)}
    line = [sys.executable, script, DOCK]
    done = subprocess.run(line, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("24/25\n" * 3, "")
    assert not list(temporary.iterdir())
