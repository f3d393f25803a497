"""A contract on a history or a dimension warns, and stops no load."""

import pytest

from support.clouds import CLOUDS
from support.marks import long_on
from support.projects import history_model, model
from support.warehouses import table_sql

COLUMNS = "id int, v varchar(9), price decimal(9,2), ok boolean, f double precision, d date"
TYPES = {
    "ID": "integer",
    "v": "string",
    "price": "NUMERIC(9, 2)",
    "ok": "boolean",
    "f": "double precision",
    "d": "date",
}
DATES = {"valid_from": "timestamp", "valid_to": "timestamp"}


def contract(name, types, enforced=True, **more):
    columns = [{"name": c} | ({"data_type": type} if type else {}) for c, type in types.items()]
    return {"name": name, "config": {"contract": {"enforced": enforced}}, "columns": columns} | more


@long_on(*CLOUDS)
def test_a_contract_warns_where_it_does_not_hold(sandbox):
    warehouse, select = sandbox.warehouse, "select * from raw.t"
    warehouse.execute(table_sql("raw.t", COLUMNS, [[1, "a", 1, None, 1, "2024-01-01"]]))
    for name in ("kept", "broken", "unenforced"):
        sandbox.write(f"models/{name}.sql", history_model(select))
    sandbox.write("models/dim.sql", model(select, materialized="dimension_t1", unique_key="id"))
    wrong = {"ID": "no such type(", "v": None, "price": "decimal(9,3)", "gone": "int"}
    constraints = [{"type": "primary_key", "columns": ["id"]}]
    models = [
        contract("kept", TYPES | DATES),
        contract("broken", TYPES | wrong),
        contract("unenforced", wrong, enforced=False),
        contract("dim", TYPES, constraints=constraints),
    ]
    sandbox.write("models/contracts.yml", {"models": models})
    results = sandbox.run(1)
    assert {(result.status, result.new) for result in results.values()} == {("loaded", 1)}
    assert (results["kept"].message, results["unenforced"].message) == (None, None)
    for words in [
        "does not hold: the table lacks gone; the contract lacks valid_from, valid_to; id is ",
        ", not no such type(; v has no data_type; price is ",
        "(9,2), not decimal(9,3). update",
    ]:
        assert words in results["broken"].message.lower()
    assert "constraints" not in results["broken"].message
    assert "does not hold: the contract lacks dim_sk. update" in results["dim"].message.lower()
    assert "constraints are not applied to a dimension" in results["dim"].message


@pytest.mark.long
@pytest.mark.duckdb
def test_plain_dbt_warns_also_under_empty_and_warn_error(sandbox):
    sandbox.write("models/t_hist.sql", history_model("select 1 as id"))
    sandbox.write("models/contracts.yml", {"models": [contract("t_hist", DATES)]})
    for flags in (["--warn-error"], ["--empty"]):
        assert "does not hold: the contract lacks id." in sandbox.plain_dbt("run", *flags)
