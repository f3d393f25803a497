"""`elt-dbt copy`: copies histories and dimensions from another target, which is only read."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from elt_dbt.commands.context import CommandContext
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.parallel import each_at_once
from elt_dbt.results import Progress
from elt_dbt.warehouse.package.materializations import of_families
from elt_dbt.warehouse.selection import Selection
from elt_dbt.warehouse.session import Session

Path3 = list[str]  # a table's database, schema and name


@dataclass(frozen=True)
class CopiedTable:
    """A history or a dimension. It is `skipped` if the other target does not have it."""

    name: str
    status: Literal["copied", "skipped", "refused", "failed"]
    rows: int | None = None
    message: str | None = None


@dataclass(frozen=True)
class CopyResult:
    tables: list[CopiedTable]
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return all(table.status in ("copied", "skipped") for table in self.tables)


def copy(
    context: CommandContext,
    selection: Selection,
    from_target: str | None,
    replaces: bool,
    progress: Progress | None,
) -> CopyResult:
    raise NotImplementedError
