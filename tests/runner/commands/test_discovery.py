"""What discover finds, and the keys and names that it gives."""

import json
import re

import pytest

from support.clouds import CLOUDS
from support.marks import long_on, on_clouds, on_real_engines
from support.projects import counts
from support.statements import intercepted
from support.warehouses import literal, quoted

# For each table: its columns, its rows, the expected key, and the expected origin of that key.
KEYS = {
    "declared": (
        "id int, b int, a int, primary key (a, b)",
        "(1, 1, 1)",
        ["a", "b"],
        "primary_key",
    ),
    "uniq": ("id int, code int not null unique", "(1, 1)", ["code"], "unique_key"),
    "indexed": ('"The ""Code""" int not null, v int', "(1, 1)", ['The "Code"'], "unique_key"),
    "one_null": ("code int unique", "(1), (null)", ["code"], "unique_key"),
    "two_nulls": ("code int unique, id int", "(null, 1), (null, 2)", ["id"], "name"),
    "categories": ('"CategoryId" int', "(1), (2)", ["CategoryId"], "name"),
    "orders": ("id int, order_id int", "(1, 1), (1, 2)", ["order_id"], "name"),
    "nulls": ("id int", "(1), (null)", [], "none"),
    "foreign_only": ("customer_id int", "(1), (2)", [], "none"),
    "empty": ("id int", None, [], "undecided"),
    "hidden_key": ("ssn int primary key, v int", "(1, 1)", [], "none"),
    "stated": ("id int primary key, v int", "(1, 1)", ["v"], "stated"),
}
AWKWARD = [
    "Order Lines",
    "it's",
    'say "hi"',
    "select",
    "../../up",
    "{{ 7 * 7 }}",
    "{% raw %}",
    "Größe",
    "заказы",
    "注文",
    "2024",
    "no",
    "a\\b\nc",
    "%",
    "x" * 63,
]
COMMENT = (
    "{{ env_var('HOME') }} {% endraw %} {# it's \"all\" text: \\n [bold] </script><b> #}\n- two\n"
)


def awkward_names(warehouse):
    """AWKWARD as the warehouse spells it. The cloud adapters cannot write a name with a quote."""
    if warehouse.name not in CLOUDS:
        return AWKWARD
    names = [name for name in AWKWARD if '"' not in name]
    return (
        [name.encode().lower().decode() for name in names]
        if warehouse.name == "redshift"
        else names
    )


@pytest.fixture(scope="module")
def found(new_sandbox, engine):
    sandbox = new_sandbox()
    for name, (columns, rows, *_) in KEYS.items():
        columns += ', unique ("The ""Code""")' * (name == "indexed" and engine in CLOUDS)
        sandbox.warehouse.execute(
            f"create table raw.{name} ({columns});"
            + (f"insert into raw.{name} values {rows}" if rows else "")
        )
    for name in map(quoted, awkward_names(sandbox.warehouse)):
        sandbox.warehouse.execute(
            f"create table raw.{name} ({name} int primary key); insert into raw.{name} values (1);"
            f"comment on table raw.{name} is {literal(COMMENT)}; "
            f"comment on column raw.{name}.{name} is {literal(COMMENT)}"
        )
    if engine not in CLOUDS:
        sandbox.warehouse.execute('create unique index by_code on raw.indexed ("The ""Code""")')
    sandbox.warehouse.execute("""
        create view raw.a_view as select order_id as id from raw.orders;
        create view raw.broken as
            select cast('x' || cast(id as varchar(9)) as int) as id from raw.orders;
        create table raw."TMP_1" (id int)
    """)
    settings = {
        "STATED": {"key": "v", "description": "Mine."},
        "hidden_key": {"exclude_columns": ["SSN"]},
    }
    return sandbox, sandbox.discover(exclude=["tmp_*"], ignore=["synced_at"], tables=settings)


@pytest.mark.parametrize("table", KEYS)
def test_the_key_and_its_origin_are_found(table, found):
    discovered, fold = found[1][table], found[0].warehouse.fold
    key, origin = KEYS[table][2:]
    assert (list(map(fold, discovered.key)), discovered.key_origin) == (
        list(map(fold, key)),
        origin,
    )


def test_views_are_found_and_patterns_apply(found):
    tables = found[1]
    assert tables.keys() == {*KEYS, *awkward_names(found[0].warehouse), "a_view", "broken"}
    assert (tables["a_view"].key_origin, tables["broken"].key_origin) == ("name", "undecided")


def test_awkward_names_load(found):
    sandbox, tables = found
    results = {table.name: table for table in sandbox.project.run().tables}
    assert [name for name, result in results.items() if result.status != "loaded"] == [
        "s_broken_hist"
    ]
    for name in awkward_names(sandbox.warehouse):
        assert counts(results[tables[name].name]) == (1, 0, 0, 0)
        assert sandbox.warehouse.columns("ods", tables[name].name) == [
            name,
            "valid_from",
            "valid_to",
        ]
    assert {
        path.parent for path in sandbox.root.rglob("*_hist.sql") if "target" not in path.parts
    } == {sandbox.root / "models/elt/s"}


@on_real_engines
def test_comments_reach_the_docs_site_as_text(found):
    sandbox, tables = found
    sandbox.run()
    page = sandbox.project.docs().read_text("utf-8")
    assert ("\\u003c/script>\\u003cb>" in page, "</script><b>" in page) == (True, False)
    manifest = json.loads(sandbox.read("target/manifest.json"))
    catalog = json.loads(sandbox.read("target/catalog.json"))
    for name in AWKWARD:
        model = manifest["nodes"][f"model.sandbox.{tables[name].name}"]
        (parent,) = model["depends_on"]["nodes"]
        assert manifest["sources"][parent]["identifier"] == name
        assert list(catalog["sources"][parent]["columns"]) == [name]
        source = manifest["sources"][parent]
        assert source["description"] == source["columns"][name]["description"] == COMMENT
        assert model["description"].partition("\n\n- Key: ")[0] == COMMENT
        assert model["columns"][name]["description"] == f"Key. {COMMENT}"
    stated = manifest["nodes"]["model.sandbox.s_stated_hist"]
    assert stated["description"].startswith("Mine.\n\n- Key: ")


def test_a_second_discovery_changes_nothing(found):
    result = found[0].project.discover(check=True)
    assert (result.ok, result.written, result.removed) == (True, [], [])


def test_queries_do_not_grow_with_the_tables(sandbox):
    def queries_with(numbers):
        sandbox.warehouse.execute(
            "".join(
                f"create table raw.t{n} (id int primary key); "
                f"create table raw.u{n} as select 1 as id;"
                for n in numbers
            )
        )
        sent = []
        with intercepted(lambda *statement: sent.append(statement)):
            sandbox.discover(include="*")
        # If a query planner trusts declared keys, discover checks each key on a copy of its
        # columns. The statements that create and drop those copies are not counted.
        return len([sql for _, sql, _ in sent if not re.search(r"(create|drop) .*_elt_keys_", sql)])

    assert queries_with([0]) == queries_with(range(1, 30)) > 0


@on_real_engines
@long_on("postgres")
def test_seeds_and_models_are_found_before_they_are_built(sandbox):
    sandbox.write("seeds/people.csv", "\ufeffperson_id,name\r\n1,Ada\r\n2,Bo\r\n")
    sandbox.write("seeds/visits.csv", "id\n1\n1\n")
    sandbox.write("models/names.sql", "select person_id as id, name from {{ ref('people') }}")
    sandbox.write("models/keyed.sql", "{{ config(unique_key='n', alias='other') }} select 1 as n")
    sandbox.write("models/elsewhere.sql", "{{ config(schema='x') }} select 1 as n")
    tables = sandbox.discover(schema="ODS")
    assert {name: table.key for name, table in tables.items()} == {
        "people": ["person_id"],
        "visits": [],
        "names": [],
        "other": ["n"],
    }
    assert 'ref("keyed")' in sandbox.read("models/elt/s/s_other_hist.sql")
    assert {name: result.new for name, result in sandbox.run(1).items()} == {
        "people": 2,
        "visits": 2,
        "names": 2,
        "other": 1,
    }
    assert sandbox.warehouse.tables("ods_x") == []

    # The histories now share the source's schema, and the view has rows that show its key.
    tables = sandbox.discover()
    assert (tables.keys(), tables["names"].key) == ({"people", "visits", "names", "other"}, ["id"])
    (sandbox.root / "seeds/visits.csv").unlink()
    sandbox.warehouse.execute("drop table ods.visits")
    assert sandbox.discover()["visits"].status == "missing"
    assert {name for name, result in sandbox.run(2).items() if result.status == "loaded"} == {
        "people",
        "names",
        "other",
    }


@pytest.mark.postgres
def test_a_partitioned_table_counts_once(sandbox):
    sandbox.warehouse.execute("""
        create table raw.t (n int primary key) partition by range (n);
        create table raw.t_low partition of raw.t for values from (0) to (9);
        create materialized view raw.m as select 1 as n, 2 as extra;
        create unique index on raw.m (n) include (extra);
        create table raw.partial (n int not null);
        create unique index on raw.partial (n) where n > 0;
        create table raw."T" (id int)
    """)
    tables = sandbox.discover(tables={"T": {"name": "upper_t"}})
    assert {name: (t.name, t.key) for name, t in tables.items()} == {
        "t": ("s_t_hist", ["n"]),
        "T": ("upper_t_hist", []),
        "m": ("s_m_hist", ["n"]),
        "partial": ("s_partial_hist", []),
    }


@on_clouds
def test_a_declared_key_is_never_trusted(sandbox):
    sandbox.warehouse.execute("""
        create table raw.broken (code int primary key, id int);
        insert into raw.broken values (1, 1), (1, 2);
        create table raw.loose (code int not null unique); insert into raw.loose values (1), (1);
        create table raw.vacant (code int primary key)
    """)
    sandbox.configure()
    result = sandbox.project.discover()
    assert [table.key_origin for table in result.tables] == ["name", "none", "primary_key"]
    (warning,) = result.warnings
    assert "broken declares the primary key code, but its values repeat" in warning.lower()


@pytest.mark.redshift
@pytest.mark.standin
def test_redshift_is_discovered_with_and_without_svv_table_info(sandbox):
    sandbox.warehouse.execute(
        "create table raw.t (id int); insert into raw.t values (1), (2);"
        "create table raw.vacant (id int)"
    )
    for grant in (
        "create user discoverer",
        "grant usage on schema raw to discoverer",
        "grant select on raw.t, raw.vacant to discoverer",
    ):
        sandbox.warehouse.send(grant)
    sandbox.connect(user="discoverer")
    for rows in (None, 2):
        tables = sandbox.discover(include="*")
        assert {name: table.rows for name, table in tables.items()} == {"t": rows, "vacant": None}
        sandbox.warehouse.send("grant select on svv_table_info to discoverer")
