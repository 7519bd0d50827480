"""What a learner waits for in JupyterLab, on the whole machine."""

import time
from contextlib import closing
from pathlib import Path
from statistics import median

from autograde.reading.lesson import lessons_in
from autograde.reading.work import visible
from benchmarks.jupyter import Server
from benchmarks.timing import ROOT, report

READING_SECONDS = 5
PRACTICE = ["problem()", 'problem("hard")', "review()", "exam()", "progress()"]
SERVERS = {
    "A database": 'from autograde.spark.database import new_database\nnew_database(spark, "shop")',
    "A Kafka broker": "from autograde.spark.kafka import start_broker\nstart_broker(spark)",
    "A Spark Connect server": "from autograde.spark.connect import start_server\nstart_server(spark)",
    "A cluster of two workers, and its end": (
        "from autograde.spark.cluster import standalone_cluster\nwith standalone_cluster(workers=2): pass"
    ),
}


def first_cell(folder: Path, sampled: int) -> None:
    seconds = {}
    with closing(Server(folder)) as server:
        for lesson in lessons_in(ROOT):
            opened = time.monotonic()
            with closing(server.open(lesson)) as tab:
                time.sleep(max(0, opened + READING_SECONDS - time.monotonic()))
                seconds[lesson.name] = tab.run(next(cell.source for cell in lesson.cells if cell.kind == "code"))
    _report_spread(f"The first cell, after {READING_SECONDS} s", seconds)


def checks_in_lessons(folder: Path, sampled: int) -> None:
    """Each lesson from the top in a new kernel, with its solutions, so that each check runs for the first time."""
    seconds: dict[str, float] = {}
    with closing(Server(folder)) as server:
        for lesson in lessons_in(ROOT):
            with closing(server.open(lesson)) as tab:
                for cell in (cell for cell in lesson.cells if cell.kind == "code"):
                    took = tab.run(code := visible(cell.source))
                    seconds |= {code.strip(): took} if code.startswith("check(") else {}
    _report_spread("A check of a right answer", seconds)


def practice(folder: Path, sampled: int) -> None:
    with closing(Server(folder)) as server, closing(server.open(lessons_in(ROOT, ["00"])[0])) as tab:
        tab.run("from autograde import exam, problem, progress, review, start\nspark = start()")
        for call in PRACTICE:
            report(f"`{call}`", tab.run(call))


def servers(folder: Path, sampled: int) -> None:
    with closing(Server(folder)) as server, closing(server.open(lessons_in(ROOT, ["00"])[0])) as tab:
        tab.run('from autograde import start\nspark = start(parts=["database", "kafka"])')
        for name, code in SERVERS.items():
            report(f"{name}, started in a cell", tab.run(code))


def _report_spread(measure: str, seconds: dict[str, float]) -> None:
    report(f"{measure}, median of {len(seconds)}", median(seconds.values()))
    for name in sorted(seconds, key=seconds.__getitem__, reverse=True)[:12]:
        report(f"{measure}: {name}", seconds[name])
