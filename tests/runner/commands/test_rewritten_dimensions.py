"""Dimensions after their history was erased, pruned or corrected."""

import json

import pytest

from support.clouds import CLOUDS
from support.marks import long_on
from support.projects import OPEN, history_model, model, statuses
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

HISTORY = "{{ ref('t_hist') }}"
CURRENT = "{{ elt_dbt.current(ref('t_hist')) }} as t"
DATED = {"elt_from_history": True}
BACKDATED = {**DATED, "elt_backdate_first_version": True}


def add_history(sandbox, **meta):
    text = history_model("select * from raw.t", unique_key="id", meta=meta)
    sandbox.write("models/t_hist.sql", text)


def add(sandbox, name, columns="id, v", meta=None, type=2, key="id", rest=""):
    meta = {"elt_surrogate_key": "sk", **(meta or {})}
    rows = f", valid_from, valid_to from {HISTORY}" if DATED.keys() & meta else f" from {CURRENT}"
    config = {"materialized": f"dimension_t{type}", "unique_key": key, "meta": meta}
    sandbox.write(f"models/{name}.sql", model(f"select {columns}{rows} {rest}", **config))


def load(sandbox, number, rows, **arguments):
    """Rows have an id, v and, if given, w."""
    rows = [[*row, None][:3] for row in rows]
    sandbox.warehouse.execute(table_sql("raw.t", "id int, v varchar(9), w varchar(9)", rows))
    results = sandbox.run(number, **arguments)
    assert {n: r.message for n, r in results.items() if r.status != "loaded"} == {}
    return results


def command(sandbox, line, exit_code=0):
    done = sandbox.cli(*line.split(), "--yes", "--json")
    assert done.exit_code == exit_code, done.output
    return json.loads(done.stdout)


def rows_of(sandbox, name, columns="id, v"):
    rows = sandbox.warehouse.rows(f"select sk, {columns} from ods.{name}")
    return {sk: tuple(rest) for sk, *rest in rows}


def versions(sandbox, name):
    """Maps each surrogate key to id, v, start day and end day. A backdated start is day 0."""
    return {
        sk: (id, v, start.day if start.year > 1900 else 0, None if end == OPEN else end.day)
        for sk, (id, v, start, end) in rows_of(sandbox, name, "id, v, valid_from, valid_to").items()
    }


def erased_keys(sandbox, name):
    return [sk for sk, (mark,) in sorted(rows_of(sandbox, name, "_elt_erased").items()) if mark]


def reached(result):
    return {p["name"]: p["rows"] for p in result["places"] if p["place"] == "dimension"}


def assert_sound(sandbox, **tests):
    """Runs verify, and the generic tests that are given for each model."""
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    if tests:
        models = [{"name": name, "data_tests": each} for name, each in tests.items()]
        sandbox.write("models/tests.yml", {"models": models})
        results = [r for r in sandbox.dbt("test").values() if r.node.resource_type == "test"]
        assert [r.status for r in results] == ["pass"] * sum(map(len, tests.values()))
        (sandbox.root / "models/tests.yml").unlink()


def generic(name, **arguments):
    return {f"elt_dbt.{name}": {"arguments": arguments}}


COVERS = generic("covers_history", history="ref('t_hist')")


def test_erased_members_keep_their_surrogate_keys_and_do_not_match_a_null_key(sandbox):
    add_history(sandbox)
    add(sandbox, "dated", meta={**DATED, "elt_load": "full", "elt_unknown_member": True})
    load(sandbox, 1, [[1, "a"], [2, "secret"]])
    load(sandbox, 2, [[1, "a"], [2, "secret2"]])
    assert reached(command(sandbox, "erase t --key 2")) == {"dated": 2}
    load(sandbox, 3, [[1, "a"], [2, "back"], [None, "nobody"]])
    assert versions(sandbox, "dated") == {
        -1: (None, None, 0, None),
        1: (1, "a", 1, None),
        2: (None, None, 1, 2),
        3: (None, None, 2, None),
        4: (2, "back", 3, None),
        5: (None, "nobody", 3, None),
    }
    assert erased_keys(sandbox, "dated") == [2, 3]
    assert_sound(sandbox)


@pytest.mark.long
def test_builds_lookup_and_tests_respect_erased_members(sandbox):
    warehouse = sandbox.warehouse
    add_history(sandbox)
    add(sandbox, "one", type=1, meta={"elt_load": "full"})
    add(sandbox, "two", "id, v, w", {"elt_load": "full", "elt_type1_columns": ["w"]})
    load(sandbox, 1, [[1, "a", "x"], [2, "secret", "secret"], [None, "nobody", "x"]])
    assert "_elt_erased" not in str(warehouse.columns("ods", "two")).lower()
    warehouse.execute("create table raw.saved as select sk, id from ods.two")
    sandbox.write("models/saved.sql", "select * from raw.saved")
    assert reached(command(sandbox, "erase t --key v=secret --reason R1")) == {"one": 1, "two": 1}
    assert command(sandbox, "erase t --key v=secret")["status"] == "unchanged"
    assert set(statuses(sandbox.status()).values()) == {"loaded"}
    load(sandbox, 2, [[1, "a", "x"], [None, "nobody", "y"]])
    assert rows_of(sandbox, "one") == {1: (1, "a"), 2: (None, None), 3: (None, "nobody")}
    assert rows_of(sandbox, "two", "id, v, w") == {
        1: (1, "a", "x"),
        2: (None, None, None),
        3: (None, "nobody", "y"),
    }

    keys = "(select 1 as n, cast(null as int) as id union all select 2, 2)"
    facts = f"elt_dbt.lookup('{keys}', ref('two'))"
    sandbox.write("models/facts.sql", f"select n, sk from {{{{ {facts} }}}} as f")
    sandbox.dbt("run", "--select", "facts saved")
    assert sorted(warehouse.rows("select n, sk from ods.facts")) == [(1, 3), (2, -1)]
    kept = generic("keeps_surrogate_keys", of="ref('saved')")
    assert_sound(sandbox, two=[kept, generic("latest_rows_equal", other="ref('one')")])

    # Format version 2 makes the first release refuse to load a dimension with erased members.
    audit = (
        "select load_number, status, format_version from ods.elt_loads where relation = 'ods.two'"
    )
    assert sorted(warehouse.rows(audit)) == [(1, "loaded", 1), (2, "erased", 2), (3, "loaded", 2)]
    assert "secret" not in str(warehouse.read_schema("ods"))


@pytest.mark.long
def test_only_early_versions_or_some_columns_are_erased(sandbox):
    add_history(sandbox)
    add(sandbox, "dated", "id, v, w", BACKDATED)
    add(sandbox, "late", "id, v, w", {"elt_load": "full"})
    add(sandbox, "one", "id, v, w", type=1)
    load(sandbox, 1, [[1, "a", "p"], [2, "a", "p"], [3, "a", "p"]], select="t_hist")
    sandbox.run(2, select="late one")
    load(sandbox, 3, [[1, "b", "p"], [2, "a", "q"], [4, "a", "p"]])

    assert reached(command(sandbox, "erase t --key 1 --key 3 --key 4 --before 2024-01-02")) == {
        "dated": 3,
        "late": 3,
        "one": 1,
    }
    assert [erased_keys(sandbox, name) for name in ("dated", "late", "one")] == [
        [1, 5, 6],
        [1, 3, 6],
        [3],
    ]
    assert_sound(sandbox)
    assert command(sandbox, "erase t --key 2 --columns w")["warnings"] == []
    assert rows_of(sandbox, "one", "id, w") == {
        1: (1, "p"),
        2: (2, None),
        3: (None, None),
        4: (4, "p"),
    }
    # The history has merged the two versions of id 2. Both members stay, since facts may use them.
    results = load(sandbox, 4, [[1, "b", "p"], [2, "a"], [4, "a", "p"]])
    assert {(r.new, r.changed, r.deleted, r.message) for r in results.values()} == {(0, 0, 0, None)}
    assert {sk: row for sk, row in versions(sandbox, "dated").items() if row[0]} == {
        2: (1, "b", 0, None),
        3: (2, "a", 0, 3),
        4: (2, "a", 3, None),
        7: (4, "a", 0, None),
    }
    assert_sound(sandbox, dated=[COVERS])


@pytest.mark.duckdb
def test_a_dimension_that_cannot_be_traced_is_named_and_erased_by_its_own_columns(sandbox):
    add_history(sandbox)
    add(sandbox, "derived", "id, upper(v) as v, upper(v) as loud, w", type=1)
    add(sandbox, "renamed", "id as number, v", key="number")
    add(sandbox, "shifted", "id + 1 as id, v", type=1)
    sandbox.write("models/other.sql", "select 1 as id, 'x' as v union all select 2, 'y'")
    joined = f"select * from {{{{ ref('other') }}}} where id in (select id from {CURRENT})"
    config = {"unique_key": "id", "meta": {"elt_surrogate_key": "sk"}}
    sandbox.write("models/namesake.sql", model(joined, materialized="dimension_t1", **config))
    sandbox.warehouse.execute(
        table_sql("raw.t", "id int, v varchar(9), w varchar(9)", [[1, "a", "p"], [2, "b", "q"]])
    )
    sandbox.run(1)

    def unreached(result):
        lines = [line for line in result["out_of_reach"] if "Values may be left" in line]
        return dict(line.split(": ", 1) for line in lines)

    blanked = command(sandbox, "erase t --key 1 --columns v", 1)
    assert (blanked["status"], blanked["unreached"]) == ("incomplete", list(unreached(blanked)))
    assert (reached(blanked), list(unreached(blanked))) == (
        {"derived": 1},
        ["derived", "namesake", "renamed", "shifted"],
    )
    assert "derive loud from" in unreached(blanked)["derived"]
    assert "erase derived --key COLUMN=VALUE --columns NAMES." in unreached(blanked)["derived"]
    command(sandbox, "erase derived --key id=1 --columns loud")
    assert rows_of(sandbox, "derived", "v, loud, w") == {1: (None, None, "p"), 2: ("B", "B", "q")}

    removed = command(sandbox, "erase t --key 2", 1)
    again = sandbox.cli("erase", "t", "--key", "2", "--yes")
    assert (again.exit_code, "from t_hist is incomplete: values may" in again.stdout) == (1, True)
    assert (reached(removed), len(unreached(removed))) == ({"derived": 1}, 3)
    assert rows_of(sandbox, "shifted") == {1: (2, "a"), 2: (3, "b")}
    assert rows_of(sandbox, "namesake") == {1: (1, "x"), 2: (2, "y")}
    assert reached(command(sandbox, "erase renamed --key number=2")) == {"renamed": 1}
    assert rows_of(sandbox, "renamed", "number, v") == {1: (1, "a"), 2: (None, None)}
    for line, words in {
        "erase renamed --columns number": "in the natural key",
        "erase shifted --before 2024-01-02": "has no versions",
        "prune renamed --ignored": "is no history table",
    }.items():
        refused = sandbox.cli(*line.split(), "--yes")
        assert (refused.exit_code, words in " ".join(refused.output.split())) == (2, True)


@long_on("postgres", *CLOUDS)
def test_members_outlast_a_prune(sandbox):
    dimensions = {"plain": DATED, "whole": {**BACKDATED, "elt_load": "full"}}
    add_history(sandbox, elt_max_deleted=1)
    for name, meta in dimensions.items():
        add(sandbox, name, meta=meta)
    # Id 1 changes, 2 changes in a column that the dimensions omit, 3 is deleted, and 4 comes back.
    load(sandbox, 1, [[1, "a"], [2, "a", "p"], [3, "a"], [4, "a"]])
    load(sandbox, 2, [[1, "b"], [2, "a", "q"]])
    last = [[1, "c"], [2, "a", "r"], [4, "b"]]
    load(sandbox, 4, last)
    before = {name: versions(sandbox, name) for name in dimensions}
    command(sandbox, "prune t --before 2024-01-03")
    add_history(sandbox, elt_ignore=["w"])
    load(sandbox, 5, last)
    command(sandbox, "prune t --ignored")
    assert {r.message for r in load(sandbox, 6, last).values()} == {None}
    assert {name: versions(sandbox, name) for name in dimensions} == before
    assert_sound(sandbox, plain=[COVERS])

    add(sandbox, "plain", meta=DATED, rest="where valid_to > '2999-01-01'")
    assert "The input begins after 1 version" in sandbox.run(7)["plain"].message
    assert reached(command(sandbox, "erase t --key 3")) == {"plain": 2, "whole": 2}


@pytest.mark.long
def test_members_outlast_a_prune_of_their_columns_or_of_versions_not_yet_loaded(sandbox):
    add_history(sandbox)
    add(sandbox, "often", "id, v, w", DATED)
    add(sandbox, "seldom", meta=BACKDATED)
    load(sandbox, 1, [[1, "a"], [2, "a"], [3, "a", "p"]])
    load(sandbox, 2, [[1, "b"], [3, "a", "p"]], exclude="seldom")
    last = [[1, "b"], [2, "b"], [3, "a", "q"]]
    load(sandbox, 4, last, exclude="seldom")
    add_history(sandbox, elt_ignore=["w"])
    load(sandbox, 5, last, exclude="seldom")
    before = versions(sandbox, "often")
    command(sandbox, "prune t --before 2024-01-03 --ignored")
    for number in (6, 7):
        load(sandbox, number, last)
        assert versions(sandbox, "often") == before
        assert versions(sandbox, "seldom") == {
            1: (1, "a", 0, 2),
            4: (1, "b", 2, None),
            2: (2, "a", 0, 3),
            5: (2, "a", 3, 4),  # deleted
            6: (2, "b", 4, None),
            3: (3, "a", 0, None),
        }
    assert_sound(sandbox, often=[COVERS])


@long_on("postgres", *CLOUDS)
def test_dimensions_follow_a_correction(sandbox):
    add_history(sandbox)
    add(sandbox, "dated", meta=DATED)
    add(sandbox, "marked", type=1, meta={"elt_watermark": "id"})
    rows = [[1, "a"], [2, "a"], [3, "a"]]
    load(sandbox, 1, rows)
    load(sandbox, 4, rows)
    command(sandbox, "correct t --key 1 --from 2024-01-01 --to 2024-01-02 --set v=x")
    command(sandbox, "correct t --key 2 --from 2024-01-03 --set v=y")
    rows[1] = [2, "y"]
    load(sandbox, 5, rows)
    assert versions(sandbox, "dated") == {
        1: (1, "x", 1, 2),
        4: (1, "a", 2, None),
        2: (2, "a", 1, 3),
        5: (2, "y", 3, None),
        3: (3, "a", 1, None),
    }
    assert rows_of(sandbox, "marked") == {1: (1, "a"), 2: (2, "y"), 3: (3, "a")}
    assert load(sandbox, 6, rows)["marked"].identical == 1  # the load is incremental again


@pytest.mark.duckdb
def test_open_versions_alone_do_not_overwrite_a_backdated_member(sandbox):
    add_history(sandbox)
    add(sandbox, "d", meta=BACKDATED, rest="where valid_to > '2999-01-01'")
    load(sandbox, 1, [[1, "a"]])
    load(sandbox, 2, [[1, "b"]], select="t_hist")
    assert "The input begins after 1 version" in sandbox.run(2)["d"].message
    add(sandbox, "d", meta=BACKDATED)
    load(sandbox, 3, [[1, "b"]])
    assert versions(sandbox, "d") == {1: (1, "a", 0, 2), 2: (1, "b", 2, None)}


@pytest.mark.long
def test_a_member_that_has_left_the_filter_loses_its_early_values(sandbox):
    add_history(sandbox)
    add(sandbox, "one", "id, v, w", type=1, rest="where w = 'on'")
    load(sandbox, 1, [[id, "secret", "on"] for id in (1, 2, 3)])
    load(sandbox, 3, [[1, "new", "on"], [2, "new", "off"], [3, "new", "off"]])
    assert reached(command(sandbox, "erase t --key 3 --before 2024-01-02")) == {"one": 1}
    assert reached(command(sandbox, "erase t --columns v --before 2024-01-02")) == {"one": 1}
    assert rows_of(sandbox, "one") == {1: (1, "new"), 2: (2, None), 3: (None, None)}
