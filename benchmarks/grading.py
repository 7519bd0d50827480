"""What an instructor waits for: classes of several kinds and sizes, in each sandbox and on a cluster."""

from pathlib import Path
from statistics import mean

from autograde.reading.lesson import Lesson, lessons_in
from autograde.spark.cluster import standalone_cluster
from benchmarks.graders import baseline, forget_proofs, grade, ours, prove_sandbox
from benchmarks.stock import compared_lessons
from benchmarks.students import Student, new_assignment, student
from benchmarks.timing import ROOT, report

CLASS_LESSONS = ["07", "09", "15"]
CLASS_SIZE = 20


def classes(folder: Path, sampled: int) -> None:
    for lesson in lessons_in(ROOT, CLASS_LESSONS):
        _side_by_side(folder / lesson.name, lesson, CLASS_SIZE, sampled)


def assignment(folder: Path, sampled: int) -> None:
    lesson, seconds = new_assignment(folder / "course")
    report(f"`assign`, with {len(lesson.exercises)} problems", seconds, note=", ".join(lesson.exercises))
    _side_by_side(folder, lesson, CLASS_SIZE, sampled)


def small_class(folder: Path, sampled: int) -> None:
    (lesson,), size, answered = lessons_in(ROOT, ["07"]), 6, 2
    stock = _side_by_side(folder, lesson, size, sampled=size, answered=answered)
    forget_proofs()
    first = ours(folder / "first", [(lesson, student(lesson, number, answered)) for number in range(size)])
    report("The same class, as the first `grade` after a restart", first.seconds, stock)


def _side_by_side(folder: Path, lesson: Lesson, size: int, sampled: int, answered: int | None = None) -> float:
    """The side that takes less time runs before and after the other. Gives the baseline's seconds."""
    folder.mkdir(exist_ok=True)
    prove_sandbox(folder)
    handed_in = [(lesson, student(lesson, number, answered)) for number in range(size)]
    if sampled == size:
        before = ours(folder / "before", handed_in).seconds
        stock = baseline(folder, lesson, size, answered) * size
        after = ours(folder / "after", handed_in).seconds
        seconds, note = mean([before, after]), f"ours took {before:.1f} s before and {after:.1f} s after"
    else:
        before = baseline(folder, lesson, sampled)
        seconds = ours(folder, handed_in).seconds
        after = baseline(folder, lesson, sampled)
        stock = mean([before, after]) * size
        note = f"a baseline student took {before:.1f} s before and {after:.1f} s after"
    measure = f"{lesson.name}, class of {size}" + (f" with {answered} answers each" if answered else "")
    report(measure, seconds, stock, note)
    return stock


def whole_course(folder: Path, sampled: int) -> None:
    prove_sandbox(folder)
    lessons = compared_lessons()
    handed_in = [(lesson, student(lesson, 0)) for lesson in lessons]
    before = ours(folder / "course-before", handed_in).seconds
    stock = sum(baseline(folder, lesson, 1) for lesson in lessons)
    after = ours(folder / "course-after", handed_in).seconds
    note = f"ours took {before:.0f} s before and {after:.0f} s after"
    report("The whole course, one student", mean([before, after]), stock, note)


def scale(folder: Path, sampled: int) -> None:
    """On the shortest lesson, so that what grows with the class is not hidden by Spark's own time."""
    (lesson,) = lessons_in(ROOT, ["00"])
    prove_sandbox(folder)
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
    report("Reading and storing a class of 300, with two answer sets", ours(folder / "regrade", handed_in).seconds)
    run = ours(folder / "regrade", handed_in)
    note = f"{'a' if run.started_java else 'no'} JVM started, grader's memory {run.peak_mb:.0f} MB"
    report("Regrading an unchanged class of 300", run.seconds, note=note)


def sandboxes(folder: Path, sampled: int) -> None:
    (lesson,) = lessons_in(ROOT, ["07"])
    handed_in = [(lesson, student(lesson, number)) for number in range(4)]
    for kind in ("none", "bubblewrap", "landlock"):
        prove_sandbox(folder, "--sandbox", kind)
        report(f"A class of 4 under `{kind}`", ours(folder / kind, handed_in, "--sandbox", kind).seconds)
    first = next(iter(lesson.exercises))
    for _, each in handed_in:
        each.answers[first] = f"def {first}(*tables):\n    return tables[0].select('no_{each.name}')"
    report("The same class, if each notebook must be run whole", grade(folder / "whole", handed_in).seconds)


def cluster(folder: Path, sampled: int) -> None:
    """Two workers of one core each, on this machine. Two sizes tell each student's cost from the start's."""
    (lesson,), sizes = lessons_in(ROOT, ["07"]), (2, CLASS_SIZE)
    handed_in = [(lesson, student(lesson, number)) for number in range(CLASS_SIZE)]
    with standalone_cluster(workers=2) as url:
        for place, options in (("this machine", []), ("a cluster", ["--cluster", url])):
            few, many = (ours(folder / f"{place}-{size}", handed_in[:size], *options).seconds for size in sizes)
            note = f"{few:.0f} s for two, and {2 * (many - few) / (sizes[1] - sizes[0]):.1f} s of a core for each"
            report(f"A class of {CLASS_SIZE} on {place}", many, note=note)
