"""The current runner on a project of the first release, and how it refreshes the package."""

import errno
import json
import re
import shutil
import subprocess
import tarfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import filelock
import pytest
import yaml
from typer.testing import CliRunner

from elt_dbt import ConfigError
from elt_dbt.cli import app
from elt_dbt.config.layout import Layout
from elt_dbt.warehouse.package.copy import Copy
from elt_dbt.warehouse.package.upgrade import make_package_fit
from support.projects import PROGRAMS, REPOSITORY
from upgrade.first_release import ARCHIVE, DAYS, WAREHOUSE, fill_sources

pytestmark = [pytest.mark.duckdb, pytest.mark.usefixtures("artifacts")]

VENDORED, INSTALLED = "vendor/elt_dbt", "dbt_packages/elt_dbt"
CONTRACT = "macros/common/runner_contract.sql"
# The files that discover writes differently from the first release. None of them is a stub.
REDESCRIBED = [
    "elt.lock",
    "models/elt/shop/shop_customers_hist.yml",
    "models/elt/shop/shop_orders_hist.yml",
    "models/elt/vendor/_sources.yml",
    "models/elt/vendor/vendor_prices_hist.yml",
    "models/elt/vendor/vendor_rates_hist.yml",
]
# The days of each table's loads that are in effect, once day 5 is loaded.
LOADS = {
    "shop_customers_hist": [1, 2, 3, 5],
    "shop_orders_hist": [1, 2, 5],
    "vendor_prices_hist": [1, 2, 3, 4, 5],
    "vendor_rates_hist": [1, 2, 4, 5],
}


@pytest.fixture
def root(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "shop"


def cli(root, *arguments, code=0):
    where = [str(root)] if arguments == ("init",) else ["--project-dir", str(root)]
    result = CliRunner().invoke(app, [*arguments, *where, "--json"], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout), result.stderr


def statuses(root, *arguments):
    return {table["name"]: table["status"] for table in cli(root, *arguments)[0]["tables"]}


def sql(root, statement):
    with duckdb.connect(root / WAREHOUSE) as warehouse:
        return warehouse.execute(statement).fetchall()


def versions(root, table):
    rows = f"ods.{table}" + " where not is_deleted" * table.endswith("_dim")
    return sql(root, f"select id::int, v, valid_from, valid_to from {rows} order by all")


def assert_history(root, table, loads):
    for day in DAYS:
        then = f"valid_from <= '2024-01-0{day}' and '2024-01-0{day}' < valid_to"
        rows = sql(root, f"select id::int, v from ods.{table} where {then} order by all")
        assert rows == DAYS[max(load for load in loads if load <= day)], (table, day)


def contents(root, *folders):
    """The content of the project's files, except the warehouse and dbt's own output."""
    paths = (path for folder in folders or [""] for path in (root / folder).rglob("*"))
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and not {"target", "logs", WAREHOUSE} & {*path.relative_to(root).parts}
    }


def refresh(root):
    return make_package_fit(Layout.read(root), may_write=True)


def is_current(root):
    return Copy.read(root / VENDORED) == Copy.read(root / INSTALLED) == Copy.own()


def link(root):
    """Replaces the installed package with a symlink, as dbt deps does for a local package."""
    shutil.rmtree(root / INSTALLED)
    (root / INSTALLED).symlink_to(root / VENDORED)


def edit(folder):
    (folder / "macros/mine.sql").write_text("{% macro mine() %} 1 {% endmacro %}\n")


def another_release(monkeypatch, root, *, contract=0, version="0.1.0"):
    """Runs init as another release would, whose contract number is higher by `contract`."""
    bundle, uncached = root.parent / "bundle", classmethod(Copy.own.__wrapped__)
    Copy.own().write(bundle)
    (bundle / CONTRACT).write_text(f"{{{{ return({Copy.own().contract + contract}) }}}}")
    (bundle / "dbt_project.yml").write_text(f"name: elt_dbt\nversion: {version}\n")
    shutil.rmtree(root / VENDORED)
    with monkeypatch.context() as patch:
        patch.setattr("elt_dbt.warehouse.package.copy.BUNDLE", bundle)
        patch.setattr(Copy, "own", uncached)
        cli(root, "init")


def test_a_project_of_the_first_release_is_loaded_verified_undone_and_rebuilt(root):
    keys = sql(root, "from ods.customer_dim select columns('_sk$'), id, valid_from order by all")
    settings = contents(root, "models") | {"elt.lock": (root / "elt.lock").read_bytes()}
    fill_sources(root, 5)
    document, said = cli(root, "run", "--as-of", "2024-01-05")
    assert [table["status"] for table in document["tables"]] == ["loaded"] * 5
    *refreshed, long_ago = said.splitlines()
    assert refreshed == [
        "Warning: vendor/elt_dbt was refreshed for this elt-dbt. Commit it.",
        "Warning: dbt_packages/elt_dbt was refreshed for this elt-dbt.",
    ]
    assert "is more than a day ago" in long_ago
    assert is_current(root)
    for table, loads in LOADS.items():
        assert_history(root, table, loads)
    assert versions(root, "customer_dim") == versions(root, "shop_customers_hist")
    assert {*keys} < {*sql(root, "from ods.customer_dim select columns('_sk$'), id, valid_from")}
    assert {*statuses(root, "verify", "--source").values()} == {"ok"}
    assert settings.items() <= contents(root).items()
    (warning,) = cli(root, "discover")[1].splitlines()
    assert warning.endswith("set state_modified_compare_more_unrendered_values: true.")
    now = contents(root)
    assert sorted(name for name in settings if now[name] != settings[name]) == REDESCRIBED

    # Undoes the load above, and then a load that the first release made.
    for _ in range(2):
        undone = statuses(root, "undo", "--yes", "--select", "shop_orders_hist")
        assert undone == {"shop_orders_hist": "undone"}
    assert_history(root, "shop_orders_hist", [1])

    files = ["vendor_prices_hist", "vendor_rates_hist"]
    before = {table: versions(root, table) for table in [*files, "customer_dim"]}
    for table in before:
        sql(root, f"alter table ods.{table} rename to former_{table}")
    shutil.rmtree(root / "incoming")
    assert statuses(root, "backfill", "vendor") == dict.fromkeys(files, "loaded")
    assert statuses(root, "run", "--select", "customer_dim") == {"customer_dim": "loaded"}
    assert {table: versions(root, table) for table in before} == before
    assert {*statuses(root, "verify").values()} == {"ok"}


def test_a_command_that_reads_changes_no_file(root):
    before = contents(root)
    document, said = cli(root, "discover", "--check", code=1)
    assert (document["written"], "uses a temporary copy" in said) == (REDESCRIBED, True)
    for command in ["plan", "verify", "docs"]:
        document, said = cli(root, command)
        assert "vendor/elt_dbt is out of date, so this command uses a temporary copy" in said
    assert Path(document["path"]) == root / "target/static_index.html"
    assert "runner_contract" in (root / "target/manifest.json").read_text()
    assert contents(root) == before
    assert "was refreshed" in cli(root, "init")[1]
    assert cli(root, "status")[1] == ""


def test_a_read_only_checkout_loads_with_the_runners_copy(root, monkeypatch):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    # File permissions would not stop a test that runs as root.
    monkeypatch.setattr(filelock.FileLock, "acquire", read_only)
    link(root)
    before = contents(root, VENDORED)
    fill_sources(root, 5)
    assert "uses a temporary copy" in cli(root, "run", "--as-of", "2024-01-05")[1]
    for table, loads in LOADS.items():
        assert_history(root, table, loads)
    assert contents(root, VENDORED) == before


def test_folders_above_the_project_are_never_left_out(root):
    with (root / "dbt_project.yml").open("a") as project:
        project.write("macro-paths: [../macros]\n")
    assert "Run elt-dbt init" in cli(root, "status", code=2)[0]["error"]
    cli(root, "init")
    assert cli(root, "status")[1] == ""


def test_line_endings_and_stray_files_do_not_count_as_edits(root):
    for path in (root / VENDORED).rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    strays = [".DS_Store", "macros/history/._load.sql", "macros/load.sql.bak", "NOTES.md"]
    for name in strays:
        (root / VENDORED / name).write_text("mine")
    assert (refresh(root), is_current(root)) == (None, True)
    assert {(root / VENDORED / name).read_text() for name in strays} == {"mine"}

    for path in (root / VENDORED).rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    before = contents(root)
    assert (refresh(root), contents(root)) == (None, before)


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_refresh_that_is_interrupted_at_any_step_is_repaired(root, is_linked):
    class Killed(BaseException):
        pass

    def refresh_until(project, method, calls):
        real = getattr(Path, method)

        def counted(*arguments, **options):
            nonlocal calls
            real(*arguments, **options)
            if (calls := calls - 1) == 0:
                raise Killed

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, method, counted)
            with pytest.raises(Killed):
                refresh(project)

    files = len(Copy.own().files)
    steps = [("unlink", 1), ("unlink", 70), ("write_bytes", 1), ("replace", 1), ("replace", files)]
    for method, calls in steps + [("replace", files + 70)] * (not is_linked):
        project = shutil.copytree(root, root.with_name(f"killed_{method}_{calls}"))
        if is_linked:
            link(project)
        refresh_until(project, method, calls)
        broken = INSTALLED if calls > files else VENDORED
        assert not (project / broken / "dbt_project.yml").exists()  # so plain dbt stops
        stand_in = make_package_fit(Layout.read(project), may_write=False)
        read = stand_in.flags["--project-dir"].with_name("packages") if stand_in else None
        assert Copy.read(read / "elt_dbt" if read else project / INSTALLED) == Copy.own()
        assert (refresh(project), is_current(project)) == (None, True)
        assert (project / INSTALLED).is_symlink() == is_linked


@pytest.mark.parametrize("keeps_new_files", [True, False], ids=["git reset", "git commit -a"])
def test_a_mixture_of_two_releases_is_refreshed(root, keeps_new_files):
    link(root)
    old = contents(root, VENDORED)
    refresh(root)
    for name in old if keeps_new_files else contents(root, VENDORED).keys() - old.keys():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(old[name]) if keeps_new_files else (root / name).unlink()
    assert not is_current(root)
    assert (refresh(root), is_current(root)) == (None, True)


def test_concurrent_runs_refresh_once(root, caplog):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(refresh, [root] * 4)) == [None] * 4
    assert (is_current(root), len(caplog.messages)) == (True, 2)
    assert [path.name for path in (root / "vendor").iterdir()] == ["elt_dbt"]


def test_a_link_to_another_projects_copy_is_not_written_through(root):
    link(root)
    before, moved = contents(root), shutil.copytree(root, root.with_name("moved"), symlinks=True)
    assert (refresh(moved), is_current(moved), contents(root)) == (None, True, before)


def test_a_packages_folder_from_the_environment_is_found(root, monkeypatch):
    with (root / "dbt_project.yml").open("a") as project:
        project.write("packages-install-path: \"{{ env_var('ELT_PACKAGES') }}\"\n")
    monkeypatch.setenv("ELT_PACKAGES", str((root / "dbt_packages").rename(root.parent / "theirs")))
    refresh(root)
    assert Copy.read(root.parent / "theirs/elt_dbt") == Copy.own()


@pytest.mark.parametrize("edited", [VENDORED, INSTALLED])
def test_an_edited_copy_that_is_too_old_is_kept_and_its_remedy_works(root, edited):
    edit(root / edited)
    before = contents(root, VENDORED, INSTALLED)
    error = cli(root, "run", code=2)[0]["error"]
    assert error.startswith(f"{edited} has been edited, and is too old")
    assert "move it out of the project, run elt-dbt init, and repeat the edits" in error
    assert cli(root, "init")[0]["warnings"] == [error]
    assert contents(root, VENDORED, INSTALLED) == before
    cli(root, "run", "--land-only")  # landing needs no macros

    (root / edited).rename(root.with_name("edited"))
    cli(root, "init")
    assert is_current(root)
    edit(root / edited)
    before = contents(root)
    assert (refresh(root), contents(root)) == (None, before)


def test_a_copy_of_any_earlier_release_is_refreshed(root, monkeypatch):
    another_release(monkeypatch, root, version="0.0.9")
    assert not is_current(root)
    assert (refresh(root), is_current(root)) == (None, True)


def test_the_installed_copy_follows_a_vendored_one_from_a_colleague(root):
    shutil.rmtree(root / VENDORED)
    Copy.own().write(root / VENDORED)
    edit(root / VENDORED)
    refresh(root)
    assert (root / INSTALLED / "macros/mine.sql").exists()
    assert Copy.read(root / INSTALLED) == Copy.read(root / VENDORED)


def test_a_newer_copy_that_is_compatible_is_left_alone(root, monkeypatch):
    another_release(monkeypatch, root, version="999.0.0")
    before = contents(root)
    assert (refresh(root), contents(root)) == (None, before)


def test_a_copy_that_is_too_new_is_kept_and_its_remedy_works(root, monkeypatch):
    another_release(monkeypatch, root, contract=1)
    before = contents(root, VENDORED, INSTALLED)
    with pytest.raises(ConfigError, match=r"vendor/elt_dbt is too new .* delete it and run"):
        refresh(root)
    assert contents(root, VENDORED, INSTALLED) == before
    shutil.rmtree(root / VENDORED)
    assert (cli(root, "init")[0]["warnings"], is_current(root)) == ([], True)


def test_a_package_from_elsewhere_is_kept_and_its_remedy_works(root):
    def list_package(**entry):
        (root / "packages.yml").write_text(yaml.safe_dump({"packages": [entry]}))

    list_package(git="elt-dbt.git", revision="a9a7397")
    before = contents(root, INSTALLED)
    error = cli(root, "run", code=2)[0]["error"]
    assert re.match("dbt_packages/elt_dbt is too old .* packages.yml .* dbt deps --upgrade", error)
    assert contents(root, INSTALLED) == before
    Copy.own().write(root.with_name("release"))
    list_package(local="../release")
    subprocess.run([PROGRAMS / "dbt", "deps", "--upgrade", "--quiet"], cwd=root, check=True)
    assert cli(root, "status")[1] == ""


def test_a_checkout_of_the_package_is_only_checked(root):
    before = contents(root, VENDORED)
    with pytest.raises(ConfigError, match="This checkout is too old"):
        make_package_fit(Layout.read(root / VENDORED), may_write=False)
    assert contents(root, VENDORED) == before
    assert make_package_fit(Layout.read(REPOSITORY), may_write=True) is None


def test_the_package_has_the_runners_version():
    """The version decides which of two copies with the same contract number is newer."""
    runner = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((REPOSITORY / "dbt_project.yml").read_bytes())["version"] == runner
