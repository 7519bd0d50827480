"""Writes what an instructor and their students read: the CSVs, the feedback pages and report.html."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median

from autograde.classroom import gradebook
from autograde.classroom.class_folder import ClassFolder
from autograde.classroom.marks import NOT_ATTEMPTED
from autograde.classroom.scores import Result, result_of
from autograde.classroom.sheets import write_csv
from autograde.pages import environment
from autograde.saving import write_whole

GRADES = (
    "student",
    "lesson",
    "status",
    "score",
    "max_score",
    "reason",
    "name",
    "unmarked",
    "days_late",
    "late_penalty",
)
EXERCISES = ("student", "lesson", "exercise", "score", "max_score", "diagnosis", "comment")
BANDS = 10


def write_reports(folder: ClassFolder, warnings: list[str]) -> list[Result]:
    manual, lesson_named = gradebook.manual_entries(folder.book), cache(folder.lesson)
    added = folder.store.all("added")
    results = [
        result_of(record, lesson_named(record.lesson), manual[gradebook.safe_id(record.student), record.lesson], added)
        for record in folder.store.records()
    ]
    penalties = {(gradebook.safe_id(r.record.student), r.record.lesson): r.penalty for r in results}
    gradebook.save_penalties(folder.book, penalties)
    pages = environment("autograde.classroom")
    for result in results:
        if result.record.status == "graded":
            _write(folder.root / feedback_path(result), pages.get_template("feedback.html").render(result=result))
        else:
            (folder.root / feedback_path(result)).unlink(missing_ok=True)
    lessons = sorted({result.record.lesson for result in results})
    summaries = [_Summary([result for result in results if result.record.lesson == name]) for name in lessons]
    report = pages.get_template("report.html").render(
        summaries=summaries, results=results, warnings=warnings, link=feedback_path
    )
    _write(folder.root / "report.html", report)
    write_csv(folder.root / "exercises.csv", EXERCISES, [row for result in results for row in _exercise_rows(result)])
    write_csv(folder.root / "grades.csv", GRADES, [_grade_row(result) for result in results])
    return results


def feedback_path(result: Result) -> str:
    lesson = result.record.lesson
    return f"feedback/{gradebook.safe_id(result.record.student)}/{lesson}/{lesson}.html"


def _grade_row(result: Result) -> list[str | float | None]:
    record = result.record
    lateness = [record.days_late, result.penalty]
    first = [record.student, record.lesson, record.status, result.score, result.max_score, result.reason]
    return [*first, record.name, len(result.unmarked), *lateness]


def _exercise_rows(result: Result) -> list[list[str | float | None]]:
    who = [result.record.student, result.record.lesson]
    return [[*who, each.item.name, each.score, each.item.points, each.diagnosis, each.comment] for each in result.items]


def _write(path: Path, text: str) -> None:
    write_whole(path, text.encode(errors="replace"))


@dataclass(frozen=True)
class _Summary:
    results: list[Result]

    @property
    def graded(self) -> list[Result]:
        return [result for result in self.results if result.score is not None]

    @property
    def statuses(self) -> Counter[str]:
        return Counter(result.record.status for result in self.results)

    @property
    def median(self) -> float:
        return median(result.score or 0 for result in self.graded)

    @property
    def bands(self) -> list[int]:
        shares = [(result.score or 0) / (result.max_score or 1) for result in self.graded]
        counts = Counter(max(0, min(BANDS - 1, int(share * BANDS + 1e-9))) for share in shares)
        return [counts[band] for band in range(BANDS)]

    @property
    def rates(self) -> list[tuple[str, int, int, int]]:
        """Each item's name, and how many got full marks, did not attempt it, and wait for a marker."""
        by_item = defaultdict(list)
        for each in (each for result in self.graded for each in result.items):
            by_item[each.item.name].append(each)
        return [
            (
                name,
                sum((each.score or 0) >= each.item.points for each in scores),
                sum(each.mark.diagnosis == NOT_ATTEMPTED for each in scores),
                sum(each.score is None for each in scores),
            )
            for name, scores in by_item.items()
        ]

    @property
    def mistakes(self) -> list[tuple[tuple[str, str], int]]:
        marks = [each.mark for result in self.graded for each in result.items if each.mark.mistake]
        return Counter((mark.name, mark.diagnosis) for mark in marks).most_common(10)
