"""The instructor's table of exceptions: own due dates, extra days, and hand-in times."""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import TypeVar

from autograde.classroom.sheets.moments import parse_moment
from autograde.classroom.sheets.roster import id_column, rows_with_ids
from autograde.classroom.sheets.tables import Row, SheetError, Table, find_column, parse_number, read_table

_EXTENSION_HEADERS = (
    "due",
    "due date",
    "new due date",
    "deadline",
    "until",
    "extension",
    "days",
    "extra days",
)
_SUBMITTED_HEADERS = ("submitted", "submitted at", "submission time")
_MAX_DAYS = 366

Value = TypeVar("Value")


def read_extensions(path: Path, zone: tzinfo) -> dict[str, datetime | timedelta]:
    """Each listed student's own due date, or extra days."""
    return _read(path, _EXTENSION_HEADERS, lambda text: _extension(text, zone))


def read_submitted(path: Path, zone: tzinfo) -> dict[str, datetime]:
    """The same file's `submitted` column, for hand-ins whose platform gives no time."""
    return _read(path, _SUBMITTED_HEADERS, lambda text: parse_moment(text, zone))


def _read(path: Path, headers: tuple[str, ...], parse: Callable[[str], Value]) -> dict[str, Value]:
    table = _table(path)
    columns = [column for name in headers if (column := find_column(table.header, name)) is not None]
    values: dict[str, Value] = {}
    for student_id, row in rows_with_ids(table):
        with table.at(row):
            for text in map(row.text, columns):
                if text in ("", "-"):
                    continue
                value = parse(text)
                if values.setdefault(student_id, value) != value:
                    raise SheetError(f"{text!r} is a second, different value for {student_id!r}: keep one.")
    return values


def _table(path: Path) -> Table:
    def is_header(row: Row) -> bool:
        return None not in (id_column(row), find_column(row, *_EXTENSION_HEADERS, *_SUBMITTED_HEADERS))

    table = read_table(path, is_header)
    if table is None:
        raise SheetError(f"{path} needs a header with a student column and a due, days or submitted column.")
    return table


def _extension(text: str, zone: tzinfo) -> datetime | timedelta:
    text = unicodedata.normalize("NFKC", text)
    amount = re.fullmatch(r"([+-]?\d*[.,]?\d+(?:E[+-]\d\d)?)\s*(?:(d|days?)|(h|hours?)|(w|weeks?))?", text, re.I)
    if not amount and len(re.findall(r"\d", text)) < 3:
        raise SheetError(f"{text!r} is neither days nor a date: write 2, or a date like 2026-03-04.")
    if not amount or re.fullmatch(r"\d{8}", text):
        return parse_moment(text, zone)
    hours = 1 if amount[3] else 7 * 24 if amount[4] else 24
    days = -1 if text.startswith("-") else parse_number(amount[1]) * hours / 24
    if not 0 <= days <= _MAX_DAYS:
        raise SheetError(f"{text!r} is not 0 to {_MAX_DAYS} extra days: write days, or a date like 2026-03-04.")
    return timedelta(days=days)
