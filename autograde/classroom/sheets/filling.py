"""Put totals into the gradebook that a platform exported, ready to upload."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from autograde.classroom.sheets.gradebooks import Gradebook, GradeColumn, read_gradebook
from autograde.classroom.sheets.roster import match_id
from autograde.classroom.sheets.tables import SheetError, header_key, parse_number
from autograde.classroom.sheets.writing import as_text, write_rows


@dataclass(frozen=True)
class Total:
    """`score` is None when the work could not be judged."""

    score: float | None
    max_score: float
    comment: str


def check_sheet(sheet: Path, column: str | None, hints: Sequence[str]) -> None:
    """Raise now what `fill_sheet` would raise after the grading."""
    _prepare(sheet, column, hints)


def fill_sheet(
    sheet: Path, out: Path, totals: Mapping[str, Total], column: str | None, hints: Sequence[str]
) -> list[str]:
    """Write the filled sheet to `out`, and return what the instructor should know before uploading it."""
    book, target, points = _prepare(sheet, column, hints)
    matched, warnings = _match(book, totals)
    decimal_mark = "," if re.search(r",\d+$", target.points) else "."
    width = len(book.table.header.cells)
    rows = {row.line: [*row.cells, *[""] * width][:width] for row in book.table.rows}
    for student, row in book.students:
        cells, old = rows[row.line], row.text(target.index)
        who = student.id if student.name == student.id else f"{student.name} ({student.id})"
        for index in book.name_columns:
            if cells[index].strip() == row.text(index):  # not yet guarded by the platform
                cells[index] = as_text(cells[index])
        had_score = any(character.isdigit() for character in old)
        if (total := matched.get(student.id)) is None:
            if had_score:
                warnings.append(f"{who} was not graded and keeps the sheet's score of {old}.")
            continue
        if book.platform == "canvas" and old.upper() == "EX":
            warnings.append(f"{who} is excused on the sheet and stays so.")
            continue
        cells[target.index] = _score(total, points).replace(".", decimal_mark)
        if total.score is None and had_score:
            warnings.append(f"{who} has no score now; the platform may keep the old {old} until you clear it.")
        if book.comment_column is not None and total.comment:
            # Platforms show comments as HTML, and these quote the student's own file names.
            cells[book.comment_column] = as_text(html.escape(total.comment, quote=False))
    if not points:
        warnings.append(f"The sheet gives {target.title!r} no points possible, so scores were not scaled.")
    try:
        write_rows(out, [book.table.header.cells, *rows.values()], book.table.style)
    except OSError as error:
        raise SheetError(f"{out} cannot be written: {error.strerror}.") from error
    return warnings


def _prepare(sheet: Path, column: str | None, hints: Sequence[str]) -> tuple[Gradebook, GradeColumn, float | None]:
    book = read_gradebook(sheet)
    if not book.students:
        raise SheetError(f"{sheet} lists no students: export it again with no filter.")
    target = _pick(book, column, hints)
    if target.obstacle:
        raise SheetError(f"{sheet}: the column {target.title!r} {target.obstacle}.")
    with book.table.at(target.stated_in):
        return book, target, parse_number(target.points) if target.points else None


def _pick(book: Gradebook, name: str | None, hints: Sequence[str]) -> GradeColumn:
    path, header, columns = book.table.path, book.table.header, book.grade_columns
    if not columns:
        raise SheetError(f"{path} has no column for points: create the assignment, then export the sheet again.")
    if name is not None:
        found = (
            [c for c in columns if header.text(c.index) == name.strip() or c.title == name.strip()]
            or [c for c in columns if header_key(name) in (header_key(header.text(c.index)), header_key(c.title))]
            or [c for c in columns if re.findall(r"[(|](\d+)\)?$", header.text(c.index)) == [name.strip()]]
        )
        trouble = f"{'more than one' if found else 'no'} grade column called {name!r}"
    else:
        found = [c for c in columns if not c.obstacle] or list(columns)
        if len(found) > 1:
            found = [c for c in columns if any(_suggests(hint, c.title) for hint in hints)]
        trouble = "several grade columns"
    if len(found) != 1:
        choices = ", ".join(repr(header.text(c.index)) for c in columns)
        raise SheetError(f"{path} has {trouble}: choose one of {choices}.")
    return found[0]


def _suggests(lesson: str, title: str) -> bool:
    """`08_sessions` suggests "Lab 8: Sessions" and "Sessions", but not "Quiz on sessions"."""

    def words(text: str) -> set[str]:
        return {word.lstrip("0") or "0" for word in re.findall(r"[^\W\d_]+|\d+", text.casefold())}

    return words(lesson) <= words(title) or words(title) == {w for w in words(lesson) if not w.isdigit()}


def _match(book: Gradebook, totals: Mapping[str, Total]) -> tuple[dict[str, Total], list[str]]:
    ids = {student.id for student, _ in book.students}
    matched = {student_id: total for student_id, total in totals.items() if student_id in ids}
    warnings = []
    for student_id, total in totals.items():
        if student_id in ids:
            continue
        found = match_id(student_id, ids)
        if found is None or found in matched:
            warnings.append(f"{student_id} is not on the sheet, so no grade was entered.")
        else:
            matched[found] = total
    return matched, warnings


def _score(total: Total, points: float | None) -> str:
    if total.score is None:
        return ""
    score = Decimal(str(total.score))
    if points and total.max_score:
        score = score * Decimal(str(points)) / Decimal(str(total.max_score))
    return f"{score.quantize(Decimal('0.01'), ROUND_HALF_UP).normalize():f}"
