"""The child process that times one Python call: `worker.py JOB ANSWER`, both pickle files.

It prints "start" before the first timed call and "done" after it; `measure` holds it to the time
limit in between.
"""

import pickle
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Everyone's rule: the best of as many runs as start within this time, up to MAX_RUNS.
REPEAT_SECONDS = 0.5
MAX_RUNS = 20
# No repeat starts once the runs and their untimed preparations have taken this long.
PATIENCE_SECONDS = 3


def unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Steps:
    """A contender whose answer is `finish(run(prepare(input)))`, of which only `run` is timed.

    Each run gets a fresh preparation, so that none profits from what an earlier one cached.
    """

    run: Callable[[Any], Any]
    prepare: Callable[[Any], Any] = unchanged
    finish: Callable[[Any], Any] = unchanged


Contender = Callable[[Any], Any] | Steps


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
    steps, argument, warm_up = pickle.loads(Path(job_path).read_bytes())
    steps.run(steps.prepare(warm_up))
    deadline = time.perf_counter() + PATIENCE_SECONDS
    prepared = steps.prepare(argument)
    print("start", flush=True)
    seconds, answer = timed(steps.run, prepared)
    print("done", flush=True)
    times, peak = [seconds], peak_bytes()
    answer = steps.finish(answer)
    del prepared
    while wants_another(times) and time.perf_counter() < deadline:
        times.append(timed(steps.run, steps.prepare(argument))[0])
    Path(answer_path).write_bytes(pickle.dumps((min(times), peak, answer)))


if __name__ == "__main__":
    main(*sys.argv[1:])
