"""Plays random events in a project's life, and checks every history against a model after each."""

import os

import pytest

from lifecycle.walk.walker import Walker

STEPS = int(os.environ.get("ELT_WALK_STEPS", 30))
FIRST, _, LAST = os.environ.get("ELT_WALK_SEEDS", "1").partition("-")


@pytest.mark.duckdb
@pytest.mark.needs("time")
@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_every_history_stays_right_and_every_remedy_works(seed, sandbox, monkeypatch):
    walker = Walker(sandbox, seed, monkeypatch)
    for _ in range(STEPS):
        walker.step()
    walker.run()
    assert walker.unstaged_loads
    print(f"Remedies followed: {dict(walker.remedies)}")
    print(f"Unchanged extracts that needed no stage: {len(walker.unstaged_loads)}")
