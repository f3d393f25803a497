"""What init, discover, transfer and idle print."""

from rich.filesize import decimal

from elt_dbt.cli.output.terminal import STYLES, print_problems, print_table, say
from elt_dbt.commands.init import InitResult
from elt_dbt.names import counted
from elt_dbt.results import DiscoverResult, IdleResult, TransferResult, TransfersResult

_KEY_ORIGINS = {
    "stated": "set in elt.yml",
    "primary_key": "primary key",
    "unique_key": "unique key",
    "name": "by name, unique in the data",
    "none": "no key found",
    "undecided": "no rows to prove a key yet",
}


def print_init(result: InitResult) -> None:
    for verb, paths in (("Created", result.created), ("Added elt_dbt to", result.changed)):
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
    else:
        say(f"{counted(len(rows), 'table')}. The stubs are up to date.")


def print_transfers(result: TransfersResult) -> None:
    for transfer in result.transfers:
        for file in transfer.files:
            if file.status == "planned":
                renamed = (
                    "" if file.to == [file.name] else f" -> {''.join(file.to) or 'its members'}"
                )
                say(f"{file.name}{renamed} ({decimal(file.bytes)})")
            elif file.status == "failed":
                print_problems(errors=[f"{file.name}: {file.message}"])
        if transfer.files or transfer.status != "failed":
            say(_transfer_summary(transfer))
        else:
            print_problems(errors=[f"{transfer.name}: {transfer.message}"])


def _transfer_summary(transfer: TransferResult) -> str:
    is_plan = any(file.status == "planned" for file in transfer.files)
    failed = f"{transfer.failed:,} failed, " if transfer.failed else ""
    files = f"{counted(transfer.copied, 'file')} ({decimal(transfer.bytes)})"
    done = f"would copy {files}" if is_plan else f"copied {files} in {transfer.seconds:.1f} s"
    return (
        f"{transfer.name}: {done}. {failed}{transfer.present:,} already there,"
        f" {transfer.remaining:,} remaining."
    )


def print_idle(result: IdleResult) -> None:
    if result.active:
        rows = [[each.command, each.started, each.host, str(each.pid)] for each in result.active]
        print_table(["Active", "Since", "Host", "Process"], rows)
    if result.status in ("signalled", "busy"):
        say(result.message)
    else:
        print_problems(errors=[result.message])
