"""The page of loads, as a file and in a real browser."""

import html
import json
import re
import threading
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from elt_dbt.commands.docs.loads_page import render
from elt_dbt.commands.docs.site import LOADS_PAGE, site_server
from runner.commands.browsing import CSS, texts
from support.projects import history_model
from support.warehouses import literal, quoted

pytestmark = pytest.mark.duckdb

MARKUP = "</p></script><img src=x onerror=alert(1)>{{ 7*7 }}"
ODD_NAME = "o'<b>&#%d"
BUSY_LOADS = """
    create table ods.busy as select 1 as id;
    insert into ods.elt_loads by name
    select 'batch' as batch, 'ods.busy' as relation, n as load_number, 'loaded' as status,
        timestamp '2023-01-01' + to_hours(n) as as_of, as_of as recorded_at, n as rows_new,
        0 as rows_changed, 0 as rows_deleted, 0 as rows_identical, 150 as seconds
    from range(1, 3001) as numbers(n)
"""


def cli(sandbox, *arguments):
    done = sandbox.cli(*arguments)
    assert done.exit_code == 0, done.output


@pytest.fixture(scope="module")
def pages(new_sandbox):
    """The page at four points in a project's life. Only the audit rows of `busy` are made up."""
    sandbox = new_sandbox()
    execute = sandbox.warehouse.execute

    def build(name):
        site = sandbox.project.docs()
        return site.with_name(LOADS_PAGE).rename(site.with_name(name))

    pages = {"bare": build("bare.html")}
    execute(
        "create table raw.orders as select range as id, 'a' as v from range(100);"
        "create table raw.twins as select 'a' as id, 1 as v;"
        "create table raw.moved as select 1 as id;"
        "create table raw.old as select 1 as id, timestamp '2020-01-01' as dbt_valid_from,"
        " null::timestamp as dbt_valid_to"
    )
    sandbox.discover(exclude=["old"], key=["id"])
    for name in ("busy", ODD_NAME):
        sandbox.write(f"models/{name}.sql", history_model("select 1 as id", unique_key="id"))
    pages["unloaded"] = build("unloaded.html")

    both = ["s_orders_hist", "s_twins_hist"]
    sandbox.run(1, select=both)
    execute(
        f"alter table raw.orders add column {quoted(MARKUP)} int;"
        "insert into raw.orders (id) values (100), (101), (102);"
        "update raw.orders set v = 'b' where id < 2; delete from raw.orders where id = 5;"
        f"insert into raw.twins values ({literal(MARKUP)}, 1), ({literal(MARKUP)}, 2)"
    )
    sandbox.run(2, select=both)
    execute("update raw.orders set v = 'bad' where id < 50")
    sandbox.run(3, select=both[:1])
    cli(sandbox, "undo", "--yes", "--select", "s_orders_hist")
    cli(sandbox, "adopt", "moved", "--from", "raw.old")
    execute(BUSY_LOADS)
    pages["full"] = build(LOADS_PAGE)
    execute("update ods.elt_loads set status = 'erasing' where rows_new = 3000")
    pages["erasing"] = pages["full"].with_name("erasing.html")
    pages["erasing"].write_text(render(sandbox.project._dbt.parsed(), ""), "utf-8")
    return pages


@pytest.fixture(scope="module")
def served(pages):
    with site_server(pages["full"].with_name("static_index.html"), 0) as server:
        threading.Thread(target=server.serve_forever).start()
        yield "http://{}:{}/".format(*server.server_address)
        server.shutdown()


@pytest.fixture
def page(browser, pages):
    browser.get("about:blank")
    for log in ("browser", "performance"):
        browser.get_log(log)
    browser.get(pages["full"].as_uri())
    return browser


def find(page, selector):
    return page.find_element(CSS, selector)


def names(page):
    return texts(page, "#overview tbody th")


def click(page, link):
    page.find_element("link text", link).click()


def test_the_file_has_every_table_and_escapes_their_data(pages):
    text = pages["full"].read_text("utf-8")
    statuses = re.findall(r'<tbody[^>]* data-status="(\w+)"', text)
    assert statuses == ["refused", "late", "undone", "unloaded", "adopted"]
    assert (MARKUP in html.unescape(text), "<img" in text) == (True, False)


def test_an_erasure_that_has_not_ended_is_a_problem(pages):
    text = pages["erasing"].read_text("utf-8")
    assert re.search(r'(?s)<tbody id="row/busy" data-status="erasing".*?has not ended', text)


def test_problems_come_first(page):
    assert list(
        zip(names(page), texts(page, "#overview td:first-of-type > .badge"), strict=True)
    ) == [
        ("s_twins_hist", "✕ refused"),
        ("busy", "◷ late"),
        ("s_orders_hist", "↶ undone"),
        (ODD_NAME, "○ unloaded"),
        ("s_moved_hist", "⇥ adopted"),
    ]
    assert "Different rows share a key" in texts(page, ".why")[0]
    assert texts(page, "[data-status=undone] .n")[2:5] == ["3", "2", "1"]
    assert texts(page, "[data-status=undone] .events") == ["◆ 1 schema change ↶ 1 undo"]


def test_the_symbols_above_a_chart_take_one_line(page):
    click(page, "s_orders_hist")
    strips = [each for each in page.find_elements(CSS, ".plot .symbols") if each.is_displayed()]
    assert [strip.size["height"] < 30 for strip in strips] == [True]


def test_the_overview_filters_and_sorts(page):
    find(page, "th:nth-child(5) button").click()
    assert names(page)[:2] == ["busy", "s_orders_hist"]
    find(page, "[type=search]").send_keys("HIST schema\n")
    assert names(page) == ["s_orders_hist"]
    find(page, "label:has([value=refused])").click()
    assert (names(page), texts(page, "output")) == ([], ["None of 5 match"])


@pytest.mark.parametrize(
    ("words", "found"),
    [("lineage", []), ("figures", []), ("onerror", ["s_twins_hist", "s_orders_hist"])],
)
def test_the_filter_reads_messages_and_no_labels(page, words, found):
    find(page, "[type=search]").send_keys(words)
    assert names(page) == found
    # The overview always shows a refusal, so only the schema change needs to be quoted as a match.
    assert [MARKUP in text for text in texts(page, ".match")] == [True] * bool(found)
    assert page.find_elements(CSS, "img") == []


def test_figures_of_an_earlier_load_are_labelled(page):
    assert texts(page, "[data-status=refused] .n")[0] == "2024-01-01 00:00"
    assert texts(page, ".caption") == [
        "The figures above are those of the last accepted load, as of 2024-01-01 00:00.",
        "The figures above are those of the last load that has not been undone, as of"
        " 2024-01-02 00:00.",
    ]


def test_an_event_is_dated_by_its_as_of_time(page):
    click(page, "s_twins_hist")
    assert re.fullmatch(r"2024-01-02 00:00 recorded 20\d\d-\S+ \S+", *texts(page, ".when"))


@pytest.mark.parametrize("is_served", [False, pytest.param(True, marks=pytest.mark.long)])
def test_filter_and_sort_outlast_a_reload(page, served, is_served):
    if is_served:
        page.get(served + LOADS_PAGE)
    find(page, "[type=search]").send_keys("s_ hist")
    find(page, "th:nth-child(1) button").click()
    click(page, "s_moved_hist")
    page.refresh()
    click(page, "← All tables")
    assert names(page) == ["s_moved_hist", "s_orders_hist", "s_twins_hist"]
    find(page, "th:nth-child(1) button").click()
    page.refresh()
    assert names(page) == ["s_twins_hist", "s_orders_hist", "s_moved_hist"]
    find(page, "label:has([value=undone])").click()
    page.refresh()
    assert names(page) == ["s_orders_hist"]


def test_an_address_with_an_unknown_status_or_sort_shows_all(page, pages):
    page.get(pages["full"].as_uri() + "?status=failed&sort=nothing")
    assert (names(page)[0], len(names(page)), page.get_log("browser")) == ("s_twins_hist", 5, [])


def test_the_section_of_a_table_lists_its_loads_and_events(page):
    click(page, "s_orders_hist")
    assert (names(page), texts(page, "h2")) == ([], ["s_orders_hist ↶ undone"])
    assert [row.split()[:6] for row in texts(page, ".loads tbody tr")] == [
        ["2024-01-03", "00:00", "0", "49", "0", "53"],
        ["2024-01-02", "00:00", "3", "2", "1", "97"],
        ["2024-01-01", "00:00", "100", "0", "0", "0"],
    ]
    assert texts(page, ".back .badge") == ["↶ taken back"]
    assert texts(page, ".log .badge") == ["↶ undo", "◆ schema change"]
    # The scale of a chart ignores the first load and the load that was undone.
    assert texts(page, ".lane p")[:3] == ["New up to 3", "Changed up to 2", "Deleted up to 1"]
    assert "broken bar" in texts(page, "figcaption")[0]
    assert find(page, ":target .changed [stroke-width]").get_attribute("d") == "M1.5 100v-100"
    click(page, "← All tables")
    click(page, "s_moved_hist")
    assert "raw.old" in texts(page, ".log li")[0].replace('"', "")


def test_thousands_of_loads_are_cut_and_the_page_says_so(page, pages):
    click(page, "busy")
    new = texts(page, ".loads td:nth-child(2)")
    assert (len(new), new[0], new[-1]) == (365, "3,000", "2,636")
    assert texts(page, "h3") == ["The latest 365 loads"]
    assert "the latest 365 loads" in texts(page, "footer")[0]
    assert pages["full"].stat().st_size < 150_000


def test_data_stays_text_and_nothing_is_fetched(page, pages):
    for table in ("s_twins_hist", "s_orders_hist"):  # a key's value, and a column's name
        click(page, table)
        assert MARKUP in texts(page, ".log li")[-1]
        page.back()
    click(page, ODD_NAME)
    assert texts(page, "h2") == [f"{ODD_NAME} ○ unloaded"]
    assert len(page.find_elements(CSS, "img, script, h2 b")) == 1
    events = [json.loads(line["message"])["message"] for line in page.get_log("performance")]
    sent = [e["params"]["request"] for e in events if e["method"] == "Network.requestWillBeSent"]
    assert {request["url"] for request in sent} - {"data:,"} == {pages["full"].as_uri()}
    assert page.get_log("browser") == []


def test_the_policy_lets_no_other_script_run(page):
    page.execute_script(
        "document.body.append(Object.assign(document.createElement('script'),"
        " {text: 'document.title = 1'}))"
    )
    assert page.title == "Loads of sandbox"
    assert "Content Security Policy" in page.get_log("browser")[0]["message"]


@pytest.mark.parametrize("is_served", [False, True])
def test_the_link_opens_the_models_lineage(page, served, is_served):
    from selenium.webdriver.support.wait import WebDriverWait

    if is_served:
        page.get(served + LOADS_PAGE)
    find(page, "[data-status=undone] .lineage").click()
    wait = WebDriverWait(page, 30, 0.1)
    wait.until(lambda _: texts(page, ".app-title h1") == ["s_orders_hist ods_history"])
    graph = (
        "return [...document.querySelectorAll('div')].find(e => e._cyreg)"
        "?._cyreg.cy.nodes(':visible').map(node => node.id()).sort()"
    )
    assert wait.until(lambda _: page.execute_script(graph)) == [
        "model.sandbox.s_orders_hist",
        "source.elt_dbt.elt_dbt.sandbox.s_orders_hist.diff",
        "source.sandbox.s.orders",
    ]
    # The markup in the name of a column is escaped.
    assert page.find_elements(CSS, "img[onerror]") == []


def test_the_default_overview_of_the_docs_site_links_to_the_page_of_loads(page, served):
    from selenium.webdriver.support.wait import WebDriverWait

    page.get(served)
    wait = WebDriverWait(page, 30, 0.1)
    wait.until(lambda _: page.find_element("link text", "page of loads")).click()
    wait.until(lambda _: page.title == "Loads of sandbox")


@pytest.mark.parametrize("path", ["manifest.json", "bare.html", "../profiles.yml", "compiled/"])
def test_nothing_else_is_served(served, path):
    assert served.startswith("http://127.0.0.1:")
    with pytest.raises(HTTPError, match="404"):
        build_opener(ProxyHandler({})).open(served + path)


def test_the_page_has_a_dark_mode_and_fits_the_width_of_a_phone(page):
    dark = [{"name": "prefers-color-scheme", "value": "dark"}]
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    light = find(page, "body").value_of_css_property("background-color")
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": dark})
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        assert find(page, "body").value_of_css_property("background-color") != light
        for link in ("s_orders_hist", "← All tables"):
            click(page, link)
            assert find(page, "html").get_property("scrollWidth") <= 360
    finally:
        page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
        page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.parametrize(("age", "advice"), [("bare", "discover"), ("unloaded", "run")])
def test_a_page_without_loads_says_what_to_do(page, pages, age, advice):
    page.get(pages[age].as_uri())
    assert f"Run elt-dbt {advice}" in texts(page, ".notice")[0]
    assert page.get_log("browser") == []
