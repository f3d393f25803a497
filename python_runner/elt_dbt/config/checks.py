"""Validates elt.yml, and reports each mistake with its line."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import ValidationError, field_validator
from pydantic_core import ErrorDetails

from elt_dbt.config.extracts import Column, Extract, FileSettings
from elt_dbt.config.idle import Idle
from elt_dbt.config.lake import Lake
from elt_dbt.config.section import Section
from elt_dbt.config.sources import Settings, Source, Table
from elt_dbt.config.templating.template import Place, is_template
from elt_dbt.config.transfers import Transfer
from elt_dbt.config.variables import After, Variables, VariableSettings
from elt_dbt.config.yaml_file import YamlFile
from elt_dbt.errors import ConfigError, did_you_mean
from elt_dbt.names import plain_name

Model = TypeVar("Model", bound=Section)

_TOP_LEVEL: dict[str, type[Section]] = {"lake": Lake, "idle": Idle, "after": After}
# These decide what else the file declares, so a template cannot stand in for one of them.
GROUPING_KEYS = {"sources", "tables", "transfers", "vars", "config"}
_EXTRACTED = ("url", "path", "python")
# The settings that only some kinds of source accept, each with those kinds.
_KINDS = {
    **dict.fromkeys(FileSettings.model_fields, ("path",)),
    **dict.fromkeys(("columns", "extracts", "retention_days"), _EXTRACTED),
    **dict.fromkeys(("path", "storage_options", "files"), ("path",)),
    **dict.fromkeys(("query", "consistent", "capture"), ("url",)),
    **dict.fromkeys(("hash_columns", "clear_columns"), _EXTRACTED),
    **dict.fromkeys(("hash_secret", "hash_secret_version"), _EXTRACTED),
    "python": ("python",),
    "table": _EXTRACTED,
    "schema_name": ("schema", "url"),
    "database": ("schema",),
}


class Document(Section):
    vars: Variables = {}
    sources: dict[str, Source] = {}
    lake: Lake = Lake()
    transfers: dict[str, Transfer] = {}
    idle: Idle | None = None
    after: After | None = None

    @field_validator("sources")
    @classmethod
    def _check_source_names(cls, sources: dict[str, Source]) -> dict[str, Source]:
        check_source_names([name for name, source in sources.items() if not source.for_each])
        return sources


def check_source_names(names: list[str]) -> None:
    for name in names:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_-]{0,49}", name):
            raise ValueError(
                f"has the name {name}. Start it with a letter, and use at most 50 letters,"
                " digits, hyphens and underscores"
            )
    if len({plain_name("", name) for name in names}) < len(names):
        raise ValueError("has two names that differ only in case or punctuation. Rename one")


def check_document(file: YamlFile) -> None:
    """A value that holds a template passes here, and is validated once it is rendered."""
    try:
        document = Document.model_validate(file.data)
    except ValidationError as invalid:
        errors = [e for e in invalid.errors() if not _awaits_rendering(e)]
        if errors:
            raise _first(errors, file, ()) from None
        return
    for name, source in document.sources.items():
        check_source(source, name, file, ("sources", name))


def validated(model: type[Model], data: Any, file: YamlFile, place: Place) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        raise _first(invalid.errors(), file, place) from None


def check_source(source: Source, name: str, file: YamlFile, place: Place) -> None:
    for where, problem in _misplaced(name, source):
        raise ConfigError(f"{file.place([*place, *where[2:]])}: {problem}")


def _awaits_rendering(error: ErrorDetails) -> bool:
    is_declaration = "vars" in error["loc"] and error["loc"][-1] in ("private", "grid", "targets")
    is_value = error["type"] not in ("extra_forbidden", "missing", "model_type")
    is_group = {*error["loc"][-1:]} & GROUPING_KEYS
    return is_value and is_template(error["input"]) and not is_declaration and not is_group


def _first(errors: list[ErrorDetails], file: YamlFile, place: Place) -> ConfigError:
    # A misspelled key is reported as both unknown and missing, and the first is more useful.
    error = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    error["loc"] = (*place, *error["loc"])
    return ConfigError(f"{file.place(error['loc'])}: {_explain(error)}")


def _misplaced(name: str, source: Source) -> Iterator[tuple[list[str], str]]:
    """The settings that do not suit their kind of source."""
    if not source.kind:
        yield (
            ["sources", name],
            f"source {name} needs a schema, url, path or python. Add one, such as schema: raw.",
        )
    for place, section in _sections(["sources", name], source):
        for setting in sorted(section.model_fields_set & set(_KINDS)):
            if source.kind not in _KINDS[setting]:
                key = setting.removesuffix("_name")
                yield (
                    [*place, key],
                    f"{key} does not suit source {name}, which has a {source.kind}. Remove one of"
                    " the two settings.",
                )
        is_hashed = isinstance(section, Settings) and section.hash_columns
        if is_hashed and not is_template(source.hash_secret):
            yield (
                [*place, "hash_columns"],
                f"hash_columns needs a secret from the environment. Give source {name}"
                " hash_secret: \"{{ env_var('HASH_SECRET') }}\".",
            )
        if isinstance(section, Extract) and section.table and (section.query or section.files):
            other = "query" if section.query else "files"
            yield place, f"table and {other} exclude each other. Remove one."
        if isinstance(section, Settings) and section.capture == "log" and section.load == "events":
            yield (
                [*place, "capture"],
                "capture: log and load: events exclude each other, since both say what has"
                " changed. Remove one.",
            )
        if isinstance(section, Settings) and section.load == "append" and source.kind != "path":
            yield (
                [*place, "load"],
                f"load: append takes only dated files, and source {name} has a {source.kind}, so"
                " each run would add all rows again. Use load: full, or load: incremental.",
            )


def _sections(place: list[str], section: Section) -> Iterator[tuple[list[str], Section]]:
    yield place, section
    for group in ("tables", "extracts", "columns"):
        for name, inner in getattr(section, group, {}).items():
            yield from _sections([*place, group, name], inner)


def _section_at(path: list[str]) -> type[Section]:
    groups: dict[str, type[Section]] = {"tables": Table, "extracts": Extract, "columns": Column}
    if len(path) < 2:
        return _TOP_LEVEL[path[0]] if path else Document
    if path[-2] == "vars" and len(path) % 2 == 0:
        return VariableSettings
    if path[0] == "transfers":
        return Transfer
    return groups.get(path[-2], Source)


def _explain(error: ErrorDetails) -> str:
    path = [step for step in error["loc"] if isinstance(step, str)] or ["the file"]
    if error["type"] == "extra_forbidden":
        valid = _section_at(path[:-1]).valid_keys()
        hint = did_you_mean(path[-1], valid) or f" Valid here: {', '.join(sorted(valid))}."
        if valid == VariableSettings.valid_keys() and not did_you_mean(path[-1], valid):
            hint = f" For a target's own value, write targets: {{{path[-1]}: …}}.{hint}"
        return f"unknown key {path[-1]}.{hint}"
    if error["type"] == "missing":
        return f"{path[-2]} needs the setting {path[-1]}. Add it."
    expected = {
        "model_type": "must hold settings, each as key: value on a line of its own",
        "dict_type": "must hold entries, each as name: value on a line of its own",
        "list_type": "must be a list, such as [a, b]",
        "string_type": "must be text",
        "string_too_short": "must not be empty",
        "string_pattern_mismatch": "must be module:function, such as clients.crm:contacts",
        "int_parsing": "must be a whole number",
        "float_parsing": "must be a number",
        "bool_parsing": "must be true or false",
    }
    if path[-1] == "max_deleted" and len(path) in (3, 5):
        return "max_deleted must be a share from 0 to 1, such as 0.8."
    problem = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    sentence = f"{path[-1]} {expected.get(error['type'], problem)}"
    return sentence if sentence.endswith("?") else f"{sentence}."
