"""Reading one case's rows while the next is built must give what running them one by one gives."""

from commands import python

PROGRAM = """
from dataclasses import replace
from pathlib import Path
from pyspark.sql import functions as F
from autograde import scratch, start
from autograde.checks.practice_file import read_practice
from autograde.running import overlap, runner

spark, path, begun = start(), scratch("shared"), []
spec = read_practice(Path("notebooks/90_totals")).exercise("shop_totals")
spec = replace(spec, cases=[replace(case) for case in spec.cases * 2])
submit = overlap._readers.submit
overlap._readers.submit = lambda *work: begun.append(work) or submit(*work)


def totals(sales):
    return sales.groupBy("shop").agg(F.sum("amount").alias("total"))


def counts_partitions(sales):
    return totals(sales.sortWithinPartitions("amount").withColumn("amount", F.spark_partition_id()))


def fails_in_a_task(sales):
    return totals(sales).select("shop", (1 / (F.col("total") * 0)).alias("total"))


def with_a_lookup(sales):
    import pyarrow

    return totals(sales).crossJoin(spark.createDataFrame(pyarrow.table({"one": [1]}))).drop("one")


def through_one_file(sales):
    sales.write.mode("overwrite").parquet(path)
    return totals(spark.read.parquet(path))


def changes_a_setting(sales):
    spark.conf.set("spark.sql.ansi.enabled", False)
    return fails_in_a_task(sales)


for answer in (totals, counts_partitions, fails_in_a_task, with_a_lookup, through_one_file, changes_a_setting):
    begun.clear()
    together = runner.try_cases(lambda: spark, answer, spec)
    apart = [runner.try_cases(lambda: spark, answer, spec, [case])[0] for case in spec.cases]
    assert [each.signature for each in together] == [each.signature for each in apart], answer
    verdict = "passes" if all(each.passed for each in together) else "fails"
    print(answer.__name__, verdict, "overlapped" if begun else "in turn")
"""


def test_overlapping_changes_no_verdict(private_course):
    assert python(PROGRAM, cwd=private_course).splitlines() == [
        "totals passes overlapped",
        "counts_partitions fails overlapped",
        "fails_in_a_task fails overlapped",
        "with_a_lookup passes overlapped",
        "through_one_file passes in turn",
        "changes_a_setting fails in turn",
    ]
