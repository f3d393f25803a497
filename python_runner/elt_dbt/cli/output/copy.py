"""What copy prints."""

from elt_dbt.cli.output.terminal import STYLES, print_table, say, spell_count, tally
from elt_dbt.commands.copy import CopyResult


def print_copies(result: CopyResult) -> None:
    if not result.tables:
        say("The selection has no history table or dimension, so nothing was copied.")
        return
    rows = [[table.name, table.status, spell_count(table.rows)] for table in result.tables]
    print_table(["Table", "Status", "Rows"], rows, first_number=2)
    for table in result.tables:
        say(
            f"{table.name}: {table.message}", "" if table.rows is not None else STYLES[table.status]
        )
    say(f"{tally(result.tables)}. The other target was only read.")
