"""Extracts a table from PostgreSQL into Parquet files, with elt-dbt and with dlt."""

import os
import pty
import shutil
import statistics
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pyarrow import parquet

from common import Cost, common_options, cost_of, create_tables, scratch_project, show
from support.projects import Sandbox
from support.sources import discover, postgres_url
from support.warehouses import Postgres, postgres_server
from tools import Command, peer_python

# Only dlt's extract step is timed. It writes Parquet files, which its later steps would just move.
DLT = """
import sys, dlt
from dlt.sources.sql_database import sql_database
source = sql_database(sys.argv[1], "raw", table_names=["t0"], backend="pyarrow", chunk_size=100_000)
dlt.pipeline("extract", pipelines_dir="lake", destination="dummy", progress="log").extract(source)
"""


def read_screen(screen: int) -> bytes:
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", 0) as stream:
        while text := stream.read(65536):
            shown += text
    return shown


def measure(command: Command, root: Path, rows: int) -> tuple[Cost, bytes]:
    """Runs the command in a terminal. Returns its cost and its output."""
    shutil.rmtree(root / "lake", ignore_errors=True)
    screen, terminal = pty.openpty()
    with ThreadPoolExecutor() as pool, os.fdopen(terminal):
        shown = pool.submit(read_screen, screen)
        cost = cost_of(command, root, terminal)
    landed = sum(parquet.read_metadata(path).num_rows for path in root.rglob("*.parquet"))
    if landed != rows:
        raise SystemExit(f"{command[0]} landed {landed} of {rows} rows.")
    return cost, shown.result()


def compare(sandbox: Sandbox, source: Postgres, rows: int, rounds: int) -> None:
    source.execute("create schema raw")
    create_tables(source, 1, rows)
    url = postgres_url(source)
    discover(sandbox, url=url, schema="raw", key="id")
    commands: dict[str, Command] = {
        "dlt": [peer_python("dlt"), "-c", DLT, url.replace(":", "+psycopg2:", 1)],
        "elt-dbt": ["elt-dbt", "run", "--land-only"],
    }
    times, peaks = defaultdict(list), defaultdict(list)
    for name in [*commands] * rounds:
        cost, shown = measure(commands[name], sandbox.root, rows)
        times[name].append(cost.seconds)
        peaks[name].append(cost.megabytes)
    if b"extracting s_t0_hist" not in shown:
        raise SystemExit("elt-dbt showed no progress bar.")
    print(f"{rows:,} rows from PostgreSQL")
    for name, seconds in times.items():
        ratio = statistics.median(times["dlt"]) / statistics.median(seconds)
        show(name, seconds, ratio, f"{max(peaks[name]):.0f} MB at most")


def main() -> None:
    rounds = common_options(__doc__).parse_known_args()[0].rounds
    with postgres_server("fsync=off") as port:
        for rows in (500_000, 5_000_000):
            with scratch_project("duckdb") as sandbox:
                compare(sandbox, Postgres(port), rows, rounds)


if __name__ == "__main__":
    main()
