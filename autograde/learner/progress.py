"""progress(): what has passed so far. Each lesson's folder keeps its own record."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from autograde.checks.blocks import Grid, Line
from autograde.checks.practice_file import read_practice, released_folders
from autograde.learner.display import Panel, show_bundle, templates
from autograde.locations import course_root, server_url
from autograde.saving import write_whole

FILE_NAME = ".progress.json"


@dataclass(frozen=True)
class Standing:
    title: str
    link: str
    exercises: tuple[int, int]
    questions: tuple[int, int]
    next: str
    anchor: str

    @property
    def done(self) -> int:
        return self.exercises[0] + self.questions[0]

    @property
    def total(self) -> int:
        return self.exercises[1] + self.questions[1]

    @property
    def percent(self) -> int:
        return 100 * self.done // max(1, self.total)


def passed_in(folder: Path) -> set[str]:
    try:
        return set(json.loads((folder / FILE_NAME).read_bytes())["passed"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()  # The record is only a summary: running the checks again rebuilds it.


def record(folder: Path, name: str, passed: bool) -> None:
    if (Path.cwd() / "exercises.py").exists():
        return  # An author is running the source notebook.
    earlier = passed_in(folder)
    save(folder, earlier | {name} if passed else earlier - {name})


def save(folder: Path, names: set[str]) -> None:
    with suppress(OSError):  # Checks still work in a folder that cannot be written.
        write_whole(folder / FILE_NAME, json.dumps({"format": 1, "passed": sorted(names)}).encode())


def progress() -> None:
    """Shows how far you are in each lesson, with a link to what comes next."""
    rows = [_standing(folder) for folder in released_folders(course_root())]
    done, total = sum(row.done for row in rows), sum(row.total for row in rows)
    lines = [
        Line([row.title, "{} of {}".format(*row.exercises), "{} of {}".format(*row.questions), row.next])
        for row in rows
    ]
    text = Panel(
        f"{done} of {total} exercises and questions done", [Grid("", ["lesson", "exercises", "quiz", "next"], lines)]
    )
    html = templates().get_template("progress.html").render(rows=rows, done=done, total=total, server=server_url())
    show_bundle({"text/plain": text.text(), "text/html": html})


def _standing(folder: Path) -> Standing:
    practice, passed = read_practice(folder), passed_in(folder)
    exercises, questions = [spec.name for spec in practice.exercises], [each.name for each in practice.questions]
    waiting = next((name for name in exercises if name not in passed), "")
    return Standing(
        f"{practice.lesson.partition('_')[0]}. {practice.title}",
        quote(os.path.relpath(folder / f"{folder.name}.ipynb")),
        (len(passed.intersection(exercises)), len(exercises)),
        (len(passed.intersection(questions)), len(questions)),
        waiting or ("" if passed.issuperset(questions) else "the quiz"),
        f"Exercise:-{waiting}" if waiting else "Quiz",
    )
