"""A pytest plugin that shares the tests out among xdist's workers."""

import pytest

from support.engines import engine_of

# The slowest files. They start first, so that the workers finish at about the same time.
LONGEST = [
    "test_cases",
    "test_remedy_cases",
    "test_walk",
    "test_races",
    "test_distribution",
    "test_lake",
    "test_databases",
]


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_collection_modifyitems(items):
    """A file's tests on one engine share their set-up, so they stay together in one worker."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    result = yield
    ranks = {name: rank for rank, name in enumerate(LONGEST)}
    items.sort(key=lambda item: (ranks.get(item.path.stem, len(ranks)), group_of(item)))
    return result


def group_of(item):
    return f"{item.path.stem}-{engine_of(item)}"
