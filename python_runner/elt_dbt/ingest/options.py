"""What one command asks of the pipeline."""

from dataclasses import dataclass
from datetime import datetime

from elt_dbt.ingest.dry_run import DryRun
from elt_dbt.results import Progress, RunResult
from elt_dbt.warehouse.build import Build


@dataclass(frozen=True)
class RunOptions:
    as_of: datetime  # of what is read now, and the last time of which dated files are loaded
    is_dated: bool  # the user gave that time
    batch: str  # if dbt gives it none
    target: str | None  # if another target would extract something else
    progress: Progress | None
    extracts: bool = True  # not under --load-only
    loads: bool = True  # not under --land-only
    is_backfill: bool = False
    dry_run: DryRun | None = None  # if nothing is to change

    def result(self, built: Build) -> RunResult:
        tables = sorted(built.tables, key=lambda table: table.name)
        batch, as_of = built.batch or self.batch, built.as_of or self.as_of
        return RunResult(batch, as_of, tables, built.warnings, built.errors)
