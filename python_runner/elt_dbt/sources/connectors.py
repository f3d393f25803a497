"""Creates the connector for each source in elt.yml."""

from pathlib import Path
from typing import TYPE_CHECKING

from elt_dbt.config import Source
from elt_dbt.config.layout import read_mapping
from elt_dbt.sources.reader import Connector

if TYPE_CHECKING:
    from elt_dbt.sources.capture.postgres.log import PostgresLog


def connect(name: str, source: Source, root: Path) -> Connector:
    """Return the source's connector. Its libraries are imported only when they are needed."""
    source = source.with_address()
    if source.url:
        from elt_dbt.sources.databases.connector import Database

        return Database(name, source, root)
    if source.path:
        from elt_dbt.lake.storage import open_store
        from elt_dbt.sources.files.folder import Folder

        store = open_store(source.path, source.storage_options, root, f"the path of source {name}")
        return Folder(store, source)
    from elt_dbt.sources.function import Functions

    return Functions(source, root)


def change_log(connector: Connector, root: Path, source: str, target: str) -> "PostgresLog":
    """Return a database source's change log for this project and target."""
    from elt_dbt.sources.capture.postgres.log import PostgresLog
    from elt_dbt.sources.databases.connector import Database

    assert isinstance(connector, Database)
    project = str(read_mapping(root / "dbt_project.yml").get("name"))
    return PostgresLog(connector, project, source, target)
