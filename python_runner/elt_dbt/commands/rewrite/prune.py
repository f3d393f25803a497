"""`elt-dbt prune`: removes the versions that had ended long ago."""

from datetime import datetime

from elt_dbt.commands.rewrite.rewriter import Agree, Rewriter, RewriteResult


def prune(rewriter: Rewriter, before: datetime, agree: Agree) -> RewriteResult:
    return rewriter.run("prune", {"before": before.isoformat()}, agree)
