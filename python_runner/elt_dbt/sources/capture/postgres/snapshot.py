"""A position in PostgreSQL's log, which is the snapshot in which the tables were read.

A commit is logged a moment before it becomes visible, so an LSN alone cannot separate the commits
that a read saw from the others. A new slot's snapshot could, but creating a slot waits for every
open transaction.
"""

from dataclasses import dataclass

from elt_dbt.sources.capture.postgres.pgoutput import Transaction


@dataclass
class Snapshot:
    xmax: int  # no transaction from this one on had ended
    running: list[int]  # earlier transactions that had not ended
    end: int  # every commit that it sees is before this LSN
    resume: int  # the LSN of the first commit that it does not see, or else `end`
    timeline: int

    def sees(self, transaction: Transaction) -> bool:
        age = (self.xmax - transaction.xid) % 2**32
        is_older = transaction.lsn < self.end and 0 < age < 2**31
        return is_older and self.xmax - age not in self.running


def parse_lsn(text: str) -> int:
    high, low = text.split("/")
    return int(high, 16) << 32 | int(low, 16)


def spell_lsn(lsn: int) -> str:
    return f"{lsn >> 32:X}/{lsn & 0xFFFFFFFF:X}"
