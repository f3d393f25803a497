"""Streams a landing's files as CSV, for a warehouse that cannot fetch them itself."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.config import FileFormat
from elt_dbt.lake.csv_text import csv_rows
from elt_dbt.lake.manifest import LandedColumn
from elt_dbt.lake.parts import read_part

_HEX = "\\x"


class CopyStream:
    def __init__(self, paths: list[Path], columns: list[LandedColumn], layout: FileFormat) -> None:
        batches = (batch for path in paths for batch in read_part(path, columns, layout))
        self._blocks = filter(None, (_block(batch, columns, layout) for batch in batches))

    def read(self, size: int) -> bytes:
        return next(self._blocks, b"")


def _block(batch: Any, columns: list[LandedColumn], layout: FileFormat) -> bytes:
    if layout.format == "parquet":
        return csv_rows(batch, FileFormat(), _HEX)
    values = [
        pc.binary_join_element_wise(_HEX, text, "") if column.type == "binary" else text
        for column, text in zip(columns, batch.columns, strict=True)
    ]
    return csv_rows(pa.table(values, names=batch.column_names), FileFormat())
