"""Builds and serves dbt's docs site, with the page of loads beside it."""

import json
import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from elt_dbt.commands.docs import loads_page
from elt_dbt.commands.docs.artifacts import LOADS_PAGE, Artifacts, Json
from elt_dbt.commands.docs.companion_pages import add_companions, explain_stages
from elt_dbt.commands.docs.companions import Companion, posing_as_models, possible_companions
from elt_dbt.commands.docs.model_pages import describe_models
from elt_dbt.commands.docs.package_pages import add_welcome, drop_private_macros
from elt_dbt.errors import ConfigError, WarehouseError
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.dbt_errors import tidy

__all__ = ["LOADS_PAGE", "build_site", "site_server"]


def build_site(dbt: Dbt) -> Path:
    """Builds the site as a single page that opens from disk, and returns its path."""
    # Compile as a separate step, because only then does dbt read the catalog by schema. When it
    # reads by table, it puts the tables' names into SQL unescaped.
    dbt = dbt.parsed()
    dbt.invoke(["compile", "--write-json"])  # even under DBT_WRITE_JSON=false
    target, catalog, companions = _read_catalog(dbt)
    site = Artifacts(json.loads((target / "manifest.json").read_bytes()), catalog)
    explain_stages(site)
    add_companions(site, companions)
    describe_models(site)
    drop_private_macros(site.manifest)
    add_welcome(site.manifest)
    page = _write_one_page(target, site)
    page.with_name(LOADS_PAGE).write_text(loads_page.render(dbt, page.name), "utf-8")
    return page


def _read_catalog(dbt: Dbt) -> tuple[Path, Json, dict[Companion, Json]]:
    """dbt's target folder, the catalog of the project's nodes, and that of their companions."""
    written: list[Path] = []

    def listen(event: Any) -> None:
        if event.info.name == "CatalogWritten":
            written.append(dbt.root / event.data.path)

    tables = possible_companions(dbt)
    with posing_as_models(dbt, tables):
        result = dbt.invoke(["docs", "generate", "--no-compile"], listen)
    if result.errors:
        raise WarehouseError(f"dbt could not read the catalog: {tidy(result.errors[0])}")
    catalog = json.loads(written[0].read_bytes())
    found = {t: entry for t in tables if (entry := catalog["nodes"].pop(t.unique_id, None))}
    written[0].write_text(json.dumps(catalog), "utf-8")  # other tools pair it with the manifest
    return written[0].parent, catalog, found


def _write_one_page(target: Path, site: Artifacts) -> Path:
    """Does what dbt's --static does, but also escapes any </script> in a description."""

    def inline(marker: re.Match[str]) -> str:
        return json.dumps(getattr(site, marker[1].lower())).replace("<", "\\u003c")

    page = target / "static_index.html"
    html = _escape_search_results((target / "index.html").read_text("utf-8"))
    page.write_text(re.sub(r'"(MANIFEST|CATALOG)\.JSON INLINE DATA"', inline, html), "utf-8")
    return page


def _escape_search_results(site: str) -> str:
    """dbt's search treats column names as HTML, and runs as soon as the site opens."""
    escape = r'\2=\2&&\2.replace(/&/g,"&amp;").replace(/</g,"&lt;");'
    return re.sub(r"(\.highlight=function\((\w+)\)\{)(?=if\(!\w+\.query)", rf"\1{escape}", site)


class _TwoPages(SimpleHTTPRequestHandler):
    """Serves the two pages, and nothing else from dbt's target folder."""

    def __init__(self, *args: Any, page: Path) -> None:
        self._pages = dict.fromkeys(["/", "/index.html", f"/{page.name}"], page)
        self._pages[f"/{LOADS_PAGE}"] = page.with_name(LOADS_PAGE)
        super().__init__(*args)

    def translate_path(self, path: str) -> str:
        return str(self._pages.get(path.partition("?")[0], ""))

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # the next build has the same address
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def site_server(page: Path, port: int) -> ThreadingHTTPServer:
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), partial(_TwoPages, page=page))
    except OSError as error:
        raise ConfigError(
            f"Port {port} cannot be used: {error.strerror}. Choose another with --port."
        ) from None
