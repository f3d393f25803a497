"""`elt-dbt idle` signals only while no command is running. The webhook is on loopback."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import yaml
from typer.testing import CliRunner

from elt_dbt import EltError, Project, RunResult
from elt_dbt.cli import app
from elt_dbt.commands import activity
from support.projects import day
from support.warehouses import free_port
from support.webhooks import TOKEN, webhook_server

# A source that blocks its run until the test releases it.
WAITING_SOURCE = """
import pathlib, time

def rows(*_, **__):
    here = pathlib.Path(__file__).parent
    if (here / "hold").exists():
        (here / "held").touch()
        while (here / "hold").exists():
            time.sleep(0.02)
    yield {"id": 1}
"""


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with webhook_server() as server:
        yield server


@pytest.fixture
def root(tmp_path):
    """A project with no profile and no source."""
    (tmp_path / "dbt_project.yml").write_text("name: idle\n")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a").touch()
    return tmp_path


def configure(root, **idle):
    settings = {"idle": idle or None, "transfers": {"t": {"from": "in", "to": "out"}}}
    (root / "elt.yml").write_text(yaml.safe_dump(settings))


def idle(root, *arguments):
    command = ["idle", *arguments, "--project-dir", str(root)]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def python(script, *arguments):
    return [sys.executable, "-c", script, *arguments]


@contextmanager
def holding(root):
    """Blocks any run in its extract. Yields a function that waits until a run is blocked."""

    def wait(has_ended):
        while not (root / "held").exists():
            assert not has_ended()
            time.sleep(0.02)
        (root / "held").unlink()

    (root / "hold").touch()
    try:
        yield wait
    finally:
        (root / "hold").unlink()


@pytest.mark.duckdb
def test_idle_waits_for_a_running_load_but_not_for_a_killed_or_finished_one(sandbox, hook):
    source = {"tables": {"t": {"python": "waiting:rows", "key": "id"}}}
    signal = {"webhook": hook.url, "message": "<!here> all done & dusted"}
    sandbox.write("waiting.py", WAITING_SOURCE)
    sandbox.write("elt.yml", {"sources": {"s": source}, "idle": signal})
    sandbox.discover()

    with holding(sandbox.root) as wait, sandbox.start("elt-dbt", "run") as run:
        try:
            wait(lambda: run.poll() is not None)
            busy = idle(sandbox.root, "--json")
        finally:
            run.kill()
    (seen,) = json.loads(busy.stdout)["active"]
    assert (busy.exit_code, seen["command"], seen["pid"], hook.received) == (1, "run", run.pid, [])
    assert idle(sandbox.root).exit_code == 0
    assert hook.received == [{"text": signal["message"]}]

    with ThreadPoolExecutor(1) as pool, holding(sandbox.root) as wait:
        load = pool.submit(sandbox.run)
        wait(load.done)
        busy = idle(sandbox.root)
    assert load.result()["t"].status == "loaded"
    assert (busy.exit_code, busy.stdout.splitlines()[1].split()[0]) == (1, "run")
    assert (idle(sandbox.root).exit_code, len(hook.received)) == (0, 2)
    left = {path.name for path in (sandbox.root / activity.FOLDER).iterdir()}
    assert left <= {".gitignore", "gate.lock"}


def test_calls_from_python_count_until_they_end_or_fail(root, hook, monkeypatch):
    configure(root, webhook=hook.url)
    project, seen = Project(root), []

    def look(*_, **__):
        seen.extend(each.command for each in project.idle().active)
        return RunResult("batch", day(1), [])

    def look_and_fail(*_, **__):
        look()
        raise EltError

    project.transfer("t", progress=look)
    monkeypatch.setattr("elt_dbt.commands.run.run", look)
    monkeypatch.setattr("elt_dbt.commands.backfill.backfill", look_and_fail)
    project.run(land_only=True)
    project.run(load_only=True)
    with pytest.raises(EltError):
        project.backfill("s")
    assert (seen, hook.received) == (["transfer t", "run", "run", "backfill s"], [])
    assert project.idle().ok


def test_a_child_that_outlives_a_killed_run_does_not_count(root):
    script = """
import os, pathlib, sys
from elt_dbt.commands import activity
with activity.registered(pathlib.Path(), "run", required=True):
    if os.fork() == 0:
        print("forked", flush=True)
    sys.stdin.read()
    os._exit(0)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(python(script), cwd=root, **pipes) as run:
        run.stdout.readline()
        assert [each.pid for each in activity.active(root)] == [run.pid]
        run.kill()
        run.wait()
        assert activity.active(root) == []


def test_concurrent_checks_miss_no_run_and_invent_none(root):
    def start_and_check(number):
        (root / activity.FOLDER / f"{number}.json").write_text("what a crashed run left")
        with activity.registered(root, str(number), required=True):
            return str(number) in [each.command for each in activity.active(root)]

    assert activity.active(root) == []
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(start_and_check, range(60)))
    assert activity.active(root) == []


def test_idle_does_not_signal_when_it_cannot_tell_what_is_running(root, hook):
    configure(root, webhook=hook.url)
    (root / ".elt-dbt").touch()  # a file in the folder's place stops even the superuser
    result = idle(root, "--json")
    assert (result.exit_code, json.loads(result.stdout)["status"]) == (1, "unknown")
    assert hook.received == []

    with pytest.raises(EltError, match="idle would not see this command"):
        Project(root).transfer("t")
    assert not (root / "out").exists()
    configure(root)
    assert Project(root).transfer("t").ok


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (404, "answered 404 Not Found. Check"),
        (503, "answered 503 Service Unavailable. Try again"),
        (307, "redirects are not followed"),
        ("hang up", "cannot be reached"),
        ("hang", "gave no answer within 1 s"),
        ("drip", "gave no answer within 1 s"),
    ],
)
def test_a_webhook_that_fails_is_tried_once_and_never_shown(root, hook, answer, message):
    times_out = answer in ("hang", "drip")
    configure(root, webhook=hook.url, timeout_seconds=1 if times_out else 60)
    hook.answer = answer
    result = idle(root)
    assert result.exit_code == 1
    assert message in result.stderr
    # On a busy machine, the second may be over before the request arrives.
    assert len(hook.received) in ([0, 1] if times_out else [1])
    assert TOKEN not in result.output


@pytest.mark.usefixtures("hook")
def test_a_webhook_that_is_down(root, monkeypatch):
    monkeypatch.setenv("HOOK", f"http://127.0.0.1:{free_port()}/{TOKEN}")
    configure(root, webhook="{{ env_var('HOOK') }}")
    result = idle(root, "--json")
    assert (result.exit_code, json.loads(result.stdout)["status"]) == (1, "failed")
    assert TOKEN not in result.output


def test_a_command_gets_its_arguments_as_they_are_and_keeps_out_of_the_json(root, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_X", "hunter2")
    script = "import sys; print(*sys.argv[1:]); open('ran', 'w')"
    configure(root, command=python(script, "$HOME; *", "{{ env_var('DBT_ENV_SECRET_X') }}"))
    command = [sys.executable, "-m", "elt_dbt", "idle", "--json", "--project-dir", root]
    document = json.loads(subprocess.check_output(command))
    assert document["message"].endswith("It said: $HOME; * *****")
    assert (document["status"], (root / "ran").exists()) == ("signalled", True)


SLEEP = python("import time; time.sleep(600)")


@pytest.mark.parametrize(
    ("settings", "status", "message"),
    [
        ({"command": python("exit('no rights')")}, 1, "with status 1. It said: no rights"),
        ({"command": ["./missing"]}, 1, "Cannot run ./missing: No such file"),
        (
            {"command": SLEEP, "timeout_seconds": 0.1},
            1,
            "stopped after 0.1 s",
        ),
        ({}, 2, "does not say how to signal"),
        ({"command": "echo hi"}, 2, "line 2: command runs with no shell"),
        ({"comand": ["true"]}, 2, "line 2: unknown key comand. Did you mean command?"),
        ({"message": "hi"}, 2, "line 1: idle needs a webhook or a command"),
        ({"command": ["true"], "webhook": "x"}, 2, "has both a webhook and a command"),
        ({"webhook": f"hooks/{TOKEN}"}, 2, "must be a URL"),
        ({"webhook": "{{ '' }}"}, 2, "line 2: webhook must not be empty"),
    ],
)
def test_bad_commands_and_settings(root, settings, status, message):
    configure(root, **settings)
    result = idle(root)
    assert result.exit_code == status
    assert message in result.stderr
    assert TOKEN not in result.output
