"""Copies new files from one store to another."""

from elt_dbt.commands.transfer.command import run_transfers

__all__ = ["run_transfers"]
