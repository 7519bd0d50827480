"""Made-up students. Student 0 is right throughout. The others have a known mistake in one answer of five."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from random import Random

import nbformat

from autograde.authoring.samples import as_cell, filled_in, right_answers
from autograde.bank.assignment import assignment_of
from autograde.bank.loading import PROBLEMS
from autograde.reading.lesson import Lesson, lessons_in
from benchmarks.timing import COURSE, ROOT, timed

PROBLEMS_SET = 5


@dataclass(frozen=True)
class Student:
    name: str
    answers: dict[str, str]
    wrong: frozenset[str]

    def notebook(self, lesson: Lesson) -> nbformat.NotebookNode:
        notebook = filled_in(lesson, self.answers)
        for cell in notebook.cells:
            cell.source = cell.source.replace('my_id("")', f'my_id("{self.name}")')
        return notebook


def student(lesson: Lesson, number: int, answered: int | None = None, has_variants: bool = True) -> Student:
    """`answered` is how many exercises they try. No two students have the same code."""
    rng, name, wrong = Random(f"{lesson.name} {number}"), f"s{number:03}", set()
    tried = list(lesson.exercises) if answered is None else rng.sample(list(lesson.exercises), answered)
    answers = right_answers(lesson) if answered is None else {each: lesson.model_answer(each) for each in tried}
    assignment = assignment_of(lesson)
    for place, (each, exercise) in enumerate(lesson.exercises.items()):
        if each not in tried:
            continue
        wrong |= {each} if number and rng.random() < 0.2 else set()
        if assignment:
            own = (assignment.seating.seat_of(name) or [])[place] if has_variants else 0
            answers[each] = rng.choice(assignment.variants[each][own - (each in wrong)].answer_cells)
        elif each in wrong:
            answers[each] = as_cell(lesson, each, rng.choice(exercise.mistakes).answer)
        elif number and rng.random() < 0.4:
            answers[each] = as_cell(lesson, each, rng.choice(exercise.alternatives))
    head, _, rest = answers[tried[0]].partition("\n")
    mark = f"{head}\n/* {number} */ " if head.startswith("%%") else f"student_number = {number}\n{head}\n"
    return Student(name, answers | {tried[0]: mark + rest}, frozenset(wrong))


def new_assignment(root: Path) -> tuple[Lesson, float]:
    """In a course of its own, with problems that `assign` draws at random. Also gives the seconds that this took."""
    shutil.copytree(ROOT / "solutions" / PROBLEMS, root / "solutions" / PROBLEMS)
    (root / "notebooks").mkdir()
    run = timed(*COURSE, "assign", "homework", "--count", PROBLEMS_SET, cwd=root)
    return lessons_in(root, ["homework"])[0], run.seconds
