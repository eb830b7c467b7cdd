"""The child process that times one Python call: `worker.py JOB ANSWER`, both pickle files.

It prints "start" before the first timed call and "done" after it; `measure` holds it to the time
limit in between.
"""

import pickle
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Everyone's rule: the best of as many runs as start within this time, up to MAX_RUNS.
REPEAT_SECONDS = 0.5
MAX_RUNS = 20


def wants_another(times: list[float]) -> bool:
    return len(times) < MAX_RUNS and sum(times) < REPEAT_SECONDS


def peak_bytes() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux's ru_maxrss starts from the parent's peak.
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def timed(function: Callable[[Any], Any], argument: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = function(argument)
    return time.perf_counter() - start, answer


def main(job_path: str, answer_path: str) -> None:
    function, argument, warm_up = pickle.loads(Path(job_path).read_bytes())
    function(warm_up)
    print("start", flush=True)
    seconds, answer = timed(function, argument)
    print("done", flush=True)
    times, peak = [seconds], peak_bytes()
    while wants_another(times):
        times.append(timed(function, argument)[0])
    Path(answer_path).write_bytes(pickle.dumps((min(times), peak, answer)))


if __name__ == "__main__":
    main(*sys.argv[1:])
