"""What the benchmarks share: their table, their options, their clock and their output."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.projects import PROGRAMS, Sandbox
from support.warehouses import DuckDb, Postgres, Warehouse

ENGINES = ["duckdb", "postgres"]
# Each column's type, and the SQL for its value in the row `id`.
COLUMNS = {
    "id": ("bigint", "id"),
    "shop": ("int", "id % 1000"),
    "name": ("text", "'customer ' || id"),
    "token": ("text", "md5(id::text)"),
    "amount": ("decimal(12, 2)", "id % 977"),
    "score": ("double precision", "id * 1.5"),
    "joined": ("date", "date '2020-01-01' + (id % 999)::int"),
    "active": ("boolean", "id % 2 = 0"),
    "seen": ("timestamp", "timestamp '2020-01-01' + id * interval '1 second'"),
    "note": ("text", "nullif('note ' || id % 10, 'note 0')"),
    "city": ("text", "'city ' || id % 200"),
    "revision": ("int", "0"),
}
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
}
# A child inherits its parent's peak memory figure, so this small process starts the command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""


@dataclass
class Cost:
    seconds: float
    megabytes: float


def common_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--engines", nargs="+", default=ENGINES, choices=ENGINES)
    return parser


@contextmanager
def scratch_project(engine: str, port: int | None = None) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="elt-bench-") as folder:
        root = Path(folder, "project")
        yield Sandbox(root, Postgres(port) if engine == "postgres" else DuckDb(root))


def columns_of(width: int) -> dict[str, tuple[str, str]]:
    """The usual columns, repeated under further names up to that width."""
    others = [name for name in COLUMNS if name != "id"] * width
    extra = enumerate(others[: width - len(COLUMNS)])
    return COLUMNS | {f"{name}_{number}": COLUMNS[name] for number, name in extra}


def rows_sql(first: int, last: int, width: int = len(COLUMNS)) -> str:
    columns = columns_of(width).items()
    values = ", ".join(f"({value})::{type} as {name}" for name, (type, value) in columns)
    return f"select {values} from generate_series({first}, {last}) as ids(id)"


def create_tables(warehouse: Warehouse, tables: int, rows: int, width: int = len(COLUMNS)) -> None:
    select = rows_sql(1, rows, width)
    for first in range(0, tables, 200):  # PostgreSQL limits the locks of one transaction
        numbers = range(first, min(first + 200, tables))
        warehouse.execute("".join(f"create table raw.t{n} as {select};" for n in numbers))
    settle(warehouse)


def settle(warehouse: Warehouse) -> None:
    """Vacuums and checkpoints now, so that neither happens during the next measurement."""
    if warehouse.name == "postgres":
        warehouse.execute("vacuum analyze")
    warehouse.execute("checkpoint")


def cost_of(command: Sequence[str | Path], root: Path, stream: int | None = None) -> Cost:
    """Measures a program from our environment, or at a full path. Its output goes to `stream`."""
    settings = {**os.environ, **NO_TELEMETRY, "HOME": str(root), "TERM": "xterm"}
    settings.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, PROGRAMS / command[0], *command[1:]],
        cwd=root,
        env=settings,
        text=True,
        stdout=subprocess.PIPE,
        stderr=stream or subprocess.PIPE,
    )
    if done.returncode:
        raise SystemExit(f"{command} failed.\n{(done.stderr or '')[-3000:]}")
    return Cost(*map(float, done.stdout.split()))


def spread(values: Sequence[float], digits: int = 1) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def show(name: str, seconds: Sequence[float], ratio: float, more: str = "") -> None:
    print(f"  {name:<14}{spread(seconds):>22} s {ratio:6.2f}x  {more}".rstrip(), flush=True)


def verdict(target: str, found: float, holds: bool) -> bool:
    print(f"  {'met   ' if holds else 'MISSED'} {found:6.2f}  {target}", flush=True)
    return holds
