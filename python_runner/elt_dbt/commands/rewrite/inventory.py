"""Every place where elt-dbt keeps a source's values, and what an erasure does there.

A feature that stores values must be listed here and in docs/guides/privacy.md. The test
tests/project/test_inventory.py fails for any kind of table, or writer to the lake, that is not.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    label: str  # in the output, and in docs/guides/privacy.md
    # The suffixes of companion tables, and the prefixes of service tables' purposes in the macros.
    tables: tuple[str, ...] = ()
    writers: tuple[str, ...] = ()  # the runner's modules that put such files into the lake


# Keyed by the names that --json prints.
PLACES = {
    "history": Place("History"),
    "diff": Place("Diff", ("_diff",)),
    "log": Place("Log", ("_log",)),
    "stage": Place("Stage"),
    "kept": Place("Kept table", ("undone_", "corrected_", "replaced_", "old_", "retired")),
    "leftover": Place("Leftover", ("next_", "new_", "plan_")),
    "dimension": Place("Dimension"),
    "audit": Place("Audit"),
    "lake": Place(
        "Lake",
        writers=(
            "ingest/lander.py",
            "lake/archive.py",
            "lake/dry_run.py",
            "lake/erasing/batch.py",
            "lake/load_files.py",
        ),
    ),
}

# Tables and files that are created in the same ways, but hold no values from a source.
WITHOUT_VALUES = Place(
    "No values",
    tables=("lock", "blank"),
    writers=(
        "commands/doctor/lake.py",
        "lake/erasing/leftovers.py",
        "ingest/capture/checkpoints.py",
        "lake/claims.py",
    ),
)

# What no erasure reaches, whatever the project.
OUT_OF_REACH = [
    "Your own files, such as the source's deliveries, transferred copies and exports.",
    "The same table in other targets.",
    "Logs: dbt's in logs/ and target/, the warehouse's, and your shell's history. They may have"
    " what you typed after --key.",
    "Backups, bucket versions, time travel, and pages that are not vacuumed yet.",
]
