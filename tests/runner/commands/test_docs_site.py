"""dbt's docs site as an analyst uses it: as `elt-dbt docs` builds it, and as plain dbt does."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from runner.commands.browsing import CSS, texts
from support.private_macros import public_macros
from support.projects import history_model, model, statuses
from support.sources import discover, in_sqlite

pytestmark = pytest.mark.duckdb

ESCAPE = "\ue00c"  # the Escape key in Selenium
ODD = "a`b*c*<i>{{ 7*7 }}]"
TABLES = f"""
    create table stock (product int, "{ODD}" text, quantity int, primary key (product, "{ODD}"));
    insert into stock values (1, 'north', 5);
    create table clicks (id int, at timestamp);
    insert into clicks values (1, '2023-01-01 00:00:00');
"""
SETTINGS = {
    "stock": {
        "description": "What is on the shelves.",
        "config": {"persist_docs": {"columns": True}},
    },
    "clicks": {"load": "events", "key": "id", "changed_at": "at"},
}
FILES = {
    "models/by_hand.sql": history_model("select 1 as code", unique_key="CODE", alias="codes_hist"),
    "models/taken_hist.sql": history_model("select 1 as n"),
    "models/taken_log.sql": model("select 1 as mine", materialized="table", tags="elt_dbt"),
    "models/product_dim.sql": model(
        "select product from {{ ref('s_stock_hist') }}",
        materialized="dimension_t2",
        unique_key="product",
    ),
    "models/fill.sql": model(
        "select 1 as id", materialized="elt_map", unique_key="id", meta={"elt_target": "raw.t"}
    ),
    "models/overview.md": "{% docs __overview__ %}Our own words.{% enddocs %}",
    "macros/ours.sql": "{% macro our_macro() %}{% endmacro %}",
}


@pytest.fixture(scope="module")
def built(new_sandbox):
    sandbox = new_sandbox(is_vendored=True)  # with every warehouse's macros
    discover(sandbox, url=in_sqlite(sandbox, TABLES), tables=SETTINGS)
    for path, text in FILES.items():
        sandbox.write(path, text)
    assert {*statuses(sandbox.run(1, exclude="fill")).values()} <= {"loaded", "built"}
    sandbox.project.docs()
    return sandbox


class Analyst:
    def __init__(self, browser, address):
        self.browser = browser
        browser.get(f"{address}#!/overview")  # does not reload a site that is already open
        self.wait(lambda: browser.find_element(CSS, "#search")).send_keys(ESCAPE)
        self.wait(lambda: "Our own words." in self.text(".app-details"))

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def texts(self, selector):
        return texts(self.browser, selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def search(self, words):
        """Returns the name and the resource type of each search result."""
        self.browser.find_element(CSS, "#search").click()
        self.browser.execute_script(  # typing would search the site again after each character
            "search.value = arguments[0]; search.dispatchEvent(new Event('input'))", words
        )
        self.wait(lambda: self.text(".app-title h1").startswith(f"{words} "))
        return self.texts(".search-result h4")

    def open(self, name):
        found = [each.split()[0] for each in self.search(name)]
        self.browser.find_elements(CSS, ".search-result h4")[found.index(name)].click()
        self._arrive(name)

    def follow(self, link, title):
        self.browser.find_element("xpath", f"//*[@marked]//a[. = '{link}']").click()
        self._arrive(title)

    def _arrive(self, name):
        self.wait(lambda: self.texts(".app-title h1 .break") == [name] and self.facts())

    def facts(self):
        return self.texts(".model-markdown :is(p, li, pre)")

    def columns(self):
        names = self.texts(".column-row td:nth-child(1)")
        return dict(zip(names, self.texts(".column-row td:nth-child(3)"), strict=True))

    def listed_macros(self):
        """The macros in the navigation tree, including those in collapsed folders."""
        return self.browser.execute_script(
            "return [...new Set([...document.querySelectorAll('[data-nav-unique-id^=macro]')]"
            ".map(e => e.dataset.navUniqueId))].sort()"
        )


@pytest.fixture(scope="module")
def addresses(built):
    """Both sites' addresses. Plain dbt's site is served from its files, as by dbt docs serve."""
    handler = partial(SimpleHTTPRequestHandler, directory=built.root / "target")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield {
            "elt-dbt": (built.root / "target/static_index.html").as_uri(),
            "dbt": "http://{}:{}/".format(*server.server_address),
        }
        server.shutdown()


@pytest.fixture(scope="module", params=["dbt", "elt-dbt"])
def builder(request):
    return request.param


@pytest.fixture
def either(browser, addresses, builder):
    """Runs the test twice: on the site that plain dbt builds, and on that of elt-dbt docs."""
    return Analyst(browser, addresses[builder])


@pytest.fixture
def analyst(browser, addresses):
    return Analyst(browser, addresses["elt-dbt"])


def test_a_history_page_has_its_key_and_tables_and_a_source_page_its_origin(either):
    either.open("s_stock_hist")
    own, key, diff, audit = either.facts()
    assert (own, key) == ("What is on the shelves.", f"Key: product, {ODD}.")
    assert diff.startswith("Diff table: s_stock_diff has")
    assert audit.startswith("Audit: elt_loads has")
    marks = [either.columns()[name] for name in ("product", ODD, "quantity")]
    assert marks == ["Key 1 of 2.", "Key 2 of 2.", ""]
    either.open("s_clicks_hist")
    assert either.facts()[3].startswith("Change log: s_clicks_log has")
    either.open("s.stock")
    assert either.facts()[1] == "Comes from the table stock in the SQLite database db.sqlite."
    assert "_elt_landing_… is always NULL" in either.facts()[2]


def test_only_the_public_macros_are_listed_and_found(either):
    public = [f"macro.elt_dbt.{name}" for name in sorted(public_macros())]
    assert either.listed_macros() == [*public, "macro.sandbox.our_macro"]
    assert either.search("prepare_load") == either.search("publish_stage") == []
    either.open("elt_dbt.current")
    assert either.facts()[1] == 'select * from {{ elt_dbt.current(ref("orders_hist")) }} as orders'


def test_the_packages_overview_explains_the_audit_and_links_to_the_loads(either):
    either.browser.find_element("xpath", "(//a[normalize-space() = 'elt_dbt'])[last()]").click()
    either.wait(lambda: "a row for each load of each table" in either.text(".app-details"))
    either.browser.find_element("link text", "page of loads").click()
    either.wait(lambda: either.browser.title == "Loads of sandbox")


def test_the_diff_the_log_and_the_audit_have_pages(analyst):
    analyst.open("s_clicks_hist")
    analyst.follow("s_clicks_diff", "elt_dbt.s_clicks_diff")
    assert analyst.columns()["id"] == "Key."
    assert analyst.columns()["indicator"].startswith("N for new")
    analyst.follow("s_clicks_hist", "s_clicks_hist")
    analyst.follow("s_clicks_log", "elt_dbt.s_clicks_log")
    assert analyst.columns()["_elt_changed_at"] == "When the change was made, in UTC."
    found = analyst.search("elt_loads")  # also matches the description of every history
    assert found.index("elt_dbt.elt_loads source") < found.index("s_stock_hist model")
    analyst.open("elt_dbt.elt_loads")
    columns = analyst.columns()
    assert (len(columns), [name for name in columns if not columns[name]]) == (18, [])
    analyst.open("s.stock")
    name, text = analyst.columns().popitem()
    assert (name[:13], text[:9]) == ("_elt_landing_", "Not data:")


def test_models_without_yaml_get_the_same_facts(analyst):
    analyst.open("product_dim")
    assert analyst.facts()[0] == "Key: product."
    assert analyst.columns()["product_dim_sk"].startswith("Surrogate key.")
    analyst.open("fill")
    assert analyst.facts()[:2] == ["Key: id.", "Target: raw.t. This model has no table of its own."]
    analyst.open("taken_hist")
    assert analyst.facts()[0] == "Key: none, so the whole row is the identity."
    analyst.open("by_hand")
    assert (analyst.facts()[0], analyst.columns()["code"]) == ("Key: code.", "Key.")
    assert analyst.texts("[marked] a") == ["codes_diff", "elt_loads", "page of loads"]
    analyst.browser.find_element("link text", "page of loads").click()
    analyst.wait(lambda: analyst.texts("h2") == ["by_hand ✓ loaded"])


def test_dbts_files_hold_only_the_projects_nodes(built):
    manifest, catalog = (
        json.loads(built.read(f"target/{n}.json")) for n in ("manifest", "catalog")
    )
    assert sorted(manifest["sources"]) == ["source.sandbox.s.clicks", "source.sandbox.s.stock"]
    assert {*catalog["nodes"], *catalog["sources"]} <= {*manifest["nodes"], *manifest["sources"]}
    assert list(catalog["nodes"]["model.sandbox.taken_log"]["columns"]) == ["mine"]
    assert "macro.elt_dbt.prepare_load" in manifest["macros"]
    assert '"macro.elt_dbt.prepare_load": {' not in built.read("target/static_index.html")


def test_persist_docs_writes_the_key_label_into_the_column_comment(built):
    comments = "select comment from duckdb_columns() where table_name = 's_stock_hist'"
    assert built.warehouse.rows(f"{comments} and column_name = 'product'") == [("Key 1 of 2.",)]
