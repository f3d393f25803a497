"""What the pipeline asks of the warehouse: what is loaded, and to stage a landing."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any

from elt_dbt.config import FileFormat, Lake
from elt_dbt.errors import ConfigError, RefusedError
from elt_dbt.ingest.rehearsal import Rehearsal
from elt_dbt.lake.copy_stream import CopyStream
from elt_dbt.lake.landing import REMEDY, Landing
from elt_dbt.lake.manifest import LandedColumn
from elt_dbt.lake.storage.store import Store, file_checksum
from elt_dbt.values.types import family, sizes
from elt_dbt.warehouse.audit import Record, read_loads, read_records
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.session import Session


class Warehouse:
    def __init__(
        self, dbt: Dbt, session: Session, store: Store, lake: Lake, rehearsal: Rehearsal | None
    ) -> None:
        self._dbt, self._session, self._store, self._lake = dbt, session, store, lake
        self._rehearsal = rehearsal
        self.threads, self._fetches_files = session.threads, False

    def check_lake(self) -> None:
        if problem := self._session.call("lake_problem", lake=self._describe(self._lake)):
            raise ConfigError(problem)

    def records(self, names: list[str]) -> dict[str, Record]:
        return read_records(self._session, list(map(self._dbt.model, names)))

    def loaded_times(self, names: list[str]) -> dict[str, set[datetime]]:
        nodes = list(map(self._dbt.model, names))
        found = read_loads(self._session, nodes, standing=None) if names else {}
        return {name: {load.as_of for load in loads} for name, loads in found.items()}

    def columns(self, name: str) -> list[str]:
        return list(self._session.call("column_names", relation=self._history(name)))

    def prepare_stages(self, names: list[str]) -> None:
        stages = list(filter(None, map(self._stage, names)))
        self._fetches_files = self._session.call("prepare_stages", stages=stages)

    def stage(self, name: str, landing: Landing, renames: dict[str, str]) -> None:
        """Checks each file against the manifest, and has the warehouse read them."""
        if not (stage := self._stage(name)):
            raise RefusedError(f"{name} must read one source, its stage. Correct the model.")
        manifest = landing.manifest
        lake = self._describe(manifest.file_format)
        if manifest.file_format != self._lake.file_format() and (
            problem := self._session.call("lake_problem", lake=lake)
        ):
            raise RefusedError(f"The landing in {landing.place} cannot be loaded. {problem}")
        with ExitStack() as copies:
            files = list(self._checked_files(landing, copies))
            filled = [Path(file["url"]) for file in files if file["rows"]]
            stream = CopyStream(filled, landing.columns, manifest.file_format)
            described = {
                "id": landing.id,
                "follows": manifest.follows,
                "attempt": uuid.uuid4().hex[:8],
                "renames": renames,
                "rows": landing.rows,
                "columns": list(map(_for_macro, landing.columns)),
                "files": files,
                "lake": lake,
                "send": lambda statement: self._session.copy_in(statement, stream),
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
                raise RefusedError(f"{self._store.show(key)} was altered after it landed. {REMEDY}")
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

    def _history(self, name: str) -> Any:
        return self._session.relation(self._dbt.model(name))

    def _stage(self, name: str) -> Any:
        """The model's source, wherever the user's own files may have put it."""
        assert self._dbt.manifest
        sources = self._dbt.manifest.sources
        read = [sources[id] for id in self._dbt.model(name).depends_on_nodes if id in sources]
        stage = self._session.relation(read[0]) if len(read) == 1 else None
        return self._rehearsal.stage_for(name, stage) if self._rehearsal and stage else stage


def _for_macro(column: LandedColumn) -> dict[str, Any]:
    precision, scale = sizes(column.type)
    return column.model_dump() | {
        "type": family(column.type),
        "precision": precision,
        "scale": scale,
    }
