"""lisac as a whole process, in the test's own folder."""

import os
import shlex
import subprocess
import sys

LISAC = [sys.executable, "-m", "lisac"]

# The first try begins in cycle 1 and each takes one cycle, so by cycle k + 1 there were k tries.
DOCK = """\
CONSTANTS
p = 0.8.
tries = 2.
INITIAL BELIEFS
Start.
ACTIONS
Dock. {Docked [p,1,0], Missed [1-p,1,0]}
EXECUTABLE PLANS
If ^[Start] then
  repeat [Dock.] until ^[Docked].
PROPERTIES
"docks": P=? [ F<=tries+1 ^[Docked] ]
"likely": P>=0.9 [ F<=tries+1 ^[Docked] ]
"""
HUGE = """\
PERCEPTION PROCESS
For each d in 1..8: Door <d>. {[],[0.5,9,8],[0.5,9,8]}
PROPERTIES
P=? [ F<=1000 all(d in 1..8: ^[Door <d>]) ]
"""


def lisac(line, status=0, env=None, command=LISAC, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    done = subprocess.run(
        [*command, *shlex.split(line)],
        env=os.environ | (env or {}),
        timeout=300,
        **streams | options,
    )
    assert done.returncode == status, f"{line}: {done.stdout}{done.stderr}"
    for crash in ("Traceback", "Exception ignored"):
        assert crash not in str(done.stderr), done.stderr
    return done
