"""Decides what to run of a learner's notebook, in what order, and when to try each answer.

The lesson's set-up always runs. So does all that the learner wrote, less what only shows something. A statement
of a demonstration runs only if one of those needs a name that it sets.
"""

from dataclasses import dataclass, field

from autograde.checks.codec import Plain
from autograde.reading.cells import Cell
from autograde.reading.statements import Statement, split
from autograde.reading.work import Work


@dataclass(frozen=True)
class Execute(Plain):
    code: str
    cell: int  # in the learner's notebook, from 0
    sets: list[str]


@dataclass(frozen=True)
class Try(Plain):
    """The point at which a name means what the learner meant by it."""

    name: str


@dataclass(frozen=True)
class Program(Plain):
    setup: list[str]
    steps: list[Execute | Try]


def setup_of(lesson: list[Cell]) -> list[str]:
    return [statement.code for cell in lesson if cell.is_setup for statement in split(cell.source)]


def starts_plain_session(setup: list[str]) -> bool:
    """Whether the lesson runs on the usual JVM, and not on one with Hive or settings of its own."""
    return any(code.endswith(("start()", "start(stock_plans=True)")) for code in setup)


def plan(work: Work, lesson: list[Cell], asserts: dict[str, str] | None = None) -> Program:
    """`asserts` holds the code of an instructor's own test cells, by grade_id."""
    setup = setup_of(lesson)
    given = [s for cell in lesson if cell.kind == "code" and not cell.is_answer for s in split(cell.source)]
    planner = _Planner(work, {s.code for s in given}, {name for s in given if s.code in setup for name in s.sets})
    tries = [(_try_point(work, name), name, frozenset([name])) for name in work.answers]
    for name, code in (asserts or {}).items():
        needs = frozenset[str]().union(*(statement.needs for statement in split(code)))
        tries.append((len(work.statements), name, needs))
    for position in range(len(work.statements) + 1):
        for _, name, needs in (each for each in tries if each[0] == position):
            for needed in sorted(needs):
                planner.provide(needed, position)
            planner.steps.append(Try(name))
        if position < len(work.statements) and planner.is_wanted(position, setup):
            planner.add(position)
    last_try = max((number for number, step in enumerate(planner.steps) if isinstance(step, Try)), default=-1)
    return Program(setup, planner.steps[: last_try + 1])


def _try_point(work: Work, name: str) -> int:
    """At the learner's last check of it, as Run All would, or else at the end of its cell."""
    defined = work.statements[work.answers[name]]
    return max(
        position + 1
        for position, placed in enumerate(work.statements)
        if placed.cell == defined.cell or placed.statement.call[:2] == ("check", name)
    )


@dataclass
class _Planner:
    work: Work
    given: set[str]
    from_setup: set[str]
    steps: list[Execute | Try] = field(default_factory=list)
    done: set[int] = field(default_factory=set)
    provided: set[tuple[str, int]] = field(default_factory=set)

    def is_wanted(self, position: int, setup: list[str]) -> bool:
        statement = self._at(position)
        if statement.only_shows or statement.code in setup or self._is_superseded(position):
            return False
        return statement.is_import or statement.code not in self.given

    def add(self, position: int) -> None:
        if position in self.done:
            return
        self.done.add(position)
        statement = self._at(position)
        for name in sorted(statement.needs):
            self.provide(name, position)
        cell = self.work.statements[position].cell
        self.steps.append(Execute(statement.code, cell, sorted(statement.sets)))

    def provide(self, name: str, now: int) -> None:
        """Makes sure that whatever gives `name` its value at `now` has run, with all that it needs."""
        if (name, now) in self.provided:
            return
        self.provided.add((name, now))
        position = self._setter(name, now)
        if position is None:
            return
        self.add(position)
        if self._at(position).defers:
            for needed in sorted(self._at(position).needs):
                self.provide(needed, now)

    def _setter(self, name: str, now: int) -> int | None:
        final = self.work.answers.get(name)
        if final is not None and final != now:
            return final
        setters = [
            position
            for position, placed in enumerate(self.work.statements)
            if (name in placed.statement.sets or name in placed.statement.changes) and position != now
        ]
        if earlier := [position for position in setters if position < now]:
            return None if name in self.from_setup and self._at(earlier[-1]).code in self.given else earlier[-1]
        # Cells get run out of order, so a helper may stand below the answer that uses it.
        return next((position for position in setters if name not in self.from_setup), None)

    def _is_superseded(self, position: int) -> bool:
        statement = self._at(position)
        replaced = any(self.work.answers.get(name, position) != position for name in statement.sets)
        return replaced and not statement.is_import

    def _at(self, position: int) -> Statement:
        return self.work.statements[position].statement
