"""What transfer and idle print."""

from rich.filesize import decimal

from elt_dbt.cli.output.terminal import print_problems, print_table, say
from elt_dbt.names import counted
from elt_dbt.results import IdleResult, TransferResult, TransfersResult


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
