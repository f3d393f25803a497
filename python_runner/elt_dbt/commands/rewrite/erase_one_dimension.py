"""`elt-dbt erase DIMENSION`: for a dimension that an erasure of its history cannot reach."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from elt_dbt.commands.rewrite.erase_dimensions import Columns, erase_in, order_of
from elt_dbt.commands.rewrite.erase_request import check_reason
from elt_dbt.commands.rewrite.erase_result import ErasedPlace, EraseRequest, EraseResult
from elt_dbt.commands.rewrite.erasure import Erasure
from elt_dbt.commands.rewrite.inventory import OUT_OF_REACH
from elt_dbt.commands.rewrite.rewriter import Rewriter
from elt_dbt.commands.show.keys import read_keys
from elt_dbt.errors import ConfigError
from elt_dbt.names import find_column

_NEIGHBOURS = "The tables that {} is built from, and those that are built from it."


def erase_one_dimension(
    rewriter: Rewriter, request: EraseRequest, agree: Callable[[EraseResult], bool]
) -> EraseResult:
    if request.before and rewriter.node.config.materialized == "dimension_t1":
        raise ConfigError(f"{rewriter.node.name} has no versions, so leave out --before.")
    planned = _call(rewriter, request, applies=False)
    if planned.status != "planned" or not agree(planned):
        return planned
    return _call(rewriter, request, applies=True)


def _call(rewriter: Rewriter, request: EraseRequest, *, applies: bool) -> EraseResult:
    name, ask = rewriter.node.name, partial(_order, rewriter, request)
    with rewriter.dbt.session() as session:
        report = erase_in(session, rewriter.node, ask, rewriter.signature if applies else None)
    return EraseResult(
        name,
        report["status"],
        list(request.columns),
        places=[ErasedPlace("dimension", name, report["rows"])],
        out_of_reach=[_NEIGHBOURS.format(name), *OUT_OF_REACH],
        message=report.get("message"),
    )


def _order(
    rewriter: Rewriter, request: EraseRequest, columns: Columns, key: Sequence[str]
) -> dict[str, Any]:
    table, names = rewriter.node.name, [column["name"] for column in columns]
    filters = read_keys(table, request.keys, names, key)
    blanked = [find_column(table, name, names) for name in request.columns]
    if in_key := [name for name in blanked if name in key]:
        raise ConfigError(
            f"{in_key[0]} cannot be blanked, since it is in the natural key of {table}. Erase whole"
            " members, with --key and without --columns."
        )
    check_reason(rewriter.signature["reason"], filters)
    return order_of(Erasure(filters, blanked, request.before, key, is_keyed=True))
