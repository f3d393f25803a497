"""A process that has used a store may fork, as the workers of Airflow and Celery do."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from elt_dbt.errors import FileTakenError, MissingFileError, StoreError
from elt_dbt.lake.storage import open_store, uploads
from support.forks import in_fork
from support.marks import on_every_store
from support.projects import counts
from support.sources import discover, put


def use_every_call(store, folder, scratch):
    store.write(f"{folder}/a/one", b"1", replace=False)
    with pytest.raises(FileTakenError):
        store.write(f"{folder}/a/one", b"2", replace=False)
    scratch.write_bytes(b"22")
    store.write(f"{folder}/two", scratch)
    for _ in range(2):
        store.copy(f"{folder}/two", f"{folder}/b/c d%20é")
    files, folders = store.entries(folder)
    assert ([f.key for f in files], folders) == ([f"{folder}/two"], [f"{folder}/a", f"{folder}/b"])
    found = sorted((file.name, file.bytes) for file in store.files_below(folder))
    assert found == [("c d%20é", 2), ("one", 1), ("two", 2)]
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(store.read, [f"{folder}/b/c d%20é"] * 6)) == {b"22"}
    for _ in range(2):
        store.delete(f"{folder}/a/one")
    assert (store.find(f"{folder}/a/one"), store.entries(folder)[1]) == (None, [f"{folder}/b"])
    with pytest.raises(MissingFileError):
        store.read(f"{folder}/a/one")
    with pytest.raises(MissingFileError):
        store.copy(f"{folder}/a/one", f"{folder}/a/other")
    with pytest.raises(StoreError, match="Cannot write"):
        store.write(f"{folder}/../../outside", b"")


def stream_large_files(store):
    size = uploads.PART_BYTES + 2**21
    store.write("large", bytes(size))
    store.create("copy", store.stream(store.find("large")), size)
    assert store.checksum("copy") == store.checksum("large")
    with pytest.raises(FileTakenError):
        store.create("copy", store.stream(store.find("large")), size)

    def breaking():
        yield from store.stream(store.find("large"))
        raise StoreError("The source broke")

    with pytest.raises(StoreError, match="The source broke"):
        store.create("half", breaking(), size)
    assert store.find("half") is None


@on_every_store
def test_a_store_does_the_same_after_a_fork(scheme, new_store_url, tmp_path):
    url = new_store_url(scheme)
    inherited = open_store(url, {}, Path(), "the lake")
    use_every_call(inherited, "parent", tmp_path / "file")

    def work():
        use_every_call(inherited, "child", tmp_path / "file")
        stream_large_files(open_store(url, {}, Path(), "the lake"))

    in_fork(work)
    assert inherited.read("child/two") == b"22"


@pytest.mark.duckdb
@pytest.mark.parametrize("scheme", ["file", "s3"])
def test_a_forked_child_loads_after_its_parent(scheme, sandbox, new_store_url):
    put(sandbox, {"in/t.csv": "id,v\n1,a\n"})
    discover(sandbox, {"url": new_store_url(scheme)}, path="in", key="id")
    sandbox.run(1)
    put(sandbox, {"in/t.csv": "id,v\n1,b\n"})
    sandbox.warehouse.release()

    def work():
        assert counts(sandbox.run(2)["t"]) == (0, 1, 0, 0)

    in_fork(work)
    assert sandbox.warehouse.rows("select v from ods.s_t_hist order by 1") == [("a",), ("b",)]
