"""The cache of compiled kernels."""

import os
import subprocess
import sys

import numpy as np
import pytest

from lisac.native.search import place_inner_nodes

CALL = """
import sys, numpy
from lisac.native.search import place_inner_nodes
targets = numpy.array([4, -1, -3], numpy.int32)
place_inner_nodes(targets, 3, 10)
print(targets.tolist(), "numba" in sys.modules)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the cache as Linux does")
def test_only_a_run_without_a_sound_cache_compiles_and_says_so(tmp_path):
    def call(cache):
        environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
        run = subprocess.run([sys.executable, "-c", CALL], env=environment, capture_output=True)
        return run.stdout.decode().strip(), b"compiling" in run.stderr

    compiled, cached = ("[4, 10, 12] True", True), ("[4, 10, 12] False", False)
    assert [call(tmp_path), call(tmp_path)] == [compiled, cached]
    [stored] = (tmp_path / "lisac/kernels").iterdir()
    stored.write_bytes(stored.read_bytes()[:-9])
    assert call(tmp_path) == compiled
    assert call(stored) == compiled  # A file, so nothing can be stored under it.


def test_an_array_of_another_type_never_reaches_machine_code():
    with pytest.raises(TypeError):
        place_inner_nodes(np.zeros(3, np.int64), 3, 10)
