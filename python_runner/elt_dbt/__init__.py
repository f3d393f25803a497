"""Keep the full history of every table in a source system, with dbt."""

from elt_dbt.commands.copy import CopiedTable, CopyResult
from elt_dbt.errors import ConfigError, EltError, WarehouseError
from elt_dbt.project import Project
from elt_dbt.results import (
    Activity,
    DiscoveredTable,
    DiscoverResult,
    IdleResult,
    PlanResult,
    RowChange,
    RunResult,
    TablePlan,
    TableResult,
    TransferredFile,
    TransferResult,
    TransfersResult,
)

__all__ = [
    "Activity",
    "ConfigError",
    "CopiedTable",
    "CopyResult",
    "DiscoverResult",
    "DiscoveredTable",
    "EltError",
    "IdleResult",
    "PlanResult",
    "Project",
    "RowChange",
    "RunResult",
    "TablePlan",
    "TableResult",
    "TransferResult",
    "TransferredFile",
    "TransfersResult",
    "WarehouseError",
]
