"""What a learner waits for: the first result, a check, a large query and the commands."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.timing import COURSE, ROOT, report, timed

SIDES = ("ours", "stock")


def _task(name: str, side: str) -> Any:
    return json.loads(timed(sys.executable, "-m", "benchmarks.sessions", name, side).output.splitlines()[-1])


def start_up(folder: Path, sampled: int) -> None:
    def until_result(task: str, side: str) -> float:
        began = time.time()
        return _task(task, side) - began

    for task, label in (("first_result", "first result"), ("first_delta_write", "first Delta write")):
        ours, stock = (median(until_result(task, side) for _ in range(3)) for side in SIDES)
        report(f"Process start to {label}", ours, stock, "median of 3")


def checks(folder: Path, sampled: int) -> None:
    ours, stock, lists = (_task("checks", side) for side in (*SIDES, "lists"))
    for baseline, inputs in ((lists, "from lists"), (stock, "through Arrow")):
        note = f"{len(ours)} exercises, the baseline's inputs {inputs}"
        report("A warm check, median", median(ours.values()), median(baseline.values()), note)
    for name in sorted(ours, key=ours.__getitem__, reverse=True)[:3]:
        report(f"A slow warm check: {name}", ours[name])


def flights(folder: Path, sampled: int) -> None:
    ours, stock = (_task("flights", side) for side in SIDES)
    for rows in ours:
        if ours[rows][1] != stock[rows][1]:
            raise RuntimeError("The two sides disagree about the flights.")
        report(f"Eight queries on {int(rows):,} flights", ours[rows][0], stock[rows][0])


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
