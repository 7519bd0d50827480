"""Warm checks. Each side keeps one session, and they take turns by lesson, so that both meet the same machine."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from autograde.checks.practice_file import read_practice
from autograde.reading.lesson import lessons_in
from autograde.running import runner
from benchmarks import stock
from benchmarks.timing import ROOT, report, settle

# Seconds. Cutting the baseline's slowest checks short can only lower its median.
BASELINE_PATIENCE = 4


def checks(folder: Path, sampled: int) -> None:
    for inputs in ("lists", "Arrow"):
        ours, baseline = _in_turns("ours", inputs)
        note = f"{len(ours)} exercises, the baseline's inputs from {inputs}"
        report("A warm check, median", median(ours.values()), median(baseline.values()), note)
        for name in sorted(ours, key=ours.__getitem__, reverse=True)[:3]:
            report(f"A slow warm check: {name}", ours[name])


def _in_turns(*sides: str) -> list[dict[str, float]]:
    seconds: list[dict[str, float]] = [{} for _ in sides]
    with ExitStack() as stack:
        processes = [stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"), _silence)) for _ in sides]
        for lesson in stock.compared_lessons():
            for side, process, found in zip(sides, processes, seconds, strict=True):
                settle()
                found |= process.submit(_time_lesson, side, lesson.name).result()
    return seconds


def _silence() -> None:
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _time_lesson(side: str, name: str) -> dict[str, float]:
    """Each exercise's check, after one of its cases has warmed the session up."""
    (shell, spark), (lesson,), seconds = _notebook(side), lessons_in(ROOT, [name]), {}
    for cell in lesson.cells:
        if cell.is_setup or cell.grade_id in lesson.exercises:
            shell.run_cell(cell.source, silent=True)
    for spec in read_practice(lesson.released).exercises:
        runner.try_cases(lambda: spark, shell.user_ns[spec.name], spec, spec.cases[:1])
        began = time.perf_counter()
        for case in spec.cases:
            judged = runner.try_cases(lambda: spark, shell.user_ns[spec.name], spec, [case])
            assert all(each.passed for each in judged), spec.name
            if time.perf_counter() - began > BASELINE_PATIENCE:
                break
        seconds[spec.name] = time.perf_counter() - began
    return seconds


@cache
def _notebook(side: str) -> tuple[Any, Any]:
    from IPython.core.interactiveshell import InteractiveShell

    import autograde

    shell = InteractiveShell.instance()
    if side != "ours":
        stock.install()
    if side == "lists":
        stock.build_inputs_from_lists()
    spark = autograde.start(hive=True)
    vars(autograde)["start"] = lambda *master, **options: spark
    return shell, spark
