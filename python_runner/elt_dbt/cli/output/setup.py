"""What init and discover print."""

from elt_dbt.cli.output.terminal import STYLES, print_table, say
from elt_dbt.commands.init import InitResult
from elt_dbt.names import counted
from elt_dbt.results import DiscoverResult

_KEY_ORIGINS = {
    "stated": "set in elt.yml",
    "primary_key": "primary key",
    "unique_key": "unique key",
    "name": "by name, unique in the data",
    "none": "no key found",
    "undecided": "no rows to prove a key yet",
    "append": "none needed to append",
}


def print_init(result: InitResult) -> None:
    for verb, paths in (("Created", result.created), ("Updated", result.changed)):
        if paths:
            say(f"{verb} {', '.join(paths)}.")
    if "elt.yml" in result.created:
        say(f"Next, in {result.project_dir}: name a source in elt.yml, then run")
        say("  elt-dbt discover && elt-dbt run", "bold")
    elif not result.created and not result.changed:
        say(f"{result.project_dir} is already set up.")


def print_discovery(result: DiscoverResult) -> None:
    rows = [
        [
            f"{t.source}.{t.table}",
            t.name,
            ", ".join(t.key) or "(keyless)",
            _KEY_ORIGINS[t.key_origin] if t.status == "found" else t.status,
        ]
        for t in result.tables
    ]
    if rows:
        print_table(["Table", "History", "Key", "Found"], rows)
    for table in result.tables:
        for line in table.reading.split("\n") if table.reading else ():
            say(
                line
                if line.startswith(" ")
                else f"{table.source}.{table.table} is read from {line}"
            )
        if table.message:
            say(f"{table.source}.{table.table}: {table.message}", STYLES[table.status])
    if result.check and (result.written or result.removed):
        for path in [*result.written, *result.removed]:
            say(f"Out of date: {path}", "red")
        say("Run elt-dbt discover to bring them up to date.")
    elif result.written or result.removed:
        removed = f", removed {len(result.removed)}" if result.removed else ""
        written = counted(len(result.written), "file")
        say(f"{counted(len(rows), 'table')}. Wrote {written}{removed}.")
    elif not result.errors:
        say(f"{counted(len(rows), 'table')}. The stubs are up to date.")
