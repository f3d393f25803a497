"""What a newcomer gets: the wheel, the demo and the README's first screen."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.projects import PROGRAMS, REPOSITORY

pytestmark = [pytest.mark.duckdb, pytest.mark.usefixtures("artifacts")]


def shell(script, folder, **variables):
    environment = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"} | variables
    done = subprocess.run(
        ["/bin/sh", "-ec", script], cwd=folder, env=environment, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def project_files(root):
    """The content of each file that .gitignore does not name. Its patterns are all plain names."""
    patterns = [".git", *(REPOSITORY / ".gitignore").read_text().replace("/", "").split()]
    ignored, files = shutil.ignore_patterns(*patterns), {}
    for folder, folders, names in os.walk(root):
        folders[:] = set(folders) - ignored(folder, folders)
        for name in set(names) - ignored(folder, names):
            files[Path(folder, name).relative_to(root)] = Path(folder, name).read_bytes()
    return files


@pytest.fixture
def clone(tmp_path):
    clone = tmp_path / "clone"
    for path, content in project_files(REPOSITORY).items():
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        (clone / path).write_bytes(content)
    return clone


@pytest.mark.needs("time")
def test_the_demo_runs_and_leaves_no_trace(clone):
    before = project_files(clone)
    assert "7 loaded" in shell("elt-dbt discover && elt-dbt run", clone)
    assert "ERROR=0" in shell("dbt build --warn-error && elt-dbt discover --check", clone)
    story = shell("python demo/play.py", clone)
    assert re.search("Oslo .* 2024-01-05 00:00:00 . 2024-01-06 00:00:00", story)
    assert {str(path) for path, _ in project_files(clone).items() ^ before.items()} == set()


@pytest.mark.needs("time")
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
