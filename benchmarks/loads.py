"""Compares loads with dbt snapshot, dlt, SQLMesh and plain SQL, which take turns on equal data."""

import sys
from argparse import Namespace
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from chart import draw
from common import (
    columns_of,
    common_options,
    cost_of,
    create_tables,
    scratch_project,
    settle,
)
from report import Results, Runs, check_targets, is_in_a_target, show_workload
from support.warehouses import Postgres, postgres_server
from tools import TOOLS, Tool
from workloads import FIRST, SOURCES, Load, Source, add_past, change_source, check_history


def set_up(kind: type[Tool], source: Source, port: int, projects: ExitStack) -> Tool:
    sandbox = projects.enter_context(scratch_project(source.engine, port))
    origin = Postgres(port) if source.is_external else None
    tool = kind(sandbox, source.tables, list(columns_of(source.width)), origin)
    tool.open_warehouse()
    if origin:
        origin.execute("create schema raw")
    for database in tool.databases:
        create_tables(database, source.tables, source.rows, source.width)
    limit = {"settings": {"memory_limit": source.memory_limit}} if source.memory_limit else {}
    tool.write_project(**limit)
    tool.save()
    return tool


def keep_first_load(tool: Tool, source: Source) -> None:
    """Saves the state after the first load, from which every later load starts."""
    if FIRST not in source.loads:
        cost_of(tool.command(tool.names[0], "first"), tool.sandbox.root)
    if source.past:
        add_past(tool, source)
    settle(tool.warehouse)
    tool.save()


def load_once(tool: Tool, name: str, source: Source, load: Load, runs: Runs) -> None:
    tool.restore()
    closed = (0, 0) if load == FIRST else change_source(tool, source, load)
    busy_before = seconds_in_sql(tool)
    cost = cost_of(tool.command(name, "first" if load == FIRST else "later"), tool.sandbox.root)
    runs.add(cost, seconds_in_sql(tool) - busy_before)
    check_history(tool, source, load, closed)


def seconds_in_sql(tool: Tool) -> float:
    """The total time that the server has spent on statements. Only PostgreSQL reports it."""
    if tool.warehouse.name != "postgres":
        return 0
    select = "select active_time from pg_stat_database where datname = current_database()"
    return tool.warehouse.value(select) / 1000


def turns(source: Source, load: Load, names: list[str], options: Namespace) -> list[str]:
    rounds = {
        name: options.rounds
        if is_in_a_target(source, load, name)
        else options.other_rounds or options.rounds
        for name in names
        if name in load.tools
    }
    return [
        name
        for done in range(max(rounds.values(), default=0))
        for name in rounds
        if done < rounds[name]
    ]


def measure(source: Source, names: list[str], port: int, options: Namespace) -> Results:
    results: Results = {}
    with ExitStack() as projects:
        kinds = dict.fromkeys(TOOLS[name] for name in names)
        tools = {kind: set_up(kind, source, port, projects) for kind in kinds}
        for load in source.loads:
            if load == next(each for each in source.loads if each != FIRST):
                for tool in tools.values():
                    keep_first_load(tool, source)
            runs = results[source, load] = defaultdict(Runs)
            for name in turns(source, load, names, options):
                load_once(tools[TOOLS[name]], name, source, load, runs[name])
            if runs:
                show_workload(source, load, runs)
    return results


def main() -> None:
    parser = common_options(__doc__)
    parser.add_argument("--sources", nargs="+", default=SOURCES, choices=SOURCES)
    parser.add_argument("--tools", nargs="+", default=TOOLS, choices=TOOLS)
    parser.add_argument("--other-rounds", type=int, help="of a tool where no target names it")
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    options, results = parser.parse_args(), Results()
    with postgres_server() as port:
        for source in map(SOURCES.get, options.sources):
            names = [name for name in source.tools if name in options.tools]
            if names and source.engine in options.engines:
                results |= measure(source, names, port, options)
    if options.chart:
        options.chart.write_text(draw(results))
    sys.exit(not check_targets(results))


if __name__ == "__main__":
    main()
