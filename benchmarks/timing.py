"""Runs and times commands, and prints the table."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parent.parent
COURSE = [sys.executable, "-m", "autograde"]


@dataclass(frozen=True)
class Timed:
    seconds: float
    output: str
    peak_mb: float  # of the process itself, without its children
    started_java: bool


def timed(*command: object, cwd: Path = ROOT, **variables: str) -> Timed:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PATH": path, **variables}
    began, peak, java = time.perf_counter(), 0, False
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(list(map(str, command)), cwd=cwd, env=environment, text=True, **pipes) as process:
        while True:
            try:
                output, errors = process.communicate(timeout=0.5)
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                    java = java or any(child.name() == "java" for child in process.children(recursive=True))
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{output[-2000:]}\n{errors[-2000:]}")
    return Timed(time.perf_counter() - began, output, peak / 2**20, java)


def settle() -> None:
    """Waits a little for Java's compiler to finish, so that one side's work is not timed as the other's."""
    for _ in range(25):
        if sum(psutil.cpu_percent(0.2, percpu=True)) < 30:
            return


def report(measure: str, ours: float, baseline: float | None = None, note: str = "") -> None:
    against = f"{baseline:.2f} s | {baseline / ours:.1f}x" if baseline else " | "
    print(f"| {measure} | {ours:.2f} s | {against} | {note} |", flush=True)
