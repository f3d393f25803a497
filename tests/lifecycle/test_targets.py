"""A history takes only its own source's rows, whatever else is in the lake."""

import json
import re
import shutil

import pytest

from elt_dbt.sources.origin import database_address
from support.projects import by_name, day, statuses
from support.sources import LakeView, discover, in_sqlite, put

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

FUNCTION = """
import os
def t():
    yield {"id": 1, "v": os.environ["PLACE"]}
"""
SOURCES = {
    "url": {"url": "sqlite:///{{ env_var('PLACE') }}.sqlite"},
    "path": {"path": "{{ env_var('PLACE') }}"},
    "python": {"python": "places:t"},
}


@pytest.fixture
def read(sandbox, monkeypatch):
    """Gives a function that points the source at dev, prod or moved, or with None at nothing.

    Each place has a table t, whose one row holds the name of the place.
    """
    for place in ("dev", "prod", "moved"):
        script = f"create table t (id int, v text); insert into t values (1, '{place}')"
        in_sqlite(sandbox, script, f"{place}.sqlite")
        put(sandbox, {f"{place}/t.csv": f"id,v\n1,{place}\n", "places.py": FUNCTION})
    monkeypatch.setenv("PLACE", "prod")
    return lambda place: (
        monkeypatch.setenv("PLACE", place) if place else monkeypatch.delenv("PLACE")
    )


@pytest.mark.parametrize("kind", SOURCES)
def test_another_targets_landings_are_loaded_only_on_purpose(kind, sandbox, read):
    """The profile's default target plays dev."""
    discover(sandbox, key="id", **SOURCES[kind])
    dev, prod = sandbox, sandbox.other_target("prod")
    read("dev")
    dev.run(1, land_only=True)
    read("prod")
    result = prod.project.run(as_of=day(2))
    assert prod.versions("t", "prod") == [("1", "prod", 2, None)]
    assert re.search("for the target test, from .*, and this run is for prod", result.warnings[0])
    assert prod.run(load_only=True)["t"].status == "skipped"

    read("dev")
    dev.run(3)
    assert dev.versions("t") == [("1", "dev", 1, None)]
    read("moved")
    assert prod.run(4)["t"].changed == 1
    history = [("1", "moved", 4, None), ("1", "prod", 2, 4)]
    sandbox.warehouse.execute("drop schema prod cascade")
    prod.backfill()
    assert prod.versions("t", "prod") == history

    copy = sandbox.other_target("copy")
    read("dev" if kind == "python" else None)
    if kind != "path":  # a file source would read its own files instead
        assert "give --from-target prod" in copy.backfill()["t"].message
    copy.backfill(from_target="prod")
    assert copy.versions("t", "copy") == history
    copy.undo()
    assert not [key for key in LakeView(sandbox).keys("t") if key.endswith(".undone")]


@pytest.mark.parametrize("lander", ["default target", "no profile"])
def test_a_machine_that_lands_need_not_name_the_target(lander, sandbox, new_sandbox, read):
    discover(sandbox, {"url": str(sandbox.root / "lake")}, key="id", **SOURCES["url"])
    prod = sandbox.other_target("prod")
    other = new_sandbox()
    shutil.copytree(sandbox.root / "models", other.root / "models")
    for name in ("elt.yml", "elt.lock", "prod.sqlite", "moved.sqlite"):
        shutil.copy(sandbox.root / name, other.root)
    if lander == "no profile":
        (other.root / "profiles.yml").unlink()

    def hand_over(number, place, landing=other, **flags):
        read(place)
        landing.run(number, land_only=True)
        read(None)
        return prod.run(load_only=True, **flags)["t"]

    assert hand_over(1, "prod").new == 1
    assert hand_over(2, "prod").identical == 1
    stray = hand_over(3, "dev", landing=sandbox)
    assert (stray.status, ", from sqlite:///dev.sqlite" in stray.message) == (
        "refused",
        True,
    )
    shutil.rmtree(sandbox.root / "lake/s_t/default/landing")

    if lander == "default target":  # its landing cannot be told from the stray one
        assert "give --from-target test" in hand_over(4, "moved").message
        assert prod.run(load_only=True, from_target="test")["t"].changed == 1
    assert hand_over(5, "moved").status == "loaded"
    assert [v for _, v, *_ in prod.versions("t", "prod")] == ["moved", "prod"]


def test_a_landing_for_a_named_target_is_not_trusted_on_first_use(sandbox, read):
    discover(sandbox, key="id", **SOURCES["url"])
    dev, prod = sandbox.other_target("dev"), sandbox.other_target("prod")
    read("dev")
    dev.run(1, land_only=True)
    read(None)
    assert prod.run(load_only=True)["t"].status == "refused"
    read("dev")  # the source is the same, so the landing's target does not matter
    assert prod.run(load_only=True)["t"].new == 1


def test_a_target_that_is_given_its_own_lake_takes_the_existing_one_along(sandbox, read):
    discover(sandbox, key="id", **SOURCES["url"])
    dev, prod = sandbox.other_target("dev"), sandbox.other_target("prod")
    prod.run(1)
    read("dev")
    dev.run(2, land_only=True)
    read(None)
    refused = prod.run(load_only=True)["t"]
    assert refused.status == "refused"
    assert "delete that folder, and give each target its own lake" in refused.message
    assert "copy the table folders of the existing lake into the new lake" in refused.message

    lake = sandbox.root / "lake"
    shutil.rmtree(lake / "s_t/default/landing")
    read("moved")
    discover(sandbox, {"url": "lake/{{ var('target') }}"}, key="id", **SOURCES["url"])
    (lake / "prod").mkdir()
    (lake / "s_t").rename(lake / "prod/s_t")
    assert prod.run(3)["t"].changed == 1
    sandbox.warehouse.execute("drop schema prod cascade")
    prod.backfill()
    assert prod.versions("t", "prod") == [("1", "moved", 3, None), ("1", "prod", 1, 3)]


def test_the_default_target_ignores_landings_for_another_target(sandbox, read):
    discover(sandbox, key="id", **SOURCES["url"])
    dev, prod = sandbox, sandbox.other_target("prod")
    for number in (1, 3):
        read("prod")
        dev.run(number, land_only=True)
        read("dev")
        if number == 3:  # while the landing for prod is waiting
            dev.run(4)
        read(None)
        assert prod.run(load_only=True)["t"].status == "loaded"
        read("dev")
        dev.run(2 * number)
    assert dev.versions("t") == [("1", "dev", 2, None)]


def test_a_land_only_run_may_use_the_as_of_time_or_name_its_own_target(sandbox, read):
    query = "select * from t where '{{ var('as_of') }}' > ''"
    discover(sandbox, key="id", **SOURCES["url"], tables={"t": {"query": query}})
    prod, named = sandbox.other_target("prod"), sandbox.other_target("extract")
    for number, lander in enumerate([sandbox, sandbox, named, named], 1):
        assert not lander.project.run(as_of=day(number), land_only=True).warnings
        flags = {"from_target": "extract"} if number == 3 else {}
        assert prod.run(load_only=True, **flags)["t"].status == "loaded"
    read("dev")
    named.run(5, land_only=True)
    read("prod")
    assert prod.run(load_only=True)["t"].status == "refused"


def test_a_land_only_run_continues_from_what_another_target_has_loaded(sandbox, read):
    put(sandbox, {"in/t/2024-01-01.csv": "id\n1\n"})
    sources = {
        "s": SOURCES["url"] | {"load": "incremental", "watermark": "id"},
        "f": {"path": "in"},
    }
    sandbox.write(
        "elt.yml", {"sources": {name: own | {"key": "id"} for name, own in sources.items()}}
    )
    sandbox.project.discover()
    sandbox.run(1, land_only=True)
    assert sandbox.other_target("prod").project.run(load_only=True).ok
    assert statuses(sandbox.run(2, land_only=True)) == {"t": "landed", "f_t": "skipped"}
    (manifest,) = LakeView(sandbox).manifests("t", "landing").values()
    assert manifest["follows"]


def test_an_address_holds_no_secret(tmp_path):
    url = "mssql://me:{}@db/crm?token={}&odbc_connect=SERVER%3D{}%3BPWD%3D{}"
    first, same, other = (
        database_address(url.format(*own), tmp_path) for own in ("12a3", "45a6", "45b6")
    )
    assert first == same != other
    assert (first[0], first[2]) == ("mssql://db/crm", None)
    assert database_address("postgresql://localhost/crm", tmp_path)[2] is not None


@pytest.mark.parametrize("kind", ["schema", "url"])
def test_a_history_refuses_another_source_table_even_without_the_lock_file(kind, sandbox):
    def add(table, value):
        rows = (
            f'"{table}" (id int primary key, v text); insert into "{table}" values (1, \'{value}\')'
        )
        if kind == "url":
            return {"url": in_sqlite(sandbox, f"create table {rows}")}
        sandbox.warehouse.execute(f"use raw; create table {rows}")
        return {"schema": "raw"}

    discover(sandbox, **add("order_lines", "old"))
    sandbox.run(1)
    source = add("Order Lines", "new")
    (sandbox.root / "elt.lock").unlink()
    shutil.rmtree(sandbox.root / "models/elt")
    discover(sandbox, **source)
    messages = [t.message for t in sandbox.project.run(as_of=day(2)).tables]
    assert "is the history of s.order_lines, and this model reads s.Order Lines" in messages[0]

    discover(sandbox, **source, load="incremental", tables={"Order Lines": {"name": "s_new"}})
    assert statuses(sandbox.run(3)) == {"new": "loaded", "order_lines": "loaded"}
    assert sandbox.versions("order_lines") == [("1", "old", 1, None)]

    renamed = {"Order Lines": {"name": "s_order_lines"}}
    discover(sandbox, **source, exclude=["order_lines"], tables=renamed)
    assert sandbox.run(4)["order_lines"].changed == 1


def test_a_run_without_the_lock_file_is_refused(sandbox, read):
    discover(sandbox, key="id", **SOURCES["url"])
    sandbox.run(1)
    kept = sandbox.read("elt.lock")
    (sandbox.root / "elt.lock").unlink()
    output = sandbox.cli("run", "--json")
    (table,) = json.loads(output.stdout)["tables"]
    assert (output.exit_code, "Restore elt.lock" in table["message"]) == (1, True)
    sandbox.write("elt.lock", kept)
    assert by_name(sandbox.project.run())["t"].status == "loaded"
