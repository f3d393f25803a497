"""What a newcomer gets: the wheel, the demo and the README's example."""

import re

import pytest

from support.newcomer import clone_into, install_wheel, play, project_files, shell

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time"), pytest.mark.usefixtures("artifacts")]


def test_the_demo_runs_and_leaves_no_trace(tmp_path):
    clone = clone_into(tmp_path)
    before = project_files(clone)
    assert "7 loaded" in shell("elt-dbt discover && elt-dbt run", clone)
    assert "ERROR=0" in shell("dbt build --warn-error && elt-dbt discover --check", clone)
    story = shell("python demo/play.py", clone)
    assert re.search("Oslo .* 2024-01-05 00:00:00 . 2024-01-06 00:00:00", story)
    assert {str(path) for path, _ in project_files(clone).items() ^ before.items()} == set()


def test_the_readme_runs_from_a_wheel(tmp_path):
    assert play("README.md", tmp_path, **install_wheel(tmp_path)) == []
    package = tmp_path / "shop/vendor/elt_dbt"
    assert (package / "macros").is_dir()
    assert not (package / "models").exists()
