"""Compares an incremental load of 100 rows into histories of 1M and of 20M versions."""

from statistics import median

from common import common_options, cost_of, scratch_project, settle, show
from support.projects import Sandbox
from support.warehouses import postgres_server

ROWS, PAST, CHANGED = 1_000_000, 19, 100


def load(sandbox: Sandbox, revision: int) -> float:
    warehouse = sandbox.warehouse
    warehouse.execute(f"update raw.t set revision = {ROWS + revision} where id <= {CHANGED}")
    warehouse.release()
    seconds = cost_of(["elt-dbt", "run"], sandbox.root).seconds
    is_new = f"revision = {ROWS + revision} and valid_to = '2999-12-31'"
    if warehouse.value(f"select count(*) from ods.s_t_hist where {is_new}") != CHANGED:
        raise SystemExit("The history lacks the rows that changed.")
    return seconds


def measure(sandbox: Sandbox, rounds: int) -> None:
    warehouse = sandbox.warehouse
    warehouse.execute(
        "create table raw.t as select id, id as revision, 'customer ' || id as name"
        f" from generate_series(1, {ROWS}) as ids(id)"
    )
    sandbox.discover(key="id", load="incremental", watermark="revision")
    warehouse.release()
    cost_of(["elt-dbt", "run"], sandbox.root)
    settle(warehouse)
    shallow = [load(sandbox, number) for number in range(1, rounds + 1)]
    start = "timestamp '1960-01-01' - years * interval '1 year'"
    warehouse.execute(
        f"insert into ods.s_t_hist select id, -years, name, {start}, {start} + interval '1 year'"
        f" from raw.t, generate_series(1, {PAST}) as past(years)"
    )
    settle(warehouse)
    deep = [load(sandbox, rounds + number) for number in range(1, rounds + 1)]
    print(f"{CHANGED} changed rows of {ROWS:,}, on {warehouse.name}")
    show("1M versions", shallow, 1)
    show("20M versions", deep, median(deep) / median(shallow))


def main() -> None:
    options = common_options(__doc__).parse_known_args()[0]
    with postgres_server() as port:
        for engine in options.engines:
            with scratch_project(engine, port) as sandbox:
                measure(sandbox, options.rounds)


if __name__ == "__main__":
    main()
