"""Generates the parts of docs/reference that the code already knows. `make format` runs this file.

They are the JSON Schema of elt.yml, the tables in settings.md, and the entries in macros.md.
"""

import json
import re
import textwrap
from pathlib import Path

import yaml

from elt_dbt.config.json_schema import GROUPS, descriptions, json_schema
from elt_dbt.config.schema_copy import SCHEMA_FILE, schema_text

REFERENCE = Path(__file__).parents[2] / "docs/reference"
PUBLIC = Path(__file__).parents[2] / "macros/public"
BLOCK = re.compile(r"(?s)(<!-- generated: (.*?) -->\n).*?(<!-- end -->)")
MACRO_FILES = {
    "macros": ["_macros.yml", "_over_time.yml"],
    "materializations": ["_materializations.yml"],
    "tests": ["_tests.yml"],
}


def table(header, rows):
    lines = ["| " + " | ".join(cells) + " |" for cells in [header, *rows]]
    lines.insert(1, "|---" * len(header) + "|")
    return re.sub(r"\|  (?=\|)", "| ", "\n".join(lines)) + "\n"


def settings_tables():
    schema = json_schema()
    models = {"Document": schema, **schema["definitions"]}
    tables = {}
    for group, entries in descriptions().items():
        # The last model that uses a group is the narrowest, and so has all of its settings.
        model = models[[name for name, groups in GROUPS.items() if group in groups][-1]]
        rows = [
            [f"`{key}`", entry.get("default") or _default(model, key), entry["text"]]
            for key, entry in entries.items()
        ]
        if any(default for _, default, _ in rows):
            tables[group] = table(["Setting", "Default", "Meaning"], rows)
        else:
            tables[group] = table(["Setting", "Meaning"], [[key, text] for key, _, text in rows])
    return tables


def _default(model, key):
    value = model["properties"][key].get("default")
    if value is None:
        return "required" if key in model.get("required", []) else ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def macro_entries():
    return {
        kind: "\n".join(
            _macro_entry(macro)
            for file in files
            for macro in yaml.safe_load((PUBLIC / file).read_bytes())["macros"]
        )
        for kind, files in MACRO_FILES.items()
    }


def _macro_entry(macro):
    name = re.sub(r"^test_|^materialization_(\w+)_default$", r"\1", macro["name"])
    text = re.sub(r"{% (end)?raw %}", "", macro["description"])
    text = text.replace("(#!/overview/elt_dbt)", "(tables.md)")  # a page of dbt's docs site
    # dbt itself passes a test its model.
    arguments = [each for each in macro.get("arguments", []) if each["name"] != "model"]
    items = [
        textwrap.fill(f"- `{each['name']}`: {each['description']}", 105, subsequent_indent="  ")
        for each in arguments
    ]
    return f"### {name}\n\n{text}" + ("\n" + "\n".join(items) + "\n" if items else "")


def filled(path, blocks):
    text = path.read_text("utf-8")
    assert sorted(block[2] for block in BLOCK.finditer(text)) == sorted(blocks), path.name
    return BLOCK.sub(lambda block: f"{block[1]}\n{blocks[block[2]]}\n{block[3]}", text)


def wanted_files():
    settings, macros = REFERENCE / "settings.md", REFERENCE / "macros.md"
    return {
        REFERENCE / SCHEMA_FILE: schema_text(),
        settings: filled(settings, settings_tables()),
        macros: filled(macros, macro_entries()),
    }


if __name__ == "__main__":
    for path, text in wanted_files().items():
        path.write_bytes(text.encode())
