"""Marks that say on which engines and stores a test runs."""

import pytest

from support.clouds import CLOUDS

on_every_store = pytest.mark.parametrize("scheme", ["file", "s3", "az"])


def on_real_engines(test):
    return pytest.mark.duckdb(pytest.mark.postgres(test))


def on_clouds(test):
    return pytest.mark.snowflake(pytest.mark.redshift(pytest.mark.synapse(test)))


def long_on(*engines):
    """On these engines, only `make test-long` runs the test."""
    return pytest.mark.long(on=engines)


def clouds_not_told_apart(tells_apart):
    """The cloud warehouses that a case's `tells_apart` does not name."""
    named = " ".join(tells_apart).replace("clouds", " ".join(CLOUDS)).split()
    assert set(named) <= set(CLOUDS), f"tells_apart names no cloud warehouse: {named}"
    return [name for name in CLOUDS if name not in named]


def case_parameters(cases):
    return [pytest.param(case, id=case.name, marks=long_on(*case.long_on)) for case in cases]


def cases_to_play(cases, engine, is_long):
    own = [case for case in cases if engine in (case.engine or engine).split()]
    return [case for case in own if is_long or engine not in case.long_on]
