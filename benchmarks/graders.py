"""The two sides: `spark-course grade` in its sandbox, and `nbgrader autograde` with its own preprocessors."""

import csv
import re
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook

from autograde.checks.practice_file import FILE_NAME, read_practice
from autograde.locations import cache_folder
from autograde.reading.lesson import TEST_PREFIX, Lesson, lessons_in
from benchmarks.students import Student, student
from benchmarks.timing import COURSE, ROOT, Timed, timed


def grade(folder: Path, handed_in: list[tuple[Lesson, Student]], *options: str) -> Timed:
    for lesson, each in handed_in:
        path = folder / "handins" / each.name / lesson.notebook.name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            nbformat.write(each.notebook(lesson), path)
    return timed(*COURSE, "grade", folder / "handins", "--out", folder / "out", *options, cwd=lesson.folder.parents[1])


def ours(folder: Path, handed_in: list[tuple[Lesson, Student]], *options: str) -> Timed:
    run = grade(folder, handed_in, *options)
    with (folder / "out" / "exercises.csv").open(encoding="utf-8") as file:
        rows = {(row["student"], row["exercise"]): row for row in csv.DictReader(file)}
    for lesson, each in handed_in:
        messages = {mistake.message for spec in read_practice(lesson.released).exercises for mistake in spec.mistakes}
        for name in lesson.exercises.keys() & each.answers:
            row = rows[each.name, name]
            named = row["diagnosis"].partition(": ")[2] in messages or "Your results follow" in row["diagnosis"]
            if (float(row["score"]) < float(row["max_score"]), named) != (name in each.wrong,) * 2:
                raise RuntimeError(f"A wrong grade: {row}")
    return run


def prove_sandbox(folder: Path, *options: str) -> None:
    """The first `grade` after a restart tries Spark out in the sandbox. This has that done, so that it is not timed."""
    (lesson,) = lessons_in(ROOT, ["00"])
    ours(Path(tempfile.mkdtemp(prefix="proof", dir=folder)), [(lesson, student(lesson, 0))], *options)


def forget_proofs() -> None:
    shutil.rmtree(cache_folder() / "proofs", ignore_errors=True)


def baseline(folder: Path, lesson: Lesson, students: int, answered: int | None = None) -> float:
    """Seconds for each student. Stock nbgrader takes them one after another, and has no variants."""
    root = Path(tempfile.mkdtemp(prefix="stock", dir=folder))
    shutil.copytree(lesson.folder, root / "source" / lesson.name, ignore=shutil.ignore_patterns("*.py"))
    shutil.copy(lesson.released / FILE_NAME, root / "source" / lesson.name)
    source = _for_stock(lesson)
    nbformat.write(source, root / "source" / lesson.name / lesson.notebook.name)
    (root / "nbgrader_config.py").write_text("c = get_config()\nc.Execute.timeout = 900\n")
    nbgrader = [sys.executable, "-m", "nbgrader"]
    timed(*nbgrader, "generate_assignment", lesson.name, cwd=root)
    handed_in = [student(lesson, number, answered, has_variants=False) for number in range(students)]
    for each in handed_in:
        notebook = nbformat.read(root / "release" / lesson.name / lesson.notebook.name, 4)
        for cell in notebook.cells:
            cell.source = each.answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
        (root / "submitted" / each.name / lesson.name).mkdir(parents=True)
        nbformat.write(notebook, root / "submitted" / each.name / lesson.name / lesson.notebook.name)
    run = timed(*nbgrader, "autograde", lesson.name, cwd=root, BENCHMARK_SOLUTIONS=str(lesson.folder.parent))
    with Gradebook(f"sqlite:///{root}/gradebook.db") as book:
        for each in handed_in:
            for name in lesson.exercises:
                grade = book.find_grade(TEST_PREFIX + name, lesson.name, lesson.name, each.name)
                if (grade.score < grade.max_score) != (name in each.wrong or name not in each.answers):
                    raise RuntimeError(f"The baseline gave a wrong grade: {lesson.name}, {name}, {grade.score}")
    return run.seconds / students


def _for_stock(lesson: Lesson) -> nbformat.NotebookNode:
    """The same lesson, whose test cells run the same hidden cases. It is spared the practice checks and the quiz."""
    notebook = nbformat.read(lesson.notebook, 4)
    notebook.metadata.kernelspec.name = "python3"
    notebook.cells = [cell for cell in notebook.cells if not re.match(r"(quiz|my_id|my_task)\(", cell.source)]
    for cell in notebook.cells:
        if tested := re.match(r"check\((\w+)\)", cell.source):
            cell.source = f"_stock.hidden_score('{tested[1]}', {tested[1]}, {cell.metadata.nbgrader.points})"
    notebook.cells.insert(0, nbformat.v4.new_code_cell("from benchmarks import stock as _stock\n_stock.install()"))
    return notebook
