"""From the lake through a stage into history, on every warehouse."""

import re
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from elt_dbt import ConfigError
from support.marks import on_clouds, on_real_engines
from support.projects import OPEN, by_name, counts, day
from support.sources import LakeView, discover, parquet_bytes, put
from support.statements import intercepted

pytestmark = pytest.mark.standin

VALUES = {
    "v": 'é, "x" ',
    "amount": Decimal("1234567890123456789012345.1234567890123"),
    "score": 0.1 + 0.2,
    "born": date(1900, 1, 1),
    "seen": datetime(2024, 1, 1, 0, 0, 0, 1),
}


def save(sandbox, **tables):
    put(sandbox, {f"in/{name}.parquet": parquet_bytes(rows) for name, rows in tables.items()})


def test_a_landing_loads_once_and_as_of_its_own_time(sandbox, readable_lake):
    rows = pa.Table.from_pylist([{"id": 1, **VALUES}, {"id": 2, "v": ""}, {"id": 3}])
    save(sandbox, t=rows, none=rows.slice(0, 0))
    discover(sandbox, readable_lake, path="in", key="id", tables={"none": {"renamed": {"v": "w"}}})
    assert sandbox.dbt("build")["s_t_hist"].message == "skipped"
    assert counts(sandbox.run(1)["t"]) == (3, 0, 0, 0)
    stored = sandbox.warehouse.rows(f"select {', '.join(VALUES)} from ods.s_t_hist order by id")
    assert (stored[0], stored[1][0], stored[2][0]) == (tuple(VALUES.values()), "", None)

    save(sandbox, t=rows.slice(1).append_column("more", [[None, "x" * 300]]))
    sandbox.run(2, land_only=True)
    results = sandbox.run(3, load_only=True)
    assert (counts(results["t"]), counts(results["none"])) == ((0, 1, 1, 1), (0, 0, 0, 0))
    assert sandbox.warehouse.rows(
        "select valid_from, valid_to from ods.s_t_hist where id = 3 order by 1"
    ) == [(day(1), day(2)), (day(2), OPEN)]
    assert {result.message for name, result in sandbox.dbt("build").items() if "hist" in name} == {
        "skipped"
    }
    assert sandbox.warehouse.value("select count(*) from ods.elt_loads") == 4
    assert [name for name in sandbox.warehouse.tables("ods") if "none" not in name] == [
        "elt_loads",
        "s_t_diff",
        "s_t_hist",
        "s_t_stage",
    ]
    assert sandbox.warehouse.columns("ods", "s_none_hist")[:2] == ["id", "w"]
    assert not [name for name in sandbox.warehouse.columns("ods", "s_t_hist") if "_elt_" in name]


@on_real_engines
def test_a_failure_at_each_statement_loses_nothing(sandbox):
    """test_cloud_stages.py covers the stage's statements on the other warehouses."""
    names, seen = [f"t{n:02}" for n in range(9)], [0] * 9
    save(sandbox, **dict.fromkeys(names, pa.table({"id": [1], "v": ["a"]})))
    discover(sandbox, path="in", key="id")
    sandbox.run(1)
    save(sandbox, **dict.fromkeys(names, pa.table({"id": [1], "v": ["b"]})))

    def fail(node, sql, connection):
        if match := re.search(r"s_t(\d\d)_stage_\w+_new_", sql):
            seen[number := int(match[1])] += 1
            return "select no_such_function()" if seen[number] == number + 1 else None
        return None

    with intercepted(fail):
        statuses = [result.status for result in sandbox.run(2).values()]
    assert statuses == ["failed"] * seen[-1] + ["loaded"] * (9 - seen[-1])
    assert 4 < seen[-1] < 9
    sandbox.run(load_only=True)
    for name in names:
        versions = sandbox.warehouse.rows(f"select v, valid_to from ods.s_{name}_hist order by 2")
        assert (versions, LakeView(sandbox).keys(name, "landing")) == (
            [("a", day(2)), ("b", OPEN)],
            [],
        )
    assert len(sandbox.warehouse.tables("ods")) == 1 + 3 * len(names)


@on_real_engines
def test_a_taken_stage_name_and_a_lost_row_stop_a_load_but_an_edited_stub_works(sandbox):
    save(
        sandbox,
        **dict.fromkeys(["taken", "short", "edited"], pa.table({"id": [1, 2], "v": ["a", "b"]})),
    )
    sandbox.warehouse.execute(
        "create schema ods; create table ods.s_taken_stage as select 1 as mine"
    )
    discover(sandbox, path="in", key="id")
    stub = "models/elt/s/s_edited_hist.sql"
    sandbox.write(stub, sandbox.read(stub).replace("select *", "select id, upper(v) as v"))
    sandbox.write(
        "models/after.sql", "{{ config(tags='elt_dbt') }} select * from {{ ref('s_taken_hist') }}"
    )

    def lose_a_row(node, sql, connection):
        match = re.search(r"(?s)as total.* from (\S*s_short_stage\S*)", sql)
        return match and f"delete from {match[1]} where id = 1; {sql}"

    sandbox.run(1, land_only=True)
    with intercepted(lose_a_row):
        result = sandbox.project.run(load_only=True)
    results = by_name(result)
    assert "s_taken_stage exists but is not a stage table" in results["taken"].message
    assert (
        "read 1 rows from the landing's files, and the manifest has 2" in results["short"].message
    )
    assert sandbox.warehouse.rows("select max(v), max(valid_from) from ods.s_edited_hist") == [
        ("B", day(1))
    ]
    assert (sandbox.warehouse.value("select mine from ods.s_taken_stage"), result.errors) == (1, [])


@pytest.mark.snowflake
def test_a_stage_that_is_replaced_during_a_load_is_not_loaded(sandbox, readable_lake):
    save(sandbox, t=pa.table({"id": [1]}))
    discover(sandbox, readable_lake, path="in", key="id")
    stub = "models/elt/s/s_t_hist.sql"
    sandbox.write(stub, sandbox.read(stub).replace("select *", "select id"))

    def replace_stage(node, sql, connection):
        if "_elt_work_1 as" in sql:
            old = sandbox.warehouse.columns("ods", "s_t_stage")[-1]
            sandbox.warehouse.execute(
                f"alter table ods.s_t_stage rename column {old} to {old[:-8]}00000000"
            )

    with intercepted(replace_stage):
        assert "Another load came between" in sandbox.run(1)["t"].message


@on_clouds
def test_a_lake_that_cannot_be_read_is_refused_at_the_start(sandbox):
    save(sandbox, t=pa.table({"id": [1]}))
    discover(sandbox, path="in", key="id")
    with pytest.raises(ConfigError, match=r"(s3|az)://"):
        sandbox.run(1)
    assert not (sandbox.root / "lake").exists()


@pytest.mark.postgres
def test_what_postgres_cannot_hold_is_refused_until_it_is_corrected(sandbox):
    save(sandbox, zero=pa.table({"v": ["a\0"]}), system=pa.table({"xmin": [1]}))
    discover(sandbox, path="in")
    results = sandbox.run(1)
    assert "Column v holds a zero byte" in results["zero"].message
    assert "Column xmin has the name of one of PostgreSQL's own" in results["system"].message
    save(sandbox, zero=pa.table({"v": ["a"]}))
    assert sandbox.run(2)["zero"].new == 1
