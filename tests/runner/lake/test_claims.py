"""Two runs never work on one table's part of the lake at once."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

from elt_dbt import EltError
from elt_dbt.lake import claims
from elt_dbt.lake.storage import open_store
from support.marks import on_every_store
from support.sources import LakeView, in_sqlite, put

HOLDER = """
import pathlib, time
def t():
    pathlib.Path("reading").touch()
    while pathlib.Path("hold").exists():
        time.sleep(0.02)
    yield {"id": 1}
"""


@pytest.fixture
def store(scheme, new_store_url):
    return open_store(new_store_url(scheme), {}, Path(), "the lake")


@on_every_store
def test_claims_to_one_table_take_turns(store):
    inside, seen, start = set(), [], threading.Barrier(3)

    def work(name):
        start.wait()
        with claims.claimed(store, ["shared", name]):
            inside.add(name)
            time.sleep(0.05)
            seen.append(len(inside))
            inside.remove(name)

    with claims.claimed(store, ["other"]), ThreadPoolExecutor(3) as pool:
        list(pool.map(work, "abc"))
    assert (seen, store.files_below(claims.FOLDER)) == ([1, 1, 1], [])


@on_every_store
def test_another_machines_claim_holds_while_it_is_renewed(store, monkeypatch):
    monkeypatch.setattr(claims, "RENEW_SECONDS", 0.1)
    monkeypatch.setattr(claims, "LAPSES_AFTER", timedelta(seconds=2))
    monkeypatch.setattr(claims, "MOST_WAITING", timedelta(seconds=2.5))
    with claims.claimed(store, ["t"]):
        (file,) = store.files_below(claims.FOLDER)
        left = store.read(file.key)
        Path(claims._lock(file.key).lock_file).unlink()
        with (
            pytest.raises(EltError, match=r"Another run is active on t in .*: process \d+"),
            claims.claimed(store, ["t"]),
        ):
            pass
    store.write(file.key, left)  # as if it had been killed
    monkeypatch.setattr(claims, "MOST_WAITING", timedelta(minutes=1))
    with claims.claimed(store, ["t"]) as has_waited:
        assert has_waited


@pytest.mark.duckdb
@pytest.mark.parametrize("scheme", ["file", "s3"])
def test_a_second_run_waits_and_a_killed_one_holds_nothing(scheme, sandbox, new_store_url, caplog):
    put(sandbox, {"holder.py": HOLDER})
    lake = {"url": new_store_url(scheme)}
    sources = {
        "s": {"url": in_sqlite(sandbox, "create table t (id int primary key)")},
        "h": {"python": "holder:t", "key": "id"},
    }
    sandbox.write("elt.yml", {"sources": sources, "lake": lake})
    sandbox.project.discover()

    def start_holding():
        put(sandbox, {"hold": ""})
        (sandbox.root / "reading").unlink(missing_ok=True)
        first = sandbox.start("elt-dbt", "run", "--land-only")
        while not (sandbox.root / "reading").exists():
            assert first.poll() is None, first.stdout.read()
            time.sleep(0.02)
        return first

    class Release(logging.Handler):
        def emit(self, record):
            if "This one waits" in record.getMessage():
                (sandbox.root / "hold").unlink()

    first = start_holding()
    logging.getLogger("elt_dbt").addHandler(release := Release())
    try:
        second = sandbox.run(select="s_t_hist")["t"]
    finally:
        logging.getLogger("elt_dbt").removeHandler(release)
        (sandbox.root / "hold").unlink(missing_ok=True)
        first.communicate()
    assert (first.returncode, second.status, f"process {first.pid}" in caplog.text) == (
        0,
        "loaded",
        True,
    )
    assert len(LakeView(sandbox, lake["url"]).manifests("t", "archive")) == 2

    killed = start_holding()
    killed.kill()
    killed.communicate()
    caplog.clear()
    assert (sandbox.run(select="s_t_hist")["t"].status, "waits" in caplog.text) == ("loaded", False)
