"""Where each platform's exported gradebook keeps its students, grades and times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import combinations
from pathlib import Path

from autograde.classroom.intake import Student
from autograde.classroom.sheets.moments import parse_moment
from autograde.classroom.sheets.tables import Row, SheetError, Table, find_column, header_key, read_table

_CANVAS_COLUMN = re.compile(r"(?P<title>.*) \(\d+\)", re.S)
_BLACKBOARD_COLUMN = re.compile(r"(?P<title>.*?)\s*(?:\[(?P<about>[^\[\]]*)\])?\s*\|\s*\d+", re.S)
_BLACKBOARD_POINTS = re.compile(r"[^:]*:\s*(?P<calculated>[^\d\s]\D*)?(?P<points>\d[\d.,]*)\s*(?P<shown>.*)")


@dataclass(frozen=True)
class GradeColumn:
    """`points` is the points possible as the sheet spells them, or empty. `stated_in` is their row."""

    index: int
    title: str
    points: str
    stated_in: Row
    obstacle: str = ""


@dataclass(frozen=True)
class Gradebook:
    platform: str
    table: Table
    students: Sequence[tuple[Student, Row]]
    name_columns: Sequence[int]
    grade_columns: Sequence[GradeColumn]
    comment_column: int | None = None
    time_column: int | None = None


def read_gradebook(path: Path) -> Gradebook:
    table = read_table(path, is_gradebook_header)
    if table is None:
        raise SheetError(
            f"{path} is not a Canvas gradebook, a Moodle grading worksheet or a Blackboard Grade Center "
            "download: export it from the platform again and keep its header."
        )
    return as_gradebook(table)


def read_submission_times(sheet_path: Path, zone: tzinfo) -> dict[str, datetime]:
    """When each student handed in. Only Moodle's worksheet says; any other table gives {}."""
    table = read_table(sheet_path, _is_moodle)
    if table is None:
        return {}
    book, times = _moodle(table), {}
    for student, row in book.students:
        if (text := row.text(book.time_column)) not in ("", "-"):
            with table.at(row):
                times[student.id] = parse_moment(text, zone)
    return times


def is_gradebook_header(header: Row) -> bool:
    return _is_canvas(header) or _is_blackboard(header) or _is_moodle(header)


def as_gradebook(table: Table) -> Gradebook:
    if _is_canvas(table.header):
        return _canvas(table)
    return _blackboard(table) if _is_blackboard(table.header) else _moodle(table)


def _present(header: Row, *names: str) -> list[int]:
    return [column for name in names if (column := find_column(header, name)) is not None]


def _matching(header: Row, pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
    return {i: found for i, cell in enumerate(header.cells) if (found := pattern.fullmatch(cell.strip()))}


def _named(row: Row, student_id: str, name_columns: Sequence[int]) -> tuple[Student, Row]:
    return Student(student_id, " ".join(filter(None, map(row.text, name_columns))) or student_id), row


def _is_canvas(header: Row) -> bool:
    telltale = _present(header, "SIS Login ID") or _matching(header, _CANVAS_COLUMN)
    return bool(telltale and _present(header, "ID") and _present(header, "Student", "LastName"))


def _canvas(table: Table) -> Gradebook:
    ids = find_column(table.header, "ID")
    names = _present(table.header, "Student") or _present(table.header, "FirstName", "LastName")
    # Rows with no id come first: posting policies (unnamed), then the points possible.
    unowned = [row for row in table.rows if not row.text(ids)]
    points = next((row for row in unowned if "pointspossible" in map(header_key, row.cells)), Row(0, ()))
    columns = [
        GradeColumn(index, found["title"], points.text(index), points)
        for index, found in _matching(table.header, _CANVAS_COLUMN).items()
        if not points.text(index).startswith("(")  # "(read only)", in the site's language
    ]
    students = [_named(row, row.text(ids), names) for row in table.rows if table.id_in(row, ids)]
    return Gradebook("canvas", table, students, names, columns)


def _is_blackboard(header: Row) -> bool:
    columns = _matching(header, _BLACKBOARD_COLUMN)
    # In any language the first three columns are last name, first name and username.
    return bool(columns and (_present(header, "Username") or min(columns) >= 3))


def _blackboard(table: Table) -> Gradebook:
    (ids,) = _present(table.header, "Username") or [2]
    names = _present(table.header, "First Name", "Last Name") or ([1, 0] if ids == 2 else [])
    columns = []
    for index, found in _matching(table.header, _BLACKBOARD_COLUMN).items():
        about = _BLACKBOARD_POINTS.fullmatch(found["about"] or "")
        if about and about["calculated"]:  # "up to 100" marks a total
            continue
        obstacle = ""
        if about and header_key(about["shown"]) in ("text", "letter", "percentage", "completeincomplete"):
            obstacle = f"is shown as {about['shown']}: set its primary display to Score and export again"
        columns.append(GradeColumn(index, found["title"], about["points"] if about else "", table.header, obstacle))
    # With several grade columns, nothing says which of them the feedback belongs to.
    comments = find_column(table.header, "Feedback to Learner", "Feedback to User") if len(columns) == 1 else None
    students = [_named(row, row.text(ids), names) for row in table.rows if table.id_in(row, ids)]
    return Gradebook("blackboard", table, students, names, columns, comments)


def _moodle_dates(header: Row) -> tuple[int, int] | None:
    """`Last modified (submission)` and `Last modified (grade)`: in most languages, they start alike."""
    qualified = _matching(header, re.compile(r"([^()（]+)[(（]\D+[)）]"))
    pairs = (
        (first, second)
        for first, second in combinations(qualified, 2)
        if header_key(qualified[first][1]) == header_key(qualified[second][1])
    )
    return next(pairs, None)


def _is_moodle(header: Row) -> bool:
    if len(_present(header, "Identifier", "Grade")) == 2:
        return True
    dates = _moodle_dates(header)
    return dates is not None and dates[0] >= 4


def _moodle(table: Table) -> Gradebook:
    header = table.header
    ids = find_column(header, "Identifier") or next(i for i, cell in enumerate(header.cells) if cell.strip())
    submitted, graded = _moodle_dates(header) or (None, None)
    if (grade := find_column(header, "Grade")) is not None and _present(header, "Identifier"):
        names = _present(header, "Full name")
        maximum = find_column(header, "Maximum grade")
        submitted = find_column(header, "Last modified (submission)")
        comments = find_column(header, "Feedback comments")
    else:
        # Headers follow the site's language, but the order of the columns does not.
        maximum = _moodle_maximum(table, range(ids + 2, submitted or 0))
        grade = maximum - 1 if maximum else None
        names = [] if _present(header, "Status") == [ids + 1] else [ids + 1]
        comments = graded + 1 if graded and header.text(graded + 1) else None
    students = []
    for row in table.rows:
        if participant := re.fullmatch(r"\D*(\d+)", row.text(ids)):
            students.append(_named(row, participant[1], names))
        elif sum(bool(cell.strip()) for cell in row.cells) > 1:
            raise SheetError(
                f"{table.path}, line {row.line}: {row.text(ids)!r} is not a Moodle identifier "
                "such as 'Participant 123': export the worksheet again."
            )
    columns = []
    if grade is not None:
        first = next((row for _, row in students if row.text(maximum)), Row(0, ()))
        obstacle = "uses a scale: grade the assignment in points" if _present(header, "Scale") else ""
        # Moodle never groups thousands, so 100.000 is a hundred.
        points = re.sub(r"^\d+[.,]\d{3}$", r"\g<0>0", first.text(maximum))
        columns.append(GradeColumn(grade, header.text(grade), points, first, obstacle))
    return Gradebook("moodle", table, students, names, columns, comments, submitted)


def _moodle_maximum(table: Table, candidates: range) -> int | None:
    """The last column before the dates that holds one and the same number for everyone."""
    for column in reversed(candidates):
        values = {row.text(column) for row in table.rows if len(row.cells) > column}
        if len(values) == 1 and re.fullmatch(r"\d+([.,]\d+)?", values.pop()):
            return column
    return None
