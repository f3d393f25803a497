"""Keeps batches on disk until the types that hold all of their values are known."""

import tempfile
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from elt_dbt.sources.misfits import refuse_misfit
from elt_dbt.values.conversion import MisfitError, convert
from elt_dbt.values.parsing import Spelling
from elt_dbt.values.types import UNKNOWN, arrow_type, common_type, type_of


def compressed(batch: Any) -> Any:
    """Serialize a batch as an Arrow IPC stream, for a temporary file."""
    content, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_stream(content, batch.schema, options=options) as writer:
        writer.write_table(batch)
    return content.getvalue()


class Union:
    """The union of the columns of several batches or extracts. Names match in any letter case."""

    def __init__(self) -> None:
        self.types: dict[str, str] = {}
        self._spellings: dict[str, str] = {}

    def add(self, name: str, type: str) -> None:
        name = self._spellings.setdefault(name.lower(), name)
        self.types[name] = common_type(self.types.get(name, UNKNOWN), type)


class Spool:
    def __init__(self, union: Union, origin: str) -> None:
        self._union, self._origin, self._sizes = union, origin, list[int]()
        self._file = tempfile.TemporaryFile(prefix="elt-dbt-")  # noqa: SIM115

    def add(self, batch: Any) -> None:
        for field in batch.schema:
            self._union.add(field.name, type_of(field))
        self._sizes.append(self._file.write(compressed(batch)))

    def batches(self) -> Iterator[Any]:
        """Yield the batches with all of the union's columns, in its order and its types."""
        types = self._union.types
        schema = pa.schema([(name, arrow_type(type)) for name, type in types.items()])
        self._file.seek(0)
        for size in self._sizes:
            batch = pa.ipc.open_stream(self._file.read(size)).read_all()
            yield pa.Table.from_arrays(self._columns(batch), schema=schema)

    def close(self) -> None:
        self._file.close()

    def _columns(self, batch: Any) -> list[Any]:
        """Missing columns share their NULLs, or a long, narrow batch would fill the memory."""
        types = self._union.types
        own = dict(zip(map(str.lower, batch.column_names), batch.columns, strict=True))
        nulls = {type: pa.nulls(len(batch), arrow_type(type)) for type in set(types.values())}
        return [
            self._converted(own[name.lower()], name, type) if name.lower() in own else nulls[type]
            for name, type in types.items()
        ]

    def _converted(self, values: Any, name: str, type: str) -> Any:
        try:
            return convert(values, type, Spelling())
        except MisfitError as misfit:
            raise refuse_misfit(misfit, self._origin, name, type) from None
