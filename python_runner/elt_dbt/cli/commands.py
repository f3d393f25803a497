"""The commands that set a project up, load its tables and move its files."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from elt_dbt.cli.app import app
from elt_dbt.cli.output import loads, setup
from elt_dbt.cli.output.terminal import print_json, print_problems, progress_bar, say
from elt_dbt.cli.shared import (
    AllowDeletes,
    AsOf,
    Exclude,
    Json,
    ProfilesDir,
    ProjectDir,
    Select,
    SelectorCommand,
    Target,
    Threads,
    Vars,
    open_project,
    reporting_errors,
)
from elt_dbt.commands import init as scaffold
from elt_dbt.commands.docs import site as docs_site
from elt_dbt.results import RunResult, run_document


@app.command(epilog="Example: elt-dbt init warehouse --adapter postgres")
def init(
    directory: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="The project's folder.")
    ] = Path(),
    adapter: Annotated[
        str | None,
        typer.Option(help="duckdb (the default), postgres, snowflake, redshift or synapse."),
    ] = None,
    json: Json = False,
) -> None:
    """Start a project, or add elt-dbt to a dbt project."""
    with reporting_errors(json):
        result = scaffold.init(directory.resolve(), adapter and adapter.lower())
    print_json(asdict(result)) if json else setup.print_init(result)
    print_problems(result.warnings)


@app.command(epilog="Example: elt-dbt discover --check --target prod")
def discover(
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit 1 if out of date.")
    ] = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Write a stub for every table of the sources in elt.yml."""
    with reporting_errors(json):
        result = open_project(project_dir, profiles_dir, target, variables, threads).discover(
            check=check
        )
    print_json(asdict(result)) if json else setup.print_discovery(result)
    print_problems(result.warnings)
    raise typer.Exit(0 if result.ok else 1)


@app.command(
    cls=SelectorCommand, epilog="Example: elt-dbt run --select shop_orders_hist --as-of 2024-01-31"
)
def run(
    as_of: AsOf = None,
    allow_deletes: AllowDeletes = False,
    land_only: Annotated[
        bool, typer.Option("--land-only", help="Extract into the lake, and load nothing.")
    ] = False,
    load_only: Annotated[
        bool, typer.Option("--load-only", help="Load what has landed, and extract nothing.")
    ] = False,
    select: Select = None,
    exclude: Exclude = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Extract every table, and load its changes into its history."""
    with reporting_errors(json), progress_bar() as progress:
        result = open_project(project_dir, profiles_dir, target, variables, threads).run(
            as_of=as_of,
            allow_deletes=allow_deletes,
            select=select or (),
            exclude=exclude or (),
            progress=progress,
            land_only=land_only,
            load_only=load_only,
        )
    _report_run(result, json)


@app.command(cls=SelectorCommand, epilog="Example: elt-dbt plan --select shop_orders_hist")
def plan(
    as_of: AsOf = None,
    allow_deletes: AllowDeletes = False,
    select: Select = None,
    exclude: Exclude = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show what run would do, and change nothing."""
    with reporting_errors(json), progress_bar() as progress:
        result = open_project(project_dir, profiles_dir, target, variables, threads).plan(
            as_of=as_of,
            allow_deletes=allow_deletes,
            select=select or (),
            exclude=exclude or (),
            progress=progress,
        )
    print_json(run_document(result)) if json else loads.print_plan(result)
    print_problems(result.warnings)
    raise typer.Exit(0 if result.ok else 1)


@app.command(cls=SelectorCommand, epilog="Example: elt-dbt backfill vendor")
def backfill(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A source of elt.yml.")],
    as_of: Annotated[
        str | None, typer.Option(metavar="TS", help="Stop at this ISO date or time. Default: now.")
    ] = None,
    allow_deletes: AllowDeletes = False,
    select: Select = None,
    exclude: Exclude = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Load dated files or the lake's archive, oldest first."""
    with reporting_errors(json), progress_bar() as progress:
        result = open_project(project_dir, profiles_dir, target, variables, threads).backfill(
            source,
            as_of=as_of,
            allow_deletes=allow_deletes,
            select=select or (),
            exclude=exclude or (),
            progress=progress,
        )
    _report_run(result, json)


@app.command(epilog="Example: elt-dbt docs --serve")
def docs(
    serve: Annotated[
        bool, typer.Option("--serve", help="Serve the site on this machine only.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port for --serve.")
    ] = 8080,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Build dbt's docs site with lineage, and a page of loads."""
    with reporting_errors(json):
        page = open_project(project_dir, profiles_dir, target, variables, threads).docs()
        server = docs_site.site_server(page, port) if serve else None
    url = f"http://127.0.0.1:{server.server_port}/" if server else page.as_uri()
    loads_page = page.with_name(docs_site.LOADS_PAGE)
    loads_url = url + loads_page.name if server else loads_page.as_uri()
    if json:
        print_json(
            {"path": str(page), "url": url, "loads_path": str(loads_page), "loads_url": loads_url}
        )
    else:
        say(f"The docs site is at {url}{' (Ctrl+C stops it)' if server else ''}")
        say(f"The page of loads is at {loads_url}")
    if server:
        with server, suppress(KeyboardInterrupt):
            server.serve_forever()


@app.command(epilog="Example: elt-dbt transfer vendor --target prod")
def transfer(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A transfer of elt.yml.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would be copied, and write nothing.")
    ] = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Copy new files between folders, S3 and Azure."""
    with reporting_errors(json), progress_bar("listing files") as progress:
        result = open_project(project_dir, profiles_dir, target, variables, threads).transfer(
            name, dry_run=dry_run, progress=progress
        )
    print_json(asdict(result)) if json else setup.print_transfers(result)
    print_problems(errors=result.errors)
    raise typer.Exit(0 if result.ok else 1)


@app.command(epilog="Example, for cron: */5 * * * * elt-dbt idle --project-dir /srv/warehouse")
def idle(
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Signal if no run, backfill or transfer is active.

    The signal is the webhook or the command under idle: in elt.yml. Exit status 0 means that it
    was given.
    """
    with reporting_errors(json):
        result = open_project(project_dir, profiles_dir, target, variables, threads).idle()
    print_json(asdict(result)) if json else setup.print_idle(result)
    raise typer.Exit(0 if result.ok else 1)


def _report_run(result: RunResult, json: bool) -> None:
    print_json(run_document(result)) if json else loads.print_run(result)
    print_problems(result.warnings, result.errors)
    raise typer.Exit(0 if result.ok else 1)
