"""Long calls as part of a process: signals, memory, forks, threads and terminals."""

import os
import pty
import select
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cofacet as cf

PRELUDE = """
import os, resource, signal, sys, threading, time
import numpy as np
import cofacet as cf
rng = np.random.default_rng(0)
"""


def run(script, **options):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=120, **options)
    assert done.returncode == 0
    return done.stdout.strip()


def everything(p):
    parts = [part for k in range(len(p)) for part in (p[k], p.significant(k), *p.pairs(k))]
    return [part.tolist() for part in (*parts, *p.cycle(-1, 0), *p.cocycle(-1, 0))]


@pytest.mark.parametrize(
    "call",
    [
        "cf.rips(rng.random((2000, 30)), 3)",
        "cf.rips(rng.random((30000, 12)), 4, 0.8)",
        "cf.rips(rng.random((60000, 100)), 0)",
        "cf.rips(np.r_[rng.random((30000, 2)), rng.random((6000, 2)) / 1000], 2, 0.005)",
        "cf.rips(np.eye(300)[rng.integers(300, size=6000)] / 10)",
        "cf.rips(rng.random((200000, 20)), landmarks=20000)",
    ],
)
def test_ctrl_c_stops_the_work_within_a_second(call):
    # The timer is a Python thread, so it fires only if the call lets other threads run.
    delay = run(f"""
        def interrupt():
            global sent
            sent = time.monotonic()
            os.kill(os.getpid(), signal.SIGINT)
        cf.rips([[0]])
        threading.Timer(0.5, interrupt).start()
        try:
            while True: {call}
        except KeyboardInterrupt:
            print(time.monotonic() - sent)
        assert cf.rips([[0], [2]])[0][1, 1] == 2
    """)
    assert float(delay) < 1


@pytest.mark.parametrize("threshold", [np.inf, 0.9])
def test_work_that_cannot_fit_is_refused_with_its_size_and_a_remedy(threshold):
    X = np.random.default_rng(0).random((300_000, 3))
    with pytest.raises(MemoryError, match=r"300000 rows.* \d+(\.\d+)? GB.*threshold.*landmarks"):
        cf.rips(X, threshold=threshold)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_follows_the_edges_and_running_out_is_an_error():
    run("""
        cf.set_threads(2)
        X = rng.random((300_000, 2))
        cf.rips(X[:1000])
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, resource.RLIM_INFINITY))
        assert len(cf.rips(X, 0)[0]) == len(X)
        assert len(cf.rips(X, 1, 0.003)[1]) > 10_000
        for arguments in [(X[:20_000],), (X, 1, 0.02)]:
            try:
                cf.rips(*arguments)
                sys.exit(1)
            except MemoryError as error:
                assert "landmarks" in str(error)
        assert len(cf.rips(X[:1000])[0]) == 1000
    """)


def test_python_exits_cleanly_while_a_daemon_thread_computes():
    run("""
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        sys.slow = SlowExit()
        threading.Thread(target=cf.rips, args=(rng.random((2000, 30)), 3), daemon=True).start()
        time.sleep(0.2)
    """)


def test_a_forked_child_computes_on_threads_of_its_own():
    run("""
        cf.set_threads(4)
        X = rng.random((1500, 3))
        expected = cf.rips(X)[1]
        if (child := os.fork()) == 0:
            same = np.array_equal(cf.rips(X)[1], expected)
            threaded = sys.platform != "linux" or len(os.listdir("/proc/self/task")) >= 4
            os._exit(0 if same and threaded else 1)
        assert os.waitpid(child, 0)[1] == 0
    """)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((900, 3), {}),
        ((400, 4), {"max_dim": 2, "field": 3}),
        ((9000, 3), {"max_dim": 2, "threshold": 4}),
        ((9000, 3), {"max_dim": 0}),
        ((9000, 3), {"landmarks": 200}),
    ],
)
def test_results_do_not_depend_on_threads(shape, options):
    X = np.random.default_rng(0).integers(0, 40, size=shape)
    try:
        cf.set_threads(1)
        expected = everything(cf.rips(X, **options))
        cf.set_threads(4)
        assert cf.get_threads() == 4
        assert everything(cf.rips(X, **options)) == expected
        with ThreadPoolExecutor(3) as pool:
            results = list(pool.map(lambda _: cf.rips(X, **options), range(3)))
            assert list(pool.map(everything, results * 2)) == [expected] * 6
    finally:
        cf.set_threads(None)


def test_the_environment_limits_threads_and_instructions():
    environment = os.environ | {"OMP_NUM_THREADS": "3", "COFACET_SIMD": "baseline"}
    script = "print(cf.get_threads(), cf._core.instruction_set())"
    assert run(script, env=environment) == "3 baseline"
    with pytest.raises(ValueError, match="got -1"):
        cf.set_threads(-1)


def test_a_bar_is_drawn_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", PRELUDE + "cf.rips(rng.random((2000, 30)), 3)"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        shown = b""
        while b"matching edges" not in shown and select.select([screen], [], [], 20)[0]:
            shown += os.read(screen, 4096)
        process.kill()
    os.close(screen)
    os.close(terminal)
    assert b"matching edges" in shown


def test_importing_loads_nothing_heavy():
    script = "import sys, cofacet; print(sorted({'numpy', 'scipy', 'rich'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
