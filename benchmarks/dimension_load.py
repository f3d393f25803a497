"""Compares the second load of a Type 2 dimension and of a history: 1M rows, 1% changed."""

import statistics

from common import common_options, create_tables, scratch_project, settle, show
from support.projects import Sandbox, model
from support.warehouses import postgres_server

ROWS = 1_000_000
# name: the materialization, its SELECT and its settings
MODELS = {
    "history": ("ods_history", "select * from raw.t0", {}),
    "type_2": ("dimension_t2", "select * from raw.t0", {"elt_load": "full"}),
    "fed": ("dimension_t2", "select * from {{ ref('history') }}", {"elt_from_history": True}),
}


def measure(sandbox: Sandbox, rounds: int) -> dict[str, list[float]]:
    """The seconds of each model's own node, so that dbt's start-up does not hide a difference."""
    warehouse, times = sandbox.warehouse, {name: [] for name in MODELS}
    for name, (kind, select, meta) in MODELS.items():
        sandbox.write(
            f"models/{name}.sql", model(select, materialized=kind, unique_key="id", meta=meta)
        )
    create_tables(warehouse, 1, ROWS)
    sandbox.run(1)
    warehouse.execute("update raw.t0 set revision = 1 where id % 100 = 0")
    settle(warehouse)
    warehouse.save()
    for _ in range(rounds):
        warehouse.restore()
        warehouse.execute("checkpoint")
        for name in MODELS:
            result = sandbox.run(2, select=name)[name]
            if result.changed != ROWS // 100:
                raise SystemExit(str(result))
            times[name].append(result.seconds)
    return times


def main() -> None:
    options = common_options(__doc__).parse_known_args()[0]
    with postgres_server() as port:
        for engine in options.engines:
            with scratch_project(engine, port) as sandbox:
                times = measure(sandbox, options.rounds)
            print(f"{engine}, time as a multiple of the history's")
            baseline = statistics.median(times["history"])
            for name, seconds in times.items():
                show(name, seconds, statistics.median(seconds) / baseline)


if __name__ == "__main__":
    main()
