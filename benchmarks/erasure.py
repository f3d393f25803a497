"""Erases one key from a large history with many archived batches, few of which hold the key."""

import os
import pty
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path

import duckdb

from common import Cost, common_options, cost_of, rows_sql, scratch_project, verdict
from elt_dbt.config import Lake
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.manifest import LandedColumn, Loaded, new_id
from elt_dbt.lake.parts import write_parts
from elt_dbt.lake.storage import open_lake
from extract import read_screen
from support.projects import Sandbox
from support.sources import discover
from support.warehouses import postgres_server

KEY = 7
EVERY = 25  # one in this many of the earlier batches holds the key


def load_history(sandbox: Sandbox, rows: int) -> None:
    """Creates the history with one real load, whose batch has every row."""
    (sandbox.root / "in").mkdir()
    duckdb.sql(rows_sql(1, rows)).write_parquet(str(sandbox.root / "in/t.parquet"))
    discover(sandbox, path="in", key="id", load="incremental")
    cost_of(["elt-dbt", "run"], sandbox.root)


def add_batches(archive: TableArchive, batches: int, rows: int) -> None:
    """Writes earlier batches straight into the archive, since loading them would take long."""
    newest = archive.archived()[0].manifest
    for number in range(batches):
        first = 1 if number % EVERY == 0 else KEY + 1 + number * rows
        as_of = newest.as_of - timedelta(days=batches - number)
        id, parts = new_id(as_of), []
        columns = [LandedColumn(name=each.name, type=each.type) for each in newest.columns]
        table = duckdb.sql(rows_sql(first, first + rows - 1)).to_arrow_table()
        for part, path in write_parts([table], columns, Lake(), id):
            archive.store.write(f"{archive.latest(newest.extract)}/{part.name}", path)
            parts.append(part)
        label = {"id": id, "as_of": as_of, "columns": columns, "files": parts, "rows": rows}
        landing = archive.publish([newest.model_copy(update=label)])
        archive.keep(landing, str(uuid.uuid4()), Loaded(target=newest.target))


def lake_files(root: Path) -> dict[Path, tuple[int, int]]:
    """For each Parquet file in the lake, its row count and how many of its rows have the key."""
    counts = f"filename, count(*), count(*) filter (id = {KEY})"
    found = duckdb.sql(f"select {counts} from '{root}/lake/**/*.parquet' group by 1").fetchall()
    return {Path(name): (rows, selected) for name, rows, selected in found}


def erase(root: Path) -> tuple[Cost, bytes]:
    """Runs erase in a terminal. Returns its cost and its output."""
    command = ["elt-dbt", "erase", "s_t_hist", "--key", str(KEY), "--yes"]
    screen, terminal = pty.openpty()
    with ThreadPoolExecutor() as pool, os.fdopen(terminal):
        shown = pool.submit(read_screen, screen)
        cost = cost_of(command, root, terminal)
    return cost, shown.result()


def measure(sandbox: Sandbox, rows: int, batches: int) -> bool:
    load_history(sandbox, rows)
    add_batches(TableArchive(open_lake(Lake(), sandbox.root), "s_t"), batches - 1, rows // batches)
    before = lake_files(sandbox.root)
    cost, shown = erase(sandbox.root)
    after = lake_files(sandbox.root)

    total, selected = map(sum, zip(*before.values(), strict=True))
    left = sandbox.warehouse.rows(f"select count(*), count(nullif(id, {KEY})) from ods.s_t_hist")
    in_lake = [*map(sum, zip(*after.values(), strict=True))]
    if left != [(rows - 1, rows - 1)] or in_lake != [total - selected, 0]:
        raise SystemExit("The history and the lake have not lost just the rows of that key.")
    holding = {path for path, (_, found) in before.items() if found}
    rewritten = before.keys() - after.keys()
    steps = len({*re.findall(rb"(\d+/\d+)[^\r\n]*? files, (\w+) in the lake", shown)})
    print(
        f"{sandbox.warehouse.name}, {rows:,} rows and {batches} batches: {cost.seconds:.1f} s,"
        f" {cost.megabytes:.0f} MB, {len(rewritten)} of {len(before)} files rewritten"
    )
    verdicts = [
        verdict("Only the files that hold it are rewritten", len(rewritten), rewritten == holding),
        verdict("The progress bar shows several steps", steps, steps > 2),
        verdict("It takes under 1 GB", cost.megabytes / 1000, cost.megabytes < 1000),
    ]
    return all(verdicts)


def main() -> None:
    parser = common_options(__doc__)
    parser.set_defaults(engines=["duckdb"])  # DuckDB's memory counts as the command's
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--batches", type=int, default=100)
    options, verdicts = parser.parse_known_args()[0], []
    for engine in options.engines:
        server = postgres_server("fsync=off") if engine == "postgres" else nullcontext()
        with server as port, scratch_project(engine, port) as sandbox:
            verdicts.append(measure(sandbox, options.rows, options.batches))
    if not all(verdicts):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
