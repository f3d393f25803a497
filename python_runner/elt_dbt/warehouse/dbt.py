"""The only way to dbt, and through its adapter to the warehouse. dbt is imported on first use."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from elt_dbt.config.layout import Layout, dbt_env
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.warehouse import speedups
from elt_dbt.warehouse.dbt_errors import explain_exception, explain_failure
from elt_dbt.warehouse.host import keeping_root_logger, working_in
from elt_dbt.warehouse.package.stand_in import StandIn
from elt_dbt.warehouse.package.upgrade import make_package_fit
from elt_dbt.warehouse.session import Session

Listener = Callable[[Any], None]

_RESULT_MARK = "elt_dbt result: "  # written by the macro `publish`
_registered: list[Any] = [None]  # the manifest for which dbt has last set its adapter up


@dataclass
class Command:
    """The state that all dbt invocations of one elt-dbt command share."""

    may_upgrade: bool = False  # whether the project's copy of the dbt package may be replaced
    builds: bool = False  # whether it must leave the same artifacts as dbt build
    has_started: bool = False
    stand_in: StandIn | None = None  # used if the project's package is out of date


@dataclass(frozen=True)
class Dbt:
    root: Path
    profiles_dir: Path
    target: str | None = None
    threads: int | None = None
    variables: Mapping[str, Any] = field(default_factory=dict)
    # Vars that are read only when nodes run. The parse omits them, since any change to its vars
    # makes dbt parse the whole project again.
    late: Mapping[str, Any] = field(default_factory=dict)
    manifest: Any = None  # once the project is parsed
    command: Command = field(default_factory=Command)
    # For a temporary project: the real one, whose profile, working folder and log it uses.
    home: Path | None = None

    def with_late(self, **variables: Any) -> "Dbt":
        return replace(self, late={**self.late, **variables})

    def parsed(self) -> "Dbt":
        """A client whose calls share one parse of the project."""
        return self if self.manifest else replace(self, manifest=self._parse())

    def _parse(self) -> Any:
        # Plugins write their artifacts only after a parse that writes the manifest. A later parse
        # must not write, since it would replace the build's manifest.
        writes = self.command.builds and not self.command.has_started
        return replace(self, late={}).invoke(["parse"] if writes else ["parse", "--no-write-json"])

    def model(self, name: str) -> Any:
        """An enabled model of the parsed project, or None."""
        return self.manifest.ref_lookup.find(name, None, None, self.manifest)

    def forget_compiled(self) -> None:
        """dbt would not add an ephemeral parent's SQL to a node that it has compiled before."""
        for node in self.manifest.nodes.values() if self.manifest else []:
            if getattr(node, "extra_ctes_injected", False):
                node.extra_ctes_injected, node.extra_ctes = False, []

    @contextmanager
    def session(self) -> Iterator[Session]:
        """The adapter of the parsed project, between two of dbt's commands."""
        from dbt.adapters.factory import FACTORY

        assert self.manifest
        with _dbt_to_ourselves(self.home or self.root):
            if _registered[0] is not self.manifest:
                self._parse()
            adapter: Any = FACTORY.lookup_adapter(str(self.manifest.metadata.adapter_type))
            adapter.set_macro_resolver(self.manifest)
            adapter.cache.clear()
            adapter.config.cli_vars = {**self.variables, **self.late}
            try:
                yield Session(adapter, self.manifest)
            finally:
                adapter.cleanup_connections()
                _release_database_file()

    def operation(self, macro: str, **arguments: Any) -> Any:
        """Run one of the package's macros and return what it publishes."""
        answers, failures = [], []

        def listen(event: Any) -> None:
            if (answer := published(event)) is not None:
                answers.append(answer)
            elif event.info.name.startswith("RunningOperation"):  # its two kinds of error
                failures.append(event.data.exc)

        command = ["run-operation", f"elt_dbt.{macro}", "--args", yaml.safe_dump(arguments)]
        self.invoke([*command, "--no-write-json"], listen)
        if failures:
            raise explain_failure(failures[0])
        return answers[0]

    def invoke(self, arguments: Sequence[str], listener: Listener | None = None) -> Any:
        """Returns dbt's result, which includes failed nodes. Any other failure is raised."""
        if not (self.profiles_dir / "profiles.yml").is_file():
            raise ConfigError(
                f"There is no profiles.yml in {self.profiles_dir}. Put one beside"
                " dbt_project.yml, or point --profiles-dir at its folder."
            )
        if self.late and not self.manifest:
            return self.parsed().invoke(arguments, listener)
        listeners = [listener] if listener else []
        if not self.command.has_started:
            layout = Layout.read(self.root)
            self.command.stand_in = make_package_fit(layout, may_write=self.command.may_upgrade)
            self.command.has_started = True
            listeners.append(_log_speedups)
        with _dbt_to_ourselves(self.home or self.root):
            from dbt.cli.main import dbtRunner

            runner = dbtRunner(self.manifest, listeners)
            # dbt would record our own command line, whose --vars may hold a password.
            ours, sys.argv = sys.argv, ["dbt", *arguments]
            try:
                _registered[0] = None
                outcome = runner.invoke([*arguments, *self._flags(arguments[0])])
                _registered[0] = self.manifest or outcome.result
            finally:
                sys.argv = ours
                _release_database_file()
        if isinstance(outcome.exception, EltError):  # from the listener
            raise outcome.exception
        if isinstance(outcome.exception, Exception):
            raise explain_exception(outcome.exception) from outcome.exception
        if outcome.exception:
            raise outcome.exception
        return outcome.result

    def _flags(self, task: str) -> list[str]:
        variables = {**self.variables, **self.late}
        flags = {
            "--project-dir": self.root,
            "--profiles-dir": self.profiles_dir,
            "--target": self.target,
            "--threads": task != "ls" and self.threads,
            "--vars": variables and yaml.safe_dump(variables),
            "--log-level": "none",
            "--log-level-file": dbt_env("LOG_LEVEL_FILE") or "debug",  # else it follows the above
            "--log-path": self.home and Layout.read(self.home).logs,
            "--target-path": self.home and self.root / "target",  # whatever the environment says
            **(self.command.stand_in.flags if self.command.stand_in else {}),
        }
        return [str(part) for flag in flags.items() if flag[1] for part in flag]


def published(event: Any) -> Any:
    """The value in a dbt event that the macro `publish` sent, else None."""
    if event.info.name == "JinjaLogDebug" and event.data.msg.startswith(_RESULT_MARK):
        return json.loads(event.data.msg.removeprefix(_RESULT_MARK))
    return None


def _log_speedups(event: Any) -> None:
    """Waits for dbt's first event, since its log file is not open before that."""
    if event.info.name == "MainReportVersion":
        from dbt_common.events.functions import fire_event
        from dbt_common.events.types import Note

        state = f"off: {reason}" if (reason := speedups.why_off()) else "on"
        fire_event(Note(msg=f"elt-dbt: the speedups are {state}."))


@contextmanager
def _dbt_to_ourselves(root: Path) -> Iterator[None]:
    """dbt keeps its state in globals, and would open a relative DuckDB path in any folder."""
    with working_in(root), ExitStack() as patches:
        with keeping_root_logger():  # dbt's tracker sets logging up as it is imported
            patches.enter_context(speedups.applied())
            import_module("dbt.cli.main")  # here, where the speedups reach its import
        yield


def _release_database_file() -> None:
    """dbt-duckdb holds its file's lock until the process ends, which shuts out everyone else.

    The profile's `keep_open: false` would release it too often: another process could then take
    the file between two tables of one run.
    """
    if connections := sys.modules.get("dbt.adapters.duckdb.connections"):
        connections.DuckDBConnectionManager.close_all_connections()
