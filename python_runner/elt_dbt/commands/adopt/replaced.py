"""Adopts the snapshots that tables name under `replaces`, ahead of their first loads."""

from dataclasses import dataclass, field, replace

from elt_dbt.commands.adopt.old_table import OldTable
from elt_dbt.commands.context import CommandContext
from elt_dbt.errors import ConfigError
from elt_dbt.ingest.options import RunOptions
from elt_dbt.results import RunResult, TableResult
from elt_dbt.warehouse.audit import read_records
from elt_dbt.warehouse.selection import Selection, our_nodes


@dataclass
class Adoptions:
    """The message of each adoption, by the name of its history."""

    done: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)

    def added_to(self, result: RunResult) -> RunResult:
        return replace(result, tables=list(map(self._with_message, result.tables)))

    def _with_message(self, table: TableResult) -> TableResult:
        if table.name in self.refused and table.status == "refused":
            return replace(table, message=self.refused[table.name])
        messages = filter(None, [self.done.get(table.name), table.message])
        return replace(table, message=" ".join(messages) or None)


def adopt_replaced(context: CommandContext, selection: Selection, options: RunOptions) -> Adoptions:
    """If an adoption is refused, the table's load still starts, and the macros refuse it."""
    adoptions = Adoptions()
    is_needed = any(
        entry.active and entry.settings.replaces for *_, entry in context.lock.entries()
    )
    if not is_needed or not options.loads:
        return adoptions
    olds = _replaced_tables(context)
    for name in [] if options.dry_run else _waiting(context, selection, list(olds)):
        from elt_dbt.commands.adopt.command import adopt  # it imports run, which imports us

        try:
            result = adopt(
                context.beside(), name, olds[name], options.progress, extracts=options.extracts
            )
            is_done, message = result.ok, result.message or ""
        except ConfigError as error:
            is_done, message = False, str(error)
        if is_done:
            adoptions.done[name] = message
        else:
            adoptions.refused[name] = (
                f"It replaces {olds[name].name}, which could not be adopted. {message} To give"
                f" flags, run elt-dbt adopt {name} --from {olds[name].name}."
            )
    return adoptions


def _replaced_tables(context: CommandContext) -> dict[str, OldTable]:
    """Also tells the macros where each snapshot is, since they cannot see a disabled snapshot."""
    dbt, olds, paths = context.parsed(), {}, {}
    for node in our_nodes(dbt, ["ods_history"]):
        if name := node.config.meta.get("elt_replaces"):
            olds[node.name] = old = OldTable(str(name))
            paths[node.name] = old.for_macro(old.snapshot_in(dbt))["path"]
    context.tell_macros(_elt_replaced=paths)
    return olds


def _waiting(context: CommandContext, selection: Selection, names: list[str]) -> list[str]:
    dbt = context.parsed()
    with dbt.session() as session:
        records = read_records(session, list(map(dbt.model, names)))
        unloaded = [name for name in names if not records[name].last]
        waiting = [
            name
            for name in unloaded
            if session.report("report_awaited_adoption", dbt.model(name)).get("awaits")
        ]
    return selection.among(dbt, waiting) if waiting else []
