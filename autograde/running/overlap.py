"""Lets Spark work out one case's rows while the next case is being built. Answers are still called one at a time."""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from autograde.running.results import plain
from autograde.running.watching import stop_watching_this_thread

# Spark's own operators, over rows that the plan itself holds. Nothing that a later call does can change their result.
_SELF_CONTAINED = re.compile(
    r"LocalTableScan|Project|Filter|Generate|Expand|Union|Coalesce|Sort|Window(GroupLimit)?|TakeOrderedAndProject"
    r"|(Collect|Local|Global)Limit|(Broadcast|Reused)?Exchange|(Hash|ObjectHash|Sort)Aggregate|\w+Join|CartesianProduct"
)
_readers = ThreadPoolExecutor(2, initializer=stop_watching_this_thread)


def read_in_background(result: Any) -> Future[Any] | None:
    """Starts on the result as plain data, unless that has to be done now or would gain nothing."""
    from pyspark.sql import DataFrame

    if not isinstance(result, DataFrame) or result.isStreaming:
        return None
    plan = result._jdf.queryExecution().executedPlan()
    steps = re.findall(r"^[ :+-]*(\S\w*)", plan.toString(), re.M)
    if steps == ["LocalTableScan"] or not all(map(_SELF_CONTAINED.fullmatch, steps)):
        return None
    leaves = plan.collectLeaves()
    for leaf in map(leaves.apply, range(leaves.size())):
        if leaf.nodeName() == "LocalTableScan":
            leaf.execute()  # Splits its rows into this case's partitions, before that setting changes.
    return _readers.submit(plain, result)
