"""The only way to dbt, and through its adapter to the warehouse. dbt is imported on first use."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from elt_dbt.config.layout import dbt_env
from elt_dbt.errors import ConfigError
from elt_dbt.warehouse import speedups
from elt_dbt.warehouse.dbt_errors import explain_exception, explain_failure
from elt_dbt.warehouse.session import Session

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

Listener = Callable[[Any], None]

_RESULT_MARK = "elt_dbt result: "  # written by the macro `publish`
_ONE_AT_A_TIME = threading.RLock()  # dbt keeps its state in globals
_registered: list[Any] = [None]  # the manifest for which dbt has last set its adapter up


@dataclass(frozen=True)
class Dbt:
    root: Path
    profiles_dir: Path
    target: str | None = None
    threads: int | None = None
    variables: Mapping[str, Any] = field(default_factory=dict)
    # Read only as nodes run. A parse goes without them, since each change would cost a full one.
    late: Mapping[str, Any] = field(default_factory=dict)
    manifest: "Manifest | None" = None

    def with_late(self, **variables: Any) -> "Dbt":
        return replace(self, late={**self.late, **variables})

    def parsed(self) -> "Dbt":
        """A client whose calls share one parse of the project."""
        return self if self.manifest else replace(self, manifest=self._parse())

    def _parse(self) -> Any:
        return replace(self, late={}).invoke(["parse", "--no-write-json"])

    def model(self, name: str) -> Any:
        """An enabled model of the parsed project, or None."""
        assert self.manifest
        return self.manifest.ref_lookup.find(name, None, None, self.manifest)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """The adapter of the parsed project, between two of dbt's commands."""
        from dbt.adapters.factory import FACTORY

        assert self.manifest
        with _dbt_to_ourselves(self.root):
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
            elif event.info.name in (
                "RunningOperationCaughtError",
                "RunningOperationUncaughtError",
            ):
                failures.append(event.data.exc)

        command = ["run-operation", f"elt_dbt.{macro}", "--args", yaml.safe_dump(arguments)]
        self.invoke([*command, "--no-write-json"], listen)
        if failures:
            raise explain_failure(failures[0])
        return answers[0]

    def invoke(self, command: Sequence[str], listener: Listener | None = None) -> Any:
        """dbt's result. Nodes that fail are part of it; anything worse is raised."""
        if not (self.profiles_dir / "profiles.yml").is_file():
            raise ConfigError(
                f"There is no profiles.yml in {self.profiles_dir}. Put one beside"
                " dbt_project.yml, or point --profiles-dir at its folder."
            )
        if self.late and not self.manifest:
            return self.parsed().invoke(command, listener)
        with _dbt_to_ourselves(self.root):
            from dbt.cli.main import dbtRunner  # here, where the speedups reach its import

            runner = dbtRunner(self.manifest, [listener] if listener else [])
            # dbt would record our own command line, whose --vars may hold a password.
            ours, sys.argv = sys.argv, ["dbt", *command]
            try:
                _registered[0] = None
                outcome = runner.invoke([*command, *self._flags(command[0])])
                _registered[0] = self.manifest or outcome.result
            finally:
                sys.argv = ours
                _release_database_file()
        if isinstance(outcome.exception, Exception):
            raise explain_exception(outcome.exception) from outcome.exception
        if outcome.exception:
            raise outcome.exception
        return outcome.result

    def _flags(self, command: str) -> list[str]:
        variables = {**self.variables, **self.late}
        flags = {
            "--project-dir": self.root,
            "--profiles-dir": self.profiles_dir,
            "--target": self.target,
            "--threads": command != "ls" and self.threads,
            "--vars": variables and yaml.safe_dump(variables),
            "--log-level": "none",
            "--log-level-file": dbt_env("LOG_LEVEL_FILE") or "debug",  # else it follows the above
        }
        return [str(part) for flag in flags.items() if flag[1] for part in flag]


def published(event: Any) -> Any:
    """The value in a dbt event that the macro `publish` sent, else None."""
    if event.info.name == "JinjaLogDebug" and event.data.msg.startswith(_RESULT_MARK):
        return json.loads(event.data.msg.removeprefix(_RESULT_MARK))
    return None


@contextmanager
def _dbt_to_ourselves(root: Path) -> Iterator[None]:
    with _ONE_AT_A_TIME, _working_in(root), redirect_stdout(sys.stderr), speedups.applied():
        yield


@contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    """A relative DuckDB path would otherwise open a new, empty warehouse in another folder."""
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


def _release_database_file() -> None:
    """dbt-duckdb holds its file's lock until the process ends, which shuts out everyone else."""
    if connections := sys.modules.get("dbt.adapters.duckdb.connections"):
        connections.DuckDBConnectionManager.close_all_connections()
