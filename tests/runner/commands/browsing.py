"""Helpers for the tests that read a page in a browser."""

CSS = "css selector"


def texts(browser, selector):
    """The texts of the visible elements that match the CSS selector."""
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        ".map(e => e.innerText.trim().replace(/\\s+/g, ' '))",
        selector,
    )
