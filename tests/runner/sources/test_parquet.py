"""Parquet's and Arrow's values arrive exactly or are refused. These tests need no dbt."""

import struct
from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from elt_dbt.config import Extract
from elt_dbt.errors import RefusedError
from elt_dbt.sources.files.parquet_file import ParquetFile
from elt_dbt.sources.shape import Shape
from elt_dbt.values.conversion import MisfitError, convert
from elt_dbt.values.int96 import exact_batches
from elt_dbt.values.parsing import Spelling
from elt_dbt.values.types import nearest_type
from support.sources import parquet_bytes

DAY = 86400
FIRST, LAST = -719162, 2932896  # the days of 0001-01-01 and 9999-12-31
NOT_UTF8 = pa.array([b"a", b"caf\xe9"]).view(pa.string())


def one(value, arrow):
    return pa.array([value], arrow)


def listed(values):
    return pa.ListArray.from_arrays([0, len(values)], values)


def as_texts(values):
    return convert(values, "text", Spelling()).to_pylist()


def from_duckdb(expression):
    with duckdb.connect() as engine:
        return engine.sql(f"select {expression} as v").to_arrow_table()["v"]


@pytest.fixture
def read(tmp_path):
    """Gives a function that reads the column v, from a file's bytes or from Arrow values."""

    def read(content, **settings):
        if not isinstance(content, bytes):
            content = parquet_bytes(pa.table({"v": content}))
        (path := tmp_path / "t.parquet").write_bytes(content)
        extract = Extract(**settings)
        with ParquetFile.opened(path, path.name, extract) as reader:
            batches = list(Shape(extract, keep=lambda names: ["v"]).batches(reader))
        return pa.concat_tables(batches)["v"].to_pylist()

    return read


MISFITS = {
    "10000-01-01": one(LAST + 1, pa.date32()),
    "0000-12-31": one(FIRST - 1, pa.date32()),
    "-0001-12-31": one(FIRST - 367, pa.date32()),
    "-infinity": one(1 - 2**31, pa.date32()),
    "infinity": one(2**63 - 1, pa.timestamp("us", "UTC")),
    "10000-01-01 00:00:00": one((LAST + 1) * DAY, pa.timestamp("s")),
    "33658-09-27 01:46:40": one(10**15, pa.timestamp("ms")),
    "0000-12-31 23:59:59.999999+00": one(FIRST * DAY * 10**6 - 1, pa.timestamp("us", "+09:00")),
    "1969-12-31 23:59:59.999999999": one(-1, pa.timestamp("ns")),
    "24:00:00": one(DAY * 10**6, pa.time64("us")),
    "-00:00:01": one(-1000, pa.time32("ms")),
    "00:00:00.000000001": one(1, pa.time64("ns")),
    "1000.00": one(Decimal("1000.00"), pa.decimal128(6, 2)).view(pa.decimal128(5, 2)),
}


@pytest.mark.parametrize("text", MISFITS)
def test_a_value_beyond_its_type_is_refused_and_kept_as_text(text, read):
    values = pa.concat_arrays([pa.nulls(1, MISFITS[text].type), MISFITS[text]])
    with pytest.raises(RefusedError) as refusal:
        read(values)
    assert f"row 2: column v holds '{text}', which does not fit" in str(refusal.value)
    assert "format" not in str(refusal.value)
    assert read(values, columns={"v": "text"}) == [None, text]
    with pytest.raises(MisfitError):
        convert(values.dictionary_encode(), nearest_type(values.type), Spelling())


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pa.array([FIRST, LAST], pa.date32()), [date.min, date.max]),
        (one(LAST * DAY * 1000, pa.date64()), [date.max]),
        (one(FIRST * DAY, pa.timestamp("s")), [datetime.min]),
        (one(datetime.max, pa.timestamp("us", "UTC")), [datetime.max.replace(tzinfo=UTC)]),
        (pa.array([0, DAY * 10**9 - 1000], pa.time64("ns")), [time.min, time.max]),
        (one(Decimal("-999.99"), pa.decimal128(5, 2)), [Decimal("-999.99")]),
        (pa.array([0x2E66], pa.uint16()).view(pa.float16()), [0.0999755859375]),
    ],
)
def test_the_extreme_values_of_a_type_fit(values, expected, read):
    assert read(values) == expected


@pytest.mark.parametrize("text", ["0001-01-01T00:00:00+02:00", "9999-12-31T23:00:00-05:00"])
def test_an_offset_that_leads_outside_years_1_to_9999_is_refused(text):
    with pytest.raises(MisfitError):
        convert(pa.array([text]), "timestamptz", Spelling())


def test_a_date_cannot_hide_a_time_of_day():
    values = one(1000, pa.date64())
    with pytest.raises(MisfitError):
        convert(values, "date", Spelling())
    assert convert(values, "timestamp", Spelling()).to_pylist() == [datetime(1970, 1, 1, 0, 0, 1)]


@pytest.mark.parametrize(
    ("values", "says"),
    [
        (NOT_UTF8, r"row 2: column v holds bytes that are not UTF-8 ('caf\xe9')"),
        (NOT_UTF8.dictionary_encode(), "not UTF-8"),
        (listed(NOT_UTF8), "holds a nested value with text that is not UTF-8"),
        (pa.StructArray.from_arrays([[1], [2]], ["a", "a"]), "two fields of one name"),
    ],
)
def test_no_type_is_suggested_for_a_value_that_fits_none(values, says, read):
    with pytest.raises(RefusedError, match=r"list the column in exclude_columns\.$") as refusal:
        read(values)
    assert says in str(refusal.value)


def test_an_unreadable_footer_is_reported_as_damage(read):
    with pytest.raises(RefusedError, match="is damaged"):
        read(b"PAR1" + b"\xff" * 20 + struct.pack("<i", 20) + b"PAR1")


def int96_file(values, day, nanoseconds):
    """An INT96 file in which each zero timestamp is replaced.

    The new value is `day` days after 1970-01-01, plus `nanoseconds`.
    """
    table = pa.table({"w": range(len(values)), "v": values})
    options = {"compression": "none", "use_dictionary": False, "row_group_size": 2}
    content = parquet_bytes(table, use_deprecated_int96_timestamps=True, **options)
    zero, wanted = (struct.pack("<qi", n, 2440588 + d) for d, n in [(0, 0), (day, nanoseconds)])
    assert zero in content
    return content.replace(zero, wanted)


TIMES = pa.array([1, None, 0], pa.timestamp("s"))


@pytest.mark.parametrize(
    ("day", "nanoseconds", "expected"),
    [(FIRST, 0, datetime.min), (LAST, DAY * 10**9 - 1000, datetime.max)],
)
def test_int96_is_read_in_all_years(day, nanoseconds, expected, read):
    found = read(int96_file(TIMES, day, nanoseconds))
    assert found == [datetime(1970, 1, 1, 0, 0, 1), None, expected]


@pytest.mark.parametrize(
    ("day", "nanoseconds", "text"),
    [
        (0, 100, "1970-01-01 00:00:00.0000001"),
        (LAST, DAY * 10**9 - 1, "9999-12-31 23:59:59.999999999"),
        (LAST + 1, 0, "10000-01-01 00:00:00"),
        (146097 * 1462, 0, "586770-01-01 00:00:00"),  # in microseconds, it wraps around to 2215
        (-108302820, -32509551616000, "290000-12-30 23:00:00"),  # as Spark writes it
    ],
)
def test_int96_is_neither_cut_nor_wrapped(day, nanoseconds, text, read):
    content = int96_file(TIMES, day, nanoseconds)
    with pytest.raises(RefusedError, match=f"row 3: column v holds '{text}'"):
        read(content)
    assert read(content, columns={"v": "text"}) == ["1970-01-01 00:00:01", None, text]


@pytest.mark.parametrize(
    ("nanoseconds", "text"),
    [(1, '"9999-12-31 00:00:00.000000001"'), (10**8, '"9999-12-31 00:00:00.100000"')],
)
def test_int96_is_exact_in_nested_values(nanoseconds, text, read):
    moment = pa.timestamp("s")
    arrow = pa.struct({"l": pa.large_list(moment), "m": pa.map_(pa.string(), moment), "n": "int8"})
    rows = [None, {"l": [0, None], "m": [("b", 0), ("a", None)], "n": 1}, {"l": []}]
    assert read(int96_file(pa.array(rows, arrow), LAST, nanoseconds)) == [
        None,
        f'{{"l":[{text},null],"m":[["a",null],["b",{text}]],"n":1}}',
        '{"l":[],"m":null,"n":null}',
    ]


def test_the_two_readings_of_int96_may_have_different_batch_sizes():
    def tables(unit, size):
        values = pa.array(range(7), pa.timestamp("s")).cast(pa.timestamp(unit))
        return map(pa.table, pa.table({"v": values}).to_batches(size))

    for fine, coarse in [(2, 3), (5, 2)]:
        found = pa.concat_tables(exact_batches(tables("ns", fine), tables("ms", coarse), ["v"]))
        assert [moment.second for moment in found["v"].to_pylist()] == list(range(7))


def maps(key, *orders):
    return [one(entries, pa.map_(key, pa.int8())) for entries in orders]


def times(*types):
    return [listed(one(1500, types[0]).cast(arrow)) for arrow in types]


LISTS = [pa.list_, pa.large_list, pa.list_view, lambda item: pa.list_(item, 2)]
LABELS = [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
ALIKE = {
    '[["a",2],["b",1]]': maps(pa.string(), [("b", 1), ("a", 2)], [("a", 2), ("b", 1)]),
    "[[9,2],[9,1],[10,0]]": maps(pa.int8(), [(10, 0), (9, 2), (9, 1)], [(9, 2), (9, 1), (10, 0)]),
    "[[[1],0],[[2],0]]": maps(pa.list_(pa.int8()), [([2], 0), ([1], 0)], [([1], 0), ([2], 0)]),
    '{"a":1,"b":null}': [pa.array([{"a": 1, "b": None}]), pa.array([{"b": None, "a": 1}])],
    '["1970-01-01 00:00:01.500000+00:00"]': times(
        pa.timestamp("ms", "UTC"), pa.timestamp("us", "Asia/Tokyo"), pa.timestamp("ns", "-03:00")
    ),
    '["00:00:01.500000"]': times(pa.time32("ms"), pa.time64("ns")),
    '["0:00:01.500000"]': times(pa.duration("ms"), pa.duration("ns")),
    '["1974-02-09"]': times(pa.date32(), pa.date64()),
    "[0.10000000149011612]": [listed(one(0.1, "float32").cast(t)) for t in ("float32", "float64")],
    "[1,null]": [one([1, None], kind(item)) for kind in LISTS for item in (pa.int8(), pa.uint64())],
    '["a"]': [one(["a"], pa.list_(label)) for label in LABELS],
    '["24:00:00"]': [listed(MISFITS["24:00:00"])],
    '["infinity"]': [listed(MISFITS["infinity"])],
    '["-1 day, 23:59:59.999999999"]': [listed(one(-1, pa.duration("ns")))],
    '["1969-12-31 23:59:59.999999999"]': [listed(one(-1, pa.timestamp("ns")))],
}


@pytest.mark.parametrize("text", ALIKE)
def test_equal_nested_values_have_one_spelling(text):
    for values in ALIKE[text]:
        rows = pa.concat_arrays([values, pa.nulls(1, values.type), values])
        assert as_texts(rows) == [text, None, text]
        assert as_texts(rows.slice(1)) == [None, text]


def union(mode):
    codes, members = pa.array([0, 1, 0, 1], pa.int8()), [pa.array([7, 1, 1, None])] * 2
    places = [pa.array(range(4), pa.int32())] * (mode == "dense")
    return getattr(pa.UnionArray, f"from_{mode}")(codes, *places, members, ["a", "b"]).slice(1)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (union("sparse"), ['{"b":1}', '{"a":1}', None]),
        (union("dense"), ['{"b":1}', '{"a":1}', None]),
        (pc.run_end_encode(pa.array(["a", "a", None])).slice(1), ["a", None]),
        (pa.DictionaryArray.from_arrays([0], NOT_UTF8), ["a"]),
        (pa.DictionaryArray.from_arrays([0], one("a", pa.string_view())), ["a"]),
        (pa.chunked_array([pa.array([v]).dictionary_encode() for v in "ab"]), ["a", "b"]),
        (pa.array([{}, None], pa.struct([])), ["{}", None]),
        ("interval '1 month -2 days -3.5 seconds'", ["1 months -2 days -00:00:03.5"]),
        ("170141183460469231731687303715884105727::hugeint", [str(2**127 - 1)]),
        ("['-infinity'::timestamp, '0100-01-01']", ['["-infinity","0100-01-01 00:00:00"]']),
    ],
)
def test_any_arrow_type_converts_to_text(values, expected):
    assert as_texts(from_duckdb(values) if isinstance(values, str) else values) == expected
