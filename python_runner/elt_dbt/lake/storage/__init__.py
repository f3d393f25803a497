"""Where files are kept: a local folder, S3 or Azure."""

from elt_dbt.lake.storage.store import Store as open_store

__all__ = ["open_store"]
