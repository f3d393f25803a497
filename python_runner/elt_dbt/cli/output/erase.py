"""What erase prints."""

from elt_dbt.cli.output.terminal import print_table, say
from elt_dbt.commands.rewrite.erase_result import ErasedPlace, EraseResult, has_found
from elt_dbt.commands.rewrite.inventory import PLACES
from elt_dbt.names import counted

_SOURCE = {
    "has": "The source. It still has {0}, and the next load that reads them stores them again.",
    "had": (
        "The source. It had {0} when it was last read. If it still has them, the next load that"
        " reads them stores them again."
    ),
    "unknown": "The source. If it has {0}, the next load that reads them stores them again.",
}


def print_erasure(planned: EraseResult, stderr: bool) -> None:
    what = f"blanks {', '.join(planned.columns)} in" if planned.columns else "removes"
    say(f"The erasure from {planned.name} {what} these rows:", stderr=stderr)
    rows = [[PLACES[each.place].label, each.name, _count(each)] for each in planned.places]
    print_table(["Place", "Name", "Rows"], rows, first_number=2, stderr=stderr)
    for warning in planned.warnings:
        say(warning, "yellow", stderr=stderr)


def print_erased(result: EraseResult) -> None:
    if result.message:
        say(f"{result.name}: {result.message}", "red")
    if not result.ok and result.status != "incomplete":
        if result.status != "erasing":
            say("Nothing was changed.")
        return
    if result.unreached:
        left = ", ".join(result.unreached)
        say(f"The erasure from {result.name} is incomplete: values may be left in {left}.", "red")
        say("Everything else that erase can reach is erased.")
    elif has_found(result):
        say(f"{result.name} is erased in all those places.")
    else:
        say(f"No table or file of {result.name} has such a row or value.")
    if result.source == "lacks":
        say("The source has none.")
    say("Out of reach:")
    if source := _SOURCE.get(result.source):
        subject = "those values" if result.columns else "those rows"
        say(f"  {source.format(subject)}", "" if result.source == "unknown" else "yellow", indent=4)
    for line in result.out_of_reach:
        say(f"  {line}", indent=4)


def _count(place: ErasedPlace) -> str:
    if place.rows is None:
        return "dropped"
    if place.place == "audit":
        return counted(place.rows, "message")
    return f"{place.rows:,}" + (f" in {counted(place.files, 'file')}" if place.files else "")
