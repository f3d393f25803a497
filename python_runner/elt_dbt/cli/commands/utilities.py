"""`docs`, `transfer` and `idle`: their flags and help text."""

from contextlib import suppress
from typing import Annotated

import typer

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, flag
from elt_dbt.cli.output import utilities
from elt_dbt.cli.output.terminal import print_json, progress_bar, say
from elt_dbt.commands.docs.site import LOADS_PAGE, site_server
from elt_dbt.project import Project


@command("Example: elt-dbt docs --serve")
def docs(
    project: Project,
    serve: bool = flag("--serve", "Serve the site on 127.0.0.1 once it is built."),
    port: int = typer.Option(8080, min=0, max=65535, metavar="N", help="The port for --serve."),
    json: Json = False,
) -> None:
    """Build dbt's docs site, and a page that lists the loads."""
    page = project.docs()
    server = site_server(page, port) if serve else None
    url = f"http://127.0.0.1:{server.server_port}/" if server else page.as_uri()
    loads_page = page.with_name(LOADS_PAGE)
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


@command("Example: elt-dbt transfer vendor --target prod")
def transfer(
    project: Project,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name of a transfer in elt.yml.")],
    dry_run: bool = flag("--dry-run", "List what would be copied, and write nothing."),
    json: Json = False,
) -> None:
    """Copy new files between folders, S3 and Azure."""
    with progress_bar("listing files") as progress:
        result = project.transfer(name, dry_run=dry_run, progress=progress)
    finish(result, json, utilities.print_transfers)


@command("Example, for cron: */5 * * * * elt-dbt idle --project-dir /srv/warehouse")
def idle(project: Project, json: Json = False) -> None:
    """Call a webhook or a program if no run, backfill or transfer is active.

    It calls the webhook, or runs the command, that elt.yml has under idle, for example to shut
    the machine down. Exit status 0 means that the signal was sent.
    """
    finish(project.idle(), json, utilities.print_idle)
