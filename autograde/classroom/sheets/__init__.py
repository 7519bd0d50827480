"""The tables around a class: rosters, due dates, extensions and the platforms' gradebooks."""

from autograde.classroom.sheets.extensions import read_extensions, read_submitted
from autograde.classroom.sheets.filling import Total, check_sheet, fill_sheet
from autograde.classroom.sheets.gradebooks import read_submission_times
from autograde.classroom.sheets.lateness import Lateness, LatePolicy
from autograde.classroom.sheets.moments import parse_moment
from autograde.classroom.sheets.roster import match_student, read_roster
from autograde.classroom.sheets.tables import SheetError
from autograde.classroom.sheets.writing import write_csv

__all__ = [
    "LatePolicy",
    "Lateness",
    "SheetError",
    "Total",
    "check_sheet",
    "fill_sheet",
    "match_student",
    "parse_moment",
    "read_extensions",
    "read_roster",
    "read_submission_times",
    "read_submitted",
    "write_csv",
]
