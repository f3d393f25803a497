"""Each run imports its project's current code, and leaves the host program's modules alone."""

import importlib
import os
import py_compile
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from elt_dbt.config import Extract, Source
from elt_dbt.sources.function import Functions
from support.sources import put

DESK = """
import sys
from pathlib import Path
from . import near
sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))
calls = []

def tickets():
    import desk_helper, desk_lib
    calls.append(1)
    names = {"own": "NAME", "near": near.NAME, "lazy": desk_helper.NAME, "lib": desk_lib.NAME}
    yield {"id": 1, "calls": len(calls), **names}
"""
HELPERS = ["clients/near.py", "desk_helper.py", "lib/desk_lib.py"]


def code(name):
    return {
        "clients/desk.py": DESK.replace('"NAME"', repr(name)),
        **dict.fromkeys(HELPERS, f"NAME = {name!r}"),
    }


def row(name, calls=1):
    return {"id": 1, "calls": calls, **dict.fromkeys(["own", "near", "lazy", "lib"], name)}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        os.utime(root / name, (0, 0))  # as after an edit within one second
    return root


def read(root, function="clients.desk:tickets", tables=1):
    """Reads the function as each table of one run would, and returns all the rows."""
    connector, rows = Functions(Source(python=function), root), []
    for _ in range(tables):
        with connector.open("t", Extract(python=function)) as reader:
            rows += [row for batch in reader.batches(None, None) for row in batch.to_pylist()]
    return rows


@pytest.fixture(autouse=True)
def _own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in [name for name in sys.modules if name.startswith(("clients", "desk_"))]:
        del sys.modules[name]


@pytest.mark.duckdb
def test_two_projects_keep_their_rows_and_a_run_imports_once(new_sandbox):
    source = {"python": "clients.desk:tickets", "key": "id"}
    for name in ("acme", "globex"):
        put(sandbox := new_sandbox(), code(name))
        sandbox.write("elt.yml", {"sources": {"a": source, "b": source}})
        sandbox.project.discover()
        assert sandbox.project.run().ok
        found = [
            sandbox.warehouse.rows(f"select own, lazy, calls from ods.{source}_tickets_hist")
            for source in "ab"
        ]
        assert found == [[(name, name, 1)], [(name, name, 2)]]


@pytest.mark.parametrize("package", [{}, {"clients/__init__.py": ""}], ids=["namespace", "regular"])
def test_edits_are_read_although_the_bytecode_looks_current(tmp_path, package):
    write(tmp_path, code("old") | package)
    for path in tmp_path.rglob("*.py"):
        py_compile.compile(path)
    before = list(sys.path), list(sys.meta_path)
    assert read(tmp_path, tables=2) == [row("old"), row("old", calls=2)]
    assert read(write(tmp_path, code("new"))) == [row("new")]
    assert [name for name in sys.modules if name.startswith(("clients", "desk_"))] == []
    assert (sys.path, sys.meta_path) == before


@pytest.mark.parametrize("ours", [{}, {"clients/__init__.py": ""}], ids=["namespace", "regular"])
@pytest.mark.parametrize("theirs", [{}, {"clients/__init__.py": ""}], ids=["namespace", "regular"])
@pytest.mark.parametrize("place", ["host", "site-packages", "project"])
def test_a_host_package_with_the_same_name_is_neither_used_nor_lost(tmp_path, place, theirs, ours):
    files = {name: text.replace("desk_lib", "desk_own") for name, text in code("host").items()}
    files["lib/desk_own.py"] = files.pop("lib/desk_lib.py")
    sys.path.append(str(write(tmp_path / place, files | theirs)))
    desk = importlib.import_module("clients.desk")
    assert list(desk.tickets()) == [row("host")]
    assert read(write(tmp_path / "project", code("acme") | ours)) == [row("acme")]
    assert sys.modules["clients.desk"] is sys.modules["clients"].desk is desk
    assert list(desk.tickets()) == [row("host", calls=2)]


@pytest.mark.parametrize("folder", [".venv/lib/python3/site-packages", "vendored", "."])
def test_a_library_inside_the_project_is_imported_once(tmp_path, folder):
    library = {"desk_sdk/__init__.py": "calls = []", "desk_sdk-1.dist-info/RECORD": "desk_sdk/,,"}
    sys.path.append(str(write(tmp_path / folder, library)))
    function = "import desk_sdk as s\ndef f(): s.calls.append(1); return {'n': len(s.calls)}"
    write(tmp_path, {"desk_user.py": function})
    assert [read(tmp_path, "desk_user:f") for _ in range(2)] == [[{"n": 1}], [{"n": 2}]]


def test_a_virtual_environment_does_not_count_as_project_code(tmp_path):
    function = "import desk_sdk as s\ndef f(): s.calls.append(1); return {'n': len(s.calls)}"
    files = {"env/pyvenv.cfg": "", "env/src/desk_sdk.py": "calls = []", "desk_user.py": function}
    sys.path.append(str(write(tmp_path, files) / "env/src"))
    assert [read(tmp_path, "desk_user:f") for _ in range(2)] == [[{"n": 1}], [{"n": 2}]]


def test_a_folder_named_like_a_library_does_not_hide_it(tmp_path):
    function = """
import json, yaml
from wave import Error
def f():
    return {"v": json.dumps(yaml.safe_load("[1]"))}
"""
    files = dict.fromkeys(["yaml/tidy.py", "wave/tidy.py", "json.py"], "")
    write(tmp_path, files | {"desk_user.py": function})
    assert read(tmp_path, "desk_user:f") == [{"v": "[1]"}]


def test_two_threads_each_see_their_own_project(tmp_path):
    slow = """
import pathlib, time
def f():
    time.sleep(0.1)
    import desk_helper
    return {"lazy": desk_helper.NAME, "folder": pathlib.Path.cwd().name}
"""
    names, here, start = ["acme", "globex"], Path.cwd(), threading.Barrier(2)

    def work(name):
        root = write(tmp_path / name, code(name) | {"desk_slow.py": slow})
        start.wait()
        return read(root, "desk_slow:f")

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, names)) == [[{"lazy": n, "folder": n}] for n in names]
    assert Path.cwd() == here
