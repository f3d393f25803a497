"""The lake on each kind of store: its layout, and what can go wrong between extract and load."""

import codecs
import gzip
import hashlib
import json
import random
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pytest

from elt_dbt.errors import StoreError
from elt_dbt.lake.storage import open_store
from elt_dbt.lake.storage.store import Store
from support.marks import on_every_store, on_real_engines
from support.projects import OPEN, by_name, counts, day
from support.sources import LakeView, discover, parquet_bytes, put

# S3 and Azure share one client, so only the long run repeats these tests on Azure.
on_a_folder_and_a_bucket = pytest.mark.parametrize(
    "scheme", ["file", "s3", pytest.param("az", marks=pytest.mark.long)]
)


def versions(sandbox, table):
    return sandbox.warehouse.rows(
        f"select id, v, valid_from, valid_to from ods.s_{table}_hist order by 1, 3"
    )


@pytest.mark.duckdb
@on_every_store
def test_extract_and_load_run_separately_and_no_landing_is_lost(scheme, new_sandbox, new_store_url):
    source, lake = new_store_url(scheme), {"url": new_store_url(scheme) + "/a b'[c]"}
    lander, loader = new_sandbox(), new_sandbox()
    files, view = open_store(source, {}, lander.root, "source"), LakeView(lander, lake["url"])
    files.write("t.csv", b"id,v\n1,a\n")
    for sandbox in (lander, loader):
        discover(sandbox, lake, path=source)
    (lander.root / "profiles.yml").unlink()
    for number, value in enumerate("aba", 1):
        files.write("t.csv", f"id,v\n1,{value}\n".encode())
        assert lander.run(number, land_only=True)["t"].status == "landed"
    assert list(view.manifests("t", "landing"))[-1] == "s_t/default/landing/latest"

    files.delete("t.csv")
    result = loader.project.run(load_only=True)
    assert (counts(result.tables[0]), result.as_of) == ((1, 2, 0, 0), day(3).replace(tzinfo=UTC))
    assert versions(loader, "t") == [
        ("1", "a", day(1), day(2)),
        ("1", "b", day(2), day(3)),
        ("1", "a", day(3), OPEN),
    ]
    assert view.keys("t", "landing") == []
    folder, manifest = view.manifests("t").popitem()
    assert folder == f"s_t/default/archive/2024-01-03/{result.batch}"
    (part,) = manifest["files"]
    content = view.store.read(f"{folder}/{part['name']}")
    assert (part["rows"], part["bytes"], part["sha256"]) == (
        1,
        len(content),
        hashlib.sha256(content).hexdigest(),
    )
    assert (manifest["format_version"], manifest["rows"], manifest["columns"][1]["type"]) == (
        1,
        1,
        "text",
    )
    assert loader.run(load_only=True)["t"].status == "skipped"


@contextmanager
def failing(limits):
    """Makes a table's store calls fail once it exceeds its limit of writes, as after a kill."""
    real, calls = Store._calling, Counter()

    def calling(store, verb, key):
        table = key.partition("/")[0].removeprefix("s_")
        calls[table] += verb in ("write", "delete")
        if table in limits and calls[table] > limits[table]:
            raise StoreError("No space left on device")
        return real(store, verb, key)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "_calling", calling)
        yield calls


@pytest.mark.duckdb
@on_a_folder_and_a_bucket
def test_a_failure_at_each_step_loses_nothing(scheme, sandbox, new_store_url):
    """An earlier landing is waiting, so the run must also move it.

    On the local store, each table has two extracts.
    """
    names = ["a", "b"] if scheme == "file" else ["a"]
    steps = 14 * len(names)
    extracts = {name: {"table": name} for name in names}
    tables = {f"t{n}": {"extracts": extracts} for n in range(steps + 1)}
    lake = {"url": new_store_url(scheme)}

    def save(value):
        put(sandbox, {f"in/{name}.csv": f"id,v\n{name},{value}\n" for name in names})

    save("x")
    discover(sandbox, lake, path="in", key="id", exclude=names, max_deleted=1, tables=tables)
    sandbox.run(1, land_only=True)
    save("y")
    with failing({f"t{n}": n for n in range(steps + 1)}) as calls:
        results = sandbox.run(2)
    assert calls[f"t{steps}"] == steps
    assert [name for name, result in results.items() if result.status != "failed"] == [f"t{steps}"]

    assert {result.status for result in sandbox.run(2).values()} <= {"loaded", "skipped"}
    view = LakeView(sandbox, lake["url"])
    expected = [
        row for name in names for row in [(name, "x", day(1), day(2)), (name, "y", day(2), OPEN)]
    ]
    for table in tables:
        assert versions(sandbox, table) == expected
        assert (len(view.keys(table)), len(view.manifests(table, "archive"))) == (
            4 * len(names),
            2 * len(names),
        )


@pytest.mark.duckdb
@on_a_folder_and_a_bucket
def test_a_damaged_landing_is_refused_and_then_replaced(scheme, sandbox, new_store_url):
    rows = "".join(f"{n},{hashlib.sha256(bytes(n)).hexdigest()}\n" for n in range(400))
    words = {
        "missing": "is missing",
        "altered": "was altered",
        "garbled": "is damaged",
        "cut": "does not match",
    }
    put(sandbox, {f"in/{name}.csv": f"id,v\n{rows}" for name in words})
    lake = {"url": new_store_url(scheme), "max_file_mb": 0.02}
    discover(sandbox, lake, path="in", max_deleted=1)
    sandbox.run(1)
    sandbox.run(2, land_only=True)
    view = LakeView(sandbox, lake["url"])
    keys, store = {name: view.keys(name, "landing") for name in words}, view.store
    store.delete(keys["missing"][0])
    store.write(keys["altered"][0], store.read(keys["altered"][1]))
    store.write(keys["garbled"][-1], b"{")
    (manifest,) = view.manifests("cut", "landing").values()
    store.write(keys["cut"][-1], json.dumps(manifest | {"files": manifest["files"][1:]}).encode())

    for name, result in sandbox.run(load_only=True).items():
        assert (result.status, words[name] in result.message) == ("refused", True)
    for name, result in sandbox.run(3).items():
        assert counts(result) == (0, 0, 0, 400)
        assert (view.keys(name, "landing"), bool(view.keys(name, "refused"))) == ([], True)


@pytest.mark.duckdb
def test_a_refused_landing_is_replaced_only_by_one_that_has_its_rows(sandbox):
    def save(text):
        put(sandbox, {f"in/{name}.csv": f"id,v\n{text}" for name in ("full", "delta")})

    source = {"path": "in", "key": "id", "tables": {"delta": {"load": "incremental"}}}
    save("1,a\n1,b\n")
    discover(sandbox, **source)
    assert {result.status for result in sandbox.run(1).values()} == {"refused"}
    save("2,c\n")
    results = sandbox.run(2)
    assert (
        results["full"].new,
        "it is kept in lake/s_full/default/refused/" in results["full"].message,
    ) == (1, True)
    assert (results["delta"].status, "To discard it" in results["delta"].message) == (
        "refused",
        True,
    )
    discover(sandbox, **source, dedupe_by="v")
    sandbox.run(load_only=True)
    assert versions(sandbox, "delta") == [("1", "b", day(1), OPEN), ("2", "c", day(2), OPEN)]

    save("")
    assert "The source is empty" in sandbox.run(3)["full"].message
    assert sandbox.run(load_only=True, allow_deletes=True)["full"].deleted == 1
    assert "already loaded as of 2024-01-03" in sandbox.run(2)["full"].message
    assert sandbox.run(3)["full"].status == "skipped"
    assert "in the future" in by_name(sandbox.project.run(as_of="2999-01-01"))["full"].message


@pytest.mark.duckdb
@on_a_folder_and_a_bucket
def test_retention_removes_only_our_expired_batches(scheme, sandbox, new_store_url):
    put(sandbox, {f"in/{name}.csv": f"id\n{name}\n" for name in "ab"})
    lake = {"url": new_store_url(scheme), "retention_days": 10}
    both = {"extracts": {"a": {"table": "a"}, "b": {"table": "b", "retention_days": 0}}}
    discover(sandbox, lake, path="in", exclude=["b"], tables={"both": both})
    view, today = LakeView(sandbox, lake["url"]), datetime.now(UTC).date()

    def ages(table):
        folders = (folder.split("/") for folder in view.manifests(table))
        return sorted((f[1], (today - date.fromisoformat(f[3])).days) for f in folders)

    sandbox.project.run(as_of=today - timedelta(30))
    assert ages("a") == [("default", 30)]
    (folder,) = view.manifests("a")
    theirs = [f"{folder}/notes.txt", "s_a/default/archive/2020-01-01/theirs/part.parquet"]
    for key in theirs:
        view.store.write(key, b"")
    for age in (9, 0):
        sandbox.project.run(as_of=today - timedelta(age))
    assert ages("a") == [("default", 0), ("default", 9)]
    assert ages("both") == [("a", 0), ("a", 9), ("b", 0), ("b", 9), ("b", 30)]
    assert len(view.keys("a")) == 6
    assert set(theirs) < set(view.keys("a"))


FORMATS = {
    "parquet": {},
    "csv": {"format": "csv"},
    "dos": {
        "format": "csv",
        "delimiter": "tab",
        "text_qualifier": "'",
        "row_terminator": "crlf",
        "header": False,
    },
    "wide": {"format": "csv", "delimiter": "|", "encoding": "UTF16", "gzip": True},
}


@on_real_engines
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_keeps_every_value_and_splits_large_files(name, sandbox):
    chance = random.Random(6)
    characters = [
        "'",
        '"',
        ",",
        "|",
        "\t",
        "\n",
        "\r",
        "\\",
        "\\.",
        " ",
        "😀",
        "\ufeff",
        "NULL",
        *"abcdefghijklm",
    ]
    texts = [
        None,
        "",
        *("".join(chance.choices(characters, k=chance.randrange(60))) for _ in range(3000)),
    ]
    tables = {
        "many": pa.table({"id": range(len(texts)), "v": texts}),
        "alone": pa.table({"v,\n'\"": [None, "", None, "x", None]}),
        "empty": pa.table({"v": pa.array([], pa.binary())}),
    }
    put(sandbox, {f"in/{table}.parquet": parquet_bytes(rows) for table, rows in tables.items()})
    discover(sandbox, FORMATS[name] | {"max_file_mb": 0.05}, path="in")
    results = sandbox.run(1)
    assert {table: (r.new, r.message) for table, r in results.items()} == {
        t: (len(rows), None) for t, rows in tables.items()
    }
    assert [v for _, v, *_ in versions(sandbox, "many")] == texts
    assert Counter(row[0] for row in sandbox.warehouse.rows("select * from ods.s_alone_hist")) == {
        None: 3,
        "": 1,
        "x": 1,
    }
    view = LakeView(sandbox)
    ((folder, manifest),) = view.manifests("many").items()
    assert len(manifest["files"]) > 1
    assert max(part["bytes"] for part in manifest["files"]) <= 50_000
    starts = {
        "parquet": b"PAR1",
        "csv": b'"id","v"\n0,\n1,""\n',
        "dos": b"0\t\r\n1\t''\r\n",
        "wide": codecs.BOM_UTF16_LE + '"id"|"v"\n0|\n'.encode("utf-16-le"),
    }
    content = view.store.read(f"{folder}/{manifest['files'][0]['name']}")
    assert (gzip.decompress(content) if name == "wide" else content).startswith(starts[name])


@pytest.mark.duckdb
def test_a_full_disk_deletes_nothing(sandbox, monkeypatch):
    put(sandbox, {"in/t.csv": "id,v\n1,a\n"})
    discover(sandbox, {"format": "csv"}, path="in", max_deleted=1)
    sandbox.run(1)
    real = Path.open
    with monkeypatch.context() as patch:
        patch.setattr(
            Path,
            "open",
            lambda path, *a, **k: real(Path("/dev/full") if path.name == "part" else path, *a, **k),
        )
        result = sandbox.run(2)["t"]
    assert (result.status, "No space left on device" in result.message) == ("failed", True)
    assert counts(sandbox.run(2)["t"]) == (0, 0, 0, 1)


@pytest.mark.parametrize(
    ("url", "options", "account"),
    [
        ("s3://bucket/in", {"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}, None),
        ("s3://bucket/in", {"endpoint": "http://127.0.0.1:9"}, None),
        ("az://box/in", {"endpoint": "http://127.0.0.1:9", "account_name": "mine"}, "mine"),
        (
            "az://box/in",
            {"azure_endpoint": "http://127.0.0.1:9", "azure_storage_account_name": "mine"},
            "mine",
        ),
    ],
)
def test_a_stores_address_is_found_when_its_options_include_a_client_option(
    url, options, account, monkeypatch
):
    monkeypatch.delenv("AZURE_STORAGE_ACCOUNT_NAME", raising=False)
    store = open_store(url, options | {"allow_http": "true"}, Path(), "the path")
    assert store.address == (url, account, "http://127.0.0.1:9")
