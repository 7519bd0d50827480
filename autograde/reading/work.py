"""Finds a learner's work in their copy of a lesson, by what the cells say. Their metadata is never trusted."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from autograde.checks.question import UNANSWERED, letter_of
from autograde.reading.cells import Cell
from autograde.reading.lesson import TEST_PREFIX
from autograde.reading.statements import Statement, split

TEXT_STUB = "YOUR ANSWER HERE"
_NAMED = re.compile(r"""(?:def\s+|check\(|%%sql\s+|quiz\(["'])(\w+)|^(\w+)\s*=""", re.M)
Key = TypeVar("Key")


@dataclass(frozen=True)
class Placed:
    statement: Statement
    cell: int  # its position in the learner's notebook


@dataclass
class Work:
    cells: list[Cell]
    statements: list[Placed] = field(default_factory=list)
    answers: dict[str, int] = field(default_factory=dict)  # the position in `statements` of what counts
    syntax_errors: dict[str, tuple[int, str]] = field(default_factory=dict)  # the cell, and the error
    choices: dict[str, str] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    never_set: set[str] = field(default_factory=set)  # answers that the lesson gained after this copy was made

    @property
    def attempted(self) -> bool:
        return bool(self.answers or self.syntax_errors or self.choices or self.written)

    def answer_cell(self, name: str) -> int | None:
        if name in self.answers:
            return self.statements[self.answers[name]].cell
        return self.syntax_errors[name][0] if name in self.syntax_errors else None


def mentions(source: str, name: str) -> bool:
    """Whether text, which need not be valid Python, tries to define `name`."""
    return bool(re.search(rf"^\s*(def\s+{name}\b|class\s+{name}\b|{name}\s*=[^=]|%%sql\s+{name}\b)", source, re.M))


def best_match(cells: list[Cell], lessons: Mapping[Key, set[str]]) -> Key | None:
    """Which lesson a notebook is, whatever it is called: the one with most of its names in there."""
    found = {name for cell in cells for pair in _NAMED.findall(cell.source) for name in pair}
    found |= {cell.grade_id for cell in cells}
    return max(
        (key for key in lessons if lessons[key] & found), key=lambda key: len(lessons[key] & found), default=None
    )


def answer_names(lesson: list[Cell]) -> list[str]:
    """The functions that a lesson asks for: each is its answer cell's grade_id."""
    return [cell.grade_id for cell in lesson if cell.is_answer and mentions(cell.source, re.escape(cell.grade_id))]


def question_names(lesson: list[Cell]) -> list[str]:
    return [cell.grade_id for cell in lesson if cell.is_answer and cell.source.lstrip().startswith("quiz(")]


def find_work(cells: list[Cell], lesson: list[Cell], asked: Collection[str] = ()) -> Work:
    """`lesson` is the source notebook or the released one. `asked` names the answers that this copy asked for."""
    work = Work(cells)
    if asked:
        work.never_set = {cell.grade_id for cell in lesson if cell.is_answer} - {*asked, *(c.grade_id for c in cells)}
    names, questions = answer_names(lesson), question_names(lesson)
    parsed = {number: _parsed(cell.source) for number, cell in enumerate(cells) if cell.kind == "code"}
    _recover_text_cells(work, parsed, names, questions, {cell.source.strip() for cell in lesson if cell.kind != "code"})
    for number, statements in sorted(parsed.items()):
        if not isinstance(statements, SyntaxError):
            work.statements += [Placed(statement, number) for statement in statements]
    for name in names:
        _find_answer(work, name, parsed)
    for placed in work.statements:
        if choice := _choice(placed.statement, questions):
            work.choices[choice[0]] = choice[1]
    for position, cell in enumerate(lesson):
        if cell.is_answer and cell.points is not None and cell.grade_id not in questions:
            _find_written(work, lesson, position)
    _note_changed_cells(work, lesson)
    return work


Parsed = tuple[Statement, ...] | SyntaxError


def _parsed(source: str) -> Parsed:
    try:
        return split(source)
    except SyntaxError as error:
        return error


def _attempts(statements: Parsed, names: Collection[str], questions: Collection[str]) -> set[str]:
    if isinstance(statements, SyntaxError):
        return set()
    defined = {name for statement in statements if not statement.is_stub for name in statement.sets if name in names}
    return defined | {choice[0] for statement in statements if (choice := _choice(statement, questions))}


def _choice(statement: Statement, questions: Collection[str]) -> tuple[str, str] | None:
    match statement.call:
        case ("quiz", name, choice) if name in questions and letter_of(choice) not in (UNANSWERED, "", "none"):
            return name, letter_of(choice)
    return None


def _recover_text_cells(
    work: Work, parsed: dict[int, Parsed], names: list[str], questions: list[str], lesson_text: set[str]
) -> None:
    """An answer whose cell became Markdown counts, unless there is one in a code cell too."""
    in_code = set().union(*(_attempts(statements, names, questions) for statements in parsed.values()))
    for number, cell in enumerate(work.cells):
        if cell.kind == "code" or cell.source.strip() in lesson_text:
            continue
        if "quiz(" in cell.source or any(mentions(cell.source, name) for name in names):
            statements = _parsed(re.sub(r"^```.*$", "", cell.source, flags=re.M))
            if found := _attempts(statements, names, questions) - in_code:
                parsed[number] = statements
                work.repairs.append(f"{', '.join(sorted(found))}: read from a cell that was not a code cell")


def _find_answer(work: Work, name: str, parsed: dict[int, Parsed]) -> None:
    """As in Python, the last definition counts. A leftover stub is not a definition."""
    attempts = [
        position
        for position, placed in enumerate(work.statements)
        if name in placed.statement.sets and not placed.statement.is_stub
    ]
    attempts = [position for position in attempts if not _only_reuses_the_name(work, name, position, attempts)]
    if attempts:
        work.answers[name] = attempts[-1]
        cell = work.cells[work.statements[attempts[-1]].cell]
        if len({work.statements[position].cell for position in attempts}) > 1:
            work.repairs.append(f"{name}: defined in several cells, and the last counts")
        elif name not in (cell.grade_id, cell.id) and any(other.grade_id for other in work.cells):
            work.repairs.append(f"{name}: found outside its answer cell")
        return
    for number, error in parsed.items():
        cell = work.cells[number]
        if isinstance(error, SyntaxError) and (cell.grade_id == name or mentions(cell.source, name)):
            work.syntax_errors[name] = number, f"{type(error).__name__} in line {error.lineno}: {error.msg}"


def _only_reuses_the_name(work: Work, name: str, position: int, attempts: list[int]) -> bool:
    """Whether this is like `totals = totals(sales)` in a cell of experiments, and not like `f = udf(f)`."""
    placed = work.statements[position]
    defining = [work.statements[other].cell for other in attempts if work.statements[other].statement.is_definition]
    if placed.statement.is_definition or not defining:
        return False
    is_checked = any(later.statement.call[:2] == ("check", name) for later in work.statements[position:])
    return placed.statement.code.startswith(f"{name} = {name}(") or not (is_checked or placed.cell in defining)


def _find_written(work: Work, lesson: list[Cell], position: int) -> None:
    """The answer cell and whatever the learner added below it. Without metadata, what follows the question."""
    name, known = lesson[position].grade_id, {cell.source.strip() for cell in lesson if not cell.is_answer}
    known |= {cell.source.strip() for cell in work.cells if cell.as_released} - {TEXT_STUB}
    own = [number for number, cell in enumerate(work.cells) if name in (cell.grade_id, cell.id)]
    asked = lesson[position - 1].source.strip()
    after = [number + 1 for number, cell in enumerate(work.cells) if cell.source.strip().startswith(asked)]
    taken = set(own)
    for start in own + after:
        for number in range(start, len(work.cells)):
            cell = work.cells[number]
            if number not in own and (cell.source.strip() in known or cell.grade_id or "quiz(" in cell.source):
                break
            is_prose = cell.kind != "code" or all(line.startswith("#") for line in cell.source.splitlines() if line)
            if number in own or is_prose:
                taken.add(number)
    if not own and not after:
        # Nothing says where the answer is, so the marker sees all the text that the learner wrote.
        taken = {n for n, cell in enumerate(work.cells) if cell.kind != "code" and cell.source.strip() not in known}
    parts = [work.cells[start - 1].source.strip().removeprefix(asked) for start in after]
    parts += [work.cells[number].source.replace(TEXT_STUB, "") for number in sorted(taken)]
    if text := "\n\n".join(part.strip() for part in parts if part.strip()):
        work.written[name] = text


def _note_changed_cells(work: Work, lesson: list[Cell]) -> None:
    current = {visible(cell.source) for cell in lesson}
    outdated = any(
        cell.as_released and not cell.is_answer and cell.source.strip() not in current for cell in work.cells
    )
    if outdated or work.never_set:
        work.repairs.append("from another release of the lesson")
    present = [cell.grade_id for cell in work.cells if cell.grade_id]
    if not present:
        work.repairs.append("no cell metadata, so answers were found by name")
        return
    wanted = [cell.grade_id for cell in lesson if cell.is_answer or cell.points is not None]
    wanted = [name for name in wanted if name.removeprefix(TEST_PREFIX) not in work.never_set]
    if [name for name in present if name in wanted] != wanted:
        work.repairs.append("answer or test cells were missing, copied or moved, and were rebuilt from the lesson")
    tests = {cell.grade_id: cell for cell in lesson if cell.points is not None and not cell.is_answer}
    for cell in work.cells:
        with suppress(KeyError):
            if cell.kind != tests[cell.grade_id].kind or cell.source.strip() != visible(tests[cell.grade_id].source):
                work.repairs.append(f"{cell.grade_id}: changes to this test cell were ignored")


def visible(test: str) -> str:
    return re.sub(r"^.*BEGIN HIDDEN TESTS(.|\n)*?END HIDDEN TESTS.*\n?", "", test, flags=re.M).strip()
