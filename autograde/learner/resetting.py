"""Starts one exercise again."""

import json
import sys
from pathlib import Path

from autograde.errors import CourseError
from autograde.learner.display import in_kernel
from autograde.learner.keeping import back_up
from autograde.learner.lookup import locate, name_of
from autograde.learner.progress import record
from autograde.reading.cells import cells_of, read_notebook, stubs_of
from autograde.saving import write_whole


def reset(name: object) -> None:
    """Type this in an answer's cell and run it: the cell goes back to how it began. Ctrl+Z undoes that."""
    key = name_of(name, sys._getframe(1).f_globals)
    folder, _ = locate(key)
    path = folder / f"{folder.name}.ipynb"
    try:
        notebook = read_notebook(path)
        stub = stubs_of(notebook)[key]
    except (OSError, CourseError, KeyError) as error:
        raise CourseError(f"{path} is missing, or has lost its record of how {key} began.") from error
    if in_kernel():
        sys.modules["IPython"].get_ipython().set_next_input(stub, replace=True)
    else:
        _reset_in_file(path, notebook, key, stub)
    record(folder, key, passed=False)


def _reset_in_file(path: Path, notebook: dict, name: str, stub: str) -> None:
    cells = [raw for raw, cell in zip(notebook["cells"], cells_of(notebook), strict=True) if cell.grade_id == name]
    if not cells:
        raise CourseError(f"The cell for {name} is no longer in {path.name}. It began like this:\n\n{stub}")
    kept = back_up(path.parent.parent.parent, path)
    for cell in cells:
        cell["source"] = stub
    write_whole(path, json.dumps(notebook, indent=1).encode())
    print(f"{name} is as it began. The notebook as it was before is {kept}.")
