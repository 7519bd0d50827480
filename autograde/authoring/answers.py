"""Brings a lesson's own answers to life, in this process."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograde.errors import CourseError
from autograde.reading.lesson import Lesson
from autograde.reading.program import plan
from autograde.reading.statements import split
from autograde.reading.work import find_work
from autograde.running.run_all import RunAll
from autograde.running.shell import Shell


@dataclass(frozen=True)
class _Loaded:
    answer: Callable[..., Any]
    credit: float = 1
    is_explained: bool = True


def load_answers(lesson: Lesson, shell: Shell | None = None) -> dict[str, Callable[..., Any]]:
    """Starts the lesson's session and defines its solutions, just as the grader would."""
    from pyspark import cloudpickle

    running, work = shell or Shell(), find_work(lesson.cells, lesson.cells)

    def load(name: str) -> _Loaded:
        for step, failure in run.failures_behind(name):
            raise CourseError(f"{lesson.name}: cell {step.cell + 1} raised an error: {failure.message}")
        return _Loaded(running.names[name])

    specs = [exercise.practice() for exercise in lesson.exercises.values()]
    run = RunAll(plan(work, lesson.cells, lesson.files, specs=specs), running, load)
    # Spark's workers cannot import exercises.py, so its functions must travel to them whole.
    cloudpickle.register_pickle_by_value(lesson.module)
    return {name: loaded.answer for name, loaded in run.verdicts(list(work.answers))}


def function_text(lesson: Lesson, answer: Callable[..., Any]) -> str:
    """A function of exercises.py after whatever it needs from that file, with no decorators.

    Type hints go too, except a pandas UDF's, from which Spark reads what kind it is.
    """
    function: Any = ast.parse(textwrap.dedent(inspect.getsource(answer))).body[0]
    function.decorator_list = []
    (own,) = split(ast.unparse(function))
    needed, kept = set(own.needs), [own.code]
    for statement in reversed(split((lesson.folder / "exercises.py").read_text(encoding="utf-8"))):
        if statement.sets & needed and answer.__name__ not in statement.sets:
            needed |= statement.needs
            kept.insert(0, statement.code)
    tree = ast.parse("\n".join(kept))
    for each in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        if "pd." in ast.unparse(each.args):
            continue
        each.returns = None
        for argument in (node for node in ast.walk(each.args) if isinstance(node, ast.arg)):
            argument.annotation = None
    return ast.unparse(tree)
