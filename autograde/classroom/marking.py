"""Marks one notebook. `spark-course grade`, `nbgrader autograde` and Gradescope all come through here."""

from autograde.checks.codec import digest
from autograde.checks.question import Question
from autograde.classroom.examiner import Examiner
from autograde.classroom.marks import NEVER_SET, NOT_ATTEMPTED, Mark
from autograde.classroom.scheme import Scheme
from autograde.classroom.store import Store
from autograde.reading.lesson import Item
from autograde.reading.program import plan
from autograde.reading.work import Work


def mark_work(work: Work, scheme: Scheme, store: Store, examiner: Examiner) -> list[Mark]:
    """In the lesson's order. Only what has not been marked before, with this code and this check, is run."""
    program = plan(work, scheme.lesson.cells, scheme.asserts)
    same_conditions = digest([program.setup, [getattr(step, "code", step) for step in program.steps], examiner.limits])
    names = [name for name in scheme.versions if name in work.answers or name in scheme.asserts]
    keys = {name: f"{same_conditions} {scheme.versions[name]}" for name in names}
    marks = {name: mark for name, key in keys.items() if (mark := store.mark(key))}
    for mark in examiner.examine(scheme, program, [name for name in names if name not in marks]):
        store.keep_mark(keys[mark.name], mark)
        marks[mark.name] = mark
    return [marks.get(item.name) or _without_running(item, work, scheme) for item in scheme.lesson.items]


def _without_running(item: Item, work: Work, scheme: Scheme) -> Mark:
    if item.name in work.syntax_errors:
        return Mark(item.name, 0, work.syntax_errors[item.name][1])
    if item.name in work.choices:
        return _choice(scheme.lesson.questions[item.name], work.choices[item.name])
    if item.name in work.written or (item.kind == "written" and not item.cell.is_answer):
        return Mark(item.name, None)
    return Mark(item.name, None, NEVER_SET) if item.name in work.never_set else Mark(item.name, 0, NOT_ATTEMPTED)


def _choice(question: Question, letter: str) -> Mark:
    option = question.lettered().get(letter)
    if option is None:
        return Mark(question.name, 0, "not one of the options")
    diagnosis = "" if option.right else f'chose {letter}, "{option.text}": {option.why}'
    return Mark(question.name, float(option.right), diagnosis)


def answers_in(work: Work) -> dict[str, str]:
    """The student's own text for each item, for feedback and for formgrader."""
    cells = {name: work.answer_cell(name) for name in (*work.answers, *work.syntax_errors)}
    code = {name: work.cells[number].source for name, number in cells.items() if number is not None}
    return code | {name: f'quiz("{name}", "{letter[:20]}")' for name, letter in work.choices.items()} | work.written
