"""A pytest plugin that runs each test on its engines, or on a real account."""

from functools import cache
from pathlib import Path

import pytest
import yaml

from support.clouds import CLOUDS

ENGINES = ("duckdb", "postgres", *CLOUDS)


def pytest_addoption(parser):
    parser.addoption(
        "--account",
        type=Path,
        help="a profiles.yml: test its default target, in scratch schemas, in place of a stand-in",
    )


@cache
def account_profile(path):
    """The default target as it is written, and with the values of its env_var calls."""
    from dbt.config.renderer import ProfileRenderer

    profile = next(
        value for value in yaml.safe_load(path.read_bytes()).values() if "outputs" in value
    )
    output = profile["outputs"][profile["target"]]
    return output, ProfileRenderer({}).render_data(output)


def parameters(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def engine_of(item):
    return parameters(item).get("engine")


def pytest_generate_tests(metafunc):
    """A test that needs a warehouse runs on each engine, or on those that it is marked with."""
    if "engine" in metafunc.fixturenames:
        marked = [name for name in ENGINES if metafunc.definition.get_closest_marker(name)]
        metafunc.parametrize("engine", marked or ENGINES, scope="module")


def belongs(item, account):
    """Whether the test's parameters apply to its engine, and it can run on --account if given."""
    engine = engine_of(item)
    for value in parameters(item).values() if engine else []:
        if engine not in (getattr(value, "engine", None) or engine).split():
            return False
    return not account or (
        engine == account_profile(account)[0]["type"] and not item.get_closest_marker("standin")
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items, config):
    """Leaves each test only the marker of its own engine, before -m and the tiers select tests."""
    items[:] = [item for item in items if belongs(item, config.option.account)]
    for item in items:
        if engine := engine_of(item):
            item.own_markers[:] = [mark for mark in item.own_markers if mark.name not in ENGINES]
            item.add_marker(engine)
    return (yield)
