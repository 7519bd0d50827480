"""The slips of a first-time author: each is refused, with its cause."""

import shutil

import nbformat
import pytest
from commands import ROOT, course
from handins import NAME, at

from autograde.authoring.answers import function_text
from autograde.reading.lesson import lessons_in


def without_metadata(notebook):
    notebook.cells[at(notebook, "large_sales")].metadata = {}


def without_markers(notebook):
    cell = notebook.cells[at(notebook, "large_sales")]
    cell.source = "\n".join(line for line in cell.source.splitlines() if "SOLUTION" not in line)


def unclosed_region(notebook):
    cell = notebook.cells[at(notebook, "large_sales")]
    cell.source = cell.source.replace("### END SOLUTION", "")


def copied_test(notebook):
    notebook.cells[at(notebook, "test_shop_totals")].source = notebook.cells[at(notebook, "test_large_sales")].source


@pytest.fixture
def folder(private_course, tmp_path):
    return shutil.copytree(private_course, tmp_path / "course") / "solutions/90_totals"


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (without_metadata, "holds a solution, but its nbgrader metadata"),
        (without_markers, "large_sales: put the function's body between"),
        (unclosed_region, "no end solution"),
        (copied_test, "its nbgrader id is not test_large_sales"),
    ],
)
def test_a_slip_in_the_notebook_is_not_released(folder, slip, cause):
    notebook = nbformat.read(folder / NAME, 4)
    slip(notebook)
    nbformat.write(notebook, folder / NAME)
    assert cause in course("release", cwd=folder, status=2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("QUIZ = [", "del large_sales\nQUIZ = [", 'has no Exercise("large_sales"'),
        ('sale["amount"] >= 100', 'sale["amount"] > 100', "a solution and its oracle disagree"),
    ],
)
def test_a_slip_in_the_checks_is_not_released(folder, old, new, cause):
    released = folder.parent.parent / "notebooks/90_totals/practice.json"
    before, path = released.read_bytes(), folder / "exercises.py"
    path.write_text(path.read_text().replace(old, new))
    assert cause in course("release", cwd=folder, status=2)
    assert released.read_bytes() == before


def test_a_mistake_as_text_keeps_only_the_hints_that_a_pandas_udf_needs():
    (lesson,) = lessons_in(ROOT, ["09"])
    answers = {each.answer.__name__: each.answer for each in lesson.exercises["center_readings"].mistakes}
    text = function_text(lesson, answers["mean_of_everything"])
    assert "def mean(celsius: pd.Series) -> float:" in text
    assert "import pandas as pd" in text
    assert "def mean_of_everything(readings):" in text
