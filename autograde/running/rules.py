"""What a task's text may demand or forbid, beyond the right result."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from autograde.checks.kinds import Rule, Run
from autograde.running.watching import intercept

# A step's name comes first on its line of the plan. Further along, the same word could be a column or a literal.
_STEP = r"(?m)^[ :+*!()\d-]*"
_GROUP_UDF = r"\w*(?:InPandas|InArrow|WindowPython|AggregatePython)"
_ANY_UDF = rf"{_STEP}(?:\w*EvalPython|{_GROUP_UDF})"
# Plain UDFs travel by Arrow too. Only the PythonEvalType that ends the line tells them apart: theirs is 101.
_BATCH_UDF = rf"{_STEP}(?:ArrowEvalPython .*, 2\d\d$|{_GROUP_UDF})"
# Spark plans no work at all for a result that it knows to be empty.
_NO_ROWS = r"\ALocalTableScan <empty>"


@dataclass(frozen=True)
class PlanHas(Rule):
    """The returned DataFrame's physical plan must match a regular expression, or must not."""

    pattern: str
    message: str
    wanted: bool = True

    def observe(self, run: Run) -> Any:
        return _plan(run)

    def interpret(self, seen: Any) -> Any:
        # With no DataFrame there is no plan, and the comparison has the better thing to say.
        return "" if seen is None or bool(re.search(self.pattern, seen)) == self.wanted else self.message


@dataclass(frozen=True)
class StaysInSpark(Rule):
    """The answer must not bring rows to the driver and build its result from them there.

    Either half alone is innocent: a `print(df.collect())` left from debugging, or a small lookup table.
    """

    def prepare(self, run: Run) -> None:
        from pyspark import RDD, SparkContext
        from pyspark.sql import SparkSession
        from pyspark.sql.classic.dataframe import DataFrame

        pulls = ("collect", "tail", "toPandas", "toArrow", "toLocalIterator")
        for owner, names, note in (
            (DataFrame, pulls, "pulled"),
            (RDD, ("collect", "take", "toLocalIterator"), "pulled"),
            (SparkSession, ("createDataFrame",), "rebuilt"),
            (SparkContext, ("parallelize",), "rebuilt"),
        ):
            for name in names:
                intercept(run.cleanup, owner, name, partial(_note_call, run, note))

    def observe(self, run: Run) -> Any:
        return bool(run.notes.get("pulled") and run.notes.get("rebuilt"))

    def interpret(self, seen: Any) -> Any:
        message = "You bring the rows to the driver and rebuild the result there. The task asks Spark to do the work."
        return message if seen else ""


@dataclass(frozen=True)
class BuiltInsOnly(StaysInSpark):
    """No Python may run on the rows: not in a UDF, not in an RDD, and not on the driver.

    The plan alone cannot tell, because a small lookup table made from a list is an RDD there too.
    """

    def observe(self, run: Run) -> Any:
        plan = _plan(run) or ""
        through_rdd = run.notes.get("rebuilt from an RDD") and "ExistingRDD" in plan
        return bool(re.search(_ANY_UDF, plan) or through_rdd or super().observe(run))

    def interpret(self, seen: Any) -> Any:
        return "Python still runs on the rows here. The task asks for Spark's built-in functions." if seen else ""


def _plan(run: Run) -> str | None:
    from pyspark.sql import DataFrame

    if not isinstance(run.result, DataFrame):
        return None
    return str(run.result._jdf.queryExecution().executedPlan().toString())


def _note_call(run: Run, note: str, method: Callable[..., Any], owner: Any, /, *args: Any, **kwargs: Any) -> Any:
    from pyspark import RDD

    if not run.notes.get("answered"):
        # A DataFrame made from an RDD never left Spark.
        from_rdd = any(isinstance(given, RDD) for given in (*args, *kwargs.values()))
        run.notes[f"{note} from an RDD" if from_rdd else note] = True
    return method(owner, *args, **kwargs)


NO_COLLECT = StaysInSpark()
NO_PYTHON = BuiltInsOnly()
USES_UDF = PlanHas(f"{_ANY_UDF}|{_NO_ROWS}", "No Python UDF runs here, and the task asks for one.")
USES_PANDAS_UDF = PlanHas(f"{_BATCH_UDF}|{_NO_ROWS}", "No pandas UDF runs here, and the task asks for one.")
