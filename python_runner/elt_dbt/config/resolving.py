"""
Renders the templates in a source's settings.

Stubs and elt.lock must be the same in every environment, so a setting with a template is handled
in one of three ways. It must have one fixed value, or it is written into the stub as Jinja for dbt
to evaluate, or it is rendered by the runner and never reaches the stub.

A "unit" is what is handled as a whole: one setting, or one entry of config, such as "config.tags".
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from elt_dbt.config.checks import check_source, validated
from elt_dbt.config.repeating import VARYING, Entry, entries
from elt_dbt.config.sources import ADDRESS, COLUMN_SETTINGS, LOAD_SETTINGS, Settings, Source, Table
from elt_dbt.config.templating import portable
from elt_dbt.config.templating.literals import literal
from elt_dbt.config.templating.scope import Scope
from elt_dbt.config.templating.template import Place, TemplateError, map_values, parse, templates_in
from elt_dbt.config.yaml_file import YamlFile

# Markers in Config.uses: what is read from a source, or even its address, can differ in each run.
READS_BY_RUN, MOVES_BY_RUN = "reads by run", "moves by run"

_FIXED = ("prefix", "name", "include", "exclude", "method", "follow", "key", "description")
_HASHING = ("hash_columns", "clear_columns")
_NAMES = (*COLUMN_SETTINGS, "key", "changed_at", "include", "exclude", "table", "description")
_SQL = ("deleted_when", "skip_when", "query", "columns", "extracts")
_HOOKS = ("config.pre_hook", "config.post_hook")
_DEFAULTS = set(Settings.model_fields) - {"description", "python"}
# A variable may be text where the stub needs another type.
_CASTS = {
    "load": "{} | lower",
    "max_deleted": "{} | float(-1)",
    **dict.fromkeys(
        ("keep_identical", "detect_deletes"), "{} | lower in ['true', 't', 'yes', 'y', 'on', '1']"
    ),
}


def check_templates(source: Entry, tables: list[Entry]) -> set[str]:
    """Checks a source's templates without rendering them, and returns what they depend on."""
    uses = set()
    for entry in [source, *tables]:
        for unit, value, place in _templated(entry):
            is_own = entry.place == source.place and unit.partition(".")[0] not in _DEFAULTS
            inner = entry.scope if is_own else entry.scope.with_automatic(table=entry.name)
            if unit in _HOOKS:
                _check_hook(value, inner, place)
            else:
                uses |= (own := inner.uses(value, place))
                if own & {"as_of", "batch", "query"}:
                    uses |= {READS_BY_RUN, *[MOVES_BY_RUN] * (unit in (*ADDRESS, "schema"))}
            _for_stub(unit, value, inner, place, source)
    return uses


def resolve_source(entry: Entry, file: YamlFile) -> Source:
    scope = entry.scope.with_automatic(source=entry.name)
    entry = replace(entry, scope=scope)
    units = list(_templated(entry))
    later = [each for each in units if each[0].partition(".")[0] in _DEFAULTS]
    now = [each for each in units if each not in later and each[0] not in (*ADDRESS, "hash_secret")]
    options = [each for each in units if each[0] == "storage_options"]
    data, varying = _resolved(_without(entry.settings, later + options), now, scope, entry)
    tables = list(entries(data.pop("tables", None), scope, (*entry.place, "tables")))
    source = validated(Source, data, file, entry.place)
    for table in tables:
        inner = table.scope.with_automatic(table=table.name)
        own, own_varying = _resolved(table.settings, list(_templated(table)), inner, entry)
        source.tables[table.name] = validated(Table, own, file, table.place)
        source.tables[table.name].varying = own_varying
        source.tables[table.name]._scope = table.scope
    if "tables" in entry.settings:
        source.model_fields_set.add("tables")
    check_source(source, entry.name, file, entry.place)

    def defaults_for(own: Table, table: str) -> Table:
        inner = (own._scope or scope).with_automatic(table=table)
        values, own_varying = _resolved({}, later, inner, entry)
        defaults = validated(Table, values, file, entry.place)
        defaults.varying = own_varying
        return defaults

    def address() -> dict[str, Any]:
        written = {key: value for key, value in entry.settings.items() if key in ADDRESS}
        values = {k: as_text(scope.render(v, (*entry.place, k))) for k, v in written.items()}
        return validated(Source, values, file, entry.place).model_dump(include=set(ADDRESS))

    def secret() -> str:
        return str(scope.render(source.hash_secret, (*entry.place, "hash_secret")) or "")

    source.varying, source._address, source._secret = varying, address, secret
    source._defaults_for = defaults_for if later else None
    return source


def as_text(value: Any) -> Any:
    """Makes a rendered value look as if it were written in the file, where all values are text."""
    return map_values(value, lambda inner: inner if inner is None else str(inner))


def _templated(entry: Entry) -> Iterator[tuple[str, Any, Place]]:
    """The name, value and place of each unit that holds a template."""
    for key, value in entry.settings.items():
        if key == "config" and isinstance(value, dict):
            for inner in filter(lambda inner: any(templates_in(value[inner], ())), value):
                unit = f"config.{inner.lstrip('+').replace('-', '_')}"
                yield unit, value[inner], (*entry.place, key, inner)
        elif key != "tables" and any(
            _is_meant_as_template(key, text) for text, _ in templates_in(value, ())
        ):
            yield key, value, (*entry.place, key)


def _is_meant_as_template(key: str, text: str) -> bool:
    """Braces also occur in a column's name, in prose, and in SQL's arrays, as in '{{1,2}}'."""
    if key in _NAMES + _HASHING:
        return bool(re.search(r"\b(var|env_var) *\(|\btarget\.|\bendraw\b", text))
    return key not in _SQL or bool(re.search(r"{%|{{[^}]*?(?<!\w)(?!NULL\b)[A-Za-z_]", text))


def _without(settings: Mapping[str, Any], units: list[tuple[str, Any, Place]]) -> dict[str, Any]:
    data = {key: dict(value) if key == "config" else value for key, value in settings.items()}
    for unit, _, place in units:
        del (data["config"] if "." in unit else data)[place[-1]]
    return data


def _resolved(
    settings: Mapping[str, Any], units: list[tuple[str, Any, Place]], scope: Scope, source: Entry
) -> tuple[dict[str, Any], dict[str, str]]:
    """Returns the rendered settings, and the Jinja that elt.lock stores for those that vary."""
    data, varying = _without(settings, []), {}
    for unit, value, place in units:
        if (kept := _for_stub(unit, value, scope, place, source)) is not None:
            varying[unit] = kept
        if "." in unit:
            rendered = value if unit in _HOOKS else scope.render(value, place)
            data.setdefault("config", {})[place[-1]] = rendered
        elif (rendered := scope.render(value, place)) is None:
            raise scope.error(place, f"{unit} evaluates to NULL. Give its variable a value.")
        else:
            data[unit] = as_text(rendered)
    return data, varying


def _for_stub(unit: str, value: Any, scope: Scope, place: Place, source: Entry) -> str | None:
    """Jinja for the stub, or the template if only the runner needs it, or None if it is fixed."""
    if unit in _HOOKS:
        with scope.explaining(place):
            return literal(map_values(value, lambda text: portable.hook(text, scope, place)))
    uses = scope.uses(value, place)
    for text, where in templates_in(value, place):
        is_fixed = unit in _FIXED + _HASHING or (where[-3] == "columns" and where[-1] in _FIXED)
        if is_fixed and (varying := scope.uses(text, where) & set(VARYING)):
            raise scope.error(
                where,
                f"{where[-1]} decides what the stubs are, and all environments share them, so it"
                f" cannot depend on {VARYING[min(varying)]}. Give it a fixed value.",
            )
    if unit in _FIXED + _HASHING:
        return None
    if not _is_for_dbt(unit, source):
        return json.dumps(value)
    if "statement" in uses:
        problem = "goes into a stub, where only {{ … }} works. Write {{ a if test else b }}."
        raise scope.error(place, f"{place[-1]} {problem}")
    if unknown := uses & {"secret", "query", "batch", "as_of"}:
        raise scope.error(
            place,
            f"{place[-1]} goes into a stub, which must work under plain dbt, so it cannot depend"
            f" on {VARYING[min(unknown)]}. Use a variable with fixed values.",
        )
    return _CASTS.get(unit, "{}").format(portable.expression(value, scope, place))


def _is_for_dbt(unit: str, source: Entry) -> bool:
    is_in_warehouse = not {"url", "path"} & source.settings.keys()
    return (
        unit in LOAD_SETTINGS or "." in unit or (is_in_warehouse and unit in ("schema", "database"))
    )


def _check_hook(value: Any, scope: Scope, place: Place) -> None:
    """dbt renders a hook, so it can use dbt's whole context and dbt_project.yml's variables."""
    for text, where in templates_in(value, place):
        with suppress(TemplateError):
            for name, has_default in parse(text).calls("var"):
                if not has_default and name not in scope.dbt_vars and not name.startswith("elt_"):
                    scope.uses(f"{{{{ var({name!r}) }}}}", where)
