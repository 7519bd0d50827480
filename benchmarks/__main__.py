import argparse
import tempfile
from pathlib import Path

from benchmarks import checks, grading, in_jupyter, learning, speedups

PARTS = {
    part.__name__: part
    for part in (
        learning.start_up,
        checks.checks,
        learning.flights,
        in_jupyter.first_cell,
        in_jupyter.checks_in_lessons,
        in_jupyter.practice,
        in_jupyter.servers,
        grading.classes,
        grading.assignment,
        grading.small_class,
        grading.sandboxes,
        grading.cluster,
        grading.whole_course,
        grading.regrade,
        grading.scale,
        learning.commands,
        speedups.speedups,
    )
}

parser = argparse.ArgumentParser(description="Times the course against stock nbgrader on stock Spark.")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; the default is all")
parser.add_argument("--sampled", type=int, default=1, help="how many of a class's students the baseline grades")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part called {', '.join(sorted(unknown))}")
print("| Measure | Ours | Baseline | Ratio | |\n|---|---|---|---|---|")
for name in options.parts or PARTS:
    with tempfile.TemporaryDirectory() as folder:  # A longer path would leave Spark's socket files no room.
        PARTS[name](Path(folder), options.sampled)
