"""Measures each of the runner's patches to dbt, by timing a load with and without it."""

import sys
from collections import defaultdict
from contextlib import ExitStack
from statistics import median

from common import common_options, spread, verdict
from elt_dbt.warehouse import speedups
from loads import keep_first_load, load_once, set_up
from report import Runs
from tools import Command, EltDbt
from workloads import FEW, SOURCES, Source

LEAST_GAIN = 3  # per cent
PATCHES = [name for _, name, _ in speedups.replacements()]
RUN_WITHOUT = """
import sys
from elt_dbt.cli import app
from elt_dbt.warehouse import speedups

every, left_out = speedups.replacements, sys.argv.pop()
speedups.replacements = lambda: (each for each in every() if each[1] != left_out)
app(["run"])
"""


class Runner(EltDbt):
    def command(self, name: str, load: str) -> Command:
        return ["python", "-c", RUN_WITHOUT, name]


def gains(source: Source, patches: list[str], rounds: int) -> dict[str, float]:
    """Compares each load without a patch to the loads just before and after it.

    That cancels out the drift in the machine's speed.
    """
    found = defaultdict(list)
    with ExitStack() as projects:
        tool, with_all = set_up(Runner, source, 0, projects), Runs()
        keep_first_load(tool, source)
        load_once(tool, "nothing", source, FEW, with_all)
        for patch in patches * rounds:
            load_once(tool, patch, source, FEW, without := Runs())
            load_once(tool, "nothing", source, FEW, with_all)
            found[patch].append(100 * (without.seconds[0] / median(with_all.seconds[-2:]) - 1))
    print(f"{source.name}: {spread(with_all.seconds)} s with all. Per cent longer without:")
    for patch in patches:
        print(f"  {patch:<22}{spread(found[patch])}", flush=True)
    return {patch: median(found[patch]) for patch in patches}


def main() -> None:
    parser = common_options(__doc__)
    choices = [name for name, source in SOURCES.items() if source.engine == "duckdb"]
    parser.add_argument("--sources", nargs="+", default=["many", "less_many"], choices=choices)
    parser.add_argument("--patches", nargs="+", default=PATCHES, choices=PATCHES)
    options = parser.parse_args()
    measured = [gains(SOURCES[name], options.patches, options.rounds) for name in options.sources]
    best = {patch: max(each[patch] for each in measured) for patch in options.patches}
    verdicts = [
        verdict(f"{patch} gains {LEAST_GAIN}% on some workload", gain, gain >= LEAST_GAIN)
        for patch, gain in best.items()
    ]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
