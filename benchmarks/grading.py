"""Grading: `spark-course grade` in its sandbox, against `nbgrader autograde` with its own preprocessors."""

import csv
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import mean

import nbformat
from nbgrader.api import Gradebook

from autograde.authoring.samples import as_cell, filled_in, right_answers
from autograde.checks.practice_file import read_practice
from autograde.reading.lesson import TEST_PREFIX, Lesson, lessons_in
from benchmarks.timing import COURSE, ROOT, Timed, report, timed

CLASS_LESSONS = ["07", "09", "15"]
CLASS_SIZE = 20


@dataclass(frozen=True)
class Student:
    name: str
    answers: dict[str, str]
    wrong: frozenset[str]


def student(lesson: Lesson, number: int) -> Student:
    """Student 0 is right throughout. The others have a known mistake in one answer of five, and all differ."""
    rng, answers, wrong = Random(f"{lesson.name} {number}"), right_answers(lesson), set()
    for name, exercise in lesson.exercises.items():
        if number and rng.random() < 0.2:
            answers[name] = as_cell(lesson, name, rng.choice(exercise.mistakes).answer)
            wrong.add(name)
        elif number and rng.random() < 0.4:
            answers[name] = as_cell(lesson, name, rng.choice(exercise.alternatives))
    first = next(name for name in lesson.exercises if not answers[name].startswith("%%"))
    answers[first] = f"student_number = {number}\n{answers[first]}"
    return Student(f"s{number:03}", answers, frozenset(wrong))


def ours(folder: Path, handed_in: list[tuple[Lesson, Student]], *options: str) -> Timed:
    for lesson, each in handed_in:
        path = folder / "handins" / each.name / lesson.notebook.name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            nbformat.write(filled_in(lesson, each.answers), path)
    run = timed(*COURSE, "grade", folder / "handins", "--out", folder / "out", *options)
    with (folder / "out" / "exercises.csv").open(encoding="utf-8") as file:
        rows = {(row["student"], row["exercise"]): row for row in csv.DictReader(file)}
    for lesson, each in handed_in:
        messages = {mistake.message for spec in read_practice(lesson.released).exercises for mistake in spec.mistakes}
        for name in lesson.exercises:
            row = rows[each.name, name]
            named = row["diagnosis"].partition(": ")[2] in messages
            if (float(row["score"]) < float(row["max_score"]), named) != (name in each.wrong,) * 2:
                raise RuntimeError(f"A wrong grade: {row}")
    return run


def baseline(folder: Path, lesson: Lesson, students: int) -> float:
    """Seconds for each student. Stock nbgrader takes them one after another."""
    root = Path(tempfile.mkdtemp(prefix="stock", dir=folder))
    shutil.copytree(lesson.folder, root / "source" / lesson.name, ignore=shutil.ignore_patterns("*.py"))
    source = _for_stock(lesson)
    nbformat.write(source, root / "source" / lesson.name / lesson.notebook.name)
    (root / "nbgrader_config.py").write_text("c = get_config()\nc.Execute.timeout = 900\n")
    nbgrader = [sys.executable, "-m", "nbgrader"]
    timed(*nbgrader, "generate_assignment", lesson.name, cwd=root)
    handed_in = [student(lesson, number) for number in range(students)]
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
                if (grade.score < grade.max_score) != (name in each.wrong):
                    raise RuntimeError(f"The baseline gave a wrong grade: {lesson.name}, {name}, {grade.score}")
    return run.seconds / students


def _for_stock(lesson: Lesson) -> nbformat.NotebookNode:
    """The same lesson, whose test cells run the same hidden cases. It is spared the practice checks and the quiz."""
    notebook = nbformat.read(lesson.notebook, 4)
    notebook.metadata.kernelspec.name = "python3"
    notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith("quiz(")]
    for cell in notebook.cells:
        if tested := re.match(r"check\((\w+)\)", cell.source):
            cell.source = f"_stock.hidden_score('{tested[1]}', {tested[1]}, {cell.metadata.nbgrader.points})"
    notebook.cells.insert(0, nbformat.v4.new_code_cell("from benchmarks import stock as _stock\n_stock.install()"))
    return notebook


def classes(folder: Path, sampled: int) -> None:
    for lesson in lessons_in(ROOT, CLASS_LESSONS):
        before = baseline(folder, lesson, sampled)
        run = ours(folder / lesson.name, [(lesson, student(lesson, number)) for number in range(CLASS_SIZE)])
        after = baseline(folder, lesson, sampled)
        note = f"a baseline student took {before:.0f} s before and {after:.0f} s after"
        report(f"{lesson.name}, class of {CLASS_SIZE}", run.seconds, mean([before, after]) * CLASS_SIZE, note)


def whole_course(folder: Path, sampled: int) -> None:
    lessons = lessons_in(ROOT)[1:]
    handed_in = [(lesson, student(lesson, 0)) for lesson in lessons]
    before = ours(folder / "course-before", handed_in).seconds
    stock = sum(baseline(folder, lesson, 1) for lesson in lessons)
    after = ours(folder / "course-after", handed_in).seconds
    note = f"ours took {before:.0f} s before and {after:.0f} s after"
    report("The whole course, one student", mean([before, after]), stock, note)


def scale(folder: Path, sampled: int) -> None:
    """On the shortest lesson, so that what grows with the class is not hidden by Spark's own time."""
    (lesson,) = lessons_in(ROOT, ["00"])
    for size in (4, 40):
        run = ours(folder / f"scale-{size}", [(lesson, student(lesson, number)) for number in range(size)])
        report(f"{lesson.name}, class of {size}", run.seconds, note=f"grader's memory {run.peak_mb:.0f} MB")


def regrade(folder: Path, sampled: int) -> None:
    """Filling the class folder is not what is timed, so its students share their code and differ in their prose."""
    (lesson,) = lessons_in(ROOT, ["08"])
    (written,) = (item.name for item in lesson.items if item.kind == "written")
    kinds = [student(lesson, number) for number in range(2)]
    handed_in = [
        (lesson, Student(f"s{n:03}", kinds[n % 2].answers | {written: f"Answer {n}"}, kinds[n % 2].wrong))
        for n in range(300)
    ]
    ours(folder / "regrade", handed_in)
    run = ours(folder / "regrade", handed_in)
    note = f"{'a' if run.started_java else 'no'} JVM started, grader's memory {run.peak_mb:.0f} MB"
    report("Regrading an unchanged class of 300", run.seconds, note=note)
