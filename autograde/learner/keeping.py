"""Packs a learner's work into a zip, and brings it back."""

import io
import json
import shutil
import time
import zipfile
from pathlib import Path

from autograde.checks.practice_file import FILE_NAME as PRACTICE
from autograde.checks.practice_file import released_folders
from autograde.contents import files_under
from autograde.errors import CourseError
from autograde.learner.progress import FILE_NAME as PROGRESS
from autograde.learner.progress import passed_in, save
from autograde.locations import course_root
from autograde.reading.cells import is_untouched
from autograde.saving import write_whole

ZIP_NAME = "spark-course-work.zip"
MOST_BYTES = 500 * 2**20


def pack(root: Path) -> bytes:
    """Each notebook that has been worked in, any file that the learner added, and their progress."""
    notebooks = root / "notebooks"
    paths = [root / path for path in files_under(root, ["notebooks"])]
    theirs = [p for p in paths if p.name != PRACTICE and p.suffix not in (".svg", ".zip") and not _is_untouched(p)]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in (*theirs, *notebooks.glob(f"*/{PROGRESS}")):
            archive.write(path, path.relative_to(notebooks))
    return buffer.getvalue()


def restore(path: str | Path | None = None) -> None:
    """Brings back downloaded work. With no path, it takes the newest such zip that you have uploaded."""
    root = course_root()
    uploaded = [found for depth in ("", "*/", "*/*/") for found in root.glob(f"{depth}spark-course-work*.zip")]
    chosen = Path(path) if path else max(uploaded, key=lambda each: each.stat().st_mtime, default=None)
    if chosen is None:
        print(f"There is nothing to restore. Drag your {ZIP_NAME} into the file browser, and run this again.")
        return
    try:
        with zipfile.ZipFile(chosen) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                raise CourseError(f"{chosen} unpacks to more than {MOST_BYTES // 2**20} MB.")
            files = {entry.filename: archive.read(entry) for entry in archive.infolist() if not entry.is_dir()}
    except (OSError, zipfile.BadZipFile) as error:
        raise CourseError(f"{chosen} cannot be read as a zip of your work: {error}.") from error
    notebooks = (root / "notebooks").resolve()
    lessons = {folder.name for folder in released_folders(root)}
    if any(notebooks not in (notebooks / name).resolve().parents for name in files) or not any(
        name.partition("/")[0] in lessons for name in files
    ):
        raise CourseError(f"{chosen} holds no work from this course.")
    for name, content in files.items():
        _bring_back(root, notebooks / name, content)
    print("Done. In a lesson that is already open, choose File > Reload Notebook from Disk.")


def back_up(root: Path, path: Path) -> Path:
    copy = root / "backups" / time.strftime("%Y-%m-%d_%H-%M-%S") / path.resolve().relative_to(root.resolve())
    copy.parent.mkdir(parents=True, exist_ok=True)
    while copy.exists():
        copy = copy.with_stem(f"{copy.stem}_")
    shutil.copyfile(path, copy)
    return copy


def _bring_back(root: Path, target: Path, content: bytes) -> None:
    if target.name == PROGRESS:
        save(target.parent, passed_in(target.parent) | set(json.loads(content)["passed"]))
    elif target.name != PRACTICE and not (target.exists() and target.read_bytes() == content):
        kept = target.exists() and not _is_untouched(target) and back_up(root, target)
        write_whole(target, content)
        print(
            f"Restored {target.name}." + (f" The copy that was here is now {kept.relative_to(root)}." if kept else "")
        )


def _is_untouched(path: Path) -> bool:
    return path.suffix == ".ipynb" and is_untouched(path)
