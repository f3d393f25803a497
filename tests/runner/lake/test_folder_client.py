"""A local store behaves as obstore's does, so that different releases can share a lake."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from elt_dbt.errors import StoreError
from elt_dbt.lake.storage import open_store


@pytest.fixture
def store(tmp_path):
    return open_store("lake", {}, tmp_path, "the lake")


def test_what_a_killed_writer_has_left_is_not_listed(store):
    store.write("t/whole", b"")
    (store.directory / "t/part#1").touch()
    assert [file.key for file in store.files_below("t")] == ["t/whole"]


def test_a_name_that_is_no_text_is_named(store):
    store.write("whole", b"")
    (store.directory / os.fsdecode(b"x\xff.csv")).touch()
    with pytest.raises(StoreError, match=r"Cannot list lake: 'x\\udcff.csv'"):
        store.entries()


def test_neither_a_missing_lake_nor_a_file_in_the_way_passes_for_another_runs_work(store):
    with pytest.raises(StoreError) as missing:
        store.read("t")
    store.write("t", b"")
    with pytest.raises(StoreError) as blocked:
        store.write("t/part", b"", replace=False)
    assert (missing.type, blocked.type) == (StoreError, StoreError)


def test_a_write_outlasts_the_removal_of_its_empty_folder(store):
    def work(name):
        for _ in range(200):
            store.write(f"t/a/b/{name}", b"")
            store.delete(f"t/a/b/{name}")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, "xyz"))
    assert store.files_below("") == []
