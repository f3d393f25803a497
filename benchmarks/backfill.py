"""Compares a backfill of 61 dated files with a backfill of a single file."""

import shutil
import sys
from datetime import date, timedelta
from statistics import median

from common import common_options, cost_of, rows_sql, scratch_project, show, verdict
from support.projects import Sandbox
from support.sources import discover

FILES, ROWS, CHANGED = 61, 500, 5


def write_files(sandbox: Sandbox, files: int) -> None:
    """Writes a file for each day, in which a few more rows have changed. No row changes twice."""
    (sandbox.root / "in").mkdir()
    for number in range(files):
        path = sandbox.root / f"in/t_{date(2024, 1, 1) + timedelta(number)}.csv"
        revision = f"(id <= {number * CHANGED})::int as revision"
        select = f"select * replace ({revision}) from ({rows_sql(1, ROWS)})"
        sandbox.warehouse.execute(f"copy ({select}) to '{path}'")


def check_history(sandbox: Sandbox, files: int) -> None:
    day = f"timestamp '2024-01-01' + to_days(ceil(id::int / {CHANGED})::int)"
    found = sandbox.warehouse.rows(
        "select count(*), count(*) filter (valid_to = '2999-12-31'),"
        f" count(*) filter (if(revision = '1', valid_from, valid_to) = {day}) from ods.s_t_hist"
    )
    changes = (files - 1) * CHANGED
    batches = sandbox.warehouse.value("select count(distinct batch) from ods.elt_loads")
    if (found, batches) != ([(ROWS + changes, ROWS, 2 * changes)], files):
        raise SystemExit(f"The history of {files} files is wrong, or they share a batch.")


def backfill(sandbox: Sandbox, files: int) -> float:
    sandbox.warehouse.restore()
    shutil.rmtree(sandbox.root / "lake", ignore_errors=True)
    seconds = cost_of(["elt-dbt", "backfill", "s"], sandbox.root).seconds
    check_history(sandbox, files)
    return seconds


def main() -> None:
    rounds = common_options(__doc__).parse_known_args()[0].rounds
    with scratch_project("duckdb") as one, scratch_project("duckdb") as many:
        projects = {1: one, FILES: many}
        for files, sandbox in projects.items():
            write_files(sandbox, files)
            discover(sandbox, path="in", key="id")
            sandbox.warehouse.save()
            cost_of(["dbt", "parse"], sandbox.root)
        times = [[backfill(each, n) for n, each in projects.items()] for _ in range(rounds)]
    single, all_files = zip(*times, strict=True)
    ratio = median(all_files) / median(single)
    print(f"Backfill of dated files of {ROWS} rows")
    show("1 file", single, 1)
    show(f"{FILES} files", all_files, ratio)
    sys.exit(not verdict(f"seconds for {FILES} files to one, at most 3", ratio, ratio <= 3))


if __name__ == "__main__":
    main()
