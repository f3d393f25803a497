"""Writes what `show` has found to a CSV or a Parquet file, batch by batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from pyarrow import compute, csv, parquet

from elt_dbt.commands.show.result import ExportedFile
from elt_dbt.commands.show.values import Column
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.lake.parts import GROUP_BYTES, row_groups

Rows = Sequence[Sequence[Any]]
_BATCH_ROWS = 20_000
# Text that a spreadsheet would run as a formula, even after spaces. A signed number is safe.
_FORMULA, _NUMBER = r"^\s*[-=+@＝＋－＠]|^[\t\r]", r"^[-+]?\d+([.,]\d+)?$"  # noqa: RUF001
_TYPED = ("integer", "decimal", "float", "date", "time", "timestamp", "instant", "binary")


def fetching(on_rows: Callable[[Rows], None]) -> Callable[[Any], int]:
    """A macro's callback, which passes on a cursor's rows in batches and returns their count."""

    def take(cursor: Any) -> int:
        taken = 0
        while rows := cursor.fetchmany(_BATCH_ROWS):
            on_rows(rows)
            taken += len(rows)
        return taken

    return take


def check_path(path: Path) -> Path:
    """Returns an absolute path, since dbt changes to the project's folder."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise ConfigError(f"--output is {path}. Give a name that ends in .csv or .parquet.")
    if not path.parent.is_dir() or path.is_dir():
        raise ConfigError(
            f"--output is {path}, which is a folder or is in a folder that does not exist. Give"
            " another path."
        )
    return path.resolve()


def export(
    path: Path,
    read: Callable[[Callable[[Rows], None]], None],
    columns: Callable[[], dict[int, Column]],
) -> ExportedFile:
    """Writes the file atomically. `columns` can be called only once reading has begun."""
    result = ExportedFile(str(path))
    kind = _Csv if path.suffix.lower() == ".csv" else _Parquet
    with _writing(path), ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix=".elt-dbt-", dir=path.parent))
        draft = Path(folder, path.name)

        @cache
        def file() -> _Csv | _Parquet:
            return stack.enter_context(closing(kind(draft, list(columns().values()), result)))

        def write(rows: Rows) -> None:
            texts = list(zip(*rows, strict=True))
            with _writing(path):  # otherwise dbt would report an OSError as a warehouse error
                file().write([c.respelled(texts[place]) for place, c in columns().items()])
            result.rows += len(rows)

        read(write)
        file().finish()
        draft.replace(path)
    return result


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EltError(
            f"Could not write {path}: {error.strerror or error}. Give another --output."
        ) from None


class _Csv:
    """Every value is quoted, so a bare empty field is NULL."""

    def __init__(self, path: Path, columns: list[Column], result: ExportedFile) -> None:
        self._columns, self._result = columns, result
        self._schema = _text_schema(self._guarded(pa.array(c.name for c in columns)).to_pylist())
        self._file = pa.OSFile(str(path), "wb")
        self._writer = csv.CSVWriter(self._file, self._schema)

    def write(self, arrays: list[Any]) -> None:
        pairs = zip(self._columns, arrays, strict=True)
        arrays = [array if column.is_number else self._guarded(array) for column, array in pairs]
        self._writer.write(pa.record_batch(arrays, self._schema))

    def finish(self) -> None:
        self._writer.close()
        self.close()

    def close(self) -> None:
        self._file.close()

    def _guarded(self, array: Any) -> Any:
        is_formula = compute.and_not(
            compute.match_substring_regex(array, _FORMULA),
            compute.match_substring_regex(array, _NUMBER),
        )
        self._result.guarded += is_formula.true_count
        return compute.if_else(is_formula, compute.binary_join_element_wise("'", array, ""), array)


class _Parquet:
    """Spools the rows to disk as text first, since even the last row may rule a type out."""

    def __init__(self, path: Path, columns: list[Column], result: ExportedFile) -> None:
        self._path, self._columns, self._result = path, columns, result
        self._types = list(map(_types, columns))
        self._schema = _text_schema(column.name for column in columns)
        self._spool = pa.OSFile(f"{path}.arrow", "wb")
        options = pa.ipc.IpcWriteOptions(compression="lz4")
        self._writer = pa.ipc.new_stream(self._spool, self._schema, options=options)

    def write(self, arrays: list[Any]) -> None:
        for types, array in zip(self._types, arrays, strict=True):
            types[:] = [type for type in types if _fits(array, type)]
        self._writer.write(pa.record_batch(arrays, self._schema))

    def finish(self) -> None:
        self._writer.close()
        self.close()
        chosen = {
            column: types[0] if types else pa.string()
            for column, types in zip(self._schema.names, self._types, strict=True)
        }
        self._result.as_text = [
            c.name for c in self._columns if c.family in _TYPED and chosen[c.name] == pa.string()
        ]
        schema = pa.schema(chosen)
        with (
            pa.OSFile(f"{self._path}.arrow") as spool,
            parquet.ParquetWriter(self._path, schema) as file,
        ):
            for group in row_groups(pa.ipc.open_stream(spool), self._schema, GROUP_BYTES):
                arrays = list(map(_cast, group.columns, schema.types))
                file.write_table(pa.table(arrays, schema=schema))

    def close(self) -> None:
        self._spool.close()


def _text_schema(names: Iterable[str]) -> Any:
    return pa.schema([(name, pa.string()) for name in names])


def _types(column: Column) -> list[Any]:
    """The Arrow types that may hold a column's values, the best first."""
    units = ["ns", "us"] if column.scale > 6 else ["us"]
    digits, scale = max(column.digits, 0), max(column.scale, 0)
    match column.family:
        case "integer":
            return [pa.int64() if digits <= 19 else pa.decimal128(min(digits, 38), 0)]
        case "decimal":  # common readers turn a wider one into a float
            return [pa.decimal128(digits + scale, scale)] if digits + scale <= 38 else []
        case "float":
            return [pa.float32() if digits < 15 else pa.float64()]
        case "time":
            return [pa.time64(units[0])]
        case "timestamp" | "instant":
            return [pa.timestamp(u, "UTC" if column.family == "instant" else None) for u in units]
    plain = {"boolean": pa.bool_(), "date": pa.date32(), "binary": pa.binary()}
    return [plain[column.family]] if column.family in plain else []


def _fits(array: Any, type: Any) -> bool:
    try:
        _cast(array, type)
    except ValueError:
        return False
    return True


def _cast(array: Any, type: Any) -> Any:
    if pa.types.is_binary(type):
        return pa.array([t if t is None else bytes.fromhex(t) for t in array.to_pylist()], type)
    if pa.types.is_time(type):
        today = compute.binary_join_element_wise("1970-01-01", array, " ")
        return today.cast(pa.timestamp(type.unit)).cast(type)
    if pa.types.is_decimal(type):
        is_too_long = compute.match_substring_regex(array, r"\d{39}")
        if compute.any(is_too_long).as_py():
            raise ValueError(type)  # Arrow would wrap it around
    return array.cast(type)
