"""start(): a lesson's first cell."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING

from autograde.errors import CourseError
from autograde.running.shell import is_batch
from autograde.spark import jvm, machine, room, session, settings
from autograde.spark.java import find_java
from autograde.spark.prepare import is_prepared, prepare

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# The Spark kernel starts a session in the background, and the first cell may arrive meanwhile.
_starting = threading.RLock()
_started_before = False


def start(
    master: str | None = None,
    *,
    hive: bool = False,
    stock_plans: bool = False,
    conf: Mapping[str, str] | None = None,
) -> SparkSession:
    """A quiet Spark session with Delta Lake, and no tables, views or changed settings from an earlier run.

    master: a cluster's URL. The default is SPARK_COURSE_MASTER, or else this machine.
    hive: also gives the session a Hive metastore.
    stock_plans: keeps Spark's 200 shuffle partitions, in place of one for each core.
    conf: more Spark settings.
    """
    global _started_before
    find_java()  # First, because nothing else makes sense on a machine that cannot run Spark.
    options = _options(master, hive, conf or {})
    room.mark_idle(False)
    with _starting:
        is_used = _started_before and session.is_running_with(options)
        if not session.is_running_with(options):
            _begin(options)
        spark = session.open_session(options, _java_options())
        _started_before = True
    if is_used:
        session.clear(spark)
    if options.local and not stock_plans:
        for name, value in settings.interactive(machine.cores()).items():
            spark.conf.set(name, (conf or {}).get(name, value))
    if "IPython" in sys.modules:
        from autograde.learner.extension import extend_ipython

        extend_ipython(spark)
    return spark


def live_session() -> SparkSession:
    """The session that start() gave, brought back if `spark.stop()` has ended it."""
    options = session.current_options()
    if options is None or not _started_before:
        return start()
    if not session.is_alive():
        # The notebook's variables still point into the old JVM, so a new one would fail right answers.
        raise spark_is_gone()
    return session.open_session(options, _java_options())


def spark_is_gone() -> CourseError:
    cause = "was stopped to make room for another lesson" if room.was_stopped() else "has stopped (out of memory?)"
    return CourseError(
        f"This notebook's Spark {cause}. Your code is safe. "
        'Select this cell, choose "Run All Above Selected Cell" in the Run menu, then run it again.'
    )


def begin_early() -> bool:
    """Starts Java for a plain start() that has not been called yet, where that costs nobody anything."""
    options = _options(None, False, {})
    with _starting:
        if session.current_options() is not None or not options.local or not is_prepared(find_java()):
            return False
        if not room.has_room():  # Asked first without the lock, which a kernel that waits for room holds.
            return False
        with room.one_at_a_time():
            return room.has_room() and bool(session.begin(options, _java_options()))


def connect_early() -> SparkSession | None:
    with _starting:
        options = session.current_options()
        return session.open_session(options, _java_options()) if options and not _started_before else None


def _options(master: str | None, hive: bool, conf: Mapping[str, str]) -> session.Options:
    chosen = master or os.environ.get("SPARK_COURSE_MASTER", "")
    return session.Options(hive, not is_batch(), chosen, tuple(sorted(conf.items())))


def _java_options() -> tuple[str, ...]:
    if is_batch():
        return jvm.CHECKING
    # On one core the optimising compiler takes its time from the very query that it would speed up.
    return jvm.LONG_LIVED if machine.cores() > 1 else jvm.SHORT_LIVED


def _begin(options: session.Options) -> None:
    session.close()
    prepare(find_java(), print)
    with room.one_at_a_time():
        room.make_room(print)
        session.begin(options, _java_options())
