"""Headless Chromium, which can reach nothing but loopback."""

import shutil

from selenium import webdriver


def chromium():
    """Gives Selenium both paths, so that it neither downloads a driver nor sends statistics."""
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        raise RuntimeError("Chromium or its driver is not installed. Run: make test-all")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (
        "--headless",
        "--no-sandbox",  # Chromium's sandbox cannot start as root
        "--disable-dev-shm-usage",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--window-size=1400,900",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))
