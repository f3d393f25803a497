"""The options that a command passes to the pipeline."""

from dataclasses import dataclass, field
from datetime import datetime

from elt_dbt.config.forbidden import Forbidden
from elt_dbt.ingest.dry_run import DryRun
from elt_dbt.results import Progress, RunResult
from elt_dbt.warehouse.build import Build

NO_TARGET = "default"  # as dbt calls a target without a name


@dataclass(frozen=True)
class RunOptions:
    as_of: datetime  # the time of this run's extracts, and the latest time of a dated file to load
    is_dated: bool  # the user gave as_of
    batch: str  # the batch ID, unless dbt provides one
    target: str | None  # None on a machine without a profile
    is_target_stated: bool  # the user named the target, or the settings depend on it
    progress: Progress | None
    extracts: bool = True  # False with --load-only
    loads: bool = True  # False with --land-only
    is_backfill: bool = False
    full: bool = False  # read all rows, whatever the watermark
    allow_gaps: bool = False  # continue even if landings that a history needs are missing
    from_target: str | None = None  # another target whose landings are to be loaded
    forbidden: Forbidden = field(default_factory=dict)
    dry_run: DryRun | None = None

    @property
    def reads_now(self) -> bool:
        """Whether the run extracts the sources' current rows, and not only dated files."""
        return self.extracts and not self.is_backfill

    @property
    def gives_up_changes(self) -> bool:
        """Whether to discard captured changes that wait in the log or behind a refused landing."""
        return self.full and self.allow_gaps

    @property
    def target_name(self) -> str:
        return self.target or NO_TARGET

    def result(self, built: Build) -> RunResult:
        tables = sorted(built.tables, key=lambda table: table.name)
        batch, as_of = built.batch or self.batch, built.as_of or self.as_of
        return RunResult(batch, as_of, tables, built.warnings, built.errors)
