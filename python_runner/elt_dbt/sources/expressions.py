"""Computes the columns with an `expression`, for a source that has no SQL of its own."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.errors import RefusedError
from elt_dbt.names import find_name
from elt_dbt.sources.misfits import refuse_misfit, without_value
from elt_dbt.values.conversion import MIXED, MisfitError, convert
from elt_dbt.values.parsing import Spelling
from elt_dbt.values.types import type_of

# DuckDB sees only the batch that it is given, and no files, network or Python variables.
_SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": "1GB",
    "threads": 1,
}
_ROW = "_elt_row"
_CLOCK = re.compile("(?i)current_(date|time|timestamp)|localtime(stamp)?")  # parsed as columns
# Arrow would get these as raw bytes, or without their offset or highest bit.
_NOT_IN_ARROW = re.compile(r"\b(TIME WITH TIME ZONE|UHUGEINT|BIT|BIGNUM|VARIANT|GEOMETRY)\b")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|-?\d++(\.\d++)?(?:[eE][-+]?\d++)?')


@dataclass(frozen=True)
class _Parsed:
    names: frozenset[str]  # of the columns that it reads
    parsed_as_json: frozenset[str]  # the columns that it parses as JSON
    is_of_one_row: bool


class Expressions:
    def __init__(self, texts: Mapping[str, str], excluded: Collection[str]) -> None:
        """No message shows a value of an `excluded` column."""
        self._texts, self._excluded, self._engine = texts, excluded, _connect()

    def close(self) -> None:
        self._engine.close()

    def apply(
        self, batch: Any, may_lack: Callable[[str], bool], place: Callable[[int], str]
    ) -> Any:
        """Add the computed columns to a batch.

        Each expression reads the original row, and a missing column is NULL if `may_lack` allows
        it.
        """
        computed = {name: self._column(name, batch, may_lack, place) for name in self._texts}
        for name, values in computed.items():
            if own := find_name(name, batch.column_names):
                batch = batch.set_column(batch.column_names.index(own), own, values)
            else:
                batch = batch.append_column(name, values)
        return batch

    def _column(
        self, name: str, batch: Any, may_lack: Callable[[str], bool], place: Callable[[int], str]
    ) -> Any:
        parsed, text = _parse(self._texts[name]), self._texts[name]
        inputs = {_ROW: pa.array(range(len(batch)), pa.int64())}
        for wanted in sorted(parsed.names):
            if own := find_name(wanted, batch.column_names):
                is_json, is_private = wanted in parsed.parsed_as_json, self._is_private(own)
                inputs[own] = _input(batch, own, is_json, is_private, place)
            elif may_lack(wanted):
                inputs[wanted] = pa.nulls(len(batch))
        rows = pa.table(inputs)
        try:
            result = self._evaluate(text, rows)
        except duckdb.Error as error:
            raise self._failure(name, rows, error, place) from None
        if not parsed.is_of_one_row or result.num_columns != 2 or result[0] != rows[0]:
            raise RefusedError(
                f"The expression of {name} must give one value for each row, from that row alone,"
                " and name its columns. Correct it in elt.yml."
            )
        # DuckDB picks an arbitrary type for a result that is all NULL.
        return pa.nulls(len(batch)) if result[1].null_count == len(batch) else result[1]

    def _evaluate(self, text: str, rows: Any) -> Any:
        table, value = self._engine.from_arrow(rows), duckdb.SQLExpression(text)
        if _NOT_IN_ARROW.search(str(table.select(value).types[0])):
            value = value.cast(duckdb.sqltype("varchar"))
        return table.select(duckdb.ColumnExpression(_ROW), value).to_arrow_table()

    def _failure(
        self, name: str, rows: Any, error: Exception, place: Callable[[int], str]
    ) -> RefusedError:
        where, reason = place(-1), re.split(r"\n\s*(LINE|Candidate f)", str(error))[0]
        if self._fails(name, rows.slice(0, 0)):
            reason = " ".join(reason.replace(f'"{_ROW}"', "").split())
        else:
            while len(rows) > 1:  # bisect to find the first row that fails
                half = rows.slice(0, len(rows) // 2)
                rows = half if self._fails(name, half) else rows.slice(len(half))
            is_private = any(map(self._is_private, rows.column_names))
            where = place(rows[_ROW][0].as_py())
            reason = reason.partition(":")[0] if is_private else reason.splitlines()[0][:300]
        return RefusedError(
            f"{where}: the expression of {name} fails. {reason.rstrip('.')}. Correct the value, or"
            " the expression in elt.yml. To read a column that some files lack, give it a type"
            " under columns."
        )

    def _is_private(self, column: str) -> bool:
        return column.lower() in map(str.lower, self._excluded)

    def _fails(self, name: str, rows: Any) -> bool:
        with suppress(duckdb.Error):
            self._evaluate(self._texts[name], rows)
            return False
        return True


def names_in(expression: str) -> set[str]:
    return set(_parse(expression).names)


def _connect() -> duckdb.DuckDBPyConnection:
    engine = duckdb.connect(config=_SEALED)
    return engine.execute("set timezone = 'UTC'; set lock_configuration = true")


@cache
def _parse(text: str) -> _Parsed:
    """Analyse an expression. One that does not parse reads no columns, and fails when it runs."""
    with closing(_connect()) as engine:
        ((found,),) = engine.execute("select json_serialize_sql(?)", [f"select {text}"]).fetchall()
    nodes = list(_nodes(tree := json.loads(found)))
    lambdas = [node["lhs"] for node in nodes if node.get("syntax_type") == "LAMBDA_KEYWORD"]
    names = {name for name in _names(tree) if not _CLOCK.fullmatch(name)} - {*_names(lambdas)}
    return _Parsed(
        frozenset(names),
        parsed_as_json=frozenset(_names(list(filter(_parses_json, nodes)))),
        is_of_one_row=all(node.get("class") not in ("WINDOW", "STAR") for node in nodes),
    )


def _parses_json(node: dict[str, Any]) -> bool:
    """Whether the node reads JSON. DuckDB's parser represents -> as a lambda."""
    is_arrow = node.get("class") == "LAMBDA" and node.get("syntax_type") != "LAMBDA_KEYWORD"
    return is_arrow or bool(re.match("(?i)->|json_|from_json", node.get("function_name", "")))


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for inner in (
        tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    ):
        yield from _nodes(inner)


def _names(tree: Any) -> list[str]:
    return [node["column_names"][0] for node in _nodes(tree) if node.get("class") == "COLUMN_REF"]


def _input(
    batch: Any, name: str, is_json: bool, is_private: bool, place: Callable[[int], str]
) -> Any:
    values = batch[name].combine_chunks()
    if values.type in (MIXED, pa.string()):  # it may hold another type's values as text
        type = type_of(batch.field(name))
        try:
            values = convert(values, type, Spelling())
        except MisfitError as misfit:
            shown = without_value(misfit) if is_private else misfit
            raise refuse_misfit(shown, place(misfit.place), name, type) from None
    return _with_long_numbers_quoted(values) if is_json and values.type == pa.string() else values


def _with_long_numbers_quoted(texts: Any) -> Any:
    """Quote long numbers in JSON, so that `->>` returns every digit and not a rounded float."""
    suspect = pc.match_substring_regex(texts, r"(?s)^\s*[{\[].*(\d{9}\.|\.\d{8})").fill_null(False)
    if not suspect.true_count:
        return texts
    quoted = [_JSON_TOKEN.sub(_exactly, text) for text in texts.filter(suspect).to_pylist()]
    return pc.replace_with_mask(texts, suspect, pa.array(quoted, pa.string()))


def _exactly(token: re.Match[str]) -> str:
    with suppress(ArithmeticError):  # an exponent beyond Python's
        if not token[1] or Decimal(repr(float(token[0]))) == Decimal(token[0]):
            return token[0]
    return f'"{token[0]}"'
