"""The figures of the load benchmark, and the targets that they must meet."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

from common import Cost, show, spread, verdict
from workloads import BUSY, FEW, FIRST, QUIET, SOURCES, Load, Source

OURS, SNAPSHOT = "elt-dbt run", "dbt snapshot"


@dataclass
class Runs:
    seconds: list[float] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)
    in_sql: list[float] = field(default_factory=list)

    def add(self, cost: Cost, in_sql: float) -> None:
        self.seconds.append(cost.seconds)
        self.megabytes.append(cost.megabytes)
        self.in_sql.append(in_sql)


Results = dict[tuple[Source, Load], dict[str, Runs]]
# Each target is a source, a load, a peer, our command, a figure, and the least ratio of the peer's
# figure to ours.
TARGETS = [
    ("big", FIRST, SNAPSHOT, OURS, "seconds", 1 / 1.25),
    ("big", FEW, SNAPSHOT, OURS, "seconds", 1.8),
    ("big", FEW, SNAPSHOT, OURS, "megabytes", 2),
    ("big", FEW, "dlt", OURS, "seconds", 1),
    ("big", FEW, "SQLMesh", OURS, "seconds", 1),
    ("many", FEW, SNAPSHOT, OURS, "seconds", 2),
    ("many", FEW, SNAPSHOT, "dbt build", "seconds", 1),
    ("postgres", FEW, "plain SQL", OURS, "in_sql", 1 / 1.25),
    ("url", QUIET, "dlt", OURS, "seconds", 3),
    ("url", BUSY, "dlt", OURS, "seconds", 1),
]
# In each pair, the first source has ten times the rows or tables of the second.
GROWTH = [("big", "less_big"), ("many", "less_many"), ("more_url", "url")]
MOST_MEGABYTES = {"more_url": 1500}


def is_in_a_target(source: Source, load: Load, tool: str) -> bool:
    named = [each[2:4] for each in TARGETS if (SOURCES[each[0]], each[1]) == (source, load)]
    return tool in (OURS, SNAPSHOT) or any(tool in pair for pair in named)


def show_workload(source: Source, load: Load, runs: dict[str, Runs]) -> None:
    print(f"{source.name}, {load.name}")
    baseline = median(next(iter(runs.values())).seconds)
    for name, own in runs.items():
        in_sql = f", {spread(own.in_sql)} s in SQL" if source.engine == "postgres" else ""
        more = f"{spread(own.megabytes, 0)} MB{in_sql}"
        show(name, own.seconds, baseline / median(own.seconds), more)


def check_targets(results: Results) -> bool:
    """Prints the targets whose workloads and tools have run. Returns whether all are met."""
    print("Targets")
    verdicts = list(_verdicts(results))
    return all(verdicts)


def _verdicts(results: Results) -> Iterator[bool]:
    least = [((SOURCES[source], load), *rest) for source, load, *rest in TARGETS]
    least += [(each, SNAPSHOT, OURS, "seconds", 1) for each in results if each[1] != FIRST]
    for (source, load), peer, ours, figure, limit in least:
        runs = results.get((source, load), {})
        if {peer, ours} <= runs.keys():
            ratio = median(getattr(runs[peer], figure)) / median(getattr(runs[ours], figure))
            target = f"{source.name}, {load.name}: {figure} of {peer} to {ours}, at least {limit}"
            yield verdict(target, ratio, ratio >= limit)
    for large, small in GROWTH:
        if (more := _our_runs(results, large)) and (less := _our_runs(results, small)):
            ratio = median(more.seconds) / median(less.seconds)
            target = f"seconds for {SOURCES[large].name} to {SOURCES[small].name}, at most 12"
            yield verdict(target, ratio, ratio <= 12)
    for name, limit in MOST_MEGABYTES.items():
        if runs := _our_runs(results, name):
            peak = max(runs.megabytes)
            yield verdict(f"{SOURCES[name].name}: megabytes, under {limit}", peak, peak < limit)


def _our_runs(results: Results, name: str) -> Runs | None:
    """Our runs with 1% of the rows changed, or else those of the source's first workload."""
    source = SOURCES[name]
    return results.get((source, FEW if FEW in source.loads else source.loads[0]), {}).get(OURS)
