"""Counts the rows and keys of an external table, to check that a candidate key is unique."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from elt_dbt.config import Extract
from elt_dbt.names import pair_names
from elt_dbt.sources.catalog import Evidence
from elt_dbt.sources.reader import Connector
from elt_dbt.sources.shape import Shape
from elt_dbt.values.conversion import as_text


def count_keys(
    connector: Connector, table: str, extracts: list[Extract], key: list[str]
) -> Evidence | None:
    """Only the key's columns are read. DuckDB groups them, on disk if need be."""
    schema = pa.schema([(f"k{place}", pa.string()) for place in range(len(key))])

    def batches() -> Iterator[Any]:
        for extract in extracts:
            shape = Shape(extract, keep=lambda names: pair_names(key, names).values())
            with connector.open(table, extract) as reader:
                for batch in shape.batches(reader):
                    values = dict.fromkeys(key, pa.nulls(len(batch), pa.string()))
                    for name, own in pair_names(key, batch.column_names).items():
                        values[name] = as_text(batch[own].combine_chunks())
                    yield pa.table([values[name] for name in key], schema=schema)

    has_null = " or ".join(f"{name} is null" for name in schema.names)
    with (
        TemporaryDirectory(prefix="elt-dbt-") as folder,
        duckdb.connect(f"{folder}/keys", config={"memory_limit": "1GB"}) as engine,
    ):
        engine.from_arrow(schema.empty_table()).create("keys")
        try:
            for batch in batches():
                engine.from_arrow(batch).insert_into("keys")
        except Exception:  # the table's load will report the error
            return None
        ((total, distinct, nulls),) = engine.sql(
            f"select coalesce(sum(n), 0), count(*), count(*) filter ({has_null})"
            " from (select *, count(*) as n from keys group by all)"
        ).fetchall()
    return Evidence(total, distinct, nulls)
