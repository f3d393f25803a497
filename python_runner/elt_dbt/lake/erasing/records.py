"""Records an erasure as salted digests, so it can be repeated when a dated file is read again."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyarrow import parquet
from pydantic import ValidationError

from elt_dbt.errors import EltError
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.erasing.selection import Rule, Selection, open_selection
from elt_dbt.lake.storage.store import Store


def remember(archive: TableArchive, selection: Selection, until: datetime, batch: str) -> None:
    """Record the erasure for the files up to `until`. `batch` is its ID in the audit table."""
    salt = secrets.token_hex(16)
    rule, digests = selection.rule.model_copy(update={"salt": salt}), selection.digests(salt)
    schema = digests.schema.with_metadata({"rule": rule.model_dump_json(), "batch": batch})
    with TemporaryDirectory(prefix="elt-dbt-") as folder:
        with parquet.ParquetWriter(path := Path(folder, "digests"), schema) as writer:
            for rows in digests:
                writer.write_batch(rows)
        archive.add_erasure(path, until)


def batch_of(store: Store, key: str) -> str | None:
    """Return a record's batch ID, or None if the record is damaged, which `recalled` reports."""
    with suppress(pa.ArrowException, KeyError), store.local_copy(key) as path:
        return str((parquet.read_schema(path).metadata or {})[b"batch"].decode())
    return None


@contextmanager
def recalled(store: Store, key: str) -> Iterator[Selection]:
    with ExitStack() as cleanup:
        try:
            with store.local_copy(key) as path, parquet.ParquetFile(path) as file:
                rule = Rule.model_validate_json((file.schema_arrow.metadata or {})[b"rule"])
                selection = cleanup.enter_context(open_selection(rule))
                for batch in file.iter_batches():
                    selection.recall(batch)
        except (pa.ArrowException, ValidationError, KeyError):
            raise EltError(
                f"{store.show(key)} is damaged. It records what was erased from this table's files."
                " Restore it, or else delete it, run again and repeat that erasure."
            ) from None
        yield selection
