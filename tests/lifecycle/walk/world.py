"""The walk's project, with a table of each kind and separate sources for two targets."""

import json
import re
from datetime import UTC, datetime, timedelta

from lifecycle.walk.model import Deltas, States
from support.projects import OPEN
from support.sources import in_sqlite, put
from support.warehouses import table_sql

DAYS_AGO = 500
START = datetime.now(UTC).replace(
    hour=0, minute=0, second=0, microsecond=0, tzinfo=None
) - timedelta(DAYS_AGO)
FUNCTION = """
import json, os, pathlib
def queue():
    yield from json.loads(pathlib.Path(os.environ["PLACE"], "queue.json").read_text())
"""
INCREMENTAL = {"load": "incremental"}
SOURCES = {
    "db": {"url": "sqlite:///{{ env_var('PLACE') }}/db.sqlite"},
    "files": {"path": "{{ env_var('PLACE') }}/in"},
    "api": {"python": "api:queue"},
    "own": {"schema": "raw"},
}
# Each table's source and settings. `marked` has a watermark, `purged` loses its rows after each
# day, and `near` is in the warehouse.
TABLES = {
    "whole": ("db", {}),
    "marked": ("db", INCREMENTAL | {"watermark": "n"}),
    "purged": ("db", {"load": "events", "changed_at": "at"}),
    "delta": ("files", INCREMENTAL),
    "dated": ("files", {}),
    "dated_delta": ("files", INCREMENTAL),
    "queue": ("api", INCREMENTAL),
    "near": ("own", {}),
}


def time_of(day):
    return START + timedelta(day)


def day_of(time):
    return None if time == OPEN else (time - START) / timedelta(1)


class World:
    def __init__(self, sandbox):
        self.sandbox, self.warehouse, self.root = sandbox, sandbox.warehouse, sandbox.root
        self.models = {table: States() for table in ("whole", "dated", "near")}
        self.models["marked"] = States(deletes=False)
        self.models |= {table: Deltas() for table in TABLES if table not in self.models}
        self.names = {table: table for table in TABLES}
        self.settings = {table: dict(settings) for table, (_, settings) in TABLES.items()}
        put(sandbox, {"api.py": FUNCTION})

    def configure(self):
        sources = {
            name: source | {"key": "id", "prefix": "", "tables": {}}
            for name, source in SOURCES.items()
        }
        for table, (source, _) in TABLES.items():
            name = {"name": self.names[table]} if self.names[table] != table else {}
            sources[source]["tables"][table] = self.settings[table] | name
        lake = {"retention_days": "{{ env_var('KEEP', 0) }}"}
        self.sandbox.write("elt.yml", {"sources": sources, "lake": lake})
        return self.sandbox.project.discover()

    def deliver(self, place, table, day, rows, is_wide=False):
        """Writes these keys and values to the table's source for `place`, prod or dev."""
        extra = {"w": "x"} if is_wide else {}
        records = [
            {"id": key, "v": v, "n": int(v), "at": str(time_of(day).date())} | extra
            for key, v in rows.items()
        ]
        records = (
            records
            if table == "purged"
            else [{k: v for k, v in r.items() if k != "at"} for r in records]
        )
        types = {"id": "int", "n": "int", "at": "date"}
        columns = ", ".join(f"{name} {types.get(name, 'text')}" for name in records[0])
        values = [record.values() for record in records]
        (self.root / place).mkdir(exist_ok=True)
        if TABLES[table][0] == "db":
            in_sqlite(self.sandbox, table_sql(table, columns, values), f"{place}/db.sqlite")
        elif table == "near":
            self.warehouse.execute(table_sql("raw.near", columns, values))
        elif table == "queue":
            put(self.sandbox, {f"{place}/queue.json": json.dumps(records)})
        else:
            name = f"{table}/{time_of(day).date()}" if "dated" in table else table
            lines = [",".join(map(str, line)) for line in [records[0], *values]]
            put(self.sandbox, {f"{place}/in/{name}.csv": "\n".join(lines)})

    def files(self, table):
        paths = (self.root / "prod/in" / table).glob("*.csv")
        return {day_of(datetime.fromisoformat(path.stem)): path for path in paths}

    def in_lake(self, table, state="*", pattern="*.parquet"):
        """The days for which the lake has landings of the main target."""
        paths = (self.root / "lake" / self.names[table]).glob(f"*/{state}/**/{pattern}")
        ours = (path for path in paths if '"dev"' not in _manifest(path) and _manifest(path))
        return {
            day_of(datetime.strptime(re.match(r"\d{14}", p.name)[0], "%Y%m%d%H%M%S")) for p in ours
        }

    def versions(self, table, schema="ods"):
        name = f"{self.names[table]}_hist"
        if name not in self.warehouse.tables(schema):
            return []
        rows = self.warehouse.rows(f"select id, v, valid_from, valid_to from {schema}.{name}")
        return [(int(key), v, day_of(start), day_of(end)) for key, v, start, end in rows]

    def unstaged_loads(self):
        """The loads that skipped the stage because their extract was unchanged."""
        if "elt_loads" not in self.warehouse.tables("ods"):
            return set()
        select = "select relation, as_of from ods.elt_loads where column_state like '%is_unstaged%'"
        return set(self.warehouse.rows(select))

    def loaded_days(self, table):
        """The days whose loads are in the history, according to the audit table."""
        if not {"elt_loads", f"{self.names[table]}_hist"} <= set(self.warehouse.tables("ods")):
            return set()
        rows = self.warehouse.rows(
            "select as_of, status, load_number = (column_state ->> 'first_load')::int"
            f" from ods.elt_loads where relation = 'ods.{self.names[table]}_hist'"
            " and load_number > 0 order by load_number"
        )
        days = set()
        for as_of, status, is_first in rows:
            days = (
                days - {day_of(as_of)}
                if status == "undone"
                else {day_of(as_of), *([] if is_first else days)}
            )
        return days


def _manifest(path):
    file = path.with_name("manifest.json")
    return file.read_text() if file.exists() else ""
