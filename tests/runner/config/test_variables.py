"""Variables, repetitions, and what follows a run."""

import sqlite3
from contextlib import closing

import pytest
import yaml

from elt_dbt import ConfigError, EltError, Project
from elt_dbt.commands.context import CommandContext
from elt_dbt.secrets import _known
from elt_dbt.warehouse.dbt import Dbt
from support.marks import long_on
from support.sources import put

SOURCE = "sources:\n  s:\n    schema: raw\n"
GRID = "vars:\n  grid: [{code: eu}, {code: us}]\n"
MISTAKES = {
    "undefined": (
        "vars: {region: eu}\n" + SOURCE + "    deleted_when: \"{{ var('regoin') }}\"\n",
        "line 5: the variable regoin is not defined. Did you mean region?",
    ),
    "undefined in a variable": ("vars:\n  a: \"{{ var('zzz') }}\"\n", "line 2: the variable zzz"),
    "undefined in a transfer": (
        "transfers:\n  t:\n    from: a\n    to: \"{{ var('b') }}\"\n",
        "line 4: the variable b is not defined",
    ),
    "of another source": (
        SOURCE + "    vars: {a: 1}\n  other: {schema: \"{{ var('a') }}\"}\n",
        "line 5: the variable a is not defined",
    ),
    "cycle": (
        "vars:\n  a: \"{{ var('b') }}\"\n  b: \"{{ var('a') }}\"\n",
        "line 2: a depends on itself: a → b → a",
    ),
    "cycle by an override": (
        "vars: {a: 1, b: \"{{ var('a') }}\"}\n" + SOURCE + "    vars: {a: \"{{ var('b') }}\"}\n",
        "line 5: a depends on itself",
    ),
    "automatic": ("vars:\n  batch: 1\n", "line 2: batch is automatic"),
    "automatic in a grid": (
        "vars:\n  g: [{table: a}]\n" + SOURCE + "    for_each: g\n",
        "line 2: table is automatic",
    ),
    "no table here": (
        "lake:\n  url: \"{{ var('table') }}\"\n",
        "line 2: the variable table has a value only",
    ),
    "private": (
        "vars: {a: {default: 1, private: true}}\n" + SOURCE + "    vars:\n      a: 2\n",
        "line 6: a is private (elt.yml, line 1)",
    ),
    "private and given": (
        "vars:\n  given: {default: 1, private: true}\n",
        "line 2: given is private. Take it out of --vars",
    ),
    "flat target": (
        "vars:\n  a: {default: 1, prod: 2}\n",
        "line 2: unknown key prod. For a target's own value",
    ),
    "no value": ("vars:\n  a:\n", "line 2: a has no value"),
    "bare name": (
        'lake:\n  url: "{{ branch }}"\n',
        "line 2: url reads branch. Write var('branch')",
    ),
    "unquoted name": ('lake:\n  url: "{{ var(env_var) }}"\n', "a name in quotes"),
    "syntax": ('lake:\n  url: "x://u:hunter22{{@h"\n', "line 2: url is not valid Jinja"),
    "outside the sandbox": (
        "lake:\n  url: \"{{ ''.__class__.__mro__ }}\"\n",
        "line 2: url cannot be evaluated",
    ),
    "unset": (
        "lake:\n  url: \"{{ env_var('NOT_SET') }}\"\n",
        "line 2: the environment variable NOT_SET is not set",
    ),
    "no value for the target": (
        "vars:\n  a: {targets: {prod: x}}\nlake: {url: \"{{ var('a') }}\"}\n",
        "line 2: a needs a value",
    ),
    "wrong once rendered": (
        "vars: {f: xml}\nlake:\n  format: \"{{ var('f') }}\"\n",
        "line 3: format must be 'parquet' or 'csv'",
    ),
    "endless": (
        "vars:\n  a0: xxxxxxxxxx\n"
        + "".join(f"  a{n}: \"{{{{ var('a{n - 1}') * 10 }}}}\"\n" for n in range(1, 9))
        + "lake: {url: \"{{ var('a8') }}\"}\n",
        "over a million characters",
    ),
    "name by target": (
        SOURCE + "    prefix: \"{{ var('target') }}_\"\n",
        "line 4: prefix decides what the stubs are",
    ),
    "secret in a stub": (
        "sources:\n  s:\n    schema: \"{{ env_var('DBT_ENV_SECRET_X') }}\"\n",
        "line 3: schema goes into a stub, which must work under plain dbt, so it cannot depend"
        " on a secret",
    ),
    "query in a stub": (
        "vars: {a: {query: select 1}}\n" + SOURCE + "    deleted_when: \"{{ var('a') }}\"\n",
        "cannot depend on a query",
    ),
    "not a grid": (
        "vars: {a: [eu, us]}\n" + SOURCE + "    for_each: a\n",
        "line 5: a is not a grid",
    ),
    "uneven grid": (
        "vars: {a: [{x: 1}, {y: 2}]}\n" + SOURCE + "    for_each: a\n",
        "only one of rows 1 and 2",
    ),
    "same name twice": (
        "vars: {a: [{x: 1}, {x: 1}]}\n" + SOURCE + "    for_each: a\n",
        "two repetitions would be named s_1",
    ),
    "path as a name": (
        "vars: {a: [{x: ../up}]}\n" + SOURCE + "    for_each: a\n",
        "has the name s_../up",
    ),
    "in both files": (
        "vars:\n  theirs: 1\n",
        "line 2: theirs is a variable of dbt_project.yml too",
    ),
    "of dbt_project.yml": (
        SOURCE + "    watermark: \"{{ var('theirs', 1) }}\"\n",
        "line 4: theirs is a variable of dbt_project.yml",
    ),
    "in a hook": (
        SOURCE + "    config: {post_hook: \"{{ this }} {{ var('zzz') }}\"}\n",
        "line 4: the variable zzz",
    ),
    "nearly the target": (
        "vars:\n  a: {default: x, targets: {Default: y}}\nlake: {url: \"{{ var('a') }}\"}\n",
        "line 2: a has a value for the target Default",
    ),
    "grid by target": (
        'vars: {g: {grid: true, query: "{{ target.name }}"}}\n' + SOURCE + "    for_each: g\n",
        "line 5: g has different rows for some targets",
    ),
    "list in a text": (
        "vars: {a: [x]}\nlake: {url: \"b/{{ var('a') }}\"}\n",
        "cannot be part of a text",
    ),
    "template for targets": (
        "vars: {a: {targets: \"{{ var('b') }}\"}}\n",
        "targets must hold entries",
    ),
    "empty after": ("after: {}\n", "after needs sql or a webhook"),
}


def invocation(root, text, target=None, **given):
    (root / "dbt_project.yml").write_text("name: p\nvars: {theirs: 1}\n")
    (root / "elt.yml").write_text(text, "utf-8")
    return CommandContext(Dbt(root, root, target, variables=given), as_of="2024-01-31")


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_explained_with_its_line(mistake, tmp_path):
    def read():
        config = invocation(tmp_path, MISTAKES[mistake][0], given=1).config
        return config.sources, config.lake

    with pytest.raises(ConfigError) as error:
        read()
    assert MISTAKES[mistake][1] in str(error.value)
    assert "hunter22" not in str(error.value)


def test_an_automatic_variable_cannot_be_given(tmp_path):
    with pytest.raises(ConfigError, match="as_of is automatic"):
        invocation(tmp_path, "", as_of="2020-01-01")


SCOPES = """
vars:
  a: project
  b: {default: usual, targets: {prod: "{{ var('a') }} in prod"}}
  fixed: {default: fixed, private: true}
  country: no
  days: 3
  regions: [{code: eu, a: "{{ var('fixed') }} row"}, {code: "010", a: plain}]
sources:
  s:
    url: "sqlite:///{{ env_var('NOT_SET') }}"
    vars: {a: source}
    retention_days: "{{ var('days') }}"
    tables:
      plain: {query: &all "{{ var('a') }}|{{ var('b') }}|{{ var('source') }}.{{ var('table') }}"}
      own: {query: *all, vars: {a: table}}
      each: {query: *all, for_each: regions}
      "{{ var('code') }}_named":
        for_each: regions
        query: "{{ var('country') }} {{ var('as_of').date() }}"
"""


@pytest.mark.parametrize(
    ("target", "given", "plain", "own", "each"),
    [
        (None, {}, "source|usual", "table|usual", "fixed row|usual"),
        ("prod", {}, "source|source in prod", "table|table in prod", "fixed row|fixed row in prod"),
        ("prod", {"a": "{{ 1 }}"}, *["{{ 1 }}|{{ 1 }} in prod"] * 2, "fixed row|fixed row in prod"),
    ],
)
def test_the_nearest_value_counts(target, given, plain, own, each, tmp_path):
    source = invocation(tmp_path, SCOPES, target, **given).config.sources["s"]
    queries = {name: table.query for name, table in source.tables.items()}
    assert queries.pop("each_010").startswith("plain|")
    assert queries == {
        "plain": f"{plain}|s.plain",
        "own": f"{own}|s.own",
        "each_eu": f"{each}|s.each_eu",
        "eu_named": "no 2024-01-31",
        "010_named": "no 2024-01-31",
    }
    assert source.settings_for(source.tables["own"], "own")[0].retention_days == 3


def test_braces_that_read_no_variable_stay_text(tmp_path):
    settings = {"ignore": ["{{ x }}"], "deleted_when": "v = '{{1,2.5e3,NULL}}'"}
    text = yaml.safe_dump({"sources": {"s": {"schema": "raw", "tables": {"t": settings}}}})
    table = invocation(tmp_path, text).config.sources["s"].tables["t"]
    assert table.model_dump(exclude_unset=True) == settings


def two_targets(sandbox):
    output = sandbox.warehouse.profile() | {"threads": 2}
    outputs = {"dev": output | {"schema": "ods"}, "prod": output | {"schema": "live"}}
    sandbox.write("profiles.yml", {"sandbox": {"target": "dev", "outputs": outputs}})
    return Project(sandbox.root), Project(sandbox.root, target="prod")


def test_the_target_alone_decides_where_files_go(tmp_path):
    invocation(
        tmp_path,
        """
        vars:
          branch: {default: non-prod, targets: {prod: prod}}
          vendors: [{vendor: acme, pattern: '\\.csv$'}, {vendor: bolt, pattern: txt}]
        transfers:
          inbox:
            for_each: vendors
            from: "inbox/{{ var('vendor') }}"
            to: "lake/{{ var('branch') }}/{{ var('vendor') }}"
            match: "{{ var('pattern') }}"
        """,
    )
    for name in ("acme/{{ 1 }}.csv", "acme/a.txt", "bolt/b.txt"):
        (tmp_path / "inbox" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "inbox" / name).write_text(name)
    for target in ("dev", "prod"):
        result = Project(tmp_path, profiles_dir=tmp_path, target=target).transfer("inbox")
        assert [(t.name, t.copied) for t in result.transfers] == [
            ("inbox_acme", 1),
            ("inbox_bolt", 1),
        ]
    copied = {str(path.relative_to(tmp_path / "lake")) for path in tmp_path.glob("lake/*/*/*.*")}
    assert copied == {
        f"{b}/{f}" for b in ("prod", "non-prod") for f in ("acme/{{ 1 }}.csv", "bolt/b.txt")
    }

    (tmp_path / "dbt_project.yml").write_text("name: p\nprofile: p\n")
    (tmp_path / "profiles.yml").write_text("p: {target: '{{ 1 | as_text }}', outputs: {dev: {}}}")
    assert Project(tmp_path, target="dev").transfer("inbox").ok
    with pytest.raises(ConfigError, match=r"--vars sets brnch.*Did you mean branch"):
        Project(tmp_path, target="dev", vars={"brnch": "x"}).transfer("inbox")
    with pytest.raises(ConfigError, match=r"has a target prd.*Did you mean prod"):
        Project(tmp_path, target="prd").transfer("inbox")


STUBS = """
vars:
  raw: {default: raw, targets: {prod: "{{ env_var('RAW') }}"}}
  gone: x
  hidden: {default: [secret], targets: {prod: []}}
  share: {default: 1, targets: {prod: 0.5}}
  braces: "{% raw %}{{ 'it''s' }}{% endraw %}"
sources:
  s:
    schema: "{{ var('raw') }}"
    deleted_when: "v = '{{ var('gone') }}'"
    exclude_columns: "{{ var('hidden') }}"
    max_deleted: "{{ var('share') }}"
    config:
      alias: "{{ var('table') }}_of_{{ var('target') }}_hist"
      post_hook: "insert into raw.hooks select '{{ var('gone') }} {{ this.identifier }}'"
    tables:
      b: {vars: {gone: y}}
    include: [a, b]
"""


@pytest.mark.duckdb
@pytest.mark.postgres
@long_on("postgres")
@pytest.mark.needs("time")
def test_one_set_of_stubs_serves_every_target_and_plain_dbt(sandbox, monkeypatch):
    monkeypatch.setenv("RAW", "Real Data")
    sandbox.warehouse.execute('create schema "Real Data"; create table raw.hooks (said text)')
    for schema, secret in (("raw", "test"), ('"Real Data"', "real")):
        for table in "ab":
            sandbox.warehouse.execute(
                f"create table {schema}.{table} as select id, v, '{secret}' as secret"
                " from (values (1, 'x'), (2, 'y'), (3, 'z')) as rows (id, v)"
            )
    dev, prod = two_targets(sandbox)
    sandbox.write("elt.yml", STUBS)
    dev.discover()
    assert (prod.discover(check=True).written, dev.discover(check=True).written) == ([], [])

    def kept(table):
        return "".join(
            v
            for (v,) in sandbox.warehouse.rows(
                f"select v from {table} where valid_to > '2999-01-01' order by id"
            )
        )

    sandbox.write(
        "models/seen.sql",
        "{{ config(tags='elt_dbt') }} select $${{ var('raw', '') }} {{ var('braces', '') }}$$ as v",
    )
    result = dev.run()
    assert (result.ok, result.warnings) == (True, [])
    assert (kept("ods.a_of_dev_hist"), kept("ods.b_of_dev_hist")) == ("yz", "xz")
    assert "secret" not in sandbox.warehouse.columns("ods", "a_of_dev_hist")
    assert sandbox.warehouse.value("select v from ods.seen") == "raw {{ 'it''s' }}"

    sandbox.plain_dbt("build", "--target", "prod")
    assert (kept("live.a_of_prod_hist"), kept("live.b_of_prod_hist")) == ("yz", "xz")
    assert sandbox.warehouse.value("select max(secret) from live.a_of_prod_hist") == "real"
    assert prod.run().warnings == []
    assert Project(sandbox.root, vars={"gone": "z"}).run().ok
    assert (kept("ods.a_of_dev_hist"), kept("ods.b_of_dev_hist")) == ("xy", "xy")
    said = {text for (text,) in sandbox.warehouse.rows("select said from raw.hooks")}
    assert {"x a_of_dev_hist", "y b_of_dev_hist", "y b_of_prod_hist", "z b_of_dev_hist"} <= said


REGIONS = """
vars:
  password: hunter22
  regions: {grid: true, query: "select code, note from raw.regions order by code"}
  lowest: {query: "select min(n) from raw.regions"}
sources:
  shop:
    for_each: regions
    url: "sqlite://u:{{ var('password') }}@/{{ var('code') }}.sqlite"
    tables:
      orders:
        key: id
        columns:
          note: {expression: "'{{ var('note') }}'"}
          batch: {expression: "'{{ var('batch') }}'"}
          lowest: {expression: "{{ var('lowest') }}"}
"""


@pytest.mark.duckdb
def test_a_grid_loads_three_regions_into_three_histories(sandbox):
    codes = ["ap", "eu", "us"]
    sandbox.warehouse.execute("create table raw.regions (code text, note text, n int)")
    for number, code in enumerate([*codes, "za"], 1):
        with closing(sqlite3.connect(sandbox.root / f"{code}.sqlite")) as connection:
            connection.executescript(
                f"create table orders as select {number} as id; create table lines (id int)"
            )
    sandbox.warehouse.execute_native(
        f"insert into raw.regions values ('{c}', '{{{{ {c} }}}}', 7)" for c in codes
    )
    sandbox.write("elt.yml", REGIONS)
    sandbox.write(
        "models/seen.sql", "{{ config(tags='elt_dbt') }} select {{ var('lowest') }} + 1 as v"
    )
    _known.clear()
    sandbox.project.discover()
    _known.clear()  # as in a new process
    result = sandbox.project.run()
    assert [t.name for t in result.tables] == [
        f"shop_{c}_{t}_hist" for c in codes for t in ("lines", "orders")
    ]
    for number, code in enumerate(codes, 1):
        stored = sandbox.warehouse.rows(
            f"select id, note, batch, lowest from ods.shop_{code}_orders_hist"
        )
        assert stored == [(number, f"{{{{ {code} }}}}", result.batch, 7)]
    assert sandbox.warehouse.rows("select distinct batch from ods.elt_loads") == [(result.batch,)]
    assert sandbox.warehouse.value("select v from ods.seen") == 8
    stored = [
        path
        for path in sandbox.root.rglob("*")
        if path.is_file() and b"hunter22" in path.read_bytes()
    ]
    assert [path.name for path in stored] == ["elt.yml"]

    sandbox.warehouse.execute("insert into raw.regions values ('za', '', 7)")
    assert "out of date with elt.yml for shop_za" in sandbox.project.run(select="seen").warnings[0]
    sandbox.warehouse.execute("drop table raw.regions")
    with pytest.raises(EltError, match="line 4: the query of regions failed"):
        sandbox.project.run()


@pytest.mark.duckdb
def test_nothing_of_one_target_reaches_another(sandbox):
    sandbox.warehouse.execute("create table raw.t as select 'real' as v")
    put(sandbox, {"seeds/t.csv": "v\nfake\n", "dev/t.csv": "v\nfake\n", "prod/t.csv": "v\nreal\n"})
    settings = {
        "vars": {
            "raw": {"default": "ods", "targets": {"prod": "raw"}},
            "branch": {"default": "dev", "targets": {"prod": "{{ env_var('NOT_SET') }}"}},
        },
        "sources": {
            "w": {"schema": "{{ var('raw') }}", "include": "t"},
            "f": {"path": "{{ target.name }}"},
        },
    }
    sandbox.write("elt.yml", settings)
    dev, prod = two_targets(sandbox)
    sandbox.dbt("seed")
    dev.discover()
    dev.run(land_only=True)
    result = prod.run()
    assert "was read for the target dev, from dev/" in result.warnings[0]
    assert sandbox.warehouse.rows("select v from live.f_t_hist") == [("real",)]
    warehouse = result.tables[1]
    assert (warehouse.new, sandbox.warehouse.value("select v from live.w_t_hist")) == (1, "real")

    sandbox.write("models/seen.sql", "select '{{ var('branch', 'dev') }}' as v")
    with pytest.raises(ConfigError, match=r"branch has no value here.*NOT_SET is not set"):
        prod.run()
