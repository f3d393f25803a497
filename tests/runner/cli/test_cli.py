"""The commands as a user meets them: output, exit codes and messages."""

import json
import re
import shutil
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml
from typer.testing import CliRunner

from elt_dbt.cli import app
from elt_dbt.commands.init import with_our_package
from support.projects import history_model
from support.warehouses import free_port

pytestmark = pytest.mark.duckdb


def cli(root, *arguments):
    return CliRunner().invoke(app, [*arguments, "--project-dir", str(root)], catch_exceptions=False)


@pytest.fixture
def shop(sandbox):
    sandbox.warehouse.execute(
        "create table raw.a as select 1 as id; create table raw.b as select 1 as id; "
        "create table raw.c as select 1 as id"
    )
    sandbox.configure()
    return sandbox


def test_output_and_exit_codes(shop):
    assert (cli(shop.root, "run").exit_code, cli(shop.root, "discover", "--check").exit_code) == (
        2,
        1,
    )
    shop.configure(tables={"b": {"key": "[red]\x1b[2Jidd"}, "bb": {}})
    found = cli(shop.root, "discover")
    assert found.exit_code == 0
    assert re.search(r"s\.a +s_a_hist +id +by name, unique in the data", found.stdout)
    assert "s_b_hist will be refused" in found.stderr
    assert "s.bb, which is not a table of raw. Did you mean b?" in found.stderr

    shop.write("models/chatty_hist.sql", history_model("{{ print('noise') }} select 1 as id"))
    run = cli(shop.root, "run", "--json", "--as-of", "2024-01-02", "--exclude", "s_c_hist")
    document = json.loads(run.stdout)
    assert (run.exit_code, list(document), document["as_of"]) == (
        1,
        ["batch", "as_of", "tables"],
        "2024-01-02T00:00:00Z",
    )
    _, loaded, refused = document["tables"]
    assert loaded | {"seconds": 0} == {
        "name": "s_a_hist",
        "status": "loaded",
        "new": 1,
        "changed": 0,
        "deleted": 0,
        "identical": 0,
        "seconds": 0,
        "message": None,
    }
    assert refused["status"] == "refused"

    text = cli(shop.root, "run").stdout
    assert re.search(
        r"s_a_hist +loaded +0 +0 +0 +1 .*Total +1 +0 +0 +2\n.*3 loaded, 1 refused", text, re.S
    )
    assert "[red]\\x1b[2Jidd" in text
    selected = cli(shop.root, "run", "--select", "s_a_hist", "s_c_hist", "typo", "--json")
    assert selected.stderr == "Warning: The selector typo matches nothing.\n"
    assert (selected.exit_code, len(json.loads(selected.stdout)["tables"])) == (0, 2)


def test_a_failed_parent_is_reported(sandbox):
    sandbox.write("models/parent.sql", "select no_such_function()")
    sandbox.write("models/t_hist.sql", history_model("select * from {{ ref('parent') }}"))
    result = cli(sandbox.root, "run")
    assert result.exit_code == 1
    assert "1 skipped" in result.stdout
    assert "model parent failed" in result.stderr


def unreachable(shop):
    login = {
        "host": "127.0.0.1",
        "port": free_port(),
        "user": "u",
        "password": "hunter2",
        "dbname": "d",
    }
    output = {"type": "postgres", "schema": "ods", "retries": 0, **login}
    shop.write("profiles.yml", {"sandbox": {"target": "t", "outputs": {"t": output}}})


# name: what is wrong, further arguments, the exit code and words of the message
TROUBLES = {
    "no project": (lambda s: (s.root / "dbt_project.yml").unlink(), [], 2, "Run elt-dbt init"),
    "no elt.yml": (lambda s: (s.root / "elt.yml").unlink(), [], 2, "no elt.yml"),
    "bad elt.yml": (lambda s: s.configure(exlude="x"), [], 2, "line 4: unknown key exlude"),
    "bad lock": (lambda s: s.write("elt.lock", "<<<<<<< HEAD"), [], 2, "elt.lock is damaged"),
    "no profiles": (lambda s: None, ["--profiles-dir", "nowhere"], 2, "no profiles.yml in"),
    "no profile": (
        lambda s: s.write("profiles.yml", {"other": {}}),
        [],
        2,
        "profile named 'sandbox'. Check profiles.yml",
    ),
    "bad profile": (
        lambda s: s.write("profiles.yml", "sandbox:\n  password: hunter2\n x: ["),
        [],
        2,
        "profiles.yml",
    ),
    "no target": (lambda s: None, ["--target", "prod"], 2, "target named 'prod'"),
    "no variable": (
        lambda s: s.connect(schema="{{ env_var('ELT_UNSET') }}"),
        [],
        2,
        "ELT_UNSET is not set",
    ),
    "no adapter": (lambda s: s.connect(type="oracle"), [], 2, "pip install dbt-oracle"),
    "no package": (lambda s: shutil.rmtree(s.root / "dbt_packages"), [], 2, "dbt deps"),
    "bad vars": (lambda s: None, ["--vars", "x=1"], 2, "--vars must be a YAML mapping"),
    "bad model": (lambda s: s.write("models/m.sql", "{{ ref('nope') }}"), [], 2, "'nope'"),
    "unreachable": (unreachable, [], 1, "Connection refused"),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_setup_error_gets_one_message(trouble, shop):
    cause, arguments, code, words = TROUBLES[trouble]
    shop.write("models/t_hist.sql", history_model("select 1 as id"))
    cause(shop)
    for command in ("discover", "run"):
        result = cli(shop.root, command, "--json", *arguments)
        assert words in result.stderr
        assert (result.exit_code, result.stderr) == (
            code,
            f"Error: {json.loads(result.stdout)['error']}\n",
        )
        assert "hunter2" not in result.stderr


def test_bad_arguments_get_a_hint(shop):
    shop.configure(schema="rwa")
    for arguments, words in [
        (["discover"], "Did you mean raw?"),
        (["run", "--as-of", "01/02/2024"], "not an ISO date"),
        (["run", "--select", "nope"], "matches nothing"),
    ]:
        result = cli(shop.root, *arguments)
        assert (result.exit_code, words in result.stderr) == (2, True), result.stderr


def test_a_locked_warehouse(shop):
    shop.discover()
    with shop.warehouse.cursor():
        for command in ("discover", "run"):
            process = shop.start("elt-dbt", command)
            output = process.communicate()[0]
            assert (process.returncode, output.count("\n")) == (1, 1), output
            assert "is locked by" in output


def test_docs_are_served_on_loopback(shop):
    shop.discover()
    server = shop.start("elt-dbt", "docs", "--serve", "--port", "0")
    try:
        url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        fetch = build_opener(ProxyHandler({})).open
        assert b"model.sandbox.s_a_hist" in fetch(url).read()
        with pytest.raises(HTTPError, match="404"):
            fetch(f"{url}manifest.json")
    finally:
        server.terminate()
        server.communicate()


def test_init_adds_to_a_project_and_breaks_nothing(tmp_path):
    profile = {
        "theirs": {"target": "t", "outputs": {"t": {"type": "duckdb", "path": "their.duckdb"}}}
    }
    theirs = {
        "dbt_project.yml": "name: theirs\nprofile: theirs\nmodel-paths: [sql]\n",
        "conf/profiles.yml": yaml.safe_dump(profile),
        "sql/orders.sql": "select 1 as id",
        ".gitignore": "target\n",
    }
    for name, text in theirs.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (
        "Created elt.yml, packages.yml" in CliRunner().invoke(app, ["init", str(tmp_path)]).stdout
    )
    (tmp_path / "elt.yml").write_text("sources: {s: {schema: main}}")
    assert "already set up" in CliRunner().invoke(app, ["init", str(tmp_path)]).stdout
    assert {name: (tmp_path / name).read_text() for name in theirs} == theirs
    assert not (tmp_path / "profiles.yml").exists()

    for command in ("discover", "run"):
        result = cli(tmp_path, command, "--profiles-dir", str(tmp_path / "conf"))
        assert (result.exit_code, "s_orders_hist" in result.stdout) == (0, True)
    assert (tmp_path / "sql/elt/s/s_orders_hist.sql").exists()
    assert (tmp_path / "their.duckdb").exists()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# none",
        "packages:",
        "packages: []\n",
        "packages: [{local: a}]",
        "packages:\r\n- local: a  # mine\r\n",
        "packages:\n    # mine\n    - local: a\nprojects: [x]\n",
    ],
)
def test_our_package_joins_any_packages_file(text):
    before, after = yaml.safe_load(text) or {}, with_our_package(text)
    assert yaml.safe_load(after) == before | {
        "packages": [{"local": "vendor/elt_dbt"}, *(before.get("packages") or [])]
    }
    assert after.count("#") == text.count("#")


def test_help_does_not_import_dbt():
    script = "import sys, elt_dbt.cli; sys.exit('dbt' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
