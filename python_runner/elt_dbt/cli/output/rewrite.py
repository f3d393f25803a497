"""What prune and correct print."""

from elt_dbt.cli.output.terminal import confirm, say
from elt_dbt.commands.rewrite.rewriter import Agree, RewriteResult
from elt_dbt.names import counted


def asking(question: str, *, yes: bool, json: bool) -> Agree:
    def agree(planned: RewriteResult) -> bool:
        say(f"{planned.name}: {_effect(planned)}. {planned.message or ''}".rstrip(), stderr=json)
        return yes or confirm(question)

    return agree


def print_rewrite(result: RewriteResult) -> None:
    if result.status == "refused":
        say(f"{result.name}: {result.message}", "red")
    if result.status == "unchanged" and result.message:
        say(f"{result.name}: {result.message}")
    if not result.ok or result.status == "unchanged":
        say("Nothing was changed." if not result.ok else "There is nothing to change.")
        return
    say(f"{result.name} is {result.status}: {_effect(result)}.")
    for name in result.kept_in:
        say(f"The replaced versions are kept in {name}.")


def _effect(result: RewriteResult) -> str:
    removed = counted(result.removed or 0, "version")
    return f"{removed} replaced by {result.added:,}" if result.added else f"{removed} removed"
