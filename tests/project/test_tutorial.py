"""The tutorial prints what it says, for a reader who has only the wheel."""

import pytest

from support.newcomer import install_wheel, play, shell

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time"), pytest.mark.usefixtures("artifacts")]

PAST_TIME_WARNING = "Warning: --as-of .*"  # the page describes it once, and does not repeat it


def test_the_tutorial_runs_as_printed(tmp_path):
    wheel = install_wheel(tmp_path)
    refused = play("docs/tutorial.md", tmp_path, leave_out=PAST_TIME_WARNING, **wheel)
    assert refused == ["elt-dbt run --as-of 2024-03-01"]
    project = tmp_path / "shop"
    assert "customer_dim" in (project / "target/static_index.html").read_text("utf-8")
    assert "refused" in (project / "target/loads.html").read_text("utf-8")
    assert "ERROR=0" in shell("dbt build --warn-error", project, **wheel)
