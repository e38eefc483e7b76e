import time
from pathlib import Path

import psutil

from lisac.diagnostics import Source
from lisac.front.checker import check_program
from lisac.lower.cycle import lower

ROOT = Path(__file__).parents[2]
ASV = (ROOT / "specs" / "asv.lisa").read_text()

CHOICE = """
COUNTERS
Mode. {Idle, Fast, Slow}
INITIAL BELIEFS
Go.
REASONING
If ^[Go] then ^[Going].
If ^[Going] then +^[Noted].
EXECUTABLE PLANS
@[Hurry]
If ^[Go] then #[Mode] := Fast.
@[Stroll]
If ^[Go] then #[Mode] := Slow.
"""

BAD_INDEX = """
COUNTERS
Next. {1..5}
For each i in 1..2: Visits <i>. {0..9}
EXECUTABLE PLANS
Whenever true then
  +#[Visits <#[Next]>]
  +#[Next].
"""


def compiled(text, select=None, **constants):
    return lower(check_program(Source("test.lisa", text), constants), select)


def eventually(condition):
    """Poll what another thread is about to do."""
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
