"""If a value does not fit its type, the refusal names remedies that work for that value."""

from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

from elt_dbt.sources.misfits import refuse_misfit
from elt_dbt.values.conversion import MisfitError, convert
from elt_dbt.values.parsing import Spelling

CSV = Spelling(by_people=True)
TYPE = "set the column's type to"
MOMENT = datetime(2024, 1, 31, 12)


def remedies(value, type, spelling=CSV):
    with pytest.raises(MisfitError) as misfit:
        convert(pa.array([value]), type, spelling)
    message = str(refuse_misfit(misfit.value, "t", "my v", type, spelling.by_people))
    return message.partition("Correct it or, in elt.yml, ")[2].removesuffix(".")


@pytest.mark.parametrize(
    ("value", "type", "expected"),
    [
        ("2024-01-31T12:00:00Z", "timestamp", f"{TYPE} timestamptz or to text"),
        ("31.01.2024 12:00 +0530", "date", f"{TYPE} timestamptz or to text"),
        (MOMENT.astimezone(), "timestamp", f"{TYPE} timestamptz or to text"),
        ("2024-01-31 12:00", "date", f"{TYPE} timestamp or to text"),
        ("2024-01-31T12:00:00.1234567Z", "timestamp", f"{TYPE} text"),
        ("12:00:00Z", "time", f"{TYPE} text"),
        ("infinity", "date", f"{TYPE} text"),
        ("12.30", "time", 'set the column\'s format, such as "%H.%M", or its type to text'),
        ("many", "integer", f"{TYPE} text"),
        ("1.5", "integer", f"{TYPE} a wider decimal or to text"),
        ("1,5", "double", f"set decimal_mark, or {TYPE} text"),
        ("9" * 39, "bigint", f"{TYPE} numeric or to text"),
        ("Infinity", "bigint", f"{TYPE} double or to text"),
        ({"a": 1}, "binary", f"{TYPE} text"),
        (b"\xff", "integer", f"{TYPE} binary"),
    ],
)
def test_only_remedies_that_can_work_are_named(value, type, expected):
    assert remedies(value, type) == expected


@pytest.mark.parametrize("marker", ["NULL", "null", r"\N", "NA", "N/A", "None", "-", "0000-00-00"])
@pytest.mark.parametrize("type", ["integer", "date", "boolean"])
def test_null_values_is_suggested_for_a_null_marker_where_it_applies(marker, type):
    assert remedies(marker, type).startswith("list it in null_values")
    for spelling in (replace(CSV, has_null=True), Spelling()):
        assert remedies(marker, type, spelling).startswith("give the column an expression")


@pytest.mark.parametrize(
    ("value", "type", "expected"),
    [
        ("N/A", "integer", None),
        (r"\N", "date", None),
        ("$1,234.50", "decimal(9,2)", Decimal("1234.5")),
        ("-5 €", "integer", -5),
        ("12.5%", "double", 12.5),
        ("(12.50)", "decimal(9,2)", Decimal("-12.5")),
        ("($1,234.50)", "decimal(9,2)", Decimal("-1234.5")),
        ("12.50-", "numeric", "-12.50"),
        ("1706702400", "timestamp", MOMENT),
        ("1706659200", "date", date(2024, 1, 31)),
        ("1706702400.25", "timestamp", MOMENT.replace(microsecond=250000)),
        (1706702400001, "timestamp", MOMENT.replace(microsecond=1000)),
        (1706702400000001, "timestamp", MOMENT.replace(microsecond=1)),
        (1706702400000001000, "timestamp", MOMENT.replace(microsecond=1)),
    ],
)
def test_the_expression_in_a_message_gives_the_value(value, type, expected):
    example = remedies(value, type).partition("an expression that")[2].partition("such as ")[2]
    rows = duckdb.from_arrow(pa.table({"my v": [value]}))
    (column,) = rows.select(example.partition(", or set")[0]).to_arrow_table().columns
    assert convert(column, type, CSV).to_pylist() == [expected]


def test_a_database_is_given_no_example_in_duckdbs_sql():
    expected = f"give the column an expression that takes out the $, or {TYPE} text"
    assert remedies("$5", "integer", Spelling()) == expected
