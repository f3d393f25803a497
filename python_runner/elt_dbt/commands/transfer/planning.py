"""Chooses the files of one pass, from listings alone."""

from dataclasses import dataclass, field

from elt_dbt.commands.transfer.route import RECEIPTS, Route
from elt_dbt.lake.storage.store import StoredFile
from elt_dbt.results import TransferredFile


@dataclass
class Plan:
    due: list[StoredFile] = field(default_factory=list)
    clashes: list[TransferredFile] = field(default_factory=list)
    present: int = 0
    remaining: int = 0


def plan_pass(route: Route) -> Plan:
    offered = [file for file in route.source.files() if route.pattern.search(file.name)]
    there, plan = _keys_at_destination(route), Plan()
    owners: dict[str, StoredFile] = {}
    for file in offered:
        proof = route.proof_for(file.name)
        if (owner := owners.setdefault(proof, file)) is not file:
            plan.clashes.append(_clash(file, owner, proof))
        elif proof in there:
            plan.present += 1
        elif len(plan.due) == route.settings.max_files:
            plan.remaining += 1
        else:
            plan.due.append(file)
    return plan


def _keys_at_destination(route: Route) -> set[str]:
    folders = ["", RECEIPTS] if route.settings.unzip else [""]
    return {
        file.key for folder in folders for file in route.destination.files(folder, missing_ok=True)
    }


def _clash(file: StoredFile, owner: StoredFile, key: str) -> TransferredFile:
    """Two files that would get one name at the destination. This is reported on every pass."""
    message = (
        f"With gzip, {owner.name} is also copied as {key}. Rename one of the two, or leave one"
        " out with match."
    )
    return TransferredFile(file.name, "failed", file.bytes, message=message)
