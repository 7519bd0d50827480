"""Hand-ins as they really come, reduced to at most one notebook for each student and lesson."""

from autograde.classroom.intake.batch import read_handins
from autograde.classroom.intake.records import Handin, HandinsError, Identity, Intake, Student, Unreadable

__all__ = ["Handin", "HandinsError", "Identity", "Intake", "Student", "Unreadable", "read_handins"]
