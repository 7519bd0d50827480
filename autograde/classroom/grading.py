"""`spark-course grade`, from the platform's download to the filled-in sheet."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path

from filelock import FileLock, Timeout

from autograde.classroom import sheets
from autograde.classroom.batch import Batch, default_jobs
from autograde.classroom.class_folder import REPORTS, ClassFolder
from autograde.classroom.identify import Identifier
from autograde.classroom.intake import Handin, Intake, Student, read_handins
from autograde.classroom.late_options import LateOptions
from autograde.classroom.reports import write_reports
from autograde.classroom.sandbox.confinement import Sandbox
from autograde.classroom.sandbox.process import prove
from autograde.classroom.scheme import scheme_for
from autograde.classroom.scores import Result
from autograde.classroom.store import FOLDER
from autograde.errors import CourseError
from autograde.reading.lesson import lessons_in
from autograde.spark.java import find_java
from autograde.spark.prepare import prepare


@dataclass(frozen=True)
class Request:
    handins: Path
    out: Path
    course: Path
    lessons: list[str] = field(default_factory=list)
    jobs: int | None = None
    sandbox: Sandbox = Sandbox()
    roster: Path | None = None
    sheet: Path | None = None
    column: str | None = None
    late: LateOptions = LateOptions()
    added: dict[str, str] = field(default_factory=dict)  # what to do about each item that a lesson has gained
    force: bool = False


def grade(request: Request) -> tuple[list[Result], list[str]]:
    """The results for the lessons of this run, and warnings for the instructor."""
    out, zone = request.out.resolve(), request.late.zone
    _check_paths(request, out)
    lessons = {lesson.name: lesson for lesson in lessons_in(request.course)}
    wanted = [lesson.name for lesson in lessons_in(request.course, request.lessons)] if request.lessons else None
    if unknown := request.added.keys() - {cell.grade_id for lesson in lessons.values() for cell in lesson.cells}:
        raise CourseError(f"No lesson has an exercise or question called {', '.join(sorted(unknown))}.")
    roster = sheets.read_roster(listed) if (listed := request.roster or request.sheet) else []
    late = request.late.policy()
    secret = (*request.sandbox.secret, request.course.resolve() / "solutions", request.handins.resolve(), out)
    sandbox = replace(request.sandbox, secret=secret)
    with _only_grader(out), tempfile.TemporaryDirectory(prefix="handins-") as unpacked:
        folder = ClassFolder(out)
        folder.retire_reports()
        identify = Identifier(list(lessons.values()))
        intake = read_handins(request.handins, Path(unpacked), identify, list(lessons), wanted, zone)
        names = wanted or sorted({handin.lesson for handin in intake.handins})
        hints = [*names, *(lessons[name].title for name in names)]
        if request.sheet:
            sheets.check_sheet(request.sheet, request.column, hints)
        prepare(find_java(), print)
        prove(sandbox)
        schemes = {name: scheme_for(lessons[name], folder.store.seed) for name in names}
        request.late.confirm(folder.store, names)
        for name in names:
            folder.add_lesson(lessons[name])
        for item, decision in request.added.items():
            folder.store.put("added", item, decision)
        if request.force:
            folder.store.forget_marks()
        students, handins, warnings = _against_roster(intake, roster, request, zone)
        batch = Batch(folder, schemes, sandbox, replace(late, platform_flags_late=intake.platform == "canvas"))
        batch.run(students, handins, request.jobs or default_jobs())
        _say_what_ran(folder.store.newly_marked)
        named = [*late.extensions, *late.submitted]
        warnings += [
            f"{who} is in the extensions, but not in the class"
            for who in named
            if not sheets.match_student(who, students)
        ]
        results = [result for result in write_reports(folder, warnings) if result.record.lesson in names]
        if request.sheet:
            warnings += sheets.fill_sheet(request.sheet, out / "upload.csv", _totals(results), request.column, hints)
        folder.book.close()
    return results, warnings


def _say_what_ran(names: list[str]) -> None:
    kinds = list(dict.fromkeys(names))
    which = f", to {' and '.join(kinds)}" if 0 < len(kinds) < 3 else ""
    print(f"New or changed answers that were run: {len(names)}{which}")


def _check_paths(request: Request, out: Path) -> None:
    if not request.handins.exists():
        raise CourseError(f"There is no folder or zip at {request.handins}.")
    if request.handins.resolve() in (out, *out.parents):
        raise CourseError("--out must be outside the hand-ins, which are never changed.")
    if out.exists() and not out.is_dir():
        raise CourseError(f"--out must be a folder, and {request.out} is a file.")
    for path in filter(None, (request.roster, request.sheet, request.late.extensions)):
        if path.resolve() in [out / name for name in REPORTS]:
            raise CourseError(f"Grading rewrites {path}. Move your file out of its way first.")


@contextmanager
def _only_grader(out: Path) -> Iterator[None]:
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    (out / FOLDER).mkdir(mode=0o700, exist_ok=True)
    try:
        held = FileLock(out / FOLDER / "lock").acquire(timeout=0)
    except Timeout:
        raise CourseError(f"Another `spark-course grade` is working in {out}. Wait for it to finish.") from None
    with held:
        yield


def _against_roster(
    intake: Intake, roster: list[Student], request: Request, zone: tzinfo
) -> tuple[list[Student], list[Handin], list[str]]:
    """Everybody under the roster's spelling of their id, with the times that the sheet knows."""
    known = {student.id: sheets.match_student(student.id, roster) for student in intake.students}
    taken = [match.id for match in known.values() if match]
    spelt = {}
    for student in intake.students:
        match = known[student.id]
        # Two folders that both resemble one roster id stay apart, or one would overwrite the other.
        unique = match is not None and (taken.count(match.id) == 1 or match.id == student.id)
        spelt[student.id] = replace(match, name=match.name or student.name) if match and unique else student
    times = sheets.read_submission_times(request.sheet, zone) if request.sheet and request.late.due else {}
    handins = [replace(handin, student=spelt[handin.student.id]) for handin in intake.handins]
    handins = [replace(handin, submitted_at=handin.submitted_at or times.get(handin.student.id)) for handin in handins]
    listed = {student.id for student in roster}
    warnings = [
        f"{each.id} handed in, but is not on the roster" for each in spelt.values() if roster and each.id not in listed
    ]
    warnings += [f"{stray} belongs to no student, and was not graded" for stray in intake.strays]
    return list({student.id: student for student in (*roster, *spelt.values())}.values()), handins, warnings


def _totals(results: list[Result]) -> dict[str, sheets.Total]:
    """Over all the lessons of the run. A missing lesson adds nothing, and one under review holds the total back."""
    by_student = defaultdict(list)
    for result in results:
        by_student[result.record.student].append(result)
    totals = {}
    for student, theirs in by_student.items():
        statuses = {result.record.status for result in theirs}
        known = "graded" in statuses and "review" not in statuses
        comment = " ".join(f"{result.record.lesson}: {result.told}." for result in theirs if result.told)
        score = sum(result.score or 0 for result in theirs) if known else None
        totals[student] = sheets.Total(score, sum(result.max_score for result in theirs), comment)
    return totals
