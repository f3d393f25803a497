"""What a newcomer gets: the wheel, the demo and the README's first screen."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from support.projects import PROGRAMS, REPOSITORY

pytestmark = pytest.mark.duckdb


def shell(script, folder, **variables):
    environment = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"} | variables
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """The working tree's files, staged in a repository of their own."""
    clone = tmp_path / "clone"
    for name in shell("git ls-files --cached --others --exclude-standard", REPOSITORY).splitlines():
        if (REPOSITORY / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, clone / name)
    shell("git init -q && git add -A", clone)
    return clone


def test_the_demo_runs_and_leaves_no_trace(clone):
    assert "7 loaded" in shell("elt-dbt discover && elt-dbt run", clone)
    assert "ERROR=0" in shell("dbt build --warn-error && elt-dbt discover --check", clone)
    story = shell("python demo/play.py", clone)
    assert re.search("Oslo .* 2024-01-05 00:00:00 . 2024-01-06 00:00:00", story)
    assert shell("git diff --name-only && git ls-files --others --exclude-standard", clone) == ""


def test_the_readme_runs_from_a_wheel(clone, tmp_path):
    shell(f"{sys.executable} -m build --wheel --no-isolation", clone)
    (wheel,) = (clone / "dist").glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    shutil.rmtree(clone)

    readme = (REPOSITORY / "README.md").read_text()
    setup = re.search(r"```sh\n(elt-dbt init.*?)```", readme, re.S)[1]
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", readme, re.M)
    script = "\n".join([setup, *(command for command, _ in steps), "dbt build --warn-error"])
    output = shell(script, tmp_path, PYTHONPATH=str(tmp_path / "site"))
    printed, without_batch = "".join(text for _, text in steps), re.compile(r"_undone_\w+")
    assert len(steps) == 4
    assert without_batch.sub("", printed) in without_batch.sub("", output)
    assert not list(tmp_path.glob("*/vendor/elt_dbt/models"))
