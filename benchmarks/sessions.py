"""What happens inside one session, for either side: `python -m benchmarks.sessions TASK ours|stock|lists`."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Seconds. Cutting the baseline's slowest checks short can only lower its median.
BASELINE_PATIENCE = 4


def session(side: str, hive: bool = False) -> Any:
    if side == "ours":
        from autograde import start

        return start(hive=hive)
    from benchmarks.stock import default_session

    return default_session(hive)


def first_result(side: str) -> object:
    rows = session(side).createDataFrame([("a", 1), ("b", 2), ("a", 3)], "k string, n int")
    assert sorted(rows.groupBy("k").sum().collect()) == [("a", 4), ("b", 2)]
    return time.time()


def first_delta_write(side: str) -> object:
    from autograde import scratch

    session(side).range(3).write.format("delta").save(path := scratch("table"))
    assert (Path(path) / "_delta_log" / f"{0:020}.json").exists()
    return time.time()


def checks(side: str) -> object:
    """Each exercise's check, after one of its cases has warmed the session up. All lessons share the session."""
    from IPython.core.interactiveshell import InteractiveShell

    from autograde.checks.practice_file import read_practice
    from autograde.locations import INSTALLED_COURSE
    from autograde.reading.lesson import lessons_in
    from autograde.running import runner

    shell = InteractiveShell.instance()
    if side != "ours":
        from benchmarks import stock

        stock.install()
        if side == "lists":
            stock.build_inputs_from_lists()
    import autograde

    spark = autograde.start(hive=True)
    vars(autograde)["start"] = lambda **_: spark
    seconds = {}
    for lesson in lessons_in(INSTALLED_COURSE)[1:]:
        for cell in lesson.cells:
            if cell.is_setup or cell.grade_id in lesson.exercises:
                shell.run_cell(cell.source, silent=True)
        for spec in read_practice(lesson.released).exercises:
            runner.try_cases(lambda: spark, shell.user_ns[spec.name], spec, spec.cases[:1])
            began = time.perf_counter()
            for cases in [spec.cases] if side == "ours" else [[case] for case in spec.cases]:
                judged = runner.try_cases(lambda: spark, shell.user_ns[spec.name], spec, cases)
                assert all(each.passed for each in judged), spec.name
                if time.perf_counter() - began > BASELINE_PATIENCE:
                    break
            seconds[spec.name] = time.perf_counter() - began
    return seconds


QUERIES = [
    "SELECT carrier, month, count(*), sum(arr_delay) FROM f GROUP BY ALL",
    "SELECT count(*), sum(r) FROM (SELECT rank() OVER (PARTITION BY tailnum ORDER BY dep_delay) r FROM f)",
    "SELECT origin, count(*) FROM f JOIN (SELECT tailnum, max(distance) distance FROM f GROUP BY 1) "
    "USING (tailnum, distance) GROUP BY 1",
    "SELECT count(DISTINCT dest, flight, day), sum(length(regexp_replace(tailnum, '[A-Z]', ''))) FROM f",
]


def flights(side: str) -> object:
    from autograde import dataset

    spark, found = session(side), {}
    for copies in (1, 10):
        spark.read.parquet(*[dataset("flights.parquet")] * copies).createOrReplaceTempView("f")
        began = time.perf_counter()
        results = [sorted(map(str, spark.sql(query).collect())) for query in QUERIES * 2]
        found[spark.table("f").count()] = [time.perf_counter() - began, results]
    return found


TASKS: dict[str, Callable[[str], object]] = {f.__name__: f for f in (first_result, first_delta_write, checks, flights)}

if __name__ == "__main__":
    print(json.dumps(TASKS[sys.argv[1]](sys.argv[2])))
