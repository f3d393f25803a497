"""The fixtures that all tests share: servers, warehouses and scratch dbt projects."""

import os
import shutil
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

for variable in [name for name in os.environ if name.startswith(("DBT_", "PG"))]:
    if not variable.startswith("DBT_ENV_SECRET_"):
        del os.environ[variable]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # otherwise every subprocess recompiles the runner
os.environ.update(
    DO_NOT_TRACK="1",
    AWS_EC2_METADATA_DISABLED="true",
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true",
    SF_OCSP_RESPONSE_CACHE_SERVER_ENABLED="false",
)

pytest_plugins = ["support.engines", "support.tiers", "support.order"]
pytest.register_assert_rewrite("support.models", *pytest_plugins)

from elt_dbt import secrets
from elt_dbt.warehouse.package.copy import Copy
from support import capture, shortcuts, stores
from support.clouds import CLOUDS, standin
from support.engines import ENGINES, account_profile
from support.projects import Sandbox
from support.warehouses import DuckDb, Postgres, postgres_server


def pytest_configure(config):
    shortcuts.apply()
    account = config.option.account
    if not account:  # an account's profile may need the machine's own credentials
        stores.configure_environment()
    if not account or account_profile(account)[0]["type"] != "synapse":
        driver = str(Path(__file__).with_name("standins") / "synapse/odbc")
        sys.path.insert(0, driver)
        os.environ["PYTHONPATH"] = driver


@pytest.fixture(scope="module", autouse=True)
def _no_secrets_of_other_files():
    """Forgets the secrets of earlier modules, since masking them could hide an expected word."""
    secrets._known.clear()


@pytest.fixture(scope="session")
def postgres_port():
    with postgres_server("fsync=off", "synchronous_commit=off", "jit=off") as port:
        yield port


@pytest.fixture(scope="session")
def logical_port():
    """A separate server, because creating a slot waits for open transactions in all databases."""
    with postgres_server("fsync=off", "jit=off", *capture.SERVER) as port:
        yield port


@pytest.fixture(scope="module")
def mariadb():
    """Each module gets a server of its own, because some of them change its global settings."""
    from support.mariadb import mariadb_server  # make test does not install the driver

    with mariadb_server() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    from support.browser import chromium  # make test does not install Selenium

    with chromium() as driver:
        yield driver


@pytest.fixture
def app(logical_port, sandbox):
    """An application's PostgreSQL database, from which the sandbox captures changes (CDC)."""
    app = capture.App(logical_port, sandbox)
    yield app
    app.drop_slots()


@pytest.fixture(scope="session")
def new_store_url(tmp_path_factory):
    """Gives an empty folder for "file", "s3" or "az", starting that server on first use."""
    with ExitStack() as servers:
        bucket = cache(lambda scheme: servers.enter_context(stores.store_server(scheme)))

        def make(scheme):
            folder = tmp_path_factory.mktemp("store")
            return str(folder) if scheme == "file" else f"{bucket(scheme)}/{folder.name}"

        yield make


@pytest.fixture(params=stores.LAKES, ids=lambda lake: lake.scheme)
def readable_lake(request, new_store_url):
    """The settings of a lake on a store from which the test's warehouse can bulk-load."""
    return {"url": new_store_url(request.param.scheme), "storage_integration": "lake"}


@pytest.fixture(scope="session")
def cloud_profile(request):
    """Gives the profile for a cloud warehouse, starting its stand-in on first use."""
    with ExitStack() as servers:

        @cache
        def profile(name):
            if name == "redshift":
                shortcuts.name_the_redshift_client()
            if account := request.config.option.account:
                return account_profile(account)
            found = servers.enter_context(standin(name, request.getfixturevalue("postgres_port")))
            return found, found

        yield profile


@pytest.fixture(scope="module")
def new_warehouse(engine, request, tmp_path_factory, cloud_profile):
    with ExitStack() as scratch:

        def make():
            if engine == "duckdb":
                return DuckDb(tmp_path_factory.mktemp("warehouse"))
            if engine == "postgres":
                return Postgres(request.getfixturevalue("postgres_port"))
            cloud = CLOUDS[engine](*cloud_profile(engine))
            scratch.callback(cloud.drop)
            return cloud

        yield make


@pytest.fixture(scope="session")
def package_for(tmp_path_factory):
    """Gives a copy of the package without the other dialects, which would slow each dbt call."""

    @cache
    def package(engine):
        folder = tmp_path_factory.mktemp("package")
        Copy.own().write(folder)
        for other in set(ENGINES) - {engine}:
            shutil.rmtree(folder / "macros/dialects" / other)
        for path in folder.rglob("_private.yml"):  # only the docs site needs these long lists
            path.unlink()
        return folder

    return package


@pytest.fixture(scope="module")
def new_sandbox(engine, new_warehouse, package_for, tmp_path_factory):
    """Makes projects, each with an empty warehouse of its own unless it is given one."""

    def make(warehouse=None, is_vendored=False):
        root, is_new = tmp_path_factory.mktemp("project"), not warehouse
        warehouse = warehouse or new_warehouse()
        warehouse.hold()
        return Sandbox(root, warehouse, is_new, None if is_vendored else package_for(engine))

    return make


@pytest.fixture
def artifacts(monkeypatch):
    """Makes dbt write its JSON artifacts, which are turned off for speed in most tests."""
    monkeypatch.delenv("DBT_WRITE_JSON")


@pytest.fixture
def sandbox(new_sandbox):
    """A scratch dbt project with an empty warehouse."""
    return new_sandbox()
