"""Compares detect_deletes and CDC with a full read, when 0.1% of a PostgreSQL table changes."""

import statistics
from collections import defaultdict
from contextlib import ExitStack
from typing import Any

from common import (
    COLUMNS,
    common_options,
    cost_of,
    create_tables,
    rows_sql,
    scratch_project,
    settle,
    show,
    verdict,
)
from support.projects import Sandbox
from support.sources import discover, postgres_url
from support.warehouses import Postgres, Warehouse, postgres_server

# Each variant's settings, and the least speedup over the full read that it must reach.
VARIANTS: dict[str, tuple[dict[str, Any], float | None]] = {
    "full": ({}, None),
    "detect_deletes": ({"load": "incremental", "watermark": "seen", "detect_deletes": True}, 2),
    "capture": ({"capture": "log"}, 4),
}
IS_OPEN = "valid_to = '2999-12-31'"
Digest = tuple[int, int]  # a row count, and the sum of the rows' hashes


def digest(database: Warehouse, rows: str) -> Digest:
    """A digest that is equal in DuckDB and PostgreSQL. Only floats need converting for that."""
    values = [f"({name} * 2)::bigint" if name == "score" else name for name in COLUMNS]
    texts = ", ".join(f"coalesce(({value})::text, '-')" for value in values)
    digits = f"left(md5(concat_ws('|', {texts})), 8)"
    as_number = (
        "('0x' || {})::bigint" if database.name == "duckdb" else "('x' || {})::bit(32)::bigint"
    )
    select = f"select count(*), coalesce(sum({as_number.format(digits)}), 0) from {rows}"
    count, total = database.rows(select)[0]
    return count, int(total)


def change_source(source: Postgres, rows: int, number: int) -> Digest:
    """Updates 8 rows in every 10,000, deletes one and adds one.

    Returns the digest of the versions that the next load must close.
    """
    place, now = "id % 10000 - 10 * " + str(number), f"timestamp '2024-01-01' + '{number} days'"
    closing = digest(source, f"raw.t0 where id <= {rows} and {place} between 0 and 8")
    first = rows + number * rows // 10000
    source.execute(
        f"delete from raw.t0 where id <= {rows} and {place} = 8;"
        f" insert into raw.t0 {rows_sql(first + 1, first + rows // 10000)};"
        f" update raw.t0 set revision = revision + 1, seen = {now}"
        f" where id > {first} or id <= {rows} and {place} between 0 and 7"
    )
    settle(source)
    return closing


def check_history(sandbox: Sandbox, name: str, rows: Digest, closing: Digest) -> None:
    history, warehouse = "ods.s_t0_hist", sandbox.warehouse
    before = "select as_of from ods.elt_loads order by load_number desc limit 1 offset 1"
    if digest(warehouse, f"{history} where {IS_OPEN}") != rows:
        raise SystemExit(f"The open versions of {name} are not the source's rows.")
    if digest(warehouse, f"{history} where not {IS_OPEN} and valid_to > ({before})") != closing:
        raise SystemExit(f"The closed versions of {name} are not the rows that changed.")


def load_first(sandbox: Sandbox, source: Postgres, **settings: Any) -> None:
    discover(sandbox, url=postgres_url(source), schema="raw", **settings)
    if "capture" in settings:
        cost_of(["elt-dbt", "capture", "s", "--setup", "--yes"], sandbox.root)
    cost_of(["elt-dbt", "run"], sandbox.root)


def load_backlog(port: int, changes: int) -> bool:
    """Captures one large transaction, and checks the peak memory.

    The warehouse is PostgreSQL, so that DuckDB's memory does not count as the runner's.
    """
    source = new_source(port, changes)
    with scratch_project("postgres", port) as sandbox:
        load_first(sandbox, source, capture="log")
        source.execute("update raw.t0 set revision = revision + 1")
        cost = cost_of(["elt-dbt", "run"], sandbox.root)
        found = [digest(sandbox.warehouse, f"ods.s_t0_hist where {IS_OPEN}")]
        found.append(sandbox.warehouse.value("select max(rows_changed) from ods.elt_loads"))
        modes = sandbox.warehouse.rows("select load_mode from ods.elt_loads order by load_number")
    if found != [digest(source, "raw.t0"), changes] or modes != [("full",), ("capture",)]:
        raise SystemExit("The backlog was not captured as it was written.")
    print(f"A backlog of {changes:,} changes: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
    return verdict("It takes under 1 GB", cost.megabytes / 1000, cost.megabytes < 1000)


def new_source(port: int, rows: int) -> Postgres:
    source = Postgres(port)
    source.execute("create schema raw")
    create_tables(source, 1, rows)
    source.execute("alter table raw.t0 add primary key (id)")
    return source


def compare(projects: dict[str, Sandbox], source: Postgres, rows: int, rounds: int) -> bool:
    """Each round changes other rows, and every variant then loads them."""
    for name, sandbox in projects.items():
        load_first(sandbox, source, **VARIANTS[name][0])
    times, peaks = defaultdict(list), defaultdict(list)
    for number in range(rounds):
        closing = change_source(source, rows, number)
        expected = digest(source, "raw.t0")
        for name, sandbox in projects.items():
            cost = cost_of(["elt-dbt", "run"], sandbox.root)
            times[name].append(cost.seconds)
            peaks[name].append(cost.megabytes)
            check_history(sandbox, name, expected, closing)
    print(f"{rows:,} rows from PostgreSQL into DuckDB, 0.1% changed")
    ratios = {n: statistics.median(times["full"]) / statistics.median(times[n]) for n in times}
    for name, seconds in times.items():
        show(name, seconds, ratios[name], f"{max(peaks[name]):.0f} MB at most")
    verdicts = [
        verdict(f"{name} is at least {least} times as fast", ratios[name], ratios[name] >= least)
        for name, (_, least) in VARIANTS.items()
        if least
    ]
    return all(verdicts)


def main() -> None:
    parser = common_options(__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--backlog", type=int, default=1_000_000)
    options = parser.parse_known_args()[0]
    with postgres_server("fsync=off", "wal_level=logical") as port, ExitStack() as cleanup:
        projects = {name: cleanup.enter_context(scratch_project("duckdb")) for name in VARIANTS}
        is_fast = compare(projects, new_source(port, options.rows), options.rows, options.rounds)
        if not (load_backlog(port, options.backlog) and is_fast):
            raise SystemExit(1)


if __name__ == "__main__":
    main()
