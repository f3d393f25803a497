"""Sparse files, which would take a lot of memory if every empty cell were stored."""

import io
import json
import re
import struct
from contextlib import closing
from zipfile import ZipFile

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from elt_dbt.config import Extract, Lake
from elt_dbt.errors import RefusedError
from elt_dbt.lake import parts
from elt_dbt.lake.manifest import LandedColumn
from elt_dbt.sources import records
from elt_dbt.sources.files.json_lines import JsonLinesFile
from elt_dbt.sources.files.workbook import Workbook
from elt_dbt.sources.reader import BATCH_BYTES
from elt_dbt.sources.spool import Spool, Union
from support.sources import parquet_bytes, workbook_of_cells

pytestmark = pytest.mark.duckdb


def batches_of(rows, size=1):
    numbered = ((number, size, row) for number, row in enumerate(rows, 1))
    return [batch for _, batch in records.batches_of_records(numbered, "t")]


def through_a_spool(batches):
    with closing(Spool(Union(), "t")) as spool:
        for batch in batches:
            spool.add(batch)
        return list(spool.batches())


def without_nulls(batches):
    rows = (row for batch in batches for row in batch.to_pylist())
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


@pytest.mark.parametrize(
    "key_of", [lambda n: n * 7 % 50, lambda n: n // 10], ids=["spread", "runs"]
)
@pytest.mark.parametrize(
    ("value_of", "landed"),
    [(str, str), (int, int), (lambda n: n if n % 3 else str(n), str)],
    ids=["text", "numbers", "mixed"],
)
def test_sparse_records_are_cut_by_cells_and_keep_their_values(
    monkeypatch, key_of, value_of, landed
):
    monkeypatch.setattr(records, "BATCH_CELLS", 2000)
    batches = batches_of({"id": n, f"k{key_of(n)}": value_of(n)} for n in range(500))
    assert 1000 < max(len(batch) * batch.num_columns for batch in batches) <= 2100
    expected = [{"id": n, f"k{key_of(n)}": landed(n)} for n in range(500)]
    assert without_nulls(through_a_spool(batches)) == expected


def test_a_sparse_file_comes_in_small_batches_that_know_their_lines(tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text("".join(json.dumps({f"k{n % 1000}": n}) + "\n\n" for n in range(5000)))
    file, starts = JsonLinesFile(path, "t", Extract()), []
    for batch in file.batches(None, None):
        assert batch.nbytes < 35_000_000
        starts.append((file.place(0), *without_nulls([batch.slice(0, 1)])))
    assert starts == [("t, line 1", {"k0": 0}), ("t, line 8383", {"k191": 4191})]


def test_records_are_cut_by_bytes_and_empty_ones_stay_rows():
    rows = [{"id": 1}, {"id": 2}, {}, {}, {"id": 3}]
    batches = batches_of(rows, size=BATCH_BYTES // 2)
    assert (list(map(len, batches)), without_nulls(batches)) == ([2, 2, 1], rows)


def test_names_that_differ_only_in_case_are_one_column():
    (batch,) = batches_of([{"v": 1}, {"V": 2}, {"v": 3}])
    assert batch.to_pydict() == {"v": [1, 2, 3]}


def test_the_columns_that_a_batch_lacks_take_no_room():
    wide = pa.table({f"k{n}": [1] for n in range(200)})
    before = pa.total_allocated_bytes()
    _, long = through_a_spool([wide, pa.table({"k0": range(50_000)})])
    assert long.nbytes > 80_000_000
    assert pa.total_allocated_bytes() - before < 8_000_000


def test_a_parquet_file_ends_when_its_footer_is_full(monkeypatch):
    monkeypatch.setattr(parts, "_MAX_FOOTER_BYTES", 500)
    monkeypatch.setattr(parts, "GROUP_BYTES", 0)
    batches, columns = [pa.table({"v": range(4000)})] * 5, [LandedColumn(name="v", type="bigint")]
    written = parts.write_parts(batches, columns, Lake(), "t")
    rows = [(part.rows, parquet.read_metadata(path).num_rows) for part, path in written]
    assert rows == [(8000, 8000), (8000, 8000), (4000, 4000)]


def test_sparse_parquet_is_read_in_small_batches():
    content = parquet_bytes(pa.table({f"k{n}": pa.nulls(30_000, pa.int8()) for n in range(256)}))
    batches = parts.parquet_batches(parquet.ParquetFile(io.BytesIO(content)))
    assert list(map(len, batches)) == [16_384, 13_616]


# Workbooks. A sheet is given as its cells by their names, where None is a format without a value.

TABLE = {"A1": "id", "B1": "v", "A2": "1", "B2": "a"}
ROWS = [{"id": "1", "v": "a"}]


def zipped(files):
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def by_rows(cells):
    """The cells by row number and then by column number, both counted from 1 and sorted."""
    rows, place = {}, openpyxl.utils.coordinate_to_tuple
    for name in sorted(cells, key=place):
        rows.setdefault(place(name)[0], {})[place(name)[1]] = cells[name]
    return rows.items()


def xlsx_with(pattern, replacement):
    def build(**sheets):
        book = ZipFile(io.BytesIO(workbook_of_cells(**sheets)))
        return zipped({n: re.sub(pattern, replacement, book.read(n)) for n in book.namelist()})

    return build


def xlsb(**sheets):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + sized(body)

    def sized(body):
        return bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def cell(column, value):
        start = struct.pack("<II", column - 1, 0)
        return record(1, start) if value is None else record(6, start + text(value))

    files, index, links = {}, b"", ""
    for name, cells in sheets.items():
        index += record(156, bytes(8) + text(f"r{name}") + text(name))
        links += f'<Relationship Id="r{name}" Target="worksheets/{name}.bin"/>'
        body = record(148, bytes(16)) + record(145)
        for row, values in by_rows(cells):
            body += record(0, struct.pack("<I", row - 1))
            body += b"".join(map(cell, values, values.values()))
        files[f"xl/worksheets/{name}.bin"] = body + record(146)
    files["xl/workbook.bin"] = index + record(144) + record(132)
    return zipped(files | {"xl/_rels/workbook.bin.rels": f"<Relationships>{links}</Relationships>"})


def ods(**sheets):
    def spaced(items, tag, lines, spell):
        last = 0
        for place, item in items:
            if gap := place - last - 1:
                yield f'<table:{tag} table:number-{lines}-repeated="{gap}"/>'
            yield spell(item)
            last = place

    def cell(value):
        filled = f'office:value-type="string" office:string-value="{value}"'
        return f"<table:table-cell {filled if value else ''}/>"

    def row(values):
        cells = "".join(spaced(values.items(), "table-cell", "columns", cell))
        return f"<table:table-row>{cells}</table:table-row>"

    body = ""
    for name, cells in sheets.items():
        rows = "".join(spaced(by_rows(cells), "table-row", "rows", row))
        body += f'<table:table table:name="{name}">{rows}</table:table>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "", "content.xml": f"<a>{body}</a>"})


EXCEL = {
    "xlsx": workbook_of_cells,
    "no_dimension": xlsx_with(rb"<dimension [^>]*>", b""),
    "wrong_dimension": xlsx_with(rb"<dimension [^>]*>", b'<dimension ref="A1:B2"/>'),
    "xlsb": xlsb,
}
FORMATS = EXCEL | {"ods": ods}


@pytest.fixture
def rows_of(tmp_path):
    def read(content, **settings):
        (path := tmp_path / "t").write_bytes(content)
        with Workbook.opened(path, "t", Extract(**settings)) as file:
            return without_nulls(file.batches(None, None))

    return read


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("stray", ["Z1048576", "XFD1048576", "XFD300"])
def test_a_stray_cell_is_named(rows_of, format, stray):
    with pytest.raises(RefusedError, match=f"t: cell {stray} of the sheet b is far from"):
        rows_of(FORMATS[format](a={}, b=TABLE | {stray: " "}))


@pytest.mark.parametrize("format", FORMATS)
def test_a_far_format_and_a_near_space_are_no_stray_cells(rows_of, format):
    assert rows_of(FORMATS[format](a=TABLE | {"XFD1048576": None, "Z900": " "})) == ROWS


@pytest.mark.parametrize("format", EXCEL)
def test_a_stray_cell_on_another_sheet_does_not_matter(rows_of, format):
    content = EXCEL[format](a=TABLE | {"XFD1048576": " "}, b=TABLE)
    with pytest.raises(RefusedError, match="has several sheets: a, b"):
        rows_of(content)
    assert rows_of(content, sheet="b") == ROWS


def test_a_stray_cell_on_any_sheet_of_an_ods_file_is_named(rows_of):
    with pytest.raises(RefusedError, match="cell Z1048576 of the sheet a"):
        rows_of(ods(a=TABLE | {"Z1048576": " "}, b=TABLE), sheet="b")


def test_the_stray_cell_may_come_before_the_table(rows_of):
    with pytest.raises(RefusedError, match="cell A1 of"):
        rows_of(workbook_of_cells(a={"A1": " ", "Z900000": "v", "Z900001": "a"}))


@pytest.mark.parametrize("format", FORMATS)
def test_a_large_sheet_with_few_values_has_no_stray_cell(rows_of, monkeypatch, format):
    monkeypatch.setattr("elt_dbt.sources.files.stray_cells._CHEAP_CELLS", 0)
    names = {n: openpyxl.utils.get_column_letter(n) for n in range(1, 41)}
    header = {f"{name}1": name for name in names.values()}
    content = FORMATS[format](a=header | {f"{name}{2 * n}": "x" for n, name in names.items()})
    assert rows_of(content, header_row=1) == [{name: "x"} for name in names.values()]
