"""The command line. It parses and prints; Project does the work."""

from elt_dbt.cli.app import app

from elt_dbt.cli.commands import setup, capture, loads, utilities, history  # isort: skip  # as in --help
from elt_dbt.cli.commands import erase, prune, correct, copy  # isort: skip

__all__ = [
    "app",
    "capture",
    "copy",
    "correct",
    "erase",
    "history",
    "loads",
    "prune",
    "setup",
    "utilities",
]
