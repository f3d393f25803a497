"""The steps of `elt-dbt doctor`. A check is skipped only if one that it needs has failed."""

from contextlib import ExitStack
from dataclasses import dataclass

from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.doctor import lake, scratch
from elt_dbt.commands.doctor.report import DoctorResult, Report, versions
from elt_dbt.commands.doctor.self_test import run_self_test
from elt_dbt.commands.doctor.sources import check_source
from elt_dbt.commands.doctor.warehouse import Place, check_schemas
from elt_dbt.config import Lake
from elt_dbt.config.templating.target import Target
from elt_dbt.errors import ConfigError
from elt_dbt.names import counted, first_of
from elt_dbt.results import Progress
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.selection import our_nodes


@dataclass
class _Doctor:
    """Each field with a default is set by its check, and only if that check passes."""

    report: Report
    given: Dbt  # with the user's flags
    cleanup: ExitStack
    target: Target | None = None
    context: CommandContext | None = None
    project: Dbt | None = None
    connected: Dbt | None = None
    place: Place = ("", "")
    lake: Lake | None = None  # None if the project needs no lake
    is_lake_sound: bool = False

    def check_profile(self) -> None:
        with self.report.checking("profile"):
            self.target = scratch.read_profile(self.given)
            self.report.add("profile", "ok", f"The target is {self.target.name}.")

    def check_settings(self) -> None:
        with self.report.checking("settings"):
            context = CommandContext(self.given)
            sources, stale = context.config.sources, context.lock.stale_sources(context.config)
            self.context = context
            if stale:
                message = f"The stubs of {first_of(stale, 10)} are missing or out of date."
                self.report.add("settings", "warning", f"{message} Run elt-dbt discover.")
            else:
                self.report.add("settings", "ok", f"elt.yml has {counted(len(sources), 'source')}.")

    def check_project(self) -> None:
        if not self.context or not self.target:
            self.report.add("project", "skipped", "It needs the profile and the settings.")
            return
        with self.report.checking("project"):
            parsed = self.context.parsed()
            if "macro.elt_dbt.probe_connection" not in parsed.manifest.macros:
                raise ConfigError(
                    "The dbt package elt_dbt is not installed here, or is older than this elt-dbt."
                    " Run elt-dbt init."
                )
            self.project, tables = parsed, counted(len(our_nodes(parsed)), "table")
            self.report.add("project", "ok", f"dbt parses it, and elt-dbt loads {tables}.")

    def check_warehouse(self) -> None:
        """Connects through an empty project if the user's project does not parse."""
        if not self.target:
            self.report.add("connection", "skipped", "It needs the profile.")
            return
        with self.report.checking("connection"):
            empty = scratch.scratch_project(self.given, self.target)
            dbt = self.project or self.cleanup.enter_context(empty).parsed()
            with dbt.session() as session:
                self.place = session.call("probe_connection")
            self.connected, adapter = dbt, dbt.manifest.metadata.adapter_type
            self.report.add("connection", "ok", f"The {adapter} database {self.place[0]} answers.")
        if self.connected:
            check_schemas(self.report, self.connected, self.place)

    def check_sources(self) -> None:
        if not (context := self.context):
            self.report.add("sources", "skipped", "They need the settings.")
            return
        for name, source in context.config.sources.items():
            check_source(self.report, name, source, context.lock, context.root, self.connected)

    def check_lake(self) -> None:
        if not self.context:
            self.report.add("lake", "skipped", "It needs the settings.")
            return
        with self.report.checking("lake"):
            if lake.uses_lake(self.context):
                message = lake.probe_lake(self.report, self.context)
                if self.connected:
                    lake.require_loadable(self.context, self.connected)
                self.lake = self.context.config.lake
                self.report.add("lake", "ok", message)
            else:
                self.report.add("lake", "skipped", "This project has no external source.")
            self.is_lake_sound = True

    def self_test(self) -> None:
        if not self.target or not self.connected:
            self.report.add("self-test", "skipped", "It needs the connection.")
            return
        remedy = (
            "The self-test works in a schema of its own. Grant this role the right to create a"
            f" schema in {self.place[0]} for now, or use a --target that has it."
        )
        with self.report.checking("self-test"), ExitStack() as made:
            new_schema = scratch.scratch_schema(self.report, self.connected, self.place[0], remedy)
            schema = made.enter_context(new_schema)
            dbt = made.enter_context(scratch.scratch_project(self.given, self.target, schema))
            run_self_test(self.report, dbt, schema, self.lake, self.is_lake_sound)

    @property
    def adapter(self) -> str | None:
        if self.connected:
            return str(self.connected.manifest.metadata.adapter_type)
        return str(self.target.output.get("type")) if self.target else None


def doctor(dbt: Dbt, self_test: bool, progress: Progress | None) -> DoctorResult:
    report = Report(progress)
    with ExitStack() as cleanup:
        steps = _Doctor(report, dbt, cleanup)
        steps.check_profile()
        steps.check_settings()
        steps.check_project()
        steps.check_warehouse()
        steps.check_sources()
        steps.check_lake()
        if self_test:
            steps.self_test()
    report.result.versions = versions(steps.adapter)
    return report.result
