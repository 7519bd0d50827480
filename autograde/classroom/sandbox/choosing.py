"""Picks the strongest sandbox that this machine can be proved to have."""

import compileall
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from dataclasses import replace

import platformdirs

from autograde.classroom.sandbox import bubblewrap
from autograde.classroom.sandbox.advice import how_to_get_a_sandbox
from autograde.classroom.sandbox.confinement import Sandbox
from autograde.classroom.sandbox.proof import Unproven, prove_closed, prove_spark_runs
from autograde.errors import CourseError
from autograde.locations import PACKAGE, cache_folder
from autograde.spark.java import find_java
from autograde.spark.prepare import prepare


def proven(wanted: Sandbox) -> Sandbox:
    """Never one that confines nothing, unless that is what was asked for."""
    faults: dict[str, str] = {}
    if sys.platform == "linux" or wanted.kind == "none":
        prepare(find_java(), print)
        # A sandbox cannot save what Python compiles, so each student's would compile this package again.
        compileall.compile_dir(PACKAGE, quiet=2)
        if wanted.kind == "none":
            return wanted
        for label, sandbox in _candidates(wanted, faults):
            try:
                prove_closed(sandbox)
                if sandbox.kind == "user":
                    _use_a_cache_that_others_can_read()
                prove_spark_runs(sandbox)
            except Unproven as fault:
                faults[label] = str(fault)
            else:
                return sandbox
    tried = "".join(f"\n- {label}: {fault}" for label, fault in faults.items())
    raise CourseError(f"Nothing was graded, because no sandbox works here.{tried}\n\n{how_to_get_a_sandbox()}")


def _candidates(wanted: Sandbox, faults: dict[str, str]) -> Iterator[tuple[str, Sandbox]]:
    """Strongest first. A kind that cannot even be tried goes straight into `faults`."""
    if wanted.kind in ("auto", "bubblewrap"):
        if not (programs := bubblewrap.programs()):
            faults["bubblewrap"] = "it is not installed"
        yield from ((program, replace(wanted, kind="bubblewrap", bwrap=program)) for program in programs)
    if wanted.kind in ("auto", "landlock"):
        yield "landlock", replace(wanted, kind="landlock", is_guarded=True)
    if wanted.kind in ("auto", "user"):
        if os.geteuid():
            faults["user"] = "only root can switch to another user"
        else:
            yield from (("user", replace(wanted, kind="user", is_guarded=guarded)) for guarded in (True, False))


def _use_a_cache_that_others_can_read() -> None:
    """The usual one is under root's home, which has to stay closed."""
    own = cache_folder()
    if not all(folder.stat().st_mode & stat.S_IXOTH for folder in (own, *own.parents)):
        shared = platformdirs.site_cache_path("spark-course")
        for jars in (own / "jars").iterdir():
            if not (shared / "jars" / jars.name).exists():
                shutil.copytree(jars, shared / "jars" / jars.name)
        os.environ["SPARK_COURSE_CACHE"] = str(shared)
        prepare(find_java(), print)
