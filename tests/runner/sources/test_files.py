"""Files as people save them. Each case is a table, and one run lands them all."""

import gzip
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest

from support.sources import LakeView, discover, parquet_bytes, put, workbook

pytestmark = pytest.mark.duckdb

CLEAN = 'id,name,code\n1,"Zoë, ""Z""",007\n2,,""\n3,"two\nlines", x \n'
ROWS = [
    {"id": "1", "name": 'Zoë, "Z"', "code": "007"},
    {"id": "2", "name": None, "code": ""},
    {"id": "3", "name": "two\nlines", "code": " x "},
]
HEADER, BODY = CLEAN.split("\n", 1)


def separated(sign):
    return CLEAN.replace(",", sign).replace(f"Zoë{sign}", "Zoë,")


def typed(**columns):
    return {"columns": columns}


LIKE_CLEAN = {
    "clean.csv": CLEAN,
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n").replace("two\r", "two"),
    "mixed_ends.csv": CLEAN.replace("\n", "\r\n", 1).replace("007\n", "007\r"),
    "no_last_end.csv": CLEAN[:-1],
    "semicolons.CSV": separated(";"),
    "tabs.tsv": separated("\t"),
    "bars.csv": separated("|"),
    "excel_hint.csv": "sep=;\n" + separated(";"),
    "empty_rows.csv": f"\n\n{HEADER}\n\n,,\n  \n{BODY}\n,\n",
    "title.csv": f"Customers\n\n{CLEAN}",
    "padded_title.csv": f"Customers,,\nMarch,,\n{CLEAN}",
    "comma_in_title.csv": "Customers, March\n" + separated(";"),
    "stated_header.csv": (f"Exported:,today,noon\n{CLEAN}", {"header_row": 2}),
    "padded_header.csv": f" id , name,code\u00a0\n{BODY}",
    "spare_column.csv": CLEAN.replace("\n", ",\n").replace("two,", "two"),
    "zipped.csv.gz": gzip.compress(CLEAN.encode()),
    "windows.csv": (CLEAN.encode("cp1252"), {"encoding": "windows-1252"}),
    "wide.csv": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "odd #1 %20 {{x}}.csv": (CLEAN, {"name": "s_odd"}),
}
READ_AS = {
    "one_column.csv": ('v\na|b\n\n""\n\ufeffc\n', {}, "text", ["a|b", "", "\ufeffc"]),
    "leading_mark.csv": ("v\n\ufeffc\n", {}, "text", ["\ufeffc"]),
    "indexed.csv": (",v\n0,a\n1,b\n", {}, "text", ["a", "b"]),
    "header_only.csv": ("v,w\n", {}, "text", []),
    "digits.csv": (
        'v,w\n 12345678901234567890.123456789012345678 ,a\n"1,234.5",b\n1e-3,c\n"",d\n',
        typed(V="Decimal(38, 18)"),
        "decimal(38,18)",
        [
            Decimal("12345678901234567890.123456789012345678"),
            Decimal("1234.5"),
            Decimal(".001"),
            None,
        ],
    ),
    "german.csv": (
        "v;w\n1.234;a\n-0,5;b\n",
        {"decimal_mark": ",", **typed(v="decimal(9,2)")},
        "decimal(9,2)",
        [1234, Decimal("-0.5")],
    ),
    "dates.csv": (
        "v;w\n2024-01-31;a\n2024/1/31;a\n31.01.2024;a\n1/31/2024;a\n"
        "31-Jan-2024;a\nJan 31, 2024;a\n",
        typed(v="date"),
        "date",
        [date(2024, 1, 31)] * 6,
    ),
    "stated_dates.csv": (
        "v\n01/02/2024\n",
        typed(v={"type": "date", "format": "%d/%m/%Y"}),
        "date",
        [date(2024, 2, 1)],
    ),
    "instants.csv": (
        "v\n2024-01-31T15:30:00.1000000+05:30\n2024-01-31 10:00:00.1\n"
        "1/31/2024 10:00:00.1 AM UTC\n",
        typed(v="timestamptz"),
        "timestamptz",
        [datetime(2024, 1, 31, 10, 0, 0, 100000, UTC)] * 3,
    ),
    "german_cells.xlsx": (
        workbook(a=[["v"], [1.234], ["1.234,5"]]),
        {"decimal_mark": ",", **typed(v="decimal(9,3)")},
        "decimal(9,3)",
        [Decimal("1.234"), Decimal("1234.5")],
    ),
    "german_numbers.jsonl": (
        '{"v": 1.234}',
        {"decimal_mark": ",", **typed(v="decimal(9,3)")},
        "decimal(9,3)",
        [Decimal("1.234")],
    ),
    "plain_title.csv": ("Stock\nv,w\n1,a\n", {}, "text", ["1"]),
    "flags.csv": ("v\nYes\nf\n1\n", typed(v="bool"), "boolean", [True, False, True]),
    "renamed_column.csv": ("Old\n7\n", typed(old={"name": "v", "type": "int"}), "integer", [7]),
    "late.jsonl": ('{"w": 1}\n\n{"v": 2}\r\n{"v": 0.1}', {}, "double", [None, 2, 0.1]),
    "long.jsonl": (
        '{"v": 0.12345678901234567890123}\n{"v": 2}\n',
        {},
        "decimal(38,23)",
        [Decimal("0.12345678901234567890123"), 2],
    ),
    "huge.jsonl": (f'{{"v": {10**40}}}\n', {}, "numeric", [str(10**40)]),
    "mixed.ndjson.gz": (
        gzip.compress(b'{"v": 1}\n{"v": ""}\n{"v": true}'),
        {},
        "text",
        ["1", "", "true"],
    ),
    "nested.jsonl": (
        '{"v": {"b": [1.00000000000000000001, null], "a": "é"}}',
        {},
        "text",
        ['{"a":"é","b":[1.00000000000000000001,null]}'],
    ),
    "sheet.xlsx": (
        workbook(
            Data=[["Stock"], [], [None, " v ", "w"], [None, 1, "a"], [], [None, None, "b"]],
            Empty=[],
        ),
        {},
        "bigint",
        [1, None],
    ),
    "moments.xlsx": (
        workbook(
            Notes=[["x"]], Data=[["v"], [date(2024, 1, 31)], [datetime(2024, 1, 31, 1, 2, 3)]]
        ),
        {"sheet": "data"},
        "timestamp",
        [datetime(2024, 1, 31), datetime(2024, 1, 31, 1, 2, 3)],
    ),
    "codes.xlsx": (
        workbook(a=[["v"], [5551234567890], ["007"], [1.5]]),
        {},
        "text",
        ["5551234567890", "007", "1.5"],
    ),
    **{
        f"arrow_{name}.parquet": (
            parquet_bytes(pa.table({"v": pa.array([value], arrow)})),
            {},
            type,
            [landed],
        )
        for name, arrow, value, type, landed in [
            ("unsigned", pa.uint64(), 2**64 - 1, "decimal(20,0)", 2**64 - 1),
            ("wide", pa.decimal256(60, 50), Decimal("1e-50"), "numeric", f"0.{'0' * 49}1"),
            (
                "zoned",
                pa.timestamp("ns", "Asia/Tokyo"),
                1000,
                "timestamptz",
                datetime(1970, 1, 1, 0, 0, 0, 1, UTC),
            ),
            ("time", pa.time32("s"), 61, "time", time(0, 1, 1)),
            ("uuid", pa.uuid(), bytes(16), "uuid", str(uuid.UUID(int=0))),
            ("list", pa.list_(pa.decimal128(9, 2)), [Decimal("1.50"), None], "text", "[1.50,null]"),
            ("labels", pa.dictionary(pa.int8(), pa.string()), "a", "text", "a"),
        ]
    },
}
REFUSED = {
    "short_row.csv": (
        CLEAN + "4,x\n",
        {},
        "short_row.csv, line 6 has 2 fields, and the header in line 1 has 3",
    ),
    "long_row.csv": (CLEAN + "4,x,y,\n", {}, "line 6 has 4 fields"),
    "open_quote.csv": ('a,b\n1,"x\n2,y\n3,"z"\n', {}, "line 2 has a quote that is not closed"),
    "cut_in_quotes.csv": (CLEAN[:-12], {}, "line 4 has a quote"),
    "same_name.csv": ("Id,name,id \n1,2,3\n", {}, "line 1 has the name id twice"),
    "nameless.csv": ("a,,c\n1,,3\n1,2,3\n", {}, "line 3 has a value in column 2"),
    "either.csv": ("a,b;c\n1,2;3\n", {}, "by commas or by semicolons. Set delimiter"),
    "maybe_title.csv": ("name\nAda\nBo\nCy, Jr\n", {}, "line 1 may be a title"),
    "nothing.csv": ("\n", {}, "nothing.csv is empty"),
    "latin.csv": (
        CLEAN.encode("cp1252"),
        {},
        "line 2 is not UTF-8 text. Save the file as UTF-8, or set encoding",
    ),
    "no_mark.csv": ("a,b\n".encode("utf-16-le"), {}, "set encoding"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-9], {}, "cut.csv.gz is damaged"),
    "columns.csv": (",".join(f"c{n}" for n in range(2001)), {}, "more than 2,000 columns"),
    "endless.csv.gz": (
        gzip.compress(b"a\n" + b"x" * 65_000_000, 1),
        {},
        "line 2 has a row of more than 64 MB",
    ),
    "word.csv": (
        CLEAN + "x,y,z\n",
        typed(id="integer"),
        "line 6: column id holds 'x', which does not fit integer",
    ),
    "rounded.csv": ("v\n1.5\n1.234\n", typed(v="decimal(9,2)"), "line 3: column v holds '1.234'"),
    "wrapped.csv": (f"v\n{2**128 + 1}\n", typed(v="decimal(9,2)"), "does not fit decimal(9,2)"),
    "wrapped_by_scale.csv": (
        "v\n350000000000000000000\n",
        typed(v="decimal(38,18)"),
        "does not fit",
    ),
    "points.csv": ("v\n25.000\n", typed(v="integer"), "set decimal_mark"),
    "european.csv": ("v;w\n1.234;a\n", typed(v="double"), "set decimal_mark"),
    "dated_title.csv": ("Customers, January 2024\nid,name\n1,a\n", {}, "line 1 may be a title"),
    "names.csv": ("name\nSmith, John\nDoe, Jane\nRoe, Ann\n", {}, "line 1 may be a title"),
    "lists.csv": ("email\na@x\nb@x;c@x\nd@x;e@x\nf@x;g@x\n", {}, "line 1 may be a title"),
    "remark.xlsx": (workbook(a=[["v"], ["a", "why?"], ["b"], ["c"]]), {}, "row 1 may be a title"),
    "bad_format.csv": ("v\n1\n", typed(v={"type": "date", "format": "%m %m"}), "does not fit date"),
    "inexact.csv": (f"v\n{2**53 + 1}\n", typed(v="double"), "does not fit double"),
    "too_large.csv": ("v\n1e999\n", typed(v="double"), "does not fit double"),
    "thousand.csv": ("v;w\n1,234;a\n", typed(v="decimal(9,3)"), "set decimal_mark"),
    "day_or_month.csv": ("v\n01/02/2024\n", typed(v="date"), "set the column's format"),
    "nanoseconds.csv": ("v\n2024-01-31 00:00:00.1234567\n", typed(v="timestamp"), "does not fit"),
    "zone_lost.csv": ("v\n2024-01-31 00:00:00+02\n", typed(v="timestamp"), "does not fit"),
    "misspelt.csv": (
        CLEAN,
        {"exclude_columns": ["nmae"]},
        "names nmae, which the source does not have. Did you mean name?",
    ),
    "broken.jsonl": ('{"a": 1}\n{"a": \n', {}, "line 2 is not valid JSON"),
    "listed.jsonl": ("[1]\n", {}, "line 1 is not an object"),
    "twice.jsonl": ('{"a": 1, "a": 2}\n', {}, "the name a appears twice"),
    "cased.jsonl": ('{"a": 1, "A": 2}\n', {}, "has the columns a and A"),
    "sheets.xlsx": (workbook(a=[["v"]], b=[["v"]]), {}, "has several sheets: a, b. Set sheet"),
    "cell.xlsx": (workbook(a=[["v"], [1], [], ["x"]]), typed(v="int"), "row 4: column v holds 'x'"),
    "false.xlsx": (CLEAN, {}, "false.xlsx is damaged"),
    "false_too.parquet": (CLEAN, {}, "false_too.parquet is damaged"),
    "fine.parquet": (
        parquet_bytes(pa.table({"v": pa.array([1], pa.timestamp("ns"))})),
        {},
        "row 1: column v holds '1970-01-01 00:00:00.000000001'",
    ),
}


def stem(file):
    return file.partition(".")[0]


@pytest.fixture(scope="module")
def landed(new_sandbox):
    cases = {
        name: case if isinstance(case, tuple) else (case, {}) for name, case in LIKE_CLEAN.items()
    }
    cases |= READ_AS | REFUSED
    sandbox = new_sandbox()
    put(sandbox, {f"in/{name}": case[0] for name, case in cases.items()})
    put(sandbox, {"in/~$sheet.xlsx": "", "in/.hidden.csv": "", "in/notes.md": ""})
    tables = {stem(name): case[1] for name, case in cases.items()}
    assert set(discover(sandbox, path="in", key=[], tables=tables)) == set(tables)
    return sandbox.run(1, land_only=True), LakeView(sandbox)


@pytest.mark.parametrize("file", LIKE_CLEAN)
def test_a_file_reads_like_a_clean_one(file, landed):
    results, lake = landed
    name = stem(file).split()[0]
    assert results[name].status == "landed", results[name].message
    assert lake.newest(name)[1] == ROWS


def test_a_skipped_title_is_reported(landed):
    assert "has a title, so its header is taken from line 3" in landed[0]["title"].message


@pytest.mark.parametrize("file", READ_AS)
def test_values_arrive_exactly(file, landed):
    (results, lake), (_, _, type, values) = landed, READ_AS[file]
    assert results[stem(file)].status == "landed", results[stem(file)].message
    types, rows = lake.newest(stem(file))
    assert (types["v"], [row["v"] for row in rows]) == (type, values)


@pytest.mark.parametrize("file", REFUSED)
def test_a_bad_file_is_refused_and_nothing_lands(file, landed):
    results, lake = landed
    assert results[stem(file)].status == "refused"
    assert REFUSED[file][2] in results[stem(file)].message
    assert lake.keys(stem(file)) == []


def test_a_guessed_key_must_be_unique_in_the_file(sandbox):
    files = {"a.csv": "ID,v\n1,x\n2,x\n", "b.csv": "id\n1\n1\n", "orders.jsonl": '{"order_id": 1}'}
    put(sandbox, {f"in/{name}": text for name, text in files.items()})
    tables = discover(sandbox, path="in")
    assert {name: table.key for name, table in tables.items()} == {
        "a": ["ID"],
        "b": [],
        "orders": ["order_id"],
    }
