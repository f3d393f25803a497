"""`elt-dbt erase`: its flags and help text."""

from contextlib import ExitStack

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, Reason, Table, Yes, flag, typed_key
from elt_dbt.cli.output.erase import print_erased, print_erasure
from elt_dbt.cli.output.terminal import confirm, progress_bar
from elt_dbt.commands.rewrite.erase_result import EraseResult
from elt_dbt.project import Project


@command(
    "\b\nExamples:\n  elt-dbt erase shop_customers --key 7\n"
    "  elt-dbt erase shop_orders --key customer_id=7 --columns address,phone"
)
def erase(
    project: Project,
    table: Table,
    key: list[str] | None = flag(
        "--key -k [COLUMN=]VALUE",
        "Erase the rows with this value. Repeat it for several columns or rows. Default: all rows.",
    ),
    columns: list[str] | None = flag(
        "--columns A,B", "Set only these columns to NULL, and keep the rows."
    ),
    before: str | None = flag("--before TS", "Erase only versions that began before this time."),
    reason: Reason = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Erase rows or values from a history and all its copies.

    Use it for personal data that must be deleted. It lists the tables and files that it would
    change, and asks first. An erasure cannot be undone.
    """
    # Empty names are kept, to be rejected: an unset variable in a script must not erase more.
    names = [name.strip() for each in columns or () for name in each.split(",")]
    with _Dialogue(yes=yes, json=json) as dialogue:
        result = project.erase(
            table,
            key=typed_key(key),
            columns=names or None,
            before=before,
            reason=reason,
            confirm=dialogue.agree,
            progress=dialogue.progress,
        )
    finish(result, json, print_erased)


class _Dialogue(ExitStack):
    """Shows a progress bar, and hides it while the user is asked to confirm."""

    def __init__(self, *, yes: bool, json: bool) -> None:
        super().__init__()
        self._yes, self._json = yes, json
        self._bar = self.enter_context(progress_bar("searching"))

    def progress(self, done: int, total: int, doing: str) -> None:
        self._bar(done, total, doing)

    def agree(self, planned: EraseResult) -> bool:
        self.close()
        print_erasure(planned, stderr=self._json)
        if is_agreed := self._yes or confirm("Erase them? This cannot be undone."):
            self._bar = self.enter_context(progress_bar("searching"))
        return is_agreed
