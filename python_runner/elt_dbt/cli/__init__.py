"""The command line. It parses and prints; Project does the work."""

from elt_dbt.cli.app import app

from elt_dbt.cli.commands import setup, capture, loads, utilities, history  # isort: skip  # as in --help

__all__ = ["app", "capture", "history", "loads", "setup", "utilities"]
