"""Collects doctor's findings, and masks the secrets in them."""

import logging
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from typing import Literal

from elt_dbt.errors import EltError
from elt_dbt.results import Progress
from elt_dbt.secrets import describe_error, masked

Status = Literal["ok", "warning", "failed", "skipped"]

_PACKAGES = ("dbt-adapters", "duckdb", "pyarrow", "obstore", "sqlalchemy")
_DRIVERS = {
    "postgres": ["psycopg2-binary", "psycopg2"],
    "snowflake": ["snowflake-connector-python"],
    "redshift": ["redshift-connector"],
    "synapse": ["dbt-fabric", "pyodbc"],
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    message: str


@dataclass
class DoctorResult:
    versions: dict[str, str] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    exit_code: int = 0  # the highest exit code among the errors that failed a check

    @property
    def ok(self) -> bool:
        return not self.exit_code


class Report:
    def __init__(self, progress: Progress | None) -> None:
        self.result, self._progress = DoctorResult(), progress

    def add(self, name: str, status: Status, message: str) -> None:
        self.result.checks.append(Check(masked(name), status, masked(message)))

    def announce(self, activity: str) -> None:
        if self._progress:
            done = len(self.result.checks)
            self._progress(done, done + 1, masked(activity))

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """An error in the block fails that check, and stops no other."""
        self.announce(name)
        try:
            yield
        except Exception as error:
            self.add(name, "failed", _explained(error))
            self.result.exit_code = max(self.result.exit_code, getattr(error, "exit_code", 1))

    @contextmanager
    def removing(self, what: str, remove: Callable[[], object]) -> Iterator[None]:
        """Calls `remove` however the block ends. If that fails, a check names what is left."""
        is_interrupted = False
        try:
            yield
        except KeyboardInterrupt:
            is_interrupted = True
            raise
        finally:
            with self.checking("cleanup"):
                try:
                    remove()
                except Exception as error:
                    left = EltError(f"Remove {what} yourself, if it is there. {_explained(error)}")
                    if is_interrupted:  # so no report will be printed
                        _log.warning(str(left))
                    raise left from None


@contextmanager
def advising(remedy: str) -> Iterator[None]:
    """Replaces the general advice at the end of a warehouse error with a specific remedy."""
    try:
        yield
    except EltError as error:
        cause = str(error).removesuffix(" Correct that and run again.")
        raise type(error)(f"{cause} {remedy}") from None


def versions(adapter: str | None) -> dict[str, str]:
    own = [f"dbt-{adapter}", *_DRIVERS.get(adapter, [])] if adapter else []
    found = {}
    for package in ("elt-dbt", "dbt-core", *own, *_PACKAGES):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found | {"Python": platform.python_version(), platform.system(): platform.machine()}


def _explained(error: Exception) -> str:
    if isinstance(error, EltError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check that path and its permissions."
    return f"It raised {type(error).__name__}: {describe_error(error)}. Please report this."
