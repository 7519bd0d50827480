"""What each platform's file names say: whose file it is, and which attempt."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo

from autograde.classroom.intake.listing import CHECKPOINTS, Entry
from autograde.classroom.intake.records import Student

MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
BLACKBOARD = re.compile(r"(?P<who>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
CANVAS = re.compile(
    r"(?:(?P<late_anon>LATE_)?anon_(?P<anon_id>[A-Za-z0-9]+)|(?P<name>.*?)_(?P<late>LATE_|late_)?(?P<id>\d+))"
    r"_(?:(?P<attachment>\d{1,20})_(?P<file>.+)|(?P<typed>text|link)\.html)"
)


@dataclass(frozen=True)
class Attempt:
    """Attempts can be put in order only if both have a rank in the same series."""

    series: str = ""
    rank: float | None = None
    submitted_at: datetime | None = None
    flagged_late: bool = False
    note: str = ""

    def follows(self, other: "Attempt") -> bool:
        if self.rank is None or other.rank is None:
            return False
        return self.series == other.series and self.rank > other.rank


@dataclass(frozen=True)
class Upload:
    """An entry under the name that its student gave it."""

    student: Student
    entry: Entry
    attempt: Attempt


# A reader yields an Upload for each entry, or the entry itself if it belongs to nobody.
Reader = Callable[[Sequence[Entry], tzinfo], Iterator[Upload | Entry]]


def _at(moment: datetime) -> Attempt:
    return Attempt(rank=moment.timestamp(), submitted_at=moment)


def _unprefixed(entry: Entry, filename: str | None) -> Entry:
    return replace(entry, parts=(filename, *entry.parts[1:]) if filename else entry.parts[1:])


def read_canvas(entries: Sequence[Entry], zone: tzinfo) -> Iterator[Upload | Entry]:
    for entry in entries:
        if not (found := CANVAS.fullmatch(entry.parts[0])):
            yield entry
            continue
        student_id = found["id"] or found["anon_id"]
        filename = found["file"] or f"{found['typed']}.html"
        # Canvas numbers a resubmitted file (x-1.ipynb). Files with unrelated names may have been sent
        # together, so their attachment ids say nothing about which one the student meant.
        attempt = Attempt(
            series=re.sub(r"(-\d+)+(?=\.\w+$)", "", filename),
            rank=int(found["attachment"]) if found["attachment"] else None,
            flagged_late=bool(found["late"] or found["late_anon"]),
        )
        yield Upload(Student(student_id, found["name"] or student_id), _unprefixed(entry, filename), attempt)


def read_moodle(entries: Sequence[Entry], zone: tzinfo) -> Iterator[Upload | Entry]:
    for entry in entries:
        if found := MOODLE.fullmatch(entry.parts[0]):
            yield Upload(Student(found["id"], found["name"]), _unprefixed(entry, found["file"]), Attempt())
        else:
            yield entry


def read_blackboard(entries: Sequence[Entry], zone: tzinfo) -> Iterator[Upload | Entry]:
    named = [(entry, BLACKBOARD.fullmatch(entry.parts[0])) for entry in entries]
    students = _blackboard_students([(entry, found) for entry, found in named if found])
    for entry, found in named:
        if not found:
            yield entry
            continue
        try:
            attempt = _at(datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S").replace(tzinfo=zone))
        except ValueError:
            attempt = Attempt(note=f"{found['time']} is not a time")
        # The receipt is left with no name: it shows that there was an attempt, but is not the student's file.
        yield Upload(students[found["who"]], _unprefixed(entry, found["file"]), attempt)


def _blackboard_students(named: Sequence[tuple[Entry, re.Match[str]]]) -> dict[str, Student]:
    """Split each `{assignment}_{username}`, though both halves may hold underscores."""
    students = {}
    for entry, found in named:
        if not found["file"] and (receipt := re.match(r"[^:\n]*:(.*)\((.+)\)\s*$", entry.head(), re.M)):
            name, username = receipt[1].strip(), receipt[2]
            if found["who"].endswith(f"_{username}"):
                students[found["who"]] = Student(username, name or username)
    everyone = {found["who"] for _, found in named}
    titles = sorted({who.removesuffix(student.id) for who, student in students.items()}, key=len)[::-1]
    titles.append(os.path.commonprefix(list(everyone)).rpartition("_")[0] + "_")
    for who in everyone - students.keys():
        title = next((title for title in titles if who.startswith(title)), who.rpartition("_")[0] + "_")
        username = who.removeprefix(title) or who
        students[who] = Student(username, username)
    return students


def read_plain(entries: Sequence[Entry], zone: tzinfo) -> Iterator[Upload | Entry]:
    stamps = {e.parts[:-1]: _read_stamp(e, zone) for e in entries if e.parts[1:][-1:] == ("timestamp.txt",)}
    for entry in entries:
        top = entry.parts[0]
        closed_folder = bool(entry.refusal) and not top.lower().endswith((".ipynb", ".zip"))
        if top in ("..", CHECKPOINTS) or (len(entry.parts) == 1 and not entry.is_folder and not closed_folder):
            yield entry
            continue
        above = (entry.parts[:depth] for depth in range(len(entry.parts) - 1, 0, -1))
        attempt = next((stamps[folder] for folder in above if folder in stamps), Attempt())
        if entry.parts[-1] == "timestamp.txt":
            entry = replace(entry, parts=())
        elif entry.is_folder or len(entry.parts) > 1:
            entry = _unprefixed(entry, None)
        yield Upload(Student(top, top), entry, attempt)


def _read_stamp(entry: Entry, zone: tzinfo) -> Attempt:
    """nbgrader writes `2026-03-04 10:15:00.123456 UTC`, and reads a time with no zone as UTC."""
    if found := re.fullmatch(r"(\d{4}-\d\d-\d\d[ T]\d[\d:.+\- ]*?) ?([A-Z]*)", entry.head().strip()):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(found[1])
            if found[2] in ("", "Z", "UTC", "GMT"):
                return _at(moment.replace(tzinfo=moment.tzinfo or UTC))
            if moment.replace(tzinfo=zone).tzname() == found[2]:
                return _at(moment.replace(tzinfo=zone))
    return Attempt(note="timestamp.txt could not be read")


READERS: dict[str, Reader] = {
    "plain": read_plain,
    "canvas": read_canvas,
    "moodle": read_moodle,
    "blackboard": read_blackboard,
}
