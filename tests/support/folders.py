"""A folder of files as the runner reads it, without dbt."""

from contextlib import closing

from elt_dbt.commands.discover.external import list_external
from elt_dbt.config import Source
from elt_dbt.sources.connectors import connect
from elt_dbt.sources.shape import Shape
from elt_dbt.sources.spool import Spool, Union
from support.sources import write_files


class Files:
    def __init__(self, root, files, settings=None, **source):
        """Writes `files` to the source's folder. `settings` apply to the table t."""
        write_files(root / "in", files)
        tables = {} if settings is None else {"t": settings}
        self.root = root
        self.source = Source(**{"path": "in", "tables": tables, **source})
        self.connector, self.warnings, self.doubts = connect("s", self.source, root), [], {}

    def extract(self, table="t"):
        own = self.source.settings_of([table])[table]
        return self.source.settings_for(own, table)[0].all_extracts()["default"]

    def tables(self):
        """The names of the tables that a first discovery finds."""
        found = list_external("s", self.source, None, self.root, self.warnings)
        return sorted(name for name, table in found.items() if not table.part_of)

    def deliveries(self, table="t"):
        """The file paths of each delivery, by the delivery's time."""
        found = self.connector.deliveries(table, self.extract(table))
        return {
            time and time.isoformat()[:-6].removesuffix("T00:00:00"): [f.key for f in each.files]
            for time, each in found.items()
        }

    def awaited(self):
        return [each.awaited for each in self.connector.deliveries("t", self.extract()).values()]

    def rows(self):
        """Returns the newest delivery's rows, and stores its warnings in `self.doubts`."""
        extract = self.extract()
        shape = Shape(extract, lambda names: set(names) - extract.of_table.excluded)
        with closing(Spool(Union(), "t")) as spool:
            with self.connector.open("t", extract) as reader, reader.adding_doubts():
                for batch in shape.batches(reader):
                    spool.add(batch)
            self.doubts = self.connector.doubts("t", extract) | reader.doubts
            return [row for batch in spool.batches() for row in batch.to_pylist()]
