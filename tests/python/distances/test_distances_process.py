"""Distances as part of a process: signals, forks, threads and instruction sets."""

import os
import subprocess
import sys
import textwrap

PRELUDE = """
import os, signal, threading, time
import numpy as np
import cofacet as cf
rng = np.random.default_rng(0)
def diagrams(count, bars):
    return list(np.sort(rng.random((count, bars, 2))))
"""
METRICS = '["bottleneck", "wasserstein", "sinkhorn", "sliced_wasserstein"]'


def output_of(script, **variables):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.check_output(command, text=True, timeout=120, env=os.environ | variables)


def test_ctrl_c_stops_each_distance_within_a_second():
    # The timer is a Python thread, so it fires only if the call lets other threads run.
    delays = output_of(f"""
        large, many = diagrams(2, 60_000), diagrams(1000, 300)
        calls = [lambda name=name: getattr(cf, name)(*large) for name in {METRICS}]
        for call in [*calls, lambda: cf.pairwise(many, metric="wasserstein")]:
            cf.bottleneck([], [])
            due = time.monotonic() + 0.3
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                while True: call()
            except KeyboardInterrupt:
                print(time.monotonic() - due)
    """)
    assert max(map(float, delays.split())) < 1


def test_results_are_the_same_on_any_threads_and_instruction_set_and_after_a_fork():
    script = f"""
        group = diagrams(3, 520)
        def results():
            single = [getattr(cf, name)(*group[:2]) for name in {METRICS}]
            matrices = [cf.pairwise(group, metric=name).tolist() for name in {METRICS}]
            return single, matrices, cf.wasserstein(*group[:2], matching=True)[1].tolist()
        cf.set_threads(4)
        expected = results()
        if os.fork() == 0:
            same = results() == expected
            cf.set_threads(1)
            os._exit(0 if same and results() == expected else 1)
        assert os.wait()[1] == 0
        print(expected)
    """
    assert output_of(script) == output_of(script, COFACET_SIMD="baseline")
