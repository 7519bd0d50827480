"""What a learner waits for: the first result, a large query and the commands."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.timing import COURSE, ROOT, report, timed

SIDES = ("ours", "stock")
RUNS = 5


def start_up(folder: Path, sampled: int) -> None:
    def until_result(task: str, side: str) -> float:
        began = time.time()
        return _task(task, side) - began

    for task, label in (("first_result", "first result"), ("first_delta_write", "first Delta write")):
        runs = [[until_result(task, side) for side in SIDES] for _ in range(RUNS)]
        _report_medians(f"Process start to {label}", runs)


def flights(folder: Path, sampled: int) -> None:
    runs = [[_task("flights", side) for side in SIDES] for _ in range(RUNS)]
    for rows in runs[0][0]:
        if any(ours[rows]["results"] != stock[rows]["results"] for ours, stock in runs):
            raise RuntimeError("The two sides disagree about the flights.")
        seconds = [[side[rows]["seconds"] for side in run] for run in runs]
        _report_medians(f"Eight queries on {int(rows):,} flights", seconds)


def commands(folder: Path, sampled: int) -> None:
    for words in (["--help"], ["doctor"], ["release", "--check"], ["verify", "08"]):
        report(f"spark-course {' '.join(words)}", timed(*COURSE, *words).seconds)
    began = time.perf_counter()
    command = [*COURSE, "lab", "--no-browser", "--ServerApp.port=0"]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr is not None
        next(line for line in server.stderr if "is running at" in line)
        report("spark-course lab, until it serves", time.perf_counter() - began)
        server.terminate()


def _task(name: str, side: str) -> Any:
    return json.loads(timed(sys.executable, "-m", "benchmarks.sessions", name, side).output.splitlines()[-1])


def _report_medians(measure: str, runs: list[list[float]]) -> None:
    ours, stock = map(median, zip(*runs, strict=True))
    report(measure, ours, stock, f"median of {RUNS}, in turns")
