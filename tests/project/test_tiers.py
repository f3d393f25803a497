"""How the tests are divided among make test, make test-all and make test-long."""

import os
import re
import subprocess
import sys

import pytest

from support.projects import REPOSITORY

SUITE = """
import shutil
import pytest

def test_bare():
    assert not shutil.which("sh")

def test_skipped():
    pytest.skip()

@pytest.mark.parametrize("scheme", ["file", "s3"])
def test_store(scheme): ...

@pytest.mark.duckdb
@pytest.mark.redshift
@pytest.mark.snowflake
@pytest.mark.long(on=["redshift"])
def test_load(engine): ...
"""
QUICK = {"bare", "store[file]", "load[duckdb]"}
REST = {"store[s3]", "load[snowflake]"}


@pytest.fixture
def run(tmp_path):
    """Runs SUITE under our plugins. Returns the process, and the tests that passed."""
    (tmp_path / "test_suite.py").write_text(SUITE)
    plugins = [f"-psupport.{name}" for name in ("engines", "tiers", "order")]
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY / "tests"), "PATH": os.defpath}

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-rp", *plugins, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, text=True, capture_output=True
        )
        return done, set(re.findall(r"PASSED \S+::test_([^@\s]+)", done.stdout))

    return run


def test_the_quick_tier_hides_other_programs_fails_on_a_skip_and_says_what_it_left_out(run):
    done, passed = run("--tier", "quick", "-n", "1")
    assert (passed, done.returncode) == (QUICK, 1)
    assert "No test may be skipped" in done.stdout
    assert done.stdout.splitlines()[-4:] == [
        "Left out 2 tests, which need more than Python:",
        "      1  servers for S3 and Azure Blob Storage",
        "      1  the stand-ins for Snowflake, Redshift and Synapse",
        "make test-all installs what they need, and runs them too.",
    ]


def test_the_rest_is_all_that_the_quick_tier_left_out(run):
    done, passed = run("--tier", "rest")
    assert (passed, done.returncode) == (REST, 0)


def test_the_long_tier_adds_the_tests_that_are_marked_long(run):
    assert run("--tier", "long", "-m", "redshift")[1] == {"load[redshift]"}
