"""Sweeps and simulations on a scheduler and worker processes of the test's own, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from distributed import Client, LocalCluster

import lisac
from lisac.analysis import cluster
from tests.agreement import ROOT
from tests.runtime.support import eventually

ASV = lisac.load(ROOT / "specs/asv.lisa", {"blocks": 2})
LOOPBACK = "127.0.0.1"

WORKER = f"""
import asyncio, sys, distributed

async def work():
    options = dict(host="{LOOPBACK}", nthreads=1, dashboard=False, dashboard_address="{LOOPBACK}:0")
    async with distributed.Worker(sys.argv[1], local_directory=sys.argv[2], **options) as worker:
        await worker.finished()

asyncio.run(work())
"""


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    quiet = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with (
        LocalCluster(n_workers=0, host=LOOPBACK, scheduler_kwargs=quiet) as local,
        Client(local, set_as_default=False) as client,
    ):
        address, folder = local.scheduler_address, tmp_path_factory.mktemp("dask")
        line = [sys.executable, "-c", WORKER, address, folder]
        workers = [subprocess.Popen(line, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield SimpleNamespace(address=address, client=client, workers=workers)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_simulations_are_identical(dask):
    options = {"runs": 5000, "seed": 7, "measures": "#[Blocks done] / 3", "cycles": 30}
    there = ASV.simulate("complete in time", scheduler=dask.address, **options)
    assert there == ASV.simulate("complete in time", **options)


def test_a_sweep_is_identical_though_a_worker_is_killed_midway(dask):
    ranges = {"p_rough": "0:0.1:1.1", "deadline": [30, 60]}
    here = ASV.sweep(ranges)  # First, so that no worker has to compile kernels against the clock.
    victim, pids = dask.workers[0], dask.client.run(os.getpid)
    [address] = (address for address, pid in pids.items() if pid == victim.pid)
    finished = []

    def progress(text):
        finished.append(text.endswith("points done"))

    # Paused, the victim cannot finish the tasks that it is given before it is killed.
    def pause_then_kill():
        eventually(lambda: dask.client.processing().get(address))
        victim.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: any(finished))
            return dask.client.processing()[address]
        finally:
            victim.kill()  # Left paused, it would keep the sweep waiting for ever.

    with ThreadPoolExecutor(1) as pool:
        killing = pool.submit(pause_then_kill)
        there = ASV.sweep(ranges, scheduler=dask.address, progress=progress)
    assert killing.result(), "it had no task left to lose"
    assert there.to_json() == here.to_json()
    assert [point.results for point in there.points] == [point.results for point in here.points]


def test_no_scheduler(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unheard:
        unheard.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{unheard.getsockname()[1]}"
        with pytest.raises(lisac.LisaError, match="no Dask scheduler answers"):
            ASV.sweep({"deadline": "1:2"}, scheduler=address)
