"""Makes first_release.tar.xz: a project, its warehouse and its lake, as commit a9a7397 left them.

The archive never changes, since users' projects do not. It was made with

    python tests/upgrade/first_release.py <the elt-dbt program of that commit>
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import duckdb

ARCHIVE = Path(__file__).with_suffix(".tar.xz")
WAREHOUSE = "warehouse.duckdb"
# What every source holds on each day of January 2024.
DAYS = {
    1: [(1, "a"), (2, "b"), (3, "c")],
    2: [(1, "a"), (2, "B"), (3, "c"), (4, "d")],
    3: [(1, "A"), (2, "B"), (4, "d")],
    4: [(1, "A"), (2, "B"), (4, "D"), (5, "e")],
    5: [(1, "A"), (3, "c"), (4, "D"), (5, "E")],
}
FILES = {
    "elt.yml": """\
sources:
  shop: {schema: raw, key: id}
  vendor: {path: incoming, key: id}
""",
    "profiles.yml": f"""\
shop:
  target: dev
  outputs:
    dev: {{type: duckdb, path: {WAREHOUSE}, schema: ods, threads: 2}}
""",
}
DIMENSION = """\
{{ config(materialized="dimension_t2", unique_key="id", meta={"elt_from_history": true}) }}

select * from {{ ref("shop_customers_hist") }}
"""


def fill_sources(root, day):
    """Two tables in the warehouse, a file that is overwritten, and a folder of dated files."""
    with duckdb.connect(root / WAREHOUSE) as warehouse:
        warehouse.execute("create schema if not exists raw")
        for table in ("customers", "orders"):
            warehouse.execute(f"create or replace table raw.{table} (id int, v text)")
            warehouse.executemany(f"insert into raw.{table} values (?, ?)", DAYS[day])
    (root / "incoming/prices").mkdir(parents=True, exist_ok=True)
    for name in ("rates.csv", f"prices/2024-01-0{day}.csv"):
        rows = [("id", "v"), *DAYS[day]]
        (root / "incoming" / name).write_text("".join(f"{id},{v}\n" for id, v in rows))


def play(program, root):
    """Loads days 1 to 3, undoes day 3 for two tables, and lands day 4 without loading it."""

    def elt_dbt(*arguments):
        subprocess.run([program, *arguments], cwd=root, check=True)

    elt_dbt("init")
    for name, text in FILES.items():
        (root / name).write_text(text)
    fill_sources(root, 1)
    elt_dbt("discover")
    (root / "models/customer_dim.sql").write_text(DIMENSION)
    for day in (1, 2, 3):
        fill_sources(root, day)
        elt_dbt("run", "--as-of", f"2024-01-0{day}")
    elt_dbt("undo", "--yes", "--select", "shop_orders_hist", "vendor_rates_hist")
    fill_sources(root, 4)
    elt_dbt("run", "--as-of", "2024-01-04", "--land-only")


def portable(member):
    """Leaves out dbt's own output and the file owners, which would identify this machine."""
    if Path(member.name).name in ("target", "logs", ".user.yml", ".elt-dbt"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


if __name__ == "__main__":
    os.environ["DO_NOT_TRACK"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        (project := Path(folder, "shop")).mkdir()
        play(Path(sys.argv[1]).absolute(), project)
        with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
            archive.add(project, "shop", filter=portable)
