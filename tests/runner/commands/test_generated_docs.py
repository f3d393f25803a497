"""What the generated YAML says of a table's origin, its key and its diff table."""

import pytest
import yaml
from jinja2 import Template

from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.discover.properties import docs_file, sources_file
from elt_dbt.commands.docs.origin import source_origin
from elt_dbt.config import Table
from elt_dbt.config.lock import LockedSource, LockedTable
from elt_dbt.warehouse.dbt import Dbt

VARIABLES = {"branch": {"default": "dev", "targets": {"prod": "live"}}}
SHOP = "the PostgreSQL database `db.example/shop`"
UNTOLD = "the PostgreSQL database named by `elt.yml`"
FROM_URL = "the database named by the environment variable `URL`"
URLS = {
    "postgresql://me:hunter2@db.example:5432/shop": SHOP,
    "postgresql+psycopg2://me:hun/ter:2@db.example/shop?sslpassword=hunter2": SHOP,
    "postgresql://me:{{ env_var('PW', 'hunter2}}@') }}@db.example/shop": SHOP,
    "postgresql://me:hun@ter2@db.example/shop": UNTOLD,
    "postgresql://me:12?hunter2@db.example/shop": UNTOLD,
    "postgresql://db.example/shop?password=me@hunter2": UNTOLD,
    "postgresql://me:hunter2/shop": UNTOLD,
    "postgresql://db.example/shop&password=hunter2": UNTOLD,
    "postgresql://db.example/shop password=hunter2": UNTOLD,
    "mssql://db.example/shop;PWD=hunter2": "the SQL Server database `db.example/shop`",
    "mssql:///?odbc_connect=PWD%3Dhunter2": "the SQL Server database named by `elt.yml`",
    "host=db.example password=hunter2": "the database named by `elt.yml`",
    "sqlite:////data/shop.sqlite": "the SQLite database `/data/shop.sqlite`",
    "{{ env_var('URL', 'postgresql://me:hunter2@db.example/shop') }}": FROM_URL,
    "{% if true %}{{ env_var('URL') }}{% else %}mysql://me:hunter2@db{% endif %}": FROM_URL,
    "mysql://me:hunter2@{{ var('branch') }}.example/shop": (
        "the MySQL database `{branch}.example/shop` (filled in from the variable `branch`)"
    ),
}
PATHS = {
    "incoming": "the folder `incoming`",
    "C:\\in`box": "the folder `` C:\\in`box ``",
    "s3://drop/region=eu": "the folder `s3://drop/region=eu`",
    "s3://id:hunter2@drop/in": "the folder `s3://drop/in`",
    "abfss://drop@me.example/in?sig=hunter2": "the folder `abfss://drop@me.example/in`",
    "s3://drop/{{ target.name }}": (
        "the folder `s3://drop/{target.name}` (filled in from the value of `target.name`)"
    ),
}
SOURCES = [
    *(({"url": url}, words) for url, words in URLS.items()),
    *(({"path": path}, words) for path, words in PATHS.items()),
    ({"url": "{{ env_var('URL') }}", "schema": "sales"}, f"the schema `sales` of {FROM_URL}"),
    (
        {"url": "{{ env_var('URL') }}", "schema": "{{ var('branch') }}"},
        f"the schema named by the variable `branch` of {FROM_URL}",
    ),
    ({"python": "desk:read", "tables": {"t": {}}}, "the project's Python code"),
    ({"schema": "raw"}, None),
]


@pytest.mark.parametrize(("settings", "words"), SOURCES)
def test_an_origin_has_no_secret_and_suits_every_target(settings, words, tmp_path, monkeypatch):
    (tmp_path / "dbt_project.yml").write_text("name: p")
    (tmp_path / "elt.yml").write_text(yaml.dump({"vars": VARIABLES, "sources": {"s": settings}}))
    for target in ("dev", "prod"):
        monkeypatch.setenv("URL", f"postgresql://me:hunter2@{target}.example/shop")
        source = CommandContext(Dbt(tmp_path, tmp_path, target)).config.sources["s"]
        assert source_origin(source) == words


def entry(varying=None, key=("id",), **settings):
    columns = {"ID": "The {{ number }}.", "valid_to": "", "v": ""}
    fields = {"key": list(key), "columns": columns, "varying": varying or {}}
    return LockedTable(name="s_t", staged=True, settings=Table(**settings), **fields)


def rendered(text):
    return Template(text).render()


@pytest.mark.parametrize(
    ("table", "origin", "words"),
    [
        (entry(table="{{ T }}"), "the database", "the table `{{ T }}` in the database"),
        (entry(query="select 'hunter2'"), "the database", "a query in the database"),
        (entry(), "the folder", "the files of `t` in the folder"),
        (entry(python="desk:read"), "code", "the function `desk:read` in code"),
        (
            entry(extracts={"a": {"files": ["a/*"]}, "b": {"files": ["b/*"]}}),
            "the folder",
            "the files `a/*` and the files `b/*` in the folder",
        ),
        (
            entry({"table": '"a template"'}, table="of_prod"),
            "the database",
            "the database, as a variable in its setting `table` decides",
        ),
    ],
)
def test_the_description_of_a_stage_names_its_origin(table, origin, words):
    (source,) = yaml.safe_load(sources_file("s", LockedSource(origin=origin), {"t": table}))[
        "sources"
    ]
    assert rendered(source["tables"][0]["description"]).startswith(f"Comes from {words}.\n")


@pytest.mark.parametrize(
    ("table", "line"),
    [
        (entry(), "- Key: `ID`."),
        (entry(key=["valid_to", "v"]), "- Key: `src_valid_to`, `v`."),
        (entry(load="append"), "- Key: none, so the whole row is the identity."),
        (entry({"load": "x"}, load="append"), "- Key: `ID`, or none under `load: append`."),
        (entry(config={"alias": "past_HIST"}), "- Diff table: `past_diff` has"),
        (
            entry({"config.alias": "x"}, config={"alias": "of_prod"}),
            "- Diff table: the one named like this table, with `_diff` for `_hist`, has",
        ),
    ],
)
def test_a_history_names_its_key_and_its_diff_table(table, line):
    (model,) = yaml.safe_load(docs_file("s", "t", table))["models"]
    assert f"\n{line}" in model["description"]


def test_the_key_is_marked_before_the_columns_own_comment():
    (model,) = yaml.safe_load(docs_file("s", "t", entry()))["models"]
    texts = [rendered(column.get("description", "")) for column in model["columns"][:3]]
    assert texts == ["Key. The {{ number }}.", "", ""]
