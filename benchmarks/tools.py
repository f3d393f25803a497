"""Each tool's project for keeping the history of the tables raw.t0, raw.t1 and so on."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from common import cost_of
from support.projects import Sandbox
from support.sources import postgres_url
from support.warehouses import Postgres

PEERS, THREADS = Path(__file__).with_name("peers"), 4
Command = list[str | Path]


class Tool:
    names: tuple[str, ...]  # of the commands that load this project
    valid_from, valid_to, is_open = "valid_from", "valid_to", "valid_to is null"
    version_id: str | None = None  # a column that no two versions may share

    def __init__(
        self, sandbox: Sandbox, tables: int, columns: list[str], origin: Postgres | None = None
    ) -> None:
        """With an `origin`, the tool reads from it, and the warehouse's copies serve the checks."""
        self.sandbox, self.tables, self.columns = sandbox, tables, columns
        self.warehouse = sandbox.warehouse
        self.profile = self.warehouse.profile()
        self.databases = [self.warehouse, *filter(None, [origin])]
        self.url = origin and postgres_url(origin)

    def save(self) -> None:
        for database in self.databases:
            database.save()
        self._mirror("lake", "lake.saved")

    def restore(self) -> None:
        for database in self.databases:
            database.restore()
        self._mirror("lake.saved", "lake")

    def _mirror(self, original: str, copy: str) -> None:
        shutil.rmtree(self.sandbox.root / copy, ignore_errors=True)
        if (self.sandbox.root / original).exists():
            shutil.copytree(self.sandbox.root / original, self.sandbox.root / copy)

    def open_warehouse(self) -> None:
        """A hook that runs before the source's tables are created."""

    def write_project(self, **profile: object) -> None:
        """A hook that runs after the source's tables are created."""

    def command(self, name: str, load: str) -> Command:
        """The command to time. `load` is "first" or "later"."""
        return [*name.split()]

    @property
    def histories(self) -> list[str]:
        return [f"ods.t{number}" for number in range(self.tables)]

    def remove_our_package(self) -> None:
        (self.sandbox.root / "packages.yml").unlink()
        shutil.rmtree(self.sandbox.root / "dbt_packages")


class EltDbt(Tool):
    names, is_open = ("elt-dbt run", "dbt build"), "valid_to = '2999-12-31'"

    def write_project(self, **profile: object) -> None:
        self.sandbox.connect(threads=THREADS, **profile)
        self.sandbox.configure(key="id", **{"url": self.url} if self.url else {})
        cost_of(["elt-dbt", "discover"], self.sandbox.root)
        cost_of(["dbt", "parse"], self.sandbox.root)

    @property
    def histories(self) -> list[str]:
        return [f"ods.s_t{number}_hist" for number in range(self.tables)]


class Snapshot(Tool):
    names, version_id = ("dbt snapshot",), "dbt_scd_id"
    valid_from, valid_to, is_open = "dbt_valid_from", "dbt_valid_to", "dbt_valid_to is null"

    def write_project(self, **profile: object) -> None:
        self.remove_our_package()
        self.sandbox.connect(threads=THREADS, **profile)
        names = [f"t{number}" for number in range(self.tables)]
        source = {"name": "s", "schema": "raw", "tables": [{"name": name} for name in names]}
        self.sandbox.write("models/sources.yml", {"sources": [source]})
        config = {
            "unique_key": "id",
            "strategy": "check",
            "check_cols": "all",
            "hard_deletes": "invalidate",
        }
        for name in names:
            snapshot = {"name": name, "relation": f"source('s', '{name}')", "config": config}
            self.sandbox.write(f"snapshots/{name}.yml", {"snapshots": [snapshot]})
        cost_of(["dbt", "parse"], self.sandbox.root)


class Dlt(Tool):
    names = ("dlt",)
    valid_from, valid_to, is_open = "_dlt_valid_from", "_dlt_valid_to", "_dlt_valid_to is null"

    def command(self, name: str, load: str) -> Command:
        if load == "first":
            shutil.rmtree(self.sandbox.root / "pipelines", ignore_errors=True)
        script = PEERS / "dlt_scd2.py"
        return [
            peer_python("dlt"),
            script,
            json.dumps(self.profile),
            str(self.tables),
            self.url or "",
        ]


class SqlMesh(Tool):
    names = ("SQLMesh",)

    def open_warehouse(self) -> None:
        """SQLMesh requires DuckDB 1, which cannot read a file that DuckDB 2 has created."""
        if path := self.profile.get("path"):
            Path(path).unlink()
            script = f"import duckdb; duckdb.connect({path!r}).execute('create schema raw')"
            subprocess.run([peer_python("sqlmesh"), "-c", script], check=True)

    def write_project(self, **profile: object) -> None:
        engine, login = self.profile["type"], ("host", "port", "user", "password")
        connection = {
            "type": engine,
            "database": self.profile.get("path") or self.profile["dbname"],
        }
        connection |= {name: self.profile[name] for name in login if name in self.profile}
        defaults = {"dialect": engine, "start": "2024-01-01"}
        self.sandbox.write(
            "config.yaml",
            {"gateways": {"main": {"connection": connection}}, "model_defaults": defaults},
        )
        (self.sandbox.root / "dbt_project.yml").unlink()
        kind = "SCD_TYPE_2_BY_COLUMN (unique_key id, columns *, invalidate_hard_deletes true)"
        for number in range(self.tables):
            self.sandbox.write(
                f"models/t{number}.sql",
                f"MODEL (name ods.t{number}, kind {kind});\n"
                f"select {', '.join(self.columns)} from raw.t{number}",
            )
        cost_of([peer_python("sqlmesh").with_name("sqlmesh"), "migrate"], self.sandbox.root)
        command = [peer_python("sqlmesh").with_name("sqlmesh"), "create_external_models"]
        cost_of(command, self.sandbox.root)

    def command(self, name: str, load: str) -> Command:
        return [peer_python("sqlmesh"), PEERS / "sqlmesh_scd2.py", load]

    @property
    def histories(self) -> list[str]:
        """The tables behind the models' views."""
        stored = {name.split("__")[1]: name for name in self.warehouse.tables("sqlmesh__ods")}
        return ["sqlmesh__ods." + stored[f"t{number}"] for number in range(self.tables)]


class PlainSql(Tool):
    names = ("plain SQL",)

    def command(self, name: str, load: str) -> Command:
        arguments = [json.dumps(self.profile), str(self.tables), load, *self.columns]
        return ["python", PEERS / "plain_sql.py", *arguments]


TOOLS = {name: tool for tool in (Snapshot, EltDbt, Dlt, SqlMesh, PlainSql) for name in tool.names}


def peer_python(peer: str) -> Path:
    """The Makefile makes these environments."""
    return Path(sys.prefix, peer, "bin/python")
