"""Checks whether a later landing has every key of an earlier one, and so can replace it."""

from collections.abc import Iterator, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from elt_dbt.errors import RefusedError
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import KEY_ONLY
from elt_dbt.lake.parts import read_part
from elt_dbt.values.conversion import MisfitError, as_text, convert
from elt_dbt.values.parsing import Spelling


def covers(
    later: Landing, earlier: Landing, columns: Sequence[tuple[str, str]], is_timed: bool
) -> bool:
    """`columns` identify a row. Each is a pair of its names in the later and the earlier landing.

    With `is_timed`, the last column is the time of a change. A row without that time can never
    load, so the later landing need not repeat it. The landings must still share a key, which shows
    that the source was not emptied in between.
    """
    names = [f"k{place}" for place in range(len(columns))]
    same = [f"later.{name} is not distinct from earlier.{name}" for name in names]
    key, is_due = (same[:-1], f"{names[-1]} is not null") if is_timed else (same, "true")
    with (
        TemporaryDirectory(prefix="elt-dbt-") as folder,
        duckdb.connect(f"{folder}/keys", config={"memory_limit": "1GB"}) as engine,
    ):
        try:
            types = {column.name: column.type for column in later.columns}
            for side, (table, landing) in enumerate({"later": later, "earlier": earlier}.items()):
                engine.sql(f"create table {table} ({', '.join(f'{n} text' for n in names)})")
                for batch in _batches(landing, [pair[side] for pair in columns]):
                    values = (
                        as_text(convert(column, types[pair[0]], Spelling()))
                        for column, pair in zip(batch, columns, strict=True)
                    )
                    engine.from_arrow(pa.table(list(values), names)).insert_into(table)
        except (RefusedError, MisfitError, pa.ArrowException, OSError):
            return False
        lacking = f"from earlier anti join later on {' and '.join(same)} where {is_due}"
        shared = f"from earlier semi join later on {' and '.join(key)}"
        is_empty = earlier.rows == earlier.bare_keys
        check = f"select not exists ({lacking}) and (exists ({shared}) or {is_empty})"
        return bool(engine.sql(check).fetchall()[0][0])


def _batches(landing: Landing, names: list[str]) -> Iterator[list[Any]]:
    """Yield the named columns of each batch. Key-only rows hold no data, and are left out."""
    columns, layout = landing.columns, landing.manifest.file_format
    place_of = [column.name for column in columns].index
    places, mark = list(map(place_of, names)), place_of(KEY_ONLY) if landing.bare_keys else None
    for key in (key for key, part in landing.parts() if part.rows):
        with landing.store.local_copy(key) as path:
            for batch in read_part(path, columns, layout):
                rows = batch if mark is None else batch.filter(batch[mark].is_null())
                yield [rows[place] for place in places]
