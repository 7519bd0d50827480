"""Streams and Kafka topics as inputs, and what becomes of them. Learners get this file, so it holds no oracle."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any
from uuid import uuid4

from autograde.checks.blocks import Block, show_value
from autograde.checks.exercise import shuffled
from autograde.checks.kinds import Input, Probe, Run, Unfit
from autograde.checks.values import Table
from autograde.running.inputs import struct_of, to_arrow
from autograde.running.results import plain
from autograde.spark.internals.intercept import intercept
from autograde.spark.kafka import start_broker


@dataclass(frozen=True)
class Stream(Input):
    """The answer receives a streaming DataFrame, which gives each table as one micro-batch.

    They are all waiting from the start, or with `one_per_call`, each arrives before a call of its own.
    """

    batches: list[Table]
    one_per_call: bool = False
    is_frame = True

    def provide(self, run: Run) -> Any:
        folder = run.make_folder()
        reader = run.spark.readStream.schema(struct_of(self.batches[0].columns)).option("maxFilesPerTrigger", 1)
        stream = reader.parquet(str(folder))
        run.notes[f"folder of {id(stream)}"] = folder
        for number in range(0 if self.one_per_call else len(self.batches)):
            self._deliver(folder, number)
        return stream

    def before_call(self, run: Run, given: Any, number: int) -> None:
        if self.one_per_call and number < len(self.batches):
            self._deliver(run.notes[f"folder of {id(given)}"], number)

    def _deliver(self, folder: Path, number: int) -> None:
        from pyarrow import parquet

        path = folder / f"{number}.parquet"
        parquet.write_table(to_arrow(self.batches[number]), path)
        written = time.time() - 60 * (len(self.batches) - number)  # A stream takes the oldest file first.
        os.utime(path, (written, written))

    def shuffled(self, rng: Random) -> Input:
        return replace(self, batches=[shuffled(batch, rng) for batch in self.batches])

    def show(self, caption: str) -> list[Block]:
        when = "before call" if self.one_per_call else "batch"
        return [show_value(f"{caption}, {when} {n}", batch) for n, batch in enumerate(self.batches, start=1)]


@dataclass(frozen=True)
class Servers(Input):
    """The answer receives the broker's address. The oracle receives nothing."""

    is_for_oracle = False

    def provide(self, run: Run) -> str:
        from pyspark.sql import DataFrameReader
        from pyspark.sql.streaming import DataStreamReader

        for reader in (DataFrameReader, DataStreamReader):
            intercept(run.cleanup, reader, "load", _load_without_waiting)
        return start_broker(run.spark).address


def _load_without_waiting(load: Callable[..., Any], reader: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A consumer that has caught up waits half a second for more, and holds Spark up. In a check, no more will come."""
    return load(reader.option("kafka.fetch.max.wait.ms", 10), *args, **kwargs)


@dataclass(frozen=True)
class Topic(Input):
    """The answer receives the name of a new topic. Before each call, one table of partition, key and value is sent."""

    arrivals: list[Table]
    partitions: int = 1

    def provide(self, run: Run) -> str:
        broker, name = start_broker(run.spark), f"check-{uuid4().hex[:8]}"
        broker.create_topic(name, self.partitions)
        run.cleanup.callback(broker.delete_topic, name)
        return name

    def before_call(self, run: Run, given: Any, number: int) -> None:
        records = list(self.arrivals[number]) if number < len(self.arrivals) else []
        for partition in sorted({record["partition"] for record in records}):
            pairs = [(record["key"], record["value"]) for record in records if record["partition"] == partition]
            start_broker(run.spark).send(given, pairs, partition)

    def show(self, caption: str) -> list[Block]:
        return [show_value(f"{caption}, sent before call {n}", sent) for n, sent in enumerate(self.arrivals, start=1)]


@dataclass(frozen=True)
class TopicRecords(Probe):
    """The keys and values in the topic whose name is the case's input number `position`."""

    position: int

    def observe(self, run: Run) -> Any:
        reader = run.spark.read.format("kafka").option("kafka.bootstrap.servers", start_broker(run.spark).address)
        records = reader.option("subscribe", run.given[self.position]).load()
        return plain(records.selectExpr("CAST(key AS STRING) AS key", "CAST(value AS STRING) AS value"))


@dataclass(frozen=True)
class Appended(Probe):
    """The rows that the returned stream writes in append mode, by the time that it has caught up."""

    def observe(self, run: Run) -> Any:
        return _caught_up(run)[0]


@dataclass(frozen=True)
class StateRows(Probe):
    """How many rows the returned stream then holds in its state stores."""

    def observe(self, run: Run) -> Any:
        return _caught_up(run)[1]


def _caught_up(run: Run) -> tuple[Table, int]:
    from pyspark.sql import DataFrame

    if "caught up" not in run.notes:
        if not (isinstance(run.result, DataFrame) and run.result.isStreaming):
            raise Unfit("Return the streaming DataFrame itself. The check starts the query.")
        name = f"check_{uuid4().hex}"
        writer = run.result.writeStream.format("memory").queryName(name).trigger(availableNow=True)
        # This sink ignores the path. The search for a repair lets a stream start only in its case's own folders.
        query = writer.start(str(run.make_folder()), checkpointLocation=str(run.make_folder()))
        try:
            query.awaitTermination()
        finally:
            query.stop()
        held = sum(operator["numRowsTotal"] for operator in query.recentProgress[-1]["stateOperators"])
        run.notes["caught up"] = plain(run.spark.table(name)), held
    rows, held = run.notes["caught up"]
    return rows, held
