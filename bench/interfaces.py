"""Times Rips persistence through C++ and through the command line."""

import json
import math
import sys
import sysconfig
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import peer_command
from measure import Limits, Outcome, Status, run_process, time_command
from problem import Problem
from worker import MAX_RUNS, REPEAT_SECONDS


def parsed(outcome: Outcome) -> Outcome:
    """Turn a process's JSON into a barcode, and take its own timing if it gives one."""
    if not outcome.finished:
        return outcome
    try:
        document = json.loads(outcome.answer)
        barcode = [
            np.array([[birth, math.inf if end is None else end] for birth, end in degree["bars"]])
            for degree in document["persistence"]
        ]
    except (ValueError, KeyError) as error:
        return replace(outcome, status=Status.FAILED, error=f"unreadable output: {error!r}")
    return replace(outcome, answer=barcode, seconds=document.get("timer_seconds", outcome.seconds))


def time_cpp(timer: Path, problem: Problem, limits: Limits) -> Outcome:
    with tempfile.NamedTemporaryFile() as file:
        problem.data.tofile(file.name)
        arguments = [file.name, problem.data.shape[1], problem.max_dim, problem.threshold]
        return parsed(run_process([timer.resolve(), *arguments, REPEAT_SECONDS, MAX_RUNS], limits))


def time_command_line(peer: str | None, problem: Problem, limits: Limits) -> Outcome:
    """Time a whole process that reads the points from a file: the peer's, or with None ours."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "points.npy")
        np.save(path, problem.data)
        if peer:
            command = [sys.executable, peer_command.__file__, peer, path, problem.max_dim]
        else:
            program = Path(sysconfig.get_path("scripts"), "cofacet")
            command = [program, "persistence", path, "--max-dim", problem.max_dim, "--json", "-"]
        return parsed(time_command(command, limits))
