"""Helpers that create external sources and inspect the lake."""

import gc
import io
import json
import sqlite3
import time
import warnings
from contextlib import closing, contextmanager
from pathlib import Path

import openpyxl
from pyarrow import parquet

from elt_dbt.config import Column, Extract, Source
from elt_dbt.lake.manifest import KEY_ONLY
from elt_dbt.lake.storage import open_store
from elt_dbt.sources.connectors import connect
from elt_dbt.sources.reader import LowerBound
from elt_dbt.sources.shape import Shape


def postgres_url(database):
    return f"postgresql://postgres:dummy@127.0.0.1:{database.port}/{database.database}"


def read_table(url, table="t", bound=None, **extract):
    """Extracts a table without dbt, and returns the types and rows that would land."""
    extract = Extract(**extract)
    with connect("s", Source(url=url), Path()).open(table, extract) as reader:
        shape = Shape(extract, keep=list)
        rows = [row for batch in shape.batches(reader, bound) for row in batch.to_pylist()]
        return shape.types(reader), rows


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def nothing_printed(caplog, capfd):
    """Asserts that the block, and the garbage that it leaves, logs and warns of nothing."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        yield
        gc.collect()
    printed = caplog.text, capfd.readouterr().err, [str(w.message) for w in warned]
    assert printed == ("", "", []), printed


def assert_keys_come_with_exact_rows(url, table="t", **extract):
    """Checks an extract under detect_deletes, on a table with the ids 1 and 2.

    Rows at or above the lower bound must equal those of a full read. The others must have only
    their key.
    """
    whole = read_table(url, table, **extract)[1]
    first, second = (
        read_table(url, table, LowerBound("id", "bigint", lowest, Column(), ("id",)), **extract)[1]
        for lowest in (1, 2)
    )
    assert first == [row | {KEY_ONLY: None} for row in whole]
    assert second == [first[1], dict.fromkeys(whole[0]) | {"id": 1, KEY_ONLY: 1}]


def put(sandbox, files):
    write_files(sandbox.root, files)


def write_files(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def in_sqlite(sandbox, script, file="db.sqlite"):
    """Runs the statements, and returns that database's URL."""
    with closing(sqlite3.connect(sandbox.root / file)) as database:
        database.executescript(script)
    return f"sqlite:///{file}"


def parquet_bytes(table, **options):
    parquet.write_table(table, content := io.BytesIO(), **options)
    return content.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def workbook_of_cells(**sheets):
    """A workbook whose sheets map cell names to values. A cell with None gets only a format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for cell, value in cells.items():
            sheet[cell], sheet[cell].number_format = value, "0"
    book.save(content := io.BytesIO())
    return content.getvalue()


def discover(sandbox, lake=None, **source):
    """Discovers the source `s`, and returns its tables by their own names."""
    sandbox.write("elt.yml", {"sources": {"s": source}, "lake": lake})
    return {table.table: table for table in sandbox.project.discover().tables}


class LakeView:
    def __init__(self, sandbox, url="lake"):
        self.store = open_store(url, {}, sandbox.root, "the lake")

    def keys(self, table, state=""):
        keys = (file.key for file in self.store.files_below(f"s_{table}"))
        return sorted(key for key in keys if key.split("/")[2].startswith(state))

    def manifests(self, table, state=""):
        """The manifests by folder, oldest first."""
        found = {
            str(Path(key).parent): json.loads(self.store.read(key))
            for key in self.keys(table, state)
            if key.endswith("manifest.json")
        }
        return dict(sorted(found.items(), key=lambda item: item[1]["id"]))

    def newest(self, table):
        """The types and the rows of a table's newest landing."""
        folder, manifest = self.manifests(table).popitem()
        parts = (self.store.read(f"{folder}/{part['name']}") for part in manifest["files"])
        rows = [row for part in parts for row in parquet.read_table(io.BytesIO(part)).to_pylist()]
        return {column["name"]: column["type"] for column in manifest["columns"]}, rows
