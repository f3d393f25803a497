"""Keep the full history of every table in a source system, with dbt."""

from elt_dbt.commands.copy import CopiedTable, CopyResult
from elt_dbt.commands.rewrite.erase_result import ErasedPlace, EraseResult
from elt_dbt.commands.rewrite.rewriter import RewriteResult
from elt_dbt.commands.show.result import ExportedFile, RowCorrection, RowEvent, ShowResult
from elt_dbt.commands.status import StatusResult, TableStatus
from elt_dbt.commands.undo import TableUndo, UndoResult
from elt_dbt.errors import ConfigError, EltError, WarehouseError
from elt_dbt.project import Project
from elt_dbt.results import (
    Activity,
    AdoptResult,
    DiscoveredTable,
    DiscoverResult,
    IdleResult,
    PlanResult,
    Problem,
    RowChange,
    RunResult,
    TablePlan,
    TableResult,
    TransferredFile,
    TransferResult,
    TransfersResult,
    Verdict,
    VerifyResult,
)

__all__ = [
    "Activity",
    "AdoptResult",
    "ConfigError",
    "CopiedTable",
    "CopyResult",
    "DiscoverResult",
    "DiscoveredTable",
    "EltError",
    "EraseResult",
    "ErasedPlace",
    "ExportedFile",
    "IdleResult",
    "PlanResult",
    "Problem",
    "Project",
    "RewriteResult",
    "RowChange",
    "RowCorrection",
    "RowEvent",
    "RunResult",
    "ShowResult",
    "StatusResult",
    "TablePlan",
    "TableResult",
    "TableStatus",
    "TableUndo",
    "TransferResult",
    "TransferredFile",
    "TransfersResult",
    "UndoResult",
    "Verdict",
    "VerifyResult",
    "WarehouseError",
]
