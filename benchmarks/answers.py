"""Times `status` and `show` against dbt's own start-up. The commands take turns."""

import statistics

from common import common_options, cost_of, create_tables, scratch_project, settle, show
from support.projects import Sandbox
from support.warehouses import postgres_server

WORKLOADS = {"200 tables of 1,000 rows": (200, 1_000), "1 table of 5M rows": (1, 5_000_000)}
COMMANDS = {
    "dbt parse": "dbt parse",
    "status": "elt-dbt status",
    "story": "elt-dbt show t0 --key 100",
    "as of": "elt-dbt show t0 --as-of 2024-01-01",
    "1% changed": "elt-dbt show t0 --from 2024-01-01",
    "all new": "elt-dbt show t0 --from 2023-01-01",
}


def measure(sandbox: Sandbox, tables: int, rows: int, rounds: int) -> dict[str, list[float]]:
    warehouse = sandbox.warehouse
    create_tables(warehouse, tables, rows)
    sandbox.discover(key="id")
    cost_of(["elt-dbt", "run", "--as-of", "2024-01-01"], sandbox.root)
    warehouse.execute("update raw.t0 set revision = 1 where id % 100 = 0")
    cost_of(["elt-dbt", "run", "--select", "s_t0_hist"], sandbox.root)
    settle(warehouse)
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    for _ in range(rounds):
        for name, command in COMMANDS.items():
            times[name].append(cost_of(command.split(), sandbox.root).seconds)
    return times


def main() -> None:
    options = common_options(__doc__).parse_known_args()[0]
    with postgres_server() as port:
        for engine in options.engines:
            for workload, size in WORKLOADS.items():
                with scratch_project(engine, port) as sandbox:
                    times = measure(sandbox, *size, options.rounds)
                print(f"{engine}, {workload}")
                start_up = statistics.median(times["dbt parse"])
                for name, seconds in times.items():
                    show(name, seconds, statistics.median(seconds) / start_up)


if __name__ == "__main__":
    main()
