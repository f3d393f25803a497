"""A local store behaves as obstore's does, so that different releases can share a lake."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from elt_dbt.errors import StoreError
from elt_dbt.lake.storage import open_store


@pytest.fixture
def store(tmp_path):
    return open_store("lake", {}, tmp_path, "the lake")


def test_the_temporary_file_of_a_killed_writer_is_not_listed(store):
    store.write("t/whole", b"")
    (store.directory / "t/part#1").touch()
    assert [file.key for file in store.files_below("t")] == ["t/whole"]


def test_a_file_name_that_is_not_utf8_is_reported(store):
    store.write("whole", b"")
    (store.directory / os.fsdecode(b"x\xff.csv")).touch()
    with pytest.raises(StoreError, match=r"Cannot list lake: 'x\\udcff.csv'"):
        store.entries()


def test_a_missing_lake_or_a_blocking_file_is_not_mistaken_for_a_concurrent_run(store):
    with pytest.raises(StoreError) as missing:
        store.read("t")
    store.write("t", b"")
    with pytest.raises(StoreError) as blocked:
        store.write("t/part", b"", replace=False)
    assert (missing.type, blocked.type) == (StoreError, StoreError)


def test_a_write_succeeds_while_another_thread_removes_its_empty_folder(store):
    def work(name):
        for _ in range(200):
            store.write(f"t/a/b/{name}", b"")
            store.delete(f"t/a/b/{name}")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, "xyz"))
    assert store.files_below("") == []
