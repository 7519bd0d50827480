"""Calls an answer on one case and gathers what happened. Practice, verify and the grader all use this."""

from __future__ import annotations

import copy
import io
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograde.checks.judge import Judgement, judge
from autograde.checks.kinds import Input, Run, Unfit
from autograde.checks.spec import RESULT, Case, Method, Outcome, Spec
from autograde.checks.values import Table
from autograde.running.failures import describe
from autograde.running.inputs import frame
from autograde.running.probes import Returned
from autograde.running.streams import finish_streams
from autograde.spark import settings
from autograde.spark.session import configured
from autograde.spark.workspace import workspace

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Answer = Callable[..., Any]
Session = Callable[[], "SparkSession"]
MOST_PRINTED = 2000


def try_cases(session: Session, answer: Answer, spec: Spec, cases: Sequence[Case] | None = None) -> list[Judgement]:
    """Runs and judges in this one process: for practice and for authors, never for a grade."""
    return [
        judge(spec, case, run_case(session, answer, spec.method, case.inputs, case.partitions))
        for case in (spec.cases if cases is None else cases)
    ]


def run_case(session: Session, answer: Answer, method: Method, inputs: Sequence[Any], partitions: int) -> Outcome:
    """Whatever the answer raises becomes part of the outcome. A failure to set the case up is raised."""
    wanted = {"spark.sql.leafNodeDefaultParallelism": str(partitions)}
    wanted |= ({} if method.stock_plans else settings.TINY_DATA) | method.settings
    printed = io.StringIO()
    with ExitStack() as cleanup:
        spark = session()
        cleanup.enter_context(configured(spark, wanted))
        run = Run(spark, answer, lambda: _new_folder(cleanup), cleanup)
        run.given = [_provide(value, run) for value in inputs]
        try:
            with redirect_stdout(printed), redirect_stderr(io.StringIO()):
                seen, rules = _call_and_observe(run, method, inputs)
            return Outcome(seen, rules, None, printed.getvalue()[:MOST_PRINTED])
        except (Exception, SystemExit) as error:
            return Outcome(failure=describe(error), printed=printed.getvalue()[:MOST_PRINTED])


def _call_and_observe(run: Run, method: Method, inputs: Sequence[Any]) -> tuple[dict[str, Any], list[Any]]:
    probes = method.observe or {RESULT: Returned()}
    for probe in (*probes.values(), *method.rules):
        probe.prepare(run)
    pairs = list(zip(inputs, run.given, strict=True))
    arguments = [given for value, given in pairs if not isinstance(value, Input) or value.is_argument]
    for number in range(method.calls):
        for value, given in pairs:
            if isinstance(value, Input):
                value.before_call(run, given, number)
        with finish_streams(run):
            run.result = run.answer(*arguments)
        if method.sql:
            run.result = _run_sql(run)
    run.notes["answered"] = True
    seen = {label: probe.observe(run) for label, probe in probes.items()}
    return seen, [rule.observe(run) for rule in method.rules]


def _run_sql(run: Run) -> Any:
    statements = [run.result] if isinstance(run.result, str) else run.result
    if not (isinstance(statements, list | tuple) and statements and all(isinstance(s, str) for s in statements)):
        raise Unfit(f"This exercise returns SQL as text, but yours returned a {type(run.result).__name__}.")
    return [run.spark.sql(statement) for statement in statements][-1]


def _provide(value: Any, run: Run) -> Any:
    if isinstance(value, Table):
        return frame(run.spark, value)
    return value.provide(run) if isinstance(value, Input) else copy.deepcopy(value)


def _new_folder(cleanup: ExitStack) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="case", dir=workspace()))
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    return folder
