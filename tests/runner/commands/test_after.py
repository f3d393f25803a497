"""What the SQL and the webhook under `after` in elt.yml receive when a command ends."""

import pytest

from elt_dbt import ConfigError, EltError, Project
from support.projects import day, history_model
from support.sources import put
from support.webhooks import TOKEN, webhook_server

INSERT = (
    "insert into raw.mine select batch, as_of, name, status, rows_new, message,"
    " '{{ var('batch') }}' from {{ steps }} as steps where seconds >= 0"
)


def test_every_step_reaches_the_sql_and_the_webhook(sandbox):
    sandbox.warehouse.execute(
        "create table raw.mine (batch varchar(40), as_of timestamp, name varchar(9),"
        " status varchar(9), added bigint, message varchar(999), said varchar(40));"
        " create table raw.t (id int, v varchar(40));"
        " insert into raw.t values (1, 'a'), (2, 'it''s <!here> {{ 1 }}')"
    )
    sandbox.write("models/good_hist.sql", history_model("select * from raw.t", unique_key="id"))
    twice = "select id, v from raw.t union all select id + 2, v from raw.t"
    sandbox.write("models/bad_hist.sql", history_model(twice, unique_key="v"))
    with webhook_server() as server:
        sandbox.write("elt.yml", {"after": {"sql": INSERT, "webhook": server.url}})
        result = sandbox.project.run(as_of=day(1))
    message = result.tables[0].message
    assert (result.errors, "<!here> {{ 1 }}" in message) == ([], True)
    assert sandbox.warehouse.rows("select * from raw.mine order by name") == [
        (result.batch, day(1), "bad_hist", "refused", None, message, result.batch),
        (result.batch, day(1), "good_hist", "loaded", 2, None, result.batch),
    ]
    (posted,) = server.received
    assert (posted["ok"], posted["batch"], posted["tables"][1]["new"]) == (False, result.batch, 2)
    assert posted["text"].startswith("elt-dbt run: 1 refused, 1 loaded.\nbad_hist: ")
    assert "&lt;!here&gt;" in posted["text"]


@pytest.mark.duckdb
def test_failures_of_after_and_of_the_run_are_reported(sandbox):
    sandbox.write("models/good_hist.sql", history_model("select 1 as id", unique_key="id"))
    with webhook_server() as server:
        sandbox.write("elt.yml", {"after": {"sql": INSERT, "webhook": "nowhere"}})
        with pytest.raises(ConfigError, match="must be a URL"):
            sandbox.project.run()
        assert sandbox.warehouse.tables("ods") == []

        sandbox.write("elt.yml", {"after": {"sql": INSERT, "webhook": server.url}})
        server.answer = 500
        result = sandbox.project.run()
        assert (result.tables[0].status, result.ok) == ("loaded", False)
        assert [error[:20] for error in result.errors] == [
            "The sql of after in ",
            "The webhook of after",
        ]
        assert TOKEN not in str(result.errors)
        assert server.received[0]["errors"] == result.errors[:1]

        sandbox.connect(path="/nowhere/warehouse.duckdb")
        with pytest.raises(EltError) as error:
            sandbox.project.run()
        assert (server.received[1]["ok"], server.received[1]["error"]) == (False, str(error.value))


@pytest.mark.duckdb
def test_a_transfer_is_reported_only_on_request(sandbox):
    sandbox.warehouse.execute("create table raw.mine (name text, files int, bytes int)")
    after = {"sql": "insert into raw.mine select name, files, bytes from {{ steps }}"}
    for name, commands in (("a", None), ("b", ["transfer"])):
        put(sandbox, {f"in/{name}": "123"})
        settings = {
            "transfers": {"t": {"from": "in", "to": "out"}},
            "after": after | {"commands": commands},
        }
        sandbox.write("elt.yml", settings)
        assert Project(sandbox.root).transfer("t").ok
    assert sandbox.warehouse.rows("select * from raw.mine") == [("t", 1, 3)]
