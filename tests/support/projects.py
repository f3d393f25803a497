"""A user's project in a scratch folder."""

import os
import re
import subprocess
import sys
from copy import copy
from datetime import datetime
from pathlib import Path

import yaml
from typer.testing import CliRunner

from elt_dbt.cli import app
from elt_dbt.commands.init import init
from elt_dbt.project import InternalProject

REPOSITORY = Path(__file__).parents[2]
PROGRAMS = Path(sys.executable).parent
BEGINNING, OPEN = datetime(1900, 1, 1), datetime(2999, 12, 31)


def day(number):
    return datetime(2024, 1, number)


def model(select, **config):
    arguments = ", ".join(f"{name}={value!r}" for name, value in config.items())
    return f"{{{{ config({arguments}) }}}}\n{select}\n"


def history_model(select, **config):
    return model(select, materialized="ods_history", **config)


class Sandbox:
    """A dbt project whose sources are in the schema raw, and whose histories go to ods."""

    def __init__(self, root, warehouse, is_new=True, package=None):
        """With `package`, that folder is installed as elt_dbt, and init vendors no copy."""
        self.root, self.warehouse = root, warehouse
        if package:
            self.write("packages.yml", {"packages": [{"local": str(package)}]})
            (root / "dbt_packages").mkdir()
            (root / "dbt_packages/elt_dbt").symlink_to(package)
        init(root, None)
        flags = {"state_modified_compare_more_unrendered_values": True}
        self.write("dbt_project.yml", {"name": "sandbox", "profile": "sandbox", "flags": flags})
        self.connect()
        if is_new:
            warehouse.execute("create schema raw")
        self.project = InternalProject(root)

    def connect(self, **extra):
        output = {**self.warehouse.profile(), "schema": "ods", "threads": 2, **extra}
        self.write("profiles.yml", {"sandbox": {"target": "test", "outputs": {"test": output}}})

    def other_target(self, name):
        """The same project under a new target, whose histories go to a schema of that name."""
        profiles = yaml.safe_load(self.read("profiles.yml"))
        outputs = profiles["sandbox"]["outputs"]
        outputs[name] = outputs["test"] | {"schema": name}
        self.write("profiles.yml", profiles)
        other = copy(self)
        other.project = InternalProject(self.root, target=name)
        return other

    def set_zone(self, zone):
        self.warehouse.set_zone(zone)
        self.connect()

    def write(self, path, content):
        text = content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False)
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(self.warehouse.localize(text), "utf-8")

    def read(self, path):
        return (self.root / path).read_text("utf-8")

    def configure(self, **source):
        self.write("elt.yml", {"sources": {"s": {"schema": "raw", **source}}})

    def discover(self, **source):
        """Discovers the source `s`, and returns its tables by their own names."""
        if source:
            self.configure(**source)
        return {self.warehouse.test_name(t.table): t for t in self.project.discover().tables}

    def run(self, number=None, **arguments):
        """Loads as of that day, and returns each table's result by name, without s_ and _hist."""
        return by_name(self.project.run(as_of=number and day(number), **arguments))

    def plan(self, number=None, **arguments):
        return by_name(self.project.plan(as_of=number and day(number), **arguments))

    def backfill(self, **arguments):
        return by_name(self.project.backfill("s", **arguments))

    def status(self):
        return by_name(self.project.status())

    def versions(self, table, schema="ods"):
        """A history's versions as (id, v, start day, end day). The end is None while open."""
        rows = self.warehouse.rows(
            f"select id, v, valid_from, valid_to from {schema}.s_{table}_hist"
        )
        return sorted(
            (str(id), v, start.day, None if end == OPEN else end.day) for id, v, start, end in rows
        )

    def undo(self, *select, batch=None):
        return by_name(self.project.undo(select=select or None, batch=batch, confirm=True))

    def verify(self, *select, source=False):
        return by_name(self.project.verify(select=select, source=source))

    def dbt(self, *command):
        """Runs dbt in this process, through the runner. Returns the results by node name."""
        results = self.project._dbt.invoke(command).results
        return {result.node.name: result for result in results}

    def plain_dbt(self, command, *flags, parses=False):
        """Runs unpatched dbt in a subprocess, asserts that it succeeds, and returns its output."""
        is_spared = command == "build" and not parses
        process = self.start_build(*flags) if is_spared else self.start("dbt", command, *flags)
        output = process.communicate()[0]
        assert process.returncode == 0, output
        return output

    def start_build(self, *flags):
        """Starts dbt build in another process. Parsing here first lets it skip a full parse."""
        self.project._dbt.invoke(["parse", *flags])
        return self.start("dbt", "build", *flags)

    def cli(self, *arguments, typed=None):
        arguments = [*arguments, "--project-dir", str(self.root)]
        return CliRunner().invoke(app, arguments, typed, catch_exceptions=False)

    def start(self, program, *arguments):
        self.warehouse.release()
        return subprocess.Popen(
            [PROGRAMS / program, *arguments],
            env=os.environ | {"DBT_WRITE_JSON": "true"},
            cwd=self.root,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )


def by_name(result):
    return {table.name.removeprefix("s_").removesuffix("_hist"): table for table in result.tables}


def outcome(result):
    """The parts of a result in which a plan and a run must agree."""
    status = "loaded" if result.status == "planned" else result.status
    return status, counts(result), result.message


def warnings_of(result):
    """The warnings, except that about an old as-of time, which nearly every test causes."""
    return [warning for warning in result.warnings if "is more than a day ago" not in warning]


def statuses(results):
    return {name: result.status for name, result in results.items()}


def assert_built(results):
    assert {n: r.message for n, r in results.items() if r.status != "success"} == {}


def counts(result):
    return result.new, result.changed, result.deleted, result.identical


def write_examples(sandbox, page, *models):
    """Saves the code blocks of a docs page that begin with a model's file name.

    If `models` are given, the other blocks are left out.
    """
    text = (REPOSITORY / "docs" / page).read_text()
    for path, content in re.findall(r"```\w+\n(?:--|#) (models/\S+)\n(.*?)```", text, re.S):
        if not models or Path(path).stem in models:
            sandbox.write(path, content)
