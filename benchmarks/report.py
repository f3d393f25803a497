"""The figures of the load benchmark, and the targets that they must meet."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

from common import Cost, show, spread, verdict
from workloads import FEW, SOURCES, Load, Source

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
# The least ratio of a peer's figure to ours, with 1% changed.
TARGETS = [
    ("big", SNAPSHOT, "seconds", 1.6),
    ("big", SNAPSHOT, "megabytes", 2),
    ("big", "dlt", "seconds", 1),
    ("big", "SQLMesh", "seconds", 1),
    ("many", SNAPSHOT, "seconds", 1.6),
    ("postgres", SNAPSHOT, "in_sql", 3),
]


def is_in_a_target(source: Source, load: Load, tool: str) -> bool:
    peers = [peer for name, peer, *_ in TARGETS if (SOURCES[name], FEW) == (source, load)]
    return tool in (OURS, SNAPSHOT, *peers)


def show_workload(source: Source, load: Load, runs: dict[str, Runs]) -> None:
    print(f"{source.name}, {load.name}")
    baseline = median(next(iter(runs.values())).seconds)
    for name, own in runs.items():
        in_sql = f", {spread(own.in_sql)} s in SQL" if source.engine == "postgres" else ""
        more = f"{spread(own.megabytes, 0)} MB{in_sql}"
        show(name, own.seconds, baseline / median(own.seconds), more)


def check_targets(results: Results) -> bool:
    """Of those whose workloads and tools have run."""
    print("Targets")
    verdicts = list(_verdicts(results))
    return all(verdicts)


def _verdicts(results: Results) -> Iterator[bool]:
    least = [((SOURCES[source], FEW), *rest) for source, *rest in TARGETS]
    least += [(workload, SNAPSHOT, "seconds", 1) for workload in results]
    for (source, load), peer, figure, limit in least:
        runs = results.get((source, load), {})
        if {peer, OURS} <= runs.keys():
            ratio = median(getattr(runs[peer], figure)) / median(getattr(runs[OURS], figure))
            target = f"{source.name}, {load.name}: {figure} of {peer} to ours, at least {limit}"
            yield verdict(target, ratio, ratio >= limit)
    for size in ("big", "many"):
        large, small = SOURCES[size], SOURCES[f"less_{size}"]
        times = [results.get((source, FEW), {}).get(OURS) for source in (large, small)]
        if all(times):
            ratio = median(times[0].seconds) / median(times[1].seconds)
            yield verdict(
                f"seconds for {large.name} to {small.name}, at most 12", ratio, ratio <= 12
            )
