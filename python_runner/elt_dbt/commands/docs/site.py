"""Builds and serves dbt's docs site, with the page of loads beside it."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from elt_dbt.commands.docs import loads_page
from elt_dbt.errors import ConfigError, WarehouseError
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.dbt_errors import tidy

LOADS_PAGE = "loads.html"


def build_site(dbt: Dbt) -> Path:
    """The site as one page that opens from disk."""
    written: dict[str, Path] = {}

    def listen(event: Any) -> None:
        if event.info.name == "CatalogWritten":
            written["catalog"] = dbt.root / event.data.path

    # Compiled apart, because only then does dbt read the catalog by schema. By table, it puts
    # their names into SQL unescaped.
    dbt = dbt.parsed()
    dbt.invoke(["compile", "--write-json"])  # even under DBT_WRITE_JSON=false
    catalog = dbt.invoke(["docs", "generate", "--no-compile"], listen)
    if catalog.errors:
        raise WarehouseError(f"dbt could not read the catalog: {tidy(catalog.errors[0])}")
    page = _write_one_page(written["catalog"].parent)
    page.with_name(LOADS_PAGE).write_text(loads_page.render(dbt, page.name), "utf-8")
    return page


def _write_one_page(target: Path) -> Path:
    """As dbt's --static does, except that a </script> in a comment stays text."""

    def inline(marker: re.Match[str]) -> str:
        return (target / marker[1].lower()).read_text("utf-8").replace("<", "\\u003c")

    page, site = target / "static_index.html", (target / "index.html").read_text("utf-8")
    site = _escape_search_results(site)
    page.write_text(re.sub(r'"(MANIFEST\.JSON|CATALOG\.JSON) INLINE DATA"', inline, site), "utf-8")
    return page


def _escape_search_results(site: str) -> str:
    """dbt's search takes column names for HTML, and runs as soon as the site opens."""
    escape = r'\2=\2&&\2.replace(/&/g,"&amp;").replace(/</g,"&lt;");'
    return re.sub(r"(\.highlight=function\((\w+)\)\{)(?=if\(!\w+\.query)", rf"\1{escape}", site)


class _TwoPages(SimpleHTTPRequestHandler):
    """The rest of dbt's target folder is nobody's business."""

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
