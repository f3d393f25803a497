"""Reads Parquet."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from elt_dbt.errors import RefusedError
from elt_dbt.lake.parts import parquet_batches
from elt_dbt.sources.files.file import File
from elt_dbt.sources.reader import LowerBound
from elt_dbt.values.types import nearest_type


class ParquetFile(File):
    damage = (pa.ArrowInvalid,)
    unit = "row"

    def read_layout(self) -> None:
        with self._open() as file:
            schema, self.estimate = file.schema_arrow, file.metadata.num_rows
        self.columns = {field.name: nearest_type(field.type) for field in schema}
        if len(self.columns) < len(schema):
            raise RefusedError(f"{self.origin} has two columns of one name. Rename one of them.")

    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        with self._open() as file:
            try:
                for batch in parquet_batches(file):
                    start = self.numbers[-1] + 1 if self.numbers else 1
                    self.numbers = range(start, start + len(batch))
                    yield pa.table(batch)
            except OSError as error:  # which is what a page that cannot be decoded raises
                raise pa.ArrowInvalid(str(error)) from None

    def _open(self) -> Any:
        # In nanoseconds, Spark's timestamps would wrap around outside the years 1677 to 2262.
        return parquet.ParquetFile(
            self.path, coerce_int96_timestamp_unit="us", page_checksum_verification=True
        )
