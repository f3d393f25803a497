"""Checks that this machine can use the lake, and that the warehouse can load from such a lake."""

from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.doctor.report import Report
from elt_dbt.commands.doctor.scratch import scratch_folder
from elt_dbt.errors import StoreError
from elt_dbt.ingest.stages import Stages
from elt_dbt.lake.storage import open_lake
from elt_dbt.lake.storage.store import Store
from elt_dbt.warehouse.dbt import Dbt

_CONTENT = b"elt-dbt doctor\n"


def uses_lake(context: CommandContext) -> bool:
    sources = context.config.sources.values()
    return bool(context.config.lake.model_fields_set) or any(s.kind != "schema" for s in sources)


def probe_lake(report: Report, context: CommandContext) -> str:
    store = open_lake(context.config.lake, context.root)
    store.files_below("_runs")  # fail early, before there is anything to clean up
    with scratch_folder(report, store) as folder:
        _use_as_a_run_does(store, folder)
    return f"This machine can write, read, list, copy and delete files in {store.show()}."


def require_loadable(context: CommandContext, dbt: Dbt) -> None:
    """Checks the lake's settings only. It takes a bulk load to show that access is granted."""
    lake = context.config.lake
    with dbt.session() as session:
        Stages(session, open_lake(lake, context.root), lake, context.options(None)).check_lake()


def _use_as_a_run_does(store: Store, folder: str) -> None:
    first, second = f"{folder}/probe", f"{folder}/copy"
    store.write(first, _CONTENT, replace=False)
    store.copy(first, second)
    store.delete(first)
    listed = [file.key for file in store.files_below(folder)]
    if listed != [second] or store.read(second) != _CONTENT:
        raise StoreError(
            f"{store.show()} does not give back what was just written, copied and deleted. Use a"
            " store with read-after-write consistency, such as S3 or Azure."
        )
