"""`elt-dbt verify`: checks tables against their invariants and the audit, and checks the lake."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.plan import compare
from elt_dbt.errors import EltError
from elt_dbt.ingest.dry_run import DryRun
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.storage import open_lake
from elt_dbt.names import counted
from elt_dbt.parallel import each_at_once
from elt_dbt.results import Problem, Progress, TablePlan, Verdict, VerifyResult
from elt_dbt.values.times import spell_time
from elt_dbt.warehouse.audit import Record, describe_unfinished, read_records, read_unfinished
from elt_dbt.warehouse.package.materializations import of_families
from elt_dbt.warehouse.selection import Selection
from elt_dbt.warehouse.session import Session

# For each check in the macros, what is wrong with the keys that it finds.
_DAMAGE = {
    "ranges": "a version whose dates are missing, backwards or past 2999-12-31",
    "open_rows": "more than one open version",
    "overlaps": "versions that overlap",
    "dates": "a version that begins or ends at a time when there was no load",
    "log": "versions that do not match the log",
    "unique_surrogate_key": "a surrogate key that is NULL or repeated",
    "unique_natural_key": "more than one row for a version",
    "continuous_versions": "versions that do not follow one another",
    "only_highest_version_is_latest": "is_latest on a version that is not the last",
    "type1_columns_agree": "Type 1 values that differ between versions",
    "first_version_is_backdated": "a first version that is not backdated",
}


def verify(
    context: CommandContext, selection: Selection, with_source: bool, progress: Progress | None
) -> VerifyResult:
    dbt = context.parsed(for_models=with_source)
    if not (nodes := selection.nodes(dbt, of_families("history", "dimension"))):
        raise selection.has_no("history table or dimension")
    in_lake = {e.node: e.name for _, _, e in context.stored_lock.entries() if e.active and e.staged}
    verdicts: dict[str, Verdict] = {}
    with dbt.session() as session:
        records, unfinished = read_records(session, nodes), read_unfinished(session, nodes)

        def check(node: Any) -> None:
            if progress:
                progress(len(verdicts), len(nodes), node.name)
            record, erasures = records[node.name], unfinished[node.name]
            problems = [Problem("erasure", describe_unfinished(each)) for each in erasures]
            try:
                problems += _table_problems(session, node, record)
                if node.name in in_lake:
                    lake = open_lake(context.config.lake, context.root)
                    problems += _lake_problems(TableArchive(lake, in_lake[node.name]), record)
                verdicts[node.name] = _verdict(node.name, record, problems)
            except EltError as error:
                verdicts[node.name] = Verdict(node.name, "failed", problems, str(error))

        each_at_once(check, nodes, session.threads)
    if with_source:
        sound = [name for name, verdict in verdicts.items() if verdict.status == "ok"]
        dry_run = DryRun(progress, compares=True)
        for plan in compare(context, dbt, sound, dry_run):
            verdicts[plan.name] = _compared(plan, dry_run)
    return VerifyResult([verdicts[node.name] for node in nodes])


def _verdict(name: str, record: Record, problems: list[Problem]) -> Verdict:
    if problems:
        # An unfinished erasure is not "damaged": the advice to restore would bring the values back.
        return Verdict(name, "erasing" if problems[0].check == "erasure" else "damaged", problems)
    return Verdict(name, "ok") if record.exists else Verdict(name, "skipped", [], "Not loaded yet.")


def _table_problems(session: Session, node: Any, record: Record) -> Iterator[Problem]:
    if not record.exists:
        if record.loads:
            yield Problem("table", "The table is gone, although elt_loads has its loads.")
        return
    macro = "verify_history" if node.config.materialized == "ods_history" else "verify_dimension"
    report = session.report(macro, node, {"problems": []})
    yield from map(_problem, report["problems"])
    if report.get("status") == "refused":
        yield Problem("table", report["message"])


def _problem(found: Mapping[str, Any]) -> Problem:
    check = found["check"]
    if check == "has_unknown_member":
        return Problem(check, "There is not exactly one unknown member.")
    if check == "counts":
        return Problem(
            check,
            f"{found['what']} the load of {spell_time(found['as_of'])}: {found['found']:,}, where"
            f" the audit has {found['expected']:,}.",
            abs(found["found"] - found["expected"]),
        )
    total, keys = found["total"], [example["key"] for example in found["examples"]]
    verb = "has" if total == 1 else "have"
    return Problem(check, f"{counted(total, 'key')} {verb} {_DAMAGE[check]}.", total, keys)


def _lake_problems(archive: TableArchive, record: Record) -> Iterator[Problem]:
    landings = [*archive.whole_archive(), *archive.waiting()]
    for landing in landings:
        yield from (Problem("lake", fault) for fault in landing.faults())
    # Retention keeps only the newest batch for certain, so after an undo the last one may be gone.
    last = not record.undo and record.last and record.last.state.get("landing")
    if record.copy and record.last and record.last.recorded_at < record.copy.recorded_at:
        return  # that batch is in the other target's lake
    if last and last not in [landing.id for landing in landings]:
        yield Problem(
            "lake", f"{archive.store.show(archive.name)} lacks the batch of the last load."
        )


def _compared(plan: TablePlan, dry_run: DryRun) -> Verdict:
    if plan.status != "planned":
        status: Literal["skipped", "failed"] = "skipped" if plan.status == "skipped" else "failed"
        return Verdict(
            plan.name, status, [], f"Sound, but not compared with its source. {plan.message}"
        )
    kinds = {
        "new": (plan.new, "The source has {} that the table lacks."),
        "changed": (plan.changed, "The source has other values in {}."),
        "deleted": (plan.deleted, "The table has {} that the source lacks."),
    }
    problems = []
    for change, (count, words) in kinds.items():
        if count:
            keys = [r.key or r.after or r.before or {} for r in plan.samples if r.change == change]
            problems.append(Problem("source", words.format(counted(count, "row")), count, keys))
    if unlogged := dry_run.logged(plan.name):
        words = f"The source has {counted(unlogged, 'change row')} that the log lacks."
        problems.append(Problem("source", words, unlogged))
    message = None
    if lost := dry_run.reports[plan.name][-1].get("lost"):
        words = f"The table has {counted(lost['total'], 'open row')} that the source lacks."
        message = f"{words} An incremental load keeps them open."
        if lost["is_fault"]:
            keys = [example["key"] for example in lost["examples"]]
            problems.append(Problem("source", words, lost["total"], keys))
            message = (
                "An incremental load cannot see that rows are gone. To close them, set"
                " detect_deletes: true or, for files and functions, use load: full for one run. If"
                " they should stay open, set detect_deletes: false."
            )
    return Verdict(plan.name, "differs" if problems else "ok", problems, message)
