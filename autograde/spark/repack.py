"""Copies of a few of Spark's jars, with the same classes in a form that Java reads faster."""

import tempfile
import zipfile
from pathlib import Path

from autograde.spark import jars

# For every job, Spark reads whole classes out of its own jars to inspect its closures: stored, they need no inflating.
# Its Java compiler, Janino, is signed with a dummy key, and a class-data archive leaves signed jars out.
REPACKED = ("spark-core_*.jar", "spark-sql_*.jar", "janino-*.jar", "commons-compiler-*.jar")


def repack() -> None:
    """The folder appears whole or not at all."""
    target = jars.repacked_folder()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix="partial-") as name:
        (work := Path(name) / "jars").mkdir()
        for pattern in REPACKED:
            (jar,) = (jars.spark_home() / "jars").glob(pattern)
            with zipfile.ZipFile(jar) as packed, zipfile.ZipFile(work / jar.name, "w") as stored:
                for entry in dict.fromkeys(packed.namelist()):
                    if not entry.startswith("META-INF/DUMMY."):
                        stored.writestr(entry, packed.read(entry))
        work.rename(target)
