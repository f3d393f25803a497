"""The JSON Schema of elt.yml accepts what elt-dbt accepts, flags typos, and reaches projects."""

import errno
import json
import re
import textwrap
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from elt_dbt import ConfigError
from elt_dbt.commands.init import init
from elt_dbt.config import Config, schema_copy
from elt_dbt.config.checks import check_document
from elt_dbt.config.json_schema import json_schema
from elt_dbt.config.layout import Layout
from elt_dbt.config.schema_copy import POINTER, SCHEMA_FILE, schema_text
from elt_dbt.config.yaml_file import YamlFile
from elt_dbt.warehouse.package.copy import Copy
from elt_dbt.warehouse.package.upgrade import make_package_fit
from support.projects import REPOSITORY

SCHEMA = json_schema()
MODELS = {"Document": SCHEMA, **SCHEMA["definitions"]}
VALIDATOR = Draft7Validator(SCHEMA)
# Where each model's settings go, with %s in their place.
PLACES = {
    "Document": "{%s}",
    "Source": "sources: {s: {%s}}",
    "Table": "sources: {s: {tables: {t: {%s}}}}",
    "Extract": "sources: {s: {tables: {t: {extracts: {e: {%s}}}}}}",
    "Column": "sources: {s: {tables: {t: {columns: {c: {%s}}}}}}",
    "Lake": "lake: {%s}",
    "VariableSettings": "vars: {v: {%s}}",
    "After": "after: {%s}",
    "Transfer": "transfers: {t: {%s}}",
    "Idle": "idle: {%s}",
}


def as_an_editor_reads(text):
    """With YAML's own numbers and booleans, and with dates and all keys as text."""

    def plain(value):
        if isinstance(value, dict):
            return {str(key): plain(inner) for key, inner in value.items()}
        return list(map(plain, value)) if isinstance(value, list) else value

    return json.loads(json.dumps(plain(yaml.safe_load(text)), default=str))


def problems(document):
    return [f"{error.json_path}: {error.message}" for error in VALIDATOR.iter_errors(document)]


def test_the_schema_is_valid_and_describes_every_setting():
    Draft7Validator.check_schema(SCHEMA)
    assert MODELS.keys() == PLACES.keys()
    for model in MODELS.values():
        for setting in model["properties"].values():
            assert re.fullmatch(r"\S.*\.", setting["description"])
            assert "](" not in setting["description"]


def examples():
    """Every elt.yml of the repository, and every YAML block in the manual that is part of one."""
    files = [REPOSITORY / "elt.yml"]
    for folder in ["benchmarks", "demo", "python_runner", "tests"]:
        files += (REPOSITORY / folder).rglob("elt.yml")
    for path in files:
        yield str(path.relative_to(REPOSITORY)), path.read_text("utf-8")
    for path in [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]:
        if path.name == "testing.md":
            continue  # its YAML shows test cases
        text = path.read_text("utf-8")
        for block in re.finditer(r"(?ms)^ *```ya?ml\n(.*?)^ *```", text):
            line = text.count("\n", 0, block.start()) + 1
            yield f"{path.relative_to(REPOSITORY)}:{line}", textwrap.dedent(block[1])


# Top-level keys of the other YAML files that the manual shows, such as dbt's own and Dagster's.
OF_OTHER_FILES = {
    "models", "snapshots", "seeds", "packages", "flags", "outputs", "jobs", "steps", "python_logs",
}  # fmt: skip


def as_whole_file(data):
    """An example may show only a part of elt.yml. Returns None if it shows another file."""
    if not isinstance(data, dict) or OF_OTHER_FILES & data.keys():
        return None
    if isinstance(data.get("sources"), list):
        return None  # dbt's own sources
    entries = [value for value in data.values() if isinstance(value, dict)]
    if any("outputs" in entry or "type" in entry for entry in entries) or "type" in data:
        return None  # a dbt profile
    if data.keys() & SCHEMA["properties"].keys():
        return data
    if data.keys() <= MODELS["Source"]["properties"].keys():
        return {"sources": {"s": data}}
    if data.keys() & MODELS["Table"]["properties"].keys():
        return {"sources": {"s": {"tables": {"t": data}}}}
    if any(entry.keys() & {"url", "path", "schema", "tables"} for entry in entries):
        return {"sources": data}
    return {"sources": {"s": {"tables": data}}}


def test_every_example_is_valid():
    documents = {where: as_whole_file(as_an_editor_reads(text)) for where, text in examples()}
    checked = {where: problems(data) for where, data in documents.items() if data}
    assert len(checked) > 30
    assert {where: found for where, found in checked.items() if found} == {}


ACCEPTED = [
    "",
    "sources:\nlake:\nvars:\ntransfers:\nidle:\nafter:",
    "sources: {s: {schema: 2024, exclude: tmp_*, prefix: '', tables: {a: , 010: {key: [no, 1]}}}}",
    "sources: {s: {path: in, null_values: [NULL, ''], tables: {t: {columns: {a: date, b: }}}}}",
    "sources: {s: {path: in, tables: {t: {columns: {a: {type: decimal(9,2)}}}}}}",
    "sources: {s: {url: x, capture: off, load: Incremental, lookback: 3, index_on: key}}",
    "sources: {s: {python: 'größen.crm:kunden', config: {+tags: [a], meta: {x: 1}}}}",
    "sources: {a: &usual {schema: raw, ignore: x}, b: {<<: *usual, schema: other}}",
    "vars: {a: 1, b: [x], c: no, d: {default: {x: 1}}, e: {targets: {prod: [1]}}}",
    """
    vars: {rows: [{code: eu}], n: 1, all: {default: {}}}
    sources:
      "{{ var('code') }}_shop":
        for_each: rows
        path: in
        storage_options: "{{ var('all') }}"
        header_row: "{{ var('n') }}"
        load: "{{ var('mode', 'full') }}"
        keep_identical: "{{ target.name == 'dev' }}"
        tables: {t: {for_each: "{{ var('rows') }}", vars: {own: 1}}}
    """,
]


@pytest.mark.parametrize("text", ACCEPTED)
def test_a_file_that_elt_dbt_accepts_is_valid(text, tmp_path):
    (tmp_path / "elt.yml").write_text(textwrap.dedent(text), "utf-8")
    Config(tmp_path / "elt.yml", {}, surroundings=None)
    assert problems(as_an_editor_reads(text)) == []


VALUES = [
    "~", "''", "a", "0", "1", "-1", "0.5", "1.0", "99999", "1e3", "1_000", "'7'", "true", "'No'",
    "'t'", "'off'", "2024-01-31", "[]", "[a]", "[1]", "[~]", "{}", "{a: b}", "'{{ x }}'",
    "['{{ x }}']", "'{% if x %}1{% endif %}'", "FULL", "Log", "Target", "SNAPSHOT", "[KEY]", "Run",
    "','", "tab", "CSV", ".xlsx", "jsonl", "LF", r'"\r\n"', r"'\n'", "UTF8", "utf-16", "a.b:c",
]  # fmt: skip
# The other settings that each model needs before it accepts the one under test.
BESIDE = {
    "Lake": {"format": "csv"},
    "VariableSettings": {"default": 1},
    "After": {"sql": "a"},
    "Transfer": {"from": "a", "to": "b"},
    "Idle": {"webhook": "a"},
}


@pytest.mark.parametrize("model", ["Source", "Table", "Column", *BESIDE])
def test_no_value_that_elt_dbt_accepts_is_flagged(model, tmp_path, monkeypatch):
    # That function checks which settings go together, and the schema does not.
    monkeypatch.setattr("elt_dbt.config.checks.check_source", lambda *_: None)
    values = {text: as_an_editor_reads(text) for text in VALUES}
    keys = MODELS[model]["properties"].keys()
    flagged = []
    for key in keys - (MODELS["Source"]["properties"].keys() if model == "Table" else set()):
        setting = VALIDATOR.evolve(schema=MODELS[model]["properties"][key])
        beside = {} if key == "command" else BESIDE.get(model, {})
        for text in (text for text, value in values.items() if not setting.is_valid(value)):
            settings = ", ".join(f"{k}: {v}" for k, v in (beside | {key: text}).items())
            (tmp_path / "elt.yml").write_text(PLACES[model] % settings)
            try:
                check_document(YamlFile(tmp_path / "elt.yml"))
                flagged.append(settings)
            except ConfigError:
                pass
    assert flagged == []


@pytest.mark.parametrize("model", PLACES)
def test_a_misspelled_key_is_flagged(model):
    for key in MODELS[model]["properties"]:
        found = problems(yaml.safe_load(PLACES[model] % f"{key}x: "))
        assert any(re.search(f"'{key}x' (was unexpected|does not match)", p) for p in found), key


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("Document", "sources: [{name: shop}]"),
        ("Source", "load: incremantal"),
        ("Source", "max_deleted: 50"),
        ("Source", "max_deleted: 50%"),
        ("Source", "keep_identical: ture"),
        ("Source", "index_on: [keys]"),
        ("Source", "file_format: parket"),
        ("Source", "python: clients.crm"),
        ("Source", "tables: [orders]"),
        ("Source", "name: a"),
        ("Table", "key: {id: 1}"),
        ("Table", "renamed: old"),
        ("Table", "url: a"),
        ("Lake", "row_terminator: cr"),
        ("Transfer", "from: a"),
        ("Idle", "command: shutdown now"),
    ],
)
def test_a_wrong_value_is_flagged(model, settings):
    assert problems(yaml.safe_load(PLACES[model] % settings))


@pytest.fixture
def project(tmp_path):
    """As a release without the schema would have left it."""
    init(tmp_path, None)
    (tmp_path / SCHEMA_FILE).unlink()
    (tmp_path / "elt.yml").write_text("sources:\n")
    return tmp_path


def write_another_releases_schema(root, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(schema_copy, "json_schema", lambda: {"title": "an earlier elt.yml"})
        (root / SCHEMA_FILE).write_text(schema_text.__wrapped__())


def test_init_points_a_new_project_to_its_copy(tmp_path):
    result = init(tmp_path, None)
    assert (result.created[-1], result.changed, result.warnings) == (SCHEMA_FILE, [], [])
    assert (tmp_path / "elt.yml").read_text().startswith(POINTER + "\n")
    published = REPOSITORY / "docs/reference" / SCHEMA_FILE
    assert (tmp_path / SCHEMA_FILE).read_text() == published.read_text()
    again = init(tmp_path, None)
    assert (again.created, again.changed, again.warnings) == ([], [], [])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_init_adds_only_the_comment_to_an_existing_file(project, bom, encoding, newline):
    text = "%YAML 1.1\n---\n# größe\nsources: {s: {schema: raw}}".replace("\n", newline)
    (project / "elt.yml").write_bytes((bom + text).encode(encoding))
    result = init(project, None)
    assert (result.created, result.changed) == ([SCHEMA_FILE], ["elt.yml"])
    (project / SCHEMA_FILE).unlink()
    assert init(project, None).changed == []
    assert (project / "elt.yml").read_bytes() == (bom + POINTER + newline + text).encode(encoding)
    assert list(Config(project / "elt.yml", {}, surroundings=None).sources) == ["s"]


def test_a_comment_that_the_user_has_removed_stays_removed(project):
    init(project, None)
    (project / "elt.yml").write_text("sources:\n")
    assert (init(project, None).changed, (project / "elt.yml").read_text()) == ([], "sources:\n")


@pytest.mark.parametrize("comment", ["yaml-language-server: $schema=../a.json", "$schema: a.json"])
def test_a_file_that_names_another_schema_is_left_alone(project, comment):
    (project / "elt.yml").write_text(f"sources:\n# {comment}\n")
    result = init(project, None)
    assert (result.created, result.changed, (project / SCHEMA_FILE).exists()) == ([], [], False)


def test_init_refreshes_the_copy_of_another_release(project, monkeypatch, caplog):
    write_another_releases_schema(project, monkeypatch)
    reformatted = json.dumps(json.loads((project / SCHEMA_FILE).read_text()), indent="\t")
    (project / SCHEMA_FILE).write_text(reformatted, "utf-8-sig", newline="\r\n")
    assert init(project, None).warnings == []
    assert (project / SCHEMA_FILE).read_text() == schema_text()
    assert "elt.schema.json was refreshed" in caplog.text


def test_the_copy_is_refreshed_with_the_package(project, monkeypatch):
    write_another_releases_schema(project, monkeypatch)
    (project / "vendor/elt_dbt/macros/_overview.md").unlink()  # so that it is out of date
    make_package_fit(Layout.read(project), may_write=False)
    assert (project / SCHEMA_FILE).read_text() != schema_text()
    make_package_fit(Layout.read(project), may_write=True)
    assert (project / SCHEMA_FILE).read_text() == schema_text()


def test_an_older_runner_keeps_the_copy_of_a_later_release(project, monkeypatch):
    write_another_releases_schema(project, monkeypatch)
    later, own = (project / SCHEMA_FILE).read_text(), Copy.own()
    settings = re.sub(rb"(?m)^version: .*", b"version: 99.0.0", own.files["dbt_project.yml"])
    Copy(own.files | {"dbt_project.yml": settings}, own.seal).write(project / "vendor/elt_dbt")
    init(project, None)
    assert (project / SCHEMA_FILE).read_text() == later


def test_a_full_disk_leaves_elt_yml_as_it_was(project, monkeypatch):
    def full(path, content):
        path.write_text("")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = sorted(project.iterdir())
    monkeypatch.setattr(Path, "write_bytes", full)
    (warning,) = init(project, None).warnings
    assert "No space left on device" in warning
    assert ((project / "elt.yml").read_text(), sorted(project.iterdir())) == ("sources:\n", before)


@pytest.mark.parametrize(
    "text",
    [schema_text().replace("primary key", "business key"), "{}", "[]", "not JSON", ""],
    ids=len,
)
def test_an_edited_copy_is_kept(project, text):
    (project / SCHEMA_FILE).write_text(text)
    (warning,) = init(project, None).warnings
    assert warning.startswith("elt.schema.json was kept, because it has been edited")
    assert (project / SCHEMA_FILE).read_text() == text


def test_init_succeeds_in_a_read_only_checkout(project, monkeypatch):
    def read_only(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(Path, "write_bytes", read_only)  # permissions would not stop root
    (warning,) = init(project, None).warnings
    assert "was not set up (Read-only file system)" in warning
