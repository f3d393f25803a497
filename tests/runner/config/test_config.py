"""Reading elt.yml, and the names that tables get."""

import pytest

from elt_dbt import ConfigError
from elt_dbt.config import Config
from elt_dbt.names import pair_names, plain_name

SHOP = "sources:\n  shop:\n    schema: raw\n"
ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)
MISTAKES = {
    "unknown key": (
        SHOP + "    exlude: [a]\n",
        "line 4: unknown key exlude. Did you mean exclude?",
    ),
    "unknown table key": (
        SHOP + "    tables:\n      t:\n        keys: [a]\n",
        "line 6: unknown key keys. Did you mean key?",
    ),
    "unknown top key": ("source: {}\n", "line 1: unknown key source. Did you mean sources?"),
    "nothing near": (SHOP + "    zzz:\n", "line 4: unknown key zzz. Valid here: capture"),
    "capital": (
        "sources:\n  shop:\n    Schema: raw\n",
        "line 3: unknown key Schema. Did you mean schema?",
    ),
    "no schema": ("sources:\n  shop:\n", "line 2: source shop needs a schema"),
    "twice": (SHOP + "    schema: other\n", "line 4: schema appears twice"),
    "tab": ("sources:\n\tshop: {}\n", "line 2: YAML does not allow a tab"),
    "pasted": ("sources:\n  shop:\n    schema:\u00a0raw\n", "line 3: replace the no-break space"),
    "syntax": (SHOP + "    exclude: [a\n", "not valid YAML"),
    "bare pattern": (SHOP + "    exclude: *_old\n", "line 4: this is not valid YAML"),
    "bare braces": (
        SHOP + "    prefix: {{ x }}\n",
        "line 4: a value that starts with { or [ needs quotes",
    ),
    "list of sources": ("sources:\n  - name: shop\n", "line 1: sources must hold entries"),
    "not a mapping": ("hello", "the file must hold settings"),
    "mode": (
        SHOP + "    load: delta\n",
        "line 4: load must be 'full', 'incremental', 'events' or 'append'",
    ),
    "share": (SHOP + "    max_deleted: 50%\n", "line 4: max_deleted must be a share from 0 to 1"),
    "path as name": (SHOP + "    tables: {t: {name: ../x}}\n", "name must start with a letter"),
    "path as source": ("sources: {../x: {schema: raw}}\n", "has the name ../x"),
    "materialized": (
        SHOP + "    config: {materialized: table}\n",
        "config cannot set materialized",
    ),
    "code as config": (SHOP + "    config: {'a=1) }}': 1}\n", "not the name of a dbt config"),
    "loop": ("sources: &a {x: *a}\n", "cannot be read"),
    "aliases": (ALIASES, "over a million values"),
    "size": ("#" * 5_000_001, "larger than 5 MB"),
}


def read(tmp_path, content):
    (tmp_path / "elt.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Config(tmp_path / "elt.yml", {}, surroundings=None)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_explained(mistake, tmp_path):
    content, words = MISTAKES[mistake]
    with pytest.raises(ConfigError) as error:
        read(tmp_path, content)
    assert words in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(encoding, tmp_path):
    text = f"\n# größe\n---\n{SHOP}    load: Full  \n\n".replace("\n", "\r\n")
    assert read(tmp_path, text.encode(encoding)).sources["shop"].schema_name == "raw"


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(ConfigError, match="Save it as UTF-8"):
        read(tmp_path, f"{SHOP}# größe".encode("cp1252"))


def test_names_stay_text_and_dbt_config_keeps_its_types(tmp_path):
    tables = (
        "{010: {key: [no, 1.10], keep_identical: yes}, config: {key: on, "
        "config: {enabled: false}}, null: }"
    )
    tables = read(tmp_path, f"{SHOP}    tables: {tables}\n").sources["shop"].tables
    assert (tables["010"].key, tables["010"].keep_identical) == (["no", "1.10"], True)
    assert (tables["config"].key, tables["config"].config) == (["on"], {"enabled": False})
    assert tables["null"].key is None


def test_a_table_overrides_its_source(tmp_path):
    text = (
        "    ignore: a\n    watermark: w\n    config: {schema: x, tags: [y]}\n"
        "    tables: {t: {ignore: [], config: {tags: [z]}}}\n"
    )
    source = read(tmp_path, SHOP + text).sources["shop"]
    settings, inherited = source.settings_for(source.tables["t"], "t")
    assert (settings.ignore, settings.watermark, inherited) == ([], "w", ["watermark"])
    assert settings.config == {"schema": "x", "tags": ["z"]}


# These are the names of users' stored tables, so none may ever change.
@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("InvoiceLine", "shop_invoiceline"),
        ("Order  Lines (EU)", "shop_order_lines_eu"),
        ("Größe Søren é", "shop_grosse_soren_e"),
        ("../x", "shop_x"),
        ("заказы", "shop_e4d2284c"),
        ("%", "shop_93a5eff2"),
        ("x" * 52, "shop_" + "x" * 52),
        ("x" * 53, "shop_" + "x" * 43 + "_96a0602b"),
    ],
)
def test_table_name(table, name):
    assert plain_name("shop_", table) == name


def test_case_matters_only_where_it_must():
    assert pair_names(["a", "B", "Id"], ["A", "b", "B", "ID", "id"]) == {"a": "A", "B": "B"}
