"""Erases rows or values in the dimensions built from a history. Their surrogate keys stay."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from elt_dbt.commands.rewrite.erasure import Erasure
from elt_dbt.commands.rewrite.rewriter import Rewriter
from elt_dbt.commands.shared.row_values import Filters
from elt_dbt.commands.show.keys import as_filter
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.package.materializations import of_families
from elt_dbt.warehouse.selection import ancestors_of, our_nodes
from elt_dbt.warehouse.session import Report, Session

Columns = Sequence[Mapping[str, Any]]  # as the macros describe them
Ask = Callable[[Columns, Sequence[str]], dict[str, Any]]

# The reasons why the macros cannot tell which of a dimension's values to erase.
_DOUBTS = {
    "other_key": "Its natural key lacks the columns that select the rows of {history}.",
    "other_values": "Its values in {names} may not be the same as those of {history}.",
    "unfiltered_members": (
        "It has members that are no longer in {history}, and it lacks a column that --key names."
    ),
    "later_versions": "A later version meets --key, but {history} keeps that member.",
    "unknown_columns": "It may derive {names} from an erased column.",
}


@dataclass(frozen=True)
class DimensionErased:
    name: str
    # `unreached` means that values may be left. `rows` then counts those that could be erased.
    status: Literal["planned", "erased", "unchanged", "unreached", "refused"]
    rows: int = 0
    message: str | None = None


def erase_dimensions(
    rewriter: Rewriter, erasure: Erasure, *, applies: bool
) -> list[DimensionErased]:
    """Must be called while the history still has the rows. A second call changes nothing."""
    dbt, history = rewriter.dbt, rewriter.node
    nodes = our_nodes(dbt, of_families("dimension"))
    if not (fed := [node for node in nodes if _is_fed(dbt, node, history)]):
        return []
    signature = rewriter.signature if applies else None
    with dbt.session() as session:
        relation = session.relation(history)
        if not session.are_there([relation])[0]:
            return [_unreached(node.name, 0, f"{history.name} is gone.", erasure) for node in fed]
        key = list(erasure.identity) if erasure.is_keyed else []
        results = []
        for node in fed:
            alone = _is_only_input(dbt, node, history)
            order = order_of(erasure, {"relation": relation, "key": key, "is_only_input": alone})
            report = erase_in(session, node, partial(_fixed_order, order), signature)
            results.append(_result(node.name, history.name, report, erasure))
        return results


def erase_in(session: Session, node: Any, ask: Ask, signature: Mapping[str, Any] | None) -> Report:
    return session.report("erase_dimension", node, ask=ask, signature=signature)


def order_of(erasure: Erasure, history: Mapping[str, Any] | None = None) -> dict[str, Any]:
    return {
        "history": history,
        "filters": partial(_filters, erasure.filters),
        "narrows": bool(erasure.filters or erasure.before),
        "columns": list(erasure.columns),
        "before": erasure.before,
    }


def _fixed_order(order: dict[str, Any], *_: Any) -> dict[str, Any]:
    return order


def _filters(wanted: Filters, columns: Columns) -> list[Any] | None:
    by_name = {column["name"]: column for column in columns}
    if not wanted.keys() <= by_name.keys():
        return None
    return [as_filter(by_name[name], texts) for name, texts in wanted.items()]


def _is_fed(dbt: Dbt, node: Any, history: Any) -> bool:
    return history.unique_id in {each.unique_id for each in ancestors_of(dbt, node)}


def _is_only_input(dbt: Dbt, node: Any, history: Any) -> bool:
    if node is None or node.unique_id == history.unique_id:
        return node is not None  # None stands for a dbt source, which is another input
    parents = [dbt.manifest.nodes.get(id) for id in node.depends_on_nodes]
    return bool(parents) and all(_is_only_input(dbt, each, history) for each in parents)


def _result(name: str, history: str, report: Report, erasure: Erasure) -> DimensionErased:
    if report["status"] == "refused" or not report["doubts"]:
        return DimensionErased(name, report["status"], report["rows"], report.get("message"))
    reasons = (
        _DOUBTS[doubt["code"]].format(history=history, names=", ".join(doubt["names"]))
        for doubt in report["doubts"]
    )
    return _unreached(name, report["rows"], " ".join(reasons), erasure)


def _unreached(name: str, rows: int, reason: str, erasure: Erasure) -> DimensionErased:
    flags = " --key COLUMN=VALUE" * bool(erasure.filters or not erasure.columns)
    flags += " --columns NAMES" * bool(erasure.columns)
    remedy = f"Erase them by its own columns, with elt-dbt erase {name}{flags}."
    return DimensionErased(name, "unreached", rows, f"Values may be left in it. {reason} {remedy}")
