"""Erasure in the lake. The tests write their landings directly, so they need no dbt."""

from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from decimal import Decimal
from itertools import count
from os import utime
from types import SimpleNamespace
from uuid import UUID

import pyarrow as pa
import pytest
from pyarrow import parquet

from elt_dbt.commands.rewrite.erase_lake import erase_lake
from elt_dbt.commands.rewrite.erasure import Erasure
from elt_dbt.config import Lake, Table
from elt_dbt.config.lock import Lock, LockedTable
from elt_dbt.errors import StoreError
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.erased_files import ErasedFile, erasures_of
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.erasing.records import remember
from elt_dbt.lake.erasing.selection import Rule, open_selection
from elt_dbt.lake.manifest import LandedColumn, Loaded, Manifest, new_id
from elt_dbt.lake.parts import read_typed, write_parts
from elt_dbt.lake.storage import open_lake
from elt_dbt.lake.storage.store import Store
from elt_dbt.values.types import arrow_type
from support.marks import on_every_store
from support.projects import OPEN, day

ID_V = {"id": "bigint", "v": "text"}
ANN, BOB = (1, "ann"), (2, "bob")


class Scene:
    """A lake with the table t, in which a test can write, erase and read landings."""

    def __init__(self, root, settings=None, former_name=None, **lake):
        self.root, self.lake = root, Lake(**lake)
        self.store = open_lake(self.lake, root)
        self.entry = LockedTable(
            name="t", staged=True, former_name=former_name, settings=Table(**settings or {})
        )

    def land(self, number, *files, types=ID_V, state="archive", name="t", by="test", **label):
        """Writes a landing as of day `number`. Each of `files` is a list of rows."""
        archive, as_of = TableArchive(self.store, name), day(number).replace(tzinfo=UTC)
        archive.make_room()
        id, parts = new_id(as_of), []
        columns = [LandedColumn(name=name, type=type) for name, type in types.items()]
        schema = pa.schema({name: arrow_type(type) for name, type in types.items()})
        for place, rows in enumerate(files, 1):
            table = pa.Table.from_pylist([dict(zip(types, r, strict=True)) for r in rows], schema)
            for part, path in write_parts([table], columns, self.lake, id):
                part.name = part.name.replace("-00001", f"-{place:05}")
                self.store.write(f"{archive.latest('default')}/{part.name}", path)
                parts.append(part)
        label |= {"table": name, "extract": "default", "extracts": ["default"], "settings": ""}
        label |= {"columns": columns, "files": parts, "rows": sum(map(len, files))}
        manifest = Manifest(id=id, as_of=as_of, file_format=self.lake.file_format(), **label)
        landing = archive.publish([manifest])
        if state == "refused":
            archive.mark_refused(landing, "Two rows have the key ann.")
            archive.set_aside(landing)
        elif state != "waiting":
            archive.keep(landing, id, Loaded(target=by))
        if state == "undone":
            archive.mark_undone(landing)
        return landing

    def erase(self, filters, selected=(), columns=(), before=None, key=("id",), **more):
        """Erases from the lake, as if the filters had matched the `selected` keys in the history.

        The keys are text. With `before`, each is followed by the end of its last erased version.
        """
        path, names = self.root / "selected", [*key, *["_elt_until"] * bool(before)]
        rows = [dict(zip(names, row, strict=True)) for row in selected]
        parquet.write_table(pa.Table.from_pylist(rows), path)
        before = before and day(before).replace(tzinfo=UTC)
        erasure = Erasure(filters, columns, before, key, more.get("is_keyed", True), path)
        context = SimpleNamespace(
            root=self.root,
            config=SimpleNamespace(lake=self.lake, sources={}),
            target=SimpleNamespace(name="test"),
            stored_lock=Lock(format_version=1),
        )
        applies, progress = more.get("applies", True), more.get("progress")
        return erase_lake(context, self.entry, erasure, applies=applies, progress=progress)

    def landings(self, name="t"):
        return TableArchive(self.store, name).landings()

    def rows(self, name="t"):
        """Returns each landing's rows, and checks that the landing matches its manifest."""
        return [self._rows_of(landing) for landing in self.landings(name)]

    def _rows_of(self, landing):
        assert list(landing.faults()) == []
        manifest, rows = landing.manifest, []
        names = [column.name for column in manifest.columns]
        for key in (key for key, part in landing.parts() if part.rows):
            with self.store.local_copy(key) as path:
                for batch in read_typed(path, manifest.columns, manifest.file_format, names):
                    rows += [tuple(row.values()) for row in batch.to_pylist()]
        assert manifest.rows == len(rows)
        for place, column in enumerate(manifest.columns):
            assert column.nulls == [row[place] for row in rows].count(None)
        return rows

    def contents(self):
        return {file.key: self.store.read(file.key) for file in self.store.files_below("")}

    def traces(self, text):
        """The files that contain the text. This works only on a lake of uncompressed CSV."""
        return [key for key, content in self.contents().items() if text.encode() in content]


@on_every_store
def test_every_landing_and_leftover_loses_the_row(scheme, tmp_path, new_store_url):
    scene = Scene(tmp_path, former_name="old", url=new_store_url(scheme), format="csv")
    scene.land(1, [ANN, BOB], name="old")
    scene.land(2, [ANN], [BOB], notes=["It has ann."], doubts={"header": "ann"})
    scene.land(3, [BOB], notes=["The line 1,ann was left out."])
    scene.land(4, [ANN], state="undone")
    scene.land(5, [ANN, BOB], by="other")
    scene.land(6, [ANN, ANN, BOB], state="refused")
    scene.land(7, [BOB, ANN], state="waiting")
    unfinished = f"t/default/landing/latest/{new_id(day(8))}-00001.csv"
    TableArchive(scene.store, "t").make_room()
    for key in (unfinished, "_load/t_hist/a", "_plan/20240101abcdef/0/b.csv"):
        scene.store.write(key, b"1,ann")
    before = scene.contents()

    planned = scene.erase({"id": ["1"]}, [["1"]], applies=False)
    assert (planned.files, planned.rows, planned.warnings, scene.contents()) == (6, 7, [], before)
    assert (scene.erase({"id": ["1"]}, [["1"]]), planned.leftovers) == (planned, 3)
    assert scene.traces("ann") == []
    assert scene.rows("old") + scene.rows() == [[BOB]] * 3 + [[]] + [[BOB]] * 3
    assert [each.manifest.erased for each in scene.landings()] == [1, None, 1, 1, 2, 1]
    assert [each.was_undone for each in scene.landings()].index(True) == 2
    assert len([key for key in scene.contents() if key in before and key.endswith(".csv")]) == 2
    after = scene.contents()
    assert (scene.erase({"id": ["1"]}).files, scene.contents()) == (0, after)


def test_other_extracts_and_the_copies_of_an_interrupted_move_are_erased(tmp_path):
    scene = Scene(tmp_path, format="csv")
    folder = scene.land(1, [ANN, BOB]).folders[0]
    whole = [*folder.files, "manifest.json"]
    copies = {
        "t/default/landing/latest": whole,
        folder.path.replace("default", "second"): whole,
        "t/default/archive/2024-01-01/stopped": folder.files,
    }
    for path, names in copies.items():
        for name in names:
            scene.store.copy(f"{folder.path}/{name}", f"{path}/{name}")
    result = scene.erase({"id": ["1"]})
    assert (result.files, result.leftovers, result.warnings) == (3, 1, [])
    assert (scene.traces("ann"), len(scene.traces("bob"))) == ([], 3)


def test_a_half_written_file_is_deleted_too(tmp_path):
    scene = Scene(tmp_path)
    cut = tmp_path / "lake" / scene.land(1, [BOB]).folders[0].path / "elt-dbt#12"
    cut.write_text("1,ann")
    scene.erase({"id": ["1"]})
    assert (cut.exists(), scene.rows()) == (False, [[BOB]])


VALUES = {
    "text": ['a"|,\r\n\0é', ""],
    "boolean": [True, False],
    "bigint": [-(2**63), 2**63 - 1],
    "real": [3.4028234663852886e38, float("-inf")],
    "double": [123456789012345680000.0, 5e-324],
    "decimal(38,10)": [Decimal("1E-10"), Decimal("-12.5")],
    "numeric": ["1.500", "100"],
    "uuid": [str(UUID(int=10)), str(UUID(int=11))],
    "binary": [b"\0\xff", b""],
    "date": [date.min, date.max],
    "time": [time(1, 2, 3, 4), time.max],
    "timestamp": [datetime.min, datetime.max],
    "timestamptz": [datetime(1, 1, 1, tzinfo=UTC), datetime(2024, 1, 1, 0, 0, 0, 1, UTC)],
}
LAYOUTS = [
    {},
    {"format": "csv"},
    {"format": "csv", "delimiter": "|", "text_qualifier": "'", "header": False, "gzip": True},
    {"format": "csv", "encoding": "utf-16", "row_terminator": "crlf"},
]


@pytest.mark.parametrize("layout", LAYOUTS, ids=["parquet", "csv", "gzip", "utf-16"])
def test_other_rows_keep_every_value_and_their_layout(layout, tmp_path):
    scene, types = Scene(tmp_path, **layout), {"id": "bigint"} | {type: type for type in VALUES}
    others = [*zip([2, 3], *VALUES.values(), strict=True), (4, *[None] * len(VALUES))]
    longest = (1, "x" * 99, *others[0][2:])
    scene.land(1, [longest, *others], types=types)
    scene.land(2, others, types=types)
    later = Scene(tmp_path, format="parquet" if layout else "csv")
    assert later.erase({"id": ["1"]}, columns=list(VALUES)).rows == 1
    assert scene.rows() == [[(1, *[None] * len(VALUES)), *others], others]
    assert later.erase({"id": ["1"]}, columns=list(VALUES)).rows == 0
    later.erase({"id": ["1"]})
    rewritten, untouched = (landing.manifest for landing in scene.landings())
    assert rewritten.columns == untouched.columns
    assert rewritten.files[0].sha256 == untouched.files[0].sha256


@pytest.mark.parametrize(
    ("typed", "landed"),
    [
        ("7", [("integer", 7, 70), ("decimal(9,2)", Decimal(7), Decimal("7.01"))]),
        ("7.0", [("numeric", "7.00", "70"), ("bigint", 7, 70)]),
        ("7", [("bigint", 7, 8), ("text", "7", "007")]),
        ("007", [("text", "007", "7"), ("bigint", None, 7)]),
        ("2024-01-01 01:00 +01:00", [("timestamptz", day(1), OPEN), ("timestamp", day(1), OPEN)]),
        ("2024-01-01 00:00", [("date", day(1).date(), date.max), ("timestamp", day(1), OPEN)]),
        (str(UUID(int=10)).upper(), [("uuid", *VALUES["uuid"])]),
        ("1", [("boolean", True, False)]),
        ("\\x00ff", [("binary", b"\0\xff", b"\0")]),
        ("a\\xFF", [("binary", b"a\xff", b"a")]),
    ],
)  # fmt: skip
def test_values_are_compared_in_the_type_that_the_history_has(typed, landed, tmp_path):
    scene = Scene(tmp_path, format="csv")
    for number, (type, same, other) in enumerate(landed, 1):
        rows = [(same, "ann")] * (same is not None) + [(other, "bob")]
        scene.land(number, rows, types={"id": type, "v": "text"})
    scene.erase({"id": [typed]}, [[typed]])
    assert [[v for _, v in rows] for rows in scene.rows()] == [["bob"]] * len(landed)


def test_a_landing_that_was_refused_for_its_type_is_searched_too(tmp_path):
    scene = Scene(tmp_path)
    scene.land(1, [ANN])
    scene.land(2, [("01", "ann"), ("x", "bob")], types={"id": "text", "v": "text"}, state="refused")
    scene.erase({"id": ["1"]}, [["1"]])
    assert scene.rows() == [[], [("x", "bob")]]


def test_columns_are_found_under_their_earlier_names(tmp_path):
    scene = Scene(tmp_path, {"renamed": {"nr": "id", "mail": "email"}})
    for number, names in enumerate(["NR mail indicator", "ID Email INDICATOR", "code email x"], 1):
        types = dict(zip(names.split(), ["bigint", "text", "text"], strict=True))
        scene.land(number, [(1, "a", "b"), (2, "c", "d")], types=types)
    result = scene.erase({"id": ["1"]}, [["1"]], columns=["email", "src_indicator"])
    assert [rows[0] for rows in scene.rows()] == [(1, None, None)] * 2 + [(1, "a", "b")]
    assert [rows[1] for rows in scene.rows()] == [(2, "c", "d")] * 3
    assert ["has no column id" in warning for warning in result.warnings] == [True]


def test_a_match_erases_all_rows_of_its_key_or_only_itself_without_a_key(tmp_path):
    keyed, keyless = Scene(tmp_path), Scene(tmp_path, url="keyless")
    for scene in (keyed, keyless):
        scene.land(1, [(1, "ann"), (2, "bob"), (3, "ann")])
        scene.land(2, [(1, "anna"), (2, "bob"), (3, "pruned")])
        scene.land(3, [(2, "ann"), (4, "ann"), (None, "ann"), (None, "cy")], state="refused")
        scene.land(4, [(2, "later"), (4, "later"), (5, "di")], state="waiting")
    (warning,) = keyed.erase({"v": ["ann", "none"]}, [["1"]]).warnings
    assert "3 keys that met the filters only outside this history" in warning
    assert keyed.rows() == [[BOB], [BOB], [(None, "cy")], [(5, "di")]]
    keyless.erase({"v": ["ann"], "id": ["1", "2"]}, key=("id", "v"), is_keyed=False)
    assert list(map(len, keyless.rows())) == [2, 3, 3, 3]


def test_before_reaches_the_landings_of_a_version_that_began_before(tmp_path):
    scene = Scene(tmp_path)
    for number, value in enumerate(["ann", "ann", "ann", "anna"], 1):
        scene.land(number, [(1, value), BOB, *[(3, "cy")] * (number > 1)])
    scene.erase({}, [["1", day(4)], ["2", OPEN]], columns=["v"], before=2)
    blank, cy = [(1, None), (2, None)], (3, "cy")
    assert scene.rows() == [blank, [*blank, cy], [*blank, cy], [(1, "anna"), (2, None), cy]]


def test_before_keeps_an_equal_row_that_was_appended_later(tmp_path):
    scene = Scene(tmp_path, {"load": "append"})
    scene.land(1, [ANN])
    scene.land(2, [ANN])
    scene.erase({}, [["1", "ann", OPEN]], before=2, key=("id", "v"), is_keyed=False)
    assert scene.rows() == [[], [ANN]]


def test_before_uses_the_time_of_a_feeds_row(tmp_path):
    scene = Scene(tmp_path, {"load": "events", "changed_at": "at"})
    rows = [(1, day(1)), (1, day(3)), (1, day(4)), (2, day(1))]
    scene.land(9, rows, types={"id": "bigint", "at": "timestamp"})
    scene.erase({"id": ["1"]}, [["1", "2024-01-04 00:00:00"]], before=2)
    assert scene.rows() == [rows[2:]]


def test_erasing_captured_changes_removes_the_keys_deletes_and_keeps_a_truncate(tmp_path):
    scene = Scene(tmp_path)
    types = ID_V | {"_elt_commit": "timestamp", "_elt_change": "smallint"}
    rows = [(*ANN, day(1), 0), (1, None, day(3), 1), (None, None, day(4), 2), (*ANN, day(5), 0)]
    scene.land(9, rows, types=types, holds="changes")
    scene.erase({"v": ["ann"]}, [["1", day(3)]], before=2)
    assert scene.rows() == [rows[2:]]
    scene.erase({})
    assert scene.rows() == [rows[2:3]]


def test_a_key_only_row_is_erased_with_its_key_and_has_nothing_to_blank(tmp_path):
    scene, types = Scene(tmp_path), ID_V | {"_elt_key_only": "smallint"}
    scene.land(1, [(1, None, 1), (2, None, 1), (3, "cy", None)], types=types, holds="keys")
    assert scene.erase({"v": ["ann"]}, [["1"]], columns=["v"]).files == 0
    assert scene.erase({"v": ["ann"]}, [["1"]]).rows == 1
    assert (scene.landings()[0].bare_keys, len(scene.rows()[0])) == (1, 2)


def test_a_watermark_does_not_keep_an_erased_value(tmp_path):
    scene = Scene(tmp_path, {"load": "incremental", "watermark": "id"})
    scene.land(1, [ANN], watermark="1")
    scene.land(2, [BOB, (3, "cy")], watermark="3")
    scene.land(3, [], watermark="3")
    scene.land(4, [(4, "di")], watermark="4")
    scene.erase({"id": ["3"]}, [["3"]])
    assert [each.manifest.watermark for each in scene.landings()] == ["1", "2", None, "4"]


def test_an_erasure_keeps_the_order_of_two_batches_of_one_time(tmp_path, monkeypatch):
    scene, ticks = Scene(tmp_path), count(1)
    real = Store.write

    def write(store, key, content, **options):
        real(store, key, content, **options)
        utime(store.directory / key, (0, next(ticks)))

    monkeypatch.setattr(Store, "write", write)
    scene.land(1, [ANN, (3, "wrong")])
    scene.land(1, [(3, "corrected")])
    scene.erase({"id": ["1"]})
    assert scene.rows() == [[(3, "wrong")], [(3, "corrected")]]


@pytest.mark.parametrize("damage", ["altered", "cut", "missing", "manifest", "no manifest"])
def test_a_damaged_landing_is_reported_and_the_others_are_erased(damage, tmp_path):
    scene = Scene(tmp_path, format="csv")
    folder = scene.land(1, [ANN, BOB]).folders[0]
    scene.land(2, [ANN, BOB])
    key = f"{folder.path}/{'manifest.json' if 'manifest' in damage else folder.files[0]}"
    if damage in ("missing", "no manifest"):
        scene.store.delete(key)
    else:
        content = scene.store.read(key)
        scene.store.write(
            key, content.replace(b"bob", b"bib") if damage == "altered" else content[:9]
        )
    scene.store.write("t/copy.csv", b"")
    result = scene.erase({"id": ["1"]})
    assert result.damaged == [f"lake/{folder.path}"]
    assert sorted("may still hold" in warning for warning in result.warnings) == [False, True]
    assert "lake/t/copy.csv is not elt-dbt's, and was not searched." in result.warnings
    for file in scene.store.files_below(folder.path):
        scene.store.delete(file.key)
    assert (scene.rows(), scene.erase({"id": ["1"]}).damaged) == ([[BOB]], [])


@contextmanager
def killed_after(steps):
    real, calls = Store._calling, count()

    def calling(store, verb, key):
        if verb in ("write", "delete") and next(calls) >= steps:
            raise StoreError("Killed")
        return real(store, verb, key)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "_calling", calling)
        yield


@pytest.mark.needs("time")
def test_a_kill_at_any_step_loses_no_other_row_and_a_second_call_completes_it(tmp_path):
    """Each of the first two landings has one key's matching row, and a row of the other key."""
    settings = {"load": "incremental", "watermark": "id"}
    for steps in count():
        scene = Scene(tmp_path, settings, url=str(steps), format="csv")
        scene.land(1, [(71, "ann"), BOB], [(73, "anna"), (4, "di")], watermark="73")
        scene.land(2, [(73, "ann")], [(71, "anna")], state="refused", watermark="73")
        scene.land(3, [(73, "ann"), BOB], watermark="73")
        try:
            with killed_after(steps):
                scene.erase({"v": ["ann"]})
            break
        except StoreError:
            others = [[row for row in rows if row[0] < 70] for rows in scene.rows()]
            assert others == [[BOB, (4, "di")], [], [BOB]]
        scene.erase({"v": ["ann"]})
        assert (scene.rows(), scene.traces("ann"), scene.traces('"73"')) == (others, [], [])
        assert [landing.manifest.erased for landing in scene.landings()] == [2, 2, 1]
    assert steps > 15


def test_erasures_apply_in_order_to_a_file_that_is_read_again(tmp_path):
    """The second erasure blanks the column that the first selected by, and covers fewer files."""
    scene = Scene(tmp_path, {"renamed": {"v": "name"}})
    rule = Rule(filtered=["v"], identity=[], is_keyed=False, blanked=[], before=None, types=ID_V)
    blanking = rule.model_copy(update={"filtered": [], "blanked": ["v"]})
    for each, until in [(rule, day(2)), (blanking, day(1))]:
        with open_selection(each) as selection:
            selection.want({"v": ["ann"]})
            remember(TableArchive(scene.store, "t"), selection, until, "batch")
    stored = (parquet.read_table(path) for path in tmp_path.rglob("*.parquet"))
    assert "ann" not in str([table.to_pylist() for table in stored])

    def read_again(name):
        rules, types = ColumnRules(scene.entry, None), {"id": "bigint", name: "text"}
        records = list(erasures_of(scene.store, rules))
        file = ErasedFile(scene.store, rules, day(1), records, has_batch=False)
        (left,) = file.rows([pa.table([[1, 2], ["ann", "bob"]], list(types))], types)
        manifest = file.noted_in(scene.land(1, []).manifest)
        return left[name].to_pylist(), manifest.erased, list(manifest.doubts)

    assert read_again("name") == ([None], 1, [])
    assert read_again("other") == (["ann", "bob"], None, ["renamed"])


def test_progress_counts_the_files(tmp_path):
    scene, seen = Scene(tmp_path), []
    scene.land(1, [ANN], [BOB])
    scene.erase({"id": ["1"]}, progress=lambda *step: seen.append(step[:2]))
    assert seen == [(0, 2), (1, 2), (2, 2), (0, 1), (1, 1)]


def test_a_null_filter_matches_null_values_but_no_key_only_row(tmp_path):
    keyed, keyless = Scene(tmp_path), Scene(tmp_path, url="keyless")
    keyless.land(1, [(1, None), (2, "NULL"), (3, "null"), (4, "|0"), (None, "cy")])
    keyless.land(2, [(5,)], types={"id": "bigint"})
    (warning,) = keyless.erase({"v": ["NULL"]}, key=("id", "v"), is_keyed=False).warnings
    assert "has no column v" in warning
    keyless.erase({"id": ["null"]}, key=("id", "v"), is_keyed=False)
    assert keyless.rows() == [[(3, "null"), (4, "|0")], [(5,)]]
    types = ID_V | {"_elt_key_only": "smallint"}
    keyed.land(1, [(1, None, 1), (2, None, None)], types=types, holds="keys")
    keyed.erase({"v": ["NULL"]}, [["2"]])
    assert keyed.rows() == [[(1, None, 1)]]
