"""Every link in the manual leads somewhere, and the index leads to every page."""

import re
from functools import cache

from support.projects import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.rglob("*.md"))]
CODE = ["benchmarks", "demo", "macros", "models", "profiles", "python_runner", "tests"]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


@cache
def anchors(page):
    """The anchors that GitHub makes from the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?://)([^)]+)\)", prose(page))


def leads_somewhere(link, start):
    path, _, anchor = link.partition("#")
    target = (start.parent / path).resolve() if path else start
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.relative_to(REPOSITORY)}: {link}"
        for page in PAGES
        for link in links(page)
        if not leads_somewhere(link, page)
    ]
    assert not broken, "\n".join(broken)


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    listed = {(DOCS / link.partition("#")[0]).resolve() for link in links(index)}
    assert {*DOCS.rglob("*.md")} - listed == {index}


def test_every_page_that_the_code_names_exists():
    files = [
        path
        for folder in CODE
        for suffix in ["py", "sql", "yml", "md"]
        for path in (REPOSITORY / folder).rglob(f"*.{suffix}")
    ]
    named = {n for f in files for n in re.findall(rb"\bdocs/[\w/-]+\.md", f.read_bytes())}
    assert named
    assert [name for name in named if not (REPOSITORY / name.decode()).exists()] == []
