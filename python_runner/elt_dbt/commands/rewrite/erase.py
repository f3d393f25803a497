"""`elt-dbt erase`: removes rows, or blanks columns, in every place that inventory.py lists.

First, an audit row marks the erasure as unfinished. Then the lake and the dimensions are erased.
The history comes last, because a retry needs it to select the same rows again. The transaction
that erases the history also marks the erasure as finished.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from elt_dbt.commands.rewrite.erase_dimensions import erase_dimensions
from elt_dbt.commands.rewrite.erase_lake import erase_lake
from elt_dbt.commands.rewrite.erase_one_dimension import erase_one_dimension
from elt_dbt.commands.rewrite.erase_request import read_request
from elt_dbt.commands.rewrite.erase_result import ErasedPlace, EraseRequest, EraseResult, has_found
from elt_dbt.commands.rewrite.erase_tables import (
    TableEraser,
    reached_tables,
    table_name,
    unsearched_tables,
)
from elt_dbt.commands.rewrite.hashed import clear_value_fault
from elt_dbt.commands.rewrite.inventory import OUT_OF_REACH, PLACES
from elt_dbt.commands.rewrite.rewriter import Rewriter
from elt_dbt.commands.shared.row_values import Value, is_exact_null
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.lake.claims import claimed
from elt_dbt.lake.storage import open_lake
from elt_dbt.names import first_of
from elt_dbt.results import Progress
from elt_dbt.values.times import spell_time
from elt_dbt.warehouse.package.materializations import of_families
from elt_dbt.warehouse.selection import ancestors_of

_UNFINISHED = "The erasure is unfinished. Run the same command again to complete it."


def erase(
    rewriter: Rewriter,
    request: EraseRequest,
    agree: Callable[[EraseResult], bool],
    progress: Progress | None,
) -> EraseResult:
    """No connection or lock is held while `agree` waits for its answer."""
    if rewriter.node.config.materialized in of_families("dimension"):
        return erase_one_dimension(rewriter, request, agree)
    eraser = _Eraser(rewriter, request)
    planned = eraser.plan(progress)
    if planned.status != "planned" or not agree(planned):
        return planned
    with eraser.claim():
        return eraser.apply(planned, progress)


class _Eraser:
    def __init__(self, rewriter: Rewriter, request: EraseRequest) -> None:
        self._rewriter, self._context, self._node = rewriter, rewriter.context, rewriter.node
        self._entry = rewriter.entry
        self._erasure, has_history = read_request(rewriter, self._entry, request)
        self._tables = TableEraser(rewriter, self._erasure, has_history)

    def plan(self, progress: Progress | None) -> EraseResult:
        found, was_there = self._sweep(progress, applies=False)
        if (faults := self._clear_keys()) and not (has_found(found) or self._tables.begun):
            raise ConfigError(faults[0])
        source = self._source(was_there)
        found = replace(
            found, source=source, out_of_reach=found.out_of_reach + self._out_of_reach()
        )
        is_due = self._tables.begun or any(place.rows != 0 or place.files for place in found.places)
        if is_due or found.status == "refused":
            return found
        return replace(found, status="incomplete" if found.unreached else "unchanged")

    def apply(self, planned: EraseResult, progress: Progress | None) -> EraseResult:
        self._tables.begin()
        with _saying_unfinished():
            done = self._sweep(progress, applies=True)[0]
            done = replace(done, source=planned.source, out_of_reach=planned.out_of_reach)
            if done.status != "refused":
                report = self._tables.finish([self._summary(done)])
                if report["status"] != "refused":
                    return replace(done, status="incomplete" if done.unreached else "erased")
                done = replace(done, message=report["message"])
        return replace(done, status="erasing", message=f"{done.message} {_UNFINISHED}")

    def claim(self) -> AbstractContextManager[Any]:
        """Locks the table in the lake, so that no run lands, stages or archives it meanwhile."""
        if not (self._entry and self._entry.staged):
            return nullcontext()
        return claimed(open_lake(self._context.config.lake, self._context.root), [self._entry.name])

    def _sweep(self, progress: Progress | None, *, applies: bool) -> tuple[EraseResult, bool]:
        """Counts the rows in the tables. Counts, or erases, those in the lake and the dimensions.

        Also returns whether the source had a selected row when it was last read.
        """
        lake, obstacles = None, list[str]()
        with TemporaryDirectory(prefix="elt-dbt-") as folder:
            erasure, report = self._tables.survey(Path(folder))
            if self._entry and self._entry.staged:
                lake = erase_lake(
                    self._context, self._entry, erasure, applies=applies, progress=progress
                )
            dimensions = erase_dimensions(self._rewriter, erasure, applies=applies)
        places, warnings = reached_tables(report), unsearched_tables(report)
        warnings += self._tables.unfollowed_corrections(erasure, report)
        warnings += [f"Only unhashed rows are selected. {each}" for each in self._clear_keys()]
        reached = [each for each in dimensions if each.rows or each.status != "unreached"]
        places += [ErasedPlace("dimension", each.name, each.rows) for each in reached]
        for each in dimensions:
            messages = {"refused": obstacles, "unreached": warnings}.get(each.status, [])
            messages.append(f"{each.name}: {each.message}")
        if self._entry and lake:
            places.append(
                ErasedPlace("lake", self._entry.name, lake.rows, lake.files + lake.leftovers)
            )
            warnings += lake.warnings
            if lake.damaged:
                obstacles.append(f"The lake is damaged in {first_of(lake.damaged, 3)}.")
        result = EraseResult(
            self._node.name,
            "refused" if obstacles else "planned",
            list(erasure.columns),
            sorted(places, key=lambda each: list(PLACES).index(each.place)),
            out_of_reach=[f"{d.name}: {d.message}" for d in dimensions if d.status == "unreached"],
            message=" ".join(obstacles) or None,
            warnings=warnings,
            unreached=[each.name for each in dimensions if each.status == "unreached"]
            + [table_name(each["table"]) for each in report["tables"] if each["rows"] is None],
        )
        is_staged = any(each.rows for each in places if each.place == "stage")
        return result, bool(report.get("open") or is_staged)

    def _clear_keys(self) -> list[str]:
        """Flags unhashed --key values for hashed columns. They only match rows from before that."""
        faults = (
            clear_value_fault(self._entry, "--key", name, filter(_is_no_typed_null, texts))
            for name, texts in self._erasure.filters.items()
        )
        return list(filter(None, faults))

    def _source(self, was_there: bool) -> Literal["has", "lacks", "had", "unknown"]:
        is_staged = self._node.config.meta.get("elt_staged")
        if is_staged or (rows := self._tables.count_in_source()) is None:
            return "had" if was_there else "unknown"
        return "has" if rows else "lacks"

    def _out_of_reach(self) -> list[str]:
        dbt, kinds = self._rewriter.dbt, dict[str, list[str]]()
        inputs = {self._node.unique_id, *self._node.depends_on_nodes}
        for node in dbt.manifest.nodes.values():
            if node.resource_type not in ("model", "snapshot") or node is self._node:
                continue
            above = [node, *ancestors_of(dbt, node)]
            is_fed = any(inputs & {*each.depends_on_nodes} for each in above)
            if is_fed and (kind := _kind(node, self._node in above)):
                kinds.setdefault(kind, []).append(node.name)
        named = [f"{kind}: {first_of(sorted(kinds[kind]), 10)}." for kind in sorted(kinds)]
        return [*named, *OUT_OF_REACH]

    def _summary(self, done: EraseResult) -> str:
        """The summary for the audit table, which names columns but never a value."""
        erasure, counts = self._erasure, dict[str, int]()
        what = f"Blanked {', '.join(erasure.columns)} in" if erasure.columns else "Removed"
        which = (
            f"the rows selected by {', '.join(erasure.filters)}" if erasure.filters else "all rows"
        )
        when = f" from before {spell_time(erasure.before)}" if erasure.before else ""
        for each in done.places:
            counts[each.place] = counts.get(each.place, 0) + (each.rows or 0)
        found = ", ".join(f"{place} {rows:,}" for place, rows in counts.items() if rows) or "none"
        return f"{what} {which}{when}. Rows: {found}."


def _is_no_typed_null(text: Value) -> bool:
    return text != "NULL" or is_exact_null(text)


def _kind(node: Any, reads_history: bool) -> str | None:
    """The heading under which to list a model that may hold copies, or None if it holds none."""
    materialized = node.config.materialized
    is_reached = reads_history and materialized in of_families("dimension")
    if materialized in ("view", "ephemeral") or is_reached:
        return None
    kinds = {
        "snapshot": "dbt snapshots",
        "elt_map": "The targets of mapped writes",
        "ods_history": "Other histories, which need an erasure of their own",
    }
    return kinds.get(materialized, "Models that may have copied the values")


@contextmanager
def _saying_unfinished() -> Iterator[None]:
    try:
        yield
    except EltError as error:
        raise EltError(f"{error} {_UNFINISHED}") from error
