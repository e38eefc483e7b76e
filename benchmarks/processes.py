"""Timing whole processes: lisac, and each engine of PRISM and Storm on the files that it emits."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

HERE = Path(__file__).parent
LISAC = [sys.executable, "-m", "lisac"]
STORM_ENGINES = ("sparse", "hybrid", "dd")
PRISM_ENGINES = ("sparse", "explicit", "hybrid", "mtbdd")
PRISM_OPTIONS = (
    "-intervaliter -epsilon 1e-6 -maxiters 10000000"
    " -javamaxmem 12g -cuddmaxmem 4g -ddextraactionvars 100"
)


@dataclass(frozen=True)
class Timing:
    seconds: float
    mebibytes: float
    output: str
    stopped: bool
    """It was still running at the time limit, so time and memory are lower bounds."""

    def numbers(self, pattern):
        return [float(found) for found in re.findall(pattern, self.output, re.MULTILINE)]


def timed(command, limit=3600.0, mebibytes=0, overtime=0.0):
    """Stops it at the limit or, if it has yet to use that much memory, within the overtime."""
    ended = threading.Event()

    def watch():
        if ended.wait(limit):
            return
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            while psutil.Process(process.pid).memory_info().rss < mebibytes * 2**20:
                if ended.wait(0.2) or time.perf_counter() > started + limit + overtime:
                    break
            os.killpg(process.pid, signal.SIGKILL)

    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=subprocess.DEVNULL, process_group=0
        )
        threading.Thread(target=watch).start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        ended.set()
        output.seek(0)
        was_stopped = os.WIFSIGNALED(process.returncode) and seconds >= limit
        return Timing(seconds, usage.ru_maxrss / 1024, output.read(), was_stopped)


def peer_commands(model, properties):
    """By name. PRISM's are there only if it is on the PATH."""
    storm = [sys.executable, "-u", HERE / "storm_check.py"]
    commands = {f"Storm {name}": [*storm, name, model, properties] for name in STORM_ENGINES}
    for name in PRISM_ENGINES if shutil.which("prism") else ():
        commands[f"PRISM {name}"] = ["prism", model, properties, f"-{name}", *PRISM_OPTIONS.split()]
    return commands
