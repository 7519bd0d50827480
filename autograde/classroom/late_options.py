"""The options that decide late penalties. Leaving one out of a regrade must not quietly change grades."""

import json
import shlex
from dataclasses import asdict, dataclass
from datetime import tzinfo
from pathlib import Path

from dateutil import tz

from autograde.classroom import sheets
from autograde.classroom.store import Store
from autograde.errors import CourseError


@dataclass(frozen=True)
class LateOptions:
    due: str | None = None
    late_penalty: float | None = None
    extensions: Path | None = None
    time_zone: str | None = None

    @property
    def zone(self) -> tzinfo:
        zone = tz.gettz(self.time_zone)
        if zone is None:
            raise CourseError(f"{self.time_zone!r} is not a time zone. Use a name such as Europe/Paris.")
        return zone

    def policy(self) -> sheets.LatePolicy:
        if not self.due and (self.late_penalty or self.extensions):
            raise CourseError("A late penalty or extensions need a due date: add --due.")
        due, file = sheets.parse_moment(self.due, self.zone) if self.due else None, self.extensions
        extensions = sheets.read_extensions(file, self.zone) if file else {}
        submitted = sheets.read_submitted(file, self.zone) if file else {}
        return sheets.LatePolicy(due, self.late_penalty or 0, extensions, submitted)

    def confirm(self, store: Store, lessons: list[str]) -> None:
        """Refuses if a lesson was last graded with a penalty, under an option that is now missing."""
        given = {f"--{name.replace('_', '-')}": str(value) for name, value in asdict(self).items() if value}
        for lesson in lessons if self.late_penalty != 0 else []:
            earlier = json.loads(store.get("late options", lesson) or "{}")
            if missing := [word for name in earlier if name not in given for word in (name, earlier[name])]:
                raise CourseError(
                    f"{lesson} was last graded with {shlex.join(missing)}. Give that again, or say "
                    "`--late-penalty 0` to grade these hand-ins with no penalty."
                )
        for lesson in lessons:
            store.put("late options", lesson, json.dumps(given if self.late_penalty else {}))
