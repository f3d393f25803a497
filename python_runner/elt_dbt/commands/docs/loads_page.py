"""The page of loads: elt_loads as one self-contained HTML file."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from elt_dbt.commands.status import TableStatus, status
from elt_dbt.names import counted
from elt_dbt.secrets import masked
from elt_dbt.values.times import spell_age
from elt_dbt.warehouse.audit import Load, read_loads
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.selection import Selection, our_nodes

_TEMPLATES = Path(__file__).parents[2] / "templates" / "loads"
_WORST_FIRST = (
    "failed", "refused", "missing", "erasing", "late", "undone", "unloaded", "adopted", "loaded",
)  # fmt: skip
_MOST_EVENTS = 10  # per table, of each kind: refusals, failures, undos and rewrites
_MOST_CHARACTERS = 1500  # of one message
_TREND = 30  # loads in the overview's small chart


@dataclass(frozen=True)
class Bars:
    """One series of bars, for an SVG that is one unit wide per load and 100 units high."""

    path: str
    top: float
    cut: list[int]  # where a bar is higher than the scale


@dataclass(frozen=True)
class Table:
    node: Any
    latest: TableStatus
    entries: list[Load]  # oldest first
    has_more: bool
    now: datetime

    @cached_property
    def loads(self) -> list[Load]:
        return [entry for entry in self.entries if entry.is_in_effect]

    @cached_property
    def status(self) -> str:
        """A load that never starts leaves no audit row, so an unusually long gap means "late"."""
        times = [load.as_of for load in self.loads[-10:]]
        if self.latest.status != "loaded" or len(times) < 5:
            return self.latest.status
        longest = max(timedelta(hours=1), *(after - before for before, after in pairwise(times)))
        return "late" if self.now - times[-1] > 2 * longest else "loaded"

    @property
    def events(self) -> list[tuple[str, Load]]:
        return [(kind, entry) for entry in self.entries if (kind := _event(entry))]

    @property
    def shows_earlier_load(self) -> bool:
        """Whether the overview's counts are from an earlier load than its status."""
        return bool(self.latest.as_of) and self.status in ("failed", "refused", "undone")

    @property
    def lineage(self) -> str:
        """The model's page in dbt's site, with its graph open."""
        selector = quote(f"+{self.node.name}+", safe="")
        return f"#!/model/{quote(self.node.unique_id, safe='')}?g_v=1&g_i={selector}"

    def series(self, field: str) -> Bars:
        return self._bars(self.entries, lambda load: getattr(load, field))

    def trend(self) -> Bars:
        return self._bars(
            self.loads[-_TREND:],
            lambda load: sum(filter(None, [load.new, load.changed, load.deleted])),
        )

    def _bars(self, entries: Sequence[Load], value: Callable[[Load], float | None]) -> Bars:
        values = {x: value(entry) or 0 for x, entry in enumerate(entries) if entry.is_in_effect}
        # A first load brings the whole table, and would flatten every later one.
        first = None if self.has_more else self.loads[0]
        highest = max(values.values())
        top = max((y for x, y in values.items() if entries[x] is not first), default=0)
        top = top if 0 < 2 * top < highest else highest
        heights = {x: min(100, max(4, round(100 * y / top))) for x, y in values.items() if y}
        path = "".join(f"M{x}.5 100v-{y}" for x, y in heights.items())
        return Bars(path, top, [x for x, y in values.items() if y > top])


def render(dbt: Dbt, site: str) -> str:
    """`site` is the address of dbt's docs site, relative to this page."""
    nodes, now = our_nodes(dbt), datetime.now(UTC)
    most = max(_TREND, min(365, 12_000 // max(1, len(nodes))))
    tables = _read_tables(dbt, nodes, most, now) if nodes else []
    tables.sort(key=lambda table: _WORST_FIRST.index(table.status))
    style, script = ((_TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
    template = _environment().get_template("page.html")
    return template.render(
        project=dbt.manifest.metadata.project_name,
        now=now,
        site=site,
        tables=tables,
        statuses=Counter(table.status for table in tables),
        most=most,
        style=style,
        script=script,
    )


def _read_tables(dbt: Dbt, nodes: list[Any], most: int, now: datetime) -> list[Table]:
    latest = {table.name: table for table in status(dbt, Selection(), None).tables}
    limits = dict.fromkeys(["taken_back", "undo", "refusal", "failure", "rewrite"], _MOST_EVENTS)
    with dbt.session() as session:
        # Read one more than is shown, to learn whether any are left out.
        found = read_loads(session, nodes, in_effect=most + 1, **limits)
    return [Table(n, latest[n.name], *_window(found[n.name], most), now) for n in nodes]


def _window(rows: list[Load], most: int) -> tuple[list[Load], bool]:
    """The latest loads with the events between them, and whether there are earlier loads."""
    rows = sorted(rows, key=lambda row: (row.recorded_at, row.number or 0))
    in_effect = [place for place, row in enumerate(rows) if row.is_in_effect]
    return (rows[in_effect[0] + 1 :], True) if len(in_effect) > most else (rows, False)


def _event(entry: Load) -> str | None:
    if entry.status != "loaded":
        return entry.status
    return "schema" if entry.schema_changes else None


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(most_events=_MOST_EVENTS, trend_loads=_TREND)
    environment.filters.update(
        age=spell_age,
        counted=counted,
        digest=_digest,
        duration=_duration,
        event=_event,
        message=_message,
        number=lambda number: "" if number is None else f"{number:,}",
        time=lambda time: f"{time:%Y-%m-%d %H:%M}" if time else "",
    )
    return environment


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 100:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _message(text: str | None) -> str:
    text = masked(text) if text else ""
    return text[:_MOST_CHARACTERS] + "… (the rest is in elt_loads)" * (len(text) > _MOST_CHARACTERS)


def _digest(text: str) -> str:
    """The hash by which the Content Security Policy allows the page's own script and style."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
