"""A table's dated files, and what they mean for a history that has come to some time."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime

from elt_dbt.errors import RefusedError
from elt_dbt.ingest.lander import Lander
from elt_dbt.lake.landing import Landing
from elt_dbt.values.times import spell_time


def dated_files(lander: Lander) -> dict[datetime, str] | None:
    """Each time for which an extract has a file. None if the table is not one of dated files."""
    found = [lander.connector.dated_files(lander.table, each) for each in lander.extracts.values()]
    dated = [files for files in found if files is not None]
    if dated and len(dated) < len(found):
        raise RefusedError(
            "Only some of this table's extracts are dated files. Make them two tables."
        )
    return {time: file for files in dated for time, file in files.items()} if dated else None


def passed_over(
    files: dict[datetime, str], loaded: Collection[datetime], start: datetime | None, end: datetime
) -> dict[datetime, RefusedError]:
    """A refusal for each file between the two times that was not loaded."""
    return {
        time: RefusedError(
            f"{file} was never loaded, and the history has gone on to {spell_time(end)}. Move the"
            " file away or, to rebuild the history with it, rename the history's table and run"
            " backfill."
        )
        for time, file in files.items()
        if (start or time) <= time <= end and time not in loaded
    }


def rewritten(lander: Lander, landing: Landing) -> Iterator[str]:
    """A warning for each file that is no longer what was loaded."""
    with suppress(RefusedError):
        for name, extract in lander.extracts.items():
            manifest = landing.manifests.get(name)
            if (
                manifest
                and manifest.dated_file
                and lander.connector.has_changed(lander.table, extract, manifest)
            ):
                yield (
                    f"{manifest.dated_file.name} has changed since it was loaded, and a dated file"
                    " is loaded once. To load it, give it a later date."
                )
