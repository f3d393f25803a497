"""What one command asks of the pipeline."""

from dataclasses import dataclass, field
from datetime import datetime

from elt_dbt.config.forbidden import Forbidden
from elt_dbt.ingest.dry_run import DryRun
from elt_dbt.results import Progress, RunResult
from elt_dbt.warehouse.build import Build

NO_TARGET = "default"  # as dbt calls a target without a name


@dataclass(frozen=True)
class RunOptions:
    as_of: datetime  # of what is read now, and the last time of which dated files are loaded
    is_dated: bool  # the user gave that time
    batch: str  # if dbt gives it none
    target: str | None  # None on a machine without a profile
    is_target_stated: bool  # by the user, or through settings that depend on it
    progress: Progress | None
    extracts: bool = True  # not under --load-only
    loads: bool = True  # not under --land-only
    is_backfill: bool = False
    full: bool = False  # read all rows, whatever the watermark
    allow_gaps: bool = False  # go on without landings that a history needs
    from_target: str | None = None  # whose landings are to be loaded on purpose
    forbidden: Forbidden = field(default_factory=dict)
    dry_run: DryRun | None = None  # if nothing is to change

    @property
    def reads_now(self) -> bool:
        """Whether the sources are read as they are now, and not only the lake or dated files."""
        return self.extracts and not self.is_backfill

    @property
    def gives_up_changes(self) -> bool:
        """Those of captured tables that wait in the log, or behind a refused landing."""
        return self.full and self.allow_gaps

    @property
    def target_name(self) -> str:
        return self.target or NO_TARGET

    def result(self, built: Build) -> RunResult:
        tables = sorted(built.tables, key=lambda table: table.name)
        batch, as_of = built.batch or self.batch, built.as_of or self.as_of
        return RunResult(batch, as_of, tables, built.warnings, built.errors)
