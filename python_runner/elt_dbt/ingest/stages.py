"""Has the warehouse read a landing's files into its stage."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from elt_dbt.config import FileFormat, Lake
from elt_dbt.config.lock import LockedTable
from elt_dbt.errors import ConfigError, RefusedError
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.deletes import check_key
from elt_dbt.ingest.options import RunOptions
from elt_dbt.lake.copy_stream import CopyStream
from elt_dbt.lake.landing import DamagedError, Landing
from elt_dbt.lake.load_files import LoadFiles
from elt_dbt.lake.manifest import LandedColumn
from elt_dbt.lake.storage.store import Store, file_checksum
from elt_dbt.values.types import family, sizes
from elt_dbt.warehouse.session import Session


class Stages:
    def __init__(self, session: Session, store: Store, lake: Lake, options: RunOptions) -> None:
        self._session, self._store, self._lake, self._options = session, store, lake, options
        self._fetches_files = False

    def check_lake(self) -> None:
        if problem := self._session.call("lake_problem", lake=self._describe(self._lake)):
            raise ConfigError(problem)

    def prepare(self, names: list[str]) -> None:
        stages = list(filter(None, map(self._stage, names)))
        self._fetches_files = self._session.call("prepare_stages", stages=stages)

    def fill(self, entry: LockedTable, landing: Landing) -> None:
        """Checks each file against the manifest, and has the warehouse read them."""
        if not (stage := self._stage(entry.node)):
            raise RefusedError(f"{entry.node} must read one source, its stage. Correct the model.")
        manifest = landing.manifest
        # The key comes from the model and not from elt.lock, since the stub may have been edited.
        config = self._session.model(entry.node).config
        check_key(landing, ColumnRules(entry, None), config.unique_key)
        if config.meta.get("elt_load") == "append" and not manifest.dated_file:
            raise RefusedError(
                f"The landing in {landing.place} is not of a dated file, and load: append takes no"
                " other. Load it under load: full or load: incremental."
            )
        lake = self._describe(manifest.file_format)
        if manifest.file_format != self._lake.file_format() and (
            problem := self._session.call("lake_problem", lake=lake)
        ):
            raise RefusedError(
                f"The landing in {landing.place} cannot be loaded. {problem} Then land again."
            )
        with ExitStack() as copies:
            files = list(self._checked_files(landing, copies))
            filled = [Path(file["url"]) for file in files if file["rows"]]
            stream = CopyStream(filled, landing.columns, manifest.file_format)
            keys = [key for key, part in landing.parts() if part.rows]
            more = LoadFiles(self._store, entry.node, keys, landing.columns, manifest.file_format)
            described = {
                "id": landing.id,
                "follows": manifest.follows,
                "holds": manifest.holds,
                "attempt": uuid.uuid4().hex[:8],
                "renames": ColumnRules(entry, None).renames([c.name for c in landing.columns]),
                "rows": landing.rows,
                "columns": list(map(_for_macro, landing.columns)),
                "files": files,
                "load_files": copies.enter_context(closing(more)),
                "lake": lake,
                "send": partial(self._session.copy_in, rows=stream),
            }
            if refusal := self._session.call("publish_stage", stage=stage, landing=described):
                raise RefusedError(refusal)

    def _checked_files(self, landing: Landing, copies: ExitStack) -> Iterator[dict[str, Any]]:
        for key, part in landing.parts():
            if self._fetches_files:
                url, checksum = self._store.url_of(key), self._store.checksum(key)
            else:
                path = copies.enter_context(self._store.local_copy(key))
                url, checksum = str(path), file_checksum(path)
            if checksum != part.sha256:
                raise DamagedError(f"{self._store.show(key)} was altered after it landed.")
            yield {"url": url, "bytes": part.bytes, "rows": part.rows}

    def _describe(self, layout: FileFormat) -> dict[str, Any]:
        access = {"storage_integration", "iam_role", "region"}
        return {
            "url": self._store.url,
            "scheme": self._store.scheme,
            "account": self._store.account,
            "access": self._lake.model_dump(include=access, exclude_none=True),
            **layout.model_dump(include=set(FileFormat.model_fields)),
        }

    def _stage(self, name: str) -> Any:
        """The stage is the model's one source, which the user's own YAML may have moved."""
        sources, dry_run = self._session.manifest.sources, self._options.dry_run
        read = [sources[id] for id in self._session.model(name).depends_on_nodes if id in sources]
        stage = self._session.relation(read[0]) if len(read) == 1 else None
        return dry_run.stage_for(name, stage) if dry_run and stage else stage


def _for_macro(column: LandedColumn) -> dict[str, Any]:
    precision, scale = sizes(column.type)
    return dict(column.model_dump(), type=family(column.type), precision=precision, scale=scale)
