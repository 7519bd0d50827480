"""What happens inside one session, for either side: `python -m benchmarks.sessions TASK ours|stock`."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def session(side: str) -> Any:
    if side == "ours":
        from autograde import start

        return start()
    from benchmarks.stock import default_session

    return default_session()


def first_result(side: str) -> object:
    rows = session(side).createDataFrame([("a", 1), ("b", 2), ("a", 3)], "k string, n int")
    assert sorted(rows.groupBy("k").sum().collect()) == [("a", 4), ("b", 2)]
    return time.time()


def first_delta_write(side: str) -> object:
    from autograde import scratch

    session(side).range(3).write.format("delta").save(path := scratch("table"))
    assert (Path(path) / "_delta_log" / f"{0:020}.json").exists()
    return time.time()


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
        seconds = time.perf_counter() - began
        found[spark.table("f").count()] = {"seconds": seconds, "results": results}
    return found


TASKS: dict[str, Callable[[str], object]] = {f.__name__: f for f in (first_result, first_delta_write, flights)}

if __name__ == "__main__":
    print(json.dumps(TASKS[sys.argv[1]](sys.argv[2])))
