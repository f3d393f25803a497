"""The command line. It parses flags and prints results; `Project` does the work."""

from elt_dbt.cli.app import app

# Importing a module registers its commands, so this is the order in which --help lists them.
from elt_dbt.cli.commands import setup, capture, loads, utilities, history  # isort: skip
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
