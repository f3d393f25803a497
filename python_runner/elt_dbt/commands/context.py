"""The state of one command: its settings, target, as-of time, batch id and dbt project."""

import uuid
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from elt_dbt.commands import activity
from elt_dbt.config import Config
from elt_dbt.config.layout import dbt_env, read_mapping
from elt_dbt.config.lock import Lock, read_lock
from elt_dbt.config.repeating import MAX_REPETITIONS
from elt_dbt.config.templating.target import Target
from elt_dbt.errors import ConfigError
from elt_dbt.ingest.options import RunOptions
from elt_dbt.results import Progress
from elt_dbt.values.times import parse_as_of
from elt_dbt.warehouse.dbt import Command, Dbt
from elt_dbt.warehouse.dbt_errors import explaining_parse_errors
from elt_dbt.warehouse.session import Session


class CommandContext:
    def __init__(
        self,
        dbt: Dbt,
        as_of: str | date | None = None,
        allow_deletes: bool = False,
        allow_gaps: bool = False,
        *,
        writes: bool = False,
        builds: bool = False,
        full: bool = False,
    ) -> None:
        """`dbt` has the user's flags. Unless a command `writes` or `builds`, it changes no file."""
        self.root, self.threads, self._asked = dbt.root, dbt.threads, dbt
        dbt = replace(dbt, command=Command(writes or builds, builds))
        given = dict(dbt.variables)
        names = ("elt_as_of", "elt_allow_deletes", "elt_allow_gaps", "elt_full")
        flags = {name: given.pop(name) for name in names if name in given}
        time = flags.get("elt_as_of") if as_of is None else as_of
        self.is_dated = time is not None
        self.as_of = datetime.now(UTC) if time is None else parse_as_of(time)
        self.batch = str(uuid.uuid4())
        flags |= {"elt_as_of": self.as_of.isoformat()} if self.is_dated else {}
        flags |= {"elt_allow_deletes": True} if allow_deletes else {}
        flags |= {"elt_allow_gaps": True} if allow_gaps else {}
        flags |= {"elt_full": True} if full else {}
        self._on = {name for name in flags if str(flags[name]).lower() in ("true", "1", "yes")}
        self._given = replace(dbt, variables=given, late=flags)
        self._project = read_mapping(dbt.root / "dbt_project.yml")
        self._answers: dict[str, list[dict[str, Any]]] = {}
        self._parsed: Dbt | None = None
        self._macro_vars: dict[str, Any] = {}
        theirs = self._project.get("vars") or {}
        nested = theirs.get(self._project.get("name")) or {}
        self.config = Config(dbt.root / "elt.yml", given, self, {*theirs, *nested})

    def beside(self, target: str | None = None) -> "CommandContext":
        """A new context, for a step that needs its own batch id and parse, or another target."""
        asked = replace(self._asked, target=target or self._asked.target)
        return CommandContext(asked, writes=self._given.command.may_upgrade)

    def dbt(self, *, for_models: bool) -> Dbt:
        """Variables that need a query are evaluated only if `for_models` says models will run."""
        late = self._macro_vars | (self.config.for_dbt(late=True) if for_models else {})
        # If the settings have used these values, dbt must get the same ones.
        if self.config.uses & {"batch", "as_of"}:
            late |= {"_elt_batch": self.batch, "elt_as_of": self.as_of.isoformat()}
        return (self._parsed or self._unparsed).with_late(**late)

    def tell_macros(self, **variables: Any) -> None:
        """Sets vars for the rest of the command."""
        self._macro_vars |= variables

    def parsed(self, *, for_models: bool = False) -> Dbt:
        with explaining_parse_errors():
            late = self.dbt(for_models=for_models).late
            return self._parse().with_late(**late)

    def session(self) -> AbstractContextManager[Session]:
        """A session for the SQL in elt.yml, which may run before the models' vars are known."""
        return self._parse().session()

    def options(self, progress: Progress | None, **mode: Any) -> RunOptions:
        mode |= {"allow_gaps": "elt_allow_gaps" in self._on, "full": "elt_full" in self._on}
        target = self._given.target or dbt_env("TARGET")
        is_stated = bool(target) or "target" in self.config.uses
        with suppress(ConfigError):  # a load asks dbt later, and --land-only needs no target
            target = self.target.name if is_stated or self.target.has_profile else None
        return RunOptions(
            self.as_of, self.is_dated, self.batch, target, is_stated, progress, **mode
        )

    def active(self, command: str) -> AbstractContextManager[None]:
        # Without an idle setting, registering is optional, so a read-only project folder works.
        return activity.registered(self.root, command, required=self.config.has_idle)

    @cached_property
    def stored_lock(self) -> Lock:
        """elt.lock with no variables filled in, so that reading it needs no source's secrets."""
        return read_lock(self.root / "elt.lock")

    @cached_property
    def lock(self) -> Lock:
        return self.stored_lock.with_values(self.config)

    @cached_property
    def target(self) -> Target:
        flags, profile = self._given, self._project.get("profile")
        return Target(
            flags.target, profile, flags.profiles_dir, flags.variables, self.config.targets
        )

    def automatic(self, name: str) -> Any:
        if name == "target":
            return self.target.name
        return self.batch if name == "batch" else self.as_of.replace(tzinfo=None)

    def rows(self, select: str) -> list[dict[str, Any]]:
        """Each query is run once, so that all settings see one answer."""
        if select not in self._answers:
            with self.session() as session:
                rows = session.call("fetch_rows", select=select)
            if len(rows) > MAX_REPETITIONS:
                raise ConfigError(f"It gave more than {MAX_REPETITIONS:,} rows. Narrow it.")
            self._answers[select] = [{k: _plain(v) for k, v in row.items()} for row in rows]
        return self._answers[select]

    def _parse(self) -> Dbt:
        self._parsed = self._parsed or self._unparsed.parsed()
        return self._parsed

    @cached_property
    def _unparsed(self) -> Dbt:
        return replace(self._given, variables=self.config.for_dbt(late=False))


def _plain(value: Any) -> Any:
    """Turns a whole number back into an int, since dbt returns every number as a Decimal."""
    is_whole = isinstance(value, Decimal) and value.is_finite() and value.as_tuple().exponent == 0
    return int(value) if is_whole else value
