"""Compares a first `discover` of 2,000 tables with primary keys to a full `dbt parse`."""

import sys
from statistics import median

from common import COLUMNS, common_options, cost_of, scratch_project, show, verdict

TABLES = 2_000


def measure() -> dict[str, float]:
    columns = ", ".join(f"{name} {type}" for name, (type, _) in COLUMNS.items())
    tables = (f"create table raw.t{n} ({columns}, primary key (id));" for n in range(TABLES))
    with scratch_project("duckdb") as sandbox:
        sandbox.warehouse.execute(f"begin; {''.join(tables)} commit")
        sandbox.configure()
        seconds = {"discover": cost_of(["elt-dbt", "discover"], sandbox.root).seconds}
        stubs = sandbox.root.glob("models/elt/s/*.sql")
        if sum('unique_key=["id"]' in stub.read_text() for stub in stubs) != TABLES:
            raise SystemExit("Not every table has a stub with its key.")
        parse = cost_of(["dbt", "parse", "--no-partial-parse"], sandbox.root)
        return {"dbt parse": parse.seconds} | seconds


def main() -> None:
    rounds = [measure() for _ in range(common_options(__doc__).parse_known_args()[0].rounds)]
    times = {name: [each[name] for each in rounds] for name in rounds[0]}
    print(f"{TABLES:,} tables, time as a multiple of the parse's")
    for name, seconds in times.items():
        show(name, seconds, median(seconds) / median(times["dbt parse"]))
    ratio = median(times["discover"]) / median(times["dbt parse"])
    sys.exit(not verdict("seconds of discover to dbt parse, at most 3", ratio, ratio <= 3))


if __name__ == "__main__":
    main()
