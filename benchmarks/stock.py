"""The baseline's Spark: a default session, running the course's own cases."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from autograde.checks.judge import credit, is_unattempted
from autograde.checks.values import Table
from autograde.reading.lesson import Lesson, lessons_in
from autograde.running import inputs, runner
from autograde.spark import cluster, jars, session, settings
from autograde.spark.workspace import workspace
from benchmarks.timing import ROOT

# The welcome, and the lessons that need the course's own session: for its database, its Kafka broker or its log.
_LEFT_OUT = ("00", "18", "20", "21")


def compared_lessons() -> list[Lesson]:
    return [lesson for lesson in lessons_in(ROOT) if not lesson.name.startswith(_LEFT_OUT)]


def default_session(hive: bool = False) -> SparkSession:
    """As Delta's quick start has it. It is quiet because stock nbgrader scores any stderr as zero."""
    from delta import configure_spark_with_delta_pip

    os.environ["PYSPARK_PYTHON"] = sys.executable
    builder = (
        SparkSession.builder.config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
        .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        .config("spark.sql.warehouse.dir", str(workspace() / "warehouse"))
        .config("spark.sql.session.timeZone", "UTC")
        # Without this, the UDF lesson hangs on a bug in Spark 4.2.0.
        .config("spark.sql.execution.arrow.pythonUDF.columnarInput.enabled", "false")
        # Without this, Delta's parser loses a query's named parameters.
        .config("spark.sql.legacy.parameterSubstitution.constantsOnly", "true")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.driver.extraClassPath", str(next(j for j in jars.fetched_jars() if "streaming" in j.name)))
        .config(map=dict(settings.hive(workspace())) if hive else {})
    )
    spark = configure_spark_with_delta_pip(builder).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def install() -> None:
    """Makes a lesson's `start()` and its cases use the default session, with none of the course's tuning."""
    import autograde
    from autograde.learner import extension
    from autograde.spark.manager import manager

    def start(master: str | None = None, *, hive: bool = False, **_: Any) -> SparkSession:
        spark = default_session(hive)
        extension.extend_ipython(spark)
        return spark

    replaced: dict[Any, dict[str, Any]] = {
        autograde: {"start": start, "solved": lambda *answers: True},
        manager: {"start": SparkSession.active},  # `example` and SQL cells would otherwise start the course's session.
        extension: {"shorten_errors": lambda ipython: None},
        cluster: {"cluster_fits": lambda workers: False},  # The baseline is spared that demonstration.
        runner: {
            "configured": _only_what_the_exercise_needs,
            "catalog_restored": nullcontext,
            "lucky_sorts_reversed": nullcontext,
        },
        settings: {"TINY_DATA": {}},
    }
    for module, names in replaced.items():
        vars(module).update(names)


def build_inputs_from_lists() -> None:
    """As a test written by hand does. Otherwise the baseline has the course's faster way, through Arrow."""

    def frame(spark: SparkSession, table: Table) -> DataFrame:
        arrow = inputs.to_arrow(table)
        return spark.createDataFrame(arrow.to_pylist(maps_as_pydicts="strict"), from_arrow_schema(arrow.schema))

    for module in (runner, inputs):
        vars(module)["frame"] = frame


def hidden_score(name: str, answer: Callable[..., Any], points: float) -> float:
    """The last value of a test cell is its score, in stock nbgrader."""
    spec = Lesson(Path(os.environ["BENCHMARK_SOLUTIONS"]) / Path.cwd().name).exercises[name].hidden("benchmark")
    one_by_one = []
    for case in spec.cases:
        one_by_one += runner.try_cases(SparkSession.active, answer, spec, [case])
        if is_unattempted(one_by_one):
            break
    assert session.current_options() is None, "The baseline has started the course's own Spark."
    return round(points * credit(one_by_one), 2)


@contextmanager
def _only_what_the_exercise_needs(spark: SparkSession, wanted: Mapping[str, str]) -> Iterator[None]:
    for name, value in wanted.items():
        spark.conf.set(name, value)
    try:
        yield
    finally:
        for name in wanted:
            spark.conf.unset(name)
