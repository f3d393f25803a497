"""What one command asks of the pipeline."""

from dataclasses import dataclass
from datetime import datetime

from elt_dbt.ingest.rehearsal import Rehearsal
from elt_dbt.results import Progress


@dataclass(frozen=True)
class Order:
    as_of: datetime  # of what is read now, and the last time of which dated files are loaded
    is_dated: bool  # the user gave that time
    batch: str  # if dbt gives it none
    target: str | None  # if another target would extract something else
    progress: Progress | None
    lands: bool = True
    loads: bool = True
    is_backfill: bool = False
    rehearsal: Rehearsal | None = None  # if nothing is to change
