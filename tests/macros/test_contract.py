"""Jinja takes a misspelt field or variable for false, so these tests read every macro instead."""

import inspect
import re
from functools import cache

import pytest
import yaml
from jinja2 import meta, nodes

from support.macros import JINJA, MACROS, all_macros, is_ours, parse_macros

# The name under which each value is held, and the macro that builds it.
BUILDERS = {
    "request": "new_request",
    "materialization": "new_materialization",
    "settings": "new_settings",
    "stored": "new_stored",
    "dimension": "new_dimension",
    "plan": "new_plan",
    "result": "new_result",
    "member_changes": "new_member_changes",
    "lock": "new_lock",
    "rewrite": "new_rewrite",
    "erasing": "new_erasing",
    "site": "new_site",
    "spec": "new_spec",
    "original": "read_original",
}
VALUES = {builder: value for value, builder in BUILDERS.items()}
DBT_NAMES = """
    adapter api apply_grants compiled_code config create_indexes elt_dbt exceptions execute flags
    fromjson generate_schema_name graph invocation_args_dict invocation_id
    list_relations_without_caching list_schemas load_cached_relation local_md5 log model modules
    persist_docs post_hooks pre_hooks project_name return run_hooks run_started_at
    selected_resources should_full_refresh snapshot_get_time source store_raw_result target this
    tojson try_or_compiler_error var zip
"""


def first_dict(name):
    return [pair.key.value for pair in all_macros()[name].tree.find(nodes.Dict).items]


def explained(name):
    return re.findall(r"(?m)^ +- (\w+): \S", all_macros()[name].comment)


@cache
def declared_fields():
    fields = {value: set(first_dict(builder)) for value, builder in BUILDERS.items()}
    pieces = yaml.safe_load((MACROS / "dialects/_dialects.yml").read_bytes())["macros"]
    (facts,) = [piece["description"] for piece in pieces if piece["name"] == "warehouse_facts"]
    fields["facts"] = set(re.findall(r"`(\w+)`", facts))
    fields["last"] = {*first_dict("audit_columns"), *explained("state_for_audit")}
    return fields


def value_of(node):
    """The name of the value in BUILDERS that an expression stands for, or None."""
    if isinstance(node, nodes.Name):
        return node.name if node.name in {*BUILDERS, "facts"} else None
    if isinstance(node, nodes.Getattr) and value_of(node.node):
        return (
            node.attr if node.attr in {"materialization", "settings", "dimension", "last"} else None
        )
    if isinstance(node, nodes.Call) and is_ours(node.node):
        return (VALUES | {"warehouse_facts": "facts"}).get(node.node.attr)
    return None


def uses(macro):
    """Each value with a field that the macro reads or sets, or with a method that it calls."""
    for node in macro.tree.find_all((nodes.Getattr, nodes.Getitem)):
        field = node.attr if isinstance(node, nodes.Getattr) else getattr(node.arg, "value", None)
        if field and value_of(node.node):
            yield value_of(node.node), field
    for call in macro.tree.find_all(nodes.Call):
        callee = call.node
        if getattr(callee, "name", None) == "dict" and call.args:
            value = value_of(call.args[0])
        elif getattr(callee, "attr", None) in ("get", "update"):
            value = value_of(callee.node)
            if value and callee.attr == "get" and isinstance(call.args[0], nodes.Const):
                yield value, call.args[0].value
        else:
            value = value_of(call)
        yield from ((value, keyword.key) for keyword in call.kwargs if value)


def undeclared(macros):
    return [
        f"{macro.name}: {value}.{field}"
        for macro in macros.values()
        for value, field in uses(macro)
        if field not in declared_fields()[value] | {"get", "items"}
        and not (value == "lock" and field == "update")
    ]


def test_every_field_is_declared_and_only_a_lock_is_changed():
    assert undeclared(all_macros()) == []


@pytest.mark.parametrize(
    ("expression", "fault"),
    [
        ("request.is_dry", "request.is_dry"),
        ("plan['kye']", "plan.kye"),
        ("result.get('count')", "result.count"),
        ("request.settings.max_delete", "settings.max_delete"),
        ("stored.dimension.top_key", "dimension.top_key"),
        ("stored.last.landed", "last.landed"),
        ("dict(plan, note=[])", "plan.note"),
        ("elt_dbt.new_result(state={}, write=[])", "result.write"),
        ("elt_dbt.warehouse_facts().takes_script", "facts.takes_script"),
        ("stored.update(versions=0)", "stored.update"),
        ("lock.update(mark='new')", "lock.mark"),
    ],
)
def test_an_undeclared_field_is_found(expression, fault):
    macros = parse_macros("{% macro step() %}{{ " + expression + " }}{% endmacro %}")
    assert undeclared(macros) == [f"step: {fault}"]


@pytest.mark.parametrize("value", sorted(BUILDERS.keys() - {"settings"}))
def test_every_field_is_explained_where_it_is_declared(value):
    assert explained(BUILDERS[value]) == first_dict(BUILDERS[value])


def test_every_warehouse_fact_is_explained():
    builders = [name for name in all_macros() if name.endswith("warehouse_facts")]
    assert {fact for name in builders for fact in first_dict(name)} <= declared_fields()["facts"]


def test_every_variable_is_set_or_is_dbts():
    unknown = {}
    for macro in all_macros().values():
        template = nodes.Template([macro.tree]).set_environment(JINJA)
        assigned = {name.name for name in macro.tree.find_all(nodes.Name) if name.ctx == "store"}
        if names := meta.find_undeclared_variables(template) - assigned - set(DBT_NAMES.split()):
            unknown[macro.name] = names
    assert unknown == {}


def signature(tree):
    required = len(tree.args) - len(tree.defaults)
    parameters = [
        inspect.Parameter(
            f"_{argument.name}",  # `from` is a fine name in Jinja
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=inspect.Parameter.empty if place < required else None,
        )
        for place, argument in enumerate(tree.args)
    ]
    names = {name.name for name in tree.find_all(nodes.Name)}
    more = {"varargs": inspect.Parameter.VAR_POSITIONAL, "kwargs": inspect.Parameter.VAR_KEYWORD}
    return inspect.Signature(
        parameters + [inspect.Parameter(n, more[n]) for n in more if n in names]
    )


def test_every_call_fits_its_macro():
    """A missing argument is undefined, and a value in another's place lacks its fields."""
    macros, faults = all_macros(), []
    for macro in macros.values():
        faults += [f"{macro.name}: no macro {name}" for name in macro.references() - macros.keys()]
        for name, call in macro.calls():
            keywords = {f"_{keyword.key}": keyword.value for keyword in call.kwargs}
            try:
                bound = signature(macros[name].tree).bind(*call.args, **keywords).arguments
            except (KeyError, TypeError) as error:
                faults.append(f"{macro.name}: {name}: {error}")
                continue
            faults += [
                f"{macro.name}: {name} takes {parameter[1:]}, not {value_of(argument)}"
                for parameter, argument in bound.items()
                if parameter[1:] in BUILDERS and value_of(argument) not in (None, parameter[1:])
            ]
    assert faults == []


@pytest.mark.parametrize(
    ("folder", "may_call"), [("dialects", {"common"}), ("common", {"dialects"})]
)
def test_the_lowest_folders_call_no_algorithm(folder, may_call):
    macros = all_macros()
    assert [
        f"{macro.name} calls {name}"
        for macro in macros.values()
        for name in macro.references()
        if macro.folder == folder and macros[name].folder not in {folder, *may_call}
    ] == []
