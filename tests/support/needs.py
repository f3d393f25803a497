"""What each test needs besides Python and the `test` extra."""

from support.clouds import CLOUDS
from support.engines import engine_of, parameters
from support.warehouses import find_initdb

# The keys are the arguments of the marker `needs`. The summary of `make test` counts a test under
# the first of these that it needs.
DESCRIPTIONS = {
    "clouds": "the stand-ins for Snowflake, Redshift and Synapse",
    "stores": "servers for S3 and Azure Blob Storage",
    "mariadb": "MariaDB",
    "browser": "Chromium",
    "dlt": "dlt",
    "dbt-1.12": "dbt 1.12",
    "git": "git",
    "postgres": "PostgreSQL, which is not installed",
    "time": "more time than make test has: races, capture, rewrites, remedies, the demo, the walk",
}
BY_FIXTURE = {"mariadb": "mariadb", "browser": "browser"}
BY_FIXTURE |= dict.fromkeys(["postgres_port", "logical_port"], "postgres")
BY_ENGINE = {"postgres": "postgres", **dict.fromkeys(CLOUDS, "clouds")}


def needs_of(item):
    needs = {name for mark in item.iter_markers("needs") for name in mark.args}
    needs |= {BY_FIXTURE.get(name) for name in item.fixturenames}
    needs.add(BY_ENGINE.get(engine_of(item)))
    if any(getattr(value, "scheme", value) in ("s3", "az") for value in parameters(item).values()):
        needs.add("stores")
    return needs - {None}


def lacking_in_quick_tier(item):
    """The description of something that the test needs and `make test` lacks, or None."""
    lacking = needs_of(item) - ({"postgres"} if find_initdb() else set())
    return DESCRIPTIONS[min(lacking, key=list(DESCRIPTIONS).index)] if lacking else None
