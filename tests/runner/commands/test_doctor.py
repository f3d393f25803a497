"""elt-dbt doctor: each fault gets its own line and remedy, and nothing of the user's changes."""

import json
import uuid

import pytest

from elt_dbt import ConfigError
from support.sources import in_sqlite
from support.statements import intercepted

pytestmark = pytest.mark.needs("time")


def doctor(sandbox):
    done = sandbox.cli("doctor", "--json")
    checks = json.loads(done.stdout)["checks"]
    return done.exit_code, {check["name"]: (check["status"], check["message"]) for check in checks}


def statuses(checks):
    return {name: status for name, (status, _) in checks.items()}


def files(root):
    kept = (p for p in root.rglob("*") if not {"target", "logs"} & {*p.relative_to(root).parts})
    return {path: path.is_file() and path.read_bytes() for path in kept}


@pytest.mark.duckdb
def test_doctor_checks_each_kind_of_source_and_changes_nothing(sandbox):
    sandbox.warehouse.execute("create table raw.t as select 1 as id, 'a' as v")
    sandbox.discover(key="id")
    sandbox.run(1)
    in_sqlite(sandbox, "create table people (id integer primary key)", "crm.db")
    sandbox.write("inbox/prices.csv", "id\n1\n")
    sandbox.write("api.py", "open('imported', 'w')\ndef rows():\n    yield {'id': 1}\n")
    external = {"crm": {"url": "sqlite:///crm.db"}, "inbox": {"path": "inbox"}}
    sources = {"s": {"schema": "raw", "key": "id"}, **external, "api": {"python": "api:rows"}}
    sandbox.write("elt.yml", {"sources": sources, "lake": {"url": "deep/lake"}})
    hook = {"on-run-start": "create table raw.hooked (id int)"}
    sandbox.write("dbt_project.yml", {"name": "sandbox", "profile": "sandbox", **hook})
    before = files(sandbox.root), [sandbox.warehouse.read_schema(s) for s in ("raw", "ods")]

    code, checks = doctor(sandbox)

    assert (code, statuses(checks)) == (
        0,
        {
            **dict.fromkeys(["profile", "project", "connection", "schema ods", "lake"], "ok"),
            **dict.fromkeys(["source s", "source crm", "source inbox"], "ok"),
            "settings": "warning",
            "source api": "skipped",
        },
    )
    assert checks["settings"][1].startswith("The stubs of api, crm, inbox are missing")
    assert checks["source crm"][1] == "1 table can be read."
    assert before == (
        files(sandbox.root),
        [sandbox.warehouse.read_schema(s) for s in ("raw", "ods")],
    )


@pytest.mark.duckdb
def test_one_fault_hides_no_other(sandbox):
    sandbox.write("models/broken.sql", "select * from {{ ref('nothing') }}")
    sandbox.write("inbox/good.csv", "id\n1\n")
    sandbox.write("inbox/bad.parquet", "no Parquet")
    sandbox.write("a_file", "")
    sources = {"s": {"schema": "rav"}, "inbox": {"path": "inbox"}, "empty": {"schema": "raw"}}
    sandbox.write("elt.yml", {"sources": sources, "lake": {"url": "a_file/lake"}})

    code, checks = doctor(sandbox)

    assert code == 2
    failed = {name: message for name, (status, message) in checks.items() if status == "failed"}
    assert list(failed) == ["project", "source s", "source inbox", "lake"]
    assert "nothing" in failed["project"]
    assert failed["source s"].endswith("or grant its use. Did you mean raw?")
    assert failed["source inbox"].startswith("1 table cannot be read: bad.")
    assert failed["lake"].startswith("Cannot write a_file/lake/")
    assert checks["schema ods"] == ("ok", "It does not exist yet, and this role can create it.")
    assert checks["source empty"][0] == "warning"
    schemas = "select schema_name from information_schema.schemata where schema_name ~ 'ods|elt.*'"
    assert sandbox.warehouse.rows(schemas) == []


@pytest.mark.duckdb
def test_without_a_profile_the_rest_is_still_checked(sandbox):
    (sandbox.root / "profiles.yml").write_text("{}")
    sandbox.write("inbox/prices.csv", "id\n1\n")
    sandbox.write("elt.yml", {"sources": {"inbox": {"path": "inbox"}}})
    done = sandbox.cli("doctor", "--self-test")
    assert done.exit_code == 2
    assert done.stdout.startswith("elt-dbt 0.")
    assert "has no profile sandbox with a target default. Check profiles.yml" in done.stdout
    assert "\nok       source inbox: 1 table can be read.\n" in done.stdout
    assert "\nskipped  self-test: It needs the connection.\n" in done.stdout
    assert done.stdout.endswith("\n2 ok, 3 skipped, 1 warning, 1 failed.\n")


@pytest.mark.postgres
def test_each_missing_privilege_is_named_and_its_remedy_works(sandbox):
    role, warehouse = f"loader_{uuid.uuid4().hex[:8]}", sandbox.warehouse
    warehouse.execute(
        f"create role {role} login; grant usage on schema raw to {role};"
        "create table raw.open (id int, ssn text); create table raw.shut (id int);"
        f"grant select (id) on raw.open to {role};"
        f"revoke temporary on database {warehouse.database} from public"
    )
    sandbox.configure(exclude_columns=["ssn"])
    sandbox.connect(user=role)

    def fault(name):
        code, checks = doctor(sandbox)
        assert (code, checks[name][0], "cleanup" in checks) == (1, "failed", False)
        return checks[name][1]

    assert "The schema ods is missing or hidden from this role. Create it" in fault("schema ods")
    warehouse.execute("create schema ods")
    assert "Grant this role the right to create and write tables in ods" in fault("schema ods")
    warehouse.execute(f"grant usage, create on schema ods to {role}")
    assert "permission denied to create temporary tables" in fault("schema ods")
    warehouse.execute(f"grant temporary on database {warehouse.database} to {role}")
    assert fault("source s") == (
        "1 table cannot be read: shut. The warehouse answered: permission denied for table shut."
        " Grant SELECT, or add the table to exclude in elt.yml."
    )
    warehouse.execute(f"grant select on raw.shut to {role}; create table ods.elt_loads (id int)")
    assert fault("schema ods").endswith("or make this role their owner.")
    warehouse.execute(f"alter table ods.elt_loads owner to {role}")
    assert doctor(sandbox)[0] == 0
    assert warehouse.tables("ods") == ["elt_loads"]

    done = sandbox.cli("doctor", "--self-test")
    assert done.exit_code == 1
    assert "Grant this role the right to create a schema in test_" in done.stdout


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("written", "secret"),
    [
        ("sesame-1", "sesame-1"),
        ("{{ env_var('WORD') }}", "sesame-2"),
        ("{{ env_var('NO_WORD', 'sesame-3') }}", "sesame-3"),
    ],
)
def test_the_report_has_no_secret(sandbox, monkeypatch, written, secret):
    monkeypatch.setenv("WORD", "sesame-2")
    sandbox.connect(password=written)
    sandbox.configure()

    def echo(node, sql, connection):
        return f"select '{secret}'::int" if "select 1 as answer" in sql else None

    with intercepted(echo):
        done = sandbox.cli("doctor")
    assert 'invalid input syntax for type integer: "*****"' in done.stdout
    assert secret not in done.output


@pytest.mark.duckdb
def test_doctors_macros_refuse_to_touch_anything_but_scratch_objects(sandbox):
    sandbox.warehouse.execute("create table raw.t (id int)")
    place = {"database": "warehouse", "schema": "raw"}
    calls = {
        "drop_scratch_schema": place,
        "drop_probe_table": place | {"name": "t"},
        "probe_writing": place | {"name": "t"},
        "fill_test_source": {"name": "t", "columns": {"id": "integer"}, "rows": [["1"]]},
    }
    with sandbox.project._dbt.parsed().session() as session:
        for macro, arguments in calls.items():
            with pytest.raises(ConfigError, match="is not a scratch name"):
                session.call(macro, **arguments)
    assert sandbox.warehouse.read_schema("raw") == {"t": []}
