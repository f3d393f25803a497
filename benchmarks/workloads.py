"""What is loaded, and what the history must hold afterwards."""

from dataclasses import dataclass, replace

from common import COLUMNS, columns_of, rows_sql, settle
from tools import TOOLS, Tool

Digest = tuple[int, int]  # a row count, and the sum of the rows' hashes


@dataclass(frozen=True)
class Load:
    """A change to the source. `changed` and `replaced` are in rows per thousand."""

    name: str
    changed: int = 0
    replaced: int = 0  # deleted, with as many new ones
    tools: tuple[str, ...] = tuple(TOOLS)
    tables: int | None = None  # how many tables change, or None for all


@dataclass(frozen=True)
class Source:
    name: str
    loads: tuple[Load, ...]
    rows: int
    tables: int = 1
    width: int = len(COLUMNS)
    past: int = 0  # closed versions of each row
    engine: str = "duckdb"
    memory_limit: str | None = None
    is_external: bool = False  # the tables are read from PostgreSQL
    tools: tuple[str, ...] = tuple(TOOLS)


FIRST, UNCHANGED = Load("first load"), Load("0% changed")
FEW, HALF = Load("1% changed", 10), Load("50% changed", 500)
OURS = ("elt-dbt run",)
MIXED = Load("1% changed, 0.1% deleted and new", 10, 1, ("dbt snapshot", *OURS))
QUIET, BUSY = Load("10 tables changed", 10, tables=10), Load("all tables changed", 10)
SOURCES = {
    "big": Source("5M rows", (FIRST, UNCHANGED, FEW, HALF), 5_000_000),
    "many": Source("200 tables", (FEW,), 1_000, tables=200),
    "wide": Source("300 columns", (FEW,), 100_000, width=300),
    "deep": Source("5M versions of 500,000 rows", (FEW,), 500_000, past=9),
    "postgres": Source("PostgreSQL, 1M rows", (FEW, MIXED), 1_000_000, engine="postgres"),
    "url": Source(
        "200 tables by url", (QUIET, BUSY), 1_000, 200, is_external=True, tools=("dlt", *OURS)
    ),
    "more_url": Source(
        "2,000 tables by url",
        (replace(QUIET, name="100 tables changed", tables=100),),
        1_000,
        2_000,
        is_external=True,
        tools=OURS,
    ),
    "less_big": Source("500,000 rows", (FEW,), 500_000, tools=OURS),
    "less_many": Source("20 tables", (FEW,), 1_000, tables=20, tools=OURS),
    "tight": Source("5M rows in 250 MB", (FEW,), 5_000_000, memory_limit="250MB", tools=OURS),
}


def add_past(tool: Tool, source: Source) -> None:
    """Adds `source.past` closed versions of each row, which is quicker than that many loads."""
    values = [
        "-years as revision",
        f"timestamp '1960-01-01' - years * interval '1 year' as {tool.valid_from}",
        f"timestamp '1961-01-01' - years * interval '1 year' as {tool.valid_to}",
        *([f"md5({tool.version_id} || years) as {tool.version_id}"] if tool.version_id else []),
    ]
    tool.warehouse.execute(
        f"insert into {tool.histories[0]} select kept.* replace ({', '.join(values)})"
        f" from {tool.histories[0]} as kept, generate_series(1, {source.past}) as past(years)"
    )


def change_source(tool: Tool, source: Source, load: Load) -> Digest:
    """Changes the source. Returns the digest of all closed versions expected after the load."""
    place, tables = "id * 7 % 1000", source_tables(source)[: load.tables]
    touched = f"{place} < {load.changed + load.replaced}"
    closing = digest(tool, source, tables, touched)
    closed = digest(tool, source, tool.histories, f"not ({tool.is_open})")
    new = rows_sql(source.rows + 1, source.rows + source.rows * load.replaced // 1000, source.width)
    script = "".join(
        f"update {table} set revision = 1 where {place} < {load.changed};"
        f"delete from {table} where {touched} and revision = 0; insert into {table} {new};"
        for table in tables
    )
    for database in tool.databases:
        database.execute(script)
        settle(database)
    return closed[0] + closing[0], closed[1] + closing[1]


def check_history(tool: Tool, source: Source, load: Load, closed: Digest) -> None:
    tables = tool.histories
    if digest(tool, source, tables, tool.is_open) != digest(tool, source, source_tables(source)):
        raise SystemExit(f"The open versions of {tool.names[0]} are not the source's rows.")
    if digest(tool, source, tables, f"not ({tool.is_open})") != closed:
        raise SystemExit(f"The closed versions of {tool.names[0]} are not the rows that changed.")
    if successions(tool) != (load.tables or source.tables) * source.rows * load.changed // 1000:
        raise SystemExit(f"The new versions of {tool.names[0]} do not begin as the old ones end.")


def successions(tool: Tool) -> int:
    """How many open versions begin at the instant at which an earlier one of their key ends."""
    selects = [
        f"select count(*) from {table} as old join (select * from {table} where {tool.is_open})"
        f" as new using (id) where old.{tool.valid_to} = new.{tool.valid_from}"
        f" and old.{tool.valid_from} < old.{tool.valid_to}"
        for table in tool.histories
    ]
    return add_up(tool, selects)[0]


def digest(tool: Tool, source: Source, tables: list[str], condition: str = "true") -> Digest:
    values = ", ".join(f"{name}::{type}" for name, (type, _) in columns_of(source.width).items())
    function = "hash({})" if source.engine == "duckdb" else "hash_record_extended(row({}), 0)"
    selects = [
        f"select count(*), coalesce(sum({function.format(f'{number}, {values}')}), 0)"
        f" from {table} where {condition}"
        for number, table in enumerate(tables)
    ]
    return add_up(tool, selects)


def add_up(tool: Tool, selects: list[str]) -> tuple[int, ...]:
    """Sums each column over the queries, in groups, since a union of thousands is too large."""
    unions = (" union all ".join(selects[n : n + 100]) for n in range(0, len(selects), 100))
    rows = [row for union in unions for row in tool.warehouse.rows(union)]
    return tuple(map(sum, zip(*rows, strict=True)))


def source_tables(source: Source) -> list[str]:
    return [f"raw.t{number}" for number in range(source.tables)]
