"""Interrupted downloads, and copies that are still pending when Azure answers."""

import random
from datetime import timedelta
from pathlib import Path

import pytest

from elt_dbt.errors import StoreError
from elt_dbt.lake.storage import open_store, remote
from elt_dbt.lake.storage.store import CHUNK_BYTES, STREAM_BYTES
from support.forks import in_fork
from support.mock_store import mock_store

CONTENT = random.Random(0).randbytes(CHUNK_BYTES + STREAM_BYTES)
CUT = STREAM_BYTES * 3 // 2

on_both = pytest.mark.parametrize("url", ["s3://box", "az://box"])


@pytest.fixture
def server(monkeypatch):
    """A mock store. retry_timeout is zero, as if each download had run longer than that."""
    monkeypatch.setitem(remote._RETRY, "retry_timeout", timedelta(0))
    monkeypatch.setattr(remote, "_COPY_PAUSES", (0,) * 5)
    with mock_store() as server:
        server.objects["/box/file"] = CONTENT
        for name in ("AWS_ENDPOINT_URL", "AZURE_STORAGE_ENDPOINT"):
            monkeypatch.setenv(name, server.url)
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AZURE_STORAGE_TOKEN"):
            monkeypatch.setenv(name, "dummy")
        monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_NAME", "acme")
        yield server


def opened(url):
    return open_store(url, {}, Path(), "the lake")


def streamed(store):
    return b"".join(store.stream(store.find("file")))


@on_both
def test_a_long_download_is_resumed_as_long_as_it_advances(url, server):
    server.cuts = [CUT, 0, CUT, 0, CUT, CUT]
    assert streamed(opened(url)) == CONTENT
    # A HEAD, a GET.
    assert [request.headers["Range"] for request in server.requests].count(None) == 2
    server.cuts = [len(CONTENT) - 1]
    assert (opened(url).read("file") == CONTENT, server.cuts) == (True, [])


@pytest.mark.needs("time")
def test_a_download_is_resumed_after_a_fork(server):
    def work():
        assert streamed(opened("s3://box")) == CONTENT

    server.cuts = [CUT, CUT]
    in_fork(work, seconds=120)
    assert server.cuts == []


@on_both
def test_a_download_that_does_not_advance_fails(url, server):
    server.cuts = [0] * 10
    with pytest.raises(StoreError, match=f"Cannot read {url}/file"):
        opened(url).read("file")
    assert len(server.requests) == 3


@on_both
def test_a_resumed_download_never_joins_two_versions(url, server):
    server.cuts = [CUT]
    server.after_cut = lambda: server.objects.update({"/box/file": CONTENT[::-1]})
    with pytest.raises(StoreError, match="changed while it was read"):
        streamed(opened(url))


def test_a_copy_on_azure_returns_only_once_it_is_whole(server):
    server.copy_polls = 3
    opened("az://box").copy("file", "copy")
    assert (server.objects["/box/copy"] == CONTENT, server.pending) == (True, {})


def test_a_copy_on_azure_that_stays_pending_fails(server):
    server.copy_polls = 100
    with pytest.raises(StoreError, match="Azure has not finished copying az://box/file to"):
        opened("az://box").copy("file", "copy")


def test_a_small_copy_on_azure_is_never_seen_empty(server):
    server.objects["/box/manifest.json"], server.copy_polls = b"{}", 100
    opened("az://box").copy("manifest.json", "copy")
    assert (server.objects["/box/copy"], server.pending) == (b"{}", {})


@pytest.mark.parametrize("scheme", ["s3", "az"])
def test_a_large_file_is_copied(scheme, new_store_url):
    store = opened(new_store_url(scheme))
    store.write("a b", CONTENT)
    store.copy("a b", "c/d é")
    store.delete("a b")
    assert store.read("c/d é") == CONTENT
