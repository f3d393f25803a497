"""How the files of a folder are grouped into tables and deliveries."""

import os
import re

import pytest
from pydantic import ValidationError

from elt_dbt.config import Table
from elt_dbt.errors import RefusedError
from elt_dbt.sources.reader import SourceError
from support.folders import Files

ROW, LINE = "id\n1\n", '{"id": 1}\n'
UUID = "0b9f3c1e-5d2a-4c7b-9e1f-4ab320240131"  # its last digits look like a date


def files_of(root, names, settings=None, **source):
    return Files(
        root, {n: LINE if ".json" in n else ROW for n in names.split()}, settings, **source
    )


@pytest.mark.parametrize(
    "names",
    [
        f"part-00000-{UUID}-c000.csv part-00001-{UUID}-c000.csv",
        "run-1700000000000-part-r-00000.csv run-1700000000000-part-r-00001.csv",
        "part.0.csv part.1.csv",
        "000000_0.csv 000001_0_copy_1.csv",
        f"20240131_120000_00012_abcde_{UUID}.csv 20240131_120000_00012_abcde_bucket-00001.csv",
        "venue_0000_part_00.csv venue_0001_part_00.csv",
        f"data_0_0_0.csv data_{UUID}_0_1_0.csv",
        "data_0.csv data_1.csv",
        "export-000000000000.csv export-000000000001.csv",
        "LOAD00000001.csv LOAD0000000A.csv",
        "part-0.json part-1.json",
        "topic+0+0000000000.json topic+0+0000000100.json",
        "a=1/rows.csv a=2/rows.csv",
    ],
)
def test_the_parts_of_each_writer_are_one_table(names, tmp_path):
    keys = [f"t/{name}" for name in names.split()]
    files = files_of(
        tmp_path, " ".join([*keys, "t/manifest.json", "t/README.txt", "t/_logs/a.csv"])
    )
    assert (files.tables(), files.deliveries()) == (["t"], {None: sorted(keys)})
    assert (len(files.rows()), files.doubts, files.warnings) == (2, {}, [])


TABLES = {
    "a.csv a.json b.txt c.json manifest.json notes.md": ["a", "c"],
    "backup/a.csv backup/b.csv old/01-22-2020.csv years/data_2023.csv years/data_2024.csv": [],
    "t/a.csv t/b.csv t/_SUCCESS": ["t"],
    "prices.csv Prices.json my_list.csv my-list.json": ["my_list", "prices"],
    "a.csv config.json backup/part-0.csv t_old/part-0.csv": ["a"],
    "t/a.json t/b.json t/_SUCCESS": ["t"],
    "a=b/2024-01-31.csv a=b/manifest.json a=b/README": ["a=b"],
    "T.csv t/2024-01-31.csv": ["T", "t"],
    "a.csv backup/dt=1/a.csv backup/dt=1/b.csv": ["a"],
    "a.csv a/_old/\x01.csv b/.git/\x01": ["a"],
    "delta/part-0.csv delta/_delta_log/00.json": [],
    "region=eu/part-0.csv region=us/part-0.csv": ["in"],
    "a=b/2024-01-31.csv": ["a=b"],
    "part-0.csv part-1.csv": ["part-0", "part-1"],
    "t/2024-01-31.json u_2024-01-31.json manifest_2024-01-31.json": ["t", "u"],
}


@pytest.mark.parametrize("names", TABLES)
def test_the_tables_that_are_found_without_settings(names, tmp_path):
    assert files_of(tmp_path, names).tables() == TABLES[names]


def test_a_json_document_is_a_table_only_if_it_is_named(tmp_path):
    documents = {"t.json": '{\n"a": 1\n}', "names.json": '["a"]', "no.json": "", "none.json": "[]"}
    assert Files(tmp_path, documents).tables() == []
    assert Files(tmp_path, {}, {}).tables() == ["t"]


def test_a_stray_file_without_the_sources_key_is_left_out(tmp_path):
    files = Files(tmp_path, {"t.json": LINE, "counts.json": '{"rows": 1}'}, key="id")
    assert files.tables() == ["t"]
    assert files.warnings == [
        "s.counts is left out, unless you list it under tables. It has no column id for its key."
    ]


def test_the_settings_of_a_source_find_its_tables(tmp_path):
    names = "sales_01-22-2020.dat sales_01-23-2020.dat 01-22-2020_stock.csv iso/2024-01-31.csv"
    files = files_of(tmp_path, names, date_pattern="%m-%d-%Y", file_format="CSV")
    assert files.tables() == ["iso", "sales", "stock"]
    assert list(files.deliveries("sales")) == ["2020-01-22", "2020-01-23"]
    assert list(files.deliveries("iso")) == ["2024-01-31"]


def test_only_a_tables_own_file_format_overrides_the_extension(tmp_path):
    assert Files(tmp_path, {"t.jsonl": LINE}, file_format="csv").rows() == [{"id": 1}]
    assert Files(tmp_path / "b", {"t.xls": ROW}, {"file_format": "tsv"}).rows() == [{"id": "1"}]


FEED = {"load": "events", "date_pattern": "%Y%m%d-%H%M%S%f"}
DELIVERIES = [
    ("t.csv t/part-0.csv t.json", {}, {None: "t.csv"}),
    ("t.txt t.json", {"table": "t"}, {None: "t.txt"}),
    ("t/2024-01-31.csv t/a=1/2024-02-01.csv t/part-0.json", {}, {"2024-01-31": "t/2024-01-31.csv"}),
    ("t/part_2024-01-31.csv", {}, {"2024-01-31": "t/part_2024-01-31.csv"}),
    (
        "t_1-2-2020.csv u_1-3-2020.csv",
        {"date_pattern": "%m-%d-%Y"},
        {"2020-01-02": "t_1-2-2020.csv"},
    ),
    (
        "t/dt=2024-01-31%2010%3A30/part-0.csv",
        {"date_pattern": "%Y-%m-%d %H:%M"},
        {"2024-01-31T10:30:00": "t/dt=2024-01-31%2010%3A30/part-0.csv"},
    ),
    ("t/31JAN24.csv", {"date_pattern": "%d%b%y"}, {"2024-01-31": "t/31JAN24.csv"}),
    (
        "t/2024/01/31/x.csv t/old/2024/02/01/x.csv",
        {"date_pattern": "%Y/%m/%d"},
        {"2024-01-31": "t/2024/01/31/x.csv"},
    ),
    (
        "t/2024-01-31T12+0200.csv",
        {"date_pattern": "%Y-%m-%dT%H%z"},
        {"2024-01-31T10:00:00": "t/2024-01-31T12+0200.csv"},
    ),
    (
        "t/1-1-2024_to_1-31-2024.csv",
        {"date_pattern": "to_%m-%d-%Y"},
        {"2024-01-31": "t/1-1-2024_to_1-31-2024.csv"},
    ),
    (
        "2024-01-31/t.csv 2024-01-31/u.csv",
        {"files": "*/t.csv", "date_pattern": "%Y-%m-%d"},
        {"2024-01-31": "2024-01-31/t.csv"},
    ),
    (
        "x/a_2024-01-31.csv x/y/z/b_2024-01-31.CSV x/.git/c_2024-01-31.csv x/d.txt",
        {"files": "./x/**/*.csv"},
        {"2024-01-31": "x/a_2024-01-31.csv x/y/z/b_2024-01-31.CSV"},
    ),
    (
        "a_2024-01-31.csv b/2024-02-01.csv",
        {"files": ["a_*", "b/"], "date_pattern": "none"},
        {None: "a_2024-01-31.csv b/2024-02-01.csv"},
    ),
    ("t/2024-01-31.csv t/data_1.txt t/2024-01-31.md5", {}, {"2024-01-31": "t/2024-01-31.csv"}),
    ("t/part-0.jsonl t/part-0.md5 t/part-1.json", {}, {None: "t/part-0.jsonl t/part-1.json"}),
    (
        "t/2024-01-31.json t/2024-02-01.jsonl",
        {"file_format": "json"},
        {"2024-01-31": "t/2024-01-31.json", "2024-02-01": "t/2024-02-01.jsonl"},
    ),
    (
        "t/part-0_20240131120000.csv t/part-1_20240131120005.csv",
        {"date_pattern": "%Y%m%d"},
        {"2024-01-31": "t/part-0_20240131120000.csv t/part-1_20240131120005.csv"},
    ),
    ("t/a.txt t/b.txt", {"date_pattern": "none"}, {None: "t/a.txt t/b.txt"}),
    ("t/a.jsonl t/b.json t/b.md5 t/README t/_SUCCESS", {}, {None: "t/a.jsonl t/b.json"}),
    ("a=b/2024-01-31.csv a=b/README", {"table": "a=b"}, {"2024-01-31": "a=b/2024-01-31.csv"}),
    ("t/a.csv t/b.csv", {"date_pattern": "none"}, {None: "t/a.csv t/b.csv"}),
    ("t/LOAD00000001.csv", FEED, {"1970-01-01": "t/LOAD00000001.csv"}),
    (
        "t/LOAD00000001.csv t/20240131-120000123.csv",
        FEED,
        {
            "1970-01-01": "t/LOAD00000001.csv",
            "2024-01-31T12:00:00.123000": "t/20240131-120000123.csv",
        },
    ),
]


@pytest.mark.parametrize(("names", "settings", "expected"), DELIVERIES)
def test_files_are_grouped_by_their_time(names, settings, expected, tmp_path):
    found = files_of(tmp_path, names, settings).deliveries()
    assert found == {time: keys.split() for time, keys in expected.items()}


ISO = {"date_pattern": "%Y-%m-%d"}
REFUSED = [
    ("t/2024-01-31.csv t/20240131.csv t/_SUCCESS", {}, "have the same time"),
    ("t/2024-01-31/a.csv t/2024-01-31/b.csv", ISO, "seem to be of different tables"),
    ("t/a=1/orders.csv t/a=1/users.csv", {}, "seem to be of different tables"),
    ("t/part-0.csv t/notes.csv", {}, "notes.csv has no date"),
    ("t/part-0.csv t/part-0.bak.csv", {}, "part-0.bak.csv has no date"),
    ("t/data_1_2024-01-31.csv t/data_1_20240131.csv", {}, "have the same time"),
    ("t/part-0_20240131120000.csv t/part-1_20240131120005.csv", {}, "although their times differ"),
    ("t/a=1/x_20240131120000.csv t/a=2/x_20240131120005.csv", {}, "although their times differ"),
    ("t/eu.csv t/us.gz t/_SUCCESS", {}, "us.gz is not CSV"),
    ("t/a=1/x.csv t/a=2/x.csv.zip", {}, "x.csv.zip is not CSV"),
    ("t/part-0_2024-01-31.csv t/part-1_2024-01-31.csv.zst", {}, "csv.zst is not CSV"),
    ("t/part-0.json t/rejected.csv t/_SUCCESS", {}, "have different formats"),
    (
        "t_13-02-2020.csv t_03-01-2020.csv",
        {"date_pattern": "%m-%d-%Y"},
        "2020.csv has no date like",
    ),
    ("t/part-0.csv t/part-1.orc", {}, "part-1.orc is not CSV"),
    ("t/2024-01-31.csv t/2024-02-01.json", {}, "2024-02-01.json is not CSV"),
    ("t/a.csv t/b.md", {"files": "t/*"}, "b.md is not CSV"),
    ("t/a.csv t/manifest.json", {"files": "t/*"}, "have different formats"),
    ("t/part-0.csv t/_delta_log/0.json", {"files": "t/**/*.csv"}, "_delta_log/ is the log"),
    ("1.22.2020.csv", {"files": "*", "date_pattern": "%m-%d-%Y"}, "has no date like %m-%d-%Y"),
    ("22-01-2020.csv", {"files": "*", "date_pattern": "%m-%d-%Y"}, "has no date like"),
    ("t/01-22-2020.csv", {"files": "t/*", **FEED}, "has no date like"),
    ("t/LOAD00000001.csv", FEED | {"load": "incremental"}, "has no date like"),
    ("t/2024-01-01_2024-01-31.csv", ISO, "has several dates"),
]


@pytest.mark.parametrize(("names", "settings", "words"), REFUSED)
def test_files_that_cannot_be_placed_are_refused(names, settings, words, tmp_path):
    with pytest.raises(RefusedError, match=re.escape(words)):
        files_of(tmp_path, names, settings).rows()


def test_partition_folders_become_columns_unless_they_hold_the_date(tmp_path):
    settings = {"date_pattern": "y=%Y/m=%m"}
    files = files_of(tmp_path, "t/id=7/y=2024/m=1/shop=a%20b/part-0.csv", settings)
    assert files.rows() == [{"id": "1", "shop": "a b"}]


def test_a_partition_fills_the_gaps_of_its_column(tmp_path):
    lines = Files(tmp_path / "a", {"t/r=eu/part-0.jsonl": '{"r": "eu"}\n{"id": 2}'})
    assert [row["r"] for row in lines.rows()] == ["eu", "eu"]
    settings = {"header_row": 0, "columns": {"r": "integer", "id": "integer", "v": "text"}}
    bare = Files(tmp_path / "b", {"t/r=7/part-0.csv": "1,a,\n"}, settings)
    assert (bare.rows(), bare.doubts) == ([{"id": 1, "v": "a", "r": 7}], {})


def test_an_empty_part_has_no_rows(tmp_path):
    parts = {"t/part-0.csv": "", "t/part-1.csv": "Title\nid\n1\nEND\n"}
    assert Files(tmp_path, parts, {"header_row": 2, "footer_rows": 1}).rows() == [{"id": "1"}]


@pytest.mark.parametrize(
    ("read", "passed_over", "settings"),
    [
        ("t/2024-01-31.csv", "t/new/2024-02-01.csv", {}),
        ("t_2024-01-31.csv", "2024/02/t_2024-02-01.csv", {}),
        ("t/part-0.csv", "t/more/part-1.csv", {}),
        ("t/r=eu/part-0.csv", "t/r=us/batch/part-0.csv", {}),
        ("t/dt=2024-01-31/part-0.csv", "t/dt=2024-02-01/run/part-0.csv", ISO),
    ],
)
def test_a_skipped_file_is_named_with_both_remedies(read, passed_over, settings, tmp_path):
    (files := files_of(tmp_path, f"{read} {passed_over} README.txt", settings)).rows()
    assert passed_over in files.doubts["files"]
    patterns = re.findall('"(.*?)"', files.doubts["files"])
    for pattern, expected in zip(patterns, [{read, passed_over}, {read}], strict=True):
        (files := Files(tmp_path, {}, settings | {"files": pattern})).rows()
        assert ({k for keys in files.deliveries().values() for k in keys}, files.doubts) == (
            expected,
            {},
        )


@pytest.mark.parametrize(
    "names",
    [
        ("t/2024-01-31.csv", "t/2024-01-31 (1).csv"),
        ("t/2024-01-31/part-0.csv", "t/2024-01-31_backup/part-1.csv"),
        ("t/2024-01-31.csv", "t/2024-01-31_old.csv"),
        ("t/dt=2024-01-31T10/part-0.csv", "t/dt=2024-01-31T12/part-1.csv"),
    ],
)
def test_a_delivery_that_seems_to_be_two_gives_a_warning(names, tmp_path):
    (files := Files(tmp_path, dict.fromkeys(names, ROW), ISO | {"files": "t/**"})).rows()
    assert "seems to be a copy or to belong to another time" in files.doubts["files"]


@pytest.mark.parametrize(
    ("names", "settings"),
    [
        ("t/2024-01-01.csv t/2024-01-02/t.csv", {}),
        ("t/2024-01-01.csv t/2024/01/02.csv", {}),
        ("t/2024-01-01.csv t/dt=2024-01-02/part-0.csv", {}),
        ("t/log_2024-01-01.txt t/r=eu/part-0.csv", {}),
        ("t/2024/01/02/08/part-0.csv", {"date_pattern": "%Y/%m/%d"}),
    ],
)
def test_a_subfolder_that_may_hold_the_data_is_named(names, settings, tmp_path):
    files = files_of(tmp_path, names, settings)
    doubt = files.connector.doubts("t", files.extract())["files"]
    assert f"{names.split()[-1]} is passed over" in doubt
    assert '"t/**/*.csv" to read all' in doubt


def test_parts_without_a_header_are_not_united_by_their_first_rows(tmp_path):
    with pytest.raises(RefusedError, match="no column in common"):
        Files(tmp_path, {"t/part-0.csv": "id,v\n1,a\n", "t/part-1.csv": "2,b\n"}).rows()


def test_a_part_that_arrives_during_the_read_fails_it(tmp_path):
    files = files_of(tmp_path, "t/part-0.csv")
    with pytest.raises(SourceError, match="changed while it was being read"):  # noqa: SIM117
        with files.connector.open("t", files.extract()):
            files_of(tmp_path, "t/part-1.csv")


WAITING = [
    ("t/part-0.csv t/part-1.csv.tmp", {}, "part-1.csv.tmp, which is still being written"),
    ("t/part-0.csv t/_temporary/0/part-1.csv", {}, "part-1.csv, which is still being written"),
    ("t/a=1/part-0.csv t/a=1/_SUCCESS t/a=2/part-0.csv", {"ready_file": "_SUCCESS"}, "in/t/a=2"),
    ("t/eu.csv t/us.csv.tmp", {"files": "t/*.csv"}, "us.csv.tmp, which is still being written"),
    (
        "t/eu.csv t/eu.done t/us.csv",
        {"files": "t/*.csv", "ready_file": "*.done"},
        "for in/t/us.csv",
    ),
    ("t/a=1/part-0.csv t/a=2/part-0.csv.tmp", {}, "still being written"),
    ("t/a=1/part-0.csv t/_temporary/0/task/a=2/part-0.csv", {}, "still being written"),
    ("t/part-0.csv t/part-0.csv.tmp u/part-1.csv.tmp", {}, None),
    ("t_2024-01-31.csv u_2024-01-31.done", {"ready_file": "*.done"}, "a *.done"),
    ("t_2024-01-31.csv t_2024-01-31.csv.done", {"ready_file": "*.done"}, None),
    ("t/a=1/part-0.csv t/_SUCCESS", {"ready_file": "_SUCCESS"}, None),
    ("t.csv", {"ready_file": "t.done"}, "a t.done in in"),
    ("t.csv t.done", {"ready_file": "t.done"}, None),
    ("t/2024-01-31.csv t/2024-01-30.done", {"ready_file": "*.done"}, "a *.done"),
    ("t/2024-01-31.done t/2024-01-31.csv t/2024-02-01.done", {"ready_file": "*.done"}, None),
    ("t/dt=2024-01-31/part-0.csv t/_SUCCESS", {"ready_file": "_SUCCESS", **ISO}, None),
    ("t/_SUCCESS t/dt=2024-01-31/part-0.csv", {"ready_file": "_SUCCESS", **ISO}, "newer than part"),
]


@pytest.mark.parametrize(("names", "settings", "words"), WAITING)
def test_a_delivery_waits_until_it_is_complete(names, settings, words, tmp_path):
    files = files_of(tmp_path, names, settings)
    for second, name in enumerate(names.split()):
        os.utime(tmp_path / "in" / name, (second, second))
    (awaited,) = files.awaited()
    assert words in awaited if words else awaited is None


@pytest.mark.parametrize(
    ("setting", "value", "words"),
    [
        ("date_pattern", "MM-DD-YYYY", "must have a year"),
        ("date_pattern", "%Y-%M-%d", "has no month"),
        ("date_pattern", "%Y-%Q", "has %Q"),
        ("date_pattern", "%Y/%Y", "a field twice"),
        ("files", "../other/*.csv", "below path"),
        ("files", "/etc/*", "below path"),
        ("files", "t/**.csv", "as a whole folder"),
        ("file_format", "avro", "must be csv, json"),
        ("quote", "double", "one ASCII character"),
        ("ready_file", "t/_SUCCESS", "without a folder"),
    ],
)
def test_a_wrong_setting_is_explained(setting, value, words):
    with pytest.raises(ValidationError, match=words):
        Table(**{setting: value})
